//! Steps done outside the model, placeholders, one-hot columns and special codes.

use serde_json::{Value, json};

use crate::support::{assert_close, assert_refused, field, linear, result, scores};

fn scores_of(keys: Value, weights: &[f32], cells: &str) -> rushlight::Result<Vec<f64>> {
    let rows: String = cells.split(',').map(|cell| format!("{cell},1\n")).collect();
    scores(&linear(json!([field("x", keys)]), weights)?, &format!("x,other\n{rows}"))
}

fn jobs(keys: Value) -> Value {
    let levels = ["Mgr", "Office", "Other"].map(|job| json!({"value": job, "label": job}));
    let mut all = json!({"kind": "category", "levels": levels});
    all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    all
}

#[test]
fn each_step_gives_the_network_what_its_formula_says() {
    let bins = |keys: Value| json!({"steps": [{"bins": keys}]});
    let cafe = json!({"kind": "category", "levels": [{"value": "café owner", "label": "Owner"}]});
    let woe = json!({
        "steps": [{"bins": {"edges": [10], "values": [0.4, -0.3]}}],
        "special": [{"value": -9, "label": "No record", "input": 0.9}],
        "missing": {"input": 0.1},
    });
    for (keys, weights, cells, expected) in [
        (
            json!({"steps": [{"scale": {"times": 0.5, "plus": 1}}]}),
            &[1.0][..],
            "4,-2",
            &[3.0, 0.0][..],
        ),
        (json!({"steps": [{"log": {"plus": 1}}]}), &[1.0], "0,9", &[0.0, 10_f64.ln()]),
        (json!({"steps": [{"clip": {"min": 0, "max": 5}}]}), &[1.0], "-1,3,8", &[0.0, 3.0, 5.0]),
        (bins(json!({"edges": [1, 2], "values": [5, 6, 7]})), &[1.0], "0,1,2", &[5.0, 6.0, 7.0]),
        (
            bins(json!({"edges": [1, 2], "right": true})),
            &[5.0, 6.0, 7.0],
            "1,2,3",
            &[5.0, 6.0, 7.0],
        ),
        (woe, &[1.0], "3,10,-9,NA", &[0.4, -0.3, 0.9, 0.1]),
        (
            json!({"missing": {"fill": 7}, "placeholders": [999]}),
            &[1.0],
            "1,999,",
            &[1.0, 7.0, 7.0],
        ),
        (json!({"special": [{"value": -7, "label": "None"}]}), &[1.0], "2,-7", &[2.0, -7.0]),
        (json!({}), &[1.0], "True,FALSE", &[1.0, 0.0]),
        (jobs(json!({"codes": [0.2, 0.5, -1]})), &[1.0], "other,Mgr", &[-1.0, 0.2]),
        (cafe, &[1.0], "Cafe\u{301}\u{a0}owner", &[1.0]),
        (jobs(json!({"drop_last": true})), &[2.0, 3.0], "Office,Other", &[3.0, 0.0]),
    ] {
        assert_close(&scores_of(keys, weights, cells).unwrap(), expected);
    }
}

#[test]
fn a_cell_that_the_field_cannot_take_is_named() {
    for (keys, cells, cause) in [
        (json!({}), "1,", "Row 2, column x: the value is missing"),
        (json!({"placeholders": [999]}), "999", "Row 1, column x: the value is missing"),
        (json!({}), "1,2,lots", "Row 3, column x: \"lots\" is not a number"),
        (json!({}), "12%", "12% as 12 or as 0.12"),
        (json!({"steps": [{"log": {}}]}), "1,0", "Row 2, column x: 0 has no logarithm"),
        (
            jobs(json!({"codes": [1, 2, 3]})),
            "Mgr,Sales",
            "Row 2, column x: the model never saw \"Sales\"",
        ),
        (jobs(json!({"codes": [1]})), "Mgr", "one code for each level"),
        (json!({"steps": [{"bins": {"edges": [2, 1]}}]}), "1", "edges that rise"),
    ] {
        assert_refused(scores_of(keys, &[1.0], cells), cause);
    }
}

#[test]
fn expanded_columns_are_one_part_and_nobody_has_two_jobs() {
    let job = field("JOB", jobs(json!({"columns": ["JOB_Mgr", "JOB_Office"], "drop_last": true})));
    let model = linear(json!([job]), &[2.0, 5.0]).unwrap();
    let data = "JOB_Office,JOB_Mgr\n0,1\n1,0\n0,0\n";
    assert_close(&scores(&model, data).unwrap(), &[2.0, 5.0, 0.0]);
    let parts =
        &result(&model, json!({"method": "exact-shap", "input": {"row": 2}}), data)["parts"];
    assert_eq!((parts.as_array().unwrap().len(), &parts[0]["value"]), (1, &json!("Office")));
    assert_close(&[parts[0]["attribution"].as_f64().unwrap()], &[5.0 - 7.0 / 3.0]);
    assert_refused(scores(&model, "JOB_Office,JOB_Mgr\n1,1\n"), "one column of JOB must be 1");
}

#[test]
fn special_codes_are_named_and_never_interpolated() {
    let months = field("x", json!({"special": [{"value": -9, "label": "No record"}]}));
    let model = linear(json!([months]), &[0.1]).unwrap();
    let data = "x,y\n-9,0\n0,0\n2,0\n4,0\n6,0\n-9,0\n8,0\n";
    let effect = |method: &str, settings: Value| {
        let request =
            json!({"command": "effect", "method": method, "features": ["x"], "settings": settings});
        result(&model, request, data)
    };
    let pdp = effect("pdp", json!({"points": 2}));
    assert_eq!((&pdp["grid"][2], &pdp["labels"][2]), (&json!(-9), &json!("No record")));
    assert_eq!((&pdp["special"], &pdp["counts"]), (&json!(1), &json!([3, 2, 2])));
    assert!(pdp["grid"][0].as_f64().unwrap() >= 0.0);
    assert_eq!(effect("ale", json!({}))["grid"][0], json!(0));
    assert_eq!(effect("buckets", json!({"bins": 2}))["grid"], json!([2, 7, -9]));

    let explained = result(&model, json!({"method": "ig", "input": {"row": 1}}), data);
    assert_eq!(explained["parts"][0]["display"], "No record");
    // The average applicant has 4 months: the codes are no part of that.
    assert_close(&[explained["reference_score"].as_f64().unwrap()], &[0.4]);
}

//! What a draft says, and what a manifest can change.

use rushlight::model::onnx::inspect;
use rushlight::request::describe;
use serde_json::{Value, json};

use crate::support::{ask, assert_close, assert_refused, field, result, scores};
use crate::{data, draft, load, read};

fn attributions(explanation: &Value) -> Vec<f64> {
    let parts = explanation["parts"].as_array().unwrap();
    parts.iter().map(|part| part["attribution"].as_f64().unwrap()).collect()
}

#[test]
fn a_pipeline_gives_its_names_levels_gaps_and_classes() {
    let manifest = draft("sklearn-logistic");
    let fields = manifest["input"]["table"]["fields"].as_array().unwrap();
    let summary = |field: &Value| {
        let levels = field["levels"].as_array().into_iter().flatten();
        let levels: Vec<&Value> = levels.map(|level| &level["value"]).collect();
        json!([field["name"], levels, field["missing"].is_object()])
    };
    let expected = json!([
        ["income", [], true],
        ["debt", [], true],
        ["age", [], false],
        ["late", [0, 1, 2, 3], false],
        ["ratio", [], false],
        ["job", ["clerk", "manager", "trade"], true],
        ["home", ["own", "rent"], false],
    ]);
    assert_eq!(fields.iter().map(summary).collect::<Value>(), expected);
    assert_eq!(manifest["output"]["classes"], json!(["Bad", "Good"]));
    assert!(manifest["output"]["adverse"].is_null());
    let unseen = data("raw").replace("manager", "pilot");
    assert_refused(scores(&load(&manifest).unwrap(), &unseen), "never saw \"pilot\"");
}

#[test]
fn trees_give_the_range_of_their_splits() {
    let found = inspect("", "tree-modes.onnx", read).unwrap();
    assert_eq!(found.splits, [Some([3.0; 2]), Some([0.5; 2]), None, Some([0.0, 2.0]), None]);
    assert!(!found.named && !found.output_is_certain);
}

#[test]
fn fields_can_be_reordered_scaled_and_expanded_outside_the_graph() {
    let plain = load(&draft("torch-opset-7")).unwrap();
    let expected = scores(&plain, "x1,x2,x3,x4,x5\n1,2,0,3,4\n0,2,1,3,4\n0,2,0,3,5\n").unwrap();
    let levels = ["a", "b", "c"].map(|level| json!({"value": level, "label": level}));
    let mut manifest = draft("torch-opset-7");
    manifest["input"]["table"]["fields"] = json!([
        field("last", json!({"steps": [{"standardise": {"mean": 10, "sd": 2}}]})),
        field("job", json!({"kind": "category", "levels": levels})),
        field("second", json!({})),
        field("fourth", json!({})),
    ]);
    assert_refused(load(&manifest), "reads 5 columns, and the fields supply 6");
    manifest["network"]["onnx"]["columns"] = json!([4, 0, 2, null, 1, 3]);
    let table = "last,job,second,fourth\n18,a,2,3\n18,b,2,3\n20,c,2,3\n";
    assert_close(&scores(&load(&manifest).unwrap(), table).unwrap(), &expected);
}

#[test]
fn levels_are_matched_by_value() {
    let mut manifest = draft("sklearn-mlp");
    let expected = scores(&load(&manifest).unwrap(), &data("raw")).unwrap();
    manifest["input"]["table"]["fields"][5]["levels"].as_array_mut().unwrap().reverse();
    assert_close(&scores(&load(&manifest).unwrap(), &data("raw")).unwrap(), &expected);
    manifest["input"]["table"]["fields"][5]["levels"][0]["value"] = json!("pilot");
    assert_refused(load(&manifest), "no level \"pilot\"");
}

#[test]
fn a_method_that_does_not_fit_says_why() {
    for (name, method, reason) in [
        ("xgboost", "ig", "tree ensemble"),
        ("sklearn-binned", "deeplift", "bins"),
        ("sklearn-mlp", "tree-shap", "has none"),
    ] {
        let info = describe(&load(&draft(name)).unwrap()).unwrap();
        let method = info.methods.iter().find(|it| it.id == method).unwrap();
        assert!(method.unavailable.as_ref().is_some_and(|why| why.contains(reason)), "{name}");
    }
    let request = json!({"method": "tree-shap", "scale": "probability", "input": {"row": 1}});
    assert_refused(ask(&load(&draft("xgboost")).unwrap(), request, &data("holes")), "exact only");
}

#[test]
fn tree_shap_equals_the_definition_for_groups_and_either_class() {
    let model = load(&draft("lightgbm")).unwrap();
    for (row, target) in [(1, 0), (2, 1), (9, 0)] {
        let [trees, exact] = ["tree-shap", "exact-shap"].map(|method| {
            let settings = json!({"groups": [["x2", "x4"]]});
            let request = json!({"method": method, "input": {"row": row}, "target": target, "settings": settings});
            attributions(&result(&model, request, &data("holes")))
        });
        assert_close(&trees, &exact);
    }
}

#[test]
fn a_forest_that_is_certain_has_finite_values_on_the_probability_scale() {
    let mut manifest = draft("sklearn-forest");
    let (model, table) = (load(&manifest).unwrap(), data("numbers"));
    let chances = scores(&model, &table).unwrap();
    let row = chances.iter().position(|&chance| chance == 0.0).unwrap() + 1;
    for method in ["tree-shap", "kernel-shap", "lime"] {
        let found = result(&model, json!({"method": method, "input": {"row": row}}), &table);
        assert_eq!(found["scale"], "probability");
        assert!(attributions(&found).iter().any(|value| value.abs() > 0.01));
    }
    let request = json!({"command": "score", "scale": "logit"});
    assert_refused(ask(&model, request, &table), "Use the probability scale");

    manifest["output"]["logit_offset"] = json!(-(3.0_f64.ln()));
    let expected: Vec<f64> = chances.iter().map(|p| p / (p + 3.0 * (1.0 - p))).collect();
    assert_close(&scores(&load(&manifest).unwrap(), &table).unwrap(), &expected);
}

#[test]
fn points_have_an_adverse_end_and_no_probability() {
    let mut manifest = draft("sklearn-ridge");
    let request = json!({"method": "ig", "input": {"row": 1}});
    for (end, adverse) in [("low", false), ("high", true)] {
        manifest["output"]["adverse"] = json!(end);
        let found = result(&load(&manifest).unwrap(), request.clone(), &data("numbers"));
        assert_eq!(json!([found["adverse"], found["probability"]]), json!([adverse, null]));
    }
    manifest["output"]["adverse"] = json!("score");
    assert_refused(load(&manifest), "low or high");
}

#[test]
fn a_declared_probability_still_has_its_sigmoid_taken_off() {
    let mut manifest = draft("torch-opset-7");
    manifest["output"]["kind"] = json!("probability");
    let logits = scores(&load(&draft("torch-external")).unwrap(), &data("numbers")).unwrap();
    assert_close(&scores(&load(&manifest).unwrap(), &data("numbers")).unwrap(), &logits);
    let extreme = scores(
        &load(&draft("sklearn-logistic")).unwrap(),
        "income,debt,age,late,ratio,job,home\n-900,1,2,1,0,clerk,own\n",
    );
    assert!((-5000.0..-500.0).contains(&extreme.unwrap()[0]));
}

#[test]
fn log_odds_declared_as_a_probability_are_refused() {
    let mut manifest = draft("torch-external");
    manifest["output"]["kind"] = json!("probability");
    assert_refused(scores(&load(&manifest).unwrap(), &data("numbers")), "not a probability");
}

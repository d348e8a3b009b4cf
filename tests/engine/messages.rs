//! A request that cannot be met is told what would work.

use rushlight::cli::open_model;
use serde_json::json;

use crate::support::assert_refused;

#[test]
fn a_wrong_explanation_request_is_told_the_remedy() {
    let model = open_model("taiwan").unwrap();
    for (change, words) in [
        (json!({"method": "shap"}), "can use: ig,"),
        (json!({"method": "grad-cam"}), "Use one of: ig,"),
        (json!({"samples": 0}), "from 1 to 10,000 steps"),
        (json!({"method": "deeplift", "samples": 5}), "no budget"),
        (json!({"settings": {"baseline": "blur"}}), "one of mean, median, zeros, row"),
        (json!({"settings": {"precision": 7}}), "from 0.0001 to 0.5"),
        (json!({"settings": {"basline": "mean"}}), "It has: baseline"),
        (json!({"target": "Bad"}), "an index from 0 to 1"),
        (json!({"input": {"row": 0}}), "counted from 1"),
        (json!({"input": {"text": "debt"}}), "reads tables, not text"),
        (json!({"input": {"fields": {"LIMIT_BAL": 1}}}), "Give every field"),
        (json!({"input": {"row": 1, "fields": {"LIMIT": 1}}}), "It has: LIMIT_BAL"),
        (json!({"input": {"row": 1, "fields": {"LIMIT_BAL": "lots"}}}), "not a number"),
        (json!({"input": {"row": 1, "fields": {"LIMIT_BAL": null}}}), "missing"),
    ] {
        let mut request = json!({"method": "ig", "input": {"row": 1}});
        request.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        assert_refused(&model, request, words);
    }
}

#[test]
fn a_wrong_effect_request_is_told_the_remedy() {
    let model = open_model("taiwan").unwrap();
    for (method, features, settings, words) in [
        ("ig", json!(["PAY_0"]), json!({}), "can use: pdp, ice, ale, buckets"),
        ("ice", json!(["PAY_0", "PAY_2"]), json!({}), "takes one feature"),
        ("pdp", json!(["PAY_0", "pay_0"]), json!({}), "two different"),
        ("pdp", json!(["PAY_0"]), json!({"grid": "0,one"}), "not a number"),
        ("pdp", json!(["BILL_AMT1", "BILL_AMT2"]), json!({"points": 1000}), "fewer points"),
        ("ale", json!(["PAY_0"]), json!({"order": "1,0"}), "applies to a category"),
    ] {
        assert_refused(
            &model,
            json!({"command": "effect", "method": method, "features": features, "settings": settings}),
            words,
        );
    }
}

#[test]
fn too_many_parts_for_exact_values_names_a_sampled_method() {
    let request = json!({"method": "exact-shap", "input": {"row": 1}});
    assert_refused(&open_model("taiwan-all-fields").unwrap(), request, "permutation-shap");
}

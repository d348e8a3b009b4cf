//! Each way of setting a model up wrongly is caught before anything is explained.

use rand::Rng;
use rushlight::job::stream;
use rushlight::model::Model;
use rushlight::{Code, Result};
use serde_json::{Value, json};

use crate::support::{ask, assert_refused, field, linear};

/// Loans that follow the model of [`set_up_rightly`], with the scores that production gave them.
fn loans(header: &str) -> String {
    let mut random = stream(1, 0);
    let row = |_| {
        let income: f64 = random.random_range(10_000.0..90_000.0_f64).round();
        let (late, cards) = (random.random_range(0..5), random.random_range(0..5));
        let logit = -(income - 5e4) / 2e4 + 0.6 * f64::from(late) - 0.1 * f64::from(cards);
        let chance = 1.0 / (1.0 + f64::exp(-logit));
        let bad = random.random_bool(chance);
        format!("{income},{late},{cards},{},{},{chance:.4}\n", u8::from(bad), u8::from(!bad))
    };
    format!("{header},default,approved,live\n{}", (0..400).map(row).collect::<String>())
}

fn with_income(keys: Value) -> Model {
    let fields =
        json!([field("income", keys), field("late", json!({})), field("cards", json!({}))]);
    linear(fields, &[-1.0, 0.6, -0.1]).unwrap()
}

fn set_up_rightly() -> Model {
    with_income(json!({"steps": [{"standardise": {"mean": 5e4, "sd": 2e4}}]}))
}

/// The notes of an explanation of the first row.
fn explain(model: &Model, mut request: Value, data: &str) -> Result<Vec<String>> {
    (request["method"], request["input"]) = (json!("ig"), json!({"row": 1}));
    Ok(ask(model, request, data)?.result.notes_mut().clone())
}

const HEADER: &str = "income,late,cards";

#[test]
fn a_right_set_up_passes_and_reconciles() {
    let request = json!({"label": "default", "check_scores": "live"});
    let notes = explain(&set_up_rightly(), request, &loans(HEADER)).unwrap();
    assert_eq!(notes, ["The probability of bad matches live in all 400 rows compared."]);
}

#[test]
fn unscaled_inputs_saturate_the_scores() {
    let (model, data) = (with_income(json!({})), loans(HEADER));
    let refusal = explain(&model, json!({}), &data);
    assert_eq!(refusal.as_ref().unwrap_err().code, Code::FailedCheck);
    assert_refused(refusal, "saturated: 400 of 400 rows");
    assert!(explain(&model, json!({"anyway": true}), &data).unwrap()[0].contains("saturated"));
    let mut scored = ask(&model, json!({"command": "score"}), &data).unwrap();
    assert!(scored.result.notes_mut()[0].contains("saturated"));
}

#[test]
fn inputs_far_outside_the_models_range_are_named() {
    let in_thousands = json!({"steps": [{"scale": {"times": 1e-5}}], "expected": [-0.001, 0.001]});
    let refusal = explain(&with_income(in_thousands), json!({}), &loans(HEADER));
    assert_refused(refusal, "far outside the model's range: income");
}

#[test]
fn an_outcome_that_means_approved_gives_an_auc_below_a_half() {
    let (model, data) = (set_up_rightly(), loans(HEADER));
    assert_refused(explain(&model, json!({"label": "approved"}), &data), "below 0.5");
    assert_eq!(explain(&model, json!({"label": "approved", "adverse": 0}), &data), Ok(vec![]));
}

#[test]
fn swapped_columns_pass_every_check_but_reconciliation() {
    let (model, data) = (set_up_rightly(), loans("income,cards,late"));
    assert_eq!(explain(&model, json!({"label": "default"}), &data), Ok(vec![]));
    let request = json!({"command": "score", "check_scores": "live"});
    assert_refused(ask(&model, request, &data), "They agree if late and cards are swapped.");
}

#[test]
fn a_forgotten_class_weight_fails_reconciliation() {
    let mut model = set_up_rightly();
    model.manifest.output.logit_offset = 0.5;
    assert_refused(
        explain(&model, json!({"check_scores": "live"}), &loans(HEADER)),
        "class weights",
    );
}

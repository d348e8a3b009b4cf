//! The synthetic book has the traits that it promises, and its model is calibrated to the truth.

use rushlight::cli::open_model;
use rushlight::schema::Input;

use crate::shipped::scores;

fn column(name: &str) -> Vec<f64> {
    crate::shipped::column("mortgage", name)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let covariance = |a: &[f64], b: &[f64]| {
        mean(&a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>()) - mean(a) * mean(b)
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

#[test]
fn defaults_are_rare_and_follow_the_true_risk() {
    let (risk, defaults) = (column("true_probability"), column("default"));
    assert!((mean(&risk) - 0.006).abs() < 0.0005, "{}", mean(&risk));
    let standard_error = (mean(&risk) / risk.len() as f64).sqrt();
    assert!((mean(&defaults) - mean(&risk)).abs() < 3.0 * standard_error);
}

#[test]
fn the_two_principals_move_together() {
    assert!(correlation(&column("initial_principal"), &column("remaining_principal")) > 0.9);
}

#[test]
fn age_is_missing_only_where_gender_is() {
    let rows = column("age").into_iter().zip(column("gender"));
    let genders: Vec<f64> = rows.filter(|row| row.0.is_nan()).map(|row| row.1).collect();
    assert!(genders.len() > 100 && genders.iter().all(|gender| gender.is_nan()));
}

#[test]
fn probabilities_are_corrected_back_to_the_true_risk() {
    let logits = scores(&open_model("mortgage").unwrap(), Input::default());
    let risk = column("true_probability");
    let true_logits: Vec<f64> = risk.iter().map(|risk| (risk / (1.0 - risk)).ln()).collect();
    assert!(correlation(&logits, &true_logits) > 0.97);

    let probabilities = logits.iter().map(|logit| 1.0 / (1.0 + (-logit).exp()));
    let mut pairs: Vec<(f64, f64)> = probabilities.zip(risk).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ratio = |pairs: &[(f64, f64)]| {
        let (predicted, truth): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
        mean(&predicted) / mean(&truth)
    };
    assert!((ratio(&pairs) - 1.0).abs() < 0.05, "{}", ratio(&pairs));
    for fifth in pairs.chunks(pairs.len() / 5) {
        assert!((ratio(fifth) - 1.0).abs() < 0.25, "{}", ratio(fifth));
    }
}

//! Awkward fields and rows.

use rushlight::job::stream;
use rushlight::schema::Tables;
use serde_json::{Value, json};

use crate::support::{Net, against, csv, draws, every_method, explain, result, values};

/// The score is 2 × the one field.
fn effect(method: &str, column: impl Iterator<Item = f32>) -> Value {
    let rows: Vec<Vec<f32>> = column.map(|value| vec![value]).collect();
    let request =
        json!({"command": "effect", "method": method, "features": ["x0"], "scale": "logit"});
    result(
        &Net::linear(vec![2.0]).on_tables(),
        request,
        &Tables { data: Some(csv(&rows)), background: None },
    )
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

const EFFECTS: [&str; 4] = ["pdp", "ice", "ale", "buckets"];

#[test]
fn a_constant_field_is_said_not_to_vary() {
    for method in EFFECTS {
        let found = effect(method, std::iter::repeat_n(7.0, 30));
        assert_eq!((&found["grid"], &found["counts"]), (&json!([7]), &json!([30])), "{method}");
        assert!(found["notes"].to_string().contains("does not vary"));
    }
}

#[test]
fn a_field_of_two_values_has_a_grid_of_two() {
    for (method, ones) in
        EFFECTS.into_iter().flat_map(|method| [3, 50, 97].map(|ones| (method, ones)))
    {
        let found = effect(method, (0..100).map(|row| f32::from(row < ones)));
        let scores = numbers(&found["values"]);
        assert_eq!(
            (&found["grid"], scores[1] - scores[0]),
            (&json!([0, 1]), 2.0),
            "{method} {ones}"
        );
    }
}

#[test]
fn tied_edges_merge_and_leave_no_bin_empty() {
    let found = effect("ale", (0..100).map(|row| (row - 79).max(0) as f32));
    assert_eq!(found["grid"], json!([0, 5, 10, 15, 20]));
    assert_eq!(found["counts"], json!([85, 5, 5, 5]));
    assert!(
        numbers(&found["values"]).windows(2).all(|pair| (pair[1] - pair[0] - 10.0).abs() < 1e-9)
    );
}

#[test]
fn a_narrow_field_has_distinct_points_and_labels() {
    for method in EFFECTS {
        let found = effect(method, (0..=200).map(|row| 0.5 + row as f32 * 5e-7));
        let (grid, labels) = (numbers(&found["grid"]), found["labels"].as_array().unwrap());
        assert!(grid.len() >= 10 && grid.is_sorted_by(|a, b| a < b), "{method}");
        assert!(labels.windows(2).all(|pair| pair[0] != pair[1]), "{method}");
    }
}

#[test]
fn a_constant_field_gets_nothing_and_an_extreme_row_stays_finite() {
    let mut random = stream(1, 0);
    let model = Net::random(&mut random, 6, "gelu").on_tables();
    let mut row =
        |size: f32| [vec![0.25], draws(&mut random, 5).iter().map(|x| x * size).collect()].concat();
    let background: Vec<_> = (0..20).map(|_| row(1.0)).collect();
    for case in [row(1.0), row(1e5)] {
        for request in every_method(&model, &json!({}), 100) {
            let found = explain(&model, request.clone(), &against(&case, &background));
            assert!(
                values(&found).iter().all(|part| part.0.is_finite())
                    && found.score.unwrap().is_finite()
            );
            assert!(found.residual.is_none() || found.parts[0].attribution == 0.0, "{request}");
        }
    }
}

#[test]
fn sampled_shapley_values_of_a_linear_model_are_its_terms() {
    let mut random = stream(2, 0);
    let (weights, case) = (draws(&mut random, 23), draws(&mut random, 23));
    let background: Vec<_> = (0..150).map(|_| draws(&mut random, 23)).collect();
    let model = Net::linear(weights.clone()).on_tables();
    for method in
        ["kernel-shap", "permutation-shap", "partition-shap", "gradient-shap", "deep-shap"]
    {
        let found =
            values(&explain(&model, json!({"method": method}), &against(&case, &background)));
        for (at, (value, error)) in found.into_iter().enumerate() {
            let mean = background.iter().map(|row| row[at]).sum::<f32>() / 150.0;
            let gap = value - f64::from(weights[at] * (case[at] - mean));
            assert!(gap.abs() < 1e-5 + 4.0 * error, "{method}, field {at}: {gap} ± {error}");
        }
    }
}

#[test]
fn a_category_of_200_levels_is_one_part() {
    let levels: Vec<Value> =
        (0..200).map(|at| json!({"value": at, "label": format!("Level {at}")})).collect();
    let field = json!({"name": "x0", "label": "Region", "kind": "category", "levels": levels});
    let model = Net::linear((0..200).map(|at| at as f32 / 100.0).collect())
        .reading(json!({"table": {"fields": [field]}}));
    let found =
        explain(&model, json!({"method": "ig"}), &against(&[150.0], &[vec![10.0], vec![30.0]]));
    assert!(found.parts.len() == 1 && (found.parts[0].attribution - 1.3).abs() < 1e-5);
}

//! Over 200 seeds, 95% intervals hold the true value 90–99% of the time, pooled over parts.

use image::{ImageFormat, RgbImage};
use rushlight::job::stream;
use rushlight::model::Model;
use rushlight::schema::Tables;
use serde_json::{Value, json};

use crate::support::{Net, against, draws, explain, saved, values};

/// At a fixed budget, and again when the method stops by itself, which could favour lucky runs.
fn assert_covers(
    model: &Model,
    tables: &Tables,
    request: Value,
    (samples, precision): (usize, f64),
    truth: &[f64],
) {
    for samples in [Some(samples), None] {
        let (mut request, mut inside) = (request.clone(), 0);
        request["samples"] = samples.into();
        request["settings"]["precision"] = precision.into();
        for seed in 1..=200 {
            request["seed"] = seed.into();
            let found = values(&explain(model, request.clone(), tables));
            assert!(found.iter().all(|part| part.1 > 0.0));
            inside += found
                .iter()
                .zip(truth)
                .filter(|((value, error), truth)| (value - *truth).abs() <= 1.96 * error)
                .count();
        }
        let share = inside as f64 / (200 * truth.len()) as f64;
        println!("{} with samples {samples:?}: {share:.3}", request["method"]);
        assert!(
            (0.90..=0.99).contains(&share),
            "{} with samples {samples:?} covers {share}",
            request["method"]
        );
    }
}

fn assert_covers_on_a_table(method: &str, effort: (usize, f64), limit: Value) {
    let mut random = stream(3, 0);
    let model = Net::random(&mut random, 14, "tanh").on_tables();
    let background: Vec<_> = (0..12).map(|_| draws(&mut random, 14)).collect();
    let tables = against(&draws(&mut random, 14), &background);
    let truth: Vec<f64> =
        values(&explain(&model, limit, &tables)).iter().map(|part| part.0).collect();
    assert_covers(&model, &tables, json!({"method": method}), effort, &truth);
}

#[test]
fn kernel_shap() {
    assert_covers_on_a_table("kernel-shap", (256, 0.01), json!({"method": "exact-shap"}));
}

#[test]
fn permutation_shap() {
    assert_covers_on_a_table("permutation-shap", (130, 0.02), json!({"method": "exact-shap"}));
}

#[test]
fn gradient_shap() {
    assert_covers_on_a_table(
        "gradient-shap",
        (200, 0.03),
        json!({"method": "expected-ig", "samples": 200}),
    );
}

/// LIME's true value is its own limit. tests/reference holds that equal to the lime library's.
#[test]
fn lime() {
    assert_covers_on_a_table("lime", (500, 0.1), json!({"method": "lime", "samples": 500_000}));
}

/// On a linear model, showing a block adds all of its own term, and half of every other block's.
#[test]
fn rise() {
    const SIDE: usize = 8;
    let mut random = stream(4, 0);
    let weights = draws(&mut random, 3 * SIDE * SIDE);
    let levels: Vec<u8> =
        draws(&mut random, 3 * SIDE * SIDE).iter().map(|x| (x * 127.0 + 128.0) as u8).collect();
    let block = |pixel: usize| (pixel / SIDE / 2, pixel % SIDE / 2);
    let term = |at: usize| {
        // Weights are channel by channel, and the image pixel by pixel.
        f64::from(weights[at % 3 * SIDE * SIDE + at / 3]) * f64::from(levels[at]) / 255.0
    };
    let shown = |pixel: usize| {
        (0..levels.len())
            .map(|at| term(at) * if block(at / 3) == block(pixel) { 1.0 } else { 0.5 })
            .sum()
    };
    let truth: Vec<f64> = (0..SIDE * SIDE).map(shown).collect();
    let image = saved(
        RgbImage::from_raw(SIDE as u32, SIDE as u32, levels.clone()).unwrap(),
        ImageFormat::Png,
    );
    let request = json!({
        "method": "rise", "scale": "logit", "input": {"image": image},
        "settings": {"masks": "blocks", "cells": 4, "baseline": "black"},
    });
    let model = Net::linear(weights.clone()).on_images(SIDE as u32);
    assert_covers(&model, &Tables::default(), request, (300, 0.05), &truth);
}

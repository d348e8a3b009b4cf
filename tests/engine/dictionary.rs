//! A text model's dictionary, with features whose answers are known.

use std::fs;

use candle_core::{DType, Device, Tensor};
use futures_lite::future::block_on;
use rushlight::cli::open_model;
use rushlight::graph::Rule;
use rushlight::model::Model;
use rushlight::model::dictionary::{DICTIONARY_FORMAT, Dictionary, Legend, Seam};
use rushlight::schema::{FileEntry, Outcome, Scale, Study, Tables};
use rushlight::subject::{Case, Objective, Text};
use serde_json::json;

use crate::support::{TINY_BERT, ask, assert_refused};

const TEXT: &str = "never paid late";

/// Two features for each axis of the layer, one each way. Together they give `size` of it.
fn with_axes(size: f64) -> Model {
    let mut model = open_model(TINY_BERT).unwrap();
    let width = Seam::after(&model, 1).unwrap().width;
    let axes = Tensor::eye(width, DType::F32, &Device::Cpu).unwrap();
    let both_ways = Tensor::cat(&[&axes, &axes.neg().unwrap()], 0).unwrap();
    let weights = [
        ("centre".into(), Tensor::zeros(width, DType::F32, &Device::Cpu).unwrap()),
        ("directions".into(), (&both_ways * size).unwrap()),
        ("encoder.weight".into(), both_ways),
    ];
    let legend = Legend {
        format: DICTIONARY_FORMAT,
        layer: 1,
        active: width,
        vocabulary: vec![Vec::new(); 2 * width],
        ..Legend::default()
    };
    model.manifest.dictionary = Some(FileEntry::named("dictionary.safetensors"));
    model.attach_dictionary(Dictionary::file(&legend, &weights.into()).unwrap()).unwrap();
    model
}

fn study(model: &Model, text: &str) -> Study {
    let request = json!({"command": "validate", "method": "dictionary", "input": {"text": text}});
    let Outcome::Study(study) = ask(model, request, &Tables::default()).unwrap().result else {
        panic!("not a study")
    };
    *study
}

fn figure(study: &Study, table: &str, row: &str, column: &str) -> f64 {
    study.table(table).unwrap().cell(row, column).unwrap().number().unwrap()
}

#[test]
fn the_variance_reproduced_has_its_closed_form() {
    for size in [1.0, 0.5, 0.25] {
        let found = figure(&study(&with_axes(size), TEXT), "reconstruction", "text", "variance");
        assert!((found - (1.0 - (1.0 - size).powi(2))).abs() < 1e-6, "{size}: {found}");
    }
}

/// The forward pass from the layer, against the backward pass to it.
#[test]
fn removing_a_faint_feature_moves_the_score_as_the_gradient_says() {
    const SIZE: f64 = 1.0 / 128.0;
    let model = with_axes(SIZE);
    let (seam, found) = (Seam::after(&model, 1).unwrap(), study(&model, TEXT));
    let case = Case::Text(Text::read(&model, TEXT).unwrap());
    let objective = Objective::choose(&model, None, Scale::Logit, &[0.0]).unwrap();
    let (network, taps) = (case.network(&model, objective), [seam.node]);
    let tape = block_on(network.record(case.point().into(), &taps, Rule::Gradient.keep())).unwrap();
    let slopes = block_on(network.pull_back(&tape, Rule::Gradient, &taps)).unwrap().1.remove(0);
    let layer = tape.value(seam.node).to_vec();
    let rows = &found.table("features").unwrap().rows;
    assert_eq!(rows.len(), 12);
    for id in rows.iter().flat_map(|row| &row.id) {
        let feature: usize = id.parse().unwrap();
        let own = seam.words(&layer).skip(feature % seam.width).step_by(seam.width);
        let firing = own.filter(|&at| (layer[at] > 0.0) == (feature < seam.width));
        let expected: f64 = firing.map(|at| -SIZE * f64::from(layer[at] * slopes[at])).sum();
        let change = figure(&found, "features", id, "change");
        assert!((change - expected).abs() < 0.03 * expected.abs() + 1e-6, "{change} {expected}");
    }
}

#[test]
fn the_shipped_dictionary_fits_text_that_it_never_saw() {
    let found = study(&open_model("narrative").unwrap(), "I am behind on the rent and my bills.");
    let [own, held_out] =
        ["text", "held-out"].map(|row| figure(&found, "reconstruction", row, "variance"));
    assert!(own > 0.5 && (own - held_out).abs() < 0.2, "{own} {held_out}");
    assert_eq!(found.table("words").unwrap().rows.len(), 10);
}

#[test]
fn the_shipped_dictionary_holds_single_words_and_no_numbers() {
    let file = fs::read("models/narrative/dictionary.safetensors").unwrap();
    let vocabulary = Dictionary::read(&file).unwrap().legend.vocabulary.concat();
    let is_word =
        |it: &String| !it.contains(|letter: char| letter.is_whitespace() || letter.is_numeric());
    assert!(
        vocabulary.len() > 1000 && vocabulary.iter().all(|it| is_word(it) || it == "(a number)")
    );
    assert!(Dictionary::read(&file[..file.len() / 2]).is_err());
}

#[test]
fn a_model_without_a_dictionary_says_so() {
    let request = json!({"command": "validate", "method": "dictionary", "input": {"text": TEXT}});
    assert_refused(&open_model(TINY_BERT).unwrap(), request, "this model has none");
}

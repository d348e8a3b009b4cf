//! Damaged graphs and manifests end in a model or in a message, never in a panic or a hang.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use rand::Rng;
use rand::seq::IndexedRandom;
use rushlight::job::{Stream, stream};
use rushlight::model::{Model, hugging_face, onnx};
use rushlight::request::describe;
use rushlight::schema::{Bytes, InputKind, Request, Tables};
use rushlight::{Code, Error, Result};
use serde_json::{Value, json};

use crate::{draft, load_with, read};

fn model_names() -> Vec<String> {
    let entries = fs::read_dir("tests/onnx/models").unwrap().flatten();
    let names =
        entries.flat_map(|it| Some(it.file_name().to_str()?.strip_suffix(".onnx")?.to_owned()));
    let mut names: Vec<String> = names.filter(|name| !name.starts_with("refused")).collect();
    names.sort();
    names
}

/// Scores a case, and explains it with each kind of pass that the model offers.
fn exercise(model: &Model) -> Result<()> {
    let (mut input, mut tables) = (rushlight::schema::Input::default(), Tables::default());
    match model.kind() {
        InputKind::Table => {
            let line = |cell: &dyn Fn(&rushlight::schema::Field) -> String| {
                model.fields().iter().map(cell).collect::<Vec<_>>().join(",")
            };
            let row = |at: usize| {
                line(&|it| it.levels.get(at).map_or(at.to_string(), |it| it.value.to_string()))
            };
            tables.data = Some([line(&|it| it.name.clone()), row(0), row(1)].join("\n").into());
            input.row = Some(1);
        }
        InputKind::Image => {
            input.image = fs::read("tests/onnx/inputs/noise-22x18.png").ok().map(Bytes)
        }
        InputKind::Text => input.text = Some("never late".into()),
    }
    let info = describe(model)?;
    let wanted = ["deeplift", "tree-shap", "grad-cam"];
    let methods =
        info.methods.iter().filter(|it| it.unavailable.is_none() && wanted.contains(&&it.id[..]));
    for mut request in
        methods.map(|it| json!({"method": it.id})).chain([json!({"command": "score"})])
    {
        request["anyway"] = json!(true);
        let request = Request { input: input.clone(), ..serde_json::from_value(request).unwrap() };
        rushlight::cli::run(model, &request, &tables, 1)?;
    }
    Ok(())
}

/// Lengths stay as they are, so that most damage gets past the protobuf parser.
fn damage_bytes(file: &mut [u8], random: &mut Stream) {
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..file.len() - 4);
        // Field tags are small, and the number after one is a size, an axis or an index.
        let is_tag = |byte: &u8| [0x08, 0x10, 0x18, 0x38, 0x40].contains(byte);
        let number =
            file[at..file.len() - 1].iter().position(is_tag).map_or(at, |tag| at + tag + 1);
        match random.random_range(0..8) {
            0 => file[at] = random.random(),
            1 => file[at] ^= 1 << random.random_range(0..8),
            2 => file[at..at + 4].fill(*[0, 0x7f, 0xff].choose(random).unwrap()),
            3 => file[number] = 0x7f,
            4 => file[at] = file[at].wrapping_add(1),
            _ => file[number] = random.random_range(0..8),
        }
    }
}

fn graphs() -> impl Fn(&mut Stream) -> Result<()> {
    let names = model_names();
    move |random| {
        let name = format!("{}.onnx", names.choose(random).unwrap());
        let mut file = read(&name)?;
        damage_bytes(&mut file, random);
        let read = |wanted: &str| if wanted == name { Ok(file.clone()) } else { read(wanted) };
        exercise(&load_with(&json!(onnx::inspect("", &name, read)?.manifest), read)?)
    }
}

fn damage_json(value: &mut Value, random: &mut Stream) {
    let deeper = random.random_bool(0.93);
    match value {
        Value::Array(items) if deeper && !items.is_empty() => {
            let at = random.random_range(0..items.len());
            match random.random_range(0..8) {
                0 => drop(items.remove(at)),
                1 => items.push(items[at].clone()),
                _ => damage_json(&mut items[at], random),
            }
        }
        Value::Object(entries) if deeper && !entries.is_empty() => {
            let nested = entries.iter().flat_map(|(key, it)| {
                vec![key; if it.is_object() || it.is_array() { 6 } else { 1 }]
            });
            let key = (*nested.collect::<Vec<_>>().choose(random).unwrap()).clone();
            damage_json(&mut entries[&key], random);
        }
        Value::Object(entries) => {
            let more = json!({
                "columns": [1, null, 0, 7], "kind": "points", "adverse": "1", "logit_offset": 29,
                "missing": {"flag": true, "marker": true}, "codes": [1, 2], "drop_last": true,
                "steps": [{"bins": {"edges": [1, 2]}}], "levels": [], "cutoff": -1,
                "special": [{"value": 1, "label": "", "flag": true}], "sample": "model.safetensors",
            });
            let (key, value) =
                *more.as_object().unwrap().iter().collect::<Vec<_>>().choose(random).unwrap();
            entries.insert(key.clone(), value.clone());
        }
        Value::Bool(flag) => *flag ^= true,
        Value::Number(_) => {
            let sizes = json!([
                0,
                1,
                2,
                3,
                5,
                64,
                -1,
                0.5,
                1e300,
                1e-300,
                1_u64 << 31,
                1_u64 << 63,
                u64::MAX
            ]);
            *value = sizes.as_array().unwrap().choose(random).unwrap().clone();
        }
        _ => {
            let others =
                json!([null, "", "x1", "category", "whole", "probability", "relu", "../a", [], {}]);
            *value = others.as_array().unwrap().choose(random).unwrap().clone();
        }
    }
}

fn manifests() -> impl Fn(&mut Stream) -> Result<()> {
    let within =
        |folder: &str, name: &str| fs::read(format!("{folder}/{name}")).map_err(Error::input);
    let drafts =
        ["sklearn-boosted", "sklearn-forest", "sklearn-ridge", "torch-embedding", "keras-grey"];
    let mut seeds: Vec<_> = drafts.map(|name| ("tests/onnx/models".to_owned(), draft(name))).into();
    let own =
        ["relu-mlp", "pooled-cnn", "tiny-bert"].map(|it| format!("tests/reference/models/{it}"));
    for folder in
        own.into_iter().chain(["tests/onnx/models/bert-bf16".into(), "models/mortgage".into()])
    {
        let entries = fs::read_dir(&folder).unwrap().flatten();
        let names: Vec<String> =
            entries.map(|it| it.file_name().to_string_lossy().into()).collect();
        let mut manifest =
            json!(hugging_face::manifest_of_folder("", &names, |it| within(&folder, it)).unwrap());
        manifest.pointer_mut("/input/table/sample").map(Value::take);
        seeds.push((folder, manifest));
    }
    move |random| {
        let (folder, mut manifest) = seeds.choose(random).unwrap().clone();
        (0..random.random_range(1..3)).for_each(|_| damage_json(&mut manifest, random));
        exercise(&load_with(&manifest, |name| within(&folder, name))?)
    }
}

/// The share of cases that still ran to the end.
fn try_cases(attempt: impl Fn(&mut Stream) -> Result<()>, cases: impl Iterator<Item = u64>) -> f64 {
    let (mut tried, mut ran, mut failed, mut slowest) = (0, 0, Vec::new(), (Duration::ZERO, 0));
    for case in cases {
        let start = Instant::now();
        match catch_unwind(AssertUnwindSafe(|| attempt(&mut stream(0, case)))) {
            Ok(Ok(())) => ran += 1,
            Ok(Err(error)) if error.code != Code::Internal => {}
            outcome => failed.push((case, outcome.ok())),
        }
        (tried, slowest) = (tried + 1, slowest.max((start.elapsed(), case)));
    }
    println!("{tried} cases, of which {ran} ran; the slowest and its number: {slowest:?}");
    assert!(failed.is_empty(), "{failed:?}");
    f64::from(ran) / f64::from(tried)
}

fn for_ten_minutes() -> impl Iterator<Item = u64> {
    let end = Instant::now() + Duration::from_secs(600);
    (10_000..).take_while(move |_| Instant::now() < end)
}

#[test]
fn seeded_mutations_of_graphs_run_or_are_refused() {
    assert!((0.1..0.9).contains(&try_cases(graphs(), 0..3000)));
}

#[test]
fn seeded_mutations_of_manifests_run_or_are_refused() {
    assert!((0.1..0.9).contains(&try_cases(manifests(), 0..2000)));
}

#[test]
#[ignore = "runs for ten minutes"]
fn ten_minutes_of_graphs() {
    assert!(try_cases(graphs(), for_ten_minutes()) > 0.1);
}

#[test]
#[ignore = "runs for ten minutes"]
fn ten_minutes_of_manifests() {
    assert!(try_cases(manifests(), for_ten_minutes()) > 0.1);
}

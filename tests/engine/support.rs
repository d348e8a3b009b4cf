//! Seeded networks of one hidden layer, and short ways to ask them things.

use std::io::Cursor;

use candle_core::{Device, Tensor};
use image::{DynamicImage, ImageFormat};
use rand::Rng;
use rushlight::cli::run;
use rushlight::model::{Model, read_manifest};
use rushlight::schema::{Bytes, Explanation, Outcome, Record, Tables};
use rushlight::{Result, job::Stream};
use serde_json::{Value, json};

pub const TINY_BERT: &str = "tests/reference/models/tiny-bert";

#[derive(Clone)]
pub struct Unit {
    pub weights: Vec<f32>,
    pub bias: f32,
    pub out: f32,
}

/// offset + Σ out × activation(weights · x + bias)
#[derive(Clone)]
pub struct Net {
    pub units: Vec<Unit>,
    pub offset: f32,
    /// Empty for a linear model.
    pub activation: &'static str,
}

pub fn draws(random: &mut Stream, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

impl Net {
    pub fn random(random: &mut Stream, inputs: usize, activation: &'static str) -> Self {
        let unit = |_| {
            let [bias, out] = draws(random, 2)[..] else { unreachable!() };
            Unit { weights: draws(random, inputs), bias, out }
        };
        Self { units: (0..6).map(unit).collect(), offset: 0.0, activation }
    }

    pub fn linear(weights: Vec<f32>) -> Self {
        Self { units: vec![Unit { weights, bias: 0.0, out: 1.0 }], offset: 0.0, activation: "" }
    }

    pub fn reading(&self, input: Value) -> Model {
        let dense = |name| json!({"type": "dense", "name": name});
        let activation = (!self.activation.is_empty()).then(|| json!({"type": self.activation}));
        let layers: Vec<Value> =
            [Some(dense("a")), activation, Some(dense("b"))].into_iter().flatten().collect();
        let manifest = json!({
            "format": 1, "id": "net", "title": "Net", "input": input, "network": {"layers": layers},
            "output": {"classes": ["good", "bad"]}, "files": [{"name": "net.safetensors"}],
        });
        let each = |pick: fn(&Unit) -> Vec<f32>| {
            Tensor::new(self.units.iter().map(pick).collect::<Vec<_>>(), &Device::Cpu).unwrap()
        };
        let weights = [
            ("a.weight", each(|unit| unit.weights.clone())),
            ("a.bias", each(|unit| vec![unit.bias]).squeeze(1).unwrap()),
            ("b.weight", each(|unit| vec![unit.out]).reshape((1, ())).unwrap()),
            ("b.bias", Tensor::new(&[self.offset], &Device::Cpu).unwrap()),
        ];
        let file = safetensors::serialize(weights, None).unwrap();
        let manifest = read_manifest(manifest.to_string().as_bytes()).unwrap();
        Model::from_files(manifest, [("net.safetensors".into(), file)].into()).unwrap()
    }

    /// Its fields are the numbers x0, x1, …
    pub fn on_tables(&self) -> Model {
        let field =
            |at| json!({"name": format!("x{at}"), "label": format!("x{at}"), "kind": "number"});
        let fields: Vec<Value> = (0..self.units[0].weights.len()).map(field).collect();
        self.reading(json!({"table": {"fields": fields}}))
    }

    pub fn on_images(&self, side: u32) -> Model {
        self.reading(
            json!({"image": {"width": side, "height": side, "mean": [0, 0, 0], "std": [1, 1, 1]}}),
        )
    }
}

pub fn csv(rows: &[Vec<f32>]) -> Vec<u8> {
    let header = (0..rows[0].len()).map(|at| format!("x{at}")).collect::<Vec<_>>().join(",");
    let line = |row: &Vec<f32>| row.iter().map(f32::to_string).collect::<Vec<_>>().join(",");
    [header].into_iter().chain(rows.iter().map(line)).collect::<Vec<_>>().join("\n").into()
}

pub fn against(case: &[f32], background: &[Vec<f32>]) -> Tables {
    Tables { data: Some(csv(&[case.into()])), background: Some(csv(background)) }
}

pub fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Bytes {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    Bytes(file.into_inner())
}

/// These networks are not credit models, so the checks on a user's set-up are waved through.
pub fn ask(model: &Model, mut request: Value, tables: &Tables) -> Result<Record> {
    request["anyway"] = tables.data.is_some().into();
    Ok(run(model, &serde_json::from_value(request).unwrap(), tables, 1)?.remove(0))
}

pub fn result(model: &Model, request: Value, tables: &Tables) -> Value {
    serde_json::to_value(ask(model, request, tables).unwrap().result).unwrap()
}

pub fn explain(model: &Model, request: Value, tables: &Tables) -> Explanation {
    match ask(model, request.clone(), tables)
        .unwrap_or_else(|error| panic!("{request}: {error}"))
        .result
    {
        Outcome::Explanation(explanation) => *explanation,
        other => panic!("{other:?}"),
    }
}

/// Each part's or pixel's attribution and standard error.
pub fn values(found: &Explanation) -> Vec<(f64, f64)> {
    match &found.map {
        Some(map) if found.parts.is_empty() => map
            .values
            .iter()
            .copied()
            .zip(map.errors.iter().copied().chain(std::iter::repeat(0.0)))
            .collect(),
        _ => found.parts.iter().map(|part| (part.attribution, part.error.unwrap_or(0.0))).collect(),
    }
}

/// A request for each method that `model` offers, at a budget that takes little time.
pub fn every_method(model: &Model, input: &Value, samples: usize) -> Vec<Value> {
    let methods = rushlight::request::describe(model).unwrap().methods;
    let request = |method: rushlight::schema::MethodInfo| {
        let few_regions = method.settings.iter().any(|setting| setting.key == "regions");
        json!({
            "method": method.id, "input": input,
            "samples": method.budget.map(|budget| samples.clamp(budget.min, budget.max)),
            "settings": if few_regions { json!({"segmentation": "grid", "regions": 6}) } else { json!({}) },
        })
    };
    methods.into_iter().filter(|method| method.unavailable.is_none()).map(request).collect()
}

#[track_caller]
pub fn assert_refused(model: &Model, request: Value, words: &str) {
    let error = ask(model, request, &Tables::default()).expect_err(words);
    assert!(error.message.contains(words), "\"{error}\" does not say \"{words}\"");
}

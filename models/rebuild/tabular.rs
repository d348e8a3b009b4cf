//! What the recipes for tables share: describing fields, splitting rows, training and writing CSV.

use std::collections::BTreeMap;

use rushlight::model::train::{Activation, Examples, Mlp, Schedule, fit, predict};
use rushlight::schema::{
    Field, FieldKind, InputSpec, Level, Manifest, Network, Step, TableSpec, Value,
};
use rushlight::table::{encode, width};

use crate::folder::{About, Folder, default_output, held_out};
use crate::{Result, print_epoch};

const LABEL: &str = "default";
const BACKGROUND_ROWS: usize = 100;

#[derive(Clone)]
pub struct Row {
    /// One per field: a number, a category's level index, or NaN for a missing value.
    pub values: Vec<f64>,
    pub defaulted: bool,
}

/// A column of the sample that the model does not score: its name, and a cell per held-out row.
pub type Unscored = (String, Vec<String>);

pub struct Recipe<'a> {
    pub about: About,
    pub fields: Vec<Field>,
    /// In random order. The last eighth only decides when training stops.
    pub training: &'a [Row],
    /// Shipped as the sample, and used for nothing but the held-out figures.
    pub held_out: &'a [Row],
    pub unscored: Vec<Unscored>,
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub schedule: Schedule,
    pub cutoff: f64,
}

impl Recipe<'_> {
    pub fn build(self, folder: &mut Folder) -> Result<Manifest> {
        let fields = standardised(self.fields, self.training);
        let mlp = Mlp { inputs: width(&fields), hidden: self.hidden, activation: self.activation };
        let (fitted, validation) = self.training.split_at(self.training.len() * 7 / 8);
        let (fitted, validation) = (examples(&fields, fitted)?, examples(&fields, validation)?);
        let weights = fit(&mlp, &fitted, Some(&validation), &self.schedule, print_epoch)?;

        let mut output = default_output(Some(self.cutoff));
        output.logit_offset -= self.schedule.positive_weight.ln();
        let unseen = examples(&fields, self.held_out)?;
        let mut logits = predict(&mlp, &weights, &unseen.inputs, self.schedule.batch)?;
        logits.iter_mut().for_each(|logit| *logit += output.logit_offset);

        folder.add_weights("model.safetensors", weights)?;
        let background = to_csv(&fields, &self.training[..BACKGROUND_ROWS], &[])?;
        let outcomes = self.held_out.iter().map(|row| u8::from(row.defaulted).to_string());
        let beside = [vec![(LABEL.into(), outcomes.collect())], self.unscored].concat();
        let table = TableSpec {
            sample: Some(folder.add("sample.csv", to_csv(&fields, self.held_out, &beside)?)),
            background: Some(folder.add("background.csv", background)),
            label: Some(LABEL.into()),
            protected_confirmed: true,
            translations: [("es".into(), spanish(&fields)?)].into(),
            fields,
            ..TableSpec::default()
        };
        let network = Network::Layers(mlp.layers());
        let manifest = folder.manifest(&self.about, InputSpec::Table(table), network, output);
        Ok(Manifest { held_out: Some(held_out(&logits, &unseen.outcomes)), ..manifest })
    }
}

/// What a Spanish notice calls each label, level, unit and reason group of `fields`.
pub fn spanish(fields: &[Field]) -> Result<BTreeMap<String, String>> {
    let all: BTreeMap<String, String> = serde_json::from_str(include_str!("data/spanish.json"))?;
    let mut used = BTreeMap::new();
    for field in fields {
        let levels = field.levels.iter().map(|level| &level.label);
        for text in levels.chain([&field.label]).chain(&field.unit).chain(&field.reason) {
            let translation = all.get(text).ok_or(format!("spanish.json lacks \"{text}\""))?;
            used.insert(text.clone(), translation.clone());
        }
    }
    used.retain(|text, translation| text != translation);
    Ok(used)
}

/// A whole number, with the span of its slider.
pub fn whole(name: &str, label: &str, unit: Option<&str>, range: [f64; 2]) -> Field {
    Field {
        name: name.into(),
        label: label.into(),
        kind: FieldKind::Whole,
        unit: unit.map(String::from),
        range: Some(range),
        ..Field::default()
    }
}

pub fn level(value: impl Into<Value>, label: &str) -> Level {
    Level { value: value.into(), label: label.into() }
}

/// Ends each number's steps with the one that gives `rows` a mean of 0 and a deviation of 1.
fn standardised(mut fields: Vec<Field>, rows: &[Row]) -> Vec<Field> {
    for (column, field) in fields.iter_mut().enumerate() {
        if field.kind == FieldKind::Category {
            continue;
        }
        let mut inputs = Vec::new();
        let plain = [Field { missing: None, ..field.clone() }];
        for row in rows.iter().filter(|row| !row.values[column].is_nan()) {
            encode(&plain, &row.values[column..=column], &mut inputs);
        }
        let average = |term: &dyn Fn(f64) -> f64| {
            inputs.iter().map(|&input| term(input.into())).sum::<f64>() / inputs.len() as f64
        };
        let mean = average(&|input| input);
        let sd = average(&|input| (input - mean).powi(2)).sqrt();
        let rounded = |number: f64| (number * 1e4).round() / 1e4;
        field.steps.push(Step::Standardise { mean: rounded(mean), sd: rounded(sd) });
    }
    fields
}

fn examples(fields: &[Field], rows: &[Row]) -> Result<Examples> {
    let mut inputs = Vec::new();
    rows.iter().for_each(|row| encode(fields, &row.values, &mut inputs));
    Ok(Examples::new(inputs, rows.iter().map(|row| row.defaulted).collect())?)
}

fn to_csv(fields: &[Field], rows: &[Row], beside: &[Unscored]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut header: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
    header.extend(beside.iter().map(|column| column.0.as_str()));
    writer.write_record(header)?;
    for (at, row) in rows.iter().enumerate() {
        let cell = |(field, &value): (&Field, &f64)| match field.kind {
            FieldKind::Category if !value.is_nan() => {
                field.levels[value as usize].value.to_string()
            }
            _ => Value::from(value).to_string(),
        };
        let mut cells: Vec<String> = fields.iter().zip(&row.values).map(cell).collect();
        cells.extend(beside.iter().map(|column| column.1[at].clone()));
        writer.write_record(cells)?;
    }
    Ok(writer.into_inner()?)
}

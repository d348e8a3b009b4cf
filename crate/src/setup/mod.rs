//! From a user's files and choices to a model folder: matching columns, checking, and training.

mod archive;
mod draft;
mod matching;
mod one_hot;
#[cfg(feature = "train")]
mod prepare;
#[cfg(feature = "train")]
mod training;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_lite::future::block_on;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use archive::{unzip, zip};
pub use draft::Draft;
#[cfg(feature = "train")]
pub use training::{Trained, train};

use crate::job::choose_rows;
use crate::model::{Loader, Model};
use crate::request::{Evidence, examine};
use crate::schema::{
    Choices, Field, FieldKind, FileEntry, InputSpec, Manifest, Patch, Preview, Review, Role,
    TableSpec,
};
use crate::stats::{quantile, sorted};
use crate::table::{Data, Sheet, check_fields};
use crate::{Error, Result};

/// A model's files by name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The rows from which the spans of sliders are taken.
const SPAN_ROWS: usize = 5_000;

fn patched<T: Serialize + DeserializeOwned>(original: &T, patch: &Patch) -> Result<T> {
    let mut json = serde_json::to_value(original).map_err(Error::internal)?;
    let keys = json.as_object_mut().expect("a part of a manifest is an object");
    keys.extend(patch.clone());
    keys.retain(|_, value| !value.is_null());
    serde_json::from_value(json).map_err(|error| Error::input(format!("{error}.")))
}

/// Gives each number that has no span for its slider the one that holds nearly all its rows.
fn add_spans(fields: &mut [Field], data: &Data) {
    let rows = data.select(choose_rows(0, data.len(), SPAN_ROWS));
    for (at, field) in fields.iter_mut().enumerate() {
        let mut values = sorted(&rows.column(at));
        values.retain(|&raw| field.special_code(raw).is_none());
        if field.kind != FieldKind::Category && field.range.is_none() && !values.is_empty() {
            let inner = [0.005, 0.995].map(|share| quantile(&values, share));
            let seen = |bound: f64| values[values.partition_point(|&raw| raw < bound)];
            let span = Some(inner.map(seen)).filter(|[low, high]| low < high);
            field.range = span.or(Some([values[0], values[values.len() - 1]]));
        }
    }
}

/// The manifest's outcome and score columns stand unless others are chosen. An empty name is none.
fn with_declared(choices: &Choices, spec: Option<&TableSpec>, sheet: &Sheet) -> Choices {
    let column = |chosen: &Option<String>, declared: Option<&String>| {
        let name = chosen.as_ref().or(declared.filter(|name| sheet.has(name)));
        let name = name.filter(|name| !name.is_empty())?;
        Some(sheet.column(name).map_or(name, |column| &column.name).clone())
    };
    let label = column(&choices.label, spec.and_then(|spec| spec.label.as_ref()));
    let declared = spec.filter(|spec| spec.label == label).and_then(|spec| spec.adverse.clone());
    Choices {
        adverse: choices.adverse.clone().or(declared),
        check_scores: column(&choices.check_scores, spec.and_then(|it| it.check_scores.as_ref())),
        label,
        ..choices.clone()
    }
}

fn preview(sheet: &Sheet, fields: &[Field], choices: &Choices) -> Preview {
    let feeds =
        |name: &String| fields.iter().any(|it| it.name == *name || it.columns.contains(name));
    let role = |name: &String| match Some(name) {
        column if column == choices.label.as_ref() => Role::Outcome,
        column if column == choices.check_scores.as_ref() => Role::Scores,
        _ if feeds(name) => Role::Input,
        _ => Role::Unused,
    };
    Preview {
        rows: sheet.rows,
        reading: sheet.reading.clone(),
        sheets: sheet.sheets.clone(),
        columns: sheet.columns.iter().map(|column| column.preview(role(&column.name))).collect(),
        label: choices.label.clone(),
        adverse: choices.adverse.clone(),
        check_scores: choices.check_scores.clone(),
        notes: sheet.notes.clone(),
    }
}

/// A model as it is set up for a table, with that table's rows.
pub struct Fitted {
    pub model: Model,
    pub data: Arc<Data>,
}

/// Fills in `review` as far as it gets, so that a fault is shown among what was understood.
fn fit(
    draft: &Draft,
    sheet: &Arc<Sheet>,
    choices: &Choices,
    review: &mut Review,
) -> Result<Fitted> {
    let mut manifest = draft.with_output(choices)?;
    review.manifest = Some(manifest.clone());
    let places = matching::assign(Some(draft), sheet, choices, review)?;
    check_fields(&review.fields)?;
    let data = Data::new(sheet.clone(), &review.fields)?;
    if draft.is_bare {
        add_spans(&mut review.fields, &data);
        draft::wire(&mut manifest, places);
    }
    if let InputSpec::Table(spec) = &mut manifest.input {
        spec.fields.clone_from(&review.fields);
        (spec.label, spec.adverse) = (choices.label.clone(), choices.adverse.clone());
        spec.check_scores.clone_from(&choices.check_scores);
        spec.protected_confirmed |= choices.protected_confirmed;
    }
    review.manifest = Some(manifest.clone());
    Ok(Fitted { model: draft.load(manifest)?, data: data.into() })
}

/// Sets a model up for one table. Nothing is checked yet: requests do that.
pub fn set_up(draft: &Draft, sheet: &Arc<Sheet>, choices: &Choices) -> Result<(Fitted, Review)> {
    let mut review = Review::default();
    let fitted = fit(draft, sheet, &with_declared(choices, draft.table(), sheet), &mut review)?;
    Ok((fitted, review))
}

/// Shows how a model, a table or both are understood. A fault that a choice can mend is the
/// review's `problem`. The manifest takes the table as its sample.
pub fn review(
    draft: Option<&Draft>,
    sheet: Option<&Arc<Sheet>>,
    choices: &Choices,
) -> Result<Review> {
    let mut review =
        Review { output_unsure: draft.is_some_and(|it| it.output_unsure), ..Review::default() };
    let reads_tables = draft.is_none_or(|draft| draft.table().is_some());
    let Some(sheet) = sheet.filter(|_| reads_tables) else {
        if let Some(draft) = draft {
            let manifest = draft.with_output(choices)?;
            review.fields = draft.load(manifest.clone())?.fields().into();
            (review.manifest, review.by_position) = (Some(manifest), !draft.is_named);
        }
        return Ok(review);
    };
    let choices = &with_declared(choices, draft.and_then(Draft::table), sheet);
    let outcome = match draft {
        Some(draft) => {
            fit(draft, sheet, choices, &mut review).and_then(|Fitted { model, data }| {
                let (label, adverse) = (choices.label.clone(), choices.adverse.clone());
                let evidence = Evidence { label, adverse, scores: choices.check_scores.clone() };
                review.checks = block_on(examine(&model, &data, &evidence))?;
                Ok(())
            })
        }
        None => matching::assign(None, sheet, choices, &mut review)
            .and_then(|_| Data::new(sheet.clone(), &review.fields).map(drop)),
    };
    review.problem = outcome.err();
    review.table = Some(preview(sheet, &review.fields, choices));
    review
        .manifest
        .iter_mut()
        .for_each(|manifest| adopt_sample(manifest, sample_name(sheet), choices));
    Ok(review)
}

/// What a table is called in a model's folder.
pub fn sample_name(sheet: &Sheet) -> &'static str {
    if sheet.sheets.is_empty() { "sample.csv" } else { "sample.xlsx" }
}

fn adopt_sample(manifest: &mut Manifest, name: &str, choices: &Choices) {
    let InputSpec::Table(spec) = &mut manifest.input else { return };
    let before = spec.sample.replace(name.into());
    manifest.files.retain(|file| Some(&file.name) != before.as_ref() && file.name != name);
    manifest.files.push(FileEntry::named(name));
    spec.anyway = choices.anyway;
    spec.reading = choices.reading.clone();
}

impl Draft {
    /// Leaves the sample out: whoever sets a model up has the table at hand.
    fn load(&self, manifest: Manifest) -> Result<Model> {
        let mut loader = Loader::new(manifest)?;
        loader.leave_out_sample();
        for (name, bytes) in &self.files {
            if loader.wants(name) {
                loader.add(name, bytes.clone())?;
            }
        }
        let mut model = loader.finish()?;
        model.keep_sample(None)?;
        Ok(model)
    }
}

//! Setting up a user's model and table: what they choose, and what they are shown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Field, Manifest, Value};
use crate::Error;

/// How to read a table's file. Whatever is left out is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    /// A workbook's sheet, by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// Which of the rows that are not empty holds the names, counted from 1. With 0, none does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_row: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// A point or a comma.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<char>,
}

impl Reading {
    pub fn is_automatic(&self) -> bool {
        *self == Self::default()
    }
}

/// Keys to set on a part of the manifest. Null takes a key away.
pub type Patch = serde_json::Map<String, serde_json::Value>;

/// What the user has corrected. Whatever is left out keeps the model's word or the table's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    pub title: Option<String>,
    pub reading: Reading,
    /// The outcome column.
    pub label: Option<String>,
    /// The outcome that is bad for the applicant.
    pub adverse: Option<Value>,
    /// A column of scores from production.
    pub check_scores: Option<String>,
    /// Columns that are not inputs.
    pub ignore: Vec<String>,
    /// Columns that are inputs although they look like identifiers.
    pub keep: Vec<String>,
    /// For an input of the model, by name, the column that feeds it.
    pub inputs: BTreeMap<String, String>,
    /// One-hot groups whose columns stay fields of their own.
    pub separate: Vec<String>,
    /// By column.
    pub fields: BTreeMap<String, Patch>,
    pub output: Patch,
    pub protected_confirmed: bool,
    /// The user has seen the failed checks and wants explanations all the same.
    pub anyway: bool,
    /// For training.
    pub seed: u32,
}

/// How the files and choices were understood.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub table: Option<Preview>,
    /// The model as it would be saved. None while there is only a table.
    pub manifest: Option<Manifest>,
    /// The model's fields, or those that training would use.
    pub fields: Vec<Field>,
    /// The model's inputs in its own order, and the column that feeds each.
    pub inputs: Vec<Match>,
    /// The model does not name its inputs, so they take the remaining columns in order.
    pub by_position: bool,
    /// The model's file does not say whether its output is log-odds, a probability or points.
    pub output_unsure: bool,
    pub one_hot: Vec<OneHot>,
    /// What must be corrected before the model can be used or trained.
    pub problem: Option<Error>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub input: String,
    pub column: Option<String>,
}

/// Columns of 0 and 1 that look like the levels of one category.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OneHot {
    pub name: String,
    pub columns: Vec<String>,
    /// Some rows have none of the columns set: they have a level that was dropped.
    pub dropped: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub rows: usize,
    /// As the file was read, with nothing left out that applies to it.
    pub reading: Reading,
    pub sheets: Vec<String>,
    pub columns: Vec<ColumnPreview>,
    /// The outcome and score columns, and the adverse outcome, as they now stand.
    pub label: Option<String>,
    pub adverse: Option<Value>,
    pub check_scores: Option<String>,
    /// What was left out of the file, in sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnPreview {
    pub name: String,
    pub content: Content,
    pub role: Role,
    pub missing: usize,
    /// The least and the greatest number.
    pub range: Option<[f64; 2]>,
    /// Every value in order, where there are at most a few dozen.
    pub values: Vec<Value>,
    /// The first cells.
    pub first: Vec<Value>,
    /// Numbers, such as 99999999 or −9, that may be codes and not amounts.
    pub suspects: Vec<f64>,
}

/// What a column holds, to judge by its cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    #[default]
    Number,
    Whole,
    Category,
    /// A different value in nearly every row: a key, a name, a date or free text.
    Identifier,
    Empty,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Input,
    Outcome,
    Scores,
    #[default]
    Unused,
}

/// One test of whether the model is set up as it is in production.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub kind: CheckKind,
    pub verdict: Verdict,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    Range,
    Saturation,
    Direction,
    Reconciliation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It needs something that was not given.
    Skipped,
    Passed,
    /// Records carry the message as a note.
    Doubtful,
    /// Nothing is explained until it is put right or the user says `anyway`.
    Failed,
}

/// One pass over the training rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// Counted from 1.
    pub number: usize,
    /// The most that there will be.
    pub of: usize,
    pub training_loss: f64,
    pub validation_loss: Option<f64>,
}

/// The `result` of training. Both AUCs are on rows that neither model saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub auc: f64,
    /// The standard error of `auc`.
    pub auc_error: f64,
    pub logistic_auc: f64,
    pub training_rows: usize,
    pub held_out_rows: usize,
    pub epochs: Vec<Epoch>,
    pub fields: Vec<String>,
    /// The columns that are neither inputs nor the outcome.
    pub left_out: Vec<String>,
    pub notes: Vec<String>,
}

/// As a `Record`, with the choices in place of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingRecord {
    pub format: u32,
    pub request: Choices,
    pub provenance: super::Provenance,
    pub result: Training,
}

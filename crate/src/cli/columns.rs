//! The flags that say how to read a table and what its columns are.

use std::path::PathBuf;

use clap::Args;

use super::arguments::pair;
use super::read_file;
use crate::schema::{Choices, Reading, Value};
use crate::{Error, Result};

#[derive(Args)]
pub struct Columns {
    /// The outcome column
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The outcome that is bad for the applicant, unless that is 1
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    adverse: Option<String>,
    /// A column that is not an input
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// A column that is an input although it looks like an identifier
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    /// A column of numbers that are codes for categories
    #[arg(long, value_name = "COLUMN")]
    category: Vec<String>,
    /// A value that stands for an empty cell, such as Income=99999999
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = pair)]
    missing: Vec<(String, Value)>,
    /// The column that feeds one of the model's inputs
    #[arg(long, value_name = "INPUT=COLUMN", value_parser = pair)]
    input: Vec<(String, Value)>,
    /// A one-hot group whose columns stay fields of their own
    #[arg(long, value_name = "GROUP")]
    separate: Vec<String>,
    /// A JSON file of further corrections: labels, units, steps, special codes, the output
    #[arg(long, value_name = "FILE")]
    choices: Option<PathBuf>,
    /// The sheet of a workbook [default: the one that fits best]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The row of names, not counting empty rows, or 0 for none [default: found]
    #[arg(long, value_name = "N")]
    header_row: Option<usize>,
    /// What parts the cells [default: found]
    #[arg(long, value_name = "MARK")]
    delimiter: Option<char>,
    /// The decimal mark, . or , [default: found]
    #[arg(long, value_name = "MARK")]
    decimal: Option<char>,
}

impl Columns {
    fn reading(&self) -> Reading {
        let Self { header_row, delimiter, decimal, .. } = *self;
        Reading { sheet: self.sheet.clone(), header_row, delimiter, decimal }
    }

    /// Whether any flag changes what the model's fields are.
    pub fn alters_fields(&self) -> bool {
        let counts = [self.category.len(), self.missing.len(), self.input.len()];
        self.choices.is_some() || counts != [0; 3]
    }

    pub fn choices(&self) -> Result<Choices> {
        self.over(Choices::default())
    }

    /// The flags on top of the file of choices, or else on top of `earlier`.
    pub fn over(&self, earlier: Choices) -> Result<Choices> {
        let read = |path: &PathBuf| {
            let invalid = |error| Error::input(format!("{error}.")).within(path.display());
            serde_json::from_str(&encoding_rs::UTF_8.decode(&read_file(path)?).0).map_err(invalid)
        };
        let mut choices: Choices = self.choices.as_ref().map(read).transpose()?.unwrap_or(earlier);
        choices.label = self.label.clone().or(choices.label);
        choices.adverse = self.adverse.clone().map(Value::Text).or(choices.adverse);
        choices.ignore.extend_from_slice(&self.ignore);
        choices.keep.extend_from_slice(&self.keep);
        choices.separate.extend_from_slice(&self.separate);
        choices.inputs.extend(self.input.iter().map(|(input, it)| (input.clone(), it.to_string())));
        let (given, saved) = (self.reading(), choices.reading);
        choices.reading = Reading {
            sheet: given.sheet.or(saved.sheet),
            header_row: given.header_row.or(saved.header_row),
            delimiter: given.delimiter.or(saved.delimiter),
            decimal: given.decimal.or(saved.decimal),
        };
        for column in &self.category {
            choices
                .fields
                .entry(column.clone())
                .or_default()
                .insert("kind".into(), "category".into());
        }
        for (column, value) in &self.missing {
            let listed = choices.fields.entry(column.clone()).or_default().entry("placeholders");
            if let Some(list) = listed.or_insert(serde_json::json!([])).as_array_mut() {
                list.push(value.to_string().into());
            }
        }
        Ok(choices)
    }
}

//! From a raw row to the network's inputs.

use std::collections::HashSet;

use crate::schema::{Field, FieldKind, Step};
use crate::{Error, Result};

/// The number of inputs that a field becomes.
pub fn field_width(field: &Field) -> usize {
    let own = if field.kind == FieldKind::Category { field.levels.len() } else { 1 };
    own + usize::from(field.missing.is_some_and(|rule| rule.flag))
}

pub fn width(fields: &[Field]) -> usize {
    fields.iter().map(field_width).sum()
}

/// Appends the inputs of one raw row.
pub fn encode(fields: &[Field], row: &[f64], inputs: &mut Vec<f32>) {
    for (field, &raw) in fields.iter().zip(row) {
        encode_field(field, raw, inputs);
    }
}

pub fn encode_field(field: &Field, raw: f64, inputs: &mut Vec<f32>) {
    if field.kind == FieldKind::Category {
        inputs.extend((0..field.levels.len()).map(|level| f32::from(raw == level as f64)));
    } else {
        let start = field.missing.filter(|_| raw.is_nan()).map_or(raw, |rule| rule.fill);
        let value = field.steps.iter().fold(start, |value, step| match *step {
            Step::Asinh { scale } => (value / scale).asinh(),
            Step::Standardise { mean, sd } => (value - mean) / sd,
        });
        inputs.push(value as f32);
    }
    if field.missing.is_some_and(|rule| rule.flag) {
        inputs.push(f32::from(raw.is_nan()));
    }
}

/// Refuses fields that could not be read or encoded.
pub fn check_fields(fields: &[Field]) -> Result<()> {
    let mut names = HashSet::new();
    for field in fields {
        let divides_by_zero = field.steps.iter().any(|step| {
            matches!(*step, Step::Asinh { scale: divisor } | Step::Standardise { sd: divisor, .. }
                if divisor <= 0.0)
        });
        let fault = if !names.insert(&field.name) {
            "is listed twice"
        } else if field.kind == FieldKind::Category && field.levels.is_empty() {
            "is a category without levels"
        } else if divides_by_zero {
            "has a step whose scale or sd is not positive"
        } else {
            continue;
        };
        return Err(Error::model(format!("The field {} {fault}.", field.name)));
    }
    if fields.is_empty() { Err(Error::model("The manifest lists no fields.")) } else { Ok(()) }
}

/// The place of the field called `name`, in any case.
pub fn find_field(fields: &[Field], name: &str) -> Result<usize> {
    let exact = fields.iter().position(|field| field.name == name);
    exact.or_else(|| fields.iter().position(|f| f.name.eq_ignore_ascii_case(name))).ok_or_else(
        || {
            let names: Vec<&str> = fields.iter().map(|field| &field.name[..]).collect();
            Error::input(format!("The model has no field {name}. It has: {}.", names.join(", ")))
        },
    )
}

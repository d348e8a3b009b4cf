//! From a raw row to the network's inputs.
//!
//! A field's own inputs come first, then a flag for each special code that has one, then the flag
//! of a missing cell.

use std::collections::HashSet;

use crate::schema::{Field, FieldKind, Step};
use crate::{Error, Result};

/// The inputs that carry a field's value, flags aside.
pub fn own_width(field: &Field) -> usize {
    match (field.kind, field.steps.last()) {
        (FieldKind::Category, _) if !field.codes.is_empty() => 1,
        (FieldKind::Category, _) => field.levels.len().saturating_sub(field.drop_last.into()),
        (_, Some(Step::Bins { edges, values, .. })) if values.is_empty() => edges.len() + 1,
        _ => 1,
    }
}

/// The number of inputs that a field becomes.
pub fn field_width(field: &Field) -> usize {
    let codes = field.special.iter().filter(|code| code.flag).count();
    own_width(field) + codes + usize::from(field.missing.is_some_and(|rule| rule.flag))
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

/// A number after its field's steps. Where those end in one-hot bins, it is the bin's place.
pub fn stepped(field: &Field, raw: f64) -> f64 {
    field.steps.iter().fold(raw, |value, step| match *step {
        Step::Asinh { scale } => (value / scale).asinh(),
        Step::Standardise { mean, sd } => (value - mean) / sd,
        Step::Scale { times, plus } => value * times + plus,
        Step::Log { plus } => (value + plus).ln(),
        Step::Clip { min, max } => value.max(min).min(max),
        Step::Bins { ref edges, ref values, right } => {
            let bin = edges.partition_point(|&edge| edge < value || !right && edge == value);
            values.get(bin).copied().unwrap_or(bin as f64)
        }
    })
}

pub fn encode_field(field: &Field, raw: f64, inputs: &mut Vec<f32>) {
    let (missing, code) = (field.missing.filter(|_| raw.is_nan()), field.special_code(raw));
    let stated = missing.and_then(|rule| rule.input).or(code.and_then(|code| code.input));
    let one_hot = |at: f64| (0..own_width(field)).map(move |input| f32::from(at == input as f64));
    if field.kind != FieldKind::Category {
        let value = || stepped(field, missing.map_or(raw, |rule| rule.fill));
        match own_width(field) {
            1 => inputs.push(stated.unwrap_or_else(value) as f32),
            _ if missing.is_some_and(|rule| rule.flag) || code.is_some_and(|code| code.flag) => {
                inputs.extend(one_hot(f64::NAN));
            }
            _ => inputs.extend(one_hot(stated.unwrap_or_else(value))),
        }
    } else if field.codes.is_empty() {
        inputs.extend(one_hot(raw));
    } else {
        let code = missing.map_or_else(|| field.codes[raw as usize], |rule| rule.fill);
        inputs.push(stated.unwrap_or(code) as f32);
    }
    let flagged = field.special.iter().filter(|code| code.flag);
    inputs.extend(flagged.map(|code| f32::from(code.value == raw)));
    if field.missing.is_some_and(|rule| rule.flag) {
        inputs.push(f32::from(raw.is_nan()));
    }
}

fn step_fault(step: &Step, is_last: bool) -> Option<&'static str> {
    Some(match step {
        Step::Asinh { scale: divisor } | Step::Standardise { sd: divisor, .. }
            if *divisor <= 0.0 =>
        {
            "has a step whose scale or sd is not positive"
        }
        Step::Clip { min, max } if min > max => "is clipped to a min above its max",
        Step::Bins { edges, .. } if edges.is_empty() || !edges.is_sorted_by(|a, b| a < b) => {
            "needs bin edges that rise"
        }
        Step::Bins { values, .. } if values.is_empty() && !is_last => {
            "has a step after one-hot bins"
        }
        Step::Bins { edges, values, .. } if ![0, edges.len() + 1].contains(&values.len()) => {
            "needs one value for each bin, which is one more than it has edges"
        }
        _ => return None,
    })
}

fn fault(field: &Field) -> Option<&'static str> {
    let (is_category, levels) = (field.kind == FieldKind::Category, field.levels.len());
    let for_levels = !field.codes.is_empty() || !field.columns.is_empty() || field.drop_last;
    let bad_fill = |fill| !is_category && !stepped(field, fill).is_finite();
    let faults = [
        (is_category && levels <= field.drop_last.into(), "is a category without levels"),
        (!is_category && for_levels, "has codes, columns or drop_last, and is not a category"),
        (
            is_category && !(field.steps.is_empty() && field.special.is_empty()),
            "is a category, so can have no steps or special codes",
        ),
        (![0, levels].contains(&field.codes.len()), "needs one code for each level"),
        (
            !field.columns.is_empty()
                && field.columns.len() + usize::from(field.drop_last) != levels,
            "needs one column for each level that is not dropped",
        ),
        (
            field.missing.is_some_and(|rule| rule.input.is_none() && bad_fill(rule.fill)),
            "fills its gaps with a number that has no logarithm",
        ),
    ];
    let steps = field.steps.iter().enumerate();
    (steps.filter_map(|(at, step)| step_fault(step, at + 1 == field.steps.len())).next())
        .or(faults.into_iter().find(|(found, _)| *found).map(|(_, fault)| fault))
}

/// Refuses fields that could not be read or encoded.
pub fn check_fields(fields: &[Field]) -> Result<()> {
    let mut names = HashSet::new();
    for field in fields {
        let twice = (!names.insert(&field.name)).then_some("is listed twice");
        if let Some(fault) = twice.or_else(|| fault(field)) {
            return Err(Error::model(format!("The field {} {fault}.", field.name)));
        }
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

//! One cell, between what a person writes and the raw value.

use super::stepped;
use crate::schema::{Field, FieldKind, Step, Value};
use crate::{Error, Result};

const MISSING_MARKS: [&str; 10] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?", "."];

/// Larger amounts overflow the network's f32 arithmetic.
pub(super) const LARGEST: f64 = 1e18;

pub(super) fn marks_missing(text: &str) -> bool {
    MISSING_MARKS.iter().any(|mark| text.trim().eq_ignore_ascii_case(mark))
}

/// The number that a cell is. False and true are 0 and 1.
pub fn number(cell: &Value) -> Option<f64> {
    cell.number()
        .or_else(|| cell.to_string().trim().to_lowercase().parse::<bool>().ok().map(f64::from))
}

/// Refuses a number that the field's steps or the network could not take.
pub(super) fn check_number(field: &Field, raw: f64) -> Result<f64> {
    let has_no_logarithm = || {
        field.steps.iter().any(|step| matches!(step, Step::Log { .. }))
            && field.special_code(raw).is_none_or(|code| code.input.is_none())
            && !stepped(field, raw).is_finite()
    };
    if raw.abs() > LARGEST {
        Err(Error::input(format!("{raw:e} is too large: the limit is {LARGEST:e}.")))
    } else if has_no_logarithm() {
        Err(Error::input(format!("{raw} has no logarithm. Check the value and the field's steps.")))
    } else {
        Ok(raw)
    }
}

pub fn raw_value(field: &Field, cell: &Value) -> Result<f64> {
    let level = || {
        let exact = field.levels.iter().position(|level| level.value == *cell);
        exact.or_else(|| field.levels.iter().position(|level| level.matches(cell)))
    };
    let is_placeholder = field.placeholders.iter().any(|mark| mark.is_same(cell));
    let raw = if is_placeholder {
        None
    } else if field.kind == FieldKind::Category {
        level().map(|index| index as f64)
    } else {
        number(cell).or_else(|| field.levels[level()?].value.number()).or_else(|| {
            let text = cell.to_string();
            let mut codes = field.special.iter();
            Some(codes.find(|code| code.label.eq_ignore_ascii_case(text.trim()))?.value)
        })
    };
    match raw {
        Some(raw) => check_number(field, raw),
        None if is_placeholder || marks_missing(&cell.to_string()) => {
            field.missing.map(|_| f64::NAN).ok_or_else(|| {
                Error::input(
                    "the value is missing, and the model has no rule for that. Fill it in.",
                )
            })
        }
        None if field.kind == FieldKind::Category => {
            let known: Vec<_> = field.levels.iter().take(12).map(|l| l.value.to_string()).collect();
            let more = if field.levels.len() > known.len() { ", …" } else { "" };
            let known = known.join(", ");
            Err(Error::input(format!("the model never saw \"{cell}\". It knows {known}{more}.")))
        }
        None => Err(Error::input(format!("\"{cell}\" is not a number. Write one like 1234.5."))),
    }
}

/// The inverse of [`raw_value`].
pub fn shown_value(field: &Field, raw: f64) -> Value {
    if field.kind == FieldKind::Category && !raw.is_nan() {
        field.levels[raw as usize].value.clone()
    } else {
        raw.into()
    }
}

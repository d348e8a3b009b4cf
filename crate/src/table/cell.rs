//! One cell, between what a person writes and the raw value.

use crate::schema::{Field, FieldKind, Value};
use crate::{Error, Result};

const MISSING_MARKS: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "?"];

/// Larger amounts overflow the network's f32 arithmetic.
const LARGEST: f64 = 1e18;

pub(super) fn marks_missing(text: &str) -> bool {
    MISSING_MARKS.iter().any(|mark| text.trim().eq_ignore_ascii_case(mark))
}

pub fn raw_value(field: &Field, cell: &Value) -> Result<f64> {
    let level = || field.levels.iter().position(|level| level.matches(cell));
    let raw = if field.kind == FieldKind::Category {
        level().map(|index| index as f64)
    } else {
        cell.number().or_else(|| field.levels[level()?].value.number())
    };
    match raw {
        Some(raw) if raw.abs() <= LARGEST => Ok(raw),
        Some(raw) => Err(Error::input(format!("{raw:e} is too large: the limit is {LARGEST:e}."))),
        None if marks_missing(&cell.to_string()) => {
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

//! Readies fields for a network: gaps, codes, skewed amounts and scales.

use crate::Result;
use crate::schema::{Choices, Field, FieldKind, MissingRule, Special, Step, format_number};
use crate::stats::{mean, quantile, sorted, standard_deviation};
use crate::table::{Sheet, own_width, stepped};

/// An amount is put on a logarithmic scale from this skewness, if it has this many values.
const SKEWED: f64 = 2.0;
const MANY_VALUES: usize = 30;

/// Takes nines that stand apart for gaps, and −7 to −9 for codes, unless the user has listed
/// their own. It gives a note for each.
pub fn mark_suspects(field: &mut Field, sheet: &Sheet, choices: &Choices) -> Result<Vec<String>> {
    let patch = choices.fields.get(&field.name);
    let is_settled =
        patch.is_some_and(|it| it.contains_key("placeholders") || it.contains_key("special"));
    if is_settled || field.kind == FieldKind::Category {
        return Ok(Vec::new());
    }
    let mut notes = Vec::new();
    for &value in &sheet.column(&field.name)?.profile().suspects {
        let written = format_number(value, 1);
        if value.abs() > 9.0 {
            field.placeholders.push(value.into());
            notes.push(format!("{written} in {} is read as missing.", field.name));
        } else {
            field.special.push(Special {
                value,
                label: format!("Code {written}"),
                ..Special::default()
            });
            notes.push(format!("{written} in {} is read as a special code.", field.name));
        }
    }
    Ok(notes)
}

/// Six significant digits keep the manifest readable.
fn tidy(number: f64) -> f64 {
    format!("{number:.5e}").parse().unwrap_or(number)
}

fn skewness(values: &[f64]) -> f64 {
    let (centre, spread) = (mean(values), standard_deviation(values));
    mean(&values.iter().map(|value| ((value - centre) / spread).powi(3)).collect::<Vec<_>>())
}

/// `column` holds the field's raw values in the training rows.
pub fn prepare(field: &mut Field, column: &[f64], has_gaps: bool) {
    let mut amounts = sorted(column);
    amounts.retain(|&raw| field.special_code(raw).is_none());
    if amounts.is_empty() {
        amounts.push(0.0);
    }
    let is_amount = field.kind != FieldKind::Category;
    let fill = if is_amount { amounts[amounts.len() / 2] } else { 0.0 };
    // A model that never saw a gap has no honest answer for one.
    field.missing = has_gaps.then(|| MissingRule { fill, flag: true, ..MissingRule::default() });
    field.special.iter_mut().for_each(|code| (code.input, code.flag) = (Some(0.0), true));
    if !is_amount || own_width(field) > 1 {
        return;
    }
    let is_varied = amounts.chunk_by(|a, b| a == b).count() > MANY_VALUES;
    if field.steps.is_empty() && is_varied && skewness(&amounts).abs() > SKEWED {
        let sizes: Vec<f64> = amounts.iter().map(|raw| raw.abs()).filter(|&it| it > 0.0).collect();
        field.steps.push(Step::Asinh { scale: tidy(quantile(&sorted(&sizes), 0.2)) });
    }
    let inputs: Vec<f64> = amounts.iter().map(|&raw| stepped(field, raw)).collect();
    let sd = Some(standard_deviation(&inputs)).filter(|&sd| sd > 0.0).unwrap_or(1.0);
    // The mean is rounded against the spread, or a narrow field far from 0 would lose its centre.
    let step = 10_f64.powi(5 - sd.log10().floor() as i32);
    field
        .steps
        .push(Step::Standardise { mean: (mean(&inputs) * step).round() / step, sd: tidy(sd) });
}

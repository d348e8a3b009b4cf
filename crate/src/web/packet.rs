//! How records leave a worker: as JSON, which the page parses faster than it clones objects, with
//! their long lists of numbers beside it as typed arrays. `crate/js/packet.ts` puts them back.

use std::mem::take;

use js_sys::{Array, Float64Array};
use serde::Serialize;
use wasm_bindgen::JsValue;

use super::Thrown;
use crate::Error;
use crate::schema::{Outcome, Progress, Record};

pub fn of_records(mut records: Vec<Record>) -> Thrown<JsValue> {
    let lists = Array::new();
    records.iter_mut().enumerate().for_each(|(at, record)| lift(record, &at.to_string(), &lists));
    packet(&records, &lists)
}

#[cfg(feature = "train")]
pub fn of_one(result: impl Serialize) -> Thrown<JsValue> {
    packet(&[result], &Array::new())
}

pub fn of_progress(mut progress: Progress) -> Thrown<JsValue> {
    let lists = Array::new();
    progress.partial.iter_mut().for_each(|record| lift(record, "partial", &lists));
    packet(&progress, &lists)
}

fn packet(value: &impl Serialize, lists: &Array) -> Thrown<JsValue> {
    let json = serde_json::to_string(value).map_err(Error::internal)?;
    Ok(Array::of2(&json.into(), lists).into())
}

/// Moves each long list to `lists`, with its path and, for a list of lists, their length.
fn lift(record: &mut Record, path: &str, lists: &Array) {
    let add = |key: &str, numbers: Vec<f64>, row: usize| {
        if !numbers.is_empty() {
            let (path, numbers) =
                (format!("{path}.result.{key}"), Float64Array::from(&numbers[..]));
            lists.push(&Array::of3(&path.into(), &numbers, &row.into()));
        }
    };
    match &mut record.result {
        Outcome::Scores(result) => add("scores", take(&mut result.scores), 0),
        Outcome::Effect(effect) => {
            let points = effect.curves.first().map_or(0, Vec::len);
            add("curves", take(&mut effect.curves).concat(), points);
        }
        Outcome::Explanation(explanation) => explanation.map.iter_mut().for_each(|map| {
            add("map.values", take(&mut map.values), 0);
            add("map.errors", take(&mut map.errors), 0);
        }),
        _ => {}
    }
}

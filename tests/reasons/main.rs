//! Reasons, counterfactuals and notices.

mod command_line;
mod known;
mod notice;
mod shipped;
#[allow(dead_code)]
#[path = "../own/support.rs"]
mod support;

use rushlight::model::Model;
use rushlight::schema::{Outcome, Reasons, Record, Tables};
use serde_json::Value;

fn run(model: &Model, request: Value, tables: &Tables, threads: usize) -> Vec<Record> {
    rushlight::cli::run(model, &serde_json::from_value(request).unwrap(), tables, threads).unwrap()
}

fn reasons(record: &Record) -> &Reasons {
    let Outcome::Reasons(reasons) = &record.result else { panic!("not reasons") };
    reasons
}

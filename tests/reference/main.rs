//! Runs the case files natively. README.md describes them.

mod check;

use std::collections::BTreeMap;
use std::error::Error;
use std::{env, fs, thread};

use rushlight::cli;
use rushlight::model::Model;
use rushlight::schema::{Bytes, Input, Request, Tables};
use serde::Deserialize;
use serde_json::Value;

use check::Check;

#[derive(Deserialize)]
struct Suite {
    model: String,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    request: Request,
    source: String,
    checks: Vec<Check>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    inputs: Vec<Input>,
    #[serde(default)]
    slow: bool,
}

impl Case {
    fn file(&self, role: &str) -> Option<Vec<u8>> {
        self.files.get(role).map(|path| fs::read(path).expect(path))
    }

    fn result(&self, model: &Model, input: &Input) -> Result<Value, Box<dyn Error>> {
        let input = Input { image: self.file("image").map(Bytes), ..input.clone() };
        let request = Request { input, ..self.request.clone() };
        let tables = Tables { data: self.file("data"), background: self.file("background") };
        let records = cli::run(model, &request, &tables, thread::available_parallelism()?.get())?;
        Ok(serde_json::to_value(&records[0].result)?)
    }

    fn verify(&self, model: &Model) -> Result<(), Box<dyn Error>> {
        let result = if self.inputs.is_empty() {
            self.result(model, &self.request.input)?
        } else {
            self.inputs.iter().map(|input| self.result(model, input)).collect::<Result<_, _>>()?
        };
        Ok(self.checks.iter().try_for_each(|check| check.verify(&result))?)
    }
}

fn verify_all(slow: bool) {
    let wanted = env::var("RUSHLIGHT_CASE").unwrap_or_default();
    let (mut count, mut failures) = (0, Vec::new());
    for entry in fs::read_dir("tests/reference/cases").unwrap() {
        let file = fs::read(entry.unwrap().path()).unwrap();
        let Suite { model: spec, mut cases } = serde_json::from_slice(&file).unwrap();
        let title = |case: &Case| format!("{spec}: {}", case.name);
        cases.retain(|case| case.slow == slow && title(case).contains(&wanted));
        if cases.is_empty() {
            continue;
        }
        count += cases.len();
        let model = cli::open_model(&spec).expect(&spec);
        for case in &cases {
            if let Err(error) = case.verify(&model) {
                failures.push(format!("{} (against {}): {error}", title(case), case.source));
            }
        }
    }
    assert!(count > 0, "no case matches RUSHLIGHT_CASE");
    assert!(failures.is_empty(), "{} of {count} failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn cases_match_their_references() {
    verify_all(false);
}

#[test]
#[ignore = "slow"]
fn slow_cases_match_their_references() {
    verify_all(true);
}

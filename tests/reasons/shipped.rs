//! Every held-out applicant of the shipped models, checked against their own row of the file.

use std::collections::BTreeMap;

use rushlight::cli::open_model;
use rushlight::model::Model;
use rushlight::schema::{
    Counterfactual, Direction, Field, FieldKind, Link, Outcome, Reason, Tables, Value,
};
use serde_json::json;

use crate::{reasons, run};

type Row = BTreeMap<String, String>;

fn probabilities(model: &Model, input: serde_json::Value) -> Vec<f64> {
    let request = json!({"command": "score", "scale": "probability", "input": input});
    match run(model, request, &Tables::default(), 1).remove(0).result {
        Outcome::Scores(found) => found.scores,
        other => panic!("{other:?}"),
    }
}

/// The first number in `text`, as people write one.
fn number(text: &str) -> f64 {
    let digits = text.trim_start_matches(|letter: char| !letter.is_ascii_digit() && letter != '−');
    let digits = digits.split(|letter: char| !"−0123456789,.".contains(letter)).next().unwrap();
    digits.replace(',', "").replace('−', "-").trim_end_matches('.').parse().unwrap()
}

fn level(field: &Field, cell: &str) -> Option<usize> {
    field.levels.iter().position(|level| level.value.to_string() == cell)
}

/// Reads the sentences themselves, as the applicant would.
fn check_sentences(fields: &[Field], row: &Row, reason: &Reason) {
    let text = reason.text.replace("We have your ", "Your ");
    let sentences: Vec<&str> = text.split("Your ").skip(1).collect();
    assert!(!sentences.is_empty());
    for sentence in sentences {
        let about = |field: &&Field| {
            let starts = |verb| {
                sentence
                    .to_lowercase()
                    .starts_with(&format!("{} {verb} ", field.label.to_lowercase()))
            };
            starts("as") || starts("was")
        };
        let field = fields.iter().find(about).expect(sentence);
        let group = field.reason.as_ref().filter(|_| field.protected.is_none());
        assert_eq!(group.unwrap_or(&field.label), &reason.group);
        let (cell, claim) = (&row[&field.name], &sentence[field.label.len()..]);
        assert_eq!(claim.starts_with(" was not provided"), cell.is_empty(), "{sentence}");
        if let Some(level) = level(field, cell) {
            let own = format!("“{}”", field.levels[level].label);
            assert!(claim.starts_with(&format!(" as {own}")), "{sentence}");
            assert!(!claim.contains(&format!("while {own}")), "{sentence}");
        } else if !cell.is_empty() {
            let own: f64 = cell.parse().unwrap();
            assert_eq!(number(claim), own, "{sentence}");
            assert!(
                claim.split_once(", above the ").is_none_or(|it| own > number(it.1)),
                "{sentence}"
            );
            assert!(
                claim.split_once(", below the ").is_none_or(|it| own < number(it.1)),
                "{sentence}"
            );
        }
    }
}

fn check_constraints(
    fields: &[Field],
    spans: &BTreeMap<&str, [f64; 2]>,
    row: &Row,
    way: &Counterfactual,
) {
    let mut after = row.clone();
    after.extend(way.changes.iter().map(|(name, value)| (name.clone(), value.to_string())));
    let amount = |name: &str| after[name].parse::<f64>().unwrap();
    let moved = |name: &String| way.changes.contains_key(name);
    let mut past = false;
    for field in fields {
        let name = &field.name;
        for link in &field.links {
            let holds = match link {
                Link::AtMost { field, plus } => {
                    !(moved(name) || moved(field)) || amount(name) <= amount(field) + plus
                }
                Link::Ratio { of, to, times } => {
                    (amount(name) - times * amount(of) / amount(to)).abs() <= 0.5 + 1e-9
                }
                Link::Within { field, level, range } => {
                    after[field] != level.to_string()
                        || (range[0]..=range[1]).contains(&amount(name))
                }
            };
            assert!(holds, "{link:?} in {way:?}");
        }
        if !moved(name) {
            continue;
        }
        assert!(field.protected.is_none() && !row[name].is_empty(), "{way:?}");
        let [from, to] = [&row[name], &after[name]].map(|cell| match field.kind {
            FieldKind::Category => level(field, cell).unwrap() as f64,
            _ => cell.parse().unwrap(),
        });
        assert!(from != to && (field.kind == FieldKind::Number || to.fract() == 0.0), "{way:?}");
        assert!(
            spans.get(name.as_str()).is_none_or(|[low, high]| (*low..=*high).contains(&to)),
            "{way:?}"
        );
        let Some(change) = &field.change else {
            assert!(way.linked.contains(name) && !field.links.is_empty(), "{way:?}");
            continue;
        };
        let wrong = if to > from { Direction::Down } else { Direction::Up };
        assert!(change.direction != wrong, "{way:?}");
        assert!(change.to.is_empty() || change.to.contains(&way.changes[name]), "{way:?}");
        past |= change.past;
    }
    assert_eq!(way.past, past, "{way:?}");
}

fn check_every_applicant(id: &str, least_share: f64) {
    let model = open_model(id).unwrap();
    let (fields, cutoff) = (model.fields(), model.manifest.output.cutoff.unwrap());
    let file = csv::Reader::from_reader(model.file("sample.csv").unwrap());
    let rows: Vec<Row> = file.into_deserialize().map(Result::unwrap).collect();
    let span = |field: &Field| {
        let numbers = rows.iter().filter_map(|row| row[&field.name].parse::<f64>().ok());
        numbers.fold([f64::MAX, f64::MIN], |[low, high], it| [low.min(it), high.max(it)])
    };
    let amounts = fields.iter().filter(|field| !field.is_listed());
    let spans = amounts.map(|field| (field.name.as_str(), span(field))).collect();
    let request = json!({"command": "reasons", "settings": {"second_opinions": false}});
    let records = run(&model, request, &Tables::default(), 2);
    assert_eq!(records.len(), rows.len());

    let (mut declined, mut helped) = (0.0, 0.0);
    for ((record, row), probability) in
        records.iter().zip(&rows).zip(probabilities(&model, json!({})))
    {
        let result = reasons(record);
        assert_eq!(result.declined, probability >= cutoff);
        if !result.declined {
            assert!(result.reasons.is_empty() && result.counterfactuals.is_empty());
            continue;
        }
        let analysis = result.analysis.as_ref().unwrap();
        assert_eq!(analysis.method, "exact-shap");
        assert!(analysis.explanation.residual.unwrap().abs() < 1e-4);
        assert!(!result.reasons.is_empty(), "{row:?}");
        let adverse = analysis.adverse();
        assert!(result.reasons.len() <= adverse.len());
        for (reason, part) in result.reasons.iter().zip(adverse) {
            assert!(reason.attribution > 0.0 && reason.group == part.name);
            check_sentences(fields, row, reason);
        }

        let ways = &result.counterfactuals;
        assert!(ways.len() <= 3);
        for (at, way) in ways.iter().enumerate() {
            let changes: &BTreeMap<String, Value> = &way.changes;
            let again =
                probabilities(&model, json!({"row": record.request.input.row, "fields": changes}))
                    [0];
            assert!(again < cutoff && (again - way.probability.unwrap()).abs() < 1e-9, "{way:?}");
            check_constraints(fields, &spans, row, way);
            assert!(
                ways[..at].iter().all(|other| !other.changes.keys().eq(changes.keys())),
                "{ways:?}"
            );
        }
        assert_eq!(
            ways.is_empty(),
            result.notes.iter().any(|note| note.contains("no way forward"))
        );
        (declined, helped) = (declined + 1.0, helped + f64::from(!ways.is_empty()));
    }
    assert!(declined >= 30.0 && helped / declined >= least_share, "{helped} of {declined}");
}

#[test]
fn taiwan() {
    check_every_applicant("taiwan", 0.9);
}

#[test]
fn german() {
    check_every_applicant("german", 0.9);
}

#[test]
fn mortgage() {
    check_every_applicant("mortgage", 0.9);
}

#[test]
fn records_depend_on_neither_the_seed_nor_the_threads_nor_the_batch() {
    let model = open_model("mortgage").unwrap();
    let ask = |seed: u32, threads, input| {
        let settings = json!({"second_opinions": false});
        let request = json!({"command": "reasons", "first": 100, "seed": seed, "settings": settings, "input": input});
        run(&model, request, &Tables::default(), threads)
            .into_iter()
            .map(|it| it.result)
            .collect::<Vec<_>>()
    };
    let batch = ask(0, 1, json!({}));
    assert_eq!(batch, ask(7, 3, json!({})));
    let at = batch.iter().position(|result| result.explanation().is_some()).unwrap();
    assert_eq!(ask(0, 2, json!({"row": at + 1}))[0], batch[at]);
}

#[test]
fn a_corrected_amount_moves_the_ratio_that_is_made_from_it() {
    let fields = json!({"collateral": 300_000, "remaining_principal": 120_000});
    let request = json!({"command": "reasons", "input": {"row": 1, "fields": fields}});
    let record = run(&open_model("mortgage").unwrap(), request, &Tables::default(), 1).remove(0);
    assert_eq!(record.request.input.fields["real_coverage"], Value::Number(250.0));
}

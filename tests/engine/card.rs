//! The model card, and analyses on the command line.

use std::fs;

use rushlight::cli::{drive, open_model};
use rushlight::quality::ANALYSES;
use rushlight::report::card_html;
use rushlight::request::{Inputs, plan_card};
use rushlight::schema::{Card, InputKind, Request};

use crate::command_line::{assert_fails, command, printed};

fn planned(id: &str) -> Card {
    let model = open_model(id).unwrap();
    drive(&model, plan_card(&model, Request::default(), Inputs::default()), 1, |_, _| ()).unwrap()
}

#[test]
fn the_plan_holds_every_analysis_at_the_stated_sizes() {
    let card = planned("taiwan");
    let request = |id: &str| {
        let found = card.analyses.iter().find(|it| it.request.method.as_deref() == Some(id));
        &found.expect(id).request
    };
    let of_tables = ANALYSES.iter().filter(|it| it.about.inputs.contains(&InputKind::Table));
    assert_eq!(card.analyses.len(), of_tables.count());
    for (id, rows) in [("importance", 4000), ("agreement", 500), ("fidelity", 500)] {
        assert_eq!(request(id).samples, Some(rows));
    }
    for id in ["lime-spread", "shap-noise"] {
        assert_eq!(request(id).settings["repeats"], 20.0.into());
    }
    let sample = fs::read_to_string("models/taiwan/sample.csv").unwrap();
    let label = sample
        .lines()
        .next()
        .unwrap()
        .split(',')
        .position(|it| Some(it) == card.data.label.as_deref());
    let defaults = sample.lines().filter(|line| line.split(',').nth(label.unwrap()) == Some("1"));
    assert_eq!((card.data.cases, card.data.adverse_outcomes), (6000, defaults.count()));
}

#[test]
fn a_card_says_what_was_not_run() {
    let html = card_html(&planned("taiwan")).unwrap();
    for words in [
        "0 of ",
        "cancelled before it finished",
        "No scores from production",
        "No audit is recorded",
    ] {
        assert!(html.contains(words), "{words}");
    }
    assert!(card_html(&planned("collateral")).unwrap().contains("need a model of tables"));
}

#[test]
fn a_card_of_a_users_model_is_written_whole_and_replays() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    fs::copy("tests/onnx/models/torch-activations.onnx", here.join("own.onnx")).unwrap();
    let inputs = fs::read_to_string("tests/onnx/inputs/numbers-data.csv").unwrap();
    fs::write(here.join("rows.csv"), &inputs).unwrap();
    let run = |line: &str| {
        let output = command(here, line).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let scored = run("score own.onnx --data rows.csv --scale probability --json");
    let scored: serde_json::Value = serde_json::from_str(&scored).unwrap();
    let scores =
        scored["result"]["scores"].as_array().unwrap().iter().map(|it| it.as_f64().unwrap());
    let added = scores
        .enumerate()
        .map(|(at, it)| format!("{it},{}", u8::from((it > 0.5) != (at % 7 == 0))));
    let added = ["production,<b>bad</b>".to_owned()].into_iter().chain(added);
    let rows: Vec<String> =
        inputs.lines().zip(added).map(|(row, more)| format!("{row},{more}")).collect();
    fs::write(here.join("rows.csv"), rows.join("\n")).unwrap();

    let report = "report own.onnx --data rows.csv --label <b>bad</b> --check-scores production --out card.html";
    assert_fails(command(here, report), "which outcome is bad");
    let summary = run(&format!("{report} --adverse 1 --set rollback=<script>undo</script>"));
    assert!(summary.contains("reconciled with production: Yes"), "{summary}");
    let html = fs::read_to_string(here.join("card.html")).unwrap();
    let card: Card = serde_json::from_slice(&fs::read(here.join("card.json")).unwrap()).unwrap();
    assert!(
        html.contains("&lt;script&gt;undo")
            && !html.contains("<script")
            && !html.contains("<b>bad")
    );
    assert!(html.contains(&card.provenance.model_hash) && html.contains("Based on 40 rows"));
    assert!(html.contains("Axiomatic Attribution") && html.contains("<svg"));
    assert!(card.analyses.iter().all(|it| it.record.is_some() != it.not_run.is_some()));
    let ran = card.analyses.iter().filter(|it| it.record.is_some()).count();
    assert!(ran >= 6 && run("replay card.json").starts_with(&format!("{ran} identical")));
}

#[test]
fn a_report_overwrites_nothing_but_a_card() {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("notes.json"), "{}").unwrap();
    for (line, words) in [
        ("report taiwan --out notes.html", "would overwrite"),
        ("report taiwan --out card.pdf", ".html or .json"),
        ("report taiwan", "--out"),
        ("report taiwan --out card.html --set rolback=x", "rollback"),
    ] {
        assert_fails(command(scratch.path(), line), words);
    }
}

#[test]
fn validate_prints_a_study_and_writes_each_kind_of_file() {
    let scratch = tempfile::tempdir().unwrap();
    let line = "validate taiwan --method fidelity --samples 3 --set methods=ig";
    assert!(printed(scratch.path(), line).contains("Based on 3 rows"));
    for (ending, words) in
        [("csv", "table,row,column"), ("svg", "<svg"), ("html", "Based on 3 rows")]
    {
        printed(scratch.path(), &format!("{line} --out a.{ending}"));
        assert!(
            fs::read_to_string(scratch.path().join(format!("a.{ending}"))).unwrap().contains(words)
        );
    }
}

//! A bare ONNX file meets a table. Its scores on the clean table are the reference throughout.

use serde_json::{Value, json};

use crate::support::{Shell, assert_close, assert_refused};

const NUMBERS: &str = include_str!("../onnx/inputs/numbers-data.csv");
const RAW: &str = include_str!("../onnx/inputs/raw-data.csv");
const TREES: &str = "MODELS/xgboost.onnx";
const NETWORK: &str = "MODELS/sklearn-mlp-regressor.onnx";

/// The fixture's five numbers, written anew row by row.
fn table(header: &str, write: impl Fn(usize, [f64; 5]) -> String) -> String {
    let read = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>();
    let rows = NUMBERS.lines().skip(1).map(read).enumerate();
    let rows = rows.map(|(at, row)| write(at, row.try_into().unwrap()) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

fn scores(shell: &Shell, line: &str) -> Vec<f64> {
    serde_json::from_value(shell.result(&format!("score {line}"))["scores"].take()).unwrap()
}

fn names(explained: &Value) -> Vec<&str> {
    explained["parts"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn a_bare_model_takes_the_remaining_columns_in_order_and_says_so() {
    let loans = table("ID,a,bad,b,c,note,d,e", |at, [a, b, c, d, e]| {
        format!("{at},{a},0,{b},{c},x,{d},{e}")
    });
    let shell = Shell::with(&[("clean.csv", NUMBERS), ("loans.csv", &loans)]);
    let given = format!("{TREES} --data loans.csv --label bad --ignore note");
    assert_eq!(scores(&shell, &given), scores(&shell, &format!("{TREES} --data clean.csv")));
    let (record, remarks) =
        shell.run(&format!("explain {given} --adverse 0 --row 1 --method tree-shap")).unwrap();
    assert!(remarks.contains("in order: a → x1, b → x2, c → x3, d → x4, e → x5."), "{remarks}");
    assert_eq!(
        (names(&record["result"]), &record["result"]["target"]),
        (vec!["a", "b", "c", "d", "e"], &json!("0"))
    );

    let refusal = shell.run(&format!("score {TREES} --data loans.csv --label bad"));
    assert_refused(refusal, "takes 5 inputs in order, and the table has 6 columns for them");
    assert_refused(shell.run(&format!("score {given} --ignore e")), "has 4 columns");
}

#[test]
fn a_model_with_names_takes_its_columns_by_name_or_as_told() {
    let reversed = RAW.lines().map(|line| line.rsplit(',').collect::<Vec<_>>().join(";") + "\n");
    let other =
        reversed.collect::<String>().replacen("income", "Salary", 1).replacen("debt", "DEBT", 1);
    let shell = Shell::with(&[("clean.csv", RAW), ("other.csv", &other)]);
    let model = "MODELS/sklearn-logistic.onnx";
    assert_refused(
        shell.run(&format!("score {model} --data other.csv")),
        "There is no column income",
    );
    let matched = scores(&shell, &format!("{model} --data other.csv --input income=Salary"));
    assert_eq!(matched, scores(&shell, &format!("{model} --data clean.csv")));
}

#[test]
fn raw_amounts_are_out_of_a_trees_range_until_the_step_is_declared_and_saved() {
    let raw = table("a,b,c,d,e", |_, [a, b, c, d, e]| format!("{},{b},{c},{d},{e}", a * 1024.0));
    let choices =
        json!({"fields": {"a": {"unit": "£{}", "steps": [{"scale": {"times": 1.0 / 1024.0}}]}}});
    let shell = Shell::with(&[
        ("clean.csv", NUMBERS),
        ("raw.csv", &raw),
        ("choices.json", &choices.to_string()),
    ]);
    let refusal = shell.run(&format!("explain {TREES} --data raw.csv --row 1 --method tree-shap"));
    assert_refused(refusal, "far outside the model's range: a reaches it");
    assert_refused(
        shell.run(&format!("setup {TREES} --data raw.csv --out m.zip")),
        "A check failed",
    );

    shell.result(&format!("setup {TREES} --data raw.csv --choices choices.json --out m.zip"));
    assert_eq!(scores(&shell, "m.zip"), scores(&shell, &format!("{TREES} --data clean.csv")));
    assert_eq!(
        shell.result("explain m.zip --row 1 --method tree-shap")["parts"][0]["display"],
        "£2,432"
    );
}

#[test]
fn one_hot_columns_become_one_field_even_where_they_are_apart() {
    let flags = |at: usize| [0, 1].map(|level| u8::from(at % 3 == level));
    let expanded = table("JOB_Mgr,b,c,JOB_Office,e", |at, [_, b, c, _, e]| {
        format!("{},{b},{c},{},{e}", flags(at)[0], flags(at)[1])
    });
    let shell = Shell::with(&[("jobs.csv", &expanded)]);
    let given = format!("{NETWORK} --data jobs.csv");
    assert_close(&scores(&shell, &given), &scores(&shell, &format!("{given} --separate JOB")));
    let explained = shell.result(&format!("explain {given} --row 2 --method exact-shap"));
    assert_eq!(
        (names(&explained), &explained["parts"][0]["value"]),
        (vec!["JOB", "b", "c", "e"], &json!("Office"))
    );
}

#[test]
fn a_category_that_was_expanded_outside_feeds_several_inputs() {
    let flags = |at: usize| [0, 1].map(|level| u8::from(at % 2 == level));
    let expanded = table("p,q,c,d,e", |at, [_, _, c, d, e]| {
        format!("{},{},{c},{d},{e}", flags(at)[0], flags(at)[1])
    });
    let raw = table("home,c,d,e", |at, [_, _, c, d, e]| {
        format!("{},{c},{d},{e}", ["own", "rent"][at % 2])
    });
    let shell = Shell::with(&[("expanded.csv", &expanded), ("raw.csv", &raw)]);
    let declared = scores(&shell, &format!("{NETWORK} --data raw.csv --category home"));
    assert_close(&declared, &scores(&shell, &format!("{NETWORK} --data expanded.csv")));
}

#[test]
fn a_placeholder_reaches_a_tree_as_a_gap() {
    let with = |mark: &'static str| {
        table("a,b,c,d,e", move |at, [a, b, c, d, e]| {
            format!("{},{b},{c},{d},{e}", if at % 4 == 0 { mark.into() } else { a.to_string() })
        })
    };
    let shell = Shell::with(&[("gaps.csv", &with("")), ("nines.csv", &with("99999999"))]);
    let marked = scores(&shell, &format!("{TREES} --data nines.csv --missing a=99999999"));
    assert_eq!(marked, scores(&shell, &format!("{TREES} --data gaps.csv")));
}

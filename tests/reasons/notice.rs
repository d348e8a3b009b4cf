//! What a notice holds, and what it never does.

use rushlight::Result;
use rushlight::cli::open_model;
use rushlight::model::Model;
use rushlight::report::{Letter, Notice};
use rushlight::schema::{InputSpec, Record, Tables};
use serde_json::{Value, json};

use crate::support::assert_refused;
use crate::{reasons, run};

/// A declined and an approved row of `taiwan`'s sample.
const DECLINED: usize = 35;
const APPROVED: usize = 1;

fn ask(model: &Model, row: usize, settings: Value) -> Record {
    let request = json!({"command": "reasons", "input": {"row": row}, "settings": settings});
    run(model, request, &Tables::default(), 1).remove(0)
}

fn write(model: &Model, record: &Record, details: Value) -> Result<String> {
    let letter = Letter::new(&serde_json::from_value(details).unwrap())?;
    let file = Notice::new(&model.manifest, record, &letter)?.file();
    Ok(file[file.find("<body>").unwrap()..].replace('\u{a0}', " "))
}

#[track_caller]
fn assert_holds(file: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|words| assert!(file.contains(words), "no \"{words}\" in {file}"));
    absent.iter().for_each(|words| assert!(!file.contains(words), "\"{words}\" in {file}"));
}

#[test]
fn the_us_form_has_what_regulation_b_asks_for_and_nothing_of_the_model() {
    let model = open_model("taiwan").unwrap();
    let record = ask(&model, DECLINED, json!({}));
    let details = json!({
        "date": "2027-12-15", "reference": "A<1>", "amount": 12500.5, "review_days": 30,
        "consumer_report": "scored", "score": 612, "policy_reason": "No proof of <b>income</b>.",
    });
    let file = write(&model, &record, details).unwrap();
    let statute = "The Federal Equal Credit Opportunity Act prohibits creditors from discriminating \
        against credit applicants on the basis of race, color, religion, national origin, sex, marital \
        status, age (provided the applicant has the capacity to enter into a binding contract); because \
        all or part of the applicant's income derives from any public assistance program; or because the \
        applicant has in good faith exercised any right under the Consumer Credit Protection Act. The \
        Federal agency that administers compliance with this law concerning this creditor is <mark>";
    let present = [
        statute,
        "Preview.",
        "[Creditor's name]",
        "[Creditor's address]",
        "December 15, 2027",
        "A&lt;1&gt;",
        "$12,500.50",
        "by January 14, 2028",
        "by February 13, 2028",
        "It was 612",
        "&lt;b&gt;income",
        "We have your September repayment status as “2 months late”",
        "would still apply",
    ];
    let first = &reasons(&record).reasons[0];
    let attribution = format!("{:.2}", first.attribution);
    let absent = [
        "SHAP",
        "Shapley",
        "ttribution",
        "log-odds",
        "<script",
        &attribution[..3],
        &record.provenance.model_hash,
    ];
    assert_holds(&file, &present, &absent);
    assert_holds(
        &write(&model, &record, json!({})).unwrap(),
        &["[Date]", "[Deadline]"],
        &["consumer report"],
    );
}

#[test]
fn the_eu_form_in_spanish_has_local_numbers_and_dates_and_no_english() {
    let model = open_model("taiwan").unwrap();
    let record = ask(&model, DECLINED, json!({}));
    let details = json!({"form": "eu", "language": "es", "date": "2027-01-03", "amount": 12500.5});
    let present = [
        "3 de enero de 2027",
        "12.500,50 €",
        "NT$ 200.000",
        "«2 meses de retraso»",
        "sistema automatizado",
        "una persona revise",
    ];
    assert_holds(
        &write(&model, &record, details).unwrap(),
        &present,
        &["your ", "September", "Recent", "Equal Credit"],
    );
    let american = write(&model, &record, json!({"language": "es", "amount": 12500.5})).unwrap();
    assert_holds(
        &write(&model, &record, json!({"amount": 9, "currency": "USD"})).unwrap(),
        &["USD 9"],
        &[],
    );
    assert_holds(&american, &["$12,500.50", "La Ley Federal", "The Federal Equal Credit"], &[]);
}

#[test]
fn an_approved_applicant_gets_no_reasons_unless_a_policy_overrules_the_model() {
    let model = open_model("taiwan").unwrap();
    let record = ask(&model, APPROVED, json!({}));
    let approved = write(&model, &record, json!({"policy_reason": "Too new."})).unwrap();
    assert_holds(&approved, &["is approved"], &["reasons", "Too new", "declined"]);
    let overruled =
        write(&model, &record, json!({"policy_reason": "Too new.", "overrule": true})).unwrap();
    assert_holds(&overruled, &["declined", "Too new."], &["typical", "could change"]);
}

#[test]
fn a_prohibited_basis_bars_the_us_form_and_is_never_hidden() {
    let model = open_model("taiwan-all-fields").unwrap();
    let record = ask(&model, DECLINED, json!({"groups": "SEX=Credit limit"}));
    assert_refused(write(&model, &record, json!({})), "“Sex”, and sex is a prohibited basis");
    assert!(record.result.explanation().unwrap().parts.iter().any(|part| part.name == "Sex"));
    assert_holds(&write(&model, &record, json!({"form": "eu"})).unwrap(), &["Marital status"], &[]);
}

#[test]
fn a_users_model_gets_no_notice_until_its_protected_fields_are_confirmed() {
    let mut model = open_model("taiwan").unwrap();
    let InputSpec::Table(spec) = &mut model.manifest.input else { panic!("not a table") };
    spec.protected_confirmed = false;
    let notice = |settings| write(&model, &ask(&model, DECLINED, settings), json!({}));
    assert_refused(notice(json!({})), "Confirm which fields");
    assert_refused(notice(json!({"protected": "LIMIT_BAL=race"})), "race is a prohibited basis");
    assert!(notice(json!({"protected": "none"})).is_ok());
}

#[test]
fn wrong_details_are_refused() {
    for (details, words) in [
        (json!({"date": "2027-02-30"}), "year, month and day"),
        (json!({"date": "03/01/2027"}), "year, month and day"),
        (json!({"amount": -1}), "amount must be"),
        (json!({"overrule": true}), "give that reason"),
        (json!({"bureau": "Sample"}), "only with consumer_report"),
    ] {
        assert_refused(Letter::new(&serde_json::from_value(details).unwrap()), words);
    }
}

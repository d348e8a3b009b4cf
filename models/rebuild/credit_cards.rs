//! The Taiwan credit card data: what its columns mean, and the one split that both models use.

use std::collections::BTreeMap;

use flate2::read::GzDecoder;
use rand::seq::SliceRandom;
use rushlight::job::stream;
use rushlight::schema::{Basis, Change, Direction, Field, Link};

use crate::Result;
use crate::tabular::{Row, level, whole};

pub const CREDIT: &str = "Default of Credit Card Clients, by I-Cheng Yeh and Che-hui Lien (UCI \
    Machine Learning Repository, doi:10.24432/C55S3H), CC BY 4.0. Rows are shuffled and their \
    identifiers dropped. Weights: Rushlight, MIT OR Apache-2.0.";
pub const MONEY: &str = "NT$ {}";
pub const TRAINING_ROWS: usize = 24_000;
/// The probability of default from which an application is declined.
pub const CUTOFF: f64 = 0.3;

/// Latest first, as the columns are.
const MONTHS: [&str; 6] = ["September", "August", "July", "June", "May", "April"];

/// Every field in the source's order, with its codes read as numbers.
pub fn fields() -> Vec<Field> {
    let education = [
        "Not recorded (code 0)",
        "Graduate school",
        "University",
        "High school",
        "Other",
        "Unknown (code 5)",
        "Unknown (code 6)",
    ];
    let mut fields = vec![
        whole("LIMIT_BAL", "Credit limit", Some(MONEY), [10_000.0, 800_000.0]),
        coded("SEX", "Sex", 1, &["Male", "Female"]),
        coded("EDUCATION", "Education", 0, &education),
        coded("MARRIAGE", "Marital status", 0, &["Not recorded", "Married", "Single", "Other"]),
        whole("AGE", "Age", Some("{} years"), [21.0, 79.0]),
    ];
    let mut statuses = ["Card not used", "Paid in full", "Minimum paid", "1 month late"]
        .map(String::from)
        .to_vec();
    statuses.extend((2..=8).map(|months| format!("{months} months late")));
    // The source has no PAY_1.
    for (number, month) in [0, 2, 3, 4, 5, 6].into_iter().zip(MONTHS) {
        let label = format!("{month} repayment status");
        fields.push(coded(&format!("PAY_{number}"), &label, -2, &statuses));
    }
    for (prefix, noun, range) in
        [("BILL_AMT", "bill", [-10_000.0, 400_000.0]), ("PAY_AMT", "payment", [0.0, 100_000.0])]
    {
        for (number, month) in (1..).zip(MONTHS) {
            let (name, label) = (format!("{prefix}{number}"), format!("{month} {noun}"));
            fields.push(whole(&name, &label, Some(MONEY), range));
        }
    }
    fields.iter_mut().for_each(describe_for_applicants);
    fields
}

/// The latest bill can be paid down and the limit lowered. The rest of the account is history.
fn describe_for_applicants(field: &mut Field) {
    let change = |direction, past| Some(Change { direction, past, to: Vec::new() });
    let series = field.name.trim_end_matches(char::is_numeric).to_owned();
    let number: usize = field.name[series.len()..].parse().unwrap_or(0);
    let group = |noun| Some(format!("{} {noun}", if number <= 2 { "Recent" } else { "Earlier" }));
    field.possible = field.range;
    match series.as_str() {
        "SEX" => field.protected = Some(Basis::Sex),
        "MARRIAGE" => field.protected = Some(Basis::MaritalStatus),
        "AGE" => (field.protected, field.possible) = (Some(Basis::Age), Some([18.0, 110.0])),
        "LIMIT_BAL" => {
            (field.change, field.possible) = (change(Direction::Down, false), Some([0.0, 1e8]))
        }
        "BILL_AMT" => {
            (field.reason, field.possible) = (group("bills"), Some([-1e8, 1e8]));
            field.change = change(Direction::Down, false).filter(|_| number == 1);
        }
        "PAY_AMT" => {
            (field.reason, field.possible) = (group("payments"), Some([0.0, 1e8]));
            field.change = change(Direction::Up, true);
            // A payment settles the bill of the month before. April's own stands in for March's.
            let bill = format!("BILL_AMT{}", (number + 1).min(6));
            field.links.push(Link::AtMost { field: bill, plus: 0.0 });
        }
        "PAY_" => {
            // An unused card or a bill paid in full would contradict the amounts. The source hardly
            // ever records "1 month late" before September, so an account can fall two behind at once.
            let to =
                (0..8).filter(|&months| months != 1 || number == 0).map(|it| f64::from(it).into());
            field.change =
                Some(Change { direction: Direction::Down, past: true, to: to.collect() });
            field.reason = group("repayment record");
            let earlier = (number < 6).then(|| format!("PAY_{}", number.max(1) + 1));
            field.links.extend(earlier.map(|field| Link::AtMost { field, plus: 2.0 }));
        }
        _ => {}
    }
}

/// A field whose codes count up from `first`.
fn coded(name: &str, label: &str, first: i32, meanings: &[impl AsRef<str>]) -> Field {
    let range = [first, first + meanings.len() as i32 - 1].map(f64::from);
    let levels = (first..).zip(meanings).map(|(code, text)| level(f64::from(code), text.as_ref()));
    Field { levels: levels.collect(), ..whole(name, label, None, range) }
}

/// All 30,000 rows in a fixed random order. Those after `TRAINING_ROWS` are held out.
pub fn rows(fields: &[Field]) -> Result<Vec<Row>> {
    let text = GzDecoder::new(include_bytes!("data/taiwan.csv.gz").as_slice());
    let mut rows = Vec::new();
    for cells in csv::Reader::from_reader(text).deserialize() {
        let cells: BTreeMap<String, f64> = cells?;
        rows.push(Row {
            values: fields.iter().map(|field| cells[&field.name]).collect(),
            defaulted: cells["default"] == 1.0,
        });
    }
    rows.shuffle(&mut stream(2005, 0));
    Ok(rows)
}

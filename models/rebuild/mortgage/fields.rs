//! The book's 19 fields. Their names are those of the case study.

use rushlight::schema::{
    Basis, Change, Direction, Field, FieldKind, Link, MissingRule, Step, Value,
};

use super::levels::*;
use super::loan::Loan;
use crate::tabular::{level, whole};

/// A field, and how to read its raw value from a loan.
pub struct Column {
    pub field: Field,
    pub read: Box<dyn Fn(&Loan) -> f64>,
}

pub fn columns() -> Vec<Column> {
    let (euros, months, percent) = (Some("€{}"), Some("{} months"), Some("{}%"));
    let mut columns = vec![
        number("age", "Age", Some("{} years"), [20.0, 90.0], |l| l.age.unwrap_or(f64::NAN))
            .optional(47.0),
        category("gender", "Gender", GENDERS, |l| l.gender.unwrap_or_default()).optional(0.0),
        category("birth_country", "Country of birth", BIRTH_COUNTRIES, |l| l.birth_country),
        category("resident", "Resident type", RESIDENT_TYPES, |l| l.resident),
        category("province", "Province", PROVINCES, |l| l.province),
        category("activity", "Economic activity", ACTIVITIES, |l| l.activity),
        number("holders", "Number of holders", None, [1.0, 4.0], |l| l.holders),
        category("previous_default", "Previous default", PREVIOUS_DEFAULTS, |l| l.previous_default),
        category("status", "Loan status", STATUSES, |l| l.status),
        category("purpose", "Loan purpose", PURPOSES, |l| l.purpose),
        category("origination", "Loan origination", ORIGINATIONS, |l| l.origination),
        number("initial_principal", "Initial principal", euros, [2e4, 5e5], |l| {
            l.initial_principal
        })
        .skewed(1e4),
        number("remaining_principal", "Remaining principal", euros, [1e3, 5e5], |l| {
            l.remaining_principal
        })
        .skewed(1e4),
        number("original_maturity", "Original maturity", months, [120.0, 480.0], |l| {
            l.original_maturity
        }),
        number("remaining_maturity", "Remaining maturity", months, [12.0, 480.0], |l| {
            l.remaining_maturity
        }),
        number("collateral", "Collateral amount", euros, [2e4, 8e5], |l| l.collateral).skewed(1e4),
        number("real_coverage", "Real guarantee coverage", percent, [50.0, 600.0], |l| {
            l.real_coverage
        })
        .skewed(10.0),
        category("guarantee_type", "Personal guarantee type", GUARANTEE_TYPES, |l| {
            l.guarantee_type
        }),
        number("personal_coverage", "Personal guarantee coverage", percent, [0.0, 100.0], |l| {
            l.personal_coverage
        }),
    ];
    columns.iter_mut().for_each(|column| describe_for_applicants(&mut column.field));
    columns
}

fn describe_for_applicants(field: &mut Field) {
    use Direction::{Any, Down, Up};
    let name = field.name.as_str();
    field.protected = match name {
        "age" => Some(Basis::Age),
        "gender" => Some(Basis::Sex),
        "birth_country" => Some(Basis::NationalOrigin),
        _ => None,
    };
    let group = match name {
        "resident" | "province" => Some("Residence"),
        "previous_default" | "status" => Some("Repayment record"),
        "purpose" | "origination" => Some("Kind of loan"),
        "initial_principal"
        | "remaining_principal"
        | "original_maturity"
        | "remaining_maturity" => Some("Size and term of the loan"),
        "collateral" | "real_coverage" => Some("Collateral"),
        "holders" | "guarantee_type" | "personal_coverage" => Some("Co-borrowers and guarantors"),
        _ => None,
    };
    field.reason = group.map(String::from);
    let change = |direction, past| Some(Change { direction, past, to: Vec::new() });
    field.change = match name {
        "status" | "remaining_principal" => change(Down, false),
        "holders" | "collateral" | "personal_coverage" => change(Up, false),
        "remaining_maturity" => change(Any, false),
        "guarantee_type" => {
            Some(Change { to: vec!["joint".into(), "part".into()], ..Change::default() })
        }
        "previous_default" => change(Down, true),
        _ => None,
    };
    field.possible = match name {
        "age" => Some([18.0, 110.0]),
        "holders" => Some([1.0, 20.0]),
        "original_maturity" | "remaining_maturity" => Some([1.0, 720.0]),
        "personal_coverage" => Some([0.0, 100.0]),
        _ => field.range.map(|_| [1.0, 1e8]),
    };
    let at_most = |field: &str| vec![Link::AtMost { field: field.into(), plus: 0.0 }];
    let within = |(level, range): (&str, _)| Link::Within {
        field: "guarantee_type".into(),
        level: Value::from(level),
        range,
    };
    field.links = match name {
        "remaining_principal" => at_most("initial_principal"),
        "remaining_maturity" => at_most("original_maturity"),
        "real_coverage" => vec![Link::Ratio {
            of: "collateral".into(),
            to: "remaining_principal".into(),
            times: 100.0,
        }],
        "personal_coverage" => {
            [("none", [0.0, 0.0]), ("joint", [100.0, 100.0]), ("part", [20.0, 80.0])]
                .map(within)
                .into()
        }
        _ => Vec::new(),
    };
}

impl Column {
    fn optional(mut self, fill: f64) -> Self {
        self.field.missing = Some(MissingRule { fill, flag: true, ..MissingRule::default() });
        self
    }

    fn skewed(mut self, scale: f64) -> Self {
        self.field.steps.push(Step::Asinh { scale });
        self
    }
}

fn number(
    name: &str,
    label: &str,
    unit: Option<&str>,
    range: [f64; 2],
    read: fn(&Loan) -> f64,
) -> Column {
    Column { field: whole(name, label, unit, range), read: Box::new(read) }
}

/// A code that is none of the levels stands for a missing value.
fn category(
    name: &str,
    label: &str,
    levels: &'static Levels,
    code: fn(&Loan) -> &'static str,
) -> Column {
    let field = Field {
        name: name.into(),
        label: label.into(),
        kind: FieldKind::Category,
        levels: levels.iter().map(|&(code, label, _)| level(code, label)).collect(),
        ..Field::default()
    };
    let read = move |loan: &Loan| {
        let index = levels.iter().position(|level| level.0 == code(loan));
        index.map_or(f64::NAN, |index| index as f64)
    };
    Column { field, read: Box::new(read) }
}

//! The book's 19 fields. Their names are those of the case study.

use rushlight::schema::{Field, FieldKind, MissingRule, Step};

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
    vec![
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
    ]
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

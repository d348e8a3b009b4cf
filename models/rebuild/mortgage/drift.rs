//! When each loan was made, and the planted drift: for one quarter the lender relaxed its standards.
//!
//! A date is drawn given the loan, so the book as a whole is unchanged, and the other eleven quarters
//! all come from one population. Each loan is seen some years after that date.

use chrono::{Days, Months, NaiveDate};
use rand::Rng;

use super::loan::Loan;

const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(2005, 1, 1).expect("a date");
const QUARTERS: u32 = 12;
/// Counted from 0, so the second of 2007.
const LAX_QUARTER: u32 = 9;

/// Thinly covered and refinanced loans were let through far more often in the lax quarter.
fn chance_of_lax_quarter(loan: &Loan) -> f64 {
    if loan.real_coverage < 120.0 || loan.origination == "refin" { 0.25 } else { 0.04 }
}

pub fn origination_date(loan: &Loan, random: &mut impl Rng) -> String {
    let quarter = if random.random_bool(chance_of_lax_quarter(loan)) {
        LAX_QUARTER
    } else {
        (LAX_QUARTER + random.random_range(1..QUARTERS)) % QUARTERS
    };
    let [start, end] = [quarter, quarter + 1].map(|quarter| FIRST_DAY + Months::new(3 * quarter));
    (start + Days::new(random.random_range(0..(end - start).num_days() as u64))).to_string()
}

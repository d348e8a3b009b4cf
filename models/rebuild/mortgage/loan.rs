//! One synthetic mortgage: how it is drawn, and its true risk.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::levels::*;

/// Amounts are in euros, maturities in months and coverages in per cent of the remaining principal.
/// Categories hold a level's code.
pub struct Loan {
    pub age: Option<f64>,
    pub gender: Option<&'static str>,
    pub birth_country: &'static str,
    pub resident: &'static str,
    pub province: &'static str,
    pub activity: &'static str,
    pub holders: f64,
    pub previous_default: &'static str,
    pub status: &'static str,
    pub purpose: &'static str,
    pub origination: &'static str,
    pub initial_principal: f64,
    pub remaining_principal: f64,
    pub original_maturity: f64,
    pub remaining_maturity: f64,
    pub collateral: f64,
    pub real_coverage: f64,
    pub guarantee_type: &'static str,
    pub personal_coverage: f64,
}

impl Loan {
    /// The true probability of default within a year. Outcomes are drawn from it and from nothing
    /// else, so a field that is not named here has no effect of its own.
    pub fn true_risk(&self) -> f64 {
        let previous_default = if self.previous_default == "yes" { 2.4 } else { 0.0 };
        let status = match self.status {
            "late" => 1.9,
            "arrears" => 3.0,
            _ => 0.0,
        };
        let activity = match self.activity {
            "public" => -0.8,
            "self" => 0.6,
            "none" => 1.0,
            _ => 0.0,
        };
        let purpose = match self.purpose {
            "second" => 0.3,
            "other" => 0.8,
            _ => 0.0,
        };
        let refinanced = if self.origination == "refin" { 0.7 } else { 0.0 };
        // Lowest at 50, and higher for the young and the old.
        let age = self.age.map_or(0.5, |age| 0.5 * ((age - 50.0) / 20.0).powi(2));
        let debt = 0.4 * (self.remaining_principal / 100_000.0).ln();
        // Cover beyond three times the debt adds no safety.
        let cover = -1.2 * (self.real_coverage.min(300.0) / 150.0).ln();
        // The one interaction: negative equity matters more to someone who is already behind.
        let trapped = if self.real_coverage < 100.0 && self.status != "ok" { 0.6 } else { 0.0 };

        let history = previous_default + status + refinanced;
        let log_odds = -6.35 + history + activity + purpose + age + debt + cover + trapped;
        1.0 / (1.0 + (-log_odds).exp())
    }

    pub fn draw(random: &mut impl Rng) -> Self {
        let province = pick(random, PROVINCES);
        let typical_price =
            if matches!(province, "M" | "B" | "BI") { 215_000.0 } else { 150_000.0 };
        let price = typical_price * normal(random, 0.0, 0.48).exp();
        let initial_principal =
            (price * normal(random, 0.76, 0.13).clamp(0.3, 1.0) / 1e3).round() * 1e3;

        // An annuity at 3% a year, of which up to 15 years have passed.
        let original_maturity = 60.0 * normal(random, 5.4, 1.2).round().clamp(2.0, 8.0);
        let elapsed = (random.random::<f64>() * f64::min(180.0, 0.7 * original_maturity)).round();
        let remaining_maturity = original_maturity - elapsed;
        let annuity = |months: f64| 1.0 - 1.0025_f64.powf(-months);
        let unpaid = annuity(remaining_maturity) / annuity(original_maturity);
        let remaining_principal = (initial_principal * unpaid / 100.0).round() * 100.0;
        let collateral = (price * normal(random, -0.05, 0.18).exp() / 1e3).round() * 1e3;

        let age = (18.0 + normal(random, 2.95, 0.42).exp() + elapsed / 12.0).round().min(90.0);
        let activity = pick(random, ACTIVITIES);
        let retired = age > normal(random, 65.0, 2.5);
        // Age is missing only where gender is.
        let gender = random.random_bool(0.89).then(|| pick(random, GENDERS));
        let age_given = gender.is_some() || random.random_bool(0.85);

        // Those who have defaulted before have four chances to fall behind.
        let previous_default = pick(random, PREVIOUS_DEFAULTS);
        let draws = if previous_default == "yes" { 4 } else { 1 };
        let status = (0..draws).map(|_| pick(random, STATUSES)).find(|&status| status != "ok");

        let birth_country = pick(random, BIRTH_COUNTRIES);
        let abroad = random.random_bool(if birth_country == "ES" { 0.005 } else { 0.2 });
        let guarantee_type = pick(random, GUARANTEE_TYPES);
        Self {
            age: age_given.then_some(age),
            gender,
            birth_country,
            resident: if abroad { "no" } else { "yes" },
            province,
            activity: if retired { "retired" } else { activity },
            holders: normal(random, 1.75, 0.6).round().clamp(1.0, 4.0),
            previous_default,
            status: status.unwrap_or("ok"),
            purpose: pick(random, PURPOSES),
            origination: pick(random, ORIGINATIONS),
            initial_principal,
            remaining_principal,
            original_maturity,
            remaining_maturity,
            collateral,
            real_coverage: (100.0 * collateral / remaining_principal).round(),
            guarantee_type,
            personal_coverage: match guarantee_type {
                "joint" => 100.0,
                "part" => f64::from(random.random_range(2..=8) * 10),
                _ => 0.0,
            },
        }
    }
}

fn pick(random: &mut impl Rng, levels: &Levels) -> &'static str {
    levels.choose_weighted(random, |level| level.2).expect("some level has a share").0
}

fn normal(random: &mut impl Rng, mean: f64, sd: f64) -> f64 {
    mean + sd * random.sample::<f64, _>(StandardNormal)
}

//! What a lender adds to a notice: its form, its language, and who is writing to whom.

use std::collections::BTreeMap;

use chrono::{Datelike, Days, NaiveDate};

use crate::schema::{Options, Setting, TableSpec, Value, format_number};
use crate::wording::{Language, Voice};
use crate::{Error, Result};

/// Details that belong to one applicant, and must never carry over to the next.
pub const PERSONAL: [&str; 8] = [
    "applicant",
    "reference",
    "amount",
    "policy_reason",
    "overrule",
    "score",
    "score_date",
    "score_factors",
];

pub fn details() -> Vec<Setting> {
    let reported = |setting: Setting| setting.only_with("consumer_report", &["used", "scored"]);
    let scored = |setting: Setting| setting.only_with("consumer_report", &["scored"]);
    let reports = [("none", "Not used"), ("used", "Used"), ("scored", "Used, with a credit score")];
    vec![
        Setting::choice("form", "Form", &[("us", "United States"), ("eu", "European Union")]),
        Setting::choice("language", "Language", &[("en", "English"), ("es", "Español")]),
        Setting::text("creditor", "Creditor's name"),
        Setting::text("address", "Creditor's address"),
        Setting::text("contact", "Phone or email for reviews"),
        Setting::text("regulator", "Regulator's name and address"),
        Setting::text("date", "Date").help("Such as 2027-01-31."),
        Setting::whole("review_days", "Days to ask for a review", 1, 365).by_default(60.0),
        Setting::text("applicant", "Applicant's name"),
        Setting::text("reference", "Reference"),
        Setting::number("amount", "Amount requested", 0.0, 1e12),
        Setting::text("currency", "Currency")
            .help("By default $ on the US form and € on the EU's."),
        Setting::text("policy_reason", "Policy reason")
            .help("A reason that did not come from the model."),
        Setting::flag("overrule", "Decline on that reason alone")
            .help("Even where the model approves."),
        Setting::choice("consumer_report", "Consumer report", &reports).only_with("form", &["us"]),
        reported(Setting::text("bureau", "Agency's name")),
        reported(Setting::text("bureau_contact", "Agency's address and toll-free number")),
        scored(Setting::text("score", "Credit score")),
        scored(Setting::text("score_range", "Range of scores")),
        scored(Setting::text("score_date", "Date of the score").help("Such as 2027-01-31.")),
        scored(Setting::text("score_factors", "Key factors, as the agency gives them")),
    ]
}

/// Checked [`details`].
#[derive(Clone, Debug, PartialEq)]
pub struct Letter {
    pub(super) options: Options,
}

impl Letter {
    pub fn new(given: &BTreeMap<String, Value>) -> Result<Self> {
        let letter = Self { options: Options::check("A notice", &details(), given)? };
        for key in ["date", "score_date"].into_iter().filter(|key| letter.text(key).is_some()) {
            letter.date(key).ok_or_else(|| {
                let given = letter.options.choice(key);
                Error::input(format!(
                    "{key} must be a year, month and day such as 2027-01-31, not \"{given}\"."
                ))
            })?;
        }
        if letter.options.flag("overrule") && letter.text("policy_reason").is_none() {
            return Err(Error::input("To decline on a policy reason alone, give that reason."));
        }
        Ok(letter)
    }

    pub fn is_us(&self) -> bool {
        self.options.choice("form") == "us"
    }

    pub(super) fn voice<'a>(&self, spec: &'a TableSpec) -> Voice<'a> {
        let spanish = self.options.choice("language") == "es";
        let language = if spanish { Language::Spanish } else { Language::English };
        // Spanish in the United States writes numbers as English does.
        Voice { language, decimal_comma: spanish && !self.is_us(), spec }
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        Some(self.options.choice(key).trim()).filter(|text| !text.is_empty())
    }

    fn date(&self, key: &str) -> Option<NaiveDate> {
        self.text(key)?.parse().ok().filter(|date: &NaiveDate| (1900..3000).contains(&date.year()))
    }

    /// The date `days` after the detail `key`, as the form writes it.
    pub(super) fn day(&self, voice: &Voice, key: &str, days: usize) -> Option<String> {
        let date = self.date(key)? + Days::new(days as u64);
        let month = voice.language.months().nth(date.month0() as usize)?;
        let (day, year) = (date.day().to_string(), date.year().to_string());
        let template = if self.is_us() { "date_us" } else { "date_eu" };
        Some(voice.say(template, &[("day", &day), ("month", month), ("year", &year)]))
    }

    pub(super) fn amount(&self, voice: &Voice) -> Option<String> {
        let cents = (self.options.number("amount")? * 100.0).round();
        let mut number = format_number((cents / 100.0).floor(), 1);
        if cents % 100.0 != 0.0 {
            number += &format!(".{:02}", cents % 100.0);
        }
        let (template, usual) = if self.is_us() { ("money_us", "$") } else { ("money_eu", "€") };
        let currency = self.text("currency").unwrap_or(usual);
        // A code such as USD needs a space before the number, and a sign needs none.
        if currency.ends_with(char::is_alphabetic)
            && voice.language.template(template).ends_with("{number}")
        {
            number.insert(0, '\u{a0}');
        }
        Some(voice.say(template, &[("currency", currency), ("number", &voice.localise(&number))]))
    }
}

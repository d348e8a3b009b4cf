//! The notice that an applicant is sent, and their request in reply. Both hold only that
//! applicant's own values and what is typical of others: no score, method or attribution.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::Letter;
use super::html::document;
use crate::schema::{InputSpec, Manifest, Outcome, Reasons, Record, Value};
use crate::wording::{Language, Voice, pieces};
use crate::{Error, Result};

/// Days from receipt in which a consumer report is free (15 USC 1681m(a), 1681j(b)).
const FREE_REPORT_DAYS: usize = 60;

pub struct Notice<'a> {
    result: &'a Reasons,
    values: &'a BTreeMap<String, Value>,
    letter: &'a Letter,
    voice: Voice<'a>,
}

impl<'a> Notice<'a> {
    /// Refuses, and says why, where no notice may be written.
    pub fn new(manifest: &'a Manifest, record: &'a Record, letter: &'a Letter) -> Result<Self> {
        let (InputSpec::Table(spec), Outcome::Reasons(result)) = (&manifest.input, &record.result)
        else {
            return Err(Error::unsupported("Only the reasons of a model of tables make a notice."));
        };
        if letter.is_us() && !result.us_bars.is_empty() {
            return Err(Error::unsupported(format!(
                "There is no US notice. {}",
                result.us_bars.join(" ")
            )));
        }
        if !result.protected_confirmed {
            return Err(Error::input(
                "Confirm which fields are protected before the first notice: set protected to none, \
                 or to a list such as SEX=sex,AGE=age.",
            ));
        }
        Ok(Self { result, values: &record.request.input.fields, letter, voice: letter.voice(spec) })
    }

    /// The notice as an element, which notice.css styles.
    pub fn element(&self) -> String {
        self.notice().into_string()
    }

    /// The notice as a file that needs nothing else.
    pub fn file(&self) -> String {
        let style = include_str!("notice.css");
        document(
            &self.locale(),
            self.title(),
            style,
            html! { h1.unseen { (self.title()) } (self.notice()) },
        )
    }

    /// The applicant's request for a review, and for `corrections` to their values, as an element.
    pub fn appeal(&self, corrections: &BTreeMap<String, Value>) -> String {
        let voice = &self.voice;
        let title =
            if corrections.is_empty() { "appeal_review_title" } else { "appeal_correct_title" };
        let body = html! {
            p { (self.say("appeal_review")) }
            @if !corrections.is_empty() {
                p { (self.word("appeal_correct")) }
                table {
                    tr { @for key in ["appeal_field", "appeal_used", "appeal_right"] {
                        th scope="col" { (self.word(key)) }
                    } }
                    @for field in &voice.spec.fields {
                        @if let (Some(used), Some(right)) = (self.values.get(&field.name), corrections.get(&field.name)) {
                            tr { td { (voice.label(field)) } td { (voice.value(field, used)) } td { (voice.value(field, right)) } }
                        }
                    }
                }
            }
            p.space { (self.word("appeal_view")) }
            p.space { (self.word("appeal_signature")) }
        };
        self.sheet(self.word(title), body).into_string()
    }

    fn is_declined(&self) -> bool {
        self.result.declined || self.letter.options.flag("overrule")
    }

    fn title(&self) -> &'static str {
        self.word(if self.is_declined() { "title_declined" } else { "title_approved" })
    }

    fn locale(&self) -> String {
        let region = match (self.letter.is_us(), self.voice.language) {
            (true, _) => "US",
            (false, Language::English) => "GB",
            (false, Language::Spanish) => "ES",
        };
        format!("{}-{region}", self.voice.language.code())
    }

    fn word(&self, key: &str) -> &'static str {
        self.voice.language.template(key)
    }

    /// A detail of the letter, or a visible placeholder. A `deadline` is `days` after its date.
    fn detail(&self, key: &str, days: usize) -> Markup {
        let (letter, voice) = (self.letter, &self.voice);
        let given = match key {
            "date" | "score_date" => letter.day(voice, key, 0),
            "deadline" => letter.day(voice, "date", days),
            "amount" => letter.amount(voice),
            _ => letter.text(key).map(String::from),
        };
        html! {
            @if let Some(given) = given { (given) }
            @else { mark { "[" (self.word(&format!("blank_{key}"))) "]" } }
        }
    }

    fn fill(&self, template: &str, days: usize) -> Markup {
        html! { @for (text, blank) in pieces(template) {
            (text) @if let Some(key) = blank { (self.detail(key, days)) }
        } }
    }

    fn say(&self, key: &str) -> Markup {
        self.fill(self.word(key), self.letter.options.required("review_days") as usize)
    }

    fn sheet(&self, title: &str, body: Markup) -> Markup {
        html! {
            article.letter lang=(self.locale()) {
                p.preview { (self.word("preview")) }
                p.sender { strong { (self.detail("creditor", 0)) } br; (self.detail("address", 0)) }
                h2 { (title) }
                dl.particulars { @for key in ["date", "reference", "applicant", "amount"] {
                    div { dt { (self.word(key)) } dd { (self.detail(key, 0)) } }
                } }
                (body)
            }
        }
    }

    fn notice(&self) -> Markup {
        let (us, declined) = (self.letter.is_us(), self.is_declined());
        let body = html! {
            p { (self.say(if declined { "declined" } else { "approved" })) }
            @if declined { (self.reasons()) (self.ways()) }
            @if !us {
                h3 { (self.word("role_title")) }
                p { (self.word(if declined == self.result.declined { "role_model" } else { "role_policy" })) }
            }
            @if declined || !us {
                h3 { (self.word("review_title")) }
                p { (self.say(if us { "review_us" } else { "review_eu" })) }
            }
            @if !us { (self.data()) } @else if declined { (self.us_rights()) }
        };
        self.sheet(self.title(), body)
    }

    fn reasons(&self) -> Markup {
        let comparison = self.result.analysis.as_ref().and_then(|analysis| analysis.comparison);
        html! {
            h3 { (self.word("reasons_title")) }
            @if self.result.reasons.len() > 1 { p { (self.word("reasons_order")) } }
            ol.reasons {
                @for reason in &self.result.reasons {
                    li {
                        strong { (self.voice.name(&reason.group)) } " "
                        (self.voice.reason(&reason.facts, comparison.unwrap_or_default()))
                    }
                }
                @if let Some(reason) = self.letter.text("policy_reason") {
                    li.policy { strong { (self.word("policy_title")) } " " (reason) }
                }
            }
        }
    }

    fn ways(&self) -> Markup {
        let ways = &self.result.counterfactuals;
        let list = |past: bool, intro: &str| {
            let mut ways = ways.iter().filter(|way| way.past == past).peekable();
            ways.peek()?;
            Some(html! {
                p { (self.word(intro)) }
                ul.ways { @for way in ways { li { (self.voice.way(way, self.values)) } } }
            })
        };
        html! { @if self.result.searched.is_some() {
            h3 { (self.word("now_title")) }
            (list(false, "now_intro").unwrap_or_else(|| html! { p { (self.word("now_none")) } }))
            @if let Some(list) = list(true, "past_intro") { h3 { (self.word("past_title")) } (list) }
            @if !ways.is_empty() && self.letter.text("policy_reason").is_some() {
                p { (self.word("policy_stands")) }
            }
        } }
    }

    fn data(&self) -> Markup {
        html! {
            h3 { (self.word("data_title")) }
            dl.data { @for field in &self.voice.spec.fields {
                @if let Some(value) = self.values.get(&field.name) {
                    div { dt { (self.voice.label(field)) } dd { (self.voice.value(field, value)) } }
                }
            } }
        }
    }

    fn us_rights(&self) -> Markup {
        let report = self.letter.options.choice("consumer_report");
        html! {
            @if report != "none" {
                h3 { (self.word("report_title")) }
                p { (self.fill(self.word("report"), FREE_REPORT_DAYS)) }
                @if report == "scored" { p { (self.say("report_score")) } }
            }
            h3 { (self.word("ecoa_title")) }
            p.statute { (self.say("ecoa")) }
            // The regulation's own words (12 CFR 1002.9(b)(1)) are English.
            @if self.voice.language != Language::English {
                p.statute lang="en-US" { (self.fill(Language::English.template("ecoa"), 0)) }
            }
        }
    }
}

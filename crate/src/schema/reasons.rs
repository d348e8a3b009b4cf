//! The result of `reasons`: a decision, why it went against the applicant, and what would turn it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Explanation, OutputKind, OutputSpec, Part, Scale, Setting, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reasons {
    pub declined: bool,
    /// Of the adverse class. A scorecard has `points` instead.
    pub probability: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<f64>,
    /// Null only for a narrative, which is then neither declined nor approved.
    pub cutoff: Option<f64>,
    /// The adverse class, or the name of the points.
    pub target: String,
    /// Only what counted against the applicant, strongest first. Empty where they are approved.
    pub reasons: Vec<Reason>,
    /// Smallest first. Each has been scored again, and is approved.
    pub counterfactuals: Vec<Counterfactual>,
    /// The changed applicants that the search scored. Null where it did not run.
    pub searched: Option<usize>,
    /// For the lender: what the reasons were drawn from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub analysis: Option<Analysis>,
    /// Whether someone has checked which fields are protected. No notice is written until then.
    pub protected_confirmed: bool,
    /// Why this model gets no US notice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub us_bars: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub group: String,
    /// The facts as English sentences. A notice words them in its own language.
    pub text: String,
    /// How far the group moved the score towards a decline. It is always positive.
    pub attribution: f64,
    /// The group's fields that did most of that.
    pub facts: Vec<Fact>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub field: String,
    pub value: Value,
    /// The median or the commonest value of the approved applicants compared with. Null where they
    /// are so few that it would give one of them away.
    pub typical: Value,
    /// Whether the applicant would score better with the typical value. If not, the sentence must
    /// not suggest that the gap between the two is what counted.
    pub typical_is_better: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterfactual {
    /// New values by column name.
    pub changes: BTreeMap<String, Value>,
    /// The changes as an English sentence.
    pub text: String,
    /// Those of the changes that merely follow from the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub linked: Vec<String>,
    /// It changes history, so it is what would have made a difference, and not advice.
    pub past: bool,
    pub probability: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<f64>,
}

/// Whom an applicant is compared with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    /// Approved applicants near the cut-off.
    #[default]
    Near,
    All,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    pub method: String,
    /// Null for a narrative, which is compared with its own masked text.
    pub comparison: Option<Comparison>,
    /// Its parts are the reason groups, or a narrative's phrases. Positive is adverse.
    pub explanation: Explanation,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub second_opinions: Vec<Opinion>,
}

/// The reasons that another method would give.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    /// The method's name in plain words.
    pub method: String,
    pub reasons: Vec<String>,
    /// Whether they are the same groups, in any order.
    pub agrees: bool,
}

impl Comparison {
    pub fn setting() -> Setting {
        let choices = [("near", "Approved, near the cut-off"), ("all", "All applicants")];
        Setting::choice("compare", "Compared with", &choices)
    }
}

impl Analysis {
    /// The parts that counted against the applicant, strongest first.
    pub fn adverse(&self) -> Vec<&Part> {
        let mut parts: Vec<&Part> = self.explanation.parts.iter().collect();
        parts.retain(|part| part.attribution > 0.0);
        parts.sort_by(|a, b| b.attribution.total_cmp(&a.attribution));
        parts
    }
}

impl OutputSpec {
    /// The scale that a cut-off is on.
    pub fn cutoff_scale(&self) -> Scale {
        if self.kind == OutputKind::Points { Scale::Raw } else { Scale::Probability }
    }

    /// Whether it is a scorecard on which more points are better.
    pub fn low_is_adverse(&self) -> bool {
        self.kind == OutputKind::Points && self.adverse.as_deref() == Some("low")
    }

    /// `level` is on the scale of the cut-off. A scorecard's pass mark itself passes.
    pub fn declines(&self, level: f64, cutoff: f64) -> bool {
        (level >= cutoff) != self.low_is_adverse()
    }
}

//! What a model's output means.

use serde::{Deserialize, Serialize};

use super::Scale;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutputSpec {
    #[serde(default, skip_serializing_if = "OutputKind::is_log_odds")]
    pub kind: OutputKind,
    /// One name per output. A classifier with one output has two classes, and scores the second.
    /// An encoder without a classifier has none.
    pub classes: Vec<String>,
    /// The class that is bad for the applicant. For points, the bad end: `low` or `high`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adverse: Option<String>,
    /// Added to the last class's log-odds, to undo class weights used in training.
    #[serde(default)]
    pub logit_offset: f64,
    /// The probability of the adverse class, or the points, from which a case is declined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OutputKind {
    /// Also a graph that ends in a sigmoid or softmax, which is taken off.
    #[default]
    LogOdds,
    /// With no logit behind it: a forest's votes, or a calibrated model. It can be exactly 0.
    Probability,
    /// A scorecard's points, or whatever a regressor predicts.
    Points,
}

impl OutputKind {
    fn is_log_odds(&self) -> bool {
        *self == Self::LogOdds
    }
}

impl OutputSpec {
    /// The scales that the model has, its default first.
    pub fn scales(&self) -> &'static [Scale] {
        match self.kind {
            OutputKind::LogOdds => &[Scale::Logit, Scale::Probability, Scale::Raw],
            OutputKind::Probability => &[Scale::Probability, Scale::Raw],
            OutputKind::Points => &[Scale::Raw],
        }
    }

    /// `preferred` if the model has that scale, else the model's default.
    pub fn scale_or_default(&self, preferred: Scale) -> Scale {
        if self.scales().contains(&preferred) { preferred } else { self.scales()[0] }
    }

    /// Whether a higher score for `class` is worse for the applicant, where the manifest says.
    pub fn rises_with_risk(&self, class: &str) -> Option<bool> {
        let adverse = self.adverse.as_deref()?;
        match self.kind {
            OutputKind::Points => Some(adverse == "high"),
            _ => Some(class == adverse),
        }
    }
}

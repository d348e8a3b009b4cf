//! What methods and models say of themselves. Pages, `--help` and the docs are built from this.

use serde::{Deserialize, Serialize};

use super::{InputKind, Manifest, Scale, Value};

/// A loaded model and what can be asked of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub manifest: Manifest,
    /// The number of the model's own sample cases.
    pub cases: usize,
    /// The attribution methods for this kind of input.
    pub methods: Vec<MethodInfo>,
    pub effects: Vec<MethodInfo>,
    /// Empty in the small worker, which has none of them.
    #[serde(default)]
    #[cfg_attr(all(feature = "worker", not(feature = "train")), serde(skip))]
    pub analyses: Vec<AnalysisInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnalysisInfo {
    /// Its `family` is the question that it answers, and its `budget` counts cases.
    #[serde(flatten)]
    pub about: MethodInfo,
    pub needs: Need,
    pub case: CaseUse,
    /// Whether a request can name fields in `features`.
    pub features: bool,
}

/// What an analysis needs besides a model and cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Nothing,
    Outcomes,
    /// Outcomes, and a model that can be trained here.
    Retraining,
}

/// Whether an analysis looks at one case, the request's `input`, in place of many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseUse {
    Never,
    Optional,
    Required,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodInfo {
    pub id: String,
    pub name: String,
    pub family: String,
    /// How it works, in a sentence or two.
    pub summary: String,
    /// When to pick it.
    pub pick: String,
    pub paper: String,
    pub inputs: Vec<InputKind>,
    pub axioms: Vec<Axiom>,
    pub cost: String,
    /// The scale used when the request names none.
    pub scale: Scale,
    /// What `samples` counts. A method without it has no budget to set.
    pub budget: Option<Budget>,
    pub settings: Vec<Setting>,
    /// Why this model cannot use the method.
    pub unavailable: Option<String>,
}

/// The part of a [`MethodInfo`] that is the same for every model.
#[derive(Clone, Copy, Debug)]
pub struct About {
    pub id: &'static str,
    pub name: &'static str,
    pub family: &'static str,
    pub summary: &'static str,
    pub pick: &'static str,
    pub paper: &'static str,
    pub inputs: &'static [InputKind],
    pub axioms: &'static [Axiom],
    pub cost: &'static str,
    pub scale: Scale,
    /// The unit of `samples`, and its least and greatest values.
    pub budget: Option<(&'static str, usize, usize)>,
}

impl About {
    /// What most methods share.
    pub const USUAL: Self = Self {
        id: "",
        name: "",
        family: "",
        summary: "",
        pick: "",
        paper: "",
        inputs: &[InputKind::Table, InputKind::Image, InputKind::Text],
        axioms: &[],
        cost: "",
        scale: Scale::Logit,
        budget: None,
    };

    /// Why it cannot take this kind of input. `verb` is what it does to those that it can.
    pub fn misfit(&self, verb: &str, kind: InputKind) -> Option<String> {
        let inputs: Vec<&str> = self.inputs.iter().map(|kind| kind.plural()).collect();
        (!self.inputs.contains(&kind)).then(|| {
            format!("It {verb} {}, and this model reads {}.", inputs.join(" and "), kind.plural())
        })
    }

    pub fn info(&self, settings: Vec<Setting>, unavailable: Option<String>) -> MethodInfo {
        MethodInfo {
            id: self.id.into(),
            name: self.name.into(),
            family: self.family.into(),
            summary: self.summary.into(),
            pick: self.pick.into(),
            paper: self.paper.into(),
            inputs: self.inputs.into(),
            axioms: self.axioms.into(),
            cost: self.cost.into(),
            scale: self.scale,
            budget: self.budget.map(|(unit, min, max)| Budget { unit: unit.into(), min, max }),
            settings,
            unavailable,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axiom {
    Completeness,
    Sensitivity,
    ImplementationInvariance,
    Linearity,
    Symmetry,
    UnusedIsZero,
}

impl Axiom {
    pub const ALL: [Self; 6] = [
        Self::Completeness,
        Self::Sensitivity,
        Self::ImplementationInvariance,
        Self::Linearity,
        Self::Symmetry,
        Self::UnusedIsZero,
    ];

    /// Its name, and what it promises.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Completeness => ("Completeness", "The parts add up to the change in score."),
            Self::Sensitivity => {
                ("Sensitivity", "A part that alone changes the score gets credit.")
            }
            Self::ImplementationInvariance => {
                ("Invariance", "Two networks that compute the same function get the same values.")
            }
            Self::Linearity => {
                ("Linearity", "The values of a sum of models are the sum of theirs.")
            }
            Self::Symmetry => ("Symmetry", "Parts that play the same role get the same value."),
            Self::UnusedIsZero => ("Unused is zero", "A part that the model ignores gets nothing."),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    /// Plural: `steps`, `masks`.
    pub unit: String,
    pub min: usize,
    pub max: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub key: String,
    pub label: String,
    pub help: String,
    pub kind: SettingKind,
    /// Null where the method works the value out from the case.
    pub default: Value,
    /// The setting matters only while another, named first, has one of these values.
    pub only_with: Option<(String, Vec<String>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SettingKind {
    Choice(Vec<Choice>),
    Flag,
    Whole {
        min: f64,
        max: f64,
    },
    Number {
        min: f64,
        max: f64,
    },
    /// Values separated by commas, or a JSON list.
    List,
    Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub value: String,
    pub label: String,
}

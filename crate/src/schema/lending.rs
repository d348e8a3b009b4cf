//! What a manifest says of a field for the applicant's sake: whether the law protects it, whether
//! it can be changed, and what it is tied to.

use serde::{Deserialize, Serialize};

use super::Value;

/// A characteristic that a field holds or stands for, and that US credit law protects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Race,
    Colour,
    Religion,
    NationalOrigin,
    Sex,
    MaritalStatus,
    PublicAssistance,
    /// In years. Unlike the others it may be scored, under conditions.
    Age,
}

impl Basis {
    pub const ALL: [Self; 8] = [
        Self::Race,
        Self::Colour,
        Self::Religion,
        Self::NationalOrigin,
        Self::Sex,
        Self::MaritalStatus,
        Self::PublicAssistance,
        Self::Age,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Race => "race",
            Self::Colour => "colour",
            Self::Religion => "religion",
            Self::NationalOrigin => "national origin",
            Self::Sex => "sex",
            Self::MaritalStatus => "marital status",
            Self::PublicAssistance => "receipt of public assistance",
            Self::Age => "age",
        }
    }
}

/// How a counterfactual may move a field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    pub direction: Direction,
    /// The field records history: it can be told as what would have made a difference, but never
    /// as something to do.
    pub past: bool,
    /// The only values that may be suggested. Without them, any that is usual in the data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<Value>,
}

/// For a category, `Up` is towards the end of its list of levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    Any,
    Up,
    Down,
}

/// How a number is tied to other fields, which are named by their columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Link {
    /// It is never more than `field` + `plus`.
    AtMost {
        field: String,
        #[serde(default)]
        plus: f64,
    },
    /// It is `times` × `of` ÷ `to`, and moves when they do.
    Ratio { of: String, to: String, times: f64 },
    /// It lies within `range` while the category `field` has this `level`.
    Within { field: String, level: Value, range: [f64; 2] },
}

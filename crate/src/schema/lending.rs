//! What a manifest says of a field for the applicant's sake: whether the law protects it, whether
//! it can be changed, and what it is tied to.

use serde::{Deserialize, Serialize};

use super::{Field, FieldKind, Value};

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

    /// As a manifest writes it.
    pub fn key(self) -> String {
        serde_json::to_string(&self).unwrap_or_default().replace('"', "")
    }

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

impl Field {
    /// Whether each of its values has a name, so that it is chosen from a list.
    pub fn is_listed(&self) -> bool {
        let all_named = self.range.is_some_and(|[low, high]| self.levels.len() as f64 > high - low);
        self.kind == FieldKind::Category || self.kind == FieldKind::Whole && all_named
    }

    /// Why no applicant can have `value`, where the manifest says what is possible.
    pub fn objection(&self, value: &Value) -> Option<String> {
        let [least, most] = self.possible.filter(|_| self.kind != FieldKind::Category)?;
        let number = value.number().filter(|&number| self.special_code(number).is_none())?;
        let whole = self.kind == FieldKind::Whole;
        let fits = (least..=most).contains(&number) && (!whole || number.fract() == 0.0);
        (!fits).then(|| {
            let [least, most] = [least, most].map(|bound| self.display(&bound.into()));
            let kind = if whole { "whole number" } else { "number" };
            format!("that is not possible. Give a {kind} from {least} to {most}.")
        })
    }
}

/// Each reason group's wording and the places of its fields, in the order of their first fields.
/// A protected field always goes by its own name, so that no group can hide it.
pub fn reason_groups(fields: &[Field]) -> Vec<(String, Vec<usize>)> {
    let mut groups: Vec<(String, Vec<usize>)> = Vec::new();
    for (at, field) in fields.iter().enumerate() {
        let label = if field.label.is_empty() { &field.name } else { &field.label };
        let wording = field.reason.as_ref().filter(|_| field.protected.is_none()).unwrap_or(label);
        match groups.iter_mut().find(|group| group.0 == *wording) {
            Some(group) => group.1.push(at),
            None => groups.push((wording.clone(), vec![at])),
        }
    }
    groups
}

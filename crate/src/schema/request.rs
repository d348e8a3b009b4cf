//! What a user asks for. A record holds the same request with its defaults filled in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Bytes, Pinned, Reading, Scale, Value};

pub type Settings = BTreeMap<String, Value>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Score,
    #[default]
    Explain,
    Effect,
    Reasons,
    Validate,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub command: Command,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    pub input: Input,
    /// The one or two fields of an effect, or those that an analysis looks at.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    /// The outcome column of the data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The outcome that is bad for the applicant, where the label is not 0 or 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adverse: Option<Value>,
    /// A column of scores from production, which the model's own must match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_scores: Option<String>,
    /// Goes on although the model fails its checks on the data.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub anyway: bool,
    /// How to read the data's file.
    #[serde(skip_serializing_if = "Reading::is_automatic")]
    pub reading: Reading,
    /// Takes only this many rows from the top of the data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<usize>,
    /// Rows of the data, counted from 1, to use as the background.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub background_rows: Vec<usize>,
    /// For reasons: the probability of the adverse class, or the points, that divide approved from
    /// declined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<f64>,
    /// The class explained, by name or index.
    pub target: Option<Value>,
    pub scale: Option<Scale>,
    /// A fixed budget of steps, masks, coalitions or rows. Without it a method runs until it is
    /// precise enough.
    pub samples: Option<usize>,
    pub seed: u32,
    pub settings: Settings,
    /// Set by a replay alone.
    #[serde(skip)]
    pub pinned: Pinned,
}

/// The case. With nothing given, every case of the data or of the model's own sample.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// A row of the data, or one of the model's sample cases, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    /// Raw values by column name. With `row` they replace that row's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Several texts to score at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<String>,
    /// A PNG, JPEG or WebP file. A record holds a PNG of exactly what the model saw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Bytes>,
}

/// Table files that go with a request. A record holds their hashes, not their content.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub data: Option<Vec<u8>>,
    pub background: Option<Vec<u8>>,
}

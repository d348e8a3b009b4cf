//! A run's own intermediate numbers, for "How this works" and for audit logs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Workings {
    /// Points on the path from the baseline to the case, in order.
    Path(Vec<PathPoint>),
    /// A few of the masks that were scored.
    Masks(Vec<MaskSample>),
    Surrogate(Surrogate),
    /// The partition tree. Its first node is the root.
    Tree(Vec<TreeNode>),
    Attention(AttentionFlow),
    /// The feature maps that weigh most in a class activation map.
    Channels(Vec<Channel>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathPoint {
    /// 0 at the baseline and 1 at the case.
    pub alpha: f64,
    pub score: f64,
    /// The gradient along the path. The area under it is the change in score.
    pub slope: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaskSample {
    /// How much of each part was kept, from 0 to 1. Where there are no parts, the same for the
    /// cells of a square grid over the image, row by row.
    pub kept: Vec<f64>,
    pub score: f64,
}

/// LIME's weighted linear fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surrogate {
    pub intercept: f64,
    /// One per part, 0 where the part was not selected. A part's attribution is its effect: this
    /// times the case's own value of the term.
    pub coefficients: Vec<f64>,
    pub coefficient_errors: Vec<f64>,
    /// Each part's term in plain words, such as the bin that the case falls in.
    pub terms: Vec<String>,
    pub selected: Vec<usize>,
    /// The weighted R² of the fit.
    pub fit: f64,
    pub effective_samples: f64,
    /// The first few hundred samples, or all of them with the setting `audit`.
    pub samples: Vec<SurrogateSample>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SurrogateSample {
    pub weight: f64,
    pub score: f64,
    pub predicted: f64,
    /// With the setting `audit`: the value of each term.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub terms: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TreeNode {
    /// Indices of this node's two halves in the list of nodes. A leaf has none.
    pub children: Option<[usize; 2]>,
    /// A leaf's index among the parts.
    pub part: Option<usize>,
    /// The sum of the attributions below this node.
    pub attribution: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttentionFlow {
    pub tokens: Vec<String>,
    /// For each layer, what `[CLS]` has drawn from each token up to and including that layer.
    /// For `attention`, what it draws in that layer alone.
    pub layers: Vec<Vec<f64>>,
    /// `attention`: the chosen layer and head, a row for each attending token.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matrix: Vec<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub index: usize,
    /// Its share of the map is its activations times this; for HiResCAM, its mean gradient.
    pub weight: f64,
    /// Row by row, at the size of the map.
    pub activations: Vec<f64>,
}

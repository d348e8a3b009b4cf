//! `manifest.json`: what a model folder holds and what its inputs and outputs mean.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Basis, Change, InputKind, Link, OutputSpec, Value};

pub const MANIFEST_FILE: &str = "manifest.json";
pub const MANIFEST_FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub id: String,
    pub title: String,
    /// What the model does and how far to trust it, in a sentence or two.
    #[serde(default)]
    pub summary: String,
    /// Whose data and weights these are, with their licences.
    #[serde(default)]
    pub credit: String,
    #[serde(default)]
    pub synthetic: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOut>,
    pub input: InputSpec,
    pub network: Network,
    pub output: OutputSpec,
    /// Every file of the folder that loading reads, besides this one. Weights end in
    /// `.safetensors` or `.gguf`.
    pub files: Vec<FileEntry>,
    /// Weights that are not in the folder until `rushlight fetch` has put them there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hub: Option<HubSource>,
    /// A sparse dictionary of a text model's activations. It is read only when it is used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dictionary: Option<FileEntry>,
}

impl Manifest {
    /// With no description, classes or files yet.
    pub fn new(id: &str, input: InputSpec, network: Network) -> Self {
        Self {
            format: MANIFEST_FORMAT,
            id: id.into(),
            title: id.into(),
            summary: String::new(),
            credit: String::new(),
            synthetic: false,
            held_out: None,
            input,
            network,
            output: OutputSpec::default(),
            files: Vec::new(),
            hub: None,
            dictionary: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeldOut {
    pub cases: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileEntry {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// A file with a hash is checked against it, and browsers keep it between visits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl FileEntry {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HubSource {
    /// `owner/name` on the Hugging Face hub.
    pub repository: String,
    pub files: Vec<FileEntry>,
    /// The model is defined on the Q8_0 form of the weight matrices.
    #[serde(default)]
    pub quantise: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputSpec {
    Table(TableSpec),
    Image(ImageSpec),
    Text(TextSpec),
}

impl InputSpec {
    pub fn kind(&self) -> InputKind {
        match self {
            Self::Table(_) => InputKind::Table,
            Self::Image(_) => InputKind::Image,
            Self::Text(_) => InputKind::Text,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableSpec {
    pub fields: Vec<Field>,
    /// A table of cases to try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<String>,
    /// A CSV file of the cases that explanations compare with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background: Option<String>,
    /// How to read the sample's file.
    #[serde(default, skip_serializing_if = "super::Reading::is_automatic")]
    pub reading: super::Reading,
    /// The user has seen the checks fail on the sample, and wants explanations all the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub anyway: bool,
    /// The sample's column of scores from production.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check_scores: Option<String>,
    /// The value of `label` that is bad for the applicant, unless that is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adverse: Option<Value>,
    /// The sample's outcome column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Someone has checked that every protected field is marked. No notice is written until then.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub protected_confirmed: bool,
    /// For notices: by language, what each label, unit and reason group is called there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub translations: BTreeMap<String, BTreeMap<String, String>>,
}

/// One column of a table, and how it becomes inputs of the network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// The column's name in the data.
    pub name: String,
    /// The same in plain words.
    pub label: String,
    pub kind: FieldKind,
    /// How an amount is written, with `{}` for the number: `NT$ {}`, `{} months`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// A category's levels, in the order of its one-hot inputs; a number's values that have a name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<Level>,
    /// The span of a slider. Values outside it are still accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// What is done to a number, in order, before the network sees it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// Makes a category one input: each level's code or weight of evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub codes: Vec<f64>,
    /// A one-hot category's last level has no input.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drop_last: bool,
    /// The 0/1 column of each level, for tables in which the category is already expanded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Numbers that are codes and not amounts. They are never interpolated or suggested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub special: Vec<Special>,
    /// Values that mean an empty cell, such as 99999999.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub placeholders: Vec<Value>,
    /// Where the model expects the number to lie after its steps. Checks compare tables with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<[f64; 2]>,
    /// What an empty cell means. Without a rule it is an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<MissingRule>,
    /// The least and the most that an applicant's own entry can be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub possible: Option<[f64; 2]>,
    /// Its reason group, as an applicant reads it. It names a topic and passes no judgement:
    /// `Repayment history`. Without one, the field is a group of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protected: Option<Basis>,
    /// Without this, no counterfactual moves the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldKind {
    #[default]
    Number,
    /// A number whose grids and sliders keep to whole values.
    Whole,
    /// One input per level, of which one is 1.
    Category,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Level {
    pub value: Value,
    pub label: String,
}

/// Without `input` the code goes through its field's steps like any number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Special {
    pub value: f64,
    pub label: String,
    /// What the network gets in its place, such as its weight of evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<f64>,
    /// One more input follows the field's own, and is 1 where the cell has this code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flag: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Step {
    /// asinh(x ÷ scale): linear near zero and logarithmic far from it, for either sign.
    Asinh {
        scale: f64,
    },
    /// (x − mean) ÷ sd
    Standardise {
        mean: f64,
        sd: f64,
    },
    /// x × times + plus
    Scale {
        times: f64,
        #[serde(default)]
        plus: f64,
    },
    /// ln(x + plus)
    Log {
        #[serde(default)]
        plus: f64,
    },
    Clip {
        min: f64,
        max: f64,
    },
    /// The value of the bin that x falls in, such as its weight of evidence. Without `values`,
    /// one input per bin. A bin holds its lower edge, or with `right` its upper one.
    Bins {
        edges: Vec<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        values: Vec<f64>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        right: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MissingRule {
    /// The raw number or the code that stands in. A one-hot category's inputs are all 0.
    #[serde(default)]
    pub fill: f64,
    /// What the network gets in place of `fill` after the steps, such as a weight of evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<f64>,
    /// One more input follows the field's own, and is 1 where the cell was empty.
    #[serde(default)]
    pub flag: bool,
    /// With `flag`, for ONNX: the flag is not a column of the graph. Where it is 1, the graph gets
    /// its own marker for a missing value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub marker: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImageSpec {
    pub width: usize,
    pub height: usize,
    /// Per channel, applied inside the graph to RGB values from 0 to 1.
    pub mean: [f64; 3],
    pub std: [f64; 3],
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<ImageSample>,
    /// Image files that explanations compare with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub background: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImageSample {
    pub title: String,
    pub file: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextSpec {
    /// The WordPiece vocabulary: one token a line.
    pub vocabulary: String,
    pub lowercase: bool,
    /// Longer texts are cut to this many tokens, `[CLS]` and `[SEP]` included.
    pub max_tokens: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<TextSample>,
    /// Texts that explanations compare with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub background: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextSample {
    pub title: String,
    pub text: String,
}

/// Weights have PyTorch's names and shapes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Network {
    Layers(Vec<Layer>),
    /// A ResNet of basic blocks, with this many blocks in each stage.
    Resnet {
        blocks: Vec<usize>,
    },
    /// A DistilBERT encoder, then `head` on its `[CLS]` vector.
    Distilbert {
        layers: usize,
        heads: usize,
        head: Vec<Layer>,
    },
    /// The same for BERT. `epsilon` is that of its layer norms.
    Bert {
        layers: usize,
        heads: usize,
        epsilon: f64,
        head: Vec<Layer>,
    },
    /// An ONNX graph, whose columns the fields supply in order.
    Onnx {
        file: String,
        /// For each column that the fields supply, the graph's column that it feeds, from 0, or
        /// null for none. Empty where they are in order.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        columns: Vec<Option<usize>>,
    },
}

/// A named layer reads `NAME.weight` and `NAME.bias`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Layer {
    Dense {
        name: String,
    },
    Conv {
        name: String,
        stride: usize,
        padding: usize,
    },
    MaxPool {
        size: usize,
        stride: usize,
        padding: usize,
    },
    GlobalAveragePool,
    Relu,
    /// The exact form, with erf.
    Gelu,
    Tanh,
    Sigmoid,
}

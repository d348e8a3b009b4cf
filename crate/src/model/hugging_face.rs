//! A manifest for a folder that the transformers library saved.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{read_manifest, require_media};
use crate::schema::{
    FileEntry, InputSpec, Layer, MANIFEST_FILE, MANIFEST_FORMAT, Manifest, Network, OutputSpec,
    TextSpec,
};
use crate::{Error, Result};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub const WEIGHTS: &str = "model.safetensors";
/// In order of preference.
pub const VOCABULARIES: [&str; 2] = ["tokenizer.json", "vocab.txt"];

/// Absent keys have the defaults of transformers' `DistilBertConfig`.
#[derive(Deserialize)]
struct Config {
    model_type: String,
    architectures: Option<Vec<String>>,
    activation: Option<String>,
    problem_type: Option<String>,
    n_layers: Option<usize>,
    n_heads: Option<usize>,
    max_position_embeddings: Option<usize>,
    id2label: Option<BTreeMap<usize, String>>,
}

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    do_lower_case: Option<bool>,
}

fn parse<T: DeserializeOwned>(name: &str, json: &[u8]) -> Result<T> {
    let (json, ..) = encoding_rs::UTF_8.decode(json);
    serde_json::from_str(&json).map_err(|error| Error::model(error).within(name))
}

/// Refuses an architecture that Rushlight would compute wrongly.
pub fn check_config(json: &[u8]) -> Result<()> {
    let config: Config = parse(CONFIG, json)?;
    let other = |value: Option<String>, expected| value.filter(|value| value != expected);
    let fault = other(Some(config.model_type), "distilbert")
        .or(other(config.activation, "gelu"))
        .or(other(config.problem_type, "single_label_classification"));
    fault.map_or(Ok(()), |fault| {
        Err(Error::unsupported(format!(
            "This model's config says {fault}. Rushlight reads single-label DistilBERT with GELU."
        )))
    })
}

/// The manifest of a folder that holds `names`: its own, or one made from its config.
pub fn manifest_of_folder(
    id: &str,
    names: &[String],
    read: impl Fn(&str) -> Result<Vec<u8>>,
) -> Result<Manifest> {
    let optional =
        |name: &str| names.iter().any(|present| present == name).then(|| read(name)).transpose();
    if let Some(json) = optional(MANIFEST_FILE)? {
        return read_manifest(&json);
    }
    let config = optional(CONFIG)?.ok_or_else(|| {
        Error::model(format!(
            "{id} has no manifest.json or config.json. Give a model's whole folder."
        ))
    })?;
    require_media()?;
    manifest(id, names, &config, optional(TOKENIZER_CONFIG)?.as_deref())
}

fn manifest(
    id: &str,
    names: &[String],
    config: &[u8],
    tokenizer_config: Option<&[u8]>,
) -> Result<Manifest> {
    check_config(config)?;
    let config: Config = parse(CONFIG, config)?;
    let tokenizer: TokenizerConfig =
        tokenizer_config.map(|json| parse(TOKENIZER_CONFIG, json)).transpose()?.unwrap_or_default();
    let present = |name: &&str| names.iter().any(|present| present == name);
    let vocabulary = VOCABULARIES.into_iter().find(present).ok_or_else(|| {
        Error::model("The folder has no tokenizer.json or vocab.txt. Save the tokenizer there too.")
    })?;
    if !present(&WEIGHTS) {
        return Err(Error::model(
            "The folder has no model.safetensors. Pickled weights are never opened: save the model \
             again with save_pretrained.",
        ));
    }
    let (mut classes, mut head) = (Vec::new(), Vec::new());
    if config.architectures.iter().flatten().any(|name| name.ends_with("SequenceClassification")) {
        classes = match config.id2label {
            Some(labels) => labels.into_values().collect(),
            None => vec!["LABEL_0".into(), "LABEL_1".into()],
        };
        if let [only] = &classes[..] {
            classes.insert(0, format!("not {only}"));
        }
        let dense = |name: &str| Layer::Dense { name: name.into() };
        head = vec![dense("pre_classifier"), Layer::Relu, dense("classifier")];
    }
    Ok(Manifest {
        format: MANIFEST_FORMAT,
        id: id.into(),
        title: id.into(),
        summary: String::new(),
        credit: String::new(),
        synthetic: false,
        held_out: None,
        input: InputSpec::Text(TextSpec {
            vocabulary: vocabulary.into(),
            lowercase: tokenizer.do_lower_case.unwrap_or(true),
            max_tokens: config.max_position_embeddings.unwrap_or(512),
            samples: Vec::new(),
            background: Vec::new(),
        }),
        network: Network::Distilbert {
            layers: config.n_layers.unwrap_or(6),
            heads: config.n_heads.unwrap_or(12),
            head,
        },
        output: OutputSpec { classes, ..OutputSpec::default() },
        files: [WEIGHTS, vocabulary].map(FileEntry::named).into(),
        hub: None,
    })
}

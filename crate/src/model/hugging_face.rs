//! A manifest for a folder that the transformers library saved.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{onnx, read_manifest, require_media};
use crate::schema::{
    FileEntry, InputSpec, Layer, MANIFEST_FILE, Manifest, Network, OutputKind, OutputSpec, TextSpec,
};
use crate::{Error, Result};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub const WEIGHTS: &str = "model.safetensors";
/// In order of preference.
pub const VOCABULARIES: [&str; 2] = ["tokenizer.json", "vocab.txt"];

/// Absent keys have the defaults of transformers' `DistilBertConfig` or `BertConfig`.
#[derive(Deserialize)]
struct Config {
    model_type: String,
    architectures: Option<Vec<String>>,
    #[serde(alias = "hidden_act")]
    activation: Option<String>,
    problem_type: Option<String>,
    #[serde(alias = "num_hidden_layers")]
    n_layers: Option<usize>,
    position_embedding_type: Option<String>,
    layer_norm_eps: Option<f64>,
    is_decoder: Option<bool>,
    #[serde(alias = "num_attention_heads")]
    n_heads: Option<usize>,
    max_position_embeddings: Option<usize>,
    id2label: Option<BTreeMap<usize, String>>,
}

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    do_lower_case: Option<bool>,
}

fn parse<T: DeserializeOwned>(name: &str, json: &[u8]) -> Result<T> {
    require_media()?;
    let (json, ..) = encoding_rs::UTF_8.decode(json);
    serde_json::from_str(&json).map_err(|error| Error::model(error).within(name))
}

/// Refuses an architecture that Rushlight would compute wrongly.
pub fn check_config(json: &[u8]) -> Result<()> {
    let config: Config = parse(CONFIG, json)?;
    let other = |value: Option<String>, expected| value.filter(|value| value != expected);
    let fault = other(other(Some(config.model_type), "distilbert"), "bert")
        .or(other(config.activation, "gelu"))
        .or(other(config.position_embedding_type, "absolute"))
        .or(config.is_decoder.filter(|&is| is).map(|_| "is_decoder".into()));
    fault.map_or(Ok(()), |fault| {
        Err(Error::unsupported(format!(
            "This model's config says {fault}. Rushlight reads BERT and DistilBERT encoders with GELU."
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
    if let [file] = &names.iter().filter(|name| onnx::is_model(name)).collect::<Vec<_>>()[..]
        && !names.iter().any(|name| name == WEIGHTS)
    {
        return Ok(onnx::inspect(id, file, read)?.manifest);
    }
    names
        .iter()
        .filter(|_| !names.iter().any(|name| name == CONFIG))
        .try_for_each(|name| onnx::refuse_native(name))?;
    let config = optional(CONFIG)?.ok_or_else(|| {
        Error::model(format!(
            "{id} has no manifest.json, config.json or single .onnx file. Give a model's whole folder."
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
    let (mut classes, mut head, mut kind) = (Vec::new(), Vec::new(), OutputKind::LogOdds);
    let is_bert = config.model_type == "bert";
    if config.architectures.iter().flatten().any(|name| name.ends_with("SequenceClassification")) {
        classes = match config.id2label {
            Some(labels) => labels.into_values().collect(),
            None => vec!["LABEL_0".into(), "LABEL_1".into()],
        };
        let dense = |name: &str| Layer::Dense { name: name.into() };
        head = match is_bert {
            true => vec![dense("pooler.dense"), Layer::Tanh, dense("classifier")],
            false => vec![dense("pre_classifier"), Layer::Relu, dense("classifier")],
        };
        match (config.problem_type.as_deref(), &classes[..]) {
            (Some("regression"), _) => kind = OutputKind::Points,
            (_, [only]) => classes.insert(0, format!("not {only}")),
            (Some("multi_label_classification"), _) => {
                kind = OutputKind::Probability;
                head.push(Layer::Sigmoid);
            }
            _ => {}
        }
    }
    let heads = config.n_heads.unwrap_or(12);
    let network = if is_bert {
        let epsilon = config.layer_norm_eps.unwrap_or(1e-12);
        Network::Bert { layers: config.n_layers.unwrap_or(12), heads, epsilon, head }
    } else {
        Network::Distilbert { layers: config.n_layers.unwrap_or(6), heads, head }
    };
    Ok(Manifest {
        output: OutputSpec { kind, classes, ..OutputSpec::default() },
        files: [WEIGHTS, vocabulary].map(FileEntry::named).into(),
        ..Manifest::new(
            id,
            InputSpec::Text(TextSpec {
                vocabulary: vocabulary.into(),
                lowercase: tokenizer.do_lower_case.unwrap_or(true),
                max_tokens: config.max_position_embeddings.unwrap_or(512),
                samples: Vec::new(),
                background: Vec::new(),
            }),
            network,
        )
    })
}

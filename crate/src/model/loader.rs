//! Builds a model from its files, which arrive one at a time so that each can be dropped.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::sync::OnceLock;

use super::weights::Weights;
use super::{Model, Vocabulary, bert, layers, onnx, require_media, resnet, sha256};
use crate::graph::{Graph, Op};
use crate::schema::{
    FileEntry, ImageSpec, InputSpec, MANIFEST_FORMAT, Manifest, Network, OutputKind, OutputSpec,
    TableSpec,
};
use crate::table::{check_fields, width};
use crate::{Error, Result};

const MAX_IMAGE_SIDE: usize = 2048;
const MAX_LOGIT_OFFSET: f64 = 30.0;

pub fn read_manifest(json: &[u8]) -> Result<Manifest> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    // The small worker leaves the decoders out. Its driver has the browser decode this file.
    let json = match cfg!(feature = "media") {
        true => encoding_rs::UTF_8.decode(json).0,
        false => String::from_utf8_lossy(json),
    };
    let invalid = |error| Error::model(format!("manifest.json is not a valid manifest: {error}."));
    let Versioned { format } = serde_json::from_str(&json).map_err(invalid)?;
    if format != MANIFEST_FORMAT {
        return Err(Error::unsupported(format!(
            "The manifest has format {format}, and this Rushlight reads {MANIFEST_FORMAT}. Update it."
        )));
    }
    let manifest: Manifest = serde_json::from_str(&json).map_err(invalid)?;
    let on_hub = manifest.hub.iter().flat_map(|hub| &hub.files);
    for file in manifest.files.iter().chain(on_hub).chain(&manifest.dictionary) {
        check_name(&file.name)?;
    }
    Ok(manifest)
}

pub(super) fn check_name(name: &str) -> Result<()> {
    // The same name is also resolved as a URL, where these characters could lead elsewhere.
    let inside = Path::new(name).components().all(|c| matches!(c, Component::Normal(_)));
    if !inside || name.contains([':', '\\', '%']) {
        return Err(Error::model(format!("{name} is outside the model's folder.")));
    }
    Ok(())
}

/// Refuses what people give in place of a model's file.
pub(super) fn check_content(name: &str, bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::model(format!("{name} is a Git LFS pointer. Run `git lfs pull`.")));
    }
    Ok(())
}

pub(super) fn check_hash(entry: &FileEntry, hash: impl FnOnce() -> String) -> Result<()> {
    if entry.sha256.as_ref().is_some_and(|pinned| *pinned != hash()) {
        return Err(Error::model(format!(
            "{} does not match the SHA-256 in the manifest: it is damaged or has changed.",
            entry.name
        )));
    }
    Ok(())
}

/// `bytes` is the size of the weights as f32.
pub(super) fn check_size(bytes: u64) -> Result<()> {
    let (limit, words) = if cfg!(target_arch = "wasm32") {
        (500_000_000, "500 MB as f32, the limit in a browser. Use the command line.")
    } else {
        (2 << 30, "2 GiB as f32, which is the limit.")
    };
    if bytes > limit { Err(Error::too_large(format!("The model is over {words}"))) } else { Ok(()) }
}

pub fn is_weights(name: &str) -> bool {
    name.ends_with(".safetensors") || name.ends_with(".gguf")
}

pub(super) fn missing(name: &str) -> Error {
    Error::model(format!(
        "{name} is missing. It must be in the folder and in the manifest's files."
    ))
}

pub struct Loader {
    manifest: Manifest,
    weights: Weights,
    files: BTreeMap<String, Vec<u8>>,
    weight_hashes: BTreeMap<String, String>,
}

impl Loader {
    pub fn new(manifest: Manifest) -> Result<Self> {
        if manifest.hub.is_some() {
            return Err(Error::model(format!(
                "The weights of {} are on the hub. Run `rushlight fetch` on it and load the result.",
                manifest.id
            )));
        }
        let weights = Weights::default();
        Ok(Self { manifest, weights, files: BTreeMap::new(), weight_hashes: BTreeMap::new() })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Does without the sample's bytes, so that a large one can be streamed. Returns its name.
    pub fn leave_out_sample(&mut self) -> Option<String> {
        let InputSpec::Table(spec) = &self.manifest.input else { return None };
        self.files.extend(spec.sample.clone().map(|name| (name, Vec::new())));
        spec.sample.clone()
    }

    pub fn wants(&self, name: &str) -> bool {
        self.manifest.files.iter().any(|file| file.name == name) && !self.files.contains_key(name)
    }

    /// A file that the manifest does not list is ignored.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let Some(entry) = self.manifest.files.iter().find(|file| file.name == name) else {
            return Ok(());
        };
        check_content(name, &bytes)?;
        if is_weights(name) {
            let hash = sha256(&bytes);
            check_hash(entry, || hash.clone())?;
            self.weights.add(name, &bytes)?;
            self.weight_hashes.insert(name.into(), hash);
        } else {
            check_hash(entry, || sha256(&bytes))?;
            self.files.insert(name.into(), bytes);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Model> {
        let Self { mut manifest, mut weights, mut files, weight_hashes } = self;
        let mut names = manifest.files.iter().map(|file| &file.name);
        if let Some(name) =
            names.find(|&n| !files.contains_key(n) && !weight_hashes.contains_key(n))
        {
            return Err(missing(name));
        }
        let mut hashes: Vec<String> = weight_hashes.into_values().collect();
        let mut vocabulary = None;
        let graph = match (&manifest.input, &manifest.network) {
            (InputSpec::Table(table), Network::Layers(layers)) => {
                check_fields(&table.fields)?;
                layers::append(Graph::new(&[1, width(&table.fields)]), layers, &mut weights)?
            }
            (InputSpec::Image(image), Network::Layers(layers)) => {
                layers::append(normalised_image(image)?, layers, &mut weights)?
            }
            (InputSpec::Image(image), Network::Resnet { blocks }) => {
                resnet::append(normalised_image(image)?, blocks, &mut weights)?
            }
            (input, Network::Onnx { file, columns }) => {
                if let InputSpec::Table(table) = input {
                    check_fields(&table.fields)?;
                }
                let take = |name: &str| {
                    let bytes = files.remove(name).ok_or_else(|| missing(name))?;
                    hashes.push(sha256(&bytes));
                    Ok(bytes)
                };
                onnx::build(file, columns, input, &mut manifest.output, take)?
            }
            (
                InputSpec::Text(text),
                network @ (Network::Distilbert { layers, heads, head }
                | Network::Bert { layers, heads, head, .. }),
            ) => {
                require_media()?;
                let list = files.get(&text.vocabulary).ok_or_else(|| missing(&text.vocabulary))?;
                hashes.push(sha256(list));
                let words = Vocabulary::new(text, list, weights.take_embeddings(bert::WORDS)?)?;
                let encoder = bert::build(
                    &mut weights,
                    network,
                    words.width,
                    text.max_tokens,
                    *layers,
                    *heads,
                )?;
                vocabulary = Some(words);
                layers::append(encoder, head, &mut weights)?
            }
            (input, _) => {
                let kind = input.kind().plural();
                return Err(Error::model(format!("The manifest's network cannot read {kind}.")));
            }
        };
        check_output(&manifest.output, &graph)?;
        let meaning =
            (without_sample(&manifest.input), &manifest.network, &manifest.output, hashes);
        let hash = sha256(&serde_json::to_vec(&meaning).map_err(Error::internal)?);
        Ok(Model {
            manifest,
            hash,
            graph,
            vocabulary,
            files,
            sample: OnceLock::new(),
            background: OnceLock::new(),
            #[cfg(feature = "train")]
            dictionary: OnceLock::new(),
        })
    }
}

/// A model is the same whether its table is its sample or comes with a request.
fn without_sample(input: &InputSpec) -> InputSpec {
    let InputSpec::Table(spec) = input else { return input.clone() };
    let TableSpec { fields, protected_confirmed, translations, .. } = spec.clone();
    InputSpec::Table(TableSpec {
        fields,
        protected_confirmed,
        translations,
        ..TableSpec::default()
    })
}

/// Normalising inside the graph keeps baselines and gradients in plain RGB.
pub(super) fn normalised_image(image: &ImageSpec) -> Result<Graph> {
    require_media()?;
    if ![image.width, image.height].iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side))
        || image.std.iter().any(|&std| std <= 0.0)
    {
        return Err(Error::model("An image's sides must be 1 to 2,048, and its std positive."));
    }
    let scale = image.std.iter().map(|std| std.recip() as f32).collect();
    let shift = image.mean.iter().zip(image.std).map(|(mean, std)| (-mean / std) as f32).collect();
    let mut graph = Graph::new(&[1, image.height, image.width, 3]);
    graph.then("", Op::Affine { scale, shift })?;
    Ok(graph)
}

fn check_output(output: &OutputSpec, graph: &Graph) -> Result<()> {
    let logits: usize = graph.nodes[graph.output()].shape.iter().product();
    let named = output.classes.len();
    let bare_encoder = named == 0 && !graph.attention.is_empty();
    let points = output.kind == OutputKind::Points;
    if named != logits.max(if points { 1 } else { 2 }) && !bare_encoder {
        return Err(Error::model(format!(
            "The network has {logits} outputs, and the manifest names {named} classes."
        )));
    }
    if output.logit_offset.abs() > if points { 0.0 } else { MAX_LOGIT_OFFSET } {
        return Err(Error::model("logit_offset must be within ±30, and 0 for points."));
    }
    match &output.adverse {
        Some(end) if points => matches!(&end[..], "low" | "high").then_some(()).ok_or_else(|| {
            Error::model(format!("The adverse end of points is low or high, not {end}."))
        }),
        Some(adverse) if !output.classes.contains(adverse) => {
            Err(Error::model(format!("The adverse class {adverse} is not among the classes.")))
        }
        _ => Ok(()),
    }
}

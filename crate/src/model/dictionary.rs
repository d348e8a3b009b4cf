//! A sparse dictionary of one transformer layer's activations (Bricken et al., 2023), in the top-k
//! form of Gao et al. (2024): a token's activation is roughly the centre plus a few features, each
//! a direction times a strength.

use candle_core::{DType, Tensor};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use super::train::Weights;
use super::weights::Weights as Stored;
use super::{Model, loader, sha256};
use crate::graph::{INPUT, Keep, Linear, NodeId};
use crate::kernel::floats;
use crate::{Error, Result};

pub const DICTIONARY_FORMAT: u32 = 1;
/// The key of the [`Legend`] among the file's metadata.
const LEGEND: &str = "rushlight";

/// All that the file holds besides its weights.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Legend {
    pub format: u32,
    /// It reads the output of this layer, counted from 1.
    pub layer: usize,
    /// The most features that fire on one token.
    pub active: usize,
    /// For each feature, the words that it fired on most strongly in training.
    pub vocabulary: Vec<Vec<String>>,
    pub training_tokens: usize,
    pub held_out: Reconstruction,
}

/// How well the dictionary stands in for the layer.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Reconstruction {
    pub texts: usize,
    pub tokens: usize,
    /// The share of the activations' variance about the centre that it reproduces.
    pub variance: f64,
    /// The R² of the model's logit, when the reconstruction takes the layer's place.
    pub score: f64,
    /// Features that fired on no token.
    pub silent: usize,
}

pub struct Dictionary {
    pub legend: Legend,
    centre: Vec<f32>,
    encoder: Linear,
    /// One row per feature.
    directions: Vec<f32>,
}

/// The features that fire on a token, with their strengths.
pub type Code = Vec<(usize, f32)>;

/// The places of the `count` largest values that are positive, in ascending order.
pub fn strongest(values: &[f32], count: usize) -> Vec<usize> {
    let mut places: Vec<usize> = (0..values.len()).filter(|&at| values[at] > 0.0).collect();
    if places.len() > count {
        let order = |a: &usize, b: &usize| values[*b].total_cmp(&values[*a]).then(a.cmp(b));
        places.select_nth_unstable_by(count, order);
        places.truncate(count);
        places.sort_unstable();
    }
    places
}

impl Dictionary {
    /// `weights` are `centre`, `encoder.weight`, `encoder.bias` and `directions`.
    pub fn file(legend: &Legend, weights: &Weights) -> Result<Vec<u8>> {
        let halved = |(name, tensor): (&String, &Tensor)| {
            let kind = if tensor.rank() == 2 { DType::F16 } else { DType::F32 };
            Ok((name.clone(), tensor.to_dtype(kind)?))
        };
        let tensors: Vec<_> = weights.iter().map(halved).collect::<Result<_>>()?;
        let legend = serde_json::to_string(legend).map_err(Error::internal)?;
        safetensors::serialize(tensors, Some([(LEGEND.into(), legend)].into()))
            .map_err(Error::internal)
    }

    pub fn read(file: &[u8]) -> Result<Self> {
        let damaged = || Error::model("The dictionary's file is damaged. Fetch the model again.");
        let (_, header) = SafeTensors::read_metadata(file).map_err(|_| damaged())?;
        let legend = header.metadata().as_ref().and_then(|it| it.get(LEGEND));
        let legend: Legend =
            legend.and_then(|json| serde_json::from_str(json).ok()).ok_or_else(damaged)?;
        if legend.format != DICTIONARY_FORMAT {
            return Err(Error::unsupported(format!(
                "The dictionary has format {}, and this Rushlight reads {DICTIONARY_FORMAT}. Update it.",
                legend.format
            )));
        }
        let mut stored = Stored::default();
        stored.add("dictionary.safetensors", file)?;
        let (encoder, directions) = (stored.take_dense("encoder")?, stored.take("directions", 2)?);
        let (features, width) = (encoder.weights.width, encoder.weights.depth);
        if directions.dims() != [features, width] || legend.vocabulary.len() != features {
            return Err(damaged());
        }
        let directions = floats(&directions).to_vec();
        Ok(Self { legend, centre: stored.take_vector("centre", width)?, encoder, directions })
    }

    pub fn width(&self) -> usize {
        self.centre.len()
    }

    pub fn direction(&self, feature: usize) -> &[f32] {
        &self.directions[feature * self.width()..][..self.width()]
    }

    /// A code for each token of `activations`.
    pub fn encode(&self, activations: &[f32]) -> Vec<Code> {
        let centred: Vec<f32> =
            activations.iter().zip(self.centre.iter().cycle()).map(|(a, b)| a - b).collect();
        let strengths = self.encoder.weights.times(&centred, &self.encoder.bias);
        let code = |token: &[f32]| {
            strongest(token, self.legend.active).into_iter().map(|at| (at, token[at])).collect()
        };
        strengths.chunks_exact(self.encoder.weights.width).map(code).collect()
    }

    pub fn decode(&self, codes: &[Code]) -> Vec<f32> {
        let mut tokens = self.centre.repeat(codes.len());
        for (token, code) in tokens.chunks_exact_mut(self.width()).zip(codes) {
            code.iter().for_each(|&(feature, strength)| self.add(token, feature, strength));
        }
        tokens
    }

    pub fn add(&self, token: &mut [f32], feature: usize, strength: f32) {
        token.iter_mut().zip(self.direction(feature)).for_each(|(sum, by)| *sum += strength * by);
    }

    /// The squared distance of `activations` from `rebuilt`, and from the centre.
    pub fn misses(&self, activations: &[f32], rebuilt: &[f32]) -> [f64; 2] {
        [rebuilt, &self.centre].map(|other| {
            let pairs = activations.iter().zip(other.iter().cycle());
            pairs.map(|(a, b)| f64::from(a - b).powi(2)).sum()
        })
    }
}

/// A text model, cut in two after one of its transformer layers.
pub struct Seam<'a> {
    model: &'a Model,
    pub node: NodeId,
    pub width: usize,
}

impl<'a> Seam<'a> {
    /// `layer` is counted from 1. The last will not do: it computes `[CLS]` alone.
    pub fn after(model: &'a Model, layer: usize) -> Result<Self> {
        let (graph, name) = (&model.graph, format!(".layer.{}", layer.wrapping_sub(1)));
        let node = graph.nodes.iter().rposition(|node| node.name.ends_with(&name));
        let node = node.filter(|_| layer < graph.attention.len()).ok_or_else(|| {
            Error::model(format!("The model has no inner layer {layer} for a dictionary to read."))
        })?;
        Ok(Self { model, node, width: graph.nodes[node].shape[2] })
    }

    async fn run(&self, from: NodeId, to: NodeId, values: Vec<f32>) -> Result<Vec<f32>> {
        let shape = [1, values.len() / self.width, self.width];
        let tape =
            self.model.graph.forward_from(from, values, &shape, &[to], Keep::Nothing).await?;
        Ok(tape.value(to).to_vec())
    }

    /// The layer's output for a text's embeddings, token by token.
    pub async fn activations(&self, point: &[f32]) -> Result<Vec<f32>> {
        self.run(INPUT, self.node, point.into()).await
    }

    /// The model's outputs, had the layer given `activations`.
    pub async fn outputs(&self, activations: Vec<f32>) -> Result<Vec<f32>> {
        self.run(self.node, self.model.graph.output(), activations).await
    }

    /// The floats of a text's activations that belong to neither `[CLS]` nor `[SEP]`.
    pub fn words(&self, activations: &[f32]) -> std::ops::Range<usize> {
        self.width..activations.len() - self.width
    }
}

impl Model {
    /// Gives the model its dictionary's file, which loading leaves out.
    pub fn attach_dictionary(&self, file: Vec<u8>) -> Result<()> {
        let Some(entry) = &self.manifest.dictionary else { return Ok(()) };
        loader::check_hash(entry, || sha256(&file))?;
        self.dictionary.get_or_init(|| file);
        Ok(())
    }

    pub fn dictionary(&self) -> Result<Dictionary> {
        let absent = || Error::model("The dictionary's file is missing from the model's folder.");
        Dictionary::read(self.dictionary.get().ok_or_else(absent)?)
    }
}

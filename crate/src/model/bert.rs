//! The BERT and DistilBERT encoders, from word embeddings to the `[CLS]` vector.

use super::weights::Weights;
use crate::graph::{AttentionTap, Graph, Op};
use crate::kernel::activation::Activation;
use crate::kernel::floats;
use crate::kernel::norm::LayerNorm;
use crate::schema::Network;
use crate::{Error, Result};

pub const WORDS: &str = "embeddings.word_embeddings.weight";

const DISTILBERT_EPSILON: f32 = 1e-12;

/// The stack of layers; then within one, the keys, values, queries, the attention's output and its
/// norm, and the feed-forward's two halves and its norm.
const DISTILBERT: [&str; 9] = [
    "transformer.layer",
    "attention.k_lin",
    "attention.v_lin",
    "attention.q_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
];
const BERT: [&str; 9] = [
    "encoder.layer",
    "attention.self.key",
    "attention.self.value",
    "attention.self.query",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
];

/// The graph is built for a text of one token, so its cost is the cost per token.
pub fn build(
    weights: &mut Weights,
    network: &Network,
    width: usize,
    max_tokens: usize,
    layers: usize,
    heads: usize,
) -> Result<Graph> {
    let (names, epsilon) = match network {
        Network::Bert { epsilon, .. } => (BERT, *epsilon as f32),
        _ => (DISTILBERT, DISTILBERT_EPSILON),
    };
    let [stack, key, value, query, out, attention_norm, widen, narrow, output_norm] = names;
    let norm = |weights: &mut Weights, name: &str| -> Result<Op> {
        let gain = weights.take_vector(&format!("{name}.weight"), width)?;
        let shift = weights.take_vector(&format!("{name}.bias"), width)?;
        Ok(Op::LayerNorm(LayerNorm { gain, shift, epsilon }))
    };
    let positions = weights.take("embeddings.position_embeddings.weight", 2)?;
    let (longest, position_width) = positions.dims2()?;
    if layers == 0 || position_width != width || !(3..=longest).contains(&max_tokens) {
        return Err(Error::model(format!(
            "The encoder needs a layer, embeddings of one width, and max_tokens from 3 to {longest}."
        )));
    }
    let mut graph = Graph::new(&[1, 1, width]);
    let mut positions = floats(&positions).to_vec();
    if matches!(network, Network::Bert { .. }) {
        // A single text is all of the first segment.
        let segments = weights.take("embeddings.token_type_embeddings.weight", 2)?;
        let segments = floats(&segments);
        positions.iter_mut().zip(segments.iter().take(width).cycle()).for_each(|(a, b)| *a += b);
    }
    graph.then("positions", Op::Positions(positions))?;
    graph.then("embeddings", norm(weights, "embeddings.LayerNorm")?)?;
    for index in 0..layers {
        let layer = format!("{stack}.{index}");
        let dense =
            |weights: &mut Weights, name: &str| weights.take_dense(&format!("{layer}.{name}"));
        let tokens = graph.output();
        let keys = graph.push(&layer, Op::Dense(dense(weights, key)?), &[tokens])?;
        let values = graph.push(&layer, Op::Dense(dense(weights, value)?), &[tokens])?;
        let to_queries = dense(weights, query)?;
        let attend_from = |graph: &mut Graph, from, to_queries| {
            let queries = graph.push(&layer, Op::Dense(to_queries), &[from])?;
            graph.push(&layer, Op::Scores { heads }, &[queries, keys])?;
            graph.then(&layer, Op::Softmax)
        };
        // Only the first token of the last layer reaches the output.
        let spare = (index + 1 == layers).then(|| to_queries.duplicate());
        let full = attend_from(&mut graph, tokens, to_queries)?;
        let (mut residual, mut used) = (tokens, full);
        if let Some(to_queries) = spare {
            residual = graph.push(&layer, Op::FirstToken, &[tokens])?;
            used = attend_from(&mut graph, residual, to_queries)?;
        }
        graph.attention.push(AttentionTap { used, full });
        graph.push(&layer, Op::Attend { heads }, &[used, values])?;
        let attended = graph.then(&layer, Op::Dense(dense(weights, out)?))?;
        graph.push(&layer, Op::Add, &[attended, residual])?;
        let residual = graph.then(&layer, norm(weights, &format!("{layer}.{attention_norm}"))?)?;
        graph.then(&layer, Op::Dense(dense(weights, widen)?))?;
        graph.then(&layer, Op::Activation(Activation::Gelu))?;
        let fed = graph.then(&layer, Op::Dense(dense(weights, narrow)?))?;
        graph.push(&layer, Op::Add, &[fed, residual])?;
        graph.then(&layer, norm(weights, &format!("{layer}.{output_norm}"))?)?;
    }
    Ok(graph)
}

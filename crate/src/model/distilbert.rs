//! The DistilBERT encoder, from word embeddings to the `[CLS]` vector.

use super::weights::Weights;
use crate::graph::{AttentionTap, Graph, Op};
use crate::kernel::activation::Activation;
use crate::kernel::floats;
use crate::kernel::norm::LayerNorm;
use crate::{Error, Result};

pub const WORDS: &str = "embeddings.word_embeddings.weight";

const LAYER_NORM_EPSILON: f32 = 1e-12;

/// The graph is built for a text of one token, so its cost is the cost per token.
pub fn build(
    weights: &mut Weights,
    width: usize,
    max_tokens: usize,
    layers: usize,
    heads: usize,
) -> Result<Graph> {
    let norm = |weights: &mut Weights, name: &str| -> Result<Op> {
        let gain = weights.take_vector(&format!("{name}.weight"), width)?;
        let shift = weights.take_vector(&format!("{name}.bias"), width)?;
        Ok(Op::LayerNorm(LayerNorm { gain, shift, epsilon: LAYER_NORM_EPSILON }))
    };
    let positions = weights.take("embeddings.position_embeddings.weight", 2)?;
    let (longest, position_width) = positions.dims2()?;
    if layers == 0 || position_width != width || !(3..=longest).contains(&max_tokens) {
        return Err(Error::model(format!(
            "The encoder needs a layer, embeddings of one width, and max_tokens from 3 to {longest}."
        )));
    }
    let mut graph = Graph::new(&[1, 1, width]);
    graph.then("positions", Op::Positions(floats(&positions).to_vec()))?;
    graph.then("embeddings", norm(weights, "embeddings.LayerNorm")?)?;
    for index in 0..layers {
        let layer = format!("transformer.layer.{index}");
        let dense =
            |weights: &mut Weights, name: &str| weights.take_dense(&format!("{layer}.{name}"));
        let tokens = graph.output();
        let keys = graph.push(&layer, Op::Dense(dense(weights, "attention.k_lin")?), &[tokens])?;
        let values =
            graph.push(&layer, Op::Dense(dense(weights, "attention.v_lin")?), &[tokens])?;
        let to_queries = dense(weights, "attention.q_lin")?;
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
        let attended = graph.then(&layer, Op::Dense(dense(weights, "attention.out_lin")?))?;
        graph.push(&layer, Op::Add, &[attended, residual])?;
        let residual = graph.then(&layer, norm(weights, &format!("{layer}.sa_layer_norm"))?)?;
        graph.then(&layer, Op::Dense(dense(weights, "ffn.lin1")?))?;
        graph.then(&layer, Op::Activation(Activation::Gelu))?;
        let fed = graph.then(&layer, Op::Dense(dense(weights, "ffn.lin2")?))?;
        graph.push(&layer, Op::Add, &[fed, residual])?;
        graph.then(&layer, norm(weights, &format!("{layer}.output_layer_norm"))?)?;
    }
    Ok(graph)
}

//! What the attention methods share: a matrix per layer, and the `[CLS]` row of their product.

use super::Context;
use crate::Result;
use crate::graph::{Keep, NodeId, Tape};
use crate::job::Estimate;
use crate::schema::{About, AttentionFlow, InputKind, Workings};
use crate::stats::add_scaled;
use crate::subject::Subject;

pub const ABOUT: About = About { family: "Attention", inputs: &[InputKind::Text], ..About::USUAL };

/// A row for each attending token. The last layer's may have the `[CLS]` row alone.
pub type Matrix = Vec<Vec<f64>>;

/// A forward pass, and the nodes of the attention that the output depends on.
pub async fn record(context: &Context<'_>, keep: Keep) -> Result<(Tape, Vec<NodeId>)> {
    let network = &context.subject.network;
    let taps: Vec<NodeId> = network.graph.attention.iter().map(|tap| tap.used).collect();
    Ok((network.record(context.subject.point().to_vec(), &taps, keep).await?, taps))
}

/// The mean over heads of `values`, which have the shape of attention node `tap`.
pub fn mean_of_heads(tape: &Tape, tap: NodeId, values: impl Iterator<Item = f32>) -> Matrix {
    let &[_, heads, queries, keys] = tape.shape(tap) else {
        unreachable!("attention has four dimensions")
    };
    let mut means = vec![0.0; queries * keys];
    for (at, value) in (0..queries * keys).cycle().zip(values) {
        means[at] += f64::from(value) / heads as f64;
    }
    means.chunks_exact(keys).map(<[_]>::to_vec).collect()
}

/// For each layer l, the first row of Mₗ ⋯ M₁, where M = `share` × (I + that layer's matrix).
pub fn roll_out(layers: &[Matrix], share: f64) -> Vec<Vec<f64>> {
    let through = |last: usize| {
        let mut row = vec![0.0; layers[0][0].len()];
        row[0] = 1.0;
        for matrix in layers[..=last].iter().rev() {
            let mut next = row.clone();
            matrix.iter().zip(&row).for_each(|(line, &weight)| add_scaled(&mut next, line, weight));
            row = next.iter().map(|value| share * value).collect();
        }
        row
    };
    (0..layers.len()).map(through).collect()
}

/// Rolls out the positive part of `weights` × `gradients`, leaving out the 1 that `[CLS]` starts with.
pub fn weighted(
    subject: &Subject,
    tape: &Tape,
    taps: &[NodeId],
    weights: &[Vec<f32>],
    gradients: &[Vec<f32>],
) -> Result<Estimate> {
    let layer = |at: usize| {
        mean_of_heads(
            tape,
            taps[at],
            weights[at].iter().zip(&gradients[at]).map(|(a, g)| (a * g).max(0.0)),
        )
    };
    let mut rows = roll_out(&(0..taps.len()).map(layer).collect::<Vec<_>>(), 1.0);
    rows.iter_mut().for_each(|row| row[0] -= 1.0);
    let measure = format!("Relevance to the {}", subject.score_name()?);
    Ok(estimate(subject, &rows[rows.len() - 1].clone(), measure, rows, Vec::new()))
}

pub fn estimate(
    subject: &Subject,
    per_token: &[f64],
    measure: String,
    layers: Vec<Vec<f64>>,
    matrix: Matrix,
) -> Estimate {
    let values = subject.gather(per_token.iter().copied());
    let total: f64 = per_token.iter().sum();
    let unshown = 100.0 * (1.0 - values.iter().sum::<f64>() / total);
    let note = format!(
        "{unshown:.0}% of the total lies on [CLS] and [SEP], which show only among tokens."
    );
    Estimate {
        measure: Some((measure, false)),
        notes: (unshown >= 0.5).then_some(note).into_iter().collect(),
        workings: Some(Workings::Attention(AttentionFlow {
            tokens: subject.tokens(),
            layers,
            matrix,
        })),
        ..Estimate::of(values)
    }
}

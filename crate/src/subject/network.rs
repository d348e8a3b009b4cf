//! Running the graph on many points of one shape, and how much of that to do at a time.

use super::Objective;
use crate::graph::{Graph, INPUT, Keep, NodeId, Rule, Tape};
use crate::model::Model;
use crate::schema::{InputKind, OutputKind};
use crate::{Error, Result};

/// Multiplications in a shard: a few milliseconds, long beside a message and short beside a job.
const SHARD_COST: f64 = 5e7;

#[derive(Clone)]
pub struct Network<'a> {
    pub graph: &'a Graph,
    objective: Option<Objective>,
    /// Of one point, without the batch.
    shape: Vec<usize>,
    /// Points in one pass: enough to fill the kernel's tiles, few enough to stay in cache.
    batch: usize,
    /// Multiplications per point.
    cost: f64,
    /// What a run may cost before it stops short of its precision.
    allowance: f64,
    gives_probabilities: bool,
}

impl<'a> Network<'a> {
    /// `tokens` is the length of the text, and is ignored for other inputs.
    pub fn new(model: &'a Model, objective: Option<Objective>, tokens: usize) -> Self {
        let graph = &model.graph;
        let mut shape = graph.nodes[INPUT].shape[1..].to_vec();
        let (batch, cost, allowance) = match model.kind() {
            InputKind::Table => (192, graph.cost(), 1e11),
            InputKind::Image => (8192_usize.div_ceil(shape[0] * shape[1]), graph.cost(), 2e12),
            InputKind::Text => {
                shape[0] = tokens;
                (96_usize.div_ceil(tokens), graph.cost() * tokens as f64, 2e12)
            }
        };
        let gives_probabilities = model.manifest.output.kind == OutputKind::Probability;
        Self { graph, objective, shape, batch, cost, allowance, gives_probabilities }
    }

    pub fn objective(&self) -> Result<Objective> {
        self.objective.ok_or_else(|| {
            Error::unsupported(
                "This model has no classifier, so no score. Use attention or rollout.",
            )
        })
    }

    /// How many items make a shard, where each takes `passes` passes of one point.
    pub fn per_shard(&self, passes: usize) -> usize {
        ((SHARD_COST / self.cost) as usize).clamp(self.batch, 16_384).div_ceil(passes.max(1))
    }

    /// How many such items a run takes on unless its request asks for more.
    pub fn affordable(&self, passes: usize) -> usize {
        (self.allowance / self.cost / passes.max(1) as f64).min(1e9) as usize
    }

    pub fn batch(&self) -> usize {
        self.batch
    }

    pub(super) fn batch_shape(&self, points: &[f32]) -> Vec<usize> {
        [&[points.len() / self.shape.iter().product::<usize>()], &self.shape[..]].concat()
    }

    pub async fn outputs(&self, points: Vec<f32>) -> Result<Vec<f32>> {
        let shape = self.batch_shape(&points);
        self.checked(self.graph.outputs(INPUT, points, &shape).await?)
    }

    pub(super) fn checked(&self, outputs: Vec<f32>) -> Result<Vec<f32>> {
        let is_no_chance =
            |output: &&f32| self.gives_probabilities && (**output - 0.5).abs() > 0.501;
        if let Some(output) = outputs.iter().find(is_no_chance) {
            return Err(Error::model(format!(
                "The model gives {output}, which is not a probability. Declare its output as \
                 log-odds or points."
            )));
        }
        if outputs.iter().all(|output| output.is_finite()) {
            Ok(outputs)
        } else {
            Err(Error::input("The model's output overflows on this input. Check its values."))
        }
    }

    /// The scores of `count` points. `write` appends the point with a given index.
    pub async fn scores(
        &self,
        count: usize,
        mut write: impl FnMut(usize, &mut Vec<f32>),
    ) -> Result<Vec<f64>> {
        self.scores_from(INPUT, &self.shape, count, &mut write).await
    }

    /// `write` appends a point's value at the node `start`, which has `shape`.
    pub(super) async fn scores_from(
        &self,
        start: NodeId,
        shape: &[usize],
        count: usize,
        write: &mut dyn FnMut(usize, &mut Vec<f32>),
    ) -> Result<Vec<f64>> {
        let objective = self.objective()?;
        let mut scores = Vec::with_capacity(count);
        for first in (0..count).step_by(self.batch) {
            let size = self.batch.min(count - first);
            let mut values = Vec::with_capacity(size * shape.iter().product::<usize>());
            (first..first + size).for_each(|index| write(index, &mut values));
            let shape = [&[size], shape].concat();
            let outputs = self.checked(self.graph.outputs(start, values, &shape).await?)?;
            scores.extend(
                outputs.chunks_exact(outputs.len() / size).map(|case| objective.score(case)),
            );
        }
        Ok(scores)
    }

    pub async fn mean_score(&self, points: &[Vec<f32>]) -> Result<f64> {
        let scores = self.scores(points.len(), |index, out| out.extend(&points[index])).await?;
        Ok(scores.iter().sum::<f64>() / points.len() as f64)
    }

    /// A forward pass that keeps the output and `taps`.
    pub async fn record(&self, points: Vec<f32>, taps: &[NodeId], keep: Keep) -> Result<Tape> {
        let shape = self.batch_shape(&points);
        self.graph.forward(points, &shape, &[taps, &[self.graph.output()]].concat(), keep).await
    }

    /// Each case's score, and what its gradient or multipliers are at each of `taps`.
    pub async fn pull_back(
        &self,
        tape: &Tape,
        rule: Rule<'_>,
        taps: &[NodeId],
    ) -> Result<(Vec<f64>, Vec<Vec<f32>>)> {
        let (objective, output) = (self.objective()?, self.graph.output());
        let other = match rule {
            Rule::Rescale(other) | Rule::RevealCancel(other) => other,
            Rule::Gradient | Rule::Relevance => tape,
        };
        let (outputs, others) = (tape.value(output).to_vec(), other.value(output).to_vec());
        let width = outputs.len() / tape.shape(output)[0];
        let cases = outputs.chunks_exact(width).zip(others.chunks_exact(width));
        let seed = match rule {
            // All relevance starts on the target's logit.
            Rule::Relevance => {
                (0..width).map(|at| f32::from(width == 1 || at == objective.target)).collect()
            }
            _ => cases.flat_map(|(case, other)| objective.seed(case, other)).collect(),
        };
        let scores = outputs.chunks_exact(width).map(|case| objective.score(case)).collect();
        Ok((scores, self.graph.backward(tape, seed, rule, taps).await))
    }

    /// The score and the gradient at each of a batch of points.
    pub async fn gradients(&self, points: Vec<f32>) -> Result<(Vec<f64>, Vec<f32>)> {
        let tape = self.record(points, &[], Rule::Gradient.keep()).await?;
        let (scores, mut gradients) = self.pull_back(&tape, Rule::Gradient, &[INPUT]).await?;
        Ok((scores, gradients.remove(0)))
    }
}

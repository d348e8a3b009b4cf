//! Relevance rules for one case, from Chefer, Gur and Wolf, "Transformer Interpretability Beyond
//! Attention Visualization" (CVPR 2021), sections 3.2 and 3.3.

use super::backward::Messages;
use super::op::zip_with;
use super::{Graph, NodeId, Op, Tape};

/// Division as the authors stabilise it.
fn share(relevance: f32, total: f32) -> f32 {
    if total == 0.0 { 0.0 } else { relevance / (total + 1e-9_f32.copysign(total)) }
}

fn total(values: &[f32]) -> f32 {
    values.iter().map(|&value| f64::from(value)).sum::<f64>() as f32
}

impl Graph {
    pub(super) fn relevance(&self, id: NodeId, relevance: Vec<f32>, tape: &Tape) -> Messages {
        let node = &self.nodes[id];
        let input = node.inputs[0];
        // Each input's share of the output: input × gradient of (relevance ÷ output).
        let proportional = || -> Messages {
            let shares = zip_with(&relevance, &tape.value(id), share);
            let gradients = self.multipliers(id, shares, tape, None).into_iter();
            gradients.map(|(to, by)| (to, zip_with(&by, &tape.value(to), |a, b| a * b))).collect()
        };
        match &node.op {
            // Only terms that push a unit up carry its relevance.
            Op::Dense(linear) => {
                let sides = [|x: f32| x.max(0.0), |x: f32| x.min(0.0)].map(|side| {
                    let inputs: Vec<f32> = tape.value(input).iter().map(|&x| side(x)).collect();
                    (inputs, linear.weights.map(side))
                });
                let [above, below] = sides.each_ref().map(|(x, weights)| weights.times(x, &[]));
                let shares = zip_with(&relevance, &zip_with(&above, &below, |a, b| a + b), share);
                let send = |(inputs, weights): &(Vec<f32>, crate::kernel::Packed)| {
                    (
                        input,
                        zip_with(inputs, &weights.transposed().times(&shares, &[]), |a, b| a * b),
                    )
                };
                sides.iter().map(send).collect()
            }
            // The two branches are normalised so that together they keep the relevance.
            Op::Add => {
                let mut messages = proportional();
                let sizes: f32 = messages.iter().map(|(_, branch)| total(branch).abs()).sum();
                for (_, branch) in &mut messages {
                    let sum = total(branch);
                    let factor = share(share(sum.abs(), sizes) * total(&relevance), sum);
                    branch.iter_mut().for_each(|value| *value *= factor);
                }
                messages
            }
            Op::Scores { .. } | Op::Attend { .. } => {
                let mut messages = proportional();
                messages.iter_mut().flat_map(|(_, factor)| factor).for_each(|value| *value *= 0.5);
                messages
            }
            Op::FirstToken => self.multipliers(id, relevance, tape, None),
            Op::Conv(..) | Op::MaxPool(_) | Op::GlobalAveragePool | Op::Custom(_) => proportional(),
            Op::Input
            | Op::Flatten
            | Op::Activation(_)
            | Op::Affine { .. }
            | Op::Positions(_)
            | Op::LayerNorm(_)
            | Op::Softmax => vec![(input, relevance)],
        }
    }
}

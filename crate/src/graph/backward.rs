//! The backward pass, with respect to values only: weights get no gradient.
//!
//! Each layer's rule is written once, as DeepLIFT's multiplier between two runs of the network.
//! The gradient is the case where the two runs are the same.

use super::op::{add_to, slices, slide, zip_with};
use super::{Graph, Keep, Linear, NodeId, Op, Tape};
use crate::kernel::activation::Activation;
use crate::kernel::norm::{logarithmic_means, softmax_backward};

#[derive(Clone, Copy)]
pub enum Rule<'a> {
    Gradient,
    /// DeepLIFT's Rescale rule, against the same batch of references.
    Rescale(&'a Tape),
    /// The same, with the RevealCancel rule wherever an activation follows a dense layer.
    RevealCancel(&'a Tape),
    /// Layer-wise relevance, as Chefer, Gur and Wolf define it for transformers.
    Relevance,
}

impl Rule<'_> {
    pub fn keep(self) -> Keep {
        match self {
            Self::Gradient => Keep::ForGradient,
            Self::Rescale(_) => Keep::ForRescale,
            Self::RevealCancel(_) | Self::Relevance => Keep::Everything,
        }
    }
}

/// What a layer sends to earlier nodes.
pub(super) type Messages = Vec<(NodeId, Vec<f32>)>;

impl Graph {
    /// Sends `seed` back from the output and returns what arrives at each of `taps`. It goes no
    /// further than the earliest of them. The tapes must have kept what [`Rule::keep`] says.
    pub async fn backward(
        &self,
        tape: &Tape,
        seed: Vec<f32>,
        rule: Rule<'_>,
        taps: &[NodeId],
    ) -> Vec<Vec<f32>> {
        let mut arrived: Vec<Option<Vec<f32>>> = vec![None; self.nodes.len()];
        arrived[self.output()] = Some(seed);
        let earliest = taps.iter().copied().min().unwrap_or(self.output());
        for id in (earliest + 1..self.nodes.len()).rev() {
            let upstream =
                if taps.contains(&id) { arrived[id].clone() } else { arrived[id].take() };
            let Some(upstream) = upstream else { continue };
            let messages = match rule {
                Rule::Gradient => self.multipliers(id, upstream, tape, None),
                Rule::Rescale(other) => self.multipliers(id, upstream, tape, Some(other)),
                Rule::RevealCancel(other) => match self.dense_then_activation(id) {
                    Some(pair) => self.reveal_cancel(pair, &upstream, tape, other),
                    None => self.multipliers(id, upstream, tape, Some(other)),
                },
                Rule::Relevance => self.relevance(id, upstream, tape),
            };
            for (to, message) in messages {
                match &mut arrived[to] {
                    Some(sum) => add_to(sum, &message),
                    empty => *empty = Some(message),
                }
            }
            self.nodes[id].pause_after(tape.shape(id)).await;
        }
        let zeros = |tap| vec![0.0; tape.shape(tap).iter().product()];
        taps.iter().map(|&tap| arrived[tap].take().unwrap_or_else(|| zeros(tap))).collect()
    }

    /// DeepLIFT's multipliers between `tape` and `other`, or the gradient without `other`.
    pub(super) fn multipliers(
        &self,
        id: NodeId,
        mut upstream: Vec<f32>,
        tape: &Tape,
        other: Option<&Tape>,
    ) -> Messages {
        let node = &self.nodes[id];
        let input = node.inputs[0];
        let dims = tape.shape(input);
        let (width, per_case) = (dims[dims.len() - 1], dims[1..].iter().product::<usize>());
        // The midpoint rule for products: Δ(ab) = ā Δb + b̄ Δa.
        let middle = |node| match other {
            Some(other) => zip_with(&tape.value(node), &other.value(node), |a, b| 0.5 * (a + b)),
            None => tape.value(node).to_vec(),
        };
        let message = match &node.op {
            Op::Input | Op::Flatten | Op::Positions(_) => upstream,
            Op::Dense(linear) => linear.transposed().times(&upstream, &[]),
            Op::Conv(linear, window) => {
                slide(*window, dims).convolve_back(&upstream, linear.transposed())
            }
            Op::MaxPool(window) => {
                let slide = slide(*window, dims);
                let values = tape.value(input);
                let winners = slide.winners(&values);
                let mut message = vec![0.0; values.len()];
                if let Some(others) = other.map(|other| other.value(input)) {
                    let rivals = slide.winners(&others);
                    for ((upstream, winner), rival) in upstream.iter().zip(winners).zip(rivals) {
                        // The change in the maximum goes to the input that holds the larger one.
                        let change = values[winner as usize] - others[rival as usize];
                        let at = if change >= 0.0 { winner } else { rival } as usize;
                        let gap = values[at] - others[at];
                        message[at] += upstream * if gap == 0.0 { 1.0 } else { change / gap };
                    }
                } else {
                    upstream.iter().zip(winners).for_each(|(up, at)| message[at as usize] += up);
                }
                message
            }
            Op::GlobalAveragePool => {
                let pixels = per_case / width;
                upstream.iter_mut().for_each(|value| *value /= pixels as f32);
                upstream.chunks_exact(width).flat_map(|case| case.repeat(pixels)).collect()
            }
            Op::Activation(activation) => {
                let slopes = match other {
                    Some(other) => activation.secants(&tape.value(input), &other.value(input)),
                    None => activation.slopes(&tape.value(input)),
                };
                upstream.iter_mut().zip(slopes).for_each(|(value, slope)| *value *= slope);
                upstream
            }
            Op::Affine { scale, .. } => {
                upstream.iter().zip(scale.iter().cycle()).map(|(up, scale)| up * scale).collect()
            }
            Op::LayerNorm(norm) => {
                norm.backward(&upstream, &tape.value(input), &other.unwrap_or(tape).value(input))
            }
            Op::Softmax => match other {
                Some(other) => {
                    let means = logarithmic_means(&tape.value(input), &other.value(input), width);
                    softmax_backward(&upstream, &means, width)
                }
                None => softmax_backward(&upstream, &tape.value(id), width),
            },
            Op::FirstToken => {
                let mut message = vec![0.0; dims[0] * per_case];
                for (case, first) in message.chunks_exact_mut(per_case).zip(upstream.chunks(width))
                {
                    case[..width].copy_from_slice(first);
                }
                message
            }
            Op::Custom(layer) => {
                let [own, others] = [tape, other.unwrap_or(tape)]
                    .map(|tape| node.inputs.iter().map(|&id| tape.value(id)).collect::<Vec<_>>());
                let messages = layer.backward(&upstream, &slices(&own), &slices(&others), dims[0]);
                return node.inputs.iter().copied().zip(messages).collect();
            }
            Op::Add => return vec![(input, upstream.clone()), (node.inputs[1], upstream)],
            Op::Scores { .. } => {
                let keys = node.inputs[1];
                let heads = node.op.heads(dims, tape.shape(keys));
                return vec![
                    (input, heads.gather(&upstream, &middle(keys), heads.scale())),
                    (keys, heads.scatter(&upstream, &middle(input), heads.scale())),
                ];
            }
            Op::Attend { .. } => {
                let values = node.inputs[1];
                let heads = node.op.heads(dims, tape.shape(values));
                return vec![
                    (input, heads.compare(&upstream, &middle(values), 1.0)),
                    (values, heads.scatter(&middle(input), &upstream, 1.0)),
                ];
            }
        };
        vec![(input, message)]
    }

    /// The dense node under activation `id`, if that is what they are.
    pub fn dense_then_activation(&self, id: NodeId) -> Option<(NodeId, &Linear, Activation)> {
        let Op::Activation(activation) = self.nodes[id].op else { return None };
        let dense = self.nodes[id].inputs[0];
        let Op::Dense(linear) = &self.nodes[dense].op else { return None };
        Some((dense, linear, activation))
    }

    /// RevealCancel (Shrikumar et al. 2017, section 3.5.3). A unit's rising and falling terms each
    /// get their mean effect over the two orders in which they could arrive.
    fn reveal_cancel(
        &self,
        (dense, linear, activation): (NodeId, &Linear, Activation),
        upstream: &[f32],
        tape: &Tape,
        other: &Tape,
    ) -> Messages {
        let input = self.nodes[dense].inputs[0];
        let change = zip_with(&tape.value(input), &other.value(input), |a, b| a - b);
        let (end, start) = (tape.value(dense), other.value(dense));
        let sizes: Vec<f32> = change.iter().map(|change| change.abs()).collect();
        let absolute = linear.weights.map(f32::abs);
        // With all terms' sizes summing to g, the rising terms alone lead to (start + end + g) ÷ 2.
        let gross = absolute.times(&sizes, &[]);
        let middle = zip_with(&start, &end, |a, b| 0.5 * (a + b));
        let risen = zip_with(&middle, &gross, |middle, gross| middle + 0.5 * gross);
        let fallen = zip_with(&middle, &gross, |middle, gross| middle - 0.5 * gross);
        let multiplier = |first: &[f32], second: &[f32]| {
            let (early, late) =
                (activation.secants(first, &start), activation.secants(&end, second));
            zip_with(&zip_with(&early, &late, |a, b| 0.5 * (a + b)), upstream, |a, b| a * b)
        };
        let (rising, falling) = (multiplier(&risen, &fallen), multiplier(&fallen, &risen));
        // A term rises where the signs of its weight and its input's change agree.
        let shared =
            linear.transposed().times(&zip_with(&rising, &falling, |a, b| 0.5 * (a + b)), &[]);
        let apart =
            absolute.transposed().times(&zip_with(&rising, &falling, |a, b| 0.5 * (a - b)), &[]);
        let signed =
            zip_with(&apart, &change, |apart, c| if c == 0.0 { 0.0 } else { apart * c.signum() });
        vec![(input, zip_with(&shared, &signed, |a, b| a + b))]
    }
}

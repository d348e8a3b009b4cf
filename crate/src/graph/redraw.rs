//! A copy of a graph whose last layers have random weights.

use std::cell::Cell;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Graph, Linear, Node, Op};
use crate::kernel::Packed;

impl Linear {
    /// Uniform weights with the root mean square of these, so that later layers see values of the
    /// usual size. The draws follow from the old weights, so two nodes that share them still do.
    fn redrawn(&self, seed: u32) -> Self {
        let squares = Cell::new(0.0);
        let old = self.weights.map(|weight| {
            squares.set(squares.get() + f64::from(weight).powi(2));
            weight
        });
        let bound = (3.0 * squares.get() / (old.depth * old.width) as f64).sqrt() as f32;
        let key = u64::from(seed) << 32 | u64::from(bound.to_bits());
        let mut random = Pcg64Mcg::seed_from_u64(key);
        // Drawn in row order, since the order of packing depends on the processor.
        let mut draws = vec![0.0; old.depth * old.width];
        draws.fill_with(|| bound * random.random_range(-1.0..1.0));
        let weights =
            Packed::new(old.depth, old.width, |row, column| draws[row * old.width + column]);
        Self::new(weights, self.bias.clone())
    }
}

impl Graph {
    /// The number of dense and convolutional layers.
    pub fn weighted_layers(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node.op, Op::Dense(_) | Op::Conv(..))).count()
    }

    /// Redraws the weights of the last `layers` of [`Self::weighted_layers`]. Biases stay.
    pub fn redrawn(&self, layers: usize, seed: u32) -> Self {
        let mut kept = 0..self.weighted_layers().saturating_sub(layers);
        let mut next = |linear: &Linear| match kept.next() {
            Some(_) => linear.duplicate(),
            None => linear.redrawn(seed),
        };
        let copy = |Node { name, op, inputs, shape }: &Node| {
            let op = match op {
                Op::Dense(linear) => Op::Dense(next(linear)),
                Op::Conv(linear, window) => Op::Conv(next(linear), *window),
                Op::Input => Op::Input,
                Op::MaxPool(window) => Op::MaxPool(*window),
                Op::GlobalAveragePool => Op::GlobalAveragePool,
                Op::Flatten => Op::Flatten,
                Op::Activation(activation) => Op::Activation(*activation),
                Op::Affine { scale, shift } => {
                    Op::Affine { scale: scale.clone(), shift: shift.clone() }
                }
                Op::Add => Op::Add,
                Op::Positions(table) => Op::Positions(table.clone()),
                Op::LayerNorm(norm) => Op::LayerNorm(norm.clone()),
                Op::Softmax => Op::Softmax,
                &Op::Scores { heads } => Op::Scores { heads },
                &Op::Attend { heads } => Op::Attend { heads },
                Op::FirstToken => Op::FirstToken,
                Op::Custom(layer) => Op::Custom(layer.clone()),
            };
            Node { name: name.clone(), op, inputs: inputs.clone(), shape: shape.clone() }
        };
        Self { nodes: self.nodes.iter().map(copy).collect(), attention: self.attention.clone() }
    }
}

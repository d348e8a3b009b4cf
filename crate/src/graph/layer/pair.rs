//! Functions of two inputs of one shape, value by value.

use super::{Inputs, Layer};
use crate::graph::op::zip_with;

#[derive(Clone, Copy)]
pub enum Pair {
    Subtract,
    Multiply,
    Divide,
    Larger,
    Smaller,
    /// 1 where it holds, else 0.
    Test(fn(f64, f64) -> bool),
}

impl Pair {
    #[inline(always)]
    pub fn at(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Larger | Self::Smaller if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Larger => a.max(b),
            Self::Smaller => a.min(b),
            Self::Test(holds) => holds(a, b).into(),
        }
    }

    /// The multipliers of a and b between (a, b) and (c, d).
    fn multipliers(self, [a, b]: [f32; 2], [c, d]: [f32; 2]) -> [f32; 2] {
        // max(a, b) = b + relu(a − b), with the Rescale rule for the ReLU.
        let lead = || match (a - b, c - d) {
            (gap, other) if gap == other => f32::from(gap > 0.0),
            (gap, other) => (gap.max(0.0) - other.max(0.0)) / (gap - other),
        };
        match self {
            Self::Subtract => [1.0, -1.0],
            Self::Multiply => [0.5 * (b + d), 0.5 * (a + c)],
            Self::Divide => [0.5 * (b.recip() + d.recip()), -0.5 * (a + c) / b / d],
            Self::Larger => [lead(), 1.0 - lead()],
            Self::Smaller => [1.0 - lead(), lead()],
            Self::Test(_) => [0.0; 2],
        }
    }
}

impl Layer for Pair {
    fn forward(&self, inputs: Inputs, _: usize) -> Vec<f32> {
        zip_with(inputs[0], inputs[1], |a, b| self.at(a.into(), b.into()) as f32)
    }

    fn backward(
        &self,
        upstream: &[f32],
        inputs: Inputs,
        others: Inputs,
        _: usize,
    ) -> Vec<Vec<f32>> {
        let pull = |(at, upstream): (usize, &f32)| {
            let [first, second] =
                self.multipliers([inputs[0][at], inputs[1][at]], [others[0][at], others[1][at]]);
            (upstream * first, upstream * second)
        };
        let (first, second) = upstream.iter().enumerate().map(pull).unzip();
        vec![first, second]
    }

    fn jumps(&self) -> bool {
        matches!(self, Self::Test(_))
    }

    fn is_linear(&self) -> bool {
        matches!(self, Self::Subtract)
    }
}

//! The layers that only imported models need. Each file holds one, with both of its passes.

mod depthwise;
mod function;
mod gather;
mod pair;
mod sparse;
mod step;

use std::any::Any;
use std::sync::Arc;

pub use depthwise::Depthwise;
pub use function::Function;
pub use gather::Gather;
pub use pair::Pair;
pub use sparse::Sparse;
pub use step::{ArgMax, Choose};

use super::{Graph, NodeId, Op};
use crate::kernel::forest::Forest;

/// Each input's values, for a whole batch.
pub type Inputs<'a> = &'a [&'a [f32]];

pub trait Layer: Any + Send + Sync {
    /// The shape of one case's output, where it is not that of the first input.
    fn shape(&self) -> Option<&[usize]> {
        None
    }

    fn forward(&self, inputs: Inputs, batch: usize) -> Vec<f32>;

    /// For each input, `upstream` pulled back by DeepLIFT's multipliers between `inputs` and
    /// `others`. Where the two are the same this is the gradient.
    fn backward(
        &self,
        _upstream: &[f32],
        inputs: Inputs,
        _others: Inputs,
        _batch: usize,
    ) -> Vec<Vec<f32>> {
        inputs.iter().map(|input| vec![0.0; input.len()]).collect()
    }

    /// Whether the output is flat between jumps, so that it has no use for a backward pass.
    fn jumps(&self) -> bool {
        false
    }

    /// Whether the output is a weighted sum of the inputs, plus a constant.
    fn is_linear(&self) -> bool {
        false
    }

    /// What each of one case's outputs depends on, given the same of each input's.
    fn owners(&self, inputs: &[&[Owner]]) -> Vec<Owner> {
        match self.shape() {
            Some(shape) => Owner::mixed(inputs, shape),
            None => Owner::side_by_side(inputs),
        }
    }

    /// Roughly, multiplications per output.
    fn cost(&self) -> f64 {
        8.0
    }
}

impl Layer for Forest {
    fn shape(&self) -> Option<&[usize]> {
        Some(std::slice::from_ref(&self.outputs))
    }

    fn forward(&self, inputs: Inputs, batch: usize) -> Vec<f32> {
        self.sums(inputs[0], batch)
    }

    fn jumps(&self) -> bool {
        true
    }

    fn cost(&self) -> f64 {
        8.0 * self.steps() as f64 / self.outputs as f64
    }
}

/// Which parts of a case a value depends on.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    None,
    One(usize),
    Many,
}

impl Owner {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, only) | (only, Self::None) => only,
            _ if self == other => self,
            _ => Self::Many,
        }
    }

    fn side_by_side(inputs: &[&[Self]]) -> Vec<Self> {
        let owner = |at: usize| inputs.iter().map(|input| input[at]).fold(Self::None, Self::join);
        (0..inputs[0].len()).map(owner).collect()
    }

    fn mixed(inputs: &[&[Self]], shape: &[usize]) -> Vec<Self> {
        vec![inputs.concat().into_iter().fold(Self::None, Self::join); shape.iter().product()]
    }
}

impl Op {
    pub fn custom(layer: impl Layer) -> Self {
        Self::Custom(Arc::new(layer))
    }

    pub fn as_layer<T: Layer>(&self) -> Option<&T> {
        let Self::Custom(layer) = self else { return None };
        (&**layer as &dyn Any).downcast_ref()
    }
}

impl Graph {
    /// Whether some layer moves in jumps, so that no gradient describes the model.
    pub fn jumps(&self) -> bool {
        self.nodes.iter().any(|node| matches!(&node.op, Op::Custom(layer) if layer.jumps()))
    }

    pub fn forests(&self) -> impl Iterator<Item = (NodeId, &Forest)> {
        self.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node.op.as_layer()?)))
    }

    /// Whether the output is a weighted sum of the forests' outputs, plus a constant.
    pub fn is_sum_of_forests(&self) -> bool {
        let mut is_sum: Vec<bool> = Vec::new();
        for node in &self.nodes {
            let linear = match &node.op {
                Op::Custom(layer) => layer.is_linear(),
                op => matches!(op, Op::Dense(_) | Op::Affine { .. } | Op::Add | Op::Flatten),
            };
            let of_sums = linear && node.inputs.iter().all(|&input| is_sum[input]);
            is_sum.push(of_sums || node.op.as_layer::<Forest>().is_some());
        }
        is_sum[self.output()]
    }

    /// What each value of each node depends on, given the part that each input belongs to.
    pub fn owners(&self, parts: impl Iterator<Item = usize>) -> Vec<Vec<Owner>> {
        let mut owners = vec![parts.map(Owner::One).collect::<Vec<_>>()];
        for node in &self.nodes[1..] {
            let inputs: Vec<&[Owner]> = node.inputs.iter().map(|&id| &owners[id][..]).collect();
            owners.push(match &node.op {
                Op::Custom(layer) => layer.owners(&inputs),
                Op::Activation(_) | Op::Affine { .. } | Op::Add => Owner::side_by_side(&inputs),
                _ => Owner::mixed(&inputs, &node.shape),
            });
        }
        owners
    }
}

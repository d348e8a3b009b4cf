//! The forward pass.

use std::ops::Deref;

use candle_core::Tensor;

use super::{Graph, INPUT, NodeId, Op};
use crate::kernel::{floats, tensor};
use crate::{Error, Result};

/// Which backward pass will follow, and so which values must outlive the forward one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    ForGradient,
    ForRescale,
    Everything,
}

/// The values that a forward pass kept, and the shapes of all.
pub struct Tape {
    values: Vec<Option<Tensor>>,
    shapes: Vec<Vec<usize>>,
}

impl Tape {
    /// Panics unless the node was tapped or kept.
    pub fn value(&self, node: NodeId) -> impl Deref<Target = [f32]> {
        floats(self.values[node].as_ref().expect("the forward pass kept this node"))
    }

    pub fn shape(&self, node: NodeId) -> &[usize] {
        &self.shapes[node]
    }
}

impl Graph {
    /// Computes `taps` and only what they depend on. Other values are dropped, or overwritten, as
    /// soon as their last reader has run.
    pub async fn forward(
        &self,
        input: Vec<f32>,
        shape: &[usize],
        taps: &[NodeId],
        keep: Keep,
    ) -> Result<Tape> {
        self.forward_from(INPUT, input, shape, taps, keep).await
    }

    /// The same, where `input` is the value of `start`. Every path to `taps` must cross that node.
    pub async fn forward_from(
        &self,
        start: NodeId,
        input: Vec<f32>,
        shape: &[usize],
        taps: &[NodeId],
        keep: Keep,
    ) -> Result<Tape> {
        let count = self.nodes.len();
        // A kept value has one reader that never runs.
        let mut readers = vec![0_u32; count];
        taps.iter().for_each(|&tap| readers[tap] += 1);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if readers[id] > 0 {
                let (inputs, own) = keep.values_of(&node.op);
                node.inputs.iter().for_each(|&input| readers[input] += 1 + u32::from(inputs));
                readers[id] += u32::from(own);
            }
        }
        let mut tape = Tape { values: vec![None; count], shapes: vec![Vec::new(); count] };
        (tape.values[start], tape.shapes[start]) = (Some(tensor(input, shape)?), shape.into());
        for (id, node) in self.nodes.iter().enumerate().skip(start + 1) {
            if readers[id] == 0 {
                continue;
            }
            let inputs: Vec<&Tensor> =
                node.inputs.iter().flat_map(|&at| &tape.values[at]).collect();
            let shapes: Vec<&[usize]> = inputs.iter().map(|input| input.dims()).collect();
            let shape = node.op.shape(&shapes).ok_or_else(|| {
                Error::model(format!("The layer {} cannot take {:?}.", node.name, shapes[0]))
            })?;
            let value = node.op.forward(&inputs, &shape, readers[node.inputs[0]] == 1, keep)?;
            (tape.values[id], tape.shapes[id]) = (Some(value), shape);
            for &input in &node.inputs {
                readers[input] -= 1;
                tape.values[input].take_if(|_| readers[input] == 0);
            }
            node.pause_after(&tape.shapes[id]).await;
        }
        Ok(tape)
    }

    /// The outputs for a batch, case by case, given its values at [`INPUT`] or at the
    /// [`Self::linear_front`].
    pub async fn outputs(&self, at: NodeId, values: Vec<f32>, shape: &[usize]) -> Result<Vec<f32>> {
        let output = [self.output()];
        let tape = self.forward_from(at, values, shape, &output, Keep::Nothing).await?;
        Ok(tape.value(self.output()).to_vec())
    }
}

impl Keep {
    /// Whether the backward rule of `op` reads its inputs, and whether it reads its own value.
    fn values_of(self, op: &Op) -> (bool, bool) {
        match (self, op) {
            (Self::Nothing, _) => (false, false),
            (Self::Everything, _) => (true, true),
            (Self::ForGradient, Op::Softmax) => (false, true),
            (_, Op::Softmax | Op::Activation(_) | Op::MaxPool(_) | Op::LayerNorm(_)) => {
                (true, false)
            }
            (_, Op::Scores { .. } | Op::Attend { .. } | Op::Custom(_)) => (true, false),
            _ => (false, false),
        }
    }
}

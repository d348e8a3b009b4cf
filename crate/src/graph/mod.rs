//! The layer graph that every model becomes. It has one forward pass, and one backward pass that
//! takes a rule. Any node can be tapped in both.
//!
//! The passes are `async` only so that they can pause between layers: a worker then hears a
//! cancellation in the middle of a long pass.

mod backward;
mod forward;
pub mod layer;
mod op;
mod patch;
mod pause;
mod redraw;
mod relevance;
#[cfg(test)]
mod tests;

pub use backward::Rule;
pub use forward::{Keep, Tape};
pub use op::{Linear, Op};
pub use patch::Known;

use crate::{Error, Result};

pub type NodeId = usize;

pub const INPUT: NodeId = 0;

pub struct Node {
    pub name: String,
    pub op: Op,
    pub inputs: Vec<NodeId>,
    /// The shape of this node's value for the input that the graph was built with.
    pub shape: Vec<usize>,
}

impl Node {
    /// Roughly, the multiplications that a value of `shape` takes.
    fn cost(&self, shape: &[usize]) -> f64 {
        shape.iter().product::<usize>() as f64 * self.op.cost()
    }
}

/// One transformer layer's attention probabilities, `[batch, heads, queries, keys]`.
#[derive(Clone, Copy)]
pub struct AttentionTap {
    /// What the output depends on. In the last layer that is the first query alone.
    pub used: NodeId,
    /// Every query. Where that differs from `used` it is computed only when tapped.
    pub full: NodeId,
}

pub struct Graph {
    /// A node's inputs come before it, and the last node is the output.
    pub nodes: Vec<Node>,
    pub attention: Vec<AttentionTap>,
}

impl Graph {
    /// `shape` is that of a batch of one case. A text's length may differ from it later.
    pub fn new(shape: &[usize]) -> Self {
        let input =
            Node { name: "input".into(), op: Op::Input, inputs: vec![], shape: shape.into() };
        Self { nodes: vec![input], attention: Vec::new() }
    }

    pub fn push(&mut self, name: &str, op: Op, inputs: &[NodeId]) -> Result<NodeId> {
        let shapes: Vec<&[usize]> = inputs.iter().map(|&id| &self.nodes[id].shape[..]).collect();
        let shape = op.shape(&shapes).ok_or_else(|| {
            Error::model(format!(
                "The layer {name} does not fit an input of shape {:?}. Check the manifest against \
                 the weights.",
                &shapes[0][1..]
            ))
        })?;
        self.nodes.push(Node { name: name.into(), op, inputs: inputs.into(), shape });
        Ok(self.output())
    }

    /// Appends a layer to the newest node.
    pub fn then(&mut self, name: &str, op: Op) -> Result<NodeId> {
        self.push(name, op, &[self.output()])
    }

    pub fn output(&self) -> NodeId {
        self.nodes.len() - 1
    }

    /// The named layers whose values are feature maps, in order.
    pub fn feature_maps(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        let is_image = self.nodes[INPUT].shape.len() == 4;
        let layers = self.nodes.iter().enumerate().skip(1);
        layers.filter(move |(_, node)| is_image && node.shape.len() == 4 && !node.name.is_empty())
    }

    /// Multiplications in one forward pass of one case, for the input it was built with.
    pub fn cost(&self) -> f64 {
        self.nodes.iter().map(|node| node.cost(&node.shape)).sum()
    }

    /// The first dense layer, if its value is an affine function of the input and nothing later
    /// reads past it.
    pub fn linear_front(&self) -> Option<NodeId> {
        let is_scaling = |node: &Node| matches!(node.op, Op::Input | Op::Affine { .. });
        let front = self.nodes.iter().position(|node| !is_scaling(node))?;
        let mut read_later = self.nodes[front + 1..].iter().flat_map(|node| &node.inputs);
        (matches!(self.nodes[front].op, Op::Dense(_)) && read_later.all(|&input| input >= front))
            .then_some(front)
    }
}

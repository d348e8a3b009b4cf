//! Each supported operator, as the ONNX operator specification defines it from opset 7.

mod encoders;
mod layers;
mod movement;
mod numbers;
mod reduction;
mod trees;
mod windows;

use super::builder::Builder;
use super::proto::Node;
use super::stored::{self, External};
use super::value::{Value, misfit};
use crate::{Error, Result};

pub type Operator = fn(&mut Builder, &Call) -> Result<Value>;

pub struct Call<'a> {
    pub node: &'a Node,
    /// None where an optional input is left out.
    pub inputs: Vec<Option<&'a Value>>,
    /// Which of the node's outputs is wanted.
    pub output: usize,
    pub opset: i64,
    pub external: &'a External,
}

pub fn find(node: &Node) -> Option<Operator> {
    let families: &[fn(&str) -> Option<Operator>] = match &node.domain[..] {
        "" | "ai.onnx" => {
            &[movement::find, numbers::find, reduction::find, layers::find, windows::find]
        }
        "ai.onnx.ml" => &[encoders::find, layers::find_linear, trees::find],
        _ => &[],
    };
    families.iter().find_map(|find| find(&node.op))
}

fn variant(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("Rushlight does not support {what}. Export the model without it."))
}

impl Call<'_> {
    fn optional(&self, at: usize) -> Option<&Value> {
        self.inputs.get(at).copied().flatten()
    }

    fn input(&self, at: usize) -> Result<&Value> {
        self.optional(at).ok_or_else(misfit)
    }

    /// The first attribute whose name starts with `prefix`, as many have one name for each type.
    fn attribute(&self, prefix: &str) -> Result<Option<Value>> {
        let found = self.node.attributes.iter().find(|it| it.name.starts_with(prefix));
        found.map(|attribute| stored::attribute(attribute, self.external)).transpose()
    }

    fn required(&self, prefix: &str) -> Result<Value> {
        self.attribute(prefix)?.ok_or_else(misfit)
    }

    /// What early opsets give as an attribute and later ones as an input.
    fn moved(&self, name: &str, at: usize) -> Result<Option<Value>> {
        Ok(self.attribute(name)?.or(self.optional(at).cloned()))
    }

    fn moved_ints(&self, name: &str, at: usize) -> Result<Vec<i64>> {
        self.moved(name, at)?.map_or(Ok(Vec::new()), |value| value.ints())
    }
}

/// Sizes from a file. One that is negative or huge fails the next check of a shape.
fn sizes(ints: &[i64]) -> Vec<usize> {
    ints.iter()
        .map(|&int| if (0..1 << 25).contains(&int) { int as usize } else { 1 << 25 })
        .collect()
}

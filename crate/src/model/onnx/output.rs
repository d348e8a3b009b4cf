//! What a graph's last layers say of its output, and the classes that it names.

use super::builder::Builder;
use super::proto;
use super::stored::{self, External};
use super::value::{Item, Value};
use crate::Result;
use crate::graph::{NodeId, Op};
use crate::kernel::activation::Activation;
use crate::kernel::forest::Forest;
use crate::schema::OutputKind;

/// `total` − `second`, then `second`: how classifiers write one score as two columns.
pub fn two_sided(builder: &mut Builder, second: &Value, total: f64) -> Result<Value> {
    let first = builder.affine(second, &Value::scalar(-1.0), &Value::scalar(total))?;
    Value::joined(&[first, second.clone()], second.axis(-1)?)
}

/// The second column's node and the two columns' total, if `value` is made as above.
fn one_side(builder: &Builder, value: &Value) -> Option<(NodeId, f32)> {
    let [Item::Cell(first, 0), Item::Cell(second, 0)] =
        value.iter().take(3).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let first = &builder.graph.nodes[first as usize];
    let Op::Affine { scale, shift } = &first.op else { return None };
    (*scale == [-1.0]
        && first.inputs == [second as usize]
        && first.shape.iter().all(|&dim| dim == 1))
    .then_some((second as usize, shift[0]))
}

/// The logits under a sigmoid of one output or a softmax of several.
fn logits(builder: &Builder, value: &Value) -> Option<Value> {
    let id = builder.whole_node(value)?;
    let node = &builder.graph.nodes[id];
    match node.op {
        Op::Activation(Activation::Sigmoid) if value.len() == 1 => {
            Some(builder.value(node.inputs[0]))
        }
        Op::Softmax if node.shape.len() == 2 && value.len() > 1 => {
            Some(builder.value(node.inputs[0]))
        }
        _ => builder.log_softmaxes.iter().find(|it| it.0 == id).map(|it| it.1.clone()),
    }
}

/// Whether `value` is known to be probabilities that add up to 1.
pub fn is_normalised(builder: &Builder, value: &Value) -> bool {
    match one_side(builder, value) {
        Some((second, total)) => total == 1.0 && logits(builder, &builder.value(second)).is_some(),
        None => builder
            .whole_node(value)
            .is_some_and(|id| matches!(builder.graph.nodes[id].op, Op::Softmax)),
    }
}

/// The value to explain and, where the graph shows it, what it is. Points keep every layer.
pub fn take_head_off(
    builder: &Builder,
    value: &Value,
    graph: &proto::Graph,
) -> (Value, Option<OutputKind>) {
    let side = one_side(builder, value).filter(|side| side.1 == 0.0 || side.1 == 1.0);
    let value = side.map_or(value.clone(), |(second, _)| builder.value(second));
    if let Some(logits) = logits(builder, &value) {
        return (logits, Some(OutputKind::LogOdds));
    }
    let sigmoids = builder.whole_node(&value).is_some_and(|id| {
        matches!(builder.graph.nodes[id].op, Op::Activation(Activation::Sigmoid))
    });
    let has = |ending: &str| graph.nodes.iter().any(|node| node.op.ends_with(ending));
    let kind = match side {
        Some((_, 0.0)) => Some(OutputKind::LogOdds),
        _ if side.is_some() || sigmoids => Some(OutputKind::Probability),
        _ if has("Regressor") && value.len() == 1 => Some(OutputKind::Points),
        _ => None,
    };
    (value, kind)
}

/// Whether `value` comes straight from a dense layer or from boosted trees, so is no probability.
pub fn is_unbounded(builder: &Builder, value: &Value) -> bool {
    let Some(mut id) = builder.whole_node(value) else { return false };
    while let Op::Affine { .. } = builder.graph.nodes[id].op {
        id = builder.graph.nodes[id].inputs[0];
    }
    let op = &builder.graph.nodes[id].op;
    let trees = op.as_layer::<Forest>().map_or(&[][..], Forest::trees);
    matches!(op, Op::Dense(_)) || trees.iter().flat_map(|tree| &tree.values).any(|&add| add < 0.0)
}

/// The labels that a classifier's file lists.
pub fn labels(graph: &proto::Graph, external: &External) -> Option<Vec<String>> {
    let mut attributes = graph.nodes.iter().rev().flat_map(|node| &node.attributes);
    let listed = match attributes.find(|it| it.name.starts_with("classlabels_")) {
        Some(listed) => stored::attribute(listed, external),
        // skl2onnx's name for them, where it builds a classifier from plain operators.
        None => stored::read(graph.initializers.iter().find(|it| it.name == "classes")?, external),
    };
    Some(listed.ok()?.iter().map(|label| label.key()).collect())
}

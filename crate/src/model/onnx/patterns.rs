//! Runs of operators that exporters write for one activation.

use std::collections::HashMap;
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::proto::{Graph, Node, Tensor};
use super::stored::{self, External};

/// From here on, softplus(x) rounds to x in f32.
const SOFTPLUS_IS_LINEAR: f64 = 15.0;

struct Makers<'a> {
    nodes: HashMap<&'a str, &'a Node>,
    stored: HashMap<&'a str, &'a Tensor>,
}

impl<'a> Makers<'a> {
    /// The inputs of the node that makes `name`, if it is an `op`.
    fn inputs(&self, name: &str, op: &str) -> Option<&'a [String]> {
        self.nodes.get(name).filter(|node| node.op == op).map(|node| &node.inputs[..])
    }

    fn number(&self, name: &str) -> Option<f64> {
        let inline = || {
            self.nodes
                .get(name)
                .filter(|it| it.op == "Constant")?
                .attribute("value")?
                .tensor
                .as_deref()
        };
        let tensor =
            self.stored.get(name).copied().or_else(inline).filter(|it| it.dims.is_empty())?;
        Some(stored::read(tensor, &External::new()).ok()?.item(0).number())
    }

    /// The x for which `name` is x `op` `number`.
    fn operand(&self, name: &str, op: &str, number: f64) -> Option<&'a str> {
        let [a, b] = self.inputs(name, op)? else { return None };
        let is_number = |name: &str| self.number(name).is_some_and(|it| (it - number).abs() < 1e-6);
        if is_number(b) { Some(a) } else { (op != "Div" && is_number(a)).then_some(&b[..]) }
    }

    /// The x for which `name` is 1 + erf(x ÷ √2).
    fn gate(&self, name: &str) -> Option<&'a str> {
        let scaled = self.inputs(self.operand(name, "Add", 1.0)?, "Erf")?.first()?;
        self.operand(scaled, "Div", SQRT_2).or(self.operand(scaled, "Mul", FRAC_1_SQRT_2))
    }

    /// The x for which `name` is x × gate(x) × ½, in any order. GELU has a vector kernel.
    fn gelu(&self, name: &str) -> Option<&'a str> {
        let half = |name: &str| self.operand(name, "Mul", 0.5);
        let halved = half(name);
        let [a, b] = self.inputs(halved.unwrap_or(name), "Mul")? else { return None };
        let (a, b) = match (halved, half(a), half(b)) {
            (Some(_), ..) => (&a[..], &b[..]),
            (_, Some(a), _) => (a, &b[..]),
            (_, _, b) => (&a[..], b?),
        };
        [(a, b), (b, a)].into_iter().find(|&(x, gate)| self.gate(gate) == Some(x)).map(|it| it.0)
    }

    /// The softplus in PyTorch's "x if x > 20 else softplus(x)", which would count as a jump.
    fn softplus(&self, name: &str) -> Option<&'a str> {
        let [test, x, curve] = self.inputs(name, "Where")? else { return None };
        let [scaled, threshold] = self.inputs(test, "Greater")? else { return None };
        let (inner, is_of_x) = match self.inputs(curve, "Div") {
            Some([inner, rate]) => {
                (inner, self.operand(scaled, "Mul", self.number(rate)?) == Some(x))
            }
            _ => (curve, scaled == x),
        };
        let is_softplus = self.inputs(inner, "Softplus")?.first() == Some(scaled);
        (is_softplus && is_of_x && self.number(threshold)? >= SOFTPLUS_IS_LINEAR).then_some(curve)
    }
}

/// Replaces the last node of each run. The others are then unused, and are never lowered.
pub fn simplify(graph: &mut Graph) {
    let outputs = graph.nodes.iter().flat_map(|node| Some((&node.outputs.first()?[..], node)));
    let stored = graph.initializers.iter().map(|tensor| (&tensor.name[..], tensor)).collect();
    let makers = Makers { nodes: outputs.collect(), stored };
    let simpler = |node: &Node| {
        let name = node.outputs.first()?;
        let gelu = makers.gelu(name).map(|x| ("Gelu", x));
        let (op, input) = gelu.or(makers.softplus(name).map(|curve| ("Identity", curve)))?;
        Some(Node {
            op: op.into(),
            inputs: vec![input.into()],
            outputs: vec![name.clone()],
            ..Node::default()
        })
    };
    let replacements: Vec<Option<Node>> = graph.nodes.iter().map(simpler).collect();
    for (node, replacement) in graph.nodes.iter_mut().zip(replacements) {
        if let Some(replacement) = replacement {
            *node = replacement;
        }
    }
}

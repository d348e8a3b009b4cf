//! From an ONNX graph's nodes to the layer graph.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::builder::Builder;
use super::columns::{Column, Reading, feeds};
use super::operator::{self, Call};
use super::proto::{self, Port};
use super::stored::{self, External};
use super::value::{Value, misfit};
use crate::graph::layer::Sparse;
use crate::graph::{Graph, INPUT, Node, Op};
use crate::schema::Field;
use crate::{Error, Result};

const MAX_COLUMNS: usize = 20_000;
/// Rec. 601, as image libraries turn colour to grey.
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

/// The inputs that a case must supply. Old files list their weights as inputs too.
pub fn inputs(graph: &proto::Graph) -> Vec<&Port> {
    let stored: HashSet<&str> = graph.initializers.iter().map(|it| &it.name[..]).collect();
    graph.inputs.iter().filter(|input| !stored.contains(&input.name[..])).collect()
}

pub struct ImageInput {
    pub size: [Option<usize>; 2],
    channels_first: bool,
    grey: bool,
}

pub fn image_input(graph: &proto::Graph) -> Option<ImageInput> {
    let [input] = inputs(graph)[..] else { return None };
    let (channels, size, channels_first) = match input.dims()[..] {
        [_, Some(channels @ (1 | 3)), height, width] => (channels, [height, width], true),
        [_, height, width, Some(channels @ (1 | 3))] => (channels, [height, width], false),
        _ => return None,
    };
    Some(ImageInput { size, channels_first, grey: channels == 1 })
}

impl Builder {
    /// The graph so far must end in a normalised RGB image.
    fn read_image(&mut self, input: &ImageInput) -> Result<Value> {
        let mut image = self.value(self.graph.output());
        if input
            .size
            .iter()
            .zip(&image.shape[1..])
            .any(|(fixed, given)| fixed.is_some_and(|it| it != *given))
        {
            return Err(Error::model(
                "The manifest's image size is not the one that the graph fixes.",
            ));
        }
        if input.grey {
            image = self.dense(&image, vec![0.0], |channel, _| LUMA[channel])?;
        }
        if input.channels_first { image.transposed(&[0, 3, 1, 2]) } else { Ok(image) }
    }

    fn read_columns(&mut self, input: &Port, is_only: bool) -> Result<Value> {
        let (dims, first) = (input.dims(), self.columns.len());
        let shape = match dims[..] {
            // One row of a model that was exported without a batch.
            [Some(width)] if is_only => Some(vec![width]),
            [_] => Some(vec![1]),
            [_, Some(width)] => Some(vec![1, width]),
            [_, Some(a @ ..=MAX_COLUMNS), Some(b @ ..=MAX_COLUMNS)] => Some(vec![1, a, b]),
            _ => None,
        };
        let shape = shape.filter(|shape| shape.iter().product::<usize>() <= MAX_COLUMNS - first).ok_or_else(|| {
            Error::unsupported(format!(
                "The input {} is neither rows of a fixed number of columns (20,000 at most) nor a grey or RGB \
                 image. For text, give the Hugging Face folder instead.",
                input.name
            ))
        })?;
        let (count, element) =
            (shape.iter().product::<usize>(), input.tensor().map_or(0, |it| it.element));
        let (is_text, is_whole) = (element == proto::STRING, !proto::is_float(element));
        self.columns.extend((first..first + count).map(|at| {
            let name =
                if count == 1 && !is_only { input.name.clone() } else { super::anonymous(at) };
            Column { name, is_text, is_whole, ..Column::default() }
        }));
        Ok(Value::new(&shape, (first..first + count).map(Reading::of_column).collect(), is_whole))
    }
}

/// The output that holds scores, not labels.
fn scores(graph: &proto::Graph) -> Result<&str> {
    let numeric = || {
        graph.outputs.iter().filter(|it| it.tensor().is_none_or(|it| proto::is_float(it.element)))
    };
    let best = numeric().find(|output| output.name.contains("prob")).or(numeric().next());
    best.map(|output| &output.name[..]).ok_or_else(|| {
        Error::unsupported(
            "The graph gives only labels. Export it with its scores or probabilities.",
        )
    })
}

fn check_operators(nodes: &[&proto::Node]) -> Result<()> {
    let unknown: BTreeSet<&str> = nodes
        .iter()
        .filter(|node| operator::find(node).is_none())
        .map(|node| &node.op[..])
        .collect();
    if unknown.is_empty() {
        return Ok(());
    }
    let quantised = unknown.iter().any(|op| op.contains("uantize") || op.contains("Integer"));
    Err(Error::unsupported(format!(
        "The graph uses operators that Rushlight does not support: {}. {}",
        Vec::from_iter(unknown).join(", "),
        if quantised {
            "Export the model before it is quantised."
        } else {
            "It reads MLPs, CNNs, linear models and tree ensembles."
        }
    )))
}

/// Lowers what the scores depend on, and returns them.
pub fn lower(
    builder: &mut Builder,
    graph: &proto::Graph,
    opset: i64,
    external: &External,
) -> Result<Value> {
    let output = scores(graph)?;
    let (mut readers, mut nodes) = (HashMap::from([(output, 1_usize)]), Vec::new());
    for node in graph.nodes.iter().rev() {
        if node.outputs.iter().any(|name| readers.contains_key(&name[..])) {
            node.inputs
                .iter()
                .filter(|name| !name.is_empty())
                .for_each(|name| *readers.entry(name).or_default() += 1);
            nodes.push(node);
        }
    }
    check_operators(&nodes)?;
    let (mut values, inputs) = (HashMap::<&str, Value>::new(), inputs(graph));
    for input in &inputs {
        if let [batch, _, ..] = input.dims()[..] {
            builder.batch = batch.unwrap_or(0);
        }
        let value = match image_input(graph) {
            Some(image) => builder.read_image(&image)?,
            None => builder.read_columns(input, inputs.len() == 1)?,
        };
        values.insert(&input.name, value);
    }
    let tensors: HashMap<&str, _> =
        graph.initializers.iter().map(|it| (&it.name[..], it)).collect();
    for node in nodes.into_iter().rev() {
        let named = || node.inputs.iter().map(String::as_str).filter(|name| !name.is_empty());
        let within = |error: Error| {
            error.within(format!("The operator {} that makes {}", node.op, node.outputs[0]))
        };
        for name in named() {
            if !values.contains_key(name) {
                let weights =
                    stored::read(tensors.get(name).ok_or_else(|| within(misfit()))?, external)?;
                if !weights.whole
                    && weights.iter().any(|item| item.number().is_nan())
                    && weights.len() > 1
                {
                    return Err(super::diverged(name));
                }
                values.insert(name, weights);
            }
            builder.spend(values[name].len())?;
        }
        let run = operator::find(node).expect("checked above");
        for (output, name) in
            node.outputs.iter().enumerate().filter(|it| readers.contains_key(&it.1[..]))
        {
            if node.op != "Split" && output != usize::from(node.op.ends_with("Classifier")) {
                return Err(within(Error::unsupported(format!(
                    "its output {name} is not supported."
                ))));
            }
            let inputs = node.inputs.iter().map(|name| values.get(&name[..])).collect();
            let value =
                run(builder, &Call { node, inputs, output, opset, external }).map_err(within)?;
            builder.spend(value.len())?;
            values.insert(name, value);
        }
        for name in named() {
            readers.entry(name).and_modify(|count| *count -= 1);
            if readers[name] == 0 {
                values.remove(name);
            }
        }
    }
    values
        .remove(output)
        .ok_or_else(|| Error::model("Nothing makes the graph's output. Export it again."))
}

impl Builder {
    /// Feeds the graph's columns from `fields`, and keeps only what `output` needs.
    pub fn finish(
        mut self,
        output: &Value,
        fields: &[Field],
        order: &[Option<usize>],
    ) -> Result<Graph> {
        let last = self.node(output, &[output.len()])?;
        let Self { mut graph, columns, readers, maps, .. } = self;
        graph.nodes.truncate(last + 1);
        let mut needed = vec![false; last + 1];
        (needed[INPUT], needed[last]) = (true, true);
        for (id, node) in graph.nodes.iter().enumerate().rev() {
            let is_needed = needed[id];
            node.inputs.iter().for_each(|&input| needed[input] |= is_needed);
        }
        if !columns.is_empty() {
            let feeds = feeds(&columns, fields, order)?;
            graph.nodes[INPUT].shape = vec![1, crate::table::width(fields)];
            for (id, items) in readers.into_iter().filter(|&(id, _)| id <= last && needed[id]) {
                let read = items.iter().flat_map(|item| Some((item, item.reading()?.column)));
                let sums = read
                    .map(|(item, at)| columns[at].sum(item, &feeds[at]))
                    .collect::<Result<_>>()?;
                graph.nodes[id].op = Op::custom(Sparse::new(&graph.nodes[id].shape[1..], sums));
            }
        }
        Ok(tidied(graph, &needed, &maps))
    }
}

/// Drops dead nodes and plain copies, folds biases into their layers, and names feature maps.
fn tidied(mut graph: Graph, needed: &[bool], maps: &HashSet<usize>) -> Graph {
    let old = std::mem::take(&mut graph.nodes);
    let (width, last) = (old[INPUT].shape[1], old.len() - 1);
    let mut readers = vec![0; old.len()];
    old.iter()
        .zip(needed)
        .filter(|it| *it.1)
        .flat_map(|it| &it.0.inputs)
        .for_each(|&input| readers[input] += 1);
    let (mut moved, mut named) = (vec![INPUT; old.len()], 0);
    for (id, node) in old.into_iter().enumerate().filter(|it| needed[it.0]) {
        if id != last && node.op.as_layer::<Sparse>().is_some_and(|sums| sums.copies(width)) {
            continue;
        }
        let inputs: Vec<usize> = node.inputs.iter().map(|&input| moved[input]).collect();
        if let Op::Affine { scale, shift } = &node.op
            && readers[node.inputs[0]] == 1
            && scale.iter().all(|&scale| scale == 1.0)
            && let Op::Dense(linear) | Op::Conv(linear, _) = &mut graph.nodes[inputs[0]].op
        {
            linear.bias.iter_mut().zip(shift).for_each(|(bias, shift)| *bias += shift);
            moved[id] = inputs[0];
            continue;
        }
        let is_map = maps.contains(&id) && node.shape[1] * node.shape[2] > 1;
        named += usize::from(is_map);
        let name = if is_map { format!("map{named}") } else { String::new() };
        moved[id] = graph.nodes.len();
        graph.nodes.push(Node { name, inputs, ..node });
    }
    graph
}

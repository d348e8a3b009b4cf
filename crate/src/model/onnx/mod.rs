//! ONNX files, lowered to the layer graph. docs/onnx.md says what is covered.

mod builder;
mod columns;
mod lower;
mod operator;
mod output;
mod patterns;
mod proto;
mod stored;
mod value;

use std::collections::{BTreeSet, HashSet};

use prost::Message;

use super::loader::{check_content, check_name, check_size, normalised_image};
use super::require_media;
use crate::graph::Graph;
use crate::schema::{
    Field, FileEntry, ImageSpec, InputSpec, Manifest, Network, OutputKind, OutputSpec, TableSpec,
};
use crate::{Error, Result};
use builder::Builder;
use stored::External;
use value::Value;

/// For an image model that leaves its size open.
const USUAL_SIDE: usize = 224;
/// Items that lowering may make, beside some for each byte of the files.
const TABLE_ALLOWANCE: usize = 1 << 23;
const ALLOWANCE_PER_PIXEL: usize = 1 << 14;
const ALLOWANCE_PER_BYTE: usize = 4;

/// What an ONNX file says of itself.
pub struct Inspection {
    /// A draft that loads as it is, with one field for each of the graph's columns.
    pub manifest: Manifest,
    /// Whether the fields have the graph's own names. If not, only their order means anything.
    pub named: bool,
    /// For each column, the lowest and highest threshold that a tree compares it with.
    pub splits: Vec<Option<[f64; 2]>>,
    /// False where the output could be log-odds, a probability or points.
    pub output_is_certain: bool,
}

pub fn is_model(name: &str) -> bool {
    name.to_lowercase().ends_with(".onnx")
}

/// Refuses, unread, a file that a framework saved for itself.
pub fn refuse_native(name: &str) -> Result<()> {
    let ending = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    let native = ["pkl", "pickle", "joblib", "sav", "pt", "pth", "h5", "keras", "ubj"];
    if native.contains(&&ending[..]) { Err(not_exported(name)) } else { Ok(()) }
}

fn not_exported(name: &str) -> Error {
    Error::unsupported(format!(
        "{name} is a pickle or a framework's own file, which is never opened. Export the model to \
         ONNX with skl2onnx, onnxmltools, torch.onnx.export or tf2onnx, as docs/exporting.md shows."
    ))
}

fn anonymous(column: usize) -> String {
    format!("x{}", column + 1)
}

/// Whether any of a draft's fields has a made-up name.
pub fn is_anonymous(fields: &[Field]) -> bool {
    fields.iter().enumerate().any(|(at, field)| field.name == anonymous(at))
}

fn missing_weights(name: &str) -> Error {
    Error::model(format!(
        "The model keeps its weights in {name}, which is missing. Give that file too."
    ))
}

fn diverged(name: &str) -> Error {
    Error::model(format!("{name} holds NaN. The model's training probably diverged."))
}

struct File {
    graph: proto::Graph,
    opset: i64,
    from_scikit_learn: bool,
    external: External,
    bytes: usize,
}

impl File {
    fn open(name: &str, mut read: impl FnMut(&str) -> Result<Vec<u8>>) -> Result<Self> {
        require_media()?;
        refuse_native(name)?;
        let content = read(name)?;
        // How a pickle and a zip archive begin.
        if matches!(content[..], [0x80, 2..=5, ..] | [b'P', b'K', 3, 4, ..]) {
            return Err(not_exported(name));
        }
        check_content(name, &content)?;
        let mut bytes = content.len();
        check_size(bytes as u64)?;
        let model = proto::Model::decode(prost::bytes::Bytes::from(content)).unwrap_or_default();
        let Some(mut graph) = model.graph.filter(|_| !model.opsets.is_empty()) else {
            return Err(Error::model(format!(
                "{name} is cut short or is not an ONNX file. Export or copy it again."
            )));
        };
        patterns::simplify(&mut graph);
        let main = model.opsets.iter().filter(|it| matches!(&it.domain[..], "" | "ai.onnx"));
        let opset = main.map(|it| it.version).max().unwrap_or(i64::MAX);
        let attributes = graph.nodes.iter().flat_map(|node| &node.attributes);
        let tensors = || {
            graph.initializers.iter().chain(attributes.clone().flat_map(|it| it.tensor.as_deref()))
        };
        let count = |it: &proto::Tensor| {
            it.dims.iter().fold(4_u64, |size, &dim| size.saturating_mul(dim.max(0) as u64))
        };
        check_size(tensors().map(count).fold(0, u64::saturating_add))?;
        let mut external = External::new();
        for location in tensors().flat_map(|it| it.external("location")).collect::<BTreeSet<_>>() {
            check_name(location)?;
            let content = read(location).map_err(|error| match error.code {
                crate::Code::TooLarge => error,
                _ => missing_weights(location),
            })?;
            check_content(location, &content)?;
            bytes += content.len();
            external.insert(location.into(), content);
        }
        Ok(Self { graph, opset, from_scikit_learn: model.producer == "skl2onnx", external, bytes })
    }

    fn lower(&self, image: Option<&ImageSpec>) -> Result<(Builder, Value)> {
        // Before opset 7, arithmetic could broadcast along an axis of its own choosing.
        if self
            .graph
            .nodes
            .iter()
            .any(|node| self.opset < 7 && node.attribute("broadcast").is_some())
        {
            return Err(Error::unsupported("The file's opset is older than 7. Export it again."));
        }
        let graph = image.map_or(Ok(Graph::new(&[1, 1])), normalised_image)?;
        let pixels = image.map_or(0, |image| image.width * image.height).min(1 << 16);
        let allowance = self.bytes.saturating_mul(ALLOWANCE_PER_BYTE);
        let mut builder = Builder {
            graph,
            columns: Vec::new(),
            readers: Vec::new(),
            maps: HashSet::new(),
            log_softmaxes: Vec::new(),
            batch: 0,
            allowance: allowance.saturating_add(TABLE_ALLOWANCE + pixels * ALLOWANCE_PER_PIXEL),
        };
        let scores = lower::lower(&mut builder, &self.graph, self.opset, &self.external)?;
        Ok((builder, scores))
    }

    /// The value to explain, and its kind if the file shows it.
    fn head(&self, builder: &Builder, scores: &Value) -> (Value, Option<OutputKind>) {
        let (value, kind) = output::take_head_off(builder, scores, &self.graph);
        let classifies = output::labels(&self.graph, &self.external).is_some();
        let kind = kind.or(match classifies {
            true if output::is_unbounded(builder, &value) => Some(OutputKind::LogOdds),
            true => Some(OutputKind::Probability),
            false => self.from_scikit_learn.then_some(OutputKind::Points),
        });
        (value, kind)
    }
}

/// `read` gives the file called `name`, and its external data.
pub fn inspect(id: &str, name: &str, read: impl Fn(&str) -> Result<Vec<u8>>) -> Result<Inspection> {
    let file = File::open(name, read)?;
    let image = lower::image_input(&file.graph).map(|input| {
        let [height, width] = input.size.map(|side| side.unwrap_or(USUAL_SIDE));
        ImageSpec {
            width,
            height,
            mean: [0.0; 3],
            std: [1.0; 3],
            samples: Vec::new(),
            background: Vec::new(),
        }
    });
    let (builder, scores) = file.lower(image.as_ref())?;
    let (value, kind) = file.head(&builder, &scores);
    let classes = match (kind, value.len()) {
        (Some(OutputKind::Points), 1) => vec!["score".into()],
        (Some(OutputKind::Points), count) => (1..=count).map(|at| format!("score {at}")).collect(),
        (_, count) => output::labels(&file.graph, &file.external)
            .filter(|labels| labels.len() == count.max(2))
            .unwrap_or_else(|| (0..count.max(2)).map(|class| class.to_string()).collect()),
    };
    let fields: Vec<Field> = builder.columns.iter().map(columns::Column::draft).collect();
    let named = !is_anonymous(&fields);
    let table = TableSpec { fields, ..TableSpec::default() };
    let manifest = Manifest {
        output: OutputSpec { kind: kind.unwrap_or_default(), classes, ..OutputSpec::default() },
        files: [name]
            .into_iter()
            .chain(file.external.keys().map(String::as_str))
            .map(FileEntry::named)
            .collect(),
        ..Manifest::new(
            id,
            image.map_or(InputSpec::Table(table), InputSpec::Image),
            Network::Onnx { file: name.into(), columns: Vec::new() },
        )
    };
    let splits = builder.columns.iter().map(|column| column.splits).collect();
    Ok(Inspection {
        manifest,
        named,
        splits,
        output_is_certain: kind.is_some()
            || (value.len() > 1 && output::is_unbounded(&builder, &value)),
    })
}

/// Builds the graph. Where it takes a sigmoid or softmax off, `output` becomes log-odds.
pub(super) fn build(
    name: &str,
    order: &[Option<usize>],
    input: &InputSpec,
    output: &mut OutputSpec,
    take: impl FnMut(&str) -> Result<Vec<u8>>,
) -> Result<Graph> {
    let file = File::open(name, take)?;
    let (image, fields) = match (input, lower::image_input(&file.graph)) {
        (InputSpec::Image(image), Some(_)) => (Some(image), &[][..]),
        (InputSpec::Table(table), None) => (None, &table.fields[..]),
        _ => return Err(Error::model(format!("{name} does not read {}.", input.kind().plural()))),
    };
    let (builder, scores) = file.lower(image)?;
    let value = match (output.kind, file.head(&builder, &scores)) {
        (OutputKind::Points, _) => scores,
        (_, (value, Some(kind @ (OutputKind::LogOdds | OutputKind::Probability)))) => {
            output.kind = kind;
            value
        }
        (_, (value, _)) => value,
    };
    builder.finish(&value, fields, order)
}

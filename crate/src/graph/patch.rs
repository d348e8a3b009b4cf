//! A forward pass for an image that differs from a known one in a rectangle. Each layer recomputes
//! only what the change can reach.

use std::ops::Range;

use candle_core::Tensor;

use super::op::slide;
use super::{Graph, INPUT, Keep, NodeId, Op, Tape};
use crate::Result;
use crate::kernel::window::Window;
use crate::kernel::{floats, tensor};

/// Lines and columns. It may stick out of the image, into the padding.
type Area = [Range<isize>; 2];

/// The part of a node's value that may differ from the known one.
struct Patch {
    area: Area,
    values: Tensor,
}

/// Every node's value for one input.
pub struct Known<'a> {
    graph: &'a Graph,
    tape: Tape,
}

impl Graph {
    /// `shape` is that of a batch of one.
    pub async fn know(&self, input: Vec<f32>, shape: &[usize]) -> Result<Known<'_>> {
        let nodes: Vec<NodeId> = (0..self.nodes.len()).collect();
        Ok(Known { graph: self, tape: self.forward(input, shape, &nodes, Keep::Nothing).await? })
    }
}

impl Known<'_> {
    /// The outputs for another input of the same shape.
    pub async fn outputs(&self, input: &[f32]) -> Result<Vec<f32>> {
        let mut patches = vec![self.difference(input)?];
        for (id, node) in self.graph.nodes.iter().enumerate().skip(1) {
            let patch = self.recompute(id, &patches)?;
            if let Some(patch) = &patch {
                node.pause_after(patch.values.dims()).await;
            }
            patches.push(patch);
        }
        let output = self.graph.output();
        Ok(floats(&self.read(output, &patches, &self.whole(output), 0.0)?).to_vec())
    }

    /// A value that is no image counts as one pixel.
    fn whole(&self, id: NodeId) -> Area {
        match *self.tape.shape(id) {
            [_, height, width, _] => [0..height as isize, 0..width as isize],
            _ => [0..1, 0..1],
        }
    }

    fn shape(&self, id: NodeId, [lines, columns]: &Area) -> Vec<usize> {
        match *self.tape.shape(id) {
            [batch, _, _, channels] => vec![batch, lines.len(), columns.len(), channels],
            ref shape => shape.into(),
        }
    }

    fn difference(&self, input: &[f32]) -> Result<Option<Patch>> {
        let (known, whole) = (self.tape.value(INPUT), self.whole(INPUT));
        let line = input.len() / whole[0].len();
        let channels = line / whole[1].len();
        let lines = (0..).zip(input.chunks_exact(line).zip(known.chunks_exact(line)));
        let changes = lines.filter_map(|(y, (new, old))| {
            let pairs = || new.iter().zip(old);
            let first = pairs().position(|(new, old)| new != old)?;
            let last = pairs().rposition(|(new, old)| new != old)?;
            Some([y..y + 1, (first / channels) as isize..(last / channels) as isize + 1])
        });
        let patch = |area: Area| {
            let mut values = vec![0.0; area[0].len() * area[1].len() * channels];
            paste((input, &whole), (&mut values, &area));
            Ok(Patch { values: tensor(values, &self.shape(INPUT, &area))?, area })
        };
        changes.reduce(around).map(patch).transpose()
    }

    /// A node's present value over `area`, with `outside` beyond the image.
    fn read(
        &self,
        id: NodeId,
        patches: &[Option<Patch>],
        area: &Area,
        outside: f32,
    ) -> Result<Tensor> {
        if let Some(patch) = patches[id].as_ref().filter(|patch| patch.area == *area) {
            return Ok(patch.values.clone());
        }
        let shape = self.shape(id, area);
        let mut values = vec![outside; shape.iter().product()];
        paste((&self.tape.value(id), &self.whole(id)), (&mut values, area));
        if let Some(patch) = &patches[id] {
            paste((&floats(&patch.values), &patch.area), (&mut values, area));
        }
        tensor(values, &shape)
    }

    /// None where the change does not reach the node.
    fn recompute(&self, id: NodeId, patches: &[Option<Patch>]) -> Result<Option<Patch>> {
        let node = &self.graph.nodes[id];
        let changes = node.inputs.iter().flat_map(|&input| &patches[input]);
        let Some(changed) = changes.map(|patch| patch.area.clone()).reduce(around) else {
            return Ok(None);
        };
        if let Op::Conv(_, window) | Op::MaxPool(window) = node.op {
            let area = within(reached(window, &changed), &self.whole(id));
            if area.iter().any(Range::is_empty) {
                return Ok(None);
            }
            let outside = if let Op::Conv(..) = node.op { 0.0 } else { f32::NEG_INFINITY };
            let input = self.read(node.inputs[0], patches, &seen(window, &area), outside)?;
            let unpadded = slide(Window { padding: 0, ..window }, input.dims());
            let values = node.op.slide(&unpadded, &floats(&input), Keep::Nothing);
            return Ok(Some(Patch { values: tensor(values, &self.shape(id, &area))?, area }));
        }
        let by_pixel =
            matches!(node.op, Op::Dense(_) | Op::Activation(_) | Op::Affine { .. } | Op::Add);
        let area = |id| if by_pixel { changed.clone() } else { self.whole(id) };
        let inputs = node.inputs.iter().map(|&input| self.read(input, patches, &area(input), 0.0));
        let inputs: Vec<Tensor> = inputs.collect::<Result<_>>()?;
        let (inputs, shape): (Vec<_>, _) = (inputs.iter().collect(), self.shape(id, &area(id)));
        let values = node.op.forward(&inputs, &shape, false, Keep::Nothing)?;
        Ok(Some(Patch { area: area(id), values }))
    }
}

fn around(a: Area, b: Area) -> Area {
    [0, 1].map(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end))
}

fn within(a: Area, b: &Area) -> Area {
    [0, 1].map(|axis| a[axis].start.max(b[axis].start)..a[axis].end.min(b[axis].end))
}

/// A window's size along `axis`, its stride and its padding.
fn geometry(window: Window, axis: usize) -> [isize; 3] {
    [[window.height, window.width][axis], window.stride, window.padding].map(|it| it as isize)
}

/// The places of `window` at which it touches `area`.
fn reached(window: Window, area: &Area) -> Area {
    [0, 1].map(|axis| {
        let ([size, stride, padding], Range { start, end }) = (geometry(window, axis), &area[axis]);
        (start + padding - size).div_euclid(stride) + 1..(end - 1 + padding) / stride + 1
    })
}

/// What `window` covers from all of `places`.
fn seen(window: Window, places: &Area) -> Area {
    [0, 1].map(|axis| {
        let [size, stride, padding] = geometry(window, axis);
        places[axis].start * stride - padding..(places[axis].end - 1) * stride - padding + size
    })
}

/// Copies the pixels that two images have in common.
fn paste((source, from): (&[f32], &Area), (target, to): (&mut [f32], &Area)) {
    let channels = source.len() / (from[0].len() * from[1].len());
    let [lines, columns] = within(from.clone(), to);
    let floats = columns.len() * channels;
    for y in lines.filter(|_| floats > 0) {
        let start = |[lines, own]: &Area| {
            ((y - lines.start) as usize * own.len() + (columns.start - own.start) as usize)
                * channels
        };
        target[start(to)..][..floats].copy_from_slice(&source[start(from)..][..floats]);
    }
}

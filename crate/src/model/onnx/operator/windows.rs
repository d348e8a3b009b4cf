//! Convolution and pooling, in one dimension or two. The kernels know one stride and one margin,
//! so anything else is padded before them and thinned after.

use super::super::builder::Builder;
use super::super::value::{Value, need, size};
use super::{Call, Operator, sizes, variant};
use crate::Result;
use crate::graph::layer::{Depthwise, Pair};
use crate::graph::{Linear, Op};
use crate::kernel::Packed;
use crate::kernel::window::Window;

pub fn find(op: &str) -> Option<Operator> {
    Some(match op {
        "Conv" => convolve,
        "MaxPool" | "AveragePool" => pool,
        _ => return None,
    })
}

/// A window along one axis.
#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    taps: usize,
    dilation: usize,
    stride: usize,
    pads: [usize; 2],
    /// More padding at the end, for a last window that hangs over it.
    overhang: usize,
    places: usize,
}

impl Axis {
    fn reach(self) -> usize {
        (self.taps - 1) * self.dilation + 1
    }

    fn read(call: &Call, at: usize, length: usize, taps: usize) -> Result<Self> {
        let get = |name, at: usize, default| {
            sizes(call.node.ints(name)).get(at).copied().unwrap_or(default)
        };
        let pads = [at, at + call.input(0)?.shape.len() - 2].map(|at| get("pads", at, 0));
        let (dilation, stride) = (get("dilations", at, 1), get("strides", at, 1));
        need([taps, dilation, stride].iter().all(|it| (1..4096).contains(it)) && length > 0)?;
        let mut axis = Self { length, taps, dilation, stride, pads, overhang: 0, places: 0 };
        let same = ((length.div_ceil(stride) - 1) * stride + axis.reach()).saturating_sub(length);
        match call.node.text("auto_pad", "NOTSET") {
            "SAME_UPPER" => axis.pads = [same / 2, same - same / 2],
            "SAME_LOWER" => axis.pads = [same - same / 2, same / 2],
            "VALID" => axis.pads = [0; 2],
            _ => {}
        }
        let padded = length + axis.pads[0] + axis.pads[1];
        let rounds_up = call.node.int("ceil_mode", 0) != 0;
        let slack = if rounds_up { stride - 1 } else { 0 };
        need(padded + slack >= axis.reach())?;
        axis.places = (padded + slack - axis.reach()) / stride + 1;
        // No window starts in the padding at the end.
        axis.places -=
            usize::from(rounds_up && (axis.places - 1) * stride >= length + axis.pads[0]);
        axis.overhang = ((axis.places - 1) * stride + axis.reach()).saturating_sub(padded);
        Ok(axis)
    }

    /// How many taps of window `place` count towards a mean.
    fn counted(self, place: usize, with_pads: bool) -> usize {
        let [before, after] = self.pads;
        let range =
            if with_pads { 0..before + self.length + after } else { before..before + self.length };
        (0..self.taps)
            .filter(|tap| range.contains(&(place * self.stride + tap * self.dilation)))
            .count()
    }
}

/// The input as `[1, height, width, channels]`, and its two axes.
fn read(call: &Call, taps: &[usize]) -> Result<(Value, [Axis; 2])> {
    let value = call.input(0)?;
    let flat =
        Axis { length: 1, taps: 1, dilation: 1, stride: 1, pads: [0; 2], overhang: 0, places: 1 };
    let axes = match (&value.shape[..], taps) {
        (&[1, _, length], &[taps]) => [flat, Axis::read(call, 0, length, taps)?],
        (&[1, _, height, width], &[down, across]) => {
            [Axis::read(call, 0, height, down)?, Axis::read(call, 1, width, across)?]
        }
        _ => return Err(variant("windows over anything but a line or an image")),
    };
    let image = value.reshaped(&[1, value.shape[1], axes[0].length, axes[1].length])?;
    Ok((image.transposed(&[0, 2, 3, 1])?, axes))
}

fn channels_first(call: &Call, image: &Value) -> Result<Value> {
    let result = image.transposed(&[0, 3, 1, 2])?;
    if call.input(0)?.shape.len() == 3 {
        result.reshaped(&[1, image.shape[3], image.shape[2]])
    } else {
        Ok(result)
    }
}

fn padded(image: &Value, axes: [Axis; 2], fill: f64) -> Result<Value> {
    let [down, across] = axes.map(|axis| [axis.pads[0], axis.pads[1] + axis.overhang]);
    image.padded(1, down, fill)?.padded(2, across, fill)
}

fn map(builder: &mut Builder, op: Op, image: &Value) -> Result<Value> {
    let input = builder.node(image, &image.shape[1..])?;
    let node = builder.push(op, &[input])?;
    builder.maps.insert(node);
    Ok(builder.value(node))
}

fn slide(
    builder: &mut Builder,
    image: &Value,
    axes: [Axis; 2],
    fill: f64,
    op: impl FnOnce(Window) -> Op,
) -> Result<Value> {
    let [down, across] = axes;
    let margin = down.pads[0];
    let even =
        axes.iter().all(|it| it.pads == [margin; 2] && it.overhang == 0 && margin < it.reach());
    let stride = if down.stride == across.stride || down.places == 1 { across.stride } else { 1 };
    let window = Window {
        height: down.reach(),
        width: across.reach(),
        stride,
        padding: if even { margin } else { 0 },
    };
    let dense =
        map(builder, op(window), &if even { image.clone() } else { padded(image, axes, fill)? })?;
    let [lines, columns] =
        axes.map(|axis| (0..axis.places).map(move |at| at * axis.stride / stride));
    if dense.shape[1..3] == [down.places, across.places] {
        Ok(dense)
    } else {
        dense.taken(1, lines)?.taken(2, columns)
    }
}

/// `weight` takes a channel and a tap.
fn depthwise(
    builder: &mut Builder,
    image: &Value,
    axes: [Axis; 2],
    weight: impl Fn(usize, usize) -> f32,
) -> Result<Value> {
    let ([down, across], image) = (axes, padded(image, axes, 0.0)?);
    let channels = image.shape[3];
    builder.spend(size(&[down.taps, across.taps, channels])?)?;
    let tap = |at: usize| {
        let offsets = [at / across.taps * down.dilation, at % across.taps * across.dilation];
        (offsets, (0..channels).map(|channel| weight(channel, at)).collect())
    };
    let layer = Depthwise {
        input: [image.shape[1], image.shape[2], channels],
        output: [down.places, across.places, channels],
        strides: [down.stride, across.stride],
        taps: (0..down.taps * across.taps).map(tap).collect(),
    };
    map(builder, Op::custom(layer), &image)
}

fn convolve(builder: &mut Builder, call: &Call) -> Result<Value> {
    let (filters, groups) = (call.input(1)?, sizes(&[call.node.int("group", 1)])[0]);
    need(filters.shape.len() > 2 && filters.len() > 0)?;
    let (image, axes @ [down, across]) = read(call, &filters.shape[2..])?;
    let (weights, outputs, depth, area) =
        (filters.floats()?, filters.shape[0], filters.shape[1], filters.stride(1));
    need(groups > 0 && groups.checked_mul(depth) == Some(image.shape[3]) && outputs % groups == 0)?;
    let width = outputs / groups;
    let sums = if depth == 1 && groups > 1 {
        let repeated = image.taken(3, (0..outputs).map(|output| output / width))?;
        depthwise(builder, &repeated, axes, |channel, tap| weights[channel * area + tap])?
    } else {
        let rows = size(&[down.reach(), across.reach(), depth])?;
        builder.spend(rows.saturating_mul(outputs))?;
        let mut parts = Vec::new();
        for group in 0..groups {
            let packed = Packed::new(rows, width, |row, output| {
                let (y, x) = (row / depth / across.reach(), row / depth % across.reach());
                let filter = ((group * width + output) * depth + row % depth) * area;
                let on_tap = y % down.dilation == 0 && x % across.dilation == 0;
                if on_tap {
                    weights[filter + y / down.dilation * across.taps + x / across.dilation]
                } else {
                    0.0
                }
            });
            let op = |window| Op::Conv(Linear::new(packed, vec![0.0; width]), window);
            parts.push(slide(
                builder,
                &image.taken(3, group * depth..(group + 1) * depth)?,
                axes,
                0.0,
                op,
            )?);
        }
        let sums = if groups == 1 { parts.remove(0) } else { Value::joined(&parts, 3)? };
        let node = builder.node(&sums, &sums.shape[1..])?;
        // One group alone is not the layer's feature map.
        parts
            .iter()
            .flat_map(|part| builder.whole_node(part))
            .collect::<Vec<_>>()
            .iter()
            .for_each(|part| _ = builder.maps.remove(part));
        builder.maps.insert(node);
        builder.value(node)
    };
    let bias = call.optional(2).map_or(Ok(Value::scalar(0.0)), |bias| bias.reshaped(&[outputs]))?;
    channels_first(call, &builder.pair(None, &sums, &bias)?)
}

fn pool(builder: &mut Builder, call: &Call) -> Result<Value> {
    let (image, axes @ [down, across]) = read(call, &sizes(call.node.ints("kernel_shape")))?;
    let pooled = if call.node.op == "AveragePool" {
        let sums = depthwise(builder, &image, axes, |_, _| 1.0)?;
        let with_pads = call.node.int("count_include_pad", 0) != 0;
        let [lines, columns] = axes.map(|it| {
            (0..it.places).map(|at| it.counted(at, with_pads).max(1)).collect::<Vec<_>>()
        });
        let shares =
            lines.iter().flat_map(|a| columns.iter().map(move |b| ((a * b) as f64).recip()));
        let shares = Value::list(shares, false).reshaped(&[down.places, across.places, 1])?;
        builder.pair(Some(Pair::Multiply), &sums, &shares)?
    } else if down.dilation * across.dilation == 1 {
        slide(builder, &image, axes, f32::MIN.into(), Op::MaxPool)?
    } else {
        return Err(variant("dilated max-pooling"));
    };
    channels_first(call, &pooled)
}

//! Operators that make constants or move items about.

use super::super::builder::Builder;
use super::super::value::{Value, broadcast_shape, misfit, need, place, size};
use super::{Call, Operator, encoders, sizes, variant};
use crate::Result;

pub fn find(op: &str) -> Option<Operator> {
    Some(match op {
        "Identity" | "Dropout" => |_, call| call.input(0).cloned(),
        "Constant" => |_, call| call.required("value"),
        "ConstantOfShape" => |_, call| {
            let fill = call.attribute("value")?.unwrap_or(Value::scalar(0.0));
            fill.reshaped(&[])?.expanded(&sizes(&call.input(0)?.ints()?))
        },
        "Shape" => |_, call| {
            let shape = &call.input(0)?.shape;
            let [start, end] = [("start", 0), ("end", i64::MAX)]
                .map(|(name, default)| call.node.int(name, default));
            Ok(Value::list(
                stretch(start, end, 1, shape.len()).map(|axis| shape[axis] as f64),
                true,
            ))
        },
        "Reshape" => reshape,
        "Flatten" => |_, call| {
            let (value, axis) = (call.input(0)?, call.node.int("axis", 1));
            let rank = value.shape.len();
            let (rows, columns) =
                value.shape.split_at(if axis == rank as i64 { rank } else { value.axis(axis)? });
            value.reshaped(&[rows.iter().product(), columns.iter().product()])
        },
        "Squeeze" => |builder, call| {
            let (value, axes) = (call.input(0)?, call.moved_ints("axes", 1)?);
            let axes: Vec<usize> =
                axes.iter().map(|&axis| value.axis(axis)).collect::<Result<_>>()?;
            // A batch has size 1 here only because it is lowered for one case.
            let is_batch = |axis| axis == 0 && builder.batch != 1 && !value.is_constant();
            let stays = |&axis: &usize| {
                if axes.is_empty() {
                    value.shape[axis] != 1 || is_batch(axis)
                } else {
                    !axes.contains(&axis)
                }
            };
            value.reshaped(
                &(0..value.shape.len())
                    .filter(stays)
                    .map(|axis| value.shape[axis])
                    .collect::<Vec<_>>(),
            )
        },
        "Unsqueeze" => |_, call| {
            let (value, axes) = (call.input(0)?, call.moved_ints("axes", 1)?);
            let mut shape = vec![None; value.shape.len() + axes.len()];
            for axis in axes {
                let at = place(axis, shape.len())?;
                shape[at] = Some(1);
            }
            let mut own = value.shape.iter().copied();
            value.reshaped(
                &shape.iter().flat_map(|dim| dim.or_else(|| own.next())).collect::<Vec<_>>(),
            )
        },
        "Transpose" => |_, call| {
            let (value, order) = (call.input(0)?, sizes(call.node.ints("perm")));
            value.transposed(&if order.is_empty() {
                (0..value.shape.len()).rev().collect()
            } else {
                order
            })
        },
        "Expand" => |_, call| {
            let wanted = Value::scalar(0.0).expanded(&sizes(&call.input(1)?.ints()?))?;
            call.input(0)?.expanded(&broadcast_shape(&[call.input(0)?, &wanted])?)
        },
        "Concat" => |_, call| {
            let parts: Vec<Value> =
                call.inputs.iter().flatten().map(|&part| part.clone()).collect();
            Value::joined(&parts, call.input(0)?.axis(call.node.int("axis", 1))?)
        },
        "Gather" => |builder, call| {
            let table = call.input(0)?;
            gather(builder, table, table.axis(call.node.int("axis", 0))?, call.input(1)?)
        },
        "Split" => split,
        "Slice" => slice,
        "Pad" => pad,
        _ => return None,
    })
}

/// The indices of a slice, with its ends counted from either side and held within the axis.
fn stretch(start: i64, end: i64, step: i64, length: usize) -> impl Iterator<Item = usize> {
    let (length, back) = (length as i64, i64::from(step < 0));
    let [start, end] = [start, end].map(|at| if at < 0 { at + length } else { at });
    let (start, end) = (start.max(0).min(length - back), end.clamp(-back, length - back));
    let steps = (0..length).map(move |count| start + count * step);
    steps.take_while(move |&at| if step < 0 { at > end } else { at < end }).map(|at| at as usize)
}

fn reshape(builder: &mut Builder, call: &Call) -> Result<Value> {
    let (value, wanted) = (call.input(0)?, call.input(1)?.ints()?);
    let mut shape = sizes(&wanted);
    for (axis, dim) in shape.iter_mut().enumerate() {
        match wanted[axis] {
            0 if call.node.int("allowzero", 0) == 0 => {
                *dim = *value.shape.get(axis).ok_or_else(misfit)?
            }
            -1 => *dim = 1,
            _ => {}
        }
    }
    let open = wanted.iter().position(|&dim| dim == -1);
    // A file with a fixed batch writes that size into its shapes.
    let batched = builder.batch > 1
        && !value.is_constant()
        && shape.first().is_some_and(|dim| dim % builder.batch == 0);
    if batched && (open.is_some() || size(&shape)? != value.len()) {
        shape[0] /= builder.batch;
    }
    if let Some(axis) = open {
        shape[axis] = value.len().checked_div(size(&shape)?).ok_or_else(misfit)?;
    }
    value.reshaped(&shape)
}

pub(super) fn gather(
    builder: &mut Builder,
    table: &Value,
    axis: usize,
    indices: &Value,
) -> Result<Value> {
    let shape = [&table.shape[..axis], &indices.shape, &table.shape[axis + 1..]].concat();
    size(&shape)?;
    if !indices.is_constant() {
        need(table.shape[..axis].iter().all(|&dim| dim == 1))?;
        return encoders::embed(builder, table, table.shape[axis], indices)?.reshaped(&shape);
    }
    let places = indices.ints()?.into_iter().map(|index| place(index, table.shape[axis]));
    table.taken(axis, places.collect::<Result<Vec<_>>>()?)?.reshaped(&shape)
}

fn split(_: &mut Builder, call: &Call) -> Result<Value> {
    let (value, mut lengths) = (call.input(0)?, sizes(&call.moved_ints("split", 1)?));
    let (axis, parts) = (value.axis(call.node.int("axis", 0))?, call.node.outputs.len());
    let length = value.shape[axis];
    if lengths.is_empty() {
        lengths = vec![length.div_ceil(parts); parts];
    }
    need(lengths.len() == parts)?;
    let start = lengths[..call.output].iter().copied().fold(0, usize::saturating_add);
    value.taken(axis, start..length.min(start.saturating_add(lengths[call.output])))
}

fn slice(_: &mut Builder, call: &Call) -> Result<Value> {
    let (starts, ends) = (call.moved_ints("starts", 1)?, call.moved_ints("ends", 2)?);
    let (axes, steps) = (call.moved_ints("axes", 3)?, call.moved_ints("steps", 4)?);
    let mut value = call.input(0)?.clone();
    need(starts.len() <= value.shape.len())?;
    for (at, (start, end)) in starts.into_iter().zip(ends).enumerate() {
        let axis = value.axis(axes.get(at).copied().unwrap_or(at as i64))?;
        let step = steps.get(at).map_or(1, |&step| step.clamp(-1 << 25, 1 << 25));
        need(step != 0)?;
        value = value.taken(axis, stretch(start, end, step, value.shape[axis]))?;
    }
    Ok(value)
}

fn pad(_: &mut Builder, call: &Call) -> Result<Value> {
    let (mut value, pads) = (call.input(0)?.clone(), sizes(&call.moved_ints("pads", 1)?));
    let fill =
        call.moved("value", 2)?.and_then(|fill| fill.iter().next()).map_or(0.0, |it| it.number());
    let (axes, count) = (call.moved_ints("axes", 3)?, pads.len() / 2);
    need(count <= value.shape.len())?;
    for at in 0..count {
        let axis = value.axis(axes.get(at).copied().unwrap_or(at as i64))?;
        let (margins, length) = ([pads[at], pads[count + at]], value.shape[axis] as i64);
        need(length > 0 && margins.iter().all(|&margin| margin < 1 << 16))?;
        let places = -(margins[0] as i64)..length + margins[1] as i64;
        let mirror =
            |at: i64| length - 1 - (at.rem_euclid((2 * length - 2).max(1)) - (length - 1)).abs();
        value = match call.node.text("mode", "constant") {
            "constant" => value.padded(axis, margins, fill),
            "edge" => value.taken(axis, places.map(|at| at.clamp(0, length - 1) as usize)),
            "reflect" => value.taken(axis, places.map(|at| mirror(at) as usize)),
            "wrap" => value.taken(axis, places.map(|at| at.rem_euclid(length) as usize)),
            other => Err(variant(format!("the mode {other}"))),
        }?;
    }
    Ok(value)
}

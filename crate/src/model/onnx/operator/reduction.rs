//! Sums, means and extremes over axes.

use super::super::builder::Builder;
use super::super::value::{Value, need};
use super::{Call, Operator, variant};
use crate::Result;
use crate::graph::Op;
use crate::graph::layer::{ArgMax, Function, Pair};
use crate::kernel::window::Window;

#[derive(Clone, Copy, PartialEq)]
pub enum Reduce {
    Sum,
    Mean,
    Max,
    ArgMax,
}

pub fn find(op: &str) -> Option<Operator> {
    Some(match op {
        "ReduceSum" => |b, call| over_axes(b, call, call.input(0)?, Reduce::Sum),
        "ReduceMean" => |b, call| over_axes(b, call, call.input(0)?, Reduce::Mean),
        "ReduceMax" => |b, call| over_axes(b, call, call.input(0)?, Reduce::Max),
        "ReduceSumSquare" => sum_of_squares,
        "ReduceL2" => |b, call| sum_of_squares(b, call).and_then(|sum| root(b, &sum)),
        "ArgMax" => |b, call| over_axes(b, call, call.input(0)?, Reduce::ArgMax),
        "ArgMin" => |b, call| {
            let negated = b.pair(Some(Pair::Multiply), call.input(0)?, &Value::scalar(-1.0))?;
            over_axes(b, call, &negated, Reduce::ArgMax)
        },
        "GlobalAveragePool" => |b, call| over_places(b, call.input(0)?, Reduce::Mean),
        "GlobalMaxPool" => |b, call| over_places(b, call.input(0)?, Reduce::Max),
        _ => return None,
    })
}

pub fn root(builder: &mut Builder, value: &Value) -> Result<Value> {
    builder.function(
        value,
        Function::smooth(f64::sqrt, |x| if x > 0.0 { 0.5 / x.sqrt() } else { 0.0 }),
    )
}

fn sum_of_squares(builder: &mut Builder, call: &Call) -> Result<Value> {
    let squares = builder.pair(Some(Pair::Multiply), call.input(0)?, call.input(0)?)?;
    over_axes(builder, call, &squares, Reduce::Sum)
}

fn over_places(builder: &mut Builder, value: &Value, how: Reduce) -> Result<Value> {
    reduce(builder, value, &(2..value.shape.len()).collect::<Vec<_>>(), how)
}

fn over_axes(builder: &mut Builder, call: &Call, value: &Value, how: Reduce) -> Result<Value> {
    if call.node.int("select_last_index", 0) != 0 {
        return Err(variant("select_last_index"));
    }
    let named = if how == Reduce::ArgMax {
        vec![call.node.int("axis", 0)]
    } else {
        call.moved_ints("axes", 1)?
    };
    let mut axes: Vec<usize> = named.iter().map(|&axis| value.axis(axis)).collect::<Result<_>>()?;
    if axes.is_empty() && call.node.int("noop_with_empty_axes", 0) == 0 {
        axes.extend(0..value.shape.len());
    }
    let kept = reduce(builder, value, &axes, how)?;
    let stays = |axis: &usize| call.node.int("keepdims", 1) != 0 || !axes.contains(axis);
    kept.reshaped(
        &(0..kept.shape.len()).filter(stays).map(|axis| kept.shape[axis]).collect::<Vec<_>>(),
    )
}

/// The reduced axes stay, with size 1.
pub fn reduce(builder: &mut Builder, value: &Value, axes: &[usize], how: Reduce) -> Result<Value> {
    need(value.len() > 0)?;
    let all = || 0..value.shape.len();
    let (gone, kept): (Vec<usize>, Vec<usize>) = all().partition(|axis| axes.contains(axis));
    let shape: Vec<usize> =
        all().map(|axis| if axes.contains(&axis) { 1 } else { value.shape[axis] }).collect();
    let groups: usize = shape.iter().product();
    let count = value.len() / groups;
    let by_group = || value.transposed(&[&kept[..], &gone].concat())?.reshaped(&[groups, count]);
    let node = match how {
        Reduce::ArgMax => {
            let input = builder.node(&by_group()?, &[value.len()])?;
            builder.push(Op::custom(ArgMax { groups }), &[input])?
        }
        Reduce::Sum => return builder.dense(&by_group()?, vec![0.0], |_, _| 1.0)?.reshaped(&shape),
        Reduce::Mean | Reduce::Max => {
            // As an image whose channels are the groups, which a feature map is already.
            let width = gone.last().map_or(1, |&axis| value.shape[axis]);
            let image = value.transposed(&[&gone[..], &kept].concat())?;
            let input = builder.node(&image, &[count / width, width, groups])?;
            let window = Window { height: count / width, width, stride: 1, padding: 0 };
            builder.push(
                if how == Reduce::Max { Op::MaxPool(window) } else { Op::GlobalAveragePool },
                &[input],
            )?
        }
    };
    Ok(Value { whole: how == Reduce::ArgMax, ..Value::of_node(node, &shape) })
}

//! Matrix products, norms, softmax, and scikit-learn's linear models.

use super::super::builder::Builder;
use super::super::output::{is_normalised, two_sided};
use super::super::value::{Value, misfit, need, size};
use super::numbers::activate;
use super::reduction::{Reduce, reduce, root};
use super::{Call, Operator, variant};
use crate::Result;
use crate::graph::Op;
use crate::graph::layer::{Function, Pair};
use crate::kernel::activation::Activation;
use crate::kernel::norm::LayerNorm;

pub fn find(op: &str) -> Option<Operator> {
    Some(match op {
        "Gemm" => gemm,
        "MatMul" => |b, call| {
            let (value, weights) = (call.input(0)?, call.input(1)?);
            if let [depth] = weights.shape[..] {
                let sums = product(b, value, &weights.reshaped(&[depth, 1])?, false, 1.0)?;
                return sums.reshaped(&sums.shape[..sums.shape.len() - 1]);
            }
            product(b, value, weights, false, 1.0)
        },
        "BatchNormalization" => batch_norm,
        "LayerNormalization" => layer_norm,
        "Softmax" | "LogSoftmax" => softmax,
        _ => return None,
    })
}

pub fn find_linear(op: &str) -> Option<Operator> {
    Some(match op {
        "LinearRegressor" => |b, call| {
            let scores = linear(b, call, call.node.int("targets", 1) as usize)?;
            post_transform(b, call, &scores)
        },
        "LinearClassifier" => linear_classifier,
        "Normalizer" => normalise,
        _ => return None,
    })
}

fn product(
    builder: &mut Builder,
    value: &Value,
    weights: &Value,
    flipped: bool,
    gain: f32,
) -> Result<Value> {
    let floats = weights.floats()?;
    let [rows, columns] = weights.shape[..] else {
        return Err(variant("a stack of weight matrices"));
    };
    let ([depth, width], [down, across]) =
        if flipped { ([columns, rows], [1, columns]) } else { ([rows, columns], [columns, 1]) };
    need(value.shape.last() == Some(&depth))?;
    builder.dense(value, vec![0.0; width], |input, output| {
        gain * floats[input * down + output * across]
    })
}

fn gemm(builder: &mut Builder, call: &Call) -> Result<Value> {
    let (node, value) = (call.node, call.input(0)?);
    let value = if node.int("transA", 0) != 0 { value.transposed(&[1, 0])? } else { value.clone() };
    let sums = product(
        builder,
        &value,
        call.input(1)?,
        node.int("transB", 0) != 0,
        node.float("alpha", 1.0) as f32,
    )?;
    let Some(bias) = call.optional(2) else { return Ok(sums) };
    let bias = builder.pair(Some(Pair::Multiply), bias, &Value::scalar(node.float("beta", 1.0)))?;
    builder.pair(None, &sums, &bias)
}

fn batch_norm(builder: &mut Builder, call: &Call) -> Result<Value> {
    if call.node.int("training_mode", 0) != 0 {
        return Err(variant("training mode (call model.eval() first)"));
    }
    let value = call.input(0)?;
    let channels = value.shape[value.axis(1)?];
    let part = |at| call.input(at)?.reshaped(&[channels])?.floats();
    let (gain, bias, mean, variance) = (part(1)?, part(2)?, part(3)?, part(4)?);
    let epsilon = call.node.float("epsilon", 1e-5);
    let scale = |at: usize| f64::from(gain[at]) / (f64::from(variance[at]) + epsilon).sqrt();
    let shift = |at: usize| f64::from(bias[at]) - f64::from(mean[at]) * scale(at);
    let shape = [vec![channels], vec![1; value.shape.len() - 2]].concat();
    let per_channel =
        |of: &dyn Fn(usize) -> f64| Value::list((0..channels).map(of), false).reshaped(&shape);
    builder.affine(value, &per_channel(&scale)?, &per_channel(&shift)?)
}

fn layer_norm(builder: &mut Builder, call: &Call) -> Result<Value> {
    let value = call.input(0)?;
    let (rows, within) = value.shape.split_at(value.axis(call.node.int("axis", -1))?);
    let spread = |value: &Value| value.expanded(within)?.floats().map(|floats| floats.to_vec());
    let (gain, shift) =
        (spread(call.input(1)?)?, spread(call.optional(2).unwrap_or(&Value::scalar(0.0)))?);
    let flat = value.reshaped(&[rows.iter().product(), gain.len()])?;
    let norm = LayerNorm { gain, shift, epsilon: call.node.float("epsilon", 1e-5) as f32 };
    builder.along_rows(Op::LayerNorm(norm), &flat)?.reshaped(&value.shape)
}

fn softmax(builder: &mut Builder, call: &Call) -> Result<Value> {
    let value = call.input(0)?;
    let axis = value.axis(call.node.int("axis", if call.opset < 13 { 1 } else { -1 }))?;
    // Before opset 13 it runs over every axis from this one on.
    let inner = if call.opset < 13 { 1 } else { value.stride(axis) };
    need(value.len() > 0)?;
    let outer = value.shape[..axis].iter().product();
    let logits =
        value.reshaped(&[outer, value.len() / outer / inner, inner])?.transposed(&[0, 2, 1])?;
    let mut result = builder.along_rows(Op::Softmax, &logits)?;
    if call.node.op == "LogSoftmax" {
        result = builder.function(&result, Function::smooth(f64::ln, f64::recip))?;
        builder.log_softmaxes.push((builder.graph.output(), logits));
    }
    result.transposed(&[0, 2, 1])?.reshaped(&value.shape)
}

fn linear(builder: &mut Builder, call: &Call, outputs: usize) -> Result<Value> {
    let (value, weights) = (call.input(0)?.rows()?, call.required("coefficients")?);
    // Some published files list more coefficients than their input needs. ONNX Runtime reads the
    // first ones, and its scores are those of production.
    let used = size(&[outputs, value.shape[1]])?;
    need(weights.shape.len() == 1 && used <= weights.len())?;
    let weights = weights.taken(0, 0..used)?;
    let sums = product(builder, &value, &weights.reshaped(&[outputs, value.shape[1]])?, true, 1.0)?;
    builder.pair(None, &sums, &call.attribute("intercepts")?.unwrap_or(Value::scalar(0.0)))
}

fn linear_classifier(builder: &mut Builder, call: &Call) -> Result<Value> {
    let weights = call.required("coefficients")?.floats()?;
    let intercepts =
        call.attribute("intercepts")?.map(|it| it.floats()).transpose()?.unwrap_or_default();
    let outputs = match intercepts.len() {
        0 => weights.len().checked_div(call.input(0)?.rows()?.shape[1]).ok_or_else(misfit)?,
        count => count,
    };
    let mirrored = |all: &[f32]| all.iter().zip(&all[all.len() / 2..]).all(|(a, b)| *a == -b);
    let scores = linear(builder, call, outputs)?;
    if outputs == 1 || (outputs == 2 && mirrored(&weights) && mirrored(&intercepts)) {
        return two_classes(builder, call, &scores.taken(scores.axis(1)?, [outputs - 1])?, false);
    }
    post_transform(builder, call, &scores)
}

/// A classifier's two columns from the score of the second, which `is_share` if it is a vote.
pub(super) fn two_classes(
    builder: &mut Builder,
    call: &Call,
    score: &Value,
    is_share: bool,
) -> Result<Value> {
    match call.node.text("post_transform", "NONE") {
        "LOGISTIC" => {
            let chance = activate(builder, score, Activation::Sigmoid)?;
            two_sided(builder, &chance, 1.0)
        }
        _ => {
            let both = two_sided(builder, score, is_share.into())?;
            post_transform(builder, call, &both)
        }
    }
}

pub(super) fn post_transform(builder: &mut Builder, call: &Call, scores: &Value) -> Result<Value> {
    match call.node.text("post_transform", "NONE") {
        "NONE" => Ok(scores.clone()),
        "LOGISTIC" => activate(builder, scores, Activation::Sigmoid),
        "SOFTMAX" => builder.along_rows(Op::Softmax, scores),
        other => Err(variant(format!("the transform {other}"))),
    }
}

fn normalise(builder: &mut Builder, call: &Call) -> Result<Value> {
    let value = call.input(0)?.rows()?;
    let norm = match call.node.text("norm", "MAX") {
        "L1" if is_normalised(builder, &value) => return Ok(value),
        "L1" => {
            let sizes = builder.function(&value, Function::smooth(f64::abs, f64::signum))?;
            reduce(builder, &sizes, &[1], Reduce::Sum)?
        }
        "L2" => {
            let squares = builder.pair(Some(Pair::Multiply), &value, &value)?;
            let sum = reduce(builder, &squares, &[1], Reduce::Sum)?;
            root(builder, &sum)?
        }
        _ => reduce(builder, &value, &[1], Reduce::Max)?,
    };
    // A row whose norm is zero stays as it is.
    let divisor = Function::smooth(|x| if x == 0.0 { 1.0 } else { x }, |_| 1.0);
    let norm = builder.function(&norm, divisor)?;
    builder.pair(Some(Pair::Divide), &value, &norm)
}

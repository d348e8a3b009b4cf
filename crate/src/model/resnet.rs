//! ResNets of basic blocks, under the weight names of timm and torchvision.

use super::weights::{Fold, Weights};
use crate::Result;
use crate::graph::{Graph, Op};
use crate::kernel::activation::Activation;
use crate::kernel::window::Window;

const BATCH_NORM_EPSILON: f32 = 1e-5;
const RELU: Op = Op::Activation(Activation::Relu);

pub fn append(mut graph: Graph, blocks: &[usize], weights: &mut Weights) -> Result<Graph> {
    graph.then("", conv_norm(weights, "conv1", "bn1", [2, 3])?)?;
    graph.then("conv1.relu", RELU)?;
    graph.then("conv1.pool", Op::MaxPool(Window { height: 3, width: 3, stride: 2, padding: 1 }))?;
    for (stage, &count) in (1..).zip(blocks) {
        for index in 0..count {
            let block = format!("layer{stage}.{index}");
            let stride = if stage > 1 && index == 0 { 2 } else { 1 };
            let mut shortcut = graph.output();
            let projected = weights.has(&format!("{block}.downsample.0.weight"));
            let mut layer = |conv, norm, geometry| {
                conv_norm(weights, &format!("{block}.{conv}"), &format!("{block}.{norm}"), geometry)
            };
            graph.then("", layer("conv1", "bn1", [stride, 1])?)?;
            graph.then("", RELU)?;
            let branch = graph.then("", layer("conv2", "bn2", [1, 1])?)?;
            if projected {
                let projection = layer("downsample.0", "downsample.1", [stride, 0])?;
                shortcut = graph.push("", projection, &[shortcut])?;
            }
            graph.push("", Op::Add, &[branch, shortcut])?;
            graph.then(&block, RELU)?;
        }
    }
    graph.then("pool", Op::GlobalAveragePool)?;
    graph.then("fc", Op::Dense(weights.take_dense("fc")?))?;
    Ok(graph)
}

/// A convolution with its batch norm folded in. `geometry` is the stride and the padding.
fn conv_norm(weights: &mut Weights, conv: &str, norm: &str, geometry: [usize; 2]) -> Result<Op> {
    let (linear, window) = weights.take_conv(conv, geometry, |weights, channels| {
        let mut take = |name| weights.take_vector(&format!("{norm}.{name}"), channels);
        let (mut scale, mut shift) = (take("weight")?, take("bias")?);
        let (mean, variance) = (take("running_mean")?, take("running_var")?);
        for channel in 0..channels {
            scale[channel] /= (variance[channel] + BATCH_NORM_EPSILON).sqrt();
            shift[channel] -= mean[channel] * scale[channel];
        }
        Ok(Fold { scale, shift })
    })?;
    Ok(Op::Conv(linear, window))
}

//! Networks that are a plain list of layers: MLPs, small CNNs and classifier heads.

use super::weights::{Fold, Weights};
use crate::Result;
use crate::graph::{Graph, Op};
use crate::kernel::activation::Activation;
use crate::kernel::window::Window;
use crate::schema::Layer;

pub fn append(mut graph: Graph, layers: &[Layer], weights: &mut Weights) -> Result<Graph> {
    // A layer without weights is named after the last one that had some.
    let mut stem = "input";
    for layer in layers {
        let (suffix, op) = match layer {
            Layer::Dense { name } => {
                stem = name;
                let mut pixels = 1;
                if let [_, height, width, _] = graph.nodes[graph.output()].shape[..] {
                    pixels = height * width;
                    graph.then("", Op::Flatten)?;
                }
                ("", Op::Dense(weights.take_dense_over(name, pixels)?))
            }
            Layer::Conv { name, stride, padding } => {
                stem = name;
                let unchanged = |_: &mut Weights, channels| {
                    Ok(Fold { scale: vec![1.0; channels], shift: vec![0.0; channels] })
                };
                let (linear, window) = weights.take_conv(name, [*stride, *padding], unchanged)?;
                ("", Op::Conv(linear, window))
            }
            &Layer::MaxPool { size, stride, padding } => {
                (".pool", Op::MaxPool(Window { height: size, width: size, stride, padding }))
            }
            Layer::GlobalAveragePool => (".average", Op::GlobalAveragePool),
            Layer::Relu => (".relu", Op::Activation(Activation::Relu)),
            Layer::Gelu => (".gelu", Op::Activation(Activation::Gelu)),
            Layer::Tanh => (".tanh", Op::Activation(Activation::Tanh)),
            Layer::Sigmoid => (".sigmoid", Op::Activation(Activation::Sigmoid)),
        };
        graph.then(&format!("{stem}{suffix}"), op)?;
    }
    Ok(graph)
}

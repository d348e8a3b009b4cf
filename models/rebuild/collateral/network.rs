//! The small CNN, in a form that candle can train.
//!
//! candle's max-pool has a wrong gradient and its convolution a slow one. So images are kept with
//! channels last, a convolution is a dense layer on each pixel's patch, and pooling gathers the
//! largest pixel of each window.

use candle_core::{DType, Device, Tensor};
use rushlight::Result;
use rushlight::model::train::{Trainable, Weights, dense};
use rushlight::schema::Layer;

#[derive(Clone, Copy)]
struct Convolution {
    name: &'static str,
    filters: usize,
    kernel: usize,
    stride: usize,
    /// Whether 2×2 max pooling follows.
    pooled: bool,
}

impl Convolution {
    fn padding(self) -> usize {
        (self.kernel - self.stride) / 2
    }
}

/// The last map is 16×16 and each of its cells sees 14 pixels across, so that Grad-CAM can point at
/// a hole in a roof. With a wider view, cells learn to fire beside the damage.
const CONVOLUTIONS: [Convolution; 3] = [
    Convolution { name: "conv1", filters: 16, kernel: 4, stride: 2, pooled: true },
    Convolution { name: "conv2", filters: 32, kernel: 3, stride: 1, pooled: false },
    Convolution { name: "conv3", filters: 32, kernel: 1, stride: 1, pooled: false },
];
const CLASSIFIER: &str = "fc";
/// Damage covers a few of the 256 averaged cells, too faint a signal to learn from, so the averages
/// are multiplied by this in training.
const GAIN: f64 = 16.0;

/// Reads square images, `[case, y, x, channel]`, whose side is a multiple of 4.
pub struct Cnn;

impl Cnn {
    /// The network as a manifest describes it.
    pub fn layers() -> Vec<Layer> {
        let mut layers = Vec::new();
        for layer @ Convolution { name, stride, pooled, .. } in CONVOLUTIONS {
            layers.push(Layer::Conv { name: name.into(), stride, padding: layer.padding() });
            layers.push(Layer::Relu);
            layers.extend(pooled.then_some(Layer::MaxPool { size: 2, stride: 2, padding: 0 }));
        }
        layers.extend([Layer::GlobalAveragePool, Layer::Dense { name: CLASSIFIER.into() }]);
        layers
    }

    /// The weights for `layers`, which have no gain of their own.
    pub fn export(mut weights: Weights) -> Result<Weights> {
        let key = format!("{CLASSIFIER}.weight");
        let with_gain = (&weights[&key] * GAIN)?;
        weights.insert(key, with_gain);
        Ok(weights)
    }
}

impl Trainable for Cnn {
    fn shapes(&self) -> Vec<(String, Vec<usize>)> {
        let (mut shapes, mut channels) = (Vec::new(), 3);
        for Convolution { name, filters, kernel, .. } in CONVOLUTIONS {
            shapes.push((name.into(), vec![filters, channels, kernel, kernel]));
            channels = filters;
        }
        shapes.push((CLASSIFIER.into(), vec![1, channels]));
        shapes
    }

    fn logits(&self, weights: &Weights, inputs: &Tensor) -> Result<Tensor> {
        let (cases, mut side, ..) = inputs.dims4()?;
        let mut weights = weights.clone();
        let mut pixels = inputs.flatten_to(2)?;
        for layer @ Convolution { name, stride, pooled, .. } in CONVOLUTIONS {
            let key = format!("{name}.weight");
            let channels_last = weights[&key].permute((0, 2, 3, 1))?;
            weights.insert(key, channels_last);
            pixels = dense(&weights, name, &patches(&pixels, side, layer)?)?;
            side /= stride;
            if pooled {
                pixels = max_pool(&pixels, side)?;
                side /= 2;
            }
            // After pooling it gives the same result as before, for a quarter of the work.
            pixels = pixels.relu()?;
        }
        let averages = (pixels.reshape((cases, side * side, ()))?.mean(1)? * GAIN)?;
        Ok(dense(&weights, CLASSIFIER, &averages)?.squeeze(1)?)
    }
}

/// For each place of the kernel, the rows of `pixels` under it side by side, zero past the edge.
fn patches(pixels: &Tensor, side: usize, layer: Convolution) -> Result<Tensor> {
    let count = pixels.dim(0)?;
    let window = |at: usize| (at..at + layer.kernel).map(|at| at.wrapping_sub(layer.padding()));
    let mut neighbours = Vec::new();
    for line in (0..count / side).step_by(layer.stride) {
        let image = line / side * side * side;
        for column in (0..side).step_by(layer.stride) {
            for y in window(line % side) {
                let row = |x| if x < side && y < side { image + y * side + x } else { count };
                neighbours.extend(window(column).map(|x| row(x) as u32));
            }
        }
    }
    let with_zero_row = pixels.pad_with_zeros(0, 0, 1)?;
    let neighbours = Tensor::new(neighbours, &Device::Cpu)?;
    Ok(with_zero_row.index_select(&neighbours, 0)?.reshape((count / layer.stride.pow(2), ()))?)
}

fn max_pool(pixels: &Tensor, side: usize) -> Result<Tensor> {
    let (count, channels) = pixels.dims2()?;
    let flat = pixels.flatten_all()?;
    let values = flat.to_dtype(DType::F32)?.to_vec1::<f32>()?;
    let mut winners = Vec::with_capacity(values.len() / 4);
    for corner in (0..count).step_by(2).filter(|pixel| (pixel / side).is_multiple_of(2)) {
        for channel in 0..channels {
            let [first, others @ ..] =
                [0, 1, side, side + 1].map(|step| (corner + step) * channels + channel);
            let larger =
                |best: usize, next: usize| if values[next] > values[best] { next } else { best };
            winners.push(others.into_iter().fold(first, larger) as u32);
        }
    }
    Ok(flat.gather(&Tensor::new(winners, &Device::Cpu)?, 0)?.reshape(((), channels))?)
}

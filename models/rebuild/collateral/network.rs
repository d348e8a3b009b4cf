//! The small CNN, in a form that candle can train.
//!
//! candle's max-pool has a wrong gradient and its convolution a slow one. So images are kept with
//! channels last, a convolution is a dense layer on each pixel's patch, and pooling gathers the
//! largest pixel of each window.

use candle_core::{Device, Tensor};
use rushlight::Result;
use rushlight::model::train::{Trainable, Weights, dense};
use rushlight::schema::Layer;

/// Name, filters, kernel size, and whether 2×2 pooling follows. The 1×1 convolution at 16×16 gives
/// Grad-CAM a map fine enough to point at a hole in a roof.
const CONVOLUTIONS: [(&str, usize, usize, bool); 4] = [
    ("conv1", 12, 3, true),
    ("conv2", 16, 3, true),
    ("conv3", 24, 3, false),
    ("conv4", 24, 1, false),
];
const CLASSIFIER: &str = "fc";

/// Reads square images, `[case, y, x, channel]`, whose side is a multiple of 4.
pub struct Cnn;

impl Cnn {
    /// The network as a manifest describes it.
    pub fn layers() -> Vec<Layer> {
        let mut layers = Vec::new();
        for (name, _, kernel, pooled) in CONVOLUTIONS {
            layers.push(Layer::Conv { name: name.into(), stride: 1, padding: kernel / 2 });
            layers.push(Layer::Relu);
            layers.extend(pooled.then_some(Layer::MaxPool { size: 2, stride: 2, padding: 0 }));
        }
        layers.extend([Layer::GlobalAveragePool, Layer::Dense { name: CLASSIFIER.into() }]);
        layers
    }
}

impl Trainable for Cnn {
    fn shapes(&self) -> Vec<(String, Vec<usize>)> {
        let (mut shapes, mut channels) = (Vec::new(), 3);
        for (name, filters, kernel, _) in CONVOLUTIONS {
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
        for (name, _, kernel, pooled) in CONVOLUTIONS {
            let key = format!("{name}.weight");
            let channels_last = weights[&key].permute((0, 2, 3, 1))?;
            weights.insert(key, channels_last);
            pixels = dense(&weights, name, &patches(&pixels, side, kernel)?)?;
            if pooled {
                pixels = max_pool(&pixels, side)?;
                side /= 2;
            }
            // After pooling it gives the same result as before, for a quarter of the work.
            pixels = pixels.relu()?;
        }
        let averages = pixels.reshape((cases, side * side, ()))?.mean(1)?;
        Ok(dense(&weights, CLASSIFIER, &averages)?.squeeze(1)?)
    }
}

/// For each row of `pixels`, its `kernel`×`kernel` neighbours side by side, zero past the edge.
fn patches(pixels: &Tensor, side: usize, kernel: usize) -> Result<Tensor> {
    let count = pixels.dim(0)?;
    let mut neighbours = Vec::with_capacity(count * kernel * kernel);
    for pixel in 0..count {
        let (x, y) = (pixel % side, pixel / side % side);
        let image = pixel - y * side - x;
        for y in (y..y + kernel).map(|y| y.wrapping_sub(kernel / 2)) {
            for x in (x..x + kernel).map(|x| x.wrapping_sub(kernel / 2)) {
                neighbours
                    .push(if x < side && y < side { image + y * side + x } else { count } as u32);
            }
        }
    }
    let with_zero_row = pixels.pad_with_zeros(0, 0, 1)?;
    let neighbours = Tensor::new(neighbours, &Device::Cpu)?;
    Ok(with_zero_row.index_select(&neighbours, 0)?.reshape((count, ()))?)
}

fn max_pool(pixels: &Tensor, side: usize) -> Result<Tensor> {
    let (count, channels) = pixels.dims2()?;
    let flat = pixels.flatten_all()?;
    let values = flat.to_dtype(candle_core::DType::F32)?.to_vec1::<f32>()?;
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

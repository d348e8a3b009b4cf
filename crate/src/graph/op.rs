//! The kinds of layer, their shapes and their forward computation.

use std::sync::{Arc, OnceLock};

use candle_core::Tensor;

use super::Keep;
use super::layer::Layer;
use crate::Result;
use crate::kernel::activation::Activation;
use crate::kernel::attention::Heads;
use crate::kernel::norm::{LayerNorm, softmax};
use crate::kernel::window::{Slide, Window};
use crate::kernel::{Packed, Winograd, apply, apply_in_place, floats, tensor};

/// Weights and a bias, packed for the kernel.
pub struct Linear {
    pub weights: Packed,
    pub bias: Vec<f32>,
    transposed: OnceLock<Packed>,
    winograd: OnceLock<Option<Winograd>>,
}

impl Linear {
    pub fn new(weights: Packed, bias: Vec<f32>) -> Self {
        Self { weights, bias, transposed: OnceLock::new(), winograd: OnceLock::new() }
    }

    pub fn duplicate(&self) -> Self {
        Self::new(self.weights.map(|weight| weight), self.bias.clone())
    }

    /// Packed on the first backward pass, so methods without gradients never pay for it.
    pub fn transposed(&self) -> &Packed {
        self.transposed.get_or_init(|| self.weights.transposed())
    }
}

/// Images are `[batch, height, width, channels]` and texts `[batch, tokens, width]`.
pub enum Op {
    Input,
    /// On the last dimension.
    Dense(Linear),
    Conv(Linear, Window),
    MaxPool(Window),
    GlobalAveragePool,
    /// A case's values as one row, in the order in which they lie.
    Flatten,
    Activation(Activation),
    /// x × scale + shift, along the last dimension.
    Affine {
        scale: Vec<f32>,
        shift: Vec<f32>,
    },
    Add,
    /// Adds row t of this table to token t.
    Positions(Vec<f32>),
    LayerNorm(LayerNorm),
    Softmax,
    /// Queries and keys to scaled scores.
    Scores {
        heads: usize,
    },
    /// Probabilities and values to the attended vectors.
    Attend {
        heads: usize,
    },
    /// Keeps the first token alone.
    FirstToken,
    Custom(Arc<dyn Layer>),
}

/// For shapes that [`Op::shape`] has accepted.
pub(super) fn slide(window: Window, input: &[usize]) -> Slide {
    window.over(input).expect("the window fitted when the graph was built")
}

impl Op {
    /// None where the inputs do not fit.
    pub(super) fn shape(&self, inputs: &[&[usize]]) -> Option<Vec<usize>> {
        let input = inputs[0];
        let (&last, leading) = input.split_last()?;
        let fits = |holds: bool| holds.then(|| input.to_vec());
        match self {
            Self::Input | Self::Activation(_) | Self::Softmax => fits(true),
            Self::Affine { scale, .. } => fits(scale.len() == last),
            Self::LayerNorm(norm) => fits(norm.gain.len() == last && norm.shift.len() == last),
            Self::Add => fits(input == inputs[1]),
            Self::Positions(table) => fits(input[1] * last <= table.len()),
            Self::Dense(linear) => {
                (linear.weights.depth == last).then(|| [leading, &[linear.weights.width]].concat())
            }
            Self::Conv(linear, window) => {
                let slide = window.over(input)?;
                (linear.weights.depth == window.height * window.width * last)
                    .then(|| vec![input[0], slide.height, slide.width, linear.weights.width])
            }
            Self::MaxPool(window) => {
                window.over(input).map(|slide| vec![input[0], slide.height, slide.width, last])
            }
            Self::GlobalAveragePool => (input.len() == 4).then(|| vec![input[0], last]),
            Self::Flatten => Some(vec![input[0], input[1..].iter().product()]),
            Self::Scores { heads } => (last.checked_rem(*heads)? == 0 && inputs[1][2] == last)
                .then(|| vec![input[0], *heads, input[1], inputs[1][1]]),
            Self::Attend { heads } => {
                inputs[1][2].is_multiple_of(*heads).then(|| vec![input[0], input[2], inputs[1][2]])
            }
            Self::Custom(layer) => {
                Some([&input[..1], layer.shape().unwrap_or(&input[1..])].concat())
            }
            Self::FirstToken => Some(vec![input[0], 1, last]),
        }
    }

    /// The geometry of [`Self::Scores`] or [`Self::Attend`].
    pub(super) fn heads(&self, first: &[usize], second: &[usize]) -> Heads {
        let (heads, queries) = match *self {
            Self::Scores { heads } => (heads, first[1]),
            Self::Attend { heads } => (heads, first[2]),
            _ => unreachable!("only attention has heads"),
        };
        Heads { batch: first[0], heads, queries, keys: second[1], width: second[2] }
    }

    /// Roughly, multiplications per output.
    pub(super) fn cost(&self) -> f64 {
        match self {
            Self::Dense(linear) | Self::Conv(linear, _) => linear.weights.depth as f64,
            Self::Custom(layer) => layer.cost(),
            _ => 8.0,
        }
    }

    /// The convolution or the pooling of `images`.
    pub(super) fn slide(&self, slide: &Slide, images: &[f32], keep: Keep) -> Vec<f32> {
        let Self::Conv(linear, _) = self else { return slide.max_pool(images) };
        // Its rounding would turn exact zeros and ties, which gradients hinge on, into noise.
        let quicker = (keep == Keep::Nothing && !linear.bias.is_empty())
            .then(|| linear.winograd.get_or_init(|| slide.winograd(&linear.weights)));
        match quicker {
            Some(Some(weights)) => slide.convolve_by(images, weights, &linear.bias),
            _ => slide.convolve(images, &linear.weights, &linear.bias),
        }
    }

    /// `spare` says that nothing else will read the first input, so it may be overwritten.
    pub(super) fn forward(
        &self,
        inputs: &[&Tensor],
        shape: &[usize],
        spare: bool,
        keep: Keep,
    ) -> Result<Tensor> {
        let input = inputs[0];
        let (dims, width) = (input.dims(), shape[shape.len() - 1]);
        let per_case = input.elem_count() / dims[0];
        let fresh = |kernel: &dyn Fn(&[f32]) -> Vec<f32>| apply(input, shape, kernel);
        let in_place = |kernel: &dyn Fn(&mut [f32])| {
            let target = if spare { input.clone() } else { fresh(&<[f32]>::to_vec)? };
            apply_in_place(&target, kernel).map(|()| target)
        };
        match self {
            Self::Input => unreachable!("the input is given, not computed"),
            Self::Dense(linear) => fresh(&|x| linear.weights.times(x, &linear.bias)),
            Self::Conv(_, window) | Self::MaxPool(window) => {
                fresh(&|x| self.slide(&slide(*window, dims), x, keep))
            }
            Self::GlobalAveragePool => fresh(&|x| {
                // In f32, the equal pixels of a flat image would all round the same way.
                let mut sums = vec![0.0; dims[0] * width];
                for (sums, case) in sums.chunks_exact_mut(width).zip(x.chunks_exact(per_case)) {
                    for pixel in case.chunks_exact(width) {
                        sums.iter_mut().zip(pixel).for_each(|(sum, &x)| *sum += f64::from(x));
                    }
                }
                sums.iter().map(|sum: &f64| (sum / (per_case / width) as f64) as f32).collect()
            }),
            Self::Flatten => fresh(&<[f32]>::to_vec),
            Self::Activation(activation) => in_place(&|x| activation.apply(x)),
            Self::Affine { scale, shift } => in_place(&|x| {
                for row in x.chunks_exact_mut(width) {
                    for ((value, scale), shift) in row.iter_mut().zip(scale).zip(shift) {
                        *value = *value * scale + shift;
                    }
                }
            }),
            Self::Add => in_place(&|x| add_to(x, &floats(inputs[1]))),
            Self::Positions(table) => {
                in_place(&|x| x.chunks_exact_mut(per_case).for_each(|case| add_to(case, table)))
            }
            Self::LayerNorm(norm) => in_place(&|x| norm.apply(x)),
            Self::Softmax => in_place(&|x| softmax(x, width)),
            Self::Scores { .. } => {
                let heads = self.heads(dims, inputs[1].dims());
                fresh(&|queries| heads.compare(queries, &floats(inputs[1]), heads.scale()))
            }
            Self::Attend { .. } => {
                let heads = self.heads(dims, inputs[1].dims());
                fresh(&|weights| heads.gather(weights, &floats(inputs[1]), 1.0))
            }
            Self::Custom(layer) => {
                let lent: Vec<_> = inputs.iter().map(|input| floats(input)).collect();
                tensor(layer.forward(&slices(&lent), dims[0]), shape)
            }
            Self::FirstToken => fresh(&|x| {
                x.chunks_exact(per_case).flat_map(|case| &case[..width]).copied().collect()
            }),
        }
    }
}

pub(super) fn slices(lent: &[impl std::ops::Deref<Target = [f32]>]) -> Vec<&[f32]> {
    lent.iter().map(|values| &**values).collect()
}

pub(super) fn add_to(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// `function` of each pair.
pub(super) fn zip_with(a: &[f32], b: &[f32], function: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    a.iter().zip(b).map(|(&a, &b)| function(a, b)).collect()
}

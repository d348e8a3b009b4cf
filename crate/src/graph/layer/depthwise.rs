//! A convolution of each channel by itself, on an image that is padded already.

use super::{Inputs, Layer};

pub struct Depthwise {
    /// Height, width and channels.
    pub input: [usize; 3],
    pub output: [usize; 3],
    pub strides: [usize; 2],
    /// Each tap's offset down and across, and its weight for every channel.
    pub taps: Vec<([usize; 2], Vec<f32>)>,
}

impl Depthwise {
    /// Visits each tap of each output pixel, with where the pixels out and in start.
    #[inline(always)]
    fn each_tap(&self, batch: usize, mut visit: impl FnMut(usize, usize, &[f32])) {
        let ([height, width, channels], [lines, columns, _]) = (self.input, self.output);
        for line in 0..batch * lines {
            let top = line / lines * height + line % lines * self.strides[0];
            for column in 0..columns {
                for ([down, across], weights) in &self.taps {
                    let pixel = (top + down) * width + column * self.strides[1] + across;
                    visit((line * columns + column) * channels, pixel * channels, weights);
                }
            }
        }
    }
}

#[inline(always)]
fn add_products(sums: &mut [f32], values: &[f32], weights: &[f32]) {
    sums.iter_mut().zip(values).zip(weights).for_each(|((sum, x), weight)| *sum += x * weight);
}

impl Layer for Depthwise {
    fn shape(&self) -> Option<&[usize]> {
        Some(&self.output)
    }

    fn forward(&self, inputs: Inputs, batch: usize) -> Vec<f32> {
        let mut output = vec![0.0; batch * self.output.iter().product::<usize>()];
        self.each_tap(batch, |to, from, by| {
            add_products(&mut output[to..], &inputs[0][from..], by)
        });
        output
    }

    fn backward(&self, upstream: &[f32], inputs: Inputs, _: Inputs, batch: usize) -> Vec<Vec<f32>> {
        let mut message = vec![0.0; inputs[0].len()];
        self.each_tap(batch, |to, from, by| {
            add_products(&mut message[from..], &upstream[to..], by)
        });
        vec![message]
    }

    fn cost(&self) -> f64 {
        4.0 * self.taps.len() as f64
    }
}

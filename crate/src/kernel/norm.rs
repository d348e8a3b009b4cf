//! Layer normalisation and softmax over rows, forward and backward.

use fearless_simd::{Level, dispatch, prelude::*};

use super::lanes::{exponential, map, sum, sum_pairs};

#[derive(Clone)]
pub struct LayerNorm {
    pub gain: Vec<f32>,
    pub shift: Vec<f32>,
    pub epsilon: f32,
}

impl LayerNorm {
    /// Centres a row and returns the inverse of its standard deviation.
    fn centre(&self, row: &mut [f32]) -> f32 {
        let count = row.len() as f32;
        let mean = sum(row) / count;
        row.iter_mut().for_each(|value| *value -= mean);
        (sum_pairs(row, row, |a, b| a * b) / count + self.epsilon).sqrt().recip()
    }

    pub fn apply(&self, values: &mut [f32]) {
        for row in values.chunks_exact_mut(self.gain.len()) {
            let scale = self.centre(row);
            for ((value, gain), shift) in row.iter_mut().zip(&self.gain).zip(&self.shift) {
                *value = *value * scale * gain + shift;
            }
        }
    }

    /// DeepLIFT's multipliers between inputs `a` and `b`: centring, square, inverse root and
    /// product, with the midpoint rule for products. Where `a` is `b` this is the gradient.
    pub fn backward(&self, upstream: &[f32], a: &[f32], b: &[f32]) -> Vec<f32> {
        let width = self.gain.len();
        let mut output = upstream.to_vec();
        let (mut centred_a, mut centred_b) = (vec![0.0; width], vec![0.0; width]);
        let inputs = a.chunks_exact(width).zip(b.chunks_exact(width));
        for (row, (a, b)) in output.chunks_exact_mut(width).zip(inputs) {
            centred_a.copy_from_slice(a);
            centred_b.copy_from_slice(b);
            let (scale_a, scale_b) = (self.centre(&mut centred_a), self.centre(&mut centred_b));
            let middle = &mut centred_a;
            middle.iter_mut().zip(&centred_b).for_each(|(a, b)| *a = 0.5 * (*a + b));
            row.iter_mut().zip(&self.gain).for_each(|(value, gain)| *value *= gain);
            let root_secant = -(scale_a * scale_b) * (scale_a * scale_b / (scale_a + scale_b));
            let through_variance =
                sum_pairs(row, middle, |a, b| a * b) * root_secant * 2.0 / width as f32;
            for (value, centred) in row.iter_mut().zip(middle.iter()) {
                *value = *value * 0.5 * (scale_a + scale_b) + through_variance * centred;
            }
            let mean = sum(row) / width as f32;
            row.iter_mut().for_each(|value| *value -= mean);
        }
        output
    }
}

pub fn softmax(values: &mut [f32], width: usize) {
    dispatch!(Level::new(), simd => softmax_rows(simd, values, width));
}

#[inline(always)]
fn softmax_rows<S: Simd>(simd: S, values: &mut [f32], width: usize) {
    let exp = exponential(simd);
    for row in values.chunks_exact_mut(width) {
        let peak = row.iter().fold(f32::MIN, |peak, &x| if x > peak { x } else { peak });
        map(
            simd,
            row,
            #[inline(always)]
            |x| exp(x - peak),
        );
        let scale = sum(row).recip();
        row.iter_mut().for_each(|value| *value *= scale);
    }
}

/// Pulls `upstream` back through Δpᵢ = Lᵢ (Δsᵢ − Σ Lⱼ Δsⱼ ÷ Σ Lⱼ). With the probabilities as
/// `weights` this is the gradient; with [`logarithmic_means`] it is DeepLIFT's rule.
pub fn softmax_backward(upstream: &[f32], weights: &[f32], width: usize) -> Vec<f32> {
    let mut output = Vec::with_capacity(upstream.len());
    for (upstream, weights) in upstream.chunks_exact(width).zip(weights.chunks_exact(width)) {
        let mean = sum_pairs(upstream, weights, |a, b| a * b) / sum(weights);
        output.extend(upstream.iter().zip(weights).map(|(value, weight)| weight * (value - mean)));
    }
    output
}

/// (p − q) ÷ (ln p − ln q) for the softmax p of scores `a` and q of scores `b`. It works on
/// logarithms, so a probability that rounds to 0 does no harm.
pub fn logarithmic_means(a: &[f32], b: &[f32], width: usize) -> Vec<f32> {
    let log_total = |row: &[f32]| {
        let peak = row.iter().copied().fold(f32::MIN, f32::max);
        peak + row.iter().map(|score| (score - peak).exp()).sum::<f32>().ln()
    };
    let mut means = Vec::with_capacity(a.len());
    for (a, b) in a.chunks_exact(width).zip(b.chunks_exact(width)) {
        let (total_a, total_b) = (log_total(a), log_total(b));
        means.extend(a.iter().zip(b).map(|(a, b)| {
            let (log_p, log_q) = (a - total_a, b - total_b);
            let gap = -(log_p - log_q).abs();
            log_p.max(log_q).exp() * if gap == 0.0 { 1.0 } else { gap.exp_m1() / gap }
        }));
    }
    means
}

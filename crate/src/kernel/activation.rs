//! Element-wise non-linearities and their derivatives.

use fearless_simd::{Level, dispatch, prelude::*};

use super::lanes::{constants, exponential, fma, map, polynomial};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Relu,
    Gelu,
    Tanh,
    Sigmoid,
}

/// Below this gap a secant drowns in rounding, and the tangent half way is closer to it.
const NARROW_GAP: f32 = 0.02;

impl Activation {
    pub fn apply(self, values: &mut [f32]) {
        dispatch!(Level::new(), simd => apply(simd, self, values));
    }

    /// The derivative at each input. ReLU's is 0 at 0, as in PyTorch.
    pub fn slopes(self, inputs: &[f32]) -> Vec<f32> {
        let mut values = inputs.to_vec();
        dispatch!(Level::new(), simd => differentiate(simd, self, &mut values));
        values
    }

    /// (f(a) − f(b)) ÷ (a − b) for each pair.
    pub fn secants(self, a: &[f32], b: &[f32]) -> Vec<f32> {
        let middles: Vec<f32> = a.iter().zip(b).map(|(a, b)| 0.5 * (a + b)).collect();
        let mut secants = self.slopes(&middles);
        let (mut from_a, mut from_b) = (a.to_vec(), b.to_vec());
        self.apply(&mut from_a);
        self.apply(&mut from_b);
        let narrow = if self == Self::Relu { 0.0 } else { NARROW_GAP };
        for (at, secant) in secants.iter_mut().enumerate() {
            let gap = a[at] - b[at];
            if gap.abs() > narrow {
                *secant = (from_a[at] - from_b[at]) / gap;
            }
        }
        secants
    }
}

/// 1 ÷ Φ(−size) for the standard normal, from Abramowitz and Stegun's formula 7.1.28 for erf
/// (absolute error 3e-7) with the powers of √2 folded in.
#[inline(always)]
fn inverse_normal_tail<S: Simd>(simd: S) -> impl Fn(S::f32s) -> S::f32s {
    let terms = [
        5.382_975e-6,
        4.889_063_6e-5,
        3.800_357_5e-5,
        3.277_626_3e-3,
        0.021_141_006,
        0.049_867_347,
        1.0,
    ];
    let terms = constants(simd, terms);
    #[inline(always)]
    move |size| {
        let base = polynomial(simd, size, &terms);
        let square = base * base;
        let fourth = square * square;
        let eighth = fourth * fourth;
        (eighth + eighth) * eighth
    }
}

#[inline(always)]
fn logistic<S: Simd>(simd: S) -> impl Fn(S::f32s) -> S::f32s {
    let (exp, [one]) = (exponential(simd), constants(simd, [1.0]));
    #[inline(always)]
    move |x: S::f32s| one / (exp(-x) + one)
}

#[inline(always)]
fn apply<S: Simd>(simd: S, activation: Activation, values: &mut [f32]) {
    let zero = S::f32s::splat(simd, 0.0);
    let (inverse_tail, sigmoid) = (inverse_normal_tail(simd), logistic(simd));
    match activation {
        Activation::Relu => map(
            simd,
            values,
            #[inline(always)]
            |x| x.simd_lt(zero).select(zero, x),
        ),
        Activation::Gelu => map(
            simd,
            values,
            #[inline(always)]
            |x| x.simd_lt(zero).select(zero, x) - x.abs() / inverse_tail(x.abs()),
        ),
        Activation::Tanh => map(
            simd,
            values,
            #[inline(always)]
            |x| sigmoid(x + x) * 2.0 - 1.0,
        ),
        Activation::Sigmoid => map(simd, values, sigmoid),
    }
}

#[inline(always)]
fn differentiate<S: Simd>(simd: S, activation: Activation, values: &mut [f32]) {
    const NORMAL_PEAK: f32 = 0.398_942_3;
    let zero = S::f32s::splat(simd, 0.0);
    let [one, peak, minus_half] = constants(simd, [1.0, NORMAL_PEAK, -0.5]);
    let (inverse_tail, exp, sigmoid) =
        (inverse_normal_tail(simd), exponential(simd), logistic(simd));
    match activation {
        Activation::Relu => map(
            simd,
            values,
            #[inline(always)]
            |x| x.simd_gt(zero).select(one, zero),
        ),
        Activation::Gelu => map(
            simd,
            values,
            #[inline(always)]
            |x| {
                let tail = one / inverse_tail(x.abs());
                let below = x.simd_lt(zero).select(tail, one - tail);
                fma(simd, x * peak, exp(x * x * minus_half), below)
            },
        ),
        Activation::Tanh | Activation::Sigmoid => {
            // tanh x = 2 σ(2x) − 1
            let stretch = if activation == Activation::Tanh { 2.0 } else { 1.0 };
            map(
                simd,
                values,
                #[inline(always)]
                |x| {
                    let small = sigmoid(x.abs() * -stretch);
                    (small - small * small) * (stretch * stretch)
                },
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Tensor};

    use super::*;

    #[test]
    fn values_match_double_precision() {
        let mut inputs: Vec<f32> = (-3000..3001).map(|step| step as f32 / 150.0).collect();
        inputs.extend([-1e18, -100.0, 100.0, 1e18]);
        let wide: Vec<f64> = inputs.iter().map(|&x| x.into()).collect();
        let gelu = Tensor::new(&wide[..], &Device::Cpu).unwrap().gelu_erf().unwrap();
        for (activation, expected) in [
            (Activation::Gelu, gelu.to_vec1::<f64>().unwrap()),
            (Activation::Relu, wide.iter().map(|x| x.max(0.0)).collect()),
            (Activation::Tanh, wide.iter().map(|x| x.tanh()).collect()),
            (Activation::Sigmoid, wide.iter().map(|x| 1.0 / (1.0 + (-x).exp())).collect()),
        ] {
            let mut values = inputs.clone();
            activation.apply(&mut values);
            for ((value, expected), x) in values.into_iter().zip(expected).zip(&wide) {
                let error = (f64::from(value) - expected).abs();
                assert!(error < 1e-6 * expected.abs().max(1.0), "{activation:?}({x}): {error}");
            }
            assert!(activation.slopes(&inputs).iter().all(|slope| slope.is_finite()));
        }
    }
}

//! Building blocks over vectors of the processor's own width.

use fearless_simd::{Level, dispatch, prelude::*};

/// The widest vector of any target, in floats.
const MAX_LANES: usize = 16;

pub fn lanes() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    dispatch!(Level::new(), simd => of(simd))
}

/// Names what decides a build's rounding.
pub fn instruction_set() -> String {
    let relaxed = if cfg!(target_feature = "relaxed-simd") { "-relaxed" } else { "" };
    format!("{}-simd{}{relaxed}", std::env::consts::ARCH, lanes() * 32)
}

/// a × b + c, fused where the processor can.
#[cfg(not(target_feature = "relaxed-simd"))]
#[inline(always)]
pub fn fma<S: Simd>(_: S, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
    a.mul_add(b, c)
}

/// Only this crate is compiled a second time for relaxed SIMD, so the library's own `mul_add`
/// stays unfused there.
#[cfg(target_feature = "relaxed-simd")]
#[inline(always)]
pub fn fma<S: Simd>(simd: S, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
    use std::arch::wasm32::{f32x4_relaxed_madd, v128};
    use std::mem::{transmute, transmute_copy};
    const { assert!(size_of::<S::f32s>() == size_of::<v128>()) };
    // SAFETY: a vector of this size is four floats, and every bit pattern is valid on both sides.
    let fused: [f32; 4] = unsafe {
        transmute(f32x4_relaxed_madd(transmute_copy(&a), transmute_copy(&b), transmute_copy(&c)))
    };
    S::f32s::from_slice(simd, &fused)
}

/// Vectors of `values`, to be made outside a loop. V8 would build a constant that it can see anew
/// for every use, which takes four instructions.
#[inline(always)]
pub fn constants<S: Simd, const N: usize>(simd: S, values: [f32; N]) -> [S::f32s; N] {
    let mut vectors = [S::f32s::splat(simd, 0.0); N];
    for (vector, value) in vectors.iter_mut().zip(std::hint::black_box(values)) {
        *vector = S::f32s::splat(simd, value);
    }
    vectors
}

/// Horner's rule, highest power first.
#[inline(always)]
pub fn polynomial<S: Simd, const N: usize>(simd: S, x: S::f32s, terms: &[S::f32s; N]) -> S::f32s {
    let mut sum = terms[0];
    for &term in &terms[1..] {
        sum = fma(simd, sum, x, term);
    }
    sum
}

/// eˣ within a few units in the last place, flushed to 0 below e⁻⁸⁰ and held at e⁸⁰ above.
#[inline(always)]
pub fn exponential<S: Simd>(simd: S) -> impl Fn(S::f32s) -> S::f32s {
    // Adding this leaves the nearest whole number, plus the exponent's bias, in the low bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    // ln 2 in two parts, the first short enough to multiply exactly.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let [least, most, log2_e, round, high, low] =
        constants(simd, [-80.0, 80.0, std::f32::consts::LOG2_E, ROUND, -LN_2_HIGH, -LN_2_LOW]);
    let series =
        constants(simd, [1. / 5040., 1. / 720., 1. / 120., 1. / 24., 1. / 6., 0.5, 1., 1.]);
    #[inline(always)]
    move |x| {
        let held = x.simd_gt(most).select(most, x);
        let shifted = fma(simd, held, log2_e, round);
        let power = shifted - round;
        let rest = fma(simd, power, low, fma(simd, power, high, held));
        let value = polynomial(simd, rest, &series) * S::f32s::from_bits(shifted.to_bits() << 23);
        x.simd_lt(least).select(S::f32s::splat(simd, 0.0), value)
    }
}

/// Applies `function` in place. The tail goes through the same vector code as the rest.
#[inline(always)]
pub fn map<S: Simd>(simd: S, values: &mut [f32], function: impl Fn(S::f32s) -> S::f32s) {
    let mut chunks = values.chunks_exact_mut(S::f32s::LEN);
    for chunk in &mut chunks {
        function(S::f32s::from_slice(simd, chunk)).store_slice(chunk);
    }
    let tail = chunks.into_remainder();
    if !tail.is_empty() {
        let mut padded = [0.0; MAX_LANES];
        padded[..tail.len()].copy_from_slice(tail);
        let result = function(S::f32s::from_slice(simd, &padded[..S::f32s::LEN]));
        tail.copy_from_slice(&result.as_slice()[..tail.len()]);
    }
}

/// Σ term(aᵢ, bᵢ), in eight running sums that the compiler turns into vectors.
#[inline(always)]
pub fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_chunks, a_tail), (b_chunks, b_tail)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let tail: f32 = a_tail.iter().zip(b_tail).map(|(&a, &b)| term(a, b)).sum();
    sums.iter().sum::<f32>() + tail
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    sum_pairs(values, values, |value, _| value)
}

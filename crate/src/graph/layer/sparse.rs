//! Short weighted sums, which turn encoded fields into the columns that an imported graph reads.

use super::{Inputs, Layer, Owner};

/// An input of exactly 0 adds nothing, whatever its weight. So a flag with the weight NaN marks a
/// value as missing. Sums are in f64, so that a filled-in value lands exactly on a tree's split.
pub struct Sparse {
    shape: Vec<usize>,
    /// For each output, its constant and its inputs with their weights.
    sums: Vec<(f64, Vec<(usize, f64)>)>,
}

impl Sparse {
    pub fn new(shape: &[usize], sums: Vec<(f64, Vec<(usize, f64)>)>) -> Self {
        Self { shape: shape.into(), sums }
    }

    /// Whether it only copies a row of `width` inputs.
    pub fn copies(&self, width: usize) -> bool {
        self.shape == [width]
            && (0..).zip(&self.sums).all(|(at, sum)| sum.0 == 0.0 && sum.1 == [(at, 1.0)])
    }
}

impl Layer for Sparse {
    fn shape(&self) -> Option<&[usize]> {
        Some(&self.shape)
    }

    fn forward(&self, inputs: Inputs, batch: usize) -> Vec<f32> {
        let mut output = Vec::with_capacity(batch * self.sums.len());
        for case in inputs[0].chunks_exact(inputs[0].len() / batch) {
            output.extend(self.sums.iter().map(|(constant, terms)| {
                let present = terms.iter().filter(|(at, _)| case[*at] != 0.0);
                present.fold(*constant, |sum, (at, weight)| sum + f64::from(case[*at]) * weight)
                    as f32
            }));
        }
        output
    }

    fn backward(&self, upstream: &[f32], inputs: Inputs, _: Inputs, batch: usize) -> Vec<Vec<f32>> {
        let mut message = vec![0.0; inputs[0].len()];
        let cases = message.chunks_exact_mut(inputs[0].len() / batch);
        for (case, upstream) in cases.zip(upstream.chunks_exact(self.sums.len())) {
            for ((_, terms), upstream) in self.sums.iter().zip(upstream) {
                terms.iter().for_each(|&(at, weight)| case[at] += upstream * weight as f32);
            }
        }
        vec![message]
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn owners(&self, inputs: &[&[Owner]]) -> Vec<Owner> {
        let owner = |terms: &[(usize, f64)]| {
            terms.iter().map(|&(at, _)| inputs[0][at]).fold(Owner::None, Owner::join)
        };
        self.sums.iter().map(|(_, terms)| owner(terms)).collect()
    }
}

//! Choices, which binning and calibration make. They have no gradient.

use super::{Inputs, Layer, Owner};

/// The second input where the first is not 0, else the third.
pub struct Choose;

impl Layer for Choose {
    fn forward(&self, inputs: Inputs, _: usize) -> Vec<f32> {
        let choose = |(at, &test): (usize, &f32)| inputs[if test != 0.0 { 1 } else { 2 }][at];
        inputs[0].iter().enumerate().map(choose).collect()
    }

    fn jumps(&self) -> bool {
        true
    }
}

/// For each of `groups` equal stretches of a case, the place of its first largest value.
pub struct ArgMax {
    pub groups: usize,
}

impl Layer for ArgMax {
    fn shape(&self) -> Option<&[usize]> {
        Some(std::slice::from_ref(&self.groups))
    }

    fn forward(&self, inputs: Inputs, batch: usize) -> Vec<f32> {
        let first_peak = |group: &[f32]| {
            (0..group.len()).fold(0, |best, at| if group[at] > group[best] { at } else { best })
                as f32
        };
        inputs[0].chunks_exact(inputs[0].len() / batch / self.groups).map(first_peak).collect()
    }

    fn jumps(&self) -> bool {
        true
    }

    fn owners(&self, inputs: &[&[Owner]]) -> Vec<Owner> {
        let groups = inputs[0].chunks_exact(inputs[0].len() / self.groups);
        groups.flat_map(|group| Owner::mixed(&[group], &[1])).collect()
    }
}

//! Copying values into a new order: slices, transposes, concatenation and padding.

use super::{Inputs, Layer, Owner};
use crate::graph::op::add_to;

pub struct Gather {
    shape: Vec<usize>,
    runs: Vec<Run>,
    constants: Vec<f32>,
}

/// Neighbouring values of one input, or of the constants.
struct Run {
    input: Option<u32>,
    start: u32,
    length: u32,
}

impl Run {
    fn within(&self, size: usize, case: usize) -> std::ops::Range<usize> {
        let start = case * size + self.start as usize;
        start..start + self.length as usize
    }
}

impl Gather {
    /// `shape` is that of one case, and is filled in order by the two methods below.
    pub fn new(shape: &[usize]) -> Self {
        Self { shape: shape.into(), runs: Vec::new(), constants: Vec::new() }
    }

    pub fn copy(&mut self, input: usize, place: u32) {
        self.extend(Some(input as u32), place);
    }

    pub fn constant(&mut self, value: f32) {
        self.extend(None, self.constants.len() as u32);
        self.constants.push(value);
    }

    fn extend(&mut self, input: Option<u32>, start: u32) {
        match self.runs.last_mut() {
            Some(run) if run.input == input && run.start + run.length == start => run.length += 1,
            _ => self.runs.push(Run { input, start, length: 1 }),
        }
    }
}

impl Layer for Gather {
    fn shape(&self) -> Option<&[usize]> {
        Some(&self.shape)
    }

    fn forward(&self, inputs: Inputs, batch: usize) -> Vec<f32> {
        let sizes: Vec<usize> = inputs.iter().map(|input| input.len() / batch).collect();
        let mut output = Vec::with_capacity(batch * self.shape.iter().product::<usize>());
        for case in 0..batch {
            for run in &self.runs {
                match run.input.map(|input| input as usize) {
                    Some(at) if run.length == 1 => {
                        output.push(inputs[at][run.within(sizes[at], case).start]);
                    }
                    Some(at) => output.extend_from_slice(&inputs[at][run.within(sizes[at], case)]),
                    None => output.extend_from_slice(&self.constants[run.within(0, 0)]),
                }
            }
        }
        output
    }

    fn backward(
        &self,
        mut upstream: &[f32],
        inputs: Inputs,
        _: Inputs,
        batch: usize,
    ) -> Vec<Vec<f32>> {
        let mut messages: Vec<_> = inputs.iter().map(|input| vec![0.0; input.len()]).collect();
        let sizes: Vec<usize> = inputs.iter().map(|input| input.len() / batch).collect();
        for case in 0..batch {
            for run in &self.runs {
                if let Some(at) = run.input.map(|input| input as usize) {
                    add_to(&mut messages[at][run.within(sizes[at], case)], upstream);
                }
                upstream = &upstream[run.length as usize..];
            }
        }
        messages
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn owners(&self, inputs: &[&[Owner]]) -> Vec<Owner> {
        let of = |run: &Run, at: usize| run.input.map_or(Owner::None, |i| inputs[i as usize][at]);
        self.runs.iter().flat_map(|run| run.within(0, 0).map(move |at| of(run, at))).collect()
    }
}

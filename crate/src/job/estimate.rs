//! What a method finds, before it is named and put in a record.

use crate::schema::{Stopped, Workings};
use crate::stats::largest;

#[derive(Clone, Default)]
pub struct Estimate {
    /// One per part of the subject, or per cell of `grid`.
    pub values: Vec<f64>,
    /// Standard errors; empty for a method that does not sample.
    pub errors: Vec<f64>,
    /// Width and height of a map that is coarser than the image.
    pub grid: Option<[usize; 2]>,
    /// The value that means "no evidence".
    pub neutral: f64,
    /// What the values measure and whether they have a sign, unless they are shares of the score.
    pub measure: Option<(String, bool)>,
    pub reference: Option<String>,
    /// Given by additive methods alone.
    pub reference_score: Option<f64>,
    pub samples: Option<usize>,
    pub stopped: Stopped,
    /// Whether to add the values up by phrase too.
    pub by_phrase: bool,
    pub notes: Vec<String>,
    pub workings: Option<Workings>,
}

impl Estimate {
    pub fn of(values: Vec<f64>) -> Self {
        Self { values, ..Self::default() }
    }

    /// Marks the values as parts of the change from `score`, which is that of `reference`.
    pub fn against(self, reference: String, score: f64) -> Self {
        Self { reference: Some(reference), reference_score: Some(score), ..self }
    }

    /// How far the strongest value is from neutral.
    pub fn peak(&self) -> f64 {
        self.values.iter().fold(0.0, |peak, value| (value - self.neutral).abs().max(peak))
    }

    /// The largest error as a share of the peak. Errors that are only rounding count as none.
    pub fn imprecision(&self) -> f64 {
        let error = largest(&self.errors);
        if error <= 1e-7 * self.neutral.abs() { 0.0 } else { error / self.peak() }
    }
}

//! Running means and their standard errors.

use serde::{Deserialize, Serialize};

/// Of each place in a stream of equally long vectors.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Moments {
    pub count: usize,
    pub means: Vec<f64>,
    /// Sums of squared deviations from the mean.
    squares: Vec<f64>,
}

impl Moments {
    pub fn add(&mut self, values: &[f64]) {
        self.absorb(1, values, std::iter::repeat(0.0));
    }

    pub fn merge(&mut self, other: &Self) {
        self.absorb(other.count, &other.means, other.squares.iter().copied());
    }

    /// Chan's update, which stays exact for a constant stream.
    fn absorb(&mut self, count: usize, means: &[f64], squares: impl Iterator<Item = f64>) {
        self.means.resize(means.len(), 0.0);
        self.squares.resize(means.len(), 0.0);
        let share = count as f64 / (self.count + count) as f64;
        let own = self.means.iter_mut().zip(&mut self.squares);
        for ((mean, total), (other, square)) in own.zip(means.iter().zip(squares)) {
            let gap = other - *mean;
            *mean += gap * share;
            *total += square + gap * gap * share * self.count as f64;
        }
        self.count += count;
    }

    /// The standard error of each mean; 0 before there are two samples.
    pub fn errors(&self) -> Vec<f64> {
        let pairs = (self.count as f64 * (self.count as f64 - 1.0)).max(1.0);
        self.squares.iter().map(|squares| (squares / pairs).sqrt()).collect()
    }
}

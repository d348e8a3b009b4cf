//! Whether a window's values are spread as those of the reference windows are.

use crate::quality::statistics::bands::Bands;
use crate::quality::statistics::divergence::divergence;
use crate::quality::statistics::ranking::error_of_mean;
use crate::quality::statistics::tails::LEVEL;
use crate::schema::{Cell, Flag};
use crate::stats::mean;

const BANDS: usize = 10;
/// In a smaller window the bands are too thin for the test.
pub const FEWEST_ROWS: usize = 50;

/// How windows are judged.
#[derive(Clone, Copy)]
pub struct Rule {
    /// How many of the first windows are the reference.
    pub reference: usize,
    pub threshold: f64,
}

impl Rule {
    /// What a window is compared with: the reference windows, less itself.
    fn baseline(self, by_window: &[Vec<f64>], window: usize) -> Vec<f64> {
        let others = (0..self.reference).filter(|&other| other != window);
        others.flat_map(|other| by_window[other].iter().copied()).collect()
    }

    /// The population stability index. Over the threshold it is a concern, unless chance could have
    /// put one of `tests` such figures there.
    pub fn stability(self, by_window: &[Vec<f64>], window: usize, tests: usize) -> Cell {
        let (baseline, own) = (self.baseline(by_window, window), &by_window[window]);
        // Bands drawn on both sets see a change even where the baseline is constant.
        let bands = Bands::of_numbers(&[&baseline[..], own].concat(), BANDS);
        let Some(found) = divergence(bands.compare([&baseline, own])) else { return Cell::Empty };
        let is_sure =
            found.p_value < LEVEL / tests as f64 && own.len().min(baseline.len()) >= FEWEST_ROWS;
        let flag = if is_sure { Flag::Concern } else { Flag::Noise };
        Cell::from(found.value).flagged((found.value > self.threshold).then_some(flag))
    }

    /// The change in the mean.
    pub fn shift(self, by_window: &[Vec<f64>], window: usize) -> Cell {
        let (baseline, own) = (self.baseline(by_window, window), &by_window[window]);
        let error =
            (!baseline.is_empty()).then(|| error_of_mean(own).hypot(error_of_mean(&baseline)));
        Cell::from(mean(own) - mean(&baseline)).with_error(error)
    }
}

pub fn is_concern(cell: &Cell) -> bool {
    cell.measured().is_some_and(|number| number.flag == Some(Flag::Concern))
}

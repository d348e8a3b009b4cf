//! How differently two sets of cases spread over the same bands:
//!
//! Σ (pᵢ − qᵢ) ln(pᵢ ÷ qᵢ)
//!
//! Between the two outcomes it is the information value, and between two periods the population
//! stability index.

use super::tails::chi_square;

/// Added to both counts of a band that only one set reaches, where the sum would be infinite.
const STAND_IN: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Divergence {
    pub value: f64,
    /// By the delta method.
    pub error: f64,
    /// Of Pearson's χ² test that both sets come from one population.
    pub p_value: f64,
}

/// From each band's count in either set. None if a set is empty.
pub fn divergence(counts: impl IntoIterator<Item = [usize; 2]>) -> Option<Divergence> {
    let reached = counts.into_iter().filter(|pair| *pair != [0, 0]);
    let counts: Vec<[f64; 2]> = reached.map(|pair| pair.map(|count| count as f64)).collect();
    let totals = [0, 1].map(|set| counts.iter().map(|pair| pair[set]).sum::<f64>());
    if totals.contains(&0.0) {
        return None;
    }
    let shares = |pair: &[f64; 2]| {
        let added = if pair.contains(&0.0) { STAND_IN } else { 0.0 };
        [0, 1].map(|set| (pair[set] + added) / totals[set])
    };
    let shares: Vec<[f64; 2]> = counts.iter().map(shares).collect();
    let variance = |set: usize| {
        let moment = |power: i32| {
            let term = |pair: &[f64; 2]| {
                let ratio = pair[1 - set] / pair[set];
                pair[set] * (1.0 - ratio - ratio.ln()).powi(power)
            };
            shares.iter().map(term).sum::<f64>()
        };
        (moment(2) - moment(1).powi(2)).max(0.0) / totals[set]
    };
    let pearson = |[first, second]: &[f64; 2]| {
        (first * totals[1] - second * totals[0]).powi(2)
            / (totals[0] * totals[1] * (first + second))
    };
    Some(Divergence {
        value: shares.iter().map(|[p, q]| (p - q) * (p / q).ln()).sum(),
        error: (variance(0) + variance(1)).sqrt(),
        p_value: chi_square(counts.iter().map(pearson).sum(), counts.len() - 1),
    })
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::job::stream;
    use crate::stats::{mean, standard_deviation};

    /// Four bands, which the second set fills with a `tilt` towards the first.
    fn draws(tilt: i32) -> Vec<Divergence> {
        let draw = |seed| {
            let (mut random, mut counts) = (stream(seed, 0), [[0; 2]; 4]);
            for (set, power) in [(0, 1), (1, tilt)].into_iter().cycle().take(1000) {
                counts[(4.0 * random.random::<f64>().powi(power)) as usize][set] += 1;
            }
            divergence(counts).unwrap()
        };
        (0..500).map(draw).collect()
    }

    #[test]
    fn the_error_is_the_spread_over_samples() {
        let (values, errors): (Vec<f64>, Vec<f64>) =
            draws(2).iter().map(|found| (found.value, found.error)).unzip();
        assert!((mean(&errors) / standard_deviation(&values) - 1.0).abs() < 0.1);
    }

    #[test]
    fn one_population_fails_the_test_one_time_in_twenty() {
        let alarms = draws(1).iter().filter(|found| found.p_value < 0.05).count();
        assert!((12..=40).contains(&alarms), "{alarms}");
    }
}

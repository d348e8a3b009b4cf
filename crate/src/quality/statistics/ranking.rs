//! How well scores separate two outcomes: AUC with the errors of DeLong, DeLong and
//! Clarke-Pearson (1988), and the Kolmogorov–Smirnov distance.

use super::tails::{chance, interval, log_odds};
use crate::stats::{mean, standard_deviation};

/// The standard error of the mean of `values`. NaN for a single one.
pub fn error_of_mean(values: &[f64]) -> f64 {
    standard_deviation(values) / (values.len() as f64 - 1.0).sqrt()
}

/// For each case, the share of the cases with the other outcome that it is rightly ordered with.
/// The mean on either side is the AUC. Placements on the same cases can be subtracted and averaged.
#[derive(Clone)]
pub struct Placements([Vec<f64>; 2]);

/// The scores of the cases without the outcome and of those with it, if there are both.
fn sides(scores: &[f64], outcomes: &[bool]) -> Option<[Vec<f64>; 2]> {
    let side = |wanted: bool| {
        let cases = scores.iter().zip(outcomes).filter(|case| *case.1 == wanted);
        cases.map(|case| *case.0).collect::<Vec<f64>>()
    };
    Some([false, true].map(side)).filter(|sides| sides.iter().all(|side| !side.is_empty()))
}

fn share_up_to(sorted: &[f64], score: f64) -> f64 {
    sorted.partition_point(|&other| other <= score) as f64 / sorted.len() as f64
}

/// The share of `sorted` below `value`, a tie counting half.
pub fn mid_share(sorted: &[f64], value: f64) -> f64 {
    share_up_to(sorted, value.next_down()).midpoint(share_up_to(sorted, value))
}

impl Placements {
    /// None unless both outcomes occur.
    pub fn new(scores: &[f64], outcomes: &[bool]) -> Option<Self> {
        let [without, with] = sides(scores, outcomes)?;
        let beaten = |own: &[f64], others: &[f64]| {
            let others = crate::stats::sorted(others);
            own.iter().map(|&score| mid_share(&others, score)).collect::<Vec<f64>>()
        };
        let beating = beaten(&without, &with).iter().map(|share| 1.0 - share).collect();
        Some(Self([beating, beaten(&with, &without)]))
    }

    pub fn auc(&self) -> f64 {
        mean(&self.0[1])
    }

    /// NaN where an outcome has only one case.
    pub fn error(&self) -> f64 {
        error_of_mean(&self.0[0]).hypot(error_of_mean(&self.0[1]))
    }

    /// Drawn on the log-odds of the AUC, so that it stays within 0 and 1.
    pub fn interval(&self) -> [f64; 2] {
        let auc = self.auc();
        interval(log_odds(auc), self.error() / (auc * (1.0 - auc))).map(chance)
    }

    /// Its `auc` and `error` are those of the difference.
    pub fn minus(&self, other: &Self) -> Self {
        let gaps = |side: usize| self.0[side].iter().zip(&other.0[side]).map(|(a, b)| a - b);
        Self([0, 1].map(|side| gaps(side).collect()))
    }

    pub fn average(all: &[Self]) -> Self {
        let at = |side: usize, case: usize| {
            all.iter().map(|each| each.0[side][case]).sum::<f64>() / all.len() as f64
        };
        Self([0, 1].map(|side| (0..all[0].0[side].len()).map(|case| at(side, case)).collect()))
    }
}

/// The widest gap between the two outcomes' distributions of scores, and its interval at the score
/// where it lies. None unless both outcomes occur.
pub fn kolmogorov_smirnov(scores: &[f64], outcomes: &[bool]) -> Option<(f64, [f64; 2])> {
    let sides = sides(scores, outcomes)?.map(|side| crate::stats::sorted(&side));
    let shares = |&score: &f64| sides.each_ref().map(|side| share_up_to(side, score));
    let gap = |[without, with]: &[f64; 2]| (without - with).abs();
    let widest = scores.iter().map(shares).max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    // One more case on each side of the score (Agresti and Caffo 2000) keeps a share of 0 or 1 from
    // looking certain.
    let variance = |side: usize| {
        let cases = sides[side].len() as f64;
        let share = (widest[side] * cases + 1.0) / (cases + 2.0);
        share * (1.0 - share) / (cases + 2.0)
    };
    let ends = interval(gap(&widest), (variance(0) + variance(1)).sqrt());
    Some((gap(&widest), ends.map(|end| end.clamp(0.0, 1.0))))
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::job::stream;

    #[test]
    fn placements_average_to_the_auc_whatever_the_ties() {
        for seed in 0..50 {
            let mut random = stream(seed, 0);
            let scores: Vec<f64> = (0..30).map(|_| random.random_range(-2..3).into()).collect();
            let outcomes: Vec<bool> = (0..30).map(|_| random.random()).collect();
            let placements = Placements::new(&scores, &outcomes).unwrap();
            let auc = crate::stats::auc(&scores, &outcomes).unwrap();
            assert!(placements.0.iter().all(|side| (mean(side) - auc).abs() < 1e-12));
        }
    }

    /// Two unit normals that lie 1 apart have an AUC of Φ(1 ÷ √2) and a KS of 2Φ(½) − 1.
    #[test]
    fn intervals_cover_the_true_values() {
        let outcomes: Vec<bool> = (0..1000).map(|case| case % 5 == 0).collect();
        let mut covered = [0, 0];
        for seed in 0..400 {
            let mut random = stream(seed, 0);
            let draw = |&with: &bool| f64::from(with) + random.sample::<f64, _>(StandardNormal);
            let scores: Vec<f64> = outcomes.iter().map(draw).collect();
            let [low, high] = Placements::new(&scores, &outcomes).unwrap().interval();
            covered[0] += usize::from((low..high).contains(&0.760_250));
            let [low, high] = kolmogorov_smirnov(&scores, &outcomes).unwrap().1;
            covered[1] += usize::from((low..high).contains(&0.382_925));
        }
        assert!(covered.iter().all(|count| (360..=396).contains(count)), "{covered:?}");
    }
}

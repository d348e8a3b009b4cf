//! Summaries of a list of numbers.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn squared_deviations(values: &[f64]) -> f64 {
    // Working from the first value makes a constant list exactly 0.
    let shifted: Vec<f64> = values.iter().map(|value| value - values[0]).collect();
    let mean = mean(&shifted);
    shifted.iter().map(|value| (value - mean).powi(2)).sum()
}

/// Of the values as a population.
pub fn standard_deviation(values: &[f64]) -> f64 {
    (squared_deviations(values) / values.len() as f64).sqrt()
}

/// In ascending order, without the missing ones.
pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    present.sort_unstable_by(f64::total_cmp);
    present
}

/// Interpolated linearly, like NumPy's default.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    low + (high - low) * place.fract()
}

pub fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// `sums` += `weight` × `terms`
pub fn add_scaled(sums: &mut [f64], terms: &[f64], weight: f64) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
}

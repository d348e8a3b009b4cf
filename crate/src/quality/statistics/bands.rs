//! A column cut into bands: a category's levels, or equal shares of a number's values. Each special
//! code is a band of its own, and so is "missing".

use crate::schema::{Field, FieldKind, Value, format_amount};
use crate::stats::sorted;
use crate::table::shown_value;

pub struct Bands {
    /// The highest value of each band of numbers but the last.
    edges: Vec<f64>,
    is_category: bool,
    codes: Vec<f64>,
    /// The bands before those of the codes.
    ordinary: usize,
}

impl Bands {
    /// At most `count` bands, and one for each value if there are no more. Ties share a band.
    pub fn new(field: &Field, column: &[f64], count: usize) -> Self {
        let mut values = sorted(column);
        values.retain(|&raw| field.special_code(raw).is_none());
        let mut edges = values.clone();
        edges.dedup();
        if edges.len() > count {
            let at = |band: usize| values[(values.len() * band).div_ceil(count) - 1];
            let mut ends: Vec<f64> = (1..=count).map(at).collect();
            // A value that fills the last bands would otherwise swallow the rarer ones below it.
            if count > 1 && ends[count - 2] == ends[count - 1] {
                ends.push(edges[edges.len() - 2]);
            }
            edges = sorted(&ends);
            edges.dedup();
        }
        edges.pop();
        Self::at(field, edges)
    }

    /// For numbers that are no field's.
    pub fn of_numbers(numbers: &[f64], count: usize) -> Self {
        Self::new(&Field::default(), numbers, count)
    }

    pub fn at(field: &Field, edges: Vec<f64>) -> Self {
        let is_category = field.kind == FieldKind::Category;
        let ordinary = if is_category { field.levels.len() } else { edges.len() + 1 };
        let codes = field.special.iter().map(|code| code.value).collect();
        Self { edges, is_category, codes, ordinary }
    }

    /// Some of them may be empty.
    pub fn count(&self) -> usize {
        self.ordinary + self.codes.len() + 1
    }

    pub fn band(&self, raw: f64) -> usize {
        match self.codes.iter().position(|&code| code == raw) {
            Some(code) => self.ordinary + code,
            None if raw.is_nan() => self.count() - 1,
            None if self.is_category => raw as usize,
            None => self.edges.partition_point(|&edge| edge < raw),
        }
    }

    /// For each band that any of `column` falls in, their places in it.
    pub fn members(&self, column: &[f64]) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.count()];
        column.iter().enumerate().for_each(|(at, &raw)| members[self.band(raw)].push(at));
        members.retain(|places| !places.is_empty());
        members
    }

    /// Each band's count in either set.
    pub fn compare(&self, sets: [&[f64]; 2]) -> Vec<[usize; 2]> {
        let mut counts = vec![[0; 2]; self.count()];
        for (set, values) in sets.into_iter().enumerate() {
            values.iter().for_each(|&raw| counts[self.band(raw)][set] += 1);
        }
        counts
    }
}

/// What the raw `values` of one band are called: their one value, or their span.
pub fn band_label(field: &Field, values: impl Iterator<Item = f64>) -> String {
    let [least, most] = values.fold([f64::NAN; 2], |[a, b], raw| [a.min(raw), b.max(raw)]);
    if least < most {
        [least, most].map(|end| format_amount(field.unit.as_deref(), end, 6)).join(" to ")
    } else {
        field.display(&if least.is_nan() { Value::Missing } else { shown_value(field, least) })
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::job::stream;

    #[test]
    fn bands_keep_order_and_ties_and_part_any_column_that_varies() {
        for seed in 0..300 {
            let mut random = stream(seed, 0);
            let (count, cap) = (random.random_range(2..12), random.random_range(0.0..60.0));
            let draw = |_| f64::from(random.random_range(0..60)).min(cap);
            let column: Vec<f64> = (0..1 + seed).map(draw).collect();
            let members = Bands::of_numbers(&column, count).members(&column);
            let values = |band: &Vec<usize>| band.iter().map(|&at| column[at]).collect::<Vec<_>>();
            let bands: Vec<Vec<f64>> = members.iter().map(|band| sorted(&values(band))).collect();
            assert!(bands.windows(2).all(|pair| pair[0].last() < pair[1].first()));
            assert_eq!(bands.concat().len(), column.len());
            let varies = column.iter().any(|&value| value != column[0]);
            assert!((1 + usize::from(varies)..=count).contains(&bands.len()), "{bands:?}");
        }
    }
}

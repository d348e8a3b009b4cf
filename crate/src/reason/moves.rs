//! The changes open to one applicant, and the rules that a changed applicant must keep.

use super::{Spread, Terms};
use crate::Result;
use crate::schema::{Change, Direction, Field, FieldKind, Link};
use crate::table::{Links, raw_value};

/// Quantiles of the population that are tried for an amount.
const QUANTILES: usize = 40;
/// Steps from the applicant's own amount that are tried too, as shares of it.
const STEPS: [f64; 6] = [0.05, 0.1, 0.15, 0.2, 0.3, 0.5];
/// Of a category with more levels, only the commonest are tried.
const MOST_LEVELS: usize = 24;

/// One field, and the values that it may take.
pub struct Move {
    pub field: usize,
    /// Each with the size of the change, smallest first.
    pub values: Vec<(f64, f64)>,
}

pub struct Rules<'a> {
    terms: &'a Terms,
    spreads: &'a [Spread],
    links: Links<'a>,
    pub applicant: &'a [f64],
    /// Whether history may change.
    with_past: bool,
}

pub fn differs(a: f64, b: f64) -> bool {
    a != b && !(a.is_nan() && b.is_nan())
}

pub fn is_past(field: &Field) -> bool {
    field.change.as_ref().is_some_and(|change| change.past)
}

impl<'a> Rules<'a> {
    pub fn new(
        terms: &'a Terms,
        spreads: &'a [Spread],
        applicant: &'a [f64],
        with_past: bool,
    ) -> Result<Self> {
        Ok(Self { terms, spreads, links: Links::new(terms.fields())?, applicant, with_past })
    }

    /// Whether the field at `place` may take `value`, by choice or by following another.
    fn allows(&self, place: usize, value: f64) -> bool {
        let (field, own) = (&self.terms.fields()[place], self.applicant[place]);
        let is_code = |raw: f64| raw.is_nan() || field.special_code(raw).is_some();
        let frozen = self.terms.locked[place]
            || field.protected.is_some()
            || is_past(field) && !self.with_past
            || is_code(own);
        let onward = match field.change.as_ref().map(|change| change.direction) {
            Some(Direction::Up) => value > own,
            Some(Direction::Down) => value < own,
            _ => value != own,
        };
        // Someone far outside the usual span may move towards it.
        let usual = |[low, high]: [f64; 2]| (low.min(own)..=high.max(own)).contains(&value);
        let realistic = field.is_listed()
            || self.spreads[place].usual().is_some_and(usual)
                && field.objection(&value.into()).is_none();
        !frozen && onward && realistic && !is_code(value)
    }

    fn candidates(&self, place: usize, change: &Change) -> Result<Vec<f64>> {
        let (field, spread) = (&self.terms.fields()[place], &self.spreads[place]);
        if !change.to.is_empty() {
            let raw = |value| raw_value(field, value).map_err(|error| error.within(&field.name));
            return change.to.iter().map(raw).collect();
        }
        let seen = spread.by_frequency();
        // A field with few values, such as a count or a flag, is given only those.
        if field.is_listed() || seen.len() <= MOST_LEVELS && seen.len() * 4 <= spread.count() {
            return Ok(seen.into_iter().take(MOST_LEVELS).collect());
        }
        let shares = (0..=QUANTILES).map(|at| (at as f64 / QUANTILES as f64).clamp(0.012, 0.988));
        let own = self.applicant[place];
        let steps = STEPS.into_iter().flat_map(|step| [own * (1.0 - step), own * (1.0 + step)]);
        let amounts = shares.filter_map(|share| spread.at(share)).chain(steps);
        Ok(amounts.map(|amount| spread.round(field, amount, 2)).collect())
    }

    /// About the share of the population that a change overtakes.
    fn size(&self, place: usize, value: f64) -> f64 {
        let (field, spread, own) =
            (&self.terms.fields()[place], &self.spreads[place], self.applicant[place]);
        let unordered =
            field.change.as_ref().is_none_or(|change| change.direction == Direction::Any);
        if field.kind == FieldKind::Category && unordered {
            return 0.5;
        }
        // The second term orders values that have nobody between them.
        let distance = (value - own).abs() / (value.abs() + own.abs());
        (spread.rank(value) - spread.rank(own)).abs() + 0.1 * distance
    }

    pub fn moves(&self) -> Result<Vec<Move>> {
        let mut moves = Vec::new();
        for (place, field) in self.terms.fields().iter().enumerate() {
            let derived = field.links.iter().any(|link| matches!(link, Link::Ratio { .. }));
            let Some(change) = field.change.as_ref().filter(|_| !derived) else { continue };
            let allowed = self
                .candidates(place, change)?
                .into_iter()
                .filter(|&value| self.allows(place, value));
            let mut values: Vec<(f64, f64)> =
                allowed.map(|value| (value, self.size(place, value))).collect();
            values.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.total_cmp(&b.0)));
            values.dedup();
            moves.extend((!values.is_empty()).then_some(Move { field: place, values }));
        }
        Ok(moves)
    }

    /// The applicant after `changes` and whatever follows from them, unless that breaks a rule.
    pub fn apply(&self, changes: impl Iterator<Item = (usize, f64)>) -> Option<Vec<f64>> {
        let mut row = self.applicant.to_vec();
        let chosen: Vec<usize> =
            changes.map(|(place, value)| (row[place] = value, place).1).collect();
        self.links.follow(&mut row, &chosen);
        let changed: Vec<usize> =
            (0..row.len()).filter(|&at| differs(row[at], self.applicant[at])).collect();
        let allowed = changed.iter().all(|&at| chosen.contains(&at) || self.allows(at, row[at]));
        (allowed && self.links.hold(&row, &changed)).then_some(row)
    }
}

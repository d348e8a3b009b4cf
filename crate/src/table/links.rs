//! Keeping the linked fields of a row consistent when some of them change.

use super::{find_field, raw_value};
use crate::schema::{Field, FieldKind, Link};
use crate::{Error, Result};

/// A [`Link`] by the places and raw values of a row.
enum Tie {
    AtMost { other: usize, plus: f64 },
    Ratio { of: usize, to: usize, times: f64 },
    Within { other: usize, level: f64, range: [f64; 2] },
}

pub struct Links<'a> {
    fields: &'a [Field],
    ties: Vec<(usize, Tie)>,
}

impl<'a> Links<'a> {
    pub fn new(fields: &'a [Field]) -> Result<Self> {
        let place = |name: &str| find_field(fields, name);
        let tie = |link: &Link| -> Result<Tie> {
            Ok(match link {
                Link::AtMost { field, plus } => Tie::AtMost { other: place(field)?, plus: *plus },
                Link::Ratio { of, to, times } => {
                    Tie::Ratio { of: place(of)?, to: place(to)?, times: *times }
                }
                Link::Within { field, level, range } => {
                    let other = place(field)?;
                    Tie::Within { other, level: raw_value(&fields[other], level)?, range: *range }
                }
            })
        };
        let mut ties = Vec::new();
        for (at, field) in fields.iter().enumerate() {
            let fault = |error| Error::model(error).within(format!("The links of {}", field.name));
            for link in &field.links {
                if field.kind == FieldKind::Category {
                    return Err(fault(Error::model("only a number can have links.")));
                }
                ties.push((at, tie(link).map_err(fault)?));
            }
        }
        Ok(Self { fields, ties })
    }

    /// Moves the fields that depend on those `chosen`, but none of those itself.
    pub fn follow(&self, row: &mut [f64], chosen: &[usize]) {
        for (at, tie) in self.ties.iter().filter(|(at, _)| !chosen.contains(at)) {
            let value = match *tie {
                Tie::Ratio { of, to, times } if chosen.contains(&of) || chosen.contains(&to) => {
                    let steps = if self.fields[*at].kind == FieldKind::Whole { 1.0 } else { 1e6 };
                    (times * row[of] / row[to] * steps).round() / steps
                }
                Tie::Within { other, level, range }
                    if chosen.contains(&other) && row[other] == level =>
                {
                    row[*at].max(range[0]).min(range[1])
                }
                _ => continue,
            };
            if value.is_finite() {
                row[*at] = value;
            }
        }
    }

    /// Whether every link that touches a `changed` field holds. Real rows can break the others.
    pub fn hold(&self, row: &[f64], changed: &[usize]) -> bool {
        let touched = |places: [usize; 2]| places.iter().any(|place| changed.contains(place));
        !self.ties.iter().any(|&(at, ref tie)| match *tie {
            Tie::AtMost { other, plus } => touched([at, other]) && row[at] > row[other] + plus,
            Tie::Ratio { of, to, .. } => touched([of, to]) && row[to] == 0.0,
            Tie::Within { other, level, range: [low, high] } => {
                touched([at, other]) && row[other] == level && !(low..=high).contains(&row[at])
            }
        })
    }
}

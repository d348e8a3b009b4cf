//! Changes to a case that are too small to matter.

use rand::Rng;

use super::{Case, Row};
use crate::Result;
use crate::schema::{Field, FieldKind};
use crate::stats::{sorted, standard_deviation};
use crate::table::encode;

impl Case {
    /// Moves each number by up to `radius` times its natural size, evenly at random: a pixel's
    /// range, or the spread of a text's embeddings.
    pub fn nudged(mut self, fields: &[Field], radius: f64, random: &mut impl Rng) -> Result<Self> {
        let mut step = || radius * random.random_range(-1.0..1.0);
        match &mut self {
            Self::Row(row) => row.nudge(fields, step)?,
            Self::Picture(picture) => {
                picture.point.iter_mut().for_each(|x| *x = (*x + step() as f32).clamp(0.0, 1.0));
            }
            Self::Text(text) => {
                let spread = text.spread();
                text.point
                    .iter_mut()
                    .zip(spread)
                    .for_each(|(x, spread)| *x += spread * step() as f32);
            }
        }
        Ok(self)
    }
}

impl Row {
    /// The row stays one that could exist. A number moves by a share of itself or of the field's
    /// spread, whichever is less, so zeros and signs stay. So do categories, codes and gaps.
    fn nudge(&mut self, fields: &[Field], mut step: impl FnMut() -> f64) -> Result<()> {
        for (at, field) in fields.iter().enumerate() {
            let is_amount = |raw: f64| !raw.is_nan() && field.special_code(raw).is_none();
            let (own, mut others) = (self.raw[at], sorted(&self.background()?.raw.column(at)));
            others.retain(|&raw| is_amount(raw));
            // A background of one row has no spread to go by.
            let spread = Some(standard_deviation(&others)).filter(|&spread| spread > 0.0);
            let moved = own + step() * own.abs().min(spread.unwrap_or(f64::INFINITY));
            let moved = if field.kind == FieldKind::Whole { moved.round() } else { moved };
            if field.kind != FieldKind::Category && is_amount(own) && is_amount(moved) {
                self.raw[at] = moved;
            }
        }
        self.point.clear();
        encode(fields, &self.raw, &mut self.point);
        Ok(())
    }
}

//! How the score moves with a field, over the rows of a table.

mod ale;
mod ale_surface;
mod buckets;
mod dependence;
mod feature;
mod scorer;
mod similarity;

pub use feature::Feature;
pub use scorer::{Batch, Dispatch, Scorer};

use crate::job::Task;
use crate::schema::{About, Axis, Effect, EffectValues, Field, InputKind, Options, Scale, Setting};
use crate::table::Data;

pub const EFFECTS: &[EffectMethod] =
    &[dependence::PDP, dependence::ICE, ale::METHOD, buckets::METHOD];

const ABOUT: About = About {
    family: "Effects",
    inputs: &[InputKind::Table],
    budget: Some(("rows", 1, 5_000_000)),
    ..About::USUAL
};

pub struct EffectMethod {
    pub about: About,
    pub most_features: usize,
    /// The rows used unless the request asks for more.
    pub most_rows: usize,
    /// It only looks at the rows as they are, so takes any column, and outcomes too.
    pub observes: bool,
    pub settings: fn() -> Vec<Setting>,
    pub compute: for<'a> fn(&'a Study<'_>) -> Task<'a, Effect>,
}

/// All that an effect method is given.
pub struct Study<'a> {
    pub fields: &'a [Field],
    pub table: &'a Data,
    /// The rows to use, in ascending order.
    pub rows: Vec<usize>,
    pub features: Vec<Feature>,
    /// For every row of the table: 1 where the target class came true, NaN where unknown.
    pub outcomes: Option<Vec<f64>>,
    pub options: &'a Options,
    pub scorer: Scorer<'a>,
    pub target: String,
    pub scale: Scale,
    /// Such as "log-odds of default".
    pub score_name: String,
}

impl Study<'_> {
    /// `grids` holds the raw points of each feature; `values` runs through them row by row.
    fn effect(&self, measure: String, grids: &[Vec<f64>], values: Vec<f64>) -> Effect {
        let mut axes = self.features.iter().zip(grids).map(|(feature, grid)| feature.axis(grid));
        let (axis, across): (Axis, _) = (axes.next().expect("a study has a feature"), axes.next());
        let values = match &across {
            None => EffectValues::Curve(values),
            Some(across) => {
                EffectValues::Surface(values.chunks(across.grid.len()).map(Vec::from).collect())
            }
        };
        let constant = self.features.iter().filter(|feature| feature.is_constant());
        let note =
            |feature: &Feature| format!("{} does not vary in this data.", feature.field.label);
        Effect {
            target: self.target.clone(),
            scale: self.scale,
            measure,
            axis,
            across,
            values,
            errors: Vec::new(),
            curves: Vec::new(),
            rows: Vec::new(),
            counts: Vec::new(),
            observed: Vec::new(),
            notes: constant.map(note).collect(),
        }
    }

    /// The rows that have a value in each of `columns`, and a note if that leaves some out.
    fn complete_rows(
        &self,
        columns: &[&[f64]],
        what: &str,
    ) -> crate::Result<(Vec<usize>, Option<String>)> {
        let complete = |row: &usize| columns.iter().all(|column| !column[*row].is_nan());
        let rows: Vec<usize> = self.rows.iter().copied().filter(complete).collect();
        if rows.is_empty() {
            return Err(crate::Error::input(format!("Every row lacks {what}. Use other rows.")));
        }
        let left_out = self.rows.len() - rows.len();
        let note =
            format!("Rows that lack {what} are left out: {left_out} of {}.", self.rows.len());
        Ok((rows, (left_out > 0).then_some(note)))
    }
}

/// The bin (low, high] that holds `value`. The first bin includes its low edge.
fn bin_of(edges: &[f64], value: f64) -> usize {
    edges.partition_point(|&edge| edge < value).saturating_sub(1)
}

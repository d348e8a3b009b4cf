//! Individual conditional expectation and partial dependence (Goldstein et al. 2015; Friedman 2001).
//!
//! ICEᵢ(v) = f(v, xᵢ without the field), and PDP(v) is its mean over the rows.

use super::feature::MAX_POINTS;
use super::{ABOUT, EffectMethod, Study};
use crate::job::Moments;
use crate::schema::{About, Effect, Setting, sentence_case};
use crate::{Error, Result};

/// Scores that one record or one surface may hold.
const MAX_CURVE_VALUES: usize = 10_000_000;
const MAX_CELLS: usize = 40_000;

pub const PDP: EffectMethod = EffectMethod {
    about: About {
        id: "pdp",
        name: "Partial dependence",
        summary: "Sets the field to one value in every row, and averages the scores.",
        pick: "The simplest view of a field's effect. With correlated fields it scores rows that could not exist.",
        paper: "Friedman 2001",
        cost: "rows × points passes",
        ..ABOUT
    },
    most_features: 2,
    most_rows: usize::MAX,
    observes: false,
    settings,
    compute: |study| Box::pin(dependence(study, false)),
};

pub const ICE: EffectMethod = EffectMethod {
    about: About {
        id: "ice",
        name: "Individual curves (ICE)",
        summary: "Moves the field in one row at a time, and draws a curve for each row.",
        pick: "To see interactions, which an average hides: the curves are then not parallel.",
        paper: "Goldstein, Kapelner, Bleich and Pitkin 2015",
        ..PDP.about
    },
    most_features: 1,
    most_rows: 10_000,
    compute: |study| Box::pin(dependence(study, true)),
    ..PDP
};

fn settings() -> Vec<Setting> {
    vec![
        Setting::whole("points", "Grid points", 2, MAX_POINTS).help(
            "50 by default, or 20 each way for two fields. A field with fewer values uses those.",
        ),
        Setting::list("grid", "Grid")
            .help("The first field's values to try, in place of even steps."),
        Setting::flag("centre", "Start from zero").help("Shows the change from the first point."),
    ]
}

async fn dependence(study: &Study<'_>, keep_curves: bool) -> Result<Effect> {
    let (options, features) = (study.options, &study.features);
    let points = options.whole("points").unwrap_or(if features.len() == 1 { 50 } else { 20 });
    let mut grids: Vec<Vec<f64>> = features.iter().map(|feature| feature.grid(points)).collect();
    if let Some(values) = options.list("grid") {
        grids[0] = features[0].listed("grid", values)?;
    }
    let size: usize = grids.iter().map(Vec::len).product();
    if size > MAX_CELLS || (keep_curves && size.saturating_mul(study.rows.len()) > MAX_CURVE_VALUES)
    {
        return Err(Error::too_large(
            "A surface holds 40,000 points, and curves 10 million in all. Use fewer points or rows.",
        ));
    }
    let cells = grids.iter().fold(vec![Vec::new()], |cells: Vec<Vec<f64>>, grid| {
        cells
            .iter()
            .flat_map(|cell| grid.iter().map(move |&point| [cell, &[point][..]].concat()))
            .collect()
    });

    let centre = options.flag("centre");
    let (mut moments, mut curves) = (Moments::default(), Vec::new());
    let add = |scores: &[f64]| {
        let start = if centre { scores[0] } else { 0.0 };
        let curve: Vec<f64> = scores.iter().map(|score| score - start).collect();
        moments.add(&curve);
        curves.extend(keep_curves.then_some(curve));
    };
    let places: Vec<usize> = features.iter().filter_map(|feature| feature.place).collect();
    let write = |at: usize, out: &mut Vec<f64>| out.extend(study.table.row(study.rows[at]));
    study.scorer.curves(study.rows.len(), write, (&places, &cells), add).await?;

    let measure = match (centre, keep_curves) {
        (true, _) => format!("Change in the {}", study.score_name),
        (false, true) => sentence_case(&study.score_name),
        (false, false) => format!("Average {}", study.score_name),
    };
    let errors = if features.len() == 1 { moments.errors() } else { Vec::new() };
    let rows = study.rows.iter().take(curves.len()).map(|row| row + 1).collect();
    let counts = counts(study, &grids);
    Ok(Effect { errors, curves, rows, counts, ..study.effect(measure, &grids, moments.means) })
}

/// The rows of the whole table that lie nearest to each cell of the grid.
fn counts(study: &Study, grids: &[Vec<f64>]) -> Vec<usize> {
    let mut cells = vec![Some(0); study.table.len()];
    for (feature, grid) in study.features.iter().zip(grids) {
        for (cell, point) in cells.iter_mut().zip(feature.nearest(grid)) {
            *cell = cell.zip(point).map(|(cell, point)| cell * grid.len() + point);
        }
    }
    let mut counts = vec![0; grids.iter().map(Vec::len).product()];
    cells.into_iter().flatten().for_each(|cell| counts[cell] += 1);
    counts
}

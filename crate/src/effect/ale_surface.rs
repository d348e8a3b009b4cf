//! Second-order ALE: what two fields do together, beyond what each does alone.

use nalgebra::DMatrix;

use super::ale::edges;
use super::{Study, bin_of};
use crate::schema::Effect;
use crate::{Error, Result};

const MAX_BINS: usize = 100;

pub(super) async fn surface(study: &Study<'_>, rows: &[usize]) -> Result<Effect> {
    let pair = [&study.features[0], &study.features[1]];
    if let Some(category) = pair.iter().find(|feature| feature.is_category()) {
        return Err(Error::unsupported(format!(
            "ALE over two fields needs numbers, and {} is a category. Use partial dependence.",
            category.field.label
        )));
    }
    let bins = study.options.whole("bins").unwrap_or(10);
    if bins > MAX_BINS {
        return Err(Error::input(format!("bins must be at most {MAX_BINS} for two fields.")));
    }
    let grids = pair.map(|feature| edges(feature, rows, bins));
    let measure = format!("Joint effect on the {}", study.score_name);
    let [down, across] = [grids[0].len() - 1, grids[1].len() - 1];
    if down == 0 || across == 0 {
        return Ok(study.effect(measure, &grids, vec![0.0; (down + 1) * (across + 1)]));
    }

    let cell = |&row: &usize| [0, 1].map(|axis| bin_of(&grids[axis], pair[axis].column[row]));
    let cells: Vec<[usize; 2]> = rows.iter().map(cell).collect();
    let write = |index: usize, out: &mut Vec<f64>| {
        let start = out.len();
        out.extend(study.table.row(rows[index / 4]));
        for (axis, side) in [index / 2 % 2, index % 2].into_iter().enumerate() {
            let place = pair[axis].place.expect("ALE takes scored fields");
            out[start + place] = grids[axis][cells[index / 4][axis] + side];
        }
    };
    let scores = study.scorer.scores(4 * rows.len(), write).await?;
    let (mut sums, mut counts) = (DMatrix::zeros(down, across), DMatrix::zeros(down, across));
    for (&[i, j], corners) in cells.iter().zip(scores.chunks_exact(4)) {
        sums[(i, j)] += (corners[3] - corners[2]) - (corners[1] - corners[0]);
        counts[(i, j)] += 1.0;
    }

    let local = fill_empty_cells(&sums, &counts, &grids);
    let mut total = DMatrix::zeros(down + 1, across + 1);
    for (i, j) in all_cells(&counts) {
        total[(i + 1, j + 1)] =
            local[(i, j)] + total[(i, j + 1)] + total[(i + 1, j)] - total[(i, j)];
    }
    let (first, second) =
        (main_effect(&total, &counts), main_effect(&total.transpose(), &counts.transpose()));
    let joint = total.map_with_location(|i, j, value| value - first[i] - second[j]);
    let weighted =
        all_cells(&counts).map(|(i, j)| counts[(i, j)] * joint.view((i, j), (2, 2)).mean());
    let centred = joint.add_scalar(-weighted.sum::<f64>() / rows.len() as f64);

    let mut effect = study.effect(measure, &grids, centred.transpose().as_slice().into());
    effect.counts = all_cells(&counts).map(|cell| counts[cell] as usize).collect();
    Ok(effect)
}

/// Row by row.
fn all_cells(matrix: &DMatrix<f64>) -> impl Iterator<Item = (usize, usize)> + use<> {
    let (down, across) = matrix.shape();
    (0..down).flat_map(move |i| (0..across).map(move |j| (i, j)))
}

/// The mean of each cell. An empty one borrows that of the nearest cell that has rows.
fn fill_empty_cells(
    sums: &DMatrix<f64>,
    counts: &DMatrix<f64>,
    grids: &[Vec<f64>; 2],
) -> DMatrix<f64> {
    let middle = |grid: &[f64], bin: usize| {
        (grid[bin] + grid[bin + 1]) / (2.0 * (grid[grid.len() - 1] - grid[0]))
    };
    let centre = |(i, j): (usize, usize)| [middle(&grids[0], i), middle(&grids[1], j)];
    let filled: Vec<_> = all_cells(counts)
        .filter(|&cell| counts[cell] > 0.0)
        .map(|cell| (cell, centre(cell)))
        .collect();
    sums.map_with_location(|i, j, _| {
        let [x, y] = centre((i, j));
        let distance = |[u, v]: [f64; 2]| (u - x).powi(2) + (v - y).powi(2);
        let nearest = filled.iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        let (cell, _) = nearest.expect("some cell has rows");
        sums[*cell] / counts[*cell]
    })
}

/// The first-order ALE of `surface` down its rows.
fn main_effect(surface: &DMatrix<f64>, counts: &DMatrix<f64>) -> Vec<f64> {
    let mut effect = vec![0.0];
    for (i, weights) in counts.row_iter().enumerate() {
        let rise = |j: usize| surface[(i + 1, j)] - surface[(i, j)];
        let rises =
            weights.iter().enumerate().map(|(j, count)| count * rise(j).midpoint(rise(j + 1)));
        effect.push(effect[i] + rises.sum::<f64>() / weights.sum());
    }
    effect
}

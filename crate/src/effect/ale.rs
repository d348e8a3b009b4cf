//! Accumulated local effects (Apley and Zhu 2020).
//!
//! ALE(zₖ) = Σ over bins j ≤ k of the mean, over the rows in bin j, of f(zⱼ, x) − f(zⱼ₋₁, x),
//! less a constant that makes its mean over the data 0.

use super::feature::{MAX_POINTS, distinct};
use super::{ABOUT, EffectMethod, Feature, Study, ale_surface, bin_of, similarity};
use crate::job::Moments;
use crate::schema::{About, Effect, Setting};
use crate::{Error, Result};

pub const METHOD: EffectMethod = EffectMethod {
    about: About {
        id: "ale",
        name: "Accumulated local effects",
        summary: "Nudges each row's field to the edges of its own bin, and adds up the average changes.",
        pick: "When fields are correlated: it scores only rows close to real ones.",
        paper: "Apley and Zhu 2020",
        cost: "2 to 4 passes a row",
        ..ABOUT
    },
    most_features: 2,
    most_rows: usize::MAX,
    observes: false,
    settings: || {
        vec![
            Setting::whole("bins", "Bins", 1, MAX_POINTS)
                .help("Equal shares of the rows: 20 by default, or 10 each way for two fields."),
            Setting::list("order", "Order of the levels")
                .help("For a category. By default, levels with similar rows are neighbours."),
        ]
    },
    compute: |study| Box::pin(ale(study)),
};

/// Edges at values of the data, so that no bin is empty. The rank is the one that PyALE takes.
pub(super) fn edges(feature: &Feature, rows: &[usize], bins: usize) -> Vec<f64> {
    let values = feature.sorted_over(rows);
    let last = values.len() - 1;
    let rank = |edge: usize| {
        let place = last as f64 * (edge as f64 * (1.0 / bins as f64));
        (place.ceil() as usize).saturating_sub(1)
    };
    let ranks = [0].into_iter().chain((1..bins).map(rank)).chain([last]);
    distinct(ranks.map(|rank| values[rank]).collect())
}

async fn ale(study: &Study<'_>) -> Result<Effect> {
    let columns: Vec<&[f64]> = study.features.iter().map(|feature| &feature.column[..]).collect();
    let (mut rows, note) = study.complete_rows(&columns, "a value")?;
    let complete = rows.len();
    rows.retain(|&row| study.features.iter().all(|it| !it.is_code(it.column[row])));
    if rows.is_empty() {
        return Err(Error::input("Every row has a special code. Use partial dependence."));
    }
    if study.options.list("order").is_some() && !study.features[0].is_category() {
        return Err(Error::input("order applies to a category. Numbers keep their own order."));
    }
    let mut effect = match &study.features[..] {
        [feature] => curve(study, feature, &rows).await?,
        _ => ale_surface::surface(study, &rows).await?,
    };
    effect.notes.extend(note);
    effect.notes.extend((rows.len() < complete).then(|| {
        format!("Rows with a special code are left out: {} of {complete}.", complete - rows.len())
    }));
    Ok(effect)
}

async fn curve(study: &Study<'_>, feature: &Feature, rows: &[usize]) -> Result<Effect> {
    let grid = if feature.is_category() {
        levels(study, feature, rows)?
    } else {
        edges(feature, rows, study.options.whole("bins").unwrap_or(20))
    };
    let steps = grid.len() - 1;
    let mut counts = vec![0; if feature.is_category() { grid.len() } else { steps.max(1) }];
    // A number crosses its own bin. A level takes the step into it and the step out of it.
    let mut crossings: Vec<(usize, usize)> = Vec::new();
    for &row in rows {
        let value = feature.column[row];
        let level =
            || grid.iter().position(|&level| level == value).expect("every level is listed");
        let at = if feature.is_category() { level() } else { bin_of(&grid, value) };
        counts[at] += 1;
        let first = if feature.is_category() { at.saturating_sub(1) } else { at };
        crossings.extend((first..steps.min(at + 1)).map(|step| (row, step)));
    }
    let place = feature.place.expect("ALE takes scored fields");
    let write = |index: usize, out: &mut Vec<f64>| {
        let ((row, step), start) = (crossings[index / 2], out.len());
        out.extend(study.table.row(row));
        out[start + place] = grid[step + index % 2];
    };
    let scores = study.scorer.scores(2 * crossings.len(), write).await?;
    let mut changes = vec![Moments::default(); steps];
    for (&(_, step), ends) in crossings.iter().zip(scores.chunks_exact(2)) {
        changes[step].add(&[ends[1] - ends[0]]);
    }

    // The share of the rows that lies beyond each step. A bin's own rows are half way across it.
    let beyond = |step: usize| {
        let own = if feature.is_category() { 0.0 } else { counts[step] as f64 / 2.0 };
        (own + counts[step + 1..].iter().sum::<usize>() as f64) / rows.len() as f64
    };
    let terms: Vec<[f64; 3]> =
        (0..steps).map(|at| [beyond(at), changes[at].means[0], changes[at].errors()[0]]).collect();
    // Accumulating and centring together give each step one weight in each point.
    let at_point = |point: usize| {
        let weighted = terms.iter().enumerate().map(|(step, [beyond, mean, error])| {
            let weight = f64::from(step < point) - beyond;
            (weight * mean, (weight * error).powi(2))
        });
        let (value, variance) =
            weighted.fold((0.0, 0.0), |sum, term| (sum.0 + term.0, sum.1 + term.1));
        (value, f64::sqrt(variance))
    };
    let (values, errors) = (0..=steps).map(at_point).unzip();
    let measure = format!("Effect on the {}", study.score_name);
    Ok(Effect { errors, counts, ..study.effect(measure, &[grid], values) })
}

fn levels(study: &Study, feature: &Feature, rows: &[usize]) -> Result<Vec<f64>> {
    let seen = distinct(feature.sorted_over(rows));
    let Some(order) = study.options.list("order") else {
        return Ok(similarity::order(study, feature, rows, seen));
    };
    let mut order = feature.listed("order", order)?;
    order.retain(|level| seen.contains(level));
    match seen.iter().find(|level| !order.contains(level)) {
        None => Ok(order),
        Some(&level) => {
            let level = &feature.field.levels[level as usize].value;
            Err(Error::input(format!("order must list every level in the data. Add {level}.")))
        }
    }
}

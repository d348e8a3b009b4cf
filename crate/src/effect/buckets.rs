//! The mean prediction and the observed rate in equal-count buckets of a column.

use std::collections::BTreeMap;

use super::feature::{MAX_POINTS, distinct};
use super::{ABOUT, EffectMethod, Study, bin_of};
use crate::Result;
use crate::job::Moments;
use crate::schema::{About, Effect, Scale, Setting};
use crate::stats::quantile;

pub const METHOD: EffectMethod = EffectMethod {
    about: About {
        id: "buckets",
        name: "Predicted and observed",
        summary: "Sorts the rows into buckets by the field, and sets the mean prediction in each beside what really happened.",
        pick: "To check the model against outcomes, for any column. It mixes in the effect of every related field.",
        paper: "A standard check in credit scoring",
        cost: "1 pass a row",
        scale: Scale::Probability,
        ..ABOUT
    },
    most_features: 1,
    most_rows: usize::MAX,
    observes: true,
    settings: || {
        let bins = Setting::whole("bins", "Buckets", 2, MAX_POINTS).by_default(10.0);
        vec![bins.help("Equal shares of the rows. Tied values stay in one bucket.")]
    },
    compute: |study| Box::pin(buckets(study)),
};

async fn buckets(study: &Study<'_>) -> Result<Effect> {
    let feature = &study.features[0];
    let outcomes = study.outcomes.as_deref().filter(|_| study.scale == Scale::Probability);
    let (rows, note) = study.complete_rows(outcomes.as_slice(), "an outcome")?;
    let edges = edges(feature.sorted_over(&rows), study.options.required("bins") as usize);
    let bucket_of = |value: f64| match value {
        _ if value.is_nan() => usize::MAX,
        _ if feature.is_category() => value as usize,
        _ => match feature.field.special.iter().position(|code| code.value == value) {
            Some(code) => edges.len() + code,
            None => bin_of(&edges, value),
        },
    };
    let write = |at: usize, out: &mut Vec<f64>| out.extend(study.table.row(rows[at]));
    let scores = study.scorer.scores(rows.len(), write).await?;
    let mut buckets: BTreeMap<usize, Moments> = BTreeMap::new();
    for (&row, score) in rows.iter().zip(scores) {
        let (value, outcome) = (feature.column[row], outcomes.map_or(0.0, |all| all[row]));
        buckets.entry(bucket_of(value)).or_default().add(&[value, score, outcome]);
    }
    let means = |at: usize| buckets.values().map(|bucket| bucket.means[at]).collect::<Vec<f64>>();
    let mut effect = study.effect(format!("Average {}", study.score_name), &[means(0)], means(1));
    effect.errors = buckets.values().map(|bucket| bucket.errors()[1]).collect();
    effect.counts = buckets.values().map(|bucket| bucket.count).collect();
    effect.observed = outcomes.map(|_| means(2)).unwrap_or_default();
    effect.notes.extend(note);
    if study.outcomes.is_some() && outcomes.is_none() {
        effect.notes.push("Observed rates are shown on the probability scale only.".into());
    }
    Ok(effect)
}

/// As `pandas.qcut` with ties dropped, except where that would leave one bucket.
fn edges(sorted: Vec<f64>, bins: usize) -> Vec<f64> {
    let (Some(&least), Some(&most)) = (sorted.first(), sorted.last()) else { return Vec::new() };
    let edges =
        distinct((0..=bins).map(|edge| quantile(&sorted, edge as f64 / bins as f64)).collect());
    if edges.len() > 2 {
        return edges;
    }
    let low = if quantile(&sorted, 0.5) == least { least } else { most.next_down() };
    vec![least.next_down(), low, most]
}

//! The noise in one row's Shapley values, split into that of sampling and that of the choice of
//! background, at two sizes of background: the paper's Tables 4 and 5.
//!
//! Repeats on one background vary by sampling alone, and repeats on fresh ones by both. The
//! background's own variance is the difference.

use rand::Rng;

use super::lineup::{mean_of, top_setting};
use super::repeats::{Attempt, ONE_ROW, Spread, repeats_setting, the_row};
use super::{Analysis, Attribution, Inquiry, Recipe, USUAL};
use crate::agreement::{descending, sizes};
use crate::job::stream;
use crate::method::find_method;
use crate::model::Model;
use crate::schema::{About, CaseUse, Setting, Study, StudyTable, View, format_number, percent};
use crate::stats::largest;
use crate::{Error, Result};

pub const ANALYSIS: Analysis = Analysis {
    about: About {
        id: "shap-noise",
        name: "SHAP's noise",
        summary: "Repeats one row's Shapley values on the same background and on fresh ones, to split their noise into sampling and choice of background.",
        pick: "To decide whether more samples or a larger background would steady the values.",
        cost: "80 explanations",
        ..ONE_ROW
    },
    case: CaseUse::Optional,
    settings,
    study: |inquiry| Box::pin(study(inquiry)),
    ..USUAL
};

const SIZES: [&str; 2] = ["small", "large"];
const FEWEST_ROWS: usize = 10;

fn settings(model: &Model) -> Vec<Setting> {
    let methods = ["tree-shap", "permutation-shap", "kernel-shap", "gradient-shap", "deep-shap"];
    let usable = methods
        .into_iter()
        .filter_map(|id| Some((id, find_method(model, Some(id)).ok()?.about.name)));
    vec![
        Setting::choice("method", "Method", &usable.collect::<Vec<_>>()),
        repeats_setting(),
        Setting::whole("small", "Small background", 1, 10_000).by_default(100.0),
        Setting::whole("large", "Large background", 1, 10_000).by_default(1000.0),
        top_setting(),
    ]
}

/// `runs` alternate between the same background and a fresh one.
fn split(inquiry: &Inquiry, id: &str, runs: &[Attribution], study: &mut Study) {
    let k = inquiry.options.required("top") as usize;
    let size = format_number(inquiry.options.required(id), 1);
    let [same, fresh] =
        [0, 1].map(|first| runs.iter().skip(first).step_by(2).cloned().collect::<Vec<_>>());
    let (sampling, both) = (Spread::of(&same, k), Spread::of(&fresh, k));
    let pairs = both.deviations.iter().zip(&sampling.deviations);
    let background: Vec<f64> =
        pairs.map(|(both, own)| (both * both - own * own).max(0.0).sqrt()).collect();
    let columns = [
        ("field", "Field"),
        ("same", "Mean, same background"),
        ("sampling", "Sampling noise"),
        ("fresh", "Mean, fresh backgrounds"),
        ("total", "All noise"),
        ("background", "Background noise"),
    ];
    let mut table = StudyTable::new(id, format!("Noise with {size} background rows"), columns)
        .caption("Noise is the standard deviation over the repeats. That of the background is what remains of all the noise once that of sampling is taken out.");
    for part in descending(&sizes(&both.means), background.len()) {
        let [same, fresh] = [&same, &fresh].map(|runs| mean_of(runs, |run| run.values[part]));
        let cells = [
            same,
            sampling.deviations[part].into(),
            fresh,
            both.deviations[part].into(),
            background[part].into(),
        ];
        let field = &inquiry.model.fields()[part];
        table.push_named(&field.name, &field.label, cells);
    }
    let peak = largest(&both.means);
    if peak > 0.0 {
        let share = |deviations: &[f64]| percent(largest(deviations) / peak, 2);
        study.find(Spread::flag(both.other_tops), format!(
            "With {size} background rows, sampling moves a value by up to {} of the largest, and the choice of background by up to {}. The top {k} has other members in {} of the runs on one background, and in {} on fresh ones.",
            share(&sampling.deviations), share(&background), percent(sampling.other_tops, 2), percent(both.other_tops, 2)
        ));
    }
    study.show(
        table,
        "Standard deviation",
        View::Bars { values: vec!["sampling".into(), "background".into()] },
    );
}

async fn study(inquiry: &Inquiry<'_>) -> Result<Study> {
    let ((specimen, note), data) = (the_row(inquiry)?, inquiry.data()?);
    if data.len() < FEWEST_ROWS {
        return Err(Error::input(format!(
            "Backgrounds are drawn from the data, which needs {FEWEST_ROWS} rows or more. Give more rows."
        )));
    }
    let method = Recipe::new(inquiry.model, inquiry.options.choice("method"))?;
    let per_size = 2 * inquiry.options.required("repeats") as usize;
    // Drawn with replacement, backgrounds differ as samples of the population would.
    let attempt = |run: usize| {
        let draw = if run.is_multiple_of(2) { run - run % per_size } else { run };
        let mut random = stream(specimen.seed, u64::from(u32::MAX) - 1 - draw as u64);
        let size = inquiry.options.required(SIZES[run / per_size]) as usize;
        let rows = (0..size).map(|_| random.random_range(0..data.len() as u32) as usize);
        Attempt(method.clone().repeat(run).against(data.select(rows)), specimen.clone())
    };
    let write = |runs: &[Result<Attribution>]| -> Result<Study> {
        let runs: Vec<Attribution> = runs.iter().cloned().collect::<Result<_>>()?;
        let mut study = Study { notes: vec![note.clone()], ..Study::default() };
        study.rests_on(per_size.min(runs.len()) / 2, "repeats of each kind");
        for (id, runs) in SIZES.into_iter().zip(runs.chunks_exact(per_size)) {
            study.methods.push(method.used(inquiry.model, runs));
            split(inquiry, id, runs, &mut study);
        }
        study.rests_on(data.len(), "rows to draw backgrounds from");
        study.notes.push("The error bars of one explanation cover sampling alone.".into());
        Ok(study)
    };
    let mut runs = Vec::new();
    inquiry
        .map((0..2 * per_size).map(attempt), |run| {
            runs.push(run);
            inquiry.report(runs.len(), 2 * per_size, || {
                (runs.len() >= per_size).then(|| write(&runs).ok())?
            });
        })
        .await?;
    write(&runs)
}

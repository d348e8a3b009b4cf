//! Occlusion (Zeiler and Fergus, 2014): f(x) − f(x with one part hidden). On an image a patch
//! slides, and each pixel takes the mean over the patches that cover it.

use std::ops::Range;

use super::{Context, Method, Needs, SHOWN_GRID, SHOWN_MASKS};
use crate::job::{Estimate, ranges};
use crate::model::Model;
use crate::schema::{About, Axiom, InputSpec, MaskSample, Setting, Workings};
use crate::subject::{Nearby, settings};
use crate::{Error, Result};

pub const METHOD: Method = Method {
    about: About {
        id: "occlusion",
        name: "Occlusion",
        family: "Perturbation",
        summary: "Hides one part at a time and measures how far the score falls.",
        pick: "The easiest to check by hand. It misses parts that stand in for each other.",
        paper: "Zeiler and Fergus (2014), Visualizing and Understanding Convolutional Networks",
        axioms: &[
            Axiom::Sensitivity,
            Axiom::ImplementationInvariance,
            Axiom::Linearity,
            Axiom::Symmetry,
            Axiom::UnusedIsZero,
        ],
        cost: "one score per part or patch",
        ..About::USUAL
    },
    needs: Needs::Score,
    settings,
    explain: |context| Box::pin(explain(context)),
};

fn settings(model: &Model) -> Vec<Setting> {
    let mut all = [settings::filling(model.kind()), settings::unit(model.kind())].concat();
    if let InputSpec::Image(image) = &model.manifest.input {
        let side = image.width.min(image.height);
        let patch = Setting::whole("patch", "Patch size", 1, side)
            .help("In pixels of the image that the model sees.");
        all.push(patch.by_default(side.div_ceil(8).next_power_of_two() as f64));
        all.push(Setting::whole("stride", "Stride", 1, side).help("By default, half the patch."));
    }
    all
}

/// The sets of parts that are hidden together, as rectangles. Fields and words lie in one line.
struct Patches {
    width: usize,
    columns: Vec<Range<usize>>,
    lines: Vec<Range<usize>>,
}

impl Patches {
    fn new(context: &Context) -> Result<Self> {
        let [width, height] = context.subject.plane().unwrap_or([context.subject.parts(), 1]);
        let patch = context.options.whole("patch").unwrap_or(1);
        let stride = context.options.whole("stride").unwrap_or(patch.div_ceil(2));
        if stride > patch {
            return Err(Error::input(format!(
                "A stride of {stride} would skip pixels. Use {patch}, the patch, or less."
            )));
        }
        let along = |size: usize| {
            (0..=(size - patch).div_ceil(stride))
                .map(|at| at * stride..(at * stride + patch).min(size))
                .collect()
        };
        Ok(Self { width, columns: along(width), lines: along(height) })
    }

    fn count(&self) -> usize {
        self.columns.len() * self.lines.len()
    }

    fn rectangle(&self, patch: usize) -> [Range<usize>; 2] {
        [
            self.columns[patch % self.columns.len()].clone(),
            self.lines[patch / self.columns.len()].clone(),
        ]
    }

    fn parts(&self, patch: usize) -> impl Iterator<Item = usize> {
        let [columns, lines] = self.rectangle(patch);
        lines.flat_map(move |y| columns.clone().map(move |x| y * self.width + x))
    }

    fn covers(&self, patch: usize) -> impl Fn(usize) -> bool {
        let [columns, lines] = self.rectangle(patch);
        move |part| columns.contains(&(part % self.width)) && lines.contains(&(part / self.width))
    }
}

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let (subject, patches) = (context.subject, &Patches::new(context)?);
    let (network, game) = (&subject.network, &subject.game_against(subject.baseline()?));
    let nearby = &Nearby::new(network, subject.point());
    // Copy 0 is whole, and each later one has a patch hidden.
    let work = |copies: Range<usize>| async move {
        let write = |at: usize, out: &mut Vec<f32>| {
            let start = out.len();
            out.extend(subject.point());
            let hidden = (copies.start + at).checked_sub(1).map(|patch| patches.parts(patch));
            for part in hidden.into_iter().flatten() {
                if let Ok(player) = game.players.binary_search(&part) {
                    game.switch(&mut out[start..], player, game.source(Some(0)));
                }
            }
        };
        nearby.scores(copies.len(), write).await
    };
    let pool = context.run.pool(work).await?;
    let measure = format!("Fall in the {} when hidden", subject.score_name()?);
    let estimate = |scores: &[f64]| {
        let (whole, scores) = (scores[0], &scores[1..]);
        let mut sums = vec![(0.0, 0.0); subject.parts()];
        for (patch, score) in scores.iter().enumerate() {
            for part in patches.parts(patch) {
                sums[part] = (sums[part].0 + whole - score, sums[part].1 + 1.0);
            }
        }
        let shown = (0..scores.len()).step_by(scores.len().div_ceil(SHOWN_MASKS)).map(|patch| {
            let kept = |part| f64::from(!patches.covers(patch)(part));
            MaskSample {
                kept: subject.overview(SHOWN_GRID).map(kept).collect(),
                score: scores[patch],
            }
        });
        Estimate {
            measure: Some((measure.clone(), true)),
            reference: Some(game.description()),
            samples: Some(scores.len()),
            workings: Some(Workings::Masks(shown.collect())),
            ..Estimate::of(sums.iter().map(|(sum, count)| sum / f64::max(*count, 1.0)).collect())
        }
    };
    let mut scores = Vec::new();
    let fold = |shard: Vec<f64>| {
        scores.extend(shard);
        let partial = || (scores.len() > 1).then(|| estimate(&scores));
        (context.report)(scores.len() - 1, patches.count(), &partial);
    };
    pool.map(ranges(0..patches.count() + 1, network.per_shard(1)), fold).await?;
    Ok(estimate(&scores))
}

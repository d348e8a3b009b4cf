//! DeepLIFT (Shrikumar, Greenside and Kundaje, 2017): Cⱼ = mⱼ (xⱼ − x′ⱼ), where the multipliers m
//! follow the chain rule with each layer's Δoutput ÷ Δinput in place of its derivative. The rules
//! are in `graph/backward.rs`.

use std::ops::Range;

use super::{Context, Method, Needs};
use crate::Result;
use crate::graph::{INPUT, Keep, Rule};
use crate::job::{Estimate, ranges};
use crate::model::Model;
use crate::schema::{About, Axiom, Setting};
use crate::stats::add_scaled;
use crate::subject::{References, Subject, settings};

pub const AXIOMS: &[Axiom] =
    &[Axiom::Completeness, Axiom::Sensitivity, Axiom::Linearity, Axiom::UnusedIsZero];

pub const METHOD: Method = Method {
    about: About {
        id: "deeplift",
        name: "DeepLIFT",
        family: "Gradients",
        summary: "Compares every unit of the network with its value at a baseline, and passes the differences back in one sweep.",
        pick: "When Integrated Gradients is too slow. It adds up exactly, but depends on how the network is built.",
        paper: "Shrikumar, Greenside and Kundaje (2017), Learning Important Features Through Propagating Activation Differences",
        axioms: AXIOMS,
        cost: "about one gradient",
        ..About::USUAL
    },
    needs: Needs::Gradient,
    settings: |model| {
        [settings::baseline(model.kind()), settings::unit(model.kind()), vec![rule(model)]].concat()
    },
    explain: |context| Box::pin(async { against(context, context.subject.baseline()?).await }),
};

pub fn rule(model: &Model) -> Setting {
    let rules = [("rescale", "Rescale"), ("reveal-cancel", "RevealCancel")];
    let has_dense =
        (0..model.graph.nodes.len()).any(|id| model.graph.dense_then_activation(id).is_some());
    Setting::choice("rule", "Rule", &rules[..1 + usize::from(has_dense)])
        .help("RevealCancel keeps a dense layer's rising and falling terms apart, so that they cannot hide each other.")
}

/// For each pair of a point and a reference, the reference's score and each part's contribution.
pub async fn contributions(
    subject: &Subject<'_>,
    points: &[&[f32]],
    references: &[&[f32]],
    reveal_cancel: bool,
) -> Result<(Vec<f64>, Vec<Vec<f64>>)> {
    let network = &subject.network;
    let keep = if reveal_cancel { Keep::Everything } else { Keep::ForRescale };
    // The rules are symmetric in the two runs, so the pass that returns scores can be the references'.
    let (tape, other) = (
        network.record(references.concat(), &[], keep).await?,
        network.record(points.concat(), &[], keep).await?,
    );
    let rule = if reveal_cancel { Rule::RevealCancel(&other) } else { Rule::Rescale(&other) };
    let (scores, multipliers) = network.pull_back(&tape, rule, &[INPUT]).await?;
    let cases =
        points.iter().zip(references).zip(multipliers[0].chunks_exact(subject.point().len()));
    Ok((
        scores,
        cases.map(|((point, reference), by)| subject.credit(point, reference, by)).collect(),
    ))
}

/// The mean of the contributions against each of `references`.
pub async fn against(context: &Context<'_>, references: References) -> Result<Estimate> {
    let (subject, all) = (context.subject, &references.points);
    let (share, reveal_cancel) =
        ((all.len() as f64).recip(), context.options.choice("rule") == "reveal-cancel");
    let work = |shard: Range<usize>| async move {
        let (mut score, mut values) = (0.0, vec![0.0; subject.parts()]);
        for batch in all[shard.clone()].chunks(subject.network.batch()) {
            let batch: Vec<&[f32]> = batch.iter().map(Vec::as_slice).collect();
            let (scores, parts) =
                contributions(subject, &vec![subject.point(); batch.len()], &batch, reveal_cancel)
                    .await?;
            score += share * scores.iter().sum::<f64>();
            parts.iter().for_each(|parts| add_scaled(&mut values, parts, share));
        }
        Ok((shard.end, score, values))
    };
    let pool = context.run.pool(work).await?;
    let (mut score, mut values) = (0.0, vec![0.0; subject.parts()]);
    let fold = |(done, its_score, its_values): (usize, f64, Vec<f64>)| {
        score += its_score;
        add_scaled(&mut values, &its_values, 1.0);
        (context.report)(done, all.len(), &|| None);
    };
    pool.map(ranges(0..all.len(), subject.network.per_shard(3)), fold).await?;
    Ok(Estimate::of(values).against(references.description.clone(), score))
}

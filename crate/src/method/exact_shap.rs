//! Shapley values by their definition (Shapley, 1953):
//!
//! φᵢ = Σ over S without i of |S|! (M − |S| − 1)! ÷ M! × (v(S ∪ i) − v(S))

use std::ops::Range;

use super::{Context, Method, Needs, shown_masks};
use crate::job::{Estimate, ranges};
use crate::schema::{About, Axiom};
use crate::subject::{Coalition, Game, settings};
use crate::{Error, Result};

const MAX_PLAYERS: usize = 20;

pub const METHOD: Method = Method {
    about: About {
        id: "exact-shap",
        name: "Exact Shapley values",
        family: "Perturbation",
        summary: "Scores every combination of kept and hidden parts, and gives each part its average effect on joining.",
        pick: "For up to 20 parts or groups, or to check a sampled method.",
        paper: "Shapley (1953), A Value for n-Person Games",
        axioms: &Axiom::ALL,
        cost: "doubles with each part",
        ..About::USUAL
    },
    needs: Needs::Score,
    settings: |model| settings::game(model.kind(), 9),
    explain: |context| Box::pin(async { solve(context, &context.subject.game()?).await }),
};

pub async fn solve(context: &Context<'_>, game: &Game<'_>) -> Result<Estimate> {
    let players = game.players.len();
    if players > MAX_PLAYERS {
        return Err(Error::too_large(format!(
            "This case has {players} parts and exact-shap takes {MAX_PLAYERS}. Use permutation-shap, or fewer \
             parts: groups of fields, fewer regions, or phrases."
        )));
    }
    let coalition =
        |bits: usize| -> Coalition { (0..players).map(|at| bits >> at & 1 == 1).collect() };
    let work = |shard: Range<usize>| async move {
        game.scores(&shard.map(coalition).collect::<Vec<_>>()).await
    };
    let pool = context.run.pool(work).await?;
    let (count, mut scores) = (1 << players, Vec::<f64>::new());
    let fold = |shard: Vec<f64>| {
        scores.extend(shard);
        (context.report)(scores.len(), count, &|| None);
    };
    pool.map(ranges(0..count, context.subject.network.per_shard(game.depth())), fold).await?;

    let mut weights = vec![(players as f64).recip()];
    for size in 1..players {
        weights.push(weights[size - 1] * size as f64 / (players - size) as f64);
    }
    let value = |player: usize| -> f64 {
        let without = (0..count).filter(|bits| bits >> player & 1 == 0);
        without
            .map(|bits| {
                weights[bits.count_ones() as usize] * (scores[bits | 1 << player] - scores[bits])
            })
            .sum()
    };
    // An odd stride visits distinct coalitions, and this one mixes their bits.
    let examples = (1..=count).map(|at| at.wrapping_mul(0x9E37_79B9) % count);
    let estimate = Estimate {
        samples: Some(count),
        workings: Some(shown_masks(game, examples.map(|bits| (coalition(bits), scores[bits])))),
        ..Estimate::of(game.by_part((0..players).map(value), 0.0))
    };
    Ok(estimate.against(game.description(), scores[0]))
}

//! Shapley values from random orders (Štrumbelj and Kononenko, 2014): φᵢ is the mean change in
//! score when part i joins those before it.
//!
//! One sample gives each reference an order of its own, walked forwards and then backwards
//! (Mitchell et al., 2022). The two walks are exact for a model of pairwise interactions.

use std::ops::Range;

use rand::seq::SliceRandom;

use super::{Context, Method, Needs, exact_shap, precision, shown_masks};
use crate::Result;
use crate::job::{Estimate, Moments, Schedule, Tally};
use crate::schema::{About, Axiom};
use crate::stats::mean;
use crate::subject::{Coalition, Game, settings};

pub const METHOD: Method = Method {
    about: About {
        id: "permutation-shap",
        name: "Permutation SHAP",
        family: "Perturbation",
        summary: "Reveals the parts one by one in random orders, and credits each with the change that it brings.",
        pick: "Shapley values for tables: it reaches small errors with the fewest scores.",
        paper: "Štrumbelj and Kononenko (2014), Explaining prediction models and individual predictions with feature contributions",
        axioms: &Axiom::ALL,
        cost: "hundreds of scores per background case",
        budget: Some(("coalitions", 2, 1_000_000)),
        ..About::USUAL
    },
    needs: Needs::Score,
    settings: |model| [settings::game(model.kind(), 36), vec![precision(model.kind())]].concat(),
    explain: |context| Box::pin(explain(context)),
};

/// For each reference, each player's place in its order.
type Places = Vec<Vec<usize>>;

/// Whether the player at `place` is kept at `step`. The first `inner` steps add the players in
/// order, and the rest are their complements.
fn is_kept(place: usize, step: usize, inner: usize) -> bool {
    if step < inner { place <= step } else { place > step - inner }
}

struct Walks<'a> {
    game: &'a Game<'a>,
    draw: &'a dyn Fn(usize) -> Places,
    /// Each reference's score, and the case's.
    starts: Vec<f64>,
    end: f64,
    /// Of each reference's value for each player.
    moments: Moments,
    examples: Vec<(Coalition, f64)>,
}

impl Tally for Walks<'_> {
    type Output = Vec<f64>;

    fn add(&mut self, samples: Range<usize>, scores: Vec<f64>) {
        let inner = self.game.players.len() - 1;
        let mut walks = scores.chunks_exact(2 * inner);
        for sample in samples {
            let mut values = Vec::new();
            for (places, &start) in (self.draw)(sample).iter().zip(&self.starts) {
                let walk = walks.next().expect("a walk per reference");
                let (rising, falling) = walk.split_at(inner);
                let rising = [&[start], rising, &[self.end]].concat();
                let falling = [&[self.end], falling, &[start]].concat();
                values.extend(places.iter().map(|&at| {
                    (rising[at + 1] - rising[at] + falling[at] - falling[at + 1]) / 2.0
                }));
                if self.examples.is_empty() {
                    let kept =
                        |step| places.iter().map(|&place| is_kept(place, step, inner)).collect();
                    let steps = (0..inner).step_by(inner.div_ceil(super::SHOWN_MASKS));
                    self.examples = steps.map(|step| (kept(step), walk[step])).collect();
                }
            }
            self.moments.add(&values);
        }
    }

    fn estimate(&self) -> Option<Estimate> {
        let (players, references) = (self.game.players.len(), self.starts.len() as f64);
        let errors = self.moments.errors();
        // Every reference is used equally often, so differences between them add no error.
        let value = |player| {
            self.moments.means.iter().skip(player).step_by(players).sum::<f64>() / references
        };
        let error = |player| {
            errors.iter().skip(player).step_by(players).map(|e| e * e).sum::<f64>().sqrt()
                / references
        };
        let estimate = Estimate {
            errors: self.game.by_part((0..players).map(error), 0.0),
            workings: Some(shown_masks(self.game, self.examples.iter().cloned())),
            ..Estimate::of(self.game.by_part((0..players).map(value), 0.0))
        };
        (self.moments.count > 1)
            .then(|| estimate.against(self.game.description(), mean(&self.starts)))
    }
}

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let (network, game) = (&context.subject.network, &context.subject.game()?);
    let (players, depth) = (game.players.len(), game.depth());
    // With so few players the least budget would score every coalition several times over.
    if players <= 4 {
        let exact = exact_shap::solve(context, game).await?;
        return Ok(Estimate { errors: vec![0.0; exact.values.len()], ..exact });
    }
    let steps = 2 * (players - 1);
    let draw = &|sample: usize| -> Places {
        let mut random = context.stream(sample);
        let mut places = vec![(0..players).collect::<Vec<_>>(); depth];
        places.iter_mut().for_each(|places| places.shuffle(&mut random));
        places
    };
    let work = |samples: Range<usize>| async move {
        let walks: Places = samples.flat_map(draw).collect();
        let (mut point, mut order, inner) = (Vec::new(), vec![0; players], players - 1);
        // Steps come in order, and each differs from the one before it in one player.
        let write = |index: usize, out: &mut Vec<f32>| {
            let (walk, step) = (index / steps, index % steps);
            let reference = Some(walk % depth);
            let (from, to) = if step < inner { (reference, None) } else { (None, reference) };
            if step % inner == 0 {
                walks[walk].iter().enumerate().for_each(|(player, &place)| order[place] = player);
                point.clear();
                game.write(|_| from, &mut point);
            }
            game.switch(&mut point, order[step % inner], game.source(to));
            out.extend(&point);
        };
        network.scores(walks.len() * steps, write).await
    };
    let pool = context.run.pool(work).await?;
    let mut starts = network
        .scores(depth + 1, |at, out| game.write(|_| (at < depth).then_some(at), out))
        .await?;
    let end = starts.pop().expect("the case is scored last");
    let mut tally =
        Walks { game, draw, starts, end, moments: Moments::default(), examples: Vec::new() };
    let passes = steps * depth;
    let schedule = Schedule {
        fewest: 2 + 7 / depth,
        first: 4 + 12 / depth,
        cap: network.affordable(passes).min(4096),
        per_shard: network.per_shard(passes),
        spend: steps,
    };
    context.sampler().sample(&pool, schedule, &mut tally).await
}

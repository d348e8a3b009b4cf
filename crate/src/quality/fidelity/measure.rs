//! Holding attributions against what the model does when parts are hidden.
//!
//! Deletion and insertion are those of Petsiuk, Das and Saenko (2018). Infidelity is that of Yeh et
//! al. (2019), E[(β Σ_{i ∈ S} φᵢ − (f(x) − f(x without S)))²], at the best scale β.

use rand::seq::index;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::agreement::descending;
use crate::job::Stream;
use crate::quality::lineup::draws;
use crate::quality::recipe::{Explainer, common_parts};
use crate::quality::{Attribution, Bench, Chore, Inquiry, Recipe, Specimen};
use crate::schema::{InputKind, Options};
use crate::stats::{add_scaled, mean};
use crate::subject::{Coalition, Game, Objective, Subject};

/// Random attributions behind the floor of a case's infidelity. They take no scores.
const FLOOR_DRAWS: usize = 32;
/// Random orders behind the floor of the curves, over all the cases together.
const FLOOR_ORDERS: usize = 16;

/// Of one method on one case.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Faithfulness {
    /// Empty for the random floor.
    pub attribution: Attribution,
    /// In the square of the score's unit.
    pub infidelity: f64,
    /// The share of a random attribution's infidelity that it does away with: 1 at best.
    pub gain: f64,
    /// The areas under the curves. A faithful method has a low deletion and a high insertion.
    pub deletion: f64,
    pub insertion: f64,
    /// The score as ever more of the parts are hidden, and as they are shown, highest value first.
    pub curves: [Vec<f64>; 2],
    /// What stands in for a hidden part.
    pub reference: String,
    /// Sets of parts, and how far the score falls when each is hidden. Only the floor has them.
    probes: Vec<(Vec<usize>, f64)>,
}

/// The equal steps of a curve. A small table takes one field at a time.
pub fn steps(bench: &Bench) -> usize {
    if bench.model.kind() == InputKind::Table { bench.model.fields().len().min(24) } else { 10 }
}

pub fn usual_probes(kind: InputKind) -> usize {
    if kind == InputKind::Table { 64 } else { 32 }
}

/// By the trapezoid rule, from 0 to 1.
fn area(curve: &[f64]) -> f64 {
    mean(&curve.windows(2).map(mean).collect::<Vec<_>>())
}

/// β is never negative, or an attribution with every sign wrong would be perfect.
fn infidelity(values: &[f64], probes: &[(Vec<usize>, f64)]) -> f64 {
    let claimed = |hidden: &[usize]| hidden.iter().map(|&part| values[part]).sum::<f64>();
    let pairs: Vec<[f64; 2]> =
        probes.iter().map(|(hidden, fall)| [claimed(hidden), *fall]).collect();
    let total = |of: &dyn Fn(&[f64; 2]) -> f64| pairs.iter().map(of).sum::<f64>();
    // `max` also turns the NaN of an attribution of all zeros into 0.
    let scale =
        (total(&|[claim, fall]| claim * fall) / total(&|[claim, _]| claim * claim)).max(0.0);
    total(&|[claim, fall]| (scale * claim - fall).powi(2)) / pairs.len() as f64
}

/// `count` sets of a quarter of the parts: every such set, if there are no more than that.
fn probe_sets(parts: usize, count: usize, random: &mut Stream) -> Vec<Vec<usize>> {
    let size = parts.div_ceil(4);
    let ways: f64 = (0..size).map(|at| (parts - at) as f64 / (at + 1) as f64).product();
    if ways.round() > count as f64 {
        return (0..count).map(|_| index::sample(random, parts, size).into_vec()).collect();
    }
    let longer = |set: Vec<usize>| {
        (set.last().map_or(0, |last| last + 1)..parts).map(move |next| [&set[..], &[next]].concat())
    };
    (0..size).fold(vec![Vec::new()], |sets, _| sets.into_iter().flat_map(longer).collect())
}

/// The coalition in which `parts` alone are shown, or alone are hidden.
fn coalition(game: &Game, parts: &[usize], shown: bool) -> Coalition {
    game.players.iter().map(|part| parts.contains(part) == shown).collect()
}

async fn curve(game: &Game<'_>, order: &[usize], steps: usize, shown: bool) -> Result<Vec<f64>> {
    let at = |step: usize| {
        coalition(game, &order[..(2 * step * order.len() + steps) / (2 * steps)], shown)
    };
    game.scores(&(0..=steps).map(at).collect::<Vec<_>>()).await
}

/// A method without signs shows evidence for the class that it is given. Where the case as a whole
/// speaks against the target, it gets the other class of two, and its values count against.
async fn directed(
    bench: &Bench<'_>,
    explainer: &Explainer<'_>,
    game: &Game<'_>,
    specimen: &Specimen,
    objective: Objective,
) -> Result<Attribution> {
    let explain = async |objective| {
        explainer.explain_case(explainer.case(specimen)?, objective, specimen.seed).await
    };
    let (found, [hidden, whole]) = (explain(objective).await?, game.ends().await?);
    if found.signed || whole >= hidden || bench.model.manifest.output.classes.len() != 2 {
        return Ok(found);
    }
    let mut other = objective;
    other.target = 1 - objective.target;
    let mut found = explain(other).await?;
    found.values.iter_mut().for_each(|value| *value = -*value);
    Ok(found)
}

#[derive(Serialize, Deserialize)]
pub struct Hide {
    /// None for the random floor.
    recipe: Option<Recipe>,
    cases: Vec<Specimen>,
    /// Of the floor, for each case.
    orders: usize,
}

impl Hide {
    async fn floor(
        &self,
        bench: &Bench<'_>,
        game: &Game<'_>,
        parts: usize,
        specimen: &Specimen,
    ) -> Result<Faithfulness> {
        let (random, steps) = (&mut draws(specimen, 0), steps(bench));
        let count = bench.options.whole("probes").unwrap_or(usual_probes(bench.model.kind()));
        let sets = probe_sets(parts, count, random);
        let mut deletion = vec![0.0; steps + 1];
        for _ in 0..self.orders {
            let order = index::sample(random, parts, parts).into_vec();
            let scores = curve(game, &order, steps, false).await?;
            add_scaled(&mut deletion, &scores, 1.0 / self.orders as f64);
        }
        let hidden: Vec<Coalition> = sets.iter().map(|set| coalition(game, set, false)).collect();
        let whole = game.ends().await?[1];
        let falls = game.scores(&hidden).await?.into_iter().map(|score| whole - score);
        let probes: Vec<_> = sets.into_iter().zip(falls).collect();
        let draw = |_| infidelity(&Attribution::random(parts, random).values, &probes);
        let infidelity = mean(&(0..FLOOR_DRAWS).map(draw).collect::<Vec<_>>());
        // Hiding in one random order is showing in its reverse, which is as random.
        let curves = [deletion.clone(), deletion.into_iter().rev().collect()];
        Ok(Faithfulness { infidelity, curves, probes, ..Faithfulness::default() })
    }
}

impl Chore for Hide {
    type Output = Vec<Faithfulness>;

    async fn work(self, bench: &Bench<'_>) -> Result<Vec<Faithfulness>> {
        let (kind, steps) = (bench.model.kind(), steps(bench));
        let (mut options, baseline) =
            (Options(common_parts(kind)), bench.options.choice("baseline"));
        options.0.insert("baseline".into(), baseline.into());
        let explainer = self.recipe.as_ref().map(|recipe| bench.explainer(recipe)).transpose()?;
        let mut all = Vec::new();
        for specimen in &self.cases {
            let objective = bench.objective_of(specimen).await?;
            let subject =
                Subject::new(bench.model, bench.case(specimen)?, Some(objective), &options)?;
            let game = &match baseline {
                "" | "background" => subject.game()?,
                _ => subject.game_against(subject.baseline()?),
            };
            let mut found = Faithfulness::default();
            match &explainer {
                None => found = self.floor(bench, game, subject.parts(), specimen).await?,
                Some(explainer) => {
                    found.attribution =
                        directed(bench, explainer, game, specimen, objective).await?;
                    let order = &descending(&found.attribution.values, subject.parts());
                    found.curves = [
                        curve(game, order, steps, false).await?,
                        curve(game, order, steps, true).await?,
                    ];
                }
            }
            [found.deletion, found.insertion] = found.curves.each_ref().map(|curve| area(curve));
            all.push(Faithfulness { reference: game.description(), ..found });
        }
        Ok(all)
    }
}

/// Hands `fold` each case's findings: one for each of `recipes`, and last the random floor's.
pub(super) async fn each_case(
    inquiry: &Inquiry<'_>,
    recipes: &[Recipe],
    specimens: &[Specimen],
    mut fold: impl FnMut(Vec<Faithfulness>),
) -> Result<()> {
    let most =
        if inquiry.model.kind() == InputKind::Table { FLOOR_ORDERS } else { FLOOR_ORDERS / 4 };
    let orders = FLOOR_ORDERS.div_ceil(specimens.len().max(1)).min(most);
    let chore = |method: usize, cases| Hide { recipe: recipes.get(method).cloned(), cases, orders };
    inquiry
        .by_case(specimens, recipes.len() + 1, chore, |_, mut case| {
            let (floor, methods) = case.split_last_mut().expect("the floor is always measured");
            let probes = std::mem::take(&mut floor.probes);
            for found in methods {
                found.infidelity = infidelity(&found.attribution.values, &probes);
                // Where hiding moves nothing, no method can gain.
                if floor.infidelity > 0.0 {
                    found.gain = 1.0 - found.infidelity / floor.infidelity;
                }
            }
            fold(case);
        })
        .await
}

/// For each of `recipes`, and last for a random attribution, the findings on each of `specimens`.
pub async fn measure(
    inquiry: &Inquiry<'_>,
    recipes: &[Recipe],
    specimens: &[Specimen],
) -> Result<Vec<Vec<Faithfulness>>> {
    let mut by_method = vec![Vec::new(); recipes.len() + 1];
    let add = |case: Vec<Faithfulness>| {
        by_method.iter_mut().zip(case).for_each(|(all, one)| all.push(one))
    };
    each_case(inquiry, recipes, specimens, add).await?;
    Ok(by_method)
}

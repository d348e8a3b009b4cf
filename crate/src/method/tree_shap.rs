//! Interventional Tree SHAP (Lundberg et al., 2020, algorithm 3).
//!
//! Against one background row, a leaf is reached by exactly the coalitions that hold the `a` parts
//! for which its path follows the case, and none of the `b` for which it follows the background.
//! Its value v gives each of the first v (a − 1)! b! ÷ (a + b)!, and takes v a! (b − 1)! ÷ (a + b)!
//! from each of the others.

use std::ops::Range;

use super::{Context, Method, Needs};
use crate::graph::layer::Owner;
use crate::graph::{Keep, Rule};
use crate::job::{Estimate, ranges};
use crate::kernel::forest::Tree;
use crate::model::Model;
use crate::schema::{About, Axiom, InputKind};
use crate::subject::settings;
use crate::table::field_width;
use crate::{Error, Result};

/// A walk that follows two rows visits about this many leaves of a tree.
const PASSES: usize = 16;

pub const METHOD: Method = Method {
    about: About {
        id: "tree-shap",
        name: "Tree SHAP",
        family: "Perturbation",
        summary: "Follows the case and each background row down every tree, and shares each leaf among the fields where they part ways.",
        pick: "For any tree ensemble: exact Shapley values, for any number of fields.",
        paper: "Lundberg et al. (2020), From Local Explanations to Global Understanding with Explainable AI for Trees",
        inputs: &[InputKind::Table],
        axioms: &Axiom::ALL,
        cost: "a few scores per background row",
        ..About::USUAL
    },
    needs: Needs::Trees,
    settings: |model| settings::game(model.kind(), 0),
    explain: |context| Box::pin(explain(context)),
};

pub fn obstacle(model: &Model) -> Option<&'static str> {
    let graph = &model.graph;
    if graph.forests().next().is_none() {
        return Some("It follows decision trees, and this model has none.");
    }
    if !graph.is_sum_of_forests() {
        return Some("It needs a score that is a sum of trees, and this model changes their sum.");
    }
    let fields = model.fields().iter().enumerate();
    let owners = graph.owners(fields.flat_map(|(at, field)| vec![at; field_width(field)]));
    let blends =
        graph.forests().any(|(id, _)| owners[graph.nodes[id].inputs[0]].contains(&Owner::Many));
    blends.then_some("It needs each split to test one field, and this model blends fields first.")
}

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let (subject, network) = (context.subject, &context.subject.network);
    if !network.objective()?.is_linear() {
        return Err(Error::unsupported(
            "tree-shap is exact only where the score is a sum of trees, and this probability is \
             not. Use the raw scale, or permutation-shap.",
        ));
    }
    let (graph, references) = (network.graph, subject.background()?);
    let (ids, forests): (Vec<_>, Vec<_>) = graph.forests().unzip();
    let taps: Vec<_> = ids.iter().map(|&id| graph.nodes[id].inputs[0]).collect();
    let owners = graph.owners(subject.part_of_each_cell());
    let own = network.record(subject.point().to_vec(), &taps, Keep::Everything).await?;
    // The score is linear in the forests' outputs, so its gradient is their weights.
    let (_, weights) = network.pull_back(&own, Rule::Gradient, &ids).await?;

    let (points, taps, own, owners) = (&references.points, &taps, &own, &owners);
    let (forests, weights) = (&forests, &weights);
    let work = |rows: Range<usize>| async move {
        let tape = network.record(points[rows].concat(), taps, Keep::Nothing).await?;
        let mut values = vec![0.0; subject.parts()];
        for ((forest, &tap), weights) in forests.iter().zip(taps).zip(weights) {
            let part =
                |column: usize| if let Owner::One(part) = owners[tap][column] { part } else { 0 };
            let mut walk = Walk {
                case: forest.features_of(&own.value(tap)),
                other: Vec::new(),
                parts: forest.features().iter().map(|feature| part(feature.column)).collect(),
                follows_case: vec![None; values.len()],
                weights,
                values: &mut values,
            };
            for other in tape.value(tap).chunks_exact(owners[tap].len()) {
                walk.other = forest.features_of(other);
                for tree in forest.trees() {
                    walk.descend(tree, 0, [0.0; 2], 1.0);
                }
            }
        }
        Ok(values)
    };
    let pool = context.run.pool(work).await?;
    let (mut values, mut done) = (vec![0.0; subject.parts()], 0);
    let per_shard = network.per_shard(PASSES);
    let fold = |shard: Vec<f64>| {
        values.iter_mut().zip(shard).for_each(|(value, sum)| *value += sum / points.len() as f64);
        done = points.len().min(done + per_shard);
        (context.report)(done, points.len(), &|| None);
    };
    pool.map(ranges(0..points.len(), per_shard), fold).await?;
    let score = network.mean_score(points).await?;
    Ok(Estimate::of(values).against(references.description.clone(), score))
}

struct Walk<'a> {
    /// The two rows' features, and the part that each feature belongs to.
    case: Vec<f32>,
    other: Vec<f32>,
    parts: Vec<usize>,
    /// For each part on which the path has chosen between the rows, which it chose.
    follows_case: Vec<Option<bool>>,
    /// Of the forest's outputs in the score.
    weights: &'a [f32],
    values: &'a mut [f64],
}

impl Walk<'_> {
    /// What the leaves under `node` give to each part that follows the case, and take from each
    /// that does not. `share` is a! b! ÷ (a + b)!.
    fn descend(&mut self, tree: &Tree, mut node: u32, [a, b]: [f64; 2], share: f64) -> [f64; 2] {
        loop {
            let split = tree.splits[node as usize];
            if split.children[0] == node {
                let terms = tree.values_at(node).iter().zip(&self.weights[tree.outputs.clone()]);
                let value: f64 = terms.map(|(&v, &weight)| f64::from(v) * f64::from(weight)).sum();
                return [a, b].map(|count| value * share / count.max(1.0));
            }
            let feature = split.feature as usize;
            let [own, other] = [&self.case, &self.other].map(|row| split.child(row[feature]));
            let part = self.parts[feature];
            node = match self.follows_case[part] {
                Some(true) => own,
                Some(false) => other,
                None if own == other => own,
                None => {
                    let count = a + b + 1.0;
                    self.follows_case[part] = Some(true);
                    let with = self.descend(tree, own, [a + 1.0, b], share * (a + 1.0) / count);
                    self.follows_case[part] = Some(false);
                    let without =
                        self.descend(tree, other, [a, b + 1.0], share * (b + 1.0) / count);
                    self.follows_case[part] = None;
                    self.values[part] += with[0] - without[1];
                    return [with[0] + without[0], with[1] + without[1]];
                }
            };
        }
    }
}

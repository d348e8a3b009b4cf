//! Owen values on a tree (Owen, 1977), as in the shap library's Partition explainer.
//!
//! A node's credit is split between its halves by two-player Shapley values: each half is valued
//! once with its sibling hidden and once with it kept, and so on down. The largest credits are
//! split first, and what a budget leaves unsplit is spread evenly.

use std::collections::BinaryHeap;

use super::{Context, Method, Needs};
use crate::Result;
use crate::job::Estimate;
use crate::schema::{About, Axiom, Setting, Stopped, TreeNode, Workings};
use crate::stats::largest;
use crate::subject::{Coalition, Game, Tree, settings};

pub const METHOD: Method = Method {
    about: About {
        id: "partition-shap",
        name: "Partition SHAP",
        family: "Perturbation",
        summary: "Splits the credit down a tree of phrases, neighbouring regions or correlated fields.",
        pick: "For text, and wherever parts make sense only together.",
        paper: "Owen (1977), Values of Games with a Priori Unions",
        axioms: &[
            Axiom::Completeness,
            Axiom::Sensitivity,
            Axiom::ImplementationInvariance,
            Axiom::Linearity,
            Axiom::UnusedIsZero,
        ],
        cost: "about the square of the number of parts, in scores per background case",
        budget: Some(("coalitions", 2, 1_000_000)),
        ..About::USUAL
    },
    needs: Needs::Score,
    settings: |model| {
        let tree = Setting::list("tree", "Tree").help(
            "Your own merges of the parts, [[left, right], …], numbered as in a SciPy linkage.",
        );
        [settings::game(model.kind(), 25), vec![tree]].concat()
    },
    explain: |context| Box::pin(explain(context)),
};

/// A node of the tree in one context of kept players.
struct Claim {
    node: usize,
    context: Coalition,
    /// The score without the node's players, and with them.
    scores: [f64; 2],
    weight: f64,
}

impl Claim {
    fn credit(&self) -> f64 {
        self.weight * (self.scores[1] - self.scores[0])
    }
}

struct Ledger<'a> {
    game: &'a Game<'a>,
    tree: Tree,
    members: Vec<Vec<usize>>,
    settled: Vec<f64>,
    claims: Vec<Option<Claim>>,
    /// Indices of open claims, by size. The bits of non-negative floats sort as the floats do.
    queue: BinaryHeap<(u64, usize)>,
}

impl Ledger<'_> {
    fn enter(&mut self, claim: Claim) {
        if claim.node < self.tree.leaves {
            self.settled[claim.node] += claim.credit();
        } else {
            self.queue.push((claim.credit().abs().to_bits(), self.claims.len()));
            self.claims.push(Some(claim));
        }
    }

    fn with(&self, context: &Coalition, node: usize) -> Coalition {
        let mut kept = context.clone();
        self.members[node].iter().for_each(|&player| kept[player] = true);
        kept
    }

    fn halves(&self, claim: &Claim) -> [usize; 2] {
        self.tree.children(claim.node).expect("leaves are settled at once")
    }

    /// `alone` has the score with each half alone added to the claim's context.
    fn split(&mut self, claim: Claim, alone: [f64; 2]) {
        let (halves, weight, [neither, both]) =
            (self.halves(&claim), claim.weight / 2.0, claim.scores);
        for (own, sibling) in [(0, 1), (1, 0)] {
            let (node, beside) = (halves[own], self.with(&claim.context, halves[sibling]));
            self.enter(Claim {
                node,
                context: claim.context.clone(),
                scores: [neither, alone[own]],
                weight,
            });
            self.enter(Claim { node, context: beside, scores: [alone[sibling], both], weight });
        }
    }

    fn estimate(&self, unsplit: &[Claim]) -> Estimate {
        let (mut values, mut spread) = (self.settled.clone(), vec![0.0; self.tree.leaves]);
        for claim in self.claims.iter().flatten().chain(unsplit) {
            for &player in &self.members[claim.node] {
                let share = claim.credit() / self.members[claim.node].len() as f64;
                values[player] += share;
                spread[player] += share.abs();
            }
        }
        let root = self.members.len() - 1;
        let shown = |node: usize| TreeNode {
            children: self.tree.children(node).map(|halves| halves.map(|half| root - half)),
            part: self.game.players.get(node).copied(),
            attribution: self.members[node].iter().map(|&player| values[player]).sum(),
        };
        let note = format!(
            "The tree was not fully split. Up to {:.1e} of any part's value is its group's credit, spread evenly.",
            largest(&spread)
        );
        Estimate {
            by_phrase: true,
            notes: (!self.queue.is_empty() && unsplit.is_empty())
                .then_some(note)
                .into_iter()
                .collect(),
            workings: Some(Workings::Tree((0..=root).rev().map(shown).collect())),
            ..Estimate::of(self.game.by_part(values.iter().copied(), 0.0))
        }
    }
}

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let (network, game) = (&context.subject.network, &context.subject.game()?);
    let pool =
        context.run.pool(|shard: Vec<Coalition>| async move { game.scores(&shard).await }).await?;
    let (players, ends) = (game.players.len(), game.ends().await?);
    let finish = |estimate: Estimate| estimate.against(game.description(), ends[0]);
    if players == 0 {
        return Ok(finish(Estimate::of(game.by_part([], 0.0))));
    }
    let tree = game.tree()?;
    // Splitting a node scores two coalitions, and then splits each half in two contexts.
    let mut needed = vec![0.0_f64; players];
    tree.merges
        .iter()
        .for_each(|&[left, right]| needed.push(2.0 + 2.0 * (needed[left] + needed[right])));
    let cap =
        context.budget.unwrap_or(network.affordable(game.depth()).clamp(2 * players, 100_000));
    let (root, members) = (needed.len() - 1, tree.members());
    let total = cap.min((needed[root] + 2.0) as usize);
    let mut ledger = Ledger {
        game,
        tree,
        members,
        settled: vec![0.0; players],
        claims: vec![],
        queue: BinaryHeap::new(),
    };
    ledger.enter(Claim { node: root, context: vec![false; players], scores: ends, weight: 1.0 });

    let mut used = 2;
    while !ledger.queue.is_empty() && used + 2 <= cap {
        // Rounds grow with the work done, which keeps both the order good and the workers busy.
        let round = (used / 8).max(8).min((cap - used) / 2);
        let taken = std::iter::from_fn(|| ledger.claims[ledger.queue.pop()?.1].take());
        let claims: Vec<Claim> = taken.take(round).collect();
        let halves =
            |claim: &Claim| ledger.halves(claim).map(|half| ledger.with(&claim.context, half));
        let coalitions: Vec<Coalition> = claims.iter().flat_map(halves).collect();
        let mut scores = Vec::<f64>::new();
        let fold = |shard: Vec<f64>| {
            scores.extend(shard);
            (context.report)(used + scores.len(), total, &|| {
                Some(finish(ledger.estimate(&claims)))
            });
        };
        pool.map(coalitions.chunks(network.per_shard(game.depth())).map(<[_]>::to_vec), fold)
            .await?;
        used += scores.len();
        claims
            .into_iter()
            .zip(scores.as_chunks().0)
            .for_each(|(claim, &alone)| ledger.split(claim, alone));
    }
    let stopped = match context.budget {
        _ if ledger.queue.is_empty() => Stopped::Exact,
        Some(_) => Stopped::Budget,
        None => Stopped::Cap,
    };
    Ok(finish(Estimate { samples: Some(used), stopped, ..ledger.estimate(&[]) }))
}

//! Tree ensembles, in both of the forms that `ai.onnx.ml` has had.

use std::collections::HashMap;

use super::super::builder::Builder;
use super::super::columns::Form;
use super::super::value::{Item, Value, misfit, need, place};
use super::layers::{post_transform, two_classes};
use super::numbers::activate;
use super::{Call, Operator, sizes, variant};
use crate::graph::Op;
use crate::graph::layer::Pair;
use crate::kernel::activation::Activation;
use crate::kernel::forest::{Feature, Forest, Split, Tree};
use crate::{Error, Result};

/// In the order of the newer operator's codes.
const MODES: [&str; 7] = [
    "BRANCH_LEQ",
    "BRANCH_LT",
    "BRANCH_GTE",
    "BRANCH_GT",
    "BRANCH_EQ",
    "BRANCH_NEQ",
    "BRANCH_MEMBER",
];
const MAX_DEPTH: u32 = 1000;

pub fn find(op: &str) -> Option<Operator> {
    Some(match op {
        "TreeEnsembleClassifier" => classifier,
        "TreeEnsembleRegressor" => |b, call| {
            let average = match call.node.text("aggregate_function", "SUM") {
                "SUM" => false,
                "AVERAGE" => true,
                other => return Err(variant(format!("the aggregate {other}"))),
            };
            let outputs = sizes(&[call.node.int("n_targets", 1)])[0];
            let sums =
                Listing::by_ids(call, "target")?.lower(b, call.input(0)?, outputs, average)?;
            let scores = b.pair(None, &sums, &base(call)?)?;
            post_transform(b, call, &scores)
        },
        "TreeEnsemble" => |b, call| {
            let (aggregate, outputs) = (
                call.node.int("aggregate_function", 1),
                sizes(&[call.node.int("n_targets", 1)])[0],
            );
            let sums =
                Listing::by_places(call)?.lower(b, call.input(0)?, outputs, aggregate == 0)?;
            match (aggregate, call.node.int("post_transform", 0)) {
                (0 | 1, 0) => Ok(sums),
                (0 | 1, 1) => b.along_rows(Op::Softmax, &sums),
                (0 | 1, 2) => activate(b, &sums, Activation::Sigmoid),
                _ => Err(variant("this aggregate or transform")),
            }
        },
        _ => return None,
    })
}

fn base(call: &Call) -> Result<Value> {
    Ok(call
        .attribute("base_values")?
        .filter(|base| base.len() > 0)
        .unwrap_or(Value::list([0.0], false)))
}

fn classifier(builder: &mut Builder, call: &Call) -> Result<Value> {
    let (mut listing, classes, base) =
        (Listing::by_ids(call, "class")?, call.required("classlabels_")?.len(), base(call)?);
    let ids = call.node.ints("class_ids");
    if classes != 2 || ids.iter().any(|id| *id != ids[0]) {
        let sums = listing.lower(builder, call.input(0)?, classes, false)?;
        let scores = builder.pair(None, &sums, &base)?;
        return post_transform(builder, call, &scores);
    }
    // Converters list one class of two, under either number, and mean the second.
    listing.nodes.iter_mut().flat_map(|node| &mut node.adds).for_each(|add| add.0 = 0);
    let votes = listing.nodes.iter().flat_map(|node| &node.adds).all(|add| add.1 >= 0.0);
    let sum = listing.lower(builder, call.input(0)?, 1, false)?;
    let score = builder.pair(None, &sum, &Value::scalar(base.item(base.len() - 1).number()))?;
    two_classes(builder, call, &score, votes)
}

#[derive(Default)]
struct Node {
    branch: Option<Branch>,
    /// A leaf's outputs, and what it adds to each.
    adds: Vec<(usize, f32)>,
}

struct Branch {
    column: usize,
    mode: usize,
    threshold: f64,
    members: Vec<f32>,
    /// For false and for true.
    children: [usize; 2],
    missing_is_true: bool,
}

struct Listing {
    nodes: Vec<Node>,
    roots: Vec<usize>,
}

fn ints<'a>(call: &'a Call, name: &str, count: usize) -> Result<&'a [i64]> {
    Some(call.node.ints(name)).filter(|list| list.len() == count).ok_or_else(misfit)
}

fn numbers(call: &Call, name: &str) -> Result<Vec<f64>> {
    let numbers: Vec<f64> = call.required(name)?.iter().map(|item| item.number()).collect();
    if numbers.iter().any(|number| number.is_nan()) {
        Err(super::super::diverged(name))
    } else {
        Ok(numbers)
    }
}

fn branch(
    call: &Call,
    at: usize,
    mode: usize,
    threshold: f64,
    children: [usize; 2],
) -> Result<Branch> {
    let column = sizes(&[*call.node.ints("nodes_featureids").get(at).ok_or_else(misfit)?])[0];
    let missing_is_true = call.node.ints("nodes_missing_value_tracks_true").get(at) == Some(&1);
    Ok(Branch {
        column,
        mode,
        threshold,
        members: vec![threshold as f32],
        children,
        missing_is_true,
    })
}

impl Listing {
    fn by_ids(call: &Call, leaves: &str) -> Result<Self> {
        let (thresholds, modes) = (
            numbers(call, "nodes_values")?,
            &call.node.attribute("nodes_modes").ok_or_else(misfit)?.texts,
        );
        let list = |name| ints(call, name, modes.len());
        let (trees, sides) =
            (list("nodes_treeids")?, [list("nodes_falsenodeids")?, list("nodes_truenodeids")?]);
        need(thresholds.len() == modes.len())?;
        let places: HashMap<_, usize> = trees.iter().zip(list("nodes_nodeids")?).zip(0..).collect();
        let find = |tree: &i64, id: &i64| places.get(&(tree, id)).copied().ok_or_else(misfit);
        let (mut nodes, mut is_child) = (Vec::new(), vec![false; modes.len()]);
        for (at, mode) in modes.iter().enumerate() {
            let mut node = Node::default();
            if mode != "LEAF" {
                let children = [find(&trees[at], &sides[0][at])?, find(&trees[at], &sides[1][at])?];
                children.iter().for_each(|&child| is_child[child] = true);
                let mode = MODES.iter().position(|known| known == mode).ok_or_else(misfit)?;
                node.branch = Some(branch(call, at, mode, thresholds[at], children)?);
            }
            nodes.push(node);
        }
        let weights = numbers(call, &format!("{leaves}_weights"))?;
        let list = |name| ints(call, &format!("{leaves}_{name}"), weights.len());
        let (of_tree, of_node, outputs) = (list("treeids")?, list("nodeids")?, sizes(list("ids")?));
        for (at, &weight) in weights.iter().enumerate() {
            nodes[find(&of_tree[at], &of_node[at])?].adds.push((outputs[at], weight as f32));
        }
        let mut seen = std::collections::HashSet::new();
        let roots: Vec<usize> =
            (0..nodes.len()).filter(|&at| !is_child[at] && seen.insert(trees[at])).collect();
        need(trees.iter().all(|tree| seen.contains(tree)))?;
        Ok(Self { nodes, roots })
    }

    fn by_places(call: &Call) -> Result<Self> {
        let (thresholds, modes) =
            (numbers(call, "nodes_splits")?, sizes(&call.required("nodes_modes")?.ints()?));
        let (weights, count) = (numbers(call, "leaf_weights")?, modes.len());
        need(thresholds.len() == count && modes.iter().all(|&mode| mode < MODES.len()))?;
        let members = call
            .attribute("membership_values")?
            .map(|it| it.floats())
            .transpose()?
            .unwrap_or_default();
        let (mut sets, mut nodes) = (members.split(|member| member.is_nan()), Vec::new());
        for at in 0..count {
            let child =
                |ids, leafs| match (ints(call, ids, count)?[at], ints(call, leafs, count)?[at]) {
                    (id, 0) => place(id, count),
                    (id, _) => Ok(count + place(id, weights.len())?),
                };
            let children = [
                child("nodes_falsenodeids", "nodes_falseleafs")?,
                child("nodes_truenodeids", "nodes_trueleafs")?,
            ];
            let mut branch = branch(call, at, modes[at], thresholds[at], children)?;
            if MODES[branch.mode] == "BRANCH_MEMBER" {
                branch.members = sets.next().ok_or_else(misfit)?.into();
            }
            nodes.push(Node { branch: Some(branch), adds: Vec::new() });
        }
        let leaves = sizes(ints(call, "leaf_targetids", weights.len())?).into_iter().zip(&weights);
        nodes.extend(
            leaves.map(|(output, &weight)| Node {
                branch: None,
                adds: vec![(output, weight as f32)],
            }),
        );
        let roots = call.node.ints("tree_roots").iter().map(|&root| place(root, count));
        Ok(Self { nodes, roots: roots.collect::<Result<_>>()? })
    }

    fn lower(
        &self,
        builder: &mut Builder,
        value: &Value,
        outputs: usize,
        average: bool,
    ) -> Result<Value> {
        let branches = || self.nodes.iter().flat_map(|node| &node.branch);
        need(
            branches().all(|branch| branch.column < value.len())
                && !self.roots.is_empty()
                && outputs <= 4096,
        )?;
        need(self.nodes.iter().flat_map(|node| &node.adds).all(|add| add.0 < outputs))?;
        if branches().any(|branch| branch.missing_is_true) {
            builder
                .columns
                .iter_mut()
                .filter(|it| it.levels.is_empty() && !it.is_whole)
                .for_each(|it| it.tolerant = true);
        }
        for branch in branches().filter(|branch| branch.threshold.abs() < 1e30) {
            if let Item::Reading(reading) = value.item(branch.column)
                && reading.form == Form::Shifted(0.0)
            {
                let [low, high] =
                    builder.columns[reading.column].splits.get_or_insert([branch.threshold; 2]);
                (*low, *high) = (low.min(branch.threshold), high.max(branch.threshold));
            }
        }
        let mut features = Features::default();
        // A leaf looks at feature 0, so one must exist.
        features.number(Feature { column: 0, members: None, missing_is_high: false });
        let trees = self
            .roots
            .iter()
            .map(|&root| self.tree(builder, root, &mut features))
            .collect::<Result<_>>()?;
        let input = builder.node(value, &[value.len()])?;
        let node =
            builder.push(Op::custom(Forest::new(features.list, trees, outputs)), &[input])?;
        let count = Value::scalar(if average { (self.roots.len() as f64).recip() } else { 1.0 });
        builder.pair(Some(Pair::Multiply), &builder.value(node), &count)
    }

    /// Level by level. A subtree with two parents is copied, within the builder's allowance.
    fn tree(&self, builder: &mut Builder, root: usize, features: &mut Features) -> Result<Tree> {
        let (mut queue, mut splits) = (vec![(root, 0)], Vec::new());
        while let Some(&(node, depth)) = queue.get(splits.len()) {
            builder.spend(8 + self.nodes[node].adds.len())?;
            if depth > MAX_DEPTH {
                return Err(Error::model("a tree has a loop, or is over 1,000 levels deep."));
            }
            let Some(branch) = &self.nodes[node].branch else {
                splits.push(Split {
                    feature: 0,
                    threshold: 0.0,
                    children: [splits.len() as u32; 2],
                });
                continue;
            };
            builder.spend(branch.members.len())?;
            let (feature, threshold, high) = branch.as_above();
            let children = [queue.len() as u32, queue.len() as u32 + 1];
            queue.extend([!high, high].map(|side| (branch.children[usize::from(side)], depth + 1)));
            splits.push(Split { feature: features.number(feature), threshold, children });
        }
        let adds = || {
            queue
                .iter()
                .enumerate()
                .flat_map(|(at, it)| self.nodes[it.0].adds.iter().map(move |add| (at, *add)))
        };
        let used = || adds().map(|(_, add)| add.0);
        let outputs = used().min().unwrap_or(0)..used().max().map_or(0, |last| last + 1);
        builder.spend(splits.len().saturating_mul(outputs.len()))?;
        let mut values = vec![0.0; splits.len() * outputs.len()];
        adds().for_each(|(at, (output, add))| {
            values[at * outputs.len() + output - outputs.start] += add
        });
        Ok(Tree { splits, depth: queue[queue.len() - 1].1, outputs, values })
    }
}

impl Branch {
    /// The test as "feature > threshold", and whether the test holds on that side.
    fn as_above(&self) -> (Feature, f32, bool) {
        let near = self.threshold as f32;
        let up_to = if f64::from(near) <= self.threshold { near } else { near.next_down() };
        let under = if f64::from(near) < self.threshold { near } else { near.next_down() };
        let (threshold, high, members) = match MODES[self.mode] {
            "BRANCH_LEQ" => (up_to, false, None),
            "BRANCH_LT" => (under, false, None),
            "BRANCH_GTE" => (under, true, None),
            "BRANCH_GT" => (up_to, true, None),
            mode => (0.5, mode != "BRANCH_NEQ", Some(self.members.clone())),
        };
        // NaN differs from everything, so that one test holds for it anyway.
        let missing_is_true = self.missing_is_true || MODES[self.mode] == "BRANCH_NEQ";
        let feature =
            Feature { column: self.column, members, missing_is_high: missing_is_true == high };
        (feature, threshold.clamp(f32::MIN, f32::MAX), high)
    }
}

#[derive(Default)]
struct Features {
    list: Vec<Feature>,
    numbers: HashMap<(usize, Option<Vec<u32>>, bool), u32>,
}

impl Features {
    fn number(&mut self, feature: Feature) -> u32 {
        let members =
            feature.members.as_ref().map(|members| members.iter().map(|it| it.to_bits()).collect());
        *self.numbers.entry((feature.column, members, feature.missing_is_high)).or_insert_with(
            || {
                self.list.push(feature);
                self.list.len() as u32 - 1
            },
        )
    }
}

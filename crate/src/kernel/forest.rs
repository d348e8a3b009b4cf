//! Sums of decision trees. Small trees are swept. Rows walk larger ones side by side and without
//! branching, so the processor never has a turn to mispredict.

use std::hint::select_unpredictable;

use super::sweep::{ROWS, Ranks, Sweep};

/// Rows that walk together: enough to hide the wait for each one's next node.
const WALKERS: usize = 8;

/// What a split compares with its threshold. It is never NaN.
#[derive(Clone, PartialEq)]
pub struct Feature {
    pub column: usize,
    /// If present, the feature is 1 for these values and 0 for others. Else it is the value.
    pub members: Option<Vec<f32>>,
    /// Whether a missing value goes the way of high ones.
    pub missing_is_high: bool,
}

impl Feature {
    #[inline(always)]
    fn of(&self, row: &[f32]) -> f32 {
        let value = row[self.column];
        match &self.members {
            _ if value.is_nan() && self.missing_is_high => f32::INFINITY,
            _ if value.is_nan() => f32::NEG_INFINITY,
            Some(members) => members.contains(&value).into(),
            None => value,
        }
    }
}

/// A leaf is its own child on both sides.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Split {
    pub feature: u32,
    pub threshold: f32,
    /// For a feature up to the threshold, and for one above it.
    pub children: [u32; 2],
}

impl Split {
    #[inline(always)]
    pub fn child(self, feature: f32) -> u32 {
        select_unpredictable(feature > self.threshold, self.children[1], self.children[0])
    }
}

pub struct Tree {
    /// The root is first.
    pub splits: Vec<Split>,
    /// The most splits between the root and a leaf.
    pub depth: u32,
    /// The outputs that this tree adds to, and what each node adds to each of them.
    pub outputs: std::ops::Range<usize>,
    pub values: Vec<f32>,
}

impl Tree {
    #[inline(always)]
    pub fn values_at(&self, node: u32) -> &[f32] {
        &self.values[node as usize * self.outputs.len()..][..self.outputs.len()]
    }

    /// Adds the leaves of the first `count` rows to the sums of the tree's outputs.
    fn walk(&self, features: &[[f32; ROWS]], count: usize, sums: &mut [[f64; ROWS]]) {
        for first in (0..count).step_by(WALKERS) {
            let (mut nodes, mut before) = ([0_u32; WALKERS], [u32::MAX; WALKERS]);
            while nodes != before {
                before = nodes;
                for (row, node) in (first..).zip(&mut nodes) {
                    let split = self.splits[*node as usize];
                    *node = split.child(features[split.feature as usize][row % ROWS]);
                }
            }
            for (row, leaf) in (first..).zip(nodes) {
                let values = sums.iter_mut().zip(self.values_at(leaf));
                values.for_each(|(sums, &value)| sums[row] += f64::from(value));
            }
        }
    }
}

pub struct Forest {
    features: Vec<Feature>,
    trees: Vec<Tree>,
    ranks: Ranks,
    sweeps: Vec<Option<Sweep>>,
    pub outputs: usize,
}

impl Forest {
    /// Each node but the root must have one parent, which comes before it.
    pub fn new(features: Vec<Feature>, trees: Vec<Tree>, outputs: usize) -> Self {
        let ranks = Ranks::new(features.len(), &trees);
        let sweeps = trees.iter().map(|tree| Sweep::new(tree, &ranks)).collect();
        Self { features, trees, ranks, sweeps, outputs }
    }

    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// The most splits that a row can meet.
    pub fn steps(&self) -> usize {
        self.trees.iter().map(|tree| tree.depth as usize).sum()
    }

    pub fn features_of(&self, row: &[f32]) -> Vec<f32> {
        self.features.iter().map(|feature| feature.of(row)).collect()
    }

    /// The outputs for `count` rows, each added up in f64 in the order of the trees.
    pub fn sums(&self, rows: &[f32], count: usize) -> Vec<f32> {
        let (width, mut output) = (rows.len() / count, Vec::with_capacity(count * self.outputs));
        let mut features = vec![[0.0; ROWS]; self.features.len()];
        let mut sums = vec![[0.0_f64; ROWS]; self.outputs];
        for block in rows.chunks(ROWS * width) {
            for (values, feature) in features.iter_mut().zip(&self.features) {
                let rows = values.iter_mut().zip(block.chunks_exact(width));
                rows.for_each(|(value, row)| *value = feature.of(row));
            }
            let (count, columns) = (block.len() / width, self.ranks.of(&features));
            sums.fill([0.0; ROWS]);
            for (tree, sweep) in self.trees.iter().zip(&self.sweeps) {
                let sums = &mut sums[tree.outputs.clone()];
                match sweep {
                    Some(sweep) => sweep.add_to(&columns, sums),
                    None => tree.walk(&features, count, sums),
                }
            }
            output.extend((0..count).flat_map(|row| sums.iter().map(move |sums| sums[row] as f32)));
        }
        output
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn swept_and_walked_trees_match_a_plain_descent() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        // Hundreds of thresholds for each feature, which rows often sit exactly on.
        let mut draw = |end: u32| random.random_range(0..end);
        let mut grow = |leaves: u32| {
            let leaf = |at| Split { feature: 0, threshold: 0.0, children: [at; 2] };
            let (mut splits, mut open) = (vec![leaf(0)], vec![0]);
            for next in (1..2 * leaves - 1).step_by(2) {
                let (at, children) =
                    (open.swap_remove(draw(open.len() as u32) as usize), [next, next + 1]);
                splits[at as usize] =
                    Split { feature: draw(2), threshold: draw(900) as f32, children };
                splits.extend(children.map(leaf));
                open.extend(children);
            }
            let values = splits.iter().map(|_| draw(100) as f32).collect();
            Tree { splits, depth: leaves, outputs: 0..1, values }
        };
        let trees = [1, 2, 7, 64, 128, 129, 400].repeat(9).into_iter().map(&mut grow).collect();
        let feature = |column| Feature { column, members: None, missing_is_high: column == 1 };
        let forest = Forest::new(vec![feature(0), feature(1)], trees, 1);
        let cell = |_| if draw(20) == 0 { f32::NAN } else { draw(900) as f32 };
        let rows: Vec<f32> = (0..2 * 1001).map(cell).collect();
        for (row, sum) in rows.chunks(2).zip(forest.sums(&rows, 1001)) {
            let descend = |tree: &Tree| {
                let leaf = (0..tree.depth).fold(0, |node, _| {
                    let Split { feature, threshold, children } = tree.splits[node as usize];
                    let value = row[feature as usize];
                    children[usize::from(value > threshold || (value.is_nan() && feature == 1))]
                });
                tree.values[leaf as usize]
            };
            assert_eq!(sum, forest.trees().iter().map(descend).sum::<f32>());
        }
    }
}

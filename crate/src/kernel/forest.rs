//! Sums of decision trees. Rows walk a tree side by side and without branching, so the processor
//! never has a turn to mispredict.

use std::hint::select_unpredictable;

/// Rows that walk together: enough to hide the wait for each one's next node.
const WALKERS: usize = 8;
/// Rows that pass through a tree while it is in the first-level cache.
const BLOCK_ROWS: usize = 96;
/// Steps between looks at whether all walkers of a deep tree have arrived.
const STRIDE: u32 = 8;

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

    /// # Safety
    /// `rows` must hold each of the splits' features for [`WALKERS`] rows, feature by feature.
    #[inline(always)]
    unsafe fn leaves(&self, rows: &[[f32; WALKERS]]) -> [u32; WALKERS] {
        let (mut nodes, mut left) = ([0_u32; WALKERS], self.depth);
        loop {
            for _ in 0..left.min(STRIDE) {
                for (walker, node) in nodes.iter_mut().enumerate() {
                    // SAFETY: `Forest::new` checked every child, and the caller every feature.
                    unsafe {
                        let split = self.splits.get_unchecked(*node as usize);
                        let feature = rows.get_unchecked(split.feature as usize)[walker];
                        *node = split.children[usize::from(feature > split.threshold)];
                    }
                }
            }
            left = left.saturating_sub(STRIDE);
            if left == 0 || nodes.iter().all(|&node| self.splits[node as usize].children[0] == node)
            {
                return nodes;
            }
        }
    }
}

pub struct Forest {
    features: Vec<Feature>,
    trees: Vec<Tree>,
    pub outputs: usize,
}

impl Forest {
    /// Panics if a split names a child or a feature that does not exist.
    pub fn new(features: Vec<Feature>, trees: Vec<Tree>, outputs: usize) -> Self {
        for tree in &trees {
            let sound = |split: &Split| {
                (split.feature as usize) < features.len()
                    && split.children.iter().all(|&child| (child as usize) < tree.splits.len())
            };
            assert!(!tree.splits.is_empty() && tree.splits.iter().all(sound), "a broken tree");
        }
        Self { features, trees, outputs }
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
        let (width, features) = (rows.len() / count, self.features.len());
        let mut output = Vec::with_capacity(count * self.outputs);
        let mut table = vec![[0.0; WALKERS]; BLOCK_ROWS / WALKERS * features];
        let mut sums = vec![[0.0_f64; BLOCK_ROWS]; self.outputs];
        for block in rows.chunks(BLOCK_ROWS * width) {
            let count = block.len() / width;
            for (at, row) in block.chunks_exact(width).enumerate() {
                for (slot, feature) in
                    table[at / WALKERS * features..].iter_mut().zip(&self.features)
                {
                    slot[at % WALKERS] = feature.of(row);
                }
            }
            sums.fill([0.0; BLOCK_ROWS]);
            for tree in &self.trees {
                let groups = table.chunks_exact(features).take(count.div_ceil(WALKERS));
                for (group, rows) in groups.enumerate() {
                    // SAFETY: a group has every feature, and `new` checked the splits against them.
                    let leaves = unsafe { tree.leaves(rows) };
                    for (at, sums) in sums[tree.outputs.clone()].iter_mut().enumerate() {
                        for (sum, leaf) in sums[group * WALKERS..][..WALKERS].iter_mut().zip(leaves)
                        {
                            *sum += f64::from(tree.values[leaf as usize * tree.outputs.len() + at]);
                        }
                    }
                }
            }
            output.extend((0..count).flat_map(|row| sums.iter().map(move |sums| sums[row] as f32)));
        }
        output
    }
}

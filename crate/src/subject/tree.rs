//! A binary tree over a game's players, in which parts that belong together meet early.

use kodama::Method;
use nalgebra::DMatrix;

use super::{Case, Game, regions};
use crate::schema::Value;
use crate::{Error, Result};

/// Nodes below `leaves` are players. Node `leaves + i` joins the two nodes of `merges[i]`, as in
/// a SciPy linkage, so the last is the root.
pub struct Tree {
    pub leaves: usize,
    pub merges: Vec<[usize; 2]>,
}

impl Tree {
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        node.checked_sub(self.leaves).map(|merge| self.merges[merge])
    }

    /// The players below each node.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members: Vec<Vec<usize>> = (0..self.leaves).map(|leaf| vec![leaf]).collect();
        for &[left, right] in &self.merges {
            members.push([&members[left][..], &members[right]].concat());
        }
        members
    }

    fn join(&mut self, halves: [usize; 2]) -> usize {
        self.merges.push(halves);
        self.leaves + self.merges.len() - 1
    }

    fn clustered(leaves: usize, method: Method, distance: impl Fn(usize, usize) -> f64) -> Self {
        let pairs = (0..leaves).flat_map(|a| (a + 1..leaves).map(move |b| (a, b)));
        let mut distances: Vec<f64> = pairs.map(|(a, b)| distance(a, b)).collect();
        let linkage = kodama::linkage(&mut distances, leaves, method);
        Self { leaves, merges: linkage.steps().iter().map(|s| [s.cluster1, s.cluster2]).collect() }
    }

    /// Splits `first..end` at its strongest gap, the one nearest the middle among equals.
    fn split(&mut self, first: usize, end: usize, gaps: &[u8]) -> usize {
        let strength = |&at: &usize| (gaps[at], std::cmp::Reverse((2 * at).abs_diff(first + end)));
        let Some(at) = (first + 1..end).max_by_key(strength) else { return first };
        let halves = [self.split(first, at, gaps), self.split(at, end, gaps)];
        self.join(halves)
    }
}

impl Game<'_> {
    /// The tree that the setting `tree` gives, else one of correlated fields, neighbouring regions
    /// or phrases. The game must have a player.
    pub fn tree(&self) -> Result<Tree> {
        let (subject, leaves) = (self.subject, self.players.len());
        if let Some(merges) = subject.options.list("tree") {
            return self.given_tree(merges);
        }
        let owners = &subject.layout.owners;
        let cells_of = |player: usize| {
            let part = Some(self.players[player] as u32);
            (0..owners.len()).filter(move |&cell| owners[cell] == part)
        };
        Ok(match &subject.case {
            Case::Row(row) => {
                let points = &row.background()?.points;
                let mut inputs =
                    DMatrix::from_fn(points.len(), owners.len(), |r, c| f64::from(points[r][c]));
                for mut column in inputs.column_iter_mut() {
                    column.add_scalar_mut(-column.mean());
                    column.try_normalize_mut(1e-9);
                }
                let correlations = inputs.tr_mul(&inputs);
                let cells: Vec<Vec<usize>> = (0..leaves).map(|p| cells_of(p).collect()).collect();
                Tree::clustered(leaves, Method::Complete, |a, b| {
                    let pairs =
                        cells[a].iter().flat_map(|&a| cells[b].iter().map(move |&b| (a, b)));
                    1.0 - pairs.map(|pair| correlations[pair].abs()).fold(0.0, f64::max)
                })
            }
            Case::Picture(picture) => {
                let labels = owners.iter().flatten().map(|&part| part as usize);
                let features = regions::features(picture, subject.parts());
                let centres = regions::centres(&features, labels, subject.parts());
                Tree::clustered(leaves, Method::Ward, |a, b| {
                    let [a, b] = [a, b].map(|player| &centres[self.players[player]]);
                    regions::squared_distance(a, b).sqrt().into()
                })
            }
            Case::Text(text) => {
                // Cell 0 is [CLS], which never plays.
                let gaps = text.gaps();
                let gaps: Vec<u8> = (0..leaves)
                    .flat_map(|p| cells_of(p).next())
                    .map(|cell| gaps[cell - 1])
                    .collect();
                let mut tree = Tree { leaves, merges: Vec::new() };
                tree.split(0, leaves, &gaps);
                tree
            }
        })
    }

    /// A linkage over all the parts, less those that do not play.
    fn given_tree(&self, merges: &[Value]) -> Result<Tree> {
        let parts = self.subject.parts();
        let invalid = || {
            Error::input(format!(
                "tree must join this case's {parts} parts in {} merges [left, right], numbered as \
                 in a SciPy linkage and using each node once.",
                parts - 1
            ))
        };
        let mut tree = Tree { leaves: self.players.len(), merges: Vec::new() };
        // For each node not yet used, what it has become in the smaller tree.
        let mut unused: Vec<Option<Option<usize>>> =
            (0..parts).map(|part| Some(self.players.binary_search(&part).ok())).collect();
        for merge in merges {
            let Value::List(pair) = merge else { return Err(invalid()) };
            let mut take =
                |node: &Value| unused.get_mut(node.to_string().parse::<usize>().ok()?)?.take();
            let [left, right] = &pair[..] else { return Err(invalid()) };
            let joined = match take(left).zip(take(right)).ok_or_else(invalid)? {
                (Some(left), Some(right)) => Some(tree.join([left, right])),
                (left, right) => left.or(right),
            };
            unused.push(Some(joined));
        }
        if merges.len() + 1 == parts { Ok(tree) } else { Err(invalid()) }
    }
}

//! Scoring points that differ little from one point, or from each other.

use std::cell::OnceCell;

use super::Network;
use crate::Result;
use crate::graph::{Keep, Known};

/// Multiplications in a pass, below which patches cost more to keep track of than they save.
const PATCHED_COST: f64 = 1e6;

/// Scores copies of `point`, quickly where it is an image and they differ from it in a small area.
pub struct Nearby<'a> {
    network: &'a Network<'a>,
    point: &'a [f32],
    known: OnceCell<Known<'a>>,
}

impl<'a> Nearby<'a> {
    pub fn new(network: &'a Network<'a>, point: &'a [f32]) -> Self {
        Self { network, point, known: OnceCell::new() }
    }

    /// As [`Network::scores`].
    pub async fn scores(
        &self,
        count: usize,
        mut write: impl FnMut(usize, &mut Vec<f32>),
    ) -> Result<Vec<f64>> {
        let (network, shape) = (self.network, self.network.batch_shape(self.point));
        if shape.len() < 4 || network.graph.cost() < PATCHED_COST {
            return network.scores(count, write).await;
        }
        let known = match self.known.get() {
            Some(known) => known,
            None => {
                let known = network.graph.know(self.point.into(), &shape).await?;
                self.known.get_or_init(|| known)
            }
        };
        let (mut scores, mut point) = (Vec::new(), Vec::new());
        for index in 0..count {
            point.clear();
            write(index, &mut point);
            let outputs = network.checked(known.outputs(&point).await?)?;
            scores.push(network.objective()?.score(&outputs));
        }
        Ok(scores)
    }
}

impl Network<'_> {
    /// The scores of each of `rows` under each of `edits`, which all set the same inputs.
    pub async fn edited_scores(
        &self,
        rows: &[&[f32]],
        edits: &[Vec<(usize, f32)>],
    ) -> Result<Vec<f64>> {
        let write = |row: usize, edit: usize, out: &mut Vec<f32>| {
            let start = out.len();
            out.extend_from_slice(rows[row]);
            edits[edit].iter().for_each(|&(at, value)| out[start + at] = value);
        };
        let (count, each) = (rows.len(), edits.len());
        let Some(front) = self.graph.linear_front().filter(|_| each > 2) else {
            return self.scores(count * each, |at, out| write(at / each, at % each, out)).await;
        };
        // An edit moves the first layer of every row alike, so one row shows by how much.
        let mut points = Vec::new();
        (0..each).for_each(|edit| write(0, edit, &mut points));
        (0..count).for_each(|row| write(row, each / 2, &mut points));
        let shape = self.batch_shape(&points);
        let tape = self.graph.forward(points, &shape, &[front], Keep::Nothing).await?;
        let mut moves = tape.value(front).to_vec();
        let width = moves.len() / (each + count);
        let starts = moves.split_off(each * width);
        moves.iter_mut().zip(starts[..width].iter().cycle()).for_each(|(to, from)| *to -= from);
        let mut write = |at: usize, out: &mut Vec<f32>| {
            let terms = starts[at / each * width..][..width].iter();
            out.extend(terms.zip(&moves[at % each * width..][..width]).map(|(a, b)| a + b));
        };
        self.scores_from(front, &tape.shape(front)[1..], count * each, &mut write).await
    }
}

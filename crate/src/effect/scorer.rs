//! Scoring many rows on the pool, each with some of its fields replaced.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::job::{Pool, Run, Task, ranges};
use crate::schema::Field;
use crate::subject::Network;
use crate::table::{Table, encode, encode_field, width};

/// A shard: each of `rows`, at each of `points`.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    rows: Table,
    /// The fields to replace, and a raw value for each of them at every point.
    places: Vec<usize>,
    points: Vec<Vec<f64>>,
}

impl Batch {
    pub async fn scores(self, network: &Network<'_>, fields: &[Field]) -> Result<Vec<f64>> {
        let inputs = width(fields);
        let mut rows = Vec::with_capacity(self.rows.len() * inputs);
        self.rows.rows().for_each(|row| encode(fields, row, &mut rows));
        let patch = |(&place, &raw): (&usize, &f64)| {
            let mut encoded = Vec::new();
            encode_field(&fields[place], raw, &mut encoded);
            (width(&fields[..place])..).zip(encoded)
        };
        let patches = |point: &Vec<f64>| self.places.iter().zip(point).flat_map(patch).collect();
        let patches: Vec<Vec<(usize, f32)>> = self.points.iter().map(patches).collect();
        network.edited_scores(&rows.chunks_exact(inputs).collect::<Vec<_>>(), &patches).await
    }
}

/// Where batches are scored: on the job's pool, or on one that has other work too.
pub trait Dispatch {
    fn score<'a>(
        &'a self,
        batches: &'a mut dyn Iterator<Item = Batch>,
        fold: &'a mut dyn FnMut(Vec<f64>),
    ) -> Task<'a, ()>;
}

impl Dispatch for Pool<'_, Batch, Vec<f64>> {
    fn score<'a>(
        &'a self,
        batches: &'a mut dyn Iterator<Item = Batch>,
        fold: &'a mut dyn FnMut(Vec<f64>),
    ) -> Task<'a, ()> {
        Box::pin(self.map(batches, fold))
    }
}

pub struct Scorer<'a> {
    pool: Box<dyn Dispatch + 'a>,
    run: &'a Run,
    network: &'a Network<'a>,
    fields: usize,
}

impl<'a> Scorer<'a> {
    /// A hand does not return from this: see [`Run::pool`].
    pub async fn open(run: &'a Run, network: &'a Network<'a>, fields: &'a [Field]) -> Result<Self> {
        let pool = run.pool(move |batch: Batch| batch.scores(network, fields)).await?;
        Ok(Self::on(pool, run, network, fields.len()))
    }

    pub fn on(
        pool: impl Dispatch + 'a,
        run: &'a Run,
        network: &'a Network<'a>,
        fields: usize,
    ) -> Self {
        Self { pool: Box::new(pool), run, network, fields }
    }

    /// Hands `fold` the scores of each of `count` rows at all `points`. `write` appends a raw row.
    pub async fn curves(
        &self,
        count: usize,
        write: impl Fn(usize, &mut Vec<f64>),
        (places, points): (&[usize], &[Vec<f64>]),
        mut fold: impl FnMut(&[f64]),
    ) -> Result<()> {
        let mut batches = ranges(0..count, self.network.per_shard(points.len())).map(|rows| {
            let mut cells = Vec::with_capacity(rows.len() * self.fields);
            rows.for_each(|row| write(row, &mut cells));
            Batch {
                rows: Table::new(self.fields, cells),
                places: places.into(),
                points: points.into(),
            }
        });
        let mut done = 0;
        let mut add = |scores: Vec<f64>| {
            scores.chunks_exact(points.len()).for_each(&mut fold);
            done += scores.len() / points.len();
            self.run.report(done, count, || None);
        };
        self.pool.score(&mut batches, &mut add).await
    }

    /// The score of each of `count` rows, as `write` appends them.
    pub async fn scores(
        &self,
        count: usize,
        write: impl Fn(usize, &mut Vec<f64>),
    ) -> Result<Vec<f64>> {
        let mut scores = Vec::with_capacity(count);
        self.curves(count, write, (&[], &[Vec::new()]), |score| scores.extend(score)).await?;
        Ok(scores)
    }
}

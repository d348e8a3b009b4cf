//! The two products of multi-head attention. Their backward passes are the same products again.
//!
//! Vectors are `[batch, tokens, width]`, with the heads side by side in the width; weights are
//! `[batch, heads, queries, keys]`.

use super::{Packed, Rows};

#[derive(Clone, Copy)]
pub struct Heads {
    pub batch: usize,
    pub heads: usize,
    pub queries: usize,
    pub keys: usize,
    pub width: usize,
}

impl Heads {
    fn size(self) -> usize {
        self.width / self.heads
    }

    /// 1 ÷ √(the size of a head)
    pub fn scale(self) -> f32 {
        (self.size() as f32).sqrt().recip()
    }

    /// Each case and head, with the head's first column.
    fn each(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.batch * self.heads).map(move |at| (at / self.heads, at % self.heads * self.size()))
    }

    /// `scale` × the dot product of each query with each key.
    pub fn compare(self, queries: &[f32], keys: &[f32], scale: f32) -> Vec<f32> {
        let mut scores = Vec::with_capacity(self.batch * self.heads * self.queries * self.keys);
        for (case, column) in self.each() {
            let keys = &keys[case * self.keys * self.width + column..];
            let packed =
                Packed::new(self.size(), self.keys, |k, n| keys[n * self.width + k] * scale);
            let rows = Rows {
                data: queries,
                count: self.queries,
                start: &|row| (case * self.queries + row) * self.width + column,
                run: self.size(),
                runs: 1,
                run_stride: 0,
            };
            scores.extend(packed.times_rows(&rows, &[]));
        }
        scores
    }

    /// For each query, `scale` × the weighted sum of the keys' vectors.
    pub fn gather(self, weights: &[f32], per_key: &[f32], scale: f32) -> Vec<f32> {
        self.mix(weights, per_key, scale, false)
    }

    /// For each key, `scale` × the weighted sum of the queries' vectors.
    pub fn scatter(self, weights: &[f32], per_query: &[f32], scale: f32) -> Vec<f32> {
        self.mix(weights, per_query, scale, true)
    }

    fn mix(self, weights: &[f32], vectors: &[f32], scale: f32, transpose: bool) -> Vec<f32> {
        let (count, depth) =
            if transpose { (self.keys, self.queries) } else { (self.queries, self.keys) };
        let mut output = vec![0.0; self.batch * count * self.width];
        for ((case, column), weights) in self.each().zip(weights.chunks_exact(count * depth)) {
            let vectors = &vectors[case * depth * self.width + column..];
            let packed =
                Packed::new(depth, self.size(), |k, n| vectors[k * self.width + n] * scale);
            let mixed = if transpose {
                let columns = (0..count).flat_map(|key| weights[key..].iter().step_by(count));
                packed.times(&columns.copied().collect::<Vec<_>>(), &[])
            } else {
                packed.times(weights, &[])
            };
            for (row, values) in mixed.chunks_exact(self.size()).enumerate() {
                let at = (case * count + row) * self.width + column;
                output[at..at + self.size()].copy_from_slice(values);
            }
        }
        output
    }
}

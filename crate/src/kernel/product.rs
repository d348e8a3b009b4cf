//! The matrix product behind dense layers, convolutions and attention.

use fearless_simd::{Level, dispatch, prelude::*};

use super::lanes::{fma, lanes, sum_pairs};

/// The register tile is this many rows by two vectors. A taller one spills in V8.
const TILE_ROWS: usize = 4;
/// Rows that stay in the second-level cache while every panel passes over them.
const BLOCK_ROWS: usize = 96;
/// Floats of a panel that stay in the first-level cache.
const PANEL_FLOATS: usize = 4096;
/// Up to this width a panel would be mostly padding, so each column lies by itself.
const NARROW: usize = 2;
const CACHE_LINE_FLOATS: usize = 16;

/// The left operand, read where it lies. A row is `runs` stretches of `run` floats, `run_stride`
/// apart, so the window of a convolution needs no copy.
pub struct Rows<'a> {
    pub data: &'a [f32],
    pub count: usize,
    pub start: &'a dyn Fn(usize) -> usize,
    pub run: usize,
    pub runs: usize,
    pub run_stride: usize,
}

/// The right operand, `depth` × `width`, cut into panels two vectors wide.
pub struct Packed {
    storage: Vec<f32>,
    /// Where the first cache line of `storage` begins.
    offset: usize,
    panel: usize,
    pub depth: usize,
    pub width: usize,
}

/// A stretch of the depth that is small enough for the first-level cache.
#[derive(Clone, Copy)]
struct Slab {
    in_row: usize,
    in_depth: usize,
    run: usize,
    runs: usize,
}

impl Packed {
    fn zeros(depth: usize, width: usize) -> Self {
        let panel = if width <= NARROW { 1 } else { 2 * lanes() };
        let floats = depth * width.next_multiple_of(panel);
        let storage = vec![0.0; floats + CACHE_LINE_FLOATS];
        let offset = storage.as_ptr().align_offset(4 * CACHE_LINE_FLOATS) % CACHE_LINE_FLOATS;
        Self { storage, offset, panel, depth, width }
    }

    pub fn new(depth: usize, width: usize, at: impl Fn(usize, usize) -> f32) -> Self {
        let mut packed = Self::zeros(depth, width);
        let panel = packed.panel;
        let mut lines = packed.storage[packed.offset..].chunks_exact_mut(panel);
        for first in (0..width).step_by(panel) {
            for (row, line) in lines.by_ref().take(depth).enumerate() {
                for (slot, column) in line.iter_mut().zip(first..width) {
                    *slot = at(row, column);
                }
            }
        }
        packed
    }

    /// Cuts the depth into one equal piece for each of `shares`, and adds the pieces in those shares.
    pub(super) fn blend(&self, shares: &[f32]) -> Self {
        let mut blend = Self::zeros(self.depth / shares.len(), self.width);
        let piece = blend.depth * self.panel;
        let panels = self.storage[self.offset..].chunks_exact(self.depth * self.panel);
        for (sums, panel) in blend.storage[blend.offset..].chunks_exact_mut(piece).zip(panels) {
            for (terms, &share) in panel.chunks_exact(piece).zip(shares).filter(|it| *it.1 != 0.0) {
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += share * term);
            }
        }
        blend
    }

    fn at(&self, row: usize, column: usize) -> f32 {
        let within = column & (self.panel - 1);
        self.storage[self.offset + (column - within) * self.depth + row * self.panel + within]
    }

    pub fn transposed(&self) -> Self {
        Self::new(self.width, self.depth, |row, column| self.at(column, row))
    }

    pub fn map(&self, function: impl Fn(f32) -> f32) -> Self {
        Self::new(self.depth, self.width, |row, column| function(self.at(row, column)))
    }

    /// `left` × self + `bias`, for a row-major `left`. An empty bias is zero.
    pub fn times(&self, left: &[f32], bias: &[f32]) -> Vec<f32> {
        let rows = Rows {
            data: left,
            count: left.len() / self.depth,
            start: &|row| row * self.depth,
            run: self.depth,
            runs: 1,
            run_stride: 0,
        };
        self.times_rows(&rows, bias)
    }

    pub fn times_rows(&self, rows: &Rows, bias: &[f32]) -> Vec<f32> {
        assert!(rows.run * rows.runs == self.depth && self.depth > 0, "depths must agree");
        let stride = self.width.next_multiple_of(self.panel);
        let mut padded_bias = bias.to_vec();
        padded_bias.resize(stride, 0.0);
        if self.panel == 1 {
            return dispatch!(Level::new(), _ => narrow_product(rows, self, &padded_bias));
        }
        let mut output = dispatch!(Level::new(), simd => product(simd, rows, self, &padded_bias));
        if stride != self.width {
            for row in 1..rows.count {
                output.copy_within(row * stride..row * stride + self.width, row * self.width);
            }
        }
        output.truncate(rows.count * self.width);
        output
    }

    fn slabs(&self, rows: &Rows) -> Vec<Slab> {
        let most = PANEL_FLOATS / self.panel;
        let piece = rows.run.div_ceil(rows.run.div_ceil(most));
        let group = (most / rows.run).max(1);
        let mut slabs = Vec::new();
        for first in (0..rows.runs).step_by(group) {
            slabs.extend((0..rows.run).step_by(piece).map(|within| Slab {
                in_row: first * rows.run_stride + within,
                in_depth: first * rows.run + within,
                run: piece.min(rows.run - within),
                runs: group.min(rows.runs - first),
            }));
        }
        slabs
    }
}

#[inline(always)]
fn narrow_product(rows: &Rows, packed: &Packed, bias: &[f32]) -> Vec<f32> {
    let mut output = bias.repeat(rows.count);
    for (row, sums) in output.chunks_exact_mut(packed.width).enumerate() {
        let (start, mut weights) = ((rows.start)(row), &packed.storage[packed.offset..]);
        for sum in sums {
            for run in 0..rows.runs {
                let values = &rows.data[start + run * rows.run_stride..][..rows.run];
                *sum += sum_pairs(values, &weights[..rows.run], |value, weight| value * weight);
                weights = &weights[rows.run..];
            }
        }
    }
    output
}

/// The product, with rows padded to whole tiles and columns to whole panels like `bias`.
#[inline(always)]
fn product<S: Simd>(simd: S, rows: &Rows, packed: &Packed, bias: &[f32]) -> Vec<f32> {
    assert_eq!(packed.panel, 2 * S::f32s::LEN);
    let stride = bias.len();
    let reach = (rows.runs - 1) * rows.run_stride + rows.run;
    let floats = rows.count.next_multiple_of(TILE_ROWS) * stride;
    let mut output = Vec::<f32>::with_capacity(floats);
    let slabs = packed.slabs(rows);
    for first in (0..rows.count).step_by(BLOCK_ROWS) {
        let height = BLOCK_ROWS.min(rows.count - first).next_multiple_of(TILE_ROWS);
        let mut starts = [rows.data.as_ptr(); BLOCK_ROWS];
        for (row, start) in (first..).zip(&mut starts[..height]) {
            *start = rows.data[(rows.start)(row.min(rows.count - 1))..][..reach].as_ptr();
        }
        for &slab in &slabs {
            for column in (0..stride).step_by(packed.panel) {
                let at = packed.offset + column * packed.depth + slab.in_depth * packed.panel;
                let panel = packed.storage[at..][..slab.run * slab.runs * packed.panel].as_ptr();
                for (index, left) in starts[..height].as_chunks().0.iter().enumerate() {
                    // SAFETY: the slices above bound every read of the rows and the panel. The
                    // tile lies inside the output's capacity, and the first slab fills it from
                    // the bias before any later one reads it.
                    unsafe {
                        let to =
                            output.as_mut_ptr().add((first + index * TILE_ROWS) * stride + column);
                        let from = match slab.in_depth {
                            0 => (bias.as_ptr().add(column), 0),
                            _ => (to.cast_const(), stride),
                        };
                        tile(simd, left, slab, rows.run_stride, panel, from, (to, stride));
                    }
                }
            }
        }
    }
    // SAFETY: the tiles cover every padded row and column, so all `floats` are written.
    unsafe { output.set_len(floats) };
    output
}

/// `to` = `from` + one slab of `left` × `panel`. Both ends are a pointer and a row stride.
///
/// # Safety
/// `left` must be readable over the slab, `panel` for two vectors per step of the slab, `from`
/// readable and `to` writable for [`TILE_ROWS`] rows of two vectors.
#[inline(always)]
unsafe fn tile<S: Simd>(
    simd: S,
    left: &[*const f32; TILE_ROWS],
    slab: Slab,
    run_stride: usize,
    mut panel: *const f32,
    from: (*const f32, usize),
    to: (*mut f32, usize),
) {
    const { assert!(size_of::<S::f32s>() == 4 * S::f32s::LEN) };
    let lanes = S::f32s::LEN;
    // SAFETY: a vector is its floats and nothing else, and every access is one that the caller
    // vouched for.
    unsafe {
        let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TILE_ROWS];
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum = load_pair(simd, from.0.add(row * from.1));
        }
        for run in 0..slab.runs {
            let first = slab.in_row + run * run_stride;
            // Unrolled, this is a third slower in V8, which loads every step first and so spills.
            for at in first..first + slab.run {
                let right = load_pair(simd, panel);
                for (sum, row) in sums.iter_mut().zip(left) {
                    let factor = S::f32s::splat(simd, *row.add(at));
                    *sum =
                        [fma(simd, factor, right[0], sum[0]), fma(simd, factor, right[1], sum[1])];
                }
                panel = panel.add(2 * lanes);
            }
        }
        for (row, sum) in sums.iter().enumerate() {
            for (half, vector) in sum.iter().enumerate() {
                to.0.add(row * to.1 + half * lanes).cast::<S::f32s>().write_unaligned(*vector);
            }
        }
    }
}

/// # Safety
/// `at` must point to two vectors of initialised floats.
#[inline(always)]
unsafe fn load_pair<S: Simd>(simd: S, at: *const f32) -> [S::f32s; 2] {
    // SAFETY: passed on from the caller.
    let (low, high) =
        unsafe { std::slice::from_raw_parts(at, 2 * S::f32s::LEN) }.split_at(S::f32s::LEN);
    [S::f32s::from_slice(simd, low), S::f32s::from_slice(simd, high)]
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn random_shapes_match_a_plain_loop_and_ignore_batching() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        for case in 0..60 {
            let depth = random.random_range(1..if case % 6 == 0 { 1300 } else { 40 });
            let (count, width) = (
                random.random_range(1..210),
                random.random_range(1..if case % 4 == 0 { 4 } else { 70 }),
            );
            let mut draw = |n| (0..n).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f32>>();
            let (left, right, bias) = (draw(count * depth), draw(depth * width), draw(width));
            let packed = Packed::new(width, depth, |n, k| right[k * width + n]).transposed();
            let output = packed.times(&left, &bias);
            assert_eq!(output.len(), count * width);
            for (at, &value) in output.iter().enumerate() {
                let (row, n) = (at / width, at % width);
                let terms =
                    (0..depth).map(|k| f64::from(left[row * depth + k] * right[k * width + n]));
                let expected = terms.sum::<f64>() + f64::from(bias[n]);
                assert!((f64::from(value) - expected).abs() < 1e-4, "{count}×{depth}×{width}");
            }
            let last = count - 1;
            assert_eq!(packed.times(&left[last * depth..], &bias), output[last * width..]);
        }
    }
}

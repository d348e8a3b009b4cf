//! Random draws that depend only on the seed and the sample's index.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

pub type Stream = Pcg64Mcg;

/// The draws of sample `index`. No worker needs to know what another has drawn.
pub fn stream(seed: u32, index: u64) -> Stream {
    // `seed_from_u64` scrambles its key, so neighbouring keys give unrelated streams.
    Stream::seed_from_u64(index.wrapping_add(u64::from(seed) << 32))
}

/// `count` of `rows` row indices, in ascending order; all of them if there are no more.
pub fn choose_rows(seed: u32, rows: usize, count: usize) -> Vec<usize> {
    // No sample has this index, so the choice is independent of every method's draws.
    let mut random = stream(seed, u32::MAX.into());
    let mut chosen = rand::seq::index::sample(&mut random, rows, count.min(rows)).into_vec();
    chosen.sort_unstable();
    chosen
}

//! 3 × 3 convolution with fewer multiplications (Lavin and Gray 2016): Y = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A
//! for each tile d of the image. Summed over channels, each place of ⊙ is one matrix product.

use fearless_simd::{Level, dispatch, prelude::*};

use super::Packed;
use super::lanes::{fma, lanes};

/// Tiles that are transformed together, and so the rows of each product.
const BLOCK_TILES: usize = 48;
/// With fewer tiles in an image, reading the larger weights costs more than is saved. With fewer
/// channels, the transforms do.
const FEWEST_TILES: usize = 16;
const FEWEST_CHANNELS: usize = 32;

/// Tiles of `IN` × `IN` inputs give `OUT` × `OUT` outputs.
trait Form<const IN: usize, const OUT: usize> {
    const INPUT: [[f32; IN]; IN];
    const FILTER: [[f64; 3]; IN];
    const OUTPUT: [[f32; IN]; OUT];
}

struct Small;
impl Form<4, 2> for Small {
    const INPUT: [[f32; 4]; 4] =
        [[1., 0., -1., 0.], [0., 1., 1., 0.], [0., -1., 1., 0.], [0., 1., 0., -1.]];
    const FILTER: [[f64; 3]; 4] = [[1., 0., 0.], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0., 0., 1.]];
    const OUTPUT: [[f32; 4]; 2] = [[1., 1., 1., 0.], [0., 1., -1., -1.]];
}

struct Large;
impl Form<6, 4> for Large {
    const INPUT: [[f32; 6]; 6] = [
        [4., 0., -5., 0., 1., 0.],
        [0., -4., -4., 1., 1., 0.],
        [0., 4., -4., -1., 1., 0.],
        [0., -2., -1., 2., 1., 0.],
        [0., 2., -1., -2., 1., 0.],
        [0., 4., 0., -5., 0., 1.],
    ];
    const FILTER: [[f64; 3]; 6] = [
        [1. / 4., 0., 0.],
        [-1. / 6., -1. / 6., -1. / 6.],
        [-1. / 6., 1. / 6., -1. / 6.],
        [1. / 24., 1. / 12., 1. / 6.],
        [1. / 24., -1. / 12., 1. / 6.],
        [0., 0., 1.],
    ];
    const OUTPUT: [[f32; 6]; 4] = [
        [1., 1., 1., 1., 1., 0.],
        [0., 1., -1., 2., -2., 0.],
        [0., 1., 1., 4., 4., 0.],
        [0., 1., -1., 8., -8., 1.],
    ];
}

/// A convolution's weights, as one matrix for each place of a tile.
pub struct Winograd(Vec<Packed>);

/// A batch of images, `[batch, height, width, channels]`, and the zeros around each.
#[derive(Clone, Copy)]
pub(super) struct Images<'a> {
    pub values: &'a [f32],
    pub shape: [usize; 4],
    pub padding: usize,
}

impl Winograd {
    /// For outputs of this size. None where the plain form is quicker.
    pub(super) fn new(weights: &Packed, height: usize, width: usize) -> Option<Self> {
        let suits =
            |channels: usize| channels >= FEWEST_CHANNELS && channels.is_multiple_of(lanes());
        let fills = |side: usize| height.div_ceil(side) * width.div_ceil(side) >= FEWEST_TILES;
        if !suits(weights.depth / 9) || !suits(weights.width) || !fills(2) {
            return None;
        }
        let filter: &[[f64; 3]] = if fills(4) { &Large::FILTER } else { &Small::FILTER };
        let place = |down: &[f64; 3], across: &[f64; 3]| {
            weights.blend(&std::array::from_fn::<_, 9, _>(|tap| {
                (down[tap / 3] * across[tap % 3]) as f32
            }))
        };
        Some(Self(
            filter
                .iter()
                .flat_map(|down| filter.iter().map(|across| place(down, across)))
                .collect(),
        ))
    }

    pub(super) fn convolve(&self, images: Images, bias: &[f32]) -> Vec<f32> {
        dispatch!(Level::new(), simd => match self.0.len() {
            16 => convolve::<_, Small, 4, 2>(simd, &self.0, images, bias),
            _ => convolve::<_, Large, 6, 4>(simd, &self.0, images, bias),
        })
    }
}

/// `matrix` × `terms`. The matrix is a constant, so its zeros and ones cost nothing.
#[inline(always)]
fn mix<S: Simd, const IN: usize, const OUT: usize>(
    simd: S,
    matrix: [[f32; IN]; OUT],
    terms: [S::f32s; IN],
) -> [S::f32s; OUT] {
    // Unlike +0, −0 changes nothing that is added to it, so the compiler drops it.
    let mut sums = [S::f32s::splat(simd, -0.0); OUT];
    for row in 0..OUT {
        for column in 0..IN {
            sums[row] = match matrix[row][column] {
                0.0 => sums[row],
                1.0 => sums[row] + terms[column],
                -1.0 => sums[row] - terms[column],
                factor => fma(simd, terms[column], S::f32s::splat(simd, factor), sums[row]),
            };
        }
    }
    sums
}

/// `matrix` × tile × `matrix`ᵀ, where `read` gives a vector of each place of the tile.
#[inline(always)]
fn sandwich<S: Simd, const IN: usize, const OUT: usize>(
    simd: S,
    matrix: [[f32; IN]; OUT],
    read: impl Fn(usize, usize) -> S::f32s,
    mut write: impl FnMut(usize, usize, S::f32s),
) {
    let zeros = [S::f32s::splat(simd, 0.0); IN];
    let mut halfway = [zeros; OUT];
    for x in 0..IN {
        let mut column = zeros;
        for (y, slot) in column.iter_mut().enumerate() {
            *slot = read(y, x);
        }
        for (row, value) in halfway.iter_mut().zip(mix(simd, matrix, column)) {
            row[x] = value;
        }
    }
    for (y, &row) in halfway.iter().enumerate() {
        for (x, &value) in mix(simd, matrix, row).iter().enumerate() {
            write(y, x, value);
        }
    }
}

#[inline(always)]
fn convolve<S: Simd, F: Form<IN, OUT>, const IN: usize, const OUT: usize>(
    simd: S,
    places: &[Packed],
    Images { values, shape: [batch, lines, columns, channels], padding }: Images,
    bias: &[f32],
) -> Vec<f32> {
    let (lanes, outputs) = (S::f32s::LEN, bias.len());
    let (height, width) = (lines + 2 * padding - 2, columns + 2 * padding - 2);
    let (down, across) = (height.div_ceil(OUT), width.div_ceil(OUT));
    let corner =
        |tile: usize| (tile / across / down, tile / across % down * OUT, tile % across * OUT);
    let tiles = batch * down * across;
    let block = tiles.div_ceil(tiles.div_ceil(BLOCK_TILES)).next_multiple_of(4);
    // The spare line keeps the places from sharing cache sets.
    let stride = block * channels + 16;
    let (outside, mut spread) = (vec![0.0; channels], vec![0.0; IN * IN * stride]);
    let mut output = vec![0.0; batch * height * width * outputs];
    for first in (0..tiles).step_by(block) {
        let count = block.min(tiles - first);
        for tile in 0..count {
            let (case, top, left) = corner(first + tile);
            let pixel = |y: usize, x: usize| {
                let (y, x) = ((top + y).wrapping_sub(padding), (left + x).wrapping_sub(padding));
                if y < lines && x < columns {
                    &values[((case * lines + y) * columns + x) * channels..]
                } else {
                    &outside[..]
                }
            };
            let pixels: [[&[f32]; IN]; IN] =
                std::array::from_fn(|y| std::array::from_fn(|x| pixel(y, x)));
            for at in (0..channels).step_by(lanes) {
                sandwich(
                    simd,
                    F::INPUT,
                    #[inline(always)]
                    |y, x| S::f32s::from_slice(simd, &pixels[y][x][at..at + lanes]),
                    #[inline(always)]
                    |y, x, value| {
                        value.store_slice(
                            &mut spread[(y * IN + x) * stride + tile * channels + at..][..lanes],
                        )
                    },
                );
            }
        }
        let inputs = spread.chunks_exact(stride).map(|place| &place[..count * channels]);
        let products: Vec<Vec<f32>> =
            places.iter().zip(inputs).map(|(weights, inputs)| weights.times(inputs, &[])).collect();
        let products = &products[..IN * IN];
        for tile in 0..count {
            let (case, top, left) = corner(first + tile);
            for at in (0..outputs).step_by(lanes) {
                let shift = S::f32s::from_slice(simd, &bias[at..at + lanes]);
                sandwich(
                    simd,
                    F::OUTPUT,
                    #[inline(always)]
                    |y, x| {
                        S::f32s::from_slice(
                            simd,
                            &products[y * IN + x][tile * outputs + at..][..lanes],
                        )
                    },
                    #[inline(always)]
                    |y, x, value| {
                        if top + y < height && left + x < width {
                            let pixel = (case * height + top + y) * width + left + x;
                            (value + shift)
                                .store_slice(&mut output[pixel * outputs + at..][..lanes]);
                        }
                    },
                );
            }
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::kernel::window::Window;

    #[test]
    fn random_shapes_match_the_plain_convolution_and_ignore_batching() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(2);
        for case in 0..16 {
            let [height, width] =
                [0; 2].map(|_| random.random_range(9..if case < 8 { 12 } else { 30 }));
            let (channels, outputs, padding) = (32 + 16 * (case % 3), 48, case % 3);
            let mut draw = |n| (0..n).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f32>>();
            let size = height * width * channels;
            let (input, taps, bias) = (draw(2 * size), draw(9 * channels * outputs), draw(outputs));
            let weights =
                Packed::new(9 * channels, outputs, |row, column| taps[row * outputs + column]);
            let over = |batch| {
                Window { height: 3, width: 3, stride: 1, padding }
                    .over(&[batch, height, width, channels])
                    .unwrap()
            };
            let winograd = over(2).winograd(&weights).unwrap();
            let (plain, quick) = (
                over(2).convolve(&input, &weights, &bias),
                over(2).convolve_by(&input, &winograd, &bias),
            );
            assert_eq!(plain.len(), quick.len());
            assert!(
                plain.iter().zip(&quick).all(|(a, b)| (a - b).abs() < 5e-4),
                "{height}×{width}"
            );
            assert_eq!(
                over(1).convolve_by(&input[size..], &winograd, &bias),
                quick[quick.len() / 2..]
            );
        }
    }
}

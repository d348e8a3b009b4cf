//! A column of cells in as few bytes as keep every one exact: mostly 1 or 4, and never over 8.

const BLOCK: usize = 4096;
/// How many different texts a column can tell apart.
pub const MAX_TEXTS: u32 = 10_000;
const FIRST_NUMBER: i32 = i32::MIN + MAX_TEXTS as i32 + 1;
const QUIET_NAN: u64 = 0x7ff8 << 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    /// Always finite.
    Number(f64),
    /// A place in the column's list of texts, up to [`MAX_TEXTS`].
    Text(u32),
}

impl Stored {
    pub const EMPTY: Self = Self::Text(0);

    pub fn from_raw(raw: f64) -> Self {
        if raw.is_nan() { Self::EMPTY } else { Self::Number(raw) }
    }

    /// NaN for any text.
    pub fn raw(self) -> f64 {
        if let Self::Number(number) = self { number } else { f64::NAN }
    }

    /// A text takes the place of a NaN. Adding 0 makes −0 and 0 the same.
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Number(number) => (number + 0.0).to_bits(),
            Self::Text(index) => QUIET_NAN | u64::from(index),
        }
    }

    pub fn from_bits(bits: u64) -> Self {
        if bits >> 32 == QUIET_NAN >> 32 {
            Self::Text(bits as u32)
        } else {
            Self::Number(f64::from_bits(bits))
        }
    }
}

enum Block {
    /// Numbers from 0 to 127, then texts.
    Bytes(Box<[u8]>),
    /// Texts, then numbers times the power of ten given.
    Decimals(Box<[i32]>, f64),
    Bits(Box<[u64]>),
}

impl Block {
    fn new(bits: &[u64]) -> Self {
        let cells = || bits.iter().map(|&bits| Stored::from_bits(bits));
        let byte = |cell| match cell {
            Stored::Number(number) => {
                (number < 128.0 && f64::from(number as u8) == number).then_some(number as u8)
            }
            Stored::Text(index) => (index < 128).then(|| 128 + index as u8),
        };
        let decimals = |power: f64| {
            let scaled = |cell| match cell {
                Stored::Number(number) => Some((number * power).round_ties_even() as i32)
                    .filter(|&whole| whole >= FIRST_NUMBER && f64::from(whole) / power == number),
                Stored::Text(index) => Some(i32::MIN + index as i32),
            };
            Some(Self::Decimals(cells().map(scaled).collect::<Option<_>>()?, power))
        };
        let powers = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
        (cells().map(byte).collect::<Option<_>>().map(Self::Bytes))
            .or_else(|| powers.into_iter().find_map(decimals))
            .unwrap_or_else(|| Self::Bits(bits.into()))
    }

    fn get(&self, at: usize) -> Stored {
        match self {
            Self::Bytes(cells) if cells[at] < 128 => Stored::Number(cells[at].into()),
            Self::Bytes(cells) => Stored::Text((cells[at] - 128).into()),
            Self::Decimals(cells, power) if cells[at] >= FIRST_NUMBER => {
                Stored::Number(f64::from(cells[at]) / power)
            }
            Self::Decimals(cells, _) => Stored::Text(cells[at].abs_diff(i32::MIN)),
            Self::Bits(cells) => Stored::from_bits(cells[at]),
        }
    }
}

#[derive(Default)]
pub struct Packed {
    blocks: Vec<Block>,
    /// The cells after the last full block.
    rest: Vec<u64>,
}

impl Packed {
    pub fn push(&mut self, cell: Stored) {
        self.rest.push(cell.to_bits());
        if self.rest.len() == BLOCK {
            self.blocks.push(Block::new(&self.rest));
            self.rest.clear();
        }
    }

    pub fn len(&self) -> usize {
        self.blocks.len() * BLOCK + self.rest.len()
    }

    pub fn get(&self, row: usize) -> Stored {
        match self.blocks.get(row / BLOCK) {
            Some(block) => block.get(row % BLOCK),
            None => Stored::from_bits(self.rest[row - self.blocks.len() * BLOCK]),
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Stored> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn every_cell_comes_back_exactly() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let mut draw = |kind: usize| match (kind, random.random_range(0..9)) {
            (0, 0) => Stored::Text(random.random_range(0..128)),
            (0, _) => Stored::Number(random.random_range(0..128).into()),
            (_, 0) => Stored::Text(random.random_range(0..=MAX_TEXTS)),
            (1, _) => Stored::Number(f64::from(random.random_range(-900_000..900_000)) / 100.0),
            (2, _) => Stored::Number(f64::from(i32::MIN + random.random_range(0..20_000))),
            _ => Stored::Number(random.random_range(-1e12..1e12)),
        };
        let cells: Vec<Stored> = (0..4 * BLOCK + 5).map(|row| draw(row / BLOCK)).collect();
        let mut packed = Packed::default();
        cells.iter().for_each(|&cell| packed.push(cell));
        assert!(packed.cells().eq(cells));
        assert!(matches!(
            packed.blocks[..],
            [Block::Bytes(_), Block::Decimals(_, 100.0), Block::Bits(_), Block::Bits(_)]
        ));
    }
}

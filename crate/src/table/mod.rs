//! Tables of raw values, and how their fields become a network's inputs.
//!
//! A raw row holds one `f64` per field: the number itself, the index of a category's level, or
//! NaN where the cell is missing.

mod cell;
mod encode;
mod number;
mod sheet;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use cell::{raw_value, shown_value};
pub use encode::{check_fields, encode, encode_field, field_width, find_field, width};
pub use sheet::Sheet;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    width: usize,
    cells: Vec<f64>,
    #[serde(skip)]
    hash: OnceLock<String>,
}

impl Table {
    pub fn new(width: usize, cells: Vec<f64>) -> Self {
        assert!(width > 0 && cells.len().is_multiple_of(width), "cells must fill whole rows");
        Self { width, cells, hash: OnceLock::new() }
    }

    /// SHA-256 of the values, so it is the same however the file was saved.
    pub fn hash(&self) -> &str {
        self.hash.get_or_init(|| {
            let mut hash = Sha256::new();
            for cells in self.cells.chunks(1024) {
                hash.update(cells.iter().flat_map(|cell| cell.to_le_bytes()).collect::<Vec<u8>>());
            }
            format!("{:x}", hash.finalize())
        })
    }

    pub fn len(&self) -> usize {
        self.cells.len() / self.width
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.cells[index * self.width..][..self.width]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.cells.chunks_exact(self.width)
    }

    pub fn column(&self, field: usize) -> Vec<f64> {
        self.rows().map(|row| row[field]).collect()
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self::new(self.width, rows.into_iter().flat_map(|row| self.row(row)).copied().collect())
    }
}

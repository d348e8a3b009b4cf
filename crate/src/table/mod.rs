//! Tables of raw values, and how their fields become a network's inputs.
//!
//! A raw row holds one `f64` per field: the number itself, the index of a category's level, or
//! NaN where the cell is missing.

mod cell;
mod encode;
mod number;
mod sheet;

use serde::{Deserialize, Serialize};

pub use cell::{raw_value, shown_value};
pub use encode::{check_fields, encode, encode_field, field_width, find_field, width};
pub use sheet::Sheet;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    width: usize,
    cells: Vec<f64>,
}

impl Table {
    pub fn new(width: usize, cells: Vec<f64>) -> Self {
        assert!(width > 0 && cells.len().is_multiple_of(width), "cells must fill whole rows");
        Self { width, cells }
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

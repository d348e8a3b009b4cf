//! One column of a file, with each cell kept as the number or the text that it is.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::number::{Notation, whole_or_plain};
use super::packed::{MAX_TEXTS, Packed, Stored};
use super::profile::Profile;
use super::rows::Cell;
use crate::schema::{Value, format_number};
use crate::{Error, Result};

pub struct Column {
    pub name: String,
    pub(super) cells: Arc<Packed>,
    /// The first is the empty text.
    pub(super) texts: Vec<String>,
    #[cfg(feature = "train")]
    pub(super) late: super::days::LateDays,
    pub(super) marks: Marks,
    /// Why its cells cannot be trusted. It matters only if the column is used.
    pub(super) fault: Option<Error>,
    pub(super) profile: OnceLock<Profile>,
}

/// What a column's cells say of how numbers are written.
#[derive(Default)]
pub(super) struct Marks {
    pub numbers: usize,
    pub percentages: usize,
    /// Cells that are numbers only in the notation used, and only in the other one.
    pub agreeing: usize,
    pub dissenting: usize,
    pub words: usize,
    /// The first cell, such as 1.234, that the two notations read differently, and its row.
    pub doubt: Option<(usize, String)>,
}

impl Column {
    pub fn value(&self, row: usize) -> Value {
        self.written(self.cells.get(row))
    }

    pub(super) fn written(&self, cell: Stored) -> Value {
        match cell {
            Stored::Number(number) => Value::Number(number),
            Stored::EMPTY => Value::Missing,
            Stored::Text(at) => self.texts.get(at as usize).map_or("…", String::as_str).into(),
        }
    }

    pub(super) fn is_overfull(&self) -> bool {
        self.texts.len() == MAX_TEXTS as usize
    }

    /// `row` is counted from 0.
    pub(super) fn at(&self, row: usize, error: Error) -> Error {
        error.within(format!("Row {}, column {}", format_number(row as f64 + 1.0, 1), self.name))
    }

    pub(super) fn check(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), Err)
    }
}

pub(super) struct ColumnBuilder {
    notation: Notation,
    cells: Packed,
    /// Each one's place, and whether it is a number in the other notation.
    texts: HashMap<Vec<u8>, (u32, bool)>,
    #[cfg(feature = "train")]
    late: super::days::LateDays,
    marks: Marks,
    garbled: Option<usize>,
}

impl ColumnBuilder {
    pub fn new(notation: Notation) -> Self {
        let (cells, marks) = Default::default();
        Self {
            notation,
            cells,
            texts: [(Vec::new(), (0, false))].into(),
            #[cfg(feature = "train")]
            late: Default::default(),
            marks,
            garbled: None,
        }
    }

    pub fn has_text(&self, text: &str) -> bool {
        self.texts.contains_key(text.as_bytes())
    }

    pub fn is_blank(&self) -> bool {
        self.marks.numbers == 0 && self.texts.len() == 1
    }

    pub fn push(&mut self, cell: Cell) {
        match cell {
            Cell::Number(number) => self.push_number(number),
            Cell::Text(bytes) => self.push_text(bytes),
        }
    }

    fn push_number(&mut self, number: f64) {
        self.marks.numbers += 1;
        self.cells.push(Stored::Number(number));
    }

    fn push_text(&mut self, bytes: &[u8]) {
        if let Some((number, has_mark)) = whole_or_plain(bytes, self.notation) {
            self.marks.agreeing += usize::from(has_mark);
            return self.push_number(number);
        }
        if let Some(&known) = self.texts.get(bytes) {
            return self.push_known(known);
        }
        let text = String::from_utf8_lossy(bytes);
        if matches!(text, std::borrow::Cow::Owned(_)) {
            self.garbled.get_or_insert(self.cells.len());
        }
        let text = text.trim();
        let digits = text.strip_suffix('%').map_or(text, str::trim_end);
        let other = self.notation.other().parse(digits);
        if let Some(number) = self.notation.parse(digits) {
            self.marks.percentages += usize::from(digits.len() < text.len());
            self.marks.agreeing += usize::from(other.is_none());
            if other.is_some_and(|other| other != number) && self.marks.doubt.is_none() {
                self.marks.doubt = Some((self.cells.len(), text.into()));
            }
            return self.push_number(number);
        }
        let fresh = ((self.texts.len() as u32).min(MAX_TEXTS), other.is_some());
        #[cfg(feature = "train")]
        if fresh.0 == MAX_TEXTS {
            self.late.push(text);
        }
        let known = match fresh.0 {
            MAX_TEXTS => fresh,
            _ => *self.texts.entry(text.into()).or_insert(fresh),
        };
        self.push_known(known);
    }

    fn push_known(&mut self, (index, is_foreign_number): (u32, bool)) {
        self.marks.dissenting += usize::from(is_foreign_number);
        self.marks.words += usize::from(!is_foreign_number && index > 0);
        self.cells.push(Stored::Text(index));
    }

    pub fn finish(self, name: String) -> Column {
        let mut texts = vec![String::new(); self.texts.len()];
        for (text, (index, _)) in self.texts {
            texts[index as usize] = String::from_utf8_lossy(&text).into();
        }
        let (cells, marks) = (self.cells.into(), self.marks);
        let mut column = Column {
            name,
            cells,
            texts,
            #[cfg(feature = "train")]
            late: self.late,
            marks,
            fault: None,
            profile: OnceLock::new(),
        };
        column.fault = self.garbled.map(|row| column.at(row, not_utf8()));
        column
    }
}

pub(super) fn not_utf8() -> Error {
    Error::input(
        "the text is not in the UTF-8 encoding (it may be Windows-1252). Save the table as \
         \"CSV UTF-8\" or as .xlsx.",
    )
}

//! A table as its file has it, before any model has said what its columns mean.

use std::collections::BTreeSet;

use super::column::Column;
use super::delimited::Delimited;
use super::layout::header_key;
use super::number::Notation;
use super::rows::Gathered;
use super::source::{File, Source};
use super::workbook::Workbook;
use crate::schema::{Field, Reading};
use crate::{Error, Result};

pub struct Sheet {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// As the file was read.
    pub reading: Reading,
    /// Of a workbook.
    pub sheets: Vec<String>,
    /// What was left out of the file.
    pub notes: Vec<String>,
    keys: Vec<String>,
}

/// How many columns of numbers can only be in the notation that was used, and only in the other.
fn votes(table: &Gathered) -> (usize, usize) {
    let marks = || table.columns.iter().map(|column| &column.marks);
    let numeric = || marks().filter(|marks| marks.numbers + marks.dissenting > marks.words);
    let agreeing = numeric().filter(|marks| marks.agreeing > marks.dissenting).count();
    (agreeing, numeric().filter(|marks| marks.agreeing < marks.dissenting).count())
}

/// Reads in the notation that the cells prove. A cell such as 1.234 proves nothing, so without
/// other evidence it is a fault of its column, unless commas part the cells.
fn in_proven_notation(
    guess: Notation,
    parted_by_commas: bool,
    mut gather: impl FnMut(Notation) -> Result<Gathered>,
) -> Result<(Gathered, Notation)> {
    let (mut table, mut notation) = (gather(guess)?, guess);
    if matches!(votes(&table), (agreeing, dissenting) if agreeing < dissenting) {
        drop(table);
        (table, notation) = (gather(guess.other())?, guess.other());
    }
    let (agreeing, dissenting) = votes(&table);
    let is_settled = dissenting == 0 && (agreeing > 0 || parted_by_commas);
    for column in table.columns.iter_mut().filter(|it| !is_settled && it.marks.agreeing == 0) {
        let fault = column.marks.doubt.as_ref().map(|(row, cell)| {
            let doubt = format!(
                "\"{cell}\" could hold decimals or thousands. Say which is the decimal mark, or \
                 save the table with commas between cells and decimal points."
            );
            column.at(*row, Error::input(doubt))
        });
        column.fault = column.fault.take().or(fault);
    }
    Ok((table, notation))
}

impl Sheet {
    /// The names of `fields`, where there are any, help to find the header and the sheet.
    pub fn read(file: &mut dyn File, reading: &Reading, fields: &[Field]) -> Result<Self> {
        let names = fields.iter().flat_map(|field| field.columns.iter().chain([&field.name]));
        let wanted: BTreeSet<String> = names.map(|name| header_key(name)).collect();
        let stated = reading.decimal.map(Notation::with_mark).transpose()?;
        let settle =
            |guess, commas, gather: &mut dyn FnMut(Notation) -> Result<Gathered>| match stated {
                Some(notation) => Ok((gather(notation)?, notation)),
                None => in_proven_notation(guess, commas, gather),
            };
        let mut source = Source::new(file)?;
        let (mut found, mut sheets) = (Reading::default(), Vec::new());
        let (table, notation) = if source.is_zip()? {
            // The linker drops the workbook's libraries from the small worker.
            if !cfg!(feature = "media") {
                return Err(Error::unsupported("This build reads no workbooks. Save it as CSV."));
            }
            let mut book = Workbook::open(&mut source, reading, &wanted)?;
            let (mut table, notation) = settle(Notation::Point, false, &mut |it| book.gather(it))?;
            if let Some(rival) = &book.rival {
                let fault = Error::input(format!(
                    "The sheets \"{}\" and \"{rival}\" have the same columns. Say which to read.",
                    book.sheet
                ));
                table.columns.iter_mut().for_each(|column| column.fault = Some(fault.clone()));
            }
            if book.sheets.len() > 1 && reading.sheet.is_none() {
                table.notes.insert(0, format!("Only the sheet \"{}\" is read.", book.sheet));
            }
            (found.header_row, found.sheet) = (Some(book.layout.header_row), Some(book.sheet));
            sheets = book.sheets;
            (table, notation)
        } else {
            let text = Delimited::open(&mut source, reading, &wanted)?;
            let top = in_proven_notation(Notation::Point, false, |it| text.gather_top(it));
            let guess = top.map_or(Notation::Point, |(_, notation)| notation);
            found.header_row = Some(text.layout.header_row);
            found.delimiter = Some(text.delimiter.into());
            settle(guess, text.delimiter == b',', &mut |it| text.gather(&mut source, it))?
        };
        found.decimal = Some(notation.mark());
        let Gathered { columns, rows, notes } = table;
        let keys = columns.iter().map(|column| header_key(&column.name)).collect();
        Ok(Self { columns, rows, reading: found, sheets, notes, keys })
    }

    pub fn from_bytes(bytes: &[u8], reading: &Reading, fields: &[Field]) -> Result<Self> {
        Self::read(&mut std::io::Cursor::new(bytes), reading, fields)
    }

    pub fn has(&self, name: &str) -> bool {
        self.keys.contains(&header_key(name))
    }

    /// Whether it has the field's column, or else its one-hot columns.
    pub fn holds(&self, field: &Field) -> bool {
        let is_expanded = !field.columns.is_empty() && field.columns.iter().all(|it| self.has(it));
        self.has(&field.name) || is_expanded
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        let key = header_key(name);
        let mut alike: Vec<&Column> =
            self.columns.iter().zip(&self.keys).filter(|it| *it.1 == key).map(|it| it.0).collect();
        if alike.iter().any(|column| column.name == name) {
            alike.retain(|column| column.name == name);
        }
        match alike[..] {
            [column] => Ok(column),
            [] if self.reading.header_row == Some(0) => Err(Error::input(format!(
                "The table has no header row, so no column is called {name}. Add one."
            ))),
            [] => {
                let names: Vec<&str> = self.columns.iter().take(60).map(|it| &*it.name).collect();
                let names = names.join(", ");
                Err(Error::input(format!("There is no column {name}. The table has: {names}.")))
            }
            _ => Err(Error::input(format!("Two columns are called {name}. Remove one."))),
        }
    }
}

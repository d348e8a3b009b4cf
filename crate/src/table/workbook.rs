//! .xlsx workbooks, read a cell at a time. Rows that a filter hides count like any others.

use std::collections::BTreeSet;
use std::io::BufReader;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::layout::{HEAD_ROWS, Head, Layout, MAX_COLUMNS, header_key, too_wide};
use super::number::Notation;
use super::rows::{Cell, Gathered, Gatherer};
use super::source::{File, Source, check_workbook, unreadable};
use crate::schema::Reading;
use crate::{Error, Result};

type Book<'a> = Xlsx<BufReader<&'a mut dyn File>>;

pub struct Workbook<'a> {
    book: Book<'a>,
    pub sheets: Vec<String>,
    pub sheet: String,
    /// Another sheet with the same columns, where the user has not said which to read.
    pub rival: Option<String>,
    pub layout: Layout,
}

fn cell<'a>(value: &'a DataRef) -> Cell<'a> {
    match value {
        DataRef::Int(number) => Cell::Number(*number as f64),
        DataRef::Float(number) if number.is_finite() => Cell::Number(*number),
        DataRef::Bool(flag) => Cell::Text(if *flag { b"TRUE" } else { b"FALSE" }),
        DataRef::SharedString(text) => Cell::Text(text.as_bytes()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Cell::Text(text.as_bytes())
        }
        DataRef::Empty => Cell::Text(b""),
        _ => Cell::Text(b"#NUM!"),
    }
}

/// Dates and errors as they would be in a CSV file, so that none passes for an amount.
fn spelt_out(value: DataRef) -> DataRef {
    match value {
        DataRef::Error(error) => DataRef::String(error.to_string()),
        DataRef::DateTime(date) if (0.0..3e6).contains(&date.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            DataRef::String(text.trim_end_matches(" 00:00:00").into())
        }
        other => other,
    }
}

/// Visits each row that has a cell, until `visit` returns false.
fn each_row(
    book: &mut Book,
    sheet: &str,
    mut visit: impl FnMut(&[DataRef]) -> Result<bool>,
) -> Result<()> {
    let mut cells = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut row, mut at) = (Vec::new(), 0);
    while let Some(next) = cells.next_cell().map_err(unreadable)? {
        let (down, across) = next.get_position();
        if cell(next.get_value()).is_blank() {
            continue;
        }
        if down != at && !row.is_empty() {
            if !visit(&row)? {
                return Ok(());
            }
            row.clear();
        }
        let across = across as usize;
        if across >= MAX_COLUMNS {
            return Err(too_wide());
        }
        row.resize(row.len().max(across + 1), DataRef::Empty);
        (row[across], at) = (spelt_out(next.get_value().clone()), down);
    }
    if row.is_empty() { Ok(()) } else { visit(&row).map(drop) }
}

fn head(book: &mut Book, sheet: &str) -> Result<Head> {
    let mut head = Head::new();
    each_row(book, sheet, |row| {
        head.push(row.iter().map(|value| cell(value).text()).collect());
        Ok(head.len() < HEAD_ROWS)
    })?;
    Ok(head)
}

impl<'a> Workbook<'a> {
    pub fn open(
        source: &'a mut Source,
        reading: &Reading,
        wanted: &BTreeSet<String>,
    ) -> Result<Self> {
        check_workbook(source)?;
        let mut book: Book = Xlsx::new(BufReader::new(source.rewound()?)).map_err(unreadable)?;
        let all = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let all: Vec<(String, bool)> =
            all.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).collect();
        let sheets: Vec<String> = all.iter().map(|(name, _)| name.clone()).collect();
        let asked =
            |name: &str| reading.sheet.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(name));

        let (mut tables, mut failure) = (Vec::new(), None);
        for (name, visible) in all.into_iter().filter(|(name, _)| asked(name)) {
            let table = head(&mut book, &name).and_then(|head| {
                let layout = Layout::find(&head, wanted, reading.header_row)?;
                let size = layout.names.len() * (head.len() - layout.skipped);
                Ok(((layout.found, visible, layout.header_row > 0, size), name, layout))
            });
            match table {
                Ok(table) => tables.push(table),
                Err(error) if error.code == crate::Code::TooLarge => return Err(error),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        tables.sort_by_key(|table| std::cmp::Reverse(table.0));
        let mut tables = tables.into_iter();
        let (rank, sheet, layout) = tables.next().ok_or_else(|| {
            failure.unwrap_or_else(|| {
                Error::input(format!("There is no such sheet. It has: {}.", sheets.join(", ")))
            })
        })?;
        let keys = |of: &Layout| of.names.iter().map(|it| header_key(it)).collect::<BTreeSet<_>>();
        let rival = tables.find(|(other, _, theirs)| {
            let alike = if rank.0 > 0 { other.0 == rank.0 } else { keys(theirs) == keys(&layout) };
            alike && other.1 && other.3 > 0
        });
        Ok(Self { book, sheets, sheet, rival: rival.map(|table| table.1), layout })
    }

    pub fn gather(&mut self, notation: Notation) -> Result<Gathered> {
        let mut gatherer = Gatherer::new(&self.layout, notation, true);
        each_row(&mut self.book, &self.sheet, |row| {
            gatherer.add(row.iter().map(cell)).map(|()| true)
        })?;
        gatherer.finish()
    }
}

//! Delimited text files. The model's field names locate the header row and the delimiter.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};

use super::cell::marks_missing;
use super::number::Notation;
use super::{Table, raw_value};
use crate::schema::{Field, FieldKind, Level, MissingRule, Value};
use crate::{Error, Result};

const MAX_BYTES: usize = 1 << 30;
const MAX_ROWS: usize = 5_000_000;
const MAX_COLUMNS: usize = 2_000;
const MAX_LEVELS: usize = 1_000;
/// How many lines of titles may stand above the header.
const HEADER_SEARCH: usize = 30;

pub struct Sheet<'a> {
    text: Cow<'a, str>,
    delimiter: u8,
    /// The header's place among the records.
    header_at: usize,
    header: Vec<String>,
}

/// Headers match whatever their case, and with spaces for underscores.
fn header_key(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '\u{a0}'], "_")
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

impl<'a> Sheet<'a> {
    pub fn open(bytes: &'a [u8], fields: &[Field]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::too_large("The table is over 1 GiB. Use a sample of its rows."));
        }
        if bytes.starts_with(b"PK\x03\x04") {
            return Err(Error::unsupported("This is a workbook or a zip file. Save it as CSV."));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let wanted: Vec<String> = fields.iter().map(|field| header_key(&field.name)).collect();
        let mut best = (0, b',', 0, Vec::new());
        for delimiter in *b",;\t| " {
            let mut reader = reader(&text, delimiter);
            for (at, record) in reader.records().take(HEADER_SEARCH).flatten().enumerate() {
                let keys: Vec<String> = record.iter().map(header_key).collect();
                let found = wanted.iter().filter(|name| keys.contains(name)).count();
                if found > best.0 {
                    best = (found, delimiter, at, record.iter().map(|n| n.trim().into()).collect());
                }
            }
        }
        let (found, delimiter, header_at, header) = best;
        if found == 0 {
            return Err(Error::input(format!(
                "No header row names the model's fields, such as {}. Add one, and save as CSV.",
                fields[0].name
            )));
        }
        if header.len() > MAX_COLUMNS {
            return Err(Error::too_large("The table has over 2,000 columns. Remove unused ones."));
        }
        Ok(Self { text, delimiter, header_at, header })
    }

    pub fn has(&self, name: &str) -> bool {
        self.header.iter().any(|column| header_key(column) == header_key(name))
    }

    fn position(&self, name: &str) -> Result<usize> {
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.header.len()).filter(|&at| same(&self.header[at])).collect()
        };
        let mut places = matching(&|column| column == name);
        if places.is_empty() {
            places = matching(&|column| header_key(column) == header_key(name));
        }
        match places[..] {
            [place] => Ok(place),
            [] => Err(Error::input(format!(
                "There is no column {name}. The table has: {}.",
                self.header.join(", ")
            ))),
            _ => Err(Error::input(format!("Two columns are called {name}. Remove one."))),
        }
    }

    /// Visits each data row, numbered from 1, until `visit` returns false.
    fn each_row(&self, mut visit: impl FnMut(usize, &StringRecord) -> Result<bool>) -> Result<()> {
        let mut reader = reader(&self.text, self.delimiter);
        let mut record = StringRecord::new();
        let named = self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        let (mut seen, mut row) = (0, 0);
        while reader.read_record(&mut record).map_err(Error::input)? {
            seen += 1;
            if seen <= self.header_at + 1 || record.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            row += 1;
            if row > MAX_ROWS {
                return Err(Error::too_large("The table has over 5 million rows. Use a sample."));
            }
            // A stray delimiter would shift every later cell into the wrong column.
            if record.len() < named
                || record.iter().skip(self.header.len()).any(|cell| !cell.trim().is_empty())
            {
                return Err(Error::input(format!(
                    "Row {row} has {} cells and the header has {}. Mend or remove that row.",
                    record.len(),
                    self.header.len()
                )));
            }
            if !visit(row, &record)? {
                break;
            }
        }
        Ok(())
    }

    /// The notation that the cells prove. Cells such as `1.234` prove nothing, so a file with only
    /// those is refused unless commas separate its cells.
    fn notation(&self, places: &[usize]) -> Result<Notation> {
        let (mut proven, mut doubt) = (None, None);
        self.each_row(|row, record| {
            for &place in places {
                let cell = record[place].trim();
                proven = proven.or_else(|| Notation::implied_by(cell));
                if doubt.is_none() && Notation::Point.parse(cell) != Notation::Comma.parse(cell) {
                    doubt = Some((row, place, cell.to_owned()));
                }
            }
            Ok(proven.is_none())
        })?;
        match (proven, doubt) {
            (Some(notation), _) => Ok(notation),
            (None, Some((row, place, cell))) if self.delimiter != b',' => {
                Err(Error::input(format!(
                    "Row {row}, column {}: \"{cell}\" could hold decimals or thousands. Save the table \
                 with commas between cells and decimal points.",
                    self.header[place]
                )))
            }
            _ => Ok(Notation::Point),
        }
    }

    pub fn read(&self, fields: &[Field]) -> Result<Table> {
        let places: Vec<usize> =
            fields.iter().map(|field| self.position(&field.name)).collect::<Result<_>>()?;
        let notation = self.notation(&places)?;
        let mut cells = Vec::new();
        self.each_row(|row, record| {
            for (field, &place) in fields.iter().zip(&places) {
                let text = record[place].trim();
                let raw = match notation.parse(text) {
                    Some(number) => raw_value(field, &Value::Number(number)),
                    None if Notation::implied_by(text).is_some() => Err(Error::input(format!(
                        "\"{text}\" and earlier cells disagree on the decimal mark. Use one."
                    ))),
                    None => raw_value(field, &text.into()),
                };
                cells.push(raw.map_err(|e| e.within(format!("Row {row}, column {}", field.name)))?);
            }
            Ok(true)
        })?;
        if cells.is_empty() {
            return Err(Error::input("The table has a header and no rows."));
        }
        Ok(Table::new(fields.len(), cells))
    }

    /// A column that the model does not score: numbers if all its cells are, else a category.
    pub fn read_extra(&self, name: &str) -> Result<(Field, Vec<f64>)> {
        let place = self.position(name)?;
        let mut levels: Vec<Level> = Vec::new();
        let mut numeric = true;
        self.each_row(|_, record| {
            let cell = record[place].trim();
            if !marks_missing(cell) {
                numeric &= Notation::Point.parse(cell).or(Notation::Comma.parse(cell)).is_some();
                let value = Value::from(cell);
                if levels.len() <= MAX_LEVELS && !levels.iter().any(|level| level.value == value) {
                    levels.push(Level { value, label: cell.into() });
                }
            }
            Ok(numeric || levels.len() <= MAX_LEVELS)
        })?;
        if !numeric && levels.len() > MAX_LEVELS {
            return Err(Error::too_large(format!("{name} has over 1,000 different texts.")));
        }
        let field = Field {
            name: self.header[place].clone(),
            label: self.header[place].clone(),
            kind: if numeric { FieldKind::Number } else { FieldKind::Category },
            levels: if numeric { Vec::new() } else { levels },
            missing: Some(MissingRule::default()),
            ..Field::default()
        };
        let column = self.read(std::slice::from_ref(&field))?.column(0);
        Ok((field, column))
    }

    /// A column of outcomes: 1 where it is `adverse`, 0 where it is not, NaN where it is missing.
    pub fn read_outcomes(&self, name: &str, adverse: Option<&Value>) -> Result<Vec<f64>> {
        let (field, column) = self.read_extra(name)?;
        let mut known = column.iter().filter(|outcome| !outcome.is_nan());
        let adverse = match adverse {
            Some(adverse) => raw_value(&field, adverse)
                .ok()
                .filter(|raw| known.any(|outcome| outcome == raw))
                .ok_or_else(|| {
                    Error::input(format!(
                        "No row has \"{adverse}\" in {name}. Check the adverse value."
                    ))
                })?,
            None if field.kind != FieldKind::Category
                && known.all(|outcome| [0.0, 1.0].contains(outcome)) =>
            {
                1.0
            }
            None => {
                return Err(Error::input(format!(
                    "{name} is not 0 or 1. Say which of its values is adverse."
                )));
            }
        };
        Ok(column
            .into_iter()
            .map(|raw| if raw.is_nan() { raw } else { f64::from(raw == adverse) })
            .collect())
    }
}

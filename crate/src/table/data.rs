//! A sheet read as a model's fields. Wherever it can, it shares the sheet's own cells.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::cell::{LARGEST, check_number, number};
use super::column::Column;
use super::packed::{Packed, Stored};
use super::{Sheet, Table, hash_values, raw_value};
use crate::schema::{Check, Field, FieldKind, Value};
use crate::{Error, Result};

pub struct Data {
    pub sheet: Arc<Sheet>,
    /// Raw values, field by field. Any text among them stands for a missing one.
    columns: Vec<Arc<Packed>>,
    hash: OnceLock<String>,
    /// The last checks of the model on these rows, and what they were asked.
    pub(crate) checked: Mutex<Option<(String, Vec<Check>)>>,
}

impl Data {
    pub fn new(sheet: Arc<Sheet>, fields: &[Field]) -> Result<Self> {
        let columns = fields.iter().map(|field| sheet.raw_cells(field)).collect::<Result<_>>()?;
        Ok(Self { sheet, columns, hash: OnceLock::new(), checked: Mutex::default() })
    }

    pub fn len(&self) -> usize {
        self.sheet.rows
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn cell(&self, row: usize, field: usize) -> f64 {
        self.columns[field].get(row).raw()
    }

    fn cells(&self, row: usize) -> impl Iterator<Item = f64> {
        self.columns.iter().map(move |column| column.get(row).raw())
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        self.cells(row).collect()
    }

    pub fn column(&self, field: usize) -> Vec<f64> {
        self.columns[field].cells().map(Stored::raw).collect()
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Table {
        Table::new(self.columns.len(), rows.into_iter().flat_map(|row| self.cells(row)).collect())
    }

    /// The same as [`Table::hash`] of all its rows.
    pub fn hash(&self) -> &str {
        self.hash.get_or_init(|| hash_values((0..self.len()).flat_map(|row| self.cells(row))))
    }
}

impl Sheet {
    fn raw_cells(&self, field: &Field) -> Result<Arc<Packed>> {
        if field.columns.is_empty() || self.has(&field.name) {
            self.column(&field.name)?.raw_cells(field)
        } else {
            self.gathered_levels(field).map(Arc::new)
        }
    }

    /// A category from its one-hot columns.
    fn gathered_levels(&self, field: &Field) -> Result<Packed> {
        let columns: Vec<&Column> =
            field.columns.iter().map(|name| self.column(name)).collect::<Result<_>>()?;
        let flags = columns.iter().map(|column| column.raw_cells(&Field::default()));
        let flags: Vec<Arc<Packed>> = flags.collect::<Result<_>>()?;
        let mut levels = Packed::default();
        for row in 0..self.rows {
            let mut set = (0..flags.len()).filter(|&at| flags[at].get(row).raw() != 0.0);
            let level = match (set.next(), set.next()) {
                (Some(at), None) if flags[at].get(row).raw() == 1.0 => at as f64,
                (None, _) if field.drop_last => flags.len() as f64,
                (None, _) if field.missing.is_some() => f64::NAN,
                (first, second) => {
                    let fault = format!("one column of {} must be 1 and the rest 0.", field.name);
                    return Err(columns[second.or(first).unwrap_or(0)].at(row, Error::input(fault)));
                }
            };
            levels.push(Stored::from_raw(level));
        }
        Ok(levels)
    }

    /// A column that the model does not score: numbers if all its cells are, else a category.
    pub fn read_extra(&self, name: &str) -> Result<(Field, Vec<f64>)> {
        let column = self.column(name)?;
        let field = column.field()?;
        let raw = column.raw_cells(&field)?.cells().map(Stored::raw).collect();
        let kind = if field.kind == FieldKind::Whole { FieldKind::Number } else { field.kind };
        Ok((Field { kind, ..field }, raw))
    }

    /// A column of outcomes: 1 where it is `adverse`, 0 where it is not, NaN where it is missing.
    pub fn read_outcomes(&self, name: &str, adverse: Option<&Value>) -> Result<Vec<f64>> {
        let (field, mut outcomes) = self.read_extra(name)?;
        let levels = self.column(name)?.levels().unwrap_or_default();
        let listed = || {
            let values: Vec<&str> = levels.iter().take(12).map(|level| &*level.label).collect();
            if values.is_empty() {
                String::new()
            } else {
                format!(" It has {}.", values.join(", "))
            }
        };
        let is_flag = levels.iter().all(|level| matches!(number(&level.value), Some(0.0 | 1.0)));
        let wanted = match adverse {
            Some(adverse) => levels.iter().find(|level| level.matches(adverse)).or_else(|| {
                levels.iter().find(|level| is_flag && number(&level.value) == number(adverse))
            }),
            None if is_flag && !levels.is_empty() => {
                levels.iter().find(|level| number(&level.value) == Some(1.0))
            }
            None => {
                return Err(Error::input(format!(
                    "{name} is not 0 or 1. Say which of its values is adverse.{}",
                    listed()
                )));
            }
        };
        if let (Some(adverse), None) = (adverse, wanted) {
            return Err(Error::input(format!(
                "No row has \"{adverse}\" in {name}. Check the adverse value.{}",
                listed()
            )));
        }
        let wanted = wanted.map(|level| raw_value(&field, &level.value)).transpose()?;
        for outcome in outcomes.iter_mut().filter(|outcome| !outcome.is_nan()) {
            *outcome = f64::from(Some(*outcome) == wanted);
        }
        Ok(outcomes)
    }
}

impl Column {
    fn raw_cells(&self, field: &Field) -> Result<Arc<Packed>> {
        self.check()?;
        self.check_percentages(field)?;
        let is_amount = field.kind != FieldKind::Category;
        let mut known: HashMap<u64, f64> = HashMap::new();
        let mut read = |row: usize, cell: Stored| match cell {
            Stored::Number(raw) if is_amount && field.placeholders.is_empty() => {
                check_number(field, raw).map_err(|error| self.at(row, error))
            }
            Stored::Number(raw) if is_amount => {
                raw_value(field, &Value::Number(raw)).map_err(|error| self.at(row, error))
            }
            _ => match known.get(&cell.to_bits()) {
                Some(&raw) => Ok(raw),
                None => {
                    let raw = self.read(field, cell).map_err(|error| self.at(row, error))?;
                    Ok(*known.entry(cell.to_bits()).or_insert(raw))
                }
            },
        };
        let mut is_unchanged = true;
        for (row, cell) in self.cells.cells().enumerate() {
            if read(row, cell)?.to_bits() != cell.raw().to_bits() {
                is_unchanged = false;
                break;
            }
        }
        if is_unchanged {
            return Ok(self.cells.clone());
        }
        let mut raw = Packed::default();
        for (row, cell) in self.cells.cells().enumerate() {
            raw.push(Stored::from_raw(read(row, cell)?));
        }
        Ok(raw.into())
    }

    fn read(&self, field: &Field, cell: Stored) -> Result<f64> {
        let value = self.written(cell);
        let is_named = || field.levels.iter().any(|level| level.value == value);
        match (cell, &value) {
            (Stored::Text(index), _) if index as usize >= self.texts.len() => {
                Err(Error::too_large("the column has over 10,000 different texts."))
            }
            // Had it been a number in the file's own notation, it would not be a text.
            (_, Value::Text(text)) if super::layout::is_number(text) && !is_named() => {
                Err(Error::input(format!(
                    "\"{text}\" and other cells disagree on the decimal mark. Use one."
                )))
            }
            (Stored::Number(number), _) if number.abs() > LARGEST => check_number(field, number),
            _ => raw_value(field, &value),
        }
    }

    /// 12% could be 12 or 0.12 to a model, unless its field's unit is per cent.
    fn check_percentages(&self, field: &Field) -> Result<()> {
        let (name, marks) = (&self.name, &self.marks);
        let is_per_cent = field.unit.as_ref().is_some_and(|unit| unit.contains('%'));
        if marks.percentages == 0 || field.kind == FieldKind::Category {
            Ok(())
        } else if marks.percentages < marks.numbers {
            Err(Error::input(format!("{name} has % in only some cells. Write them all one way.")))
        } else if !is_per_cent {
            Err(Error::input(format!(
                "{name} is written with %, and the model may want 12% as 12 or as 0.12. Write \
                 plain numbers, or give the field the unit {{}}% to read it as 12."
            )))
        } else {
            Ok(())
        }
    }
}

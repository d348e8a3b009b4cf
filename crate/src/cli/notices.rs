//! Notices as files: one for each applicant, so that none holds another's details.

use std::fs;
use std::path::PathBuf;

use clap::Args;

use super::arguments::pair;
use super::output::Destination;
use super::{file_error, remark};
use crate::model::Model;
use crate::report::{Letter, Notice, PERSONAL};
use crate::schema::{Record, Settings, Value};
use crate::table::Data;
use crate::{Error, Result};

#[derive(Args, Clone)]
pub struct NoticeFlags {
    /// Writes each row's notice there; for one row, --out FILE.html does too
    #[arg(long, value_name = "FOLDER")]
    notices: Option<PathBuf>,
    /// One of the details listed below
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    notice: Vec<(String, Value)>,
    /// Takes a detail from a column of the data, such as reference=ID
    #[arg(long, value_name = "KEY=COLUMN", value_parser = pair)]
    notice_column: Vec<(String, Value)>,
}

impl NoticeFlags {
    /// Refuses what it can before the work starts. None where no notice is asked for.
    pub fn check(mut self, out: Option<&Destination>) -> Result<Option<Self>> {
        if self.notices.is_none() && !out.is_some_and(Destination::is_html) {
            return match self.notice.is_empty() && self.notice_column.is_empty() {
                true => Ok(None),
                false => Err(Error::input(
                    "A notice needs a place. Give --out FILE.html or --notices FOLDER.",
                )),
            };
        }
        let today = chrono::Local::now().date_naive().to_string();
        self.notice.insert(0, ("date".into(), Value::Text(today)));
        if self.notice_column.is_empty() {
            Letter::new(&self.notice.iter().cloned().collect())?;
        }
        let is_used =
            |folder: &&PathBuf| fs::read_dir(folder).is_ok_and(|mut it| it.next().is_some());
        if let Some(folder) = self.notices.as_ref().filter(is_used) {
            let fault =
                "The folder is not empty, and old notices would mix with new. Choose another.";
            return Err(Error::input(fault).within(folder.display()));
        }
        Ok(Some(self))
    }

    fn file(&self, model: &Model, data: Option<&Data>, record: &Record) -> Result<String> {
        let row = record.request.input.row;
        let mut details: Settings =
            row.map(|row| ("reference".into(), (row as f64).into())).into_iter().collect();
        details.extend(self.notice.iter().cloned());
        for (key, column) in &self.notice_column {
            let (data, row) = (data.or(model.sample()?).zip(row))
                .ok_or_else(|| Error::input("--notice-column needs a row of a table."))?;
            details.insert(key.clone(), data.sheet.column(&column.to_string())?.value(row - 1));
        }
        Ok(Notice::new(&model.manifest, record, &Letter::new(&details)?)?.file())
    }

    /// Writes nothing unless every notice can be written.
    pub fn write(
        &self,
        model: &Model,
        data: Option<&Data>,
        records: &[Record],
        out: Option<&Destination>,
    ) -> Result<()> {
        let out = out.filter(|out| out.is_html());
        if records.len() > 1 {
            if out.is_some() {
                return Err(Error::input(
                    "A notice is for one applicant. Give --row, or --notices FOLDER.",
                ));
            }
            if let Some((key, _)) =
                self.notice.iter().find(|(key, _)| PERSONAL.contains(&key.as_str()))
            {
                return Err(Error::input(format!(
                    "{key} belongs to one applicant. Give --row, or take it from --notice-column."
                )));
            }
        }
        let row = |record: &Record| record.request.input.row.unwrap_or(1);
        let file = |record| {
            self.file(model, data, record)
                .map_err(|error| error.within(format!("Row {}", row(record))))
        };
        records.iter().try_for_each(|record| file(record).map(drop))?;
        if let Some(out) = out {
            out.write_text(&file(&records[0])?)?;
        }
        let Some(folder) = &self.notices else { return Ok(()) };
        fs::create_dir_all(folder).map_err(file_error(folder))?;
        for record in records {
            let path = folder.join(format!("notice-{}.html", row(record)));
            fs::write(&path, file(record)?).map_err(file_error(&path))?;
        }
        remark(&format!("Notices written to {}: {}.", folder.display(), records.len()));
        Ok(())
    }
}

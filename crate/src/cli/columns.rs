//! The flags that say how to read a table and what its columns are.

use clap::Args;

use crate::schema::Reading;

#[derive(Args)]
pub struct Columns {
    /// The outcome column
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    /// The outcome that is bad for the applicant, unless that is 1
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub adverse: Option<String>,
    /// A column that is not an input
    #[arg(long, value_name = "COLUMN")]
    pub ignore: Vec<String>,
    /// The sheet of a workbook [default: the one that fits best]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The row of names, not counting empty rows, or 0 for none [default: found]
    #[arg(long, value_name = "N")]
    header_row: Option<usize>,
    /// What parts the cells [default: found]
    #[arg(long, value_name = "MARK")]
    delimiter: Option<char>,
    /// The decimal mark, . or , [default: found]
    #[arg(long, value_name = "MARK")]
    decimal: Option<char>,
}

impl Columns {
    pub fn reading(&self) -> Reading {
        let Self { header_row, delimiter, decimal, .. } = *self;
        Reading { sheet: self.sheet.clone(), header_row, delimiter, decimal }
    }
}

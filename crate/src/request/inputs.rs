//! The tables that go with a request, read as the model's fields.

use std::sync::Arc;

use crate::model::Model;
use crate::schema::{InputKind, Reading, Tables};
use crate::table::{Data, File, Sheet};
use crate::{Error, Result};

/// A table is parsed once, and can then serve any number of requests.
#[derive(Clone, Default)]
pub struct Inputs {
    pub data: Option<Arc<Data>>,
    pub background: Option<Arc<Data>>,
}

pub fn read_data(model: &Model, file: &mut dyn File, reading: &Reading) -> Result<Arc<Data>> {
    if model.kind() != InputKind::Table {
        return Err(Error::input(format!(
            "This model reads {}, not tables.",
            model.kind().plural()
        )));
    }
    let sheet = Sheet::read(file, reading, model.fields())?;
    Data::new(sheet.into(), model.fields()).map(Arc::new)
}

pub fn read_background(model: &Model, file: &mut dyn File) -> Result<Arc<Data>> {
    read_data(model, file, &Reading::default()).map_err(|error| error.within("The background"))
}

impl Inputs {
    pub fn read(model: &Model, tables: &Tables, reading: &Reading) -> Result<Self> {
        let [data, background] =
            [&tables.data, &tables.background].map(|it| it.as_ref().map(std::io::Cursor::new));
        Ok(Self {
            data: data.map(|mut file| read_data(model, &mut file, reading)).transpose()?,
            background: background.map(|mut file| read_background(model, &mut file)).transpose()?,
        })
    }
}

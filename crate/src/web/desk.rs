//! The exports for setting up and training a user's model. Only the full build has them.

use std::io::{self, BufWriter, Write};

use js_sys::{Array, Function, Map, Uint8Array};
use wasm_bindgen::prelude::*;

use super::file::{self, Reader};
use super::{Thrown, to_js};
use crate::Error;
use crate::schema::Choices;
use crate::setup::{self, Draft, Trained};

fn read_choices(json: &str) -> Thrown<Choices> {
    let invalid = |error| Error::input(format!("The choices are not valid: {error}."));
    Ok(serde_json::from_str(json).map_err(invalid)?)
}

/// Hands bytes to JavaScript, a large piece at a time.
struct Sink<'a>(&'a Function, JsValue);

impl<'a> Sink<'a> {
    fn new(take: &'a Function, name: &str) -> BufWriter<Self> {
        BufWriter::with_capacity(1 << 21, Self(take, name.into()))
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.0.call2(&JsValue::NULL, &self.1, &Uint8Array::from(bytes));
        taken.map(|_| bytes.len()).map_err(|_| io::ErrorKind::OutOfMemory.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `take` is given a file's name and each piece of it.
#[wasm_bindgen]
pub fn unzip(archive: &Reader, take: &Function) -> Thrown<()> {
    Ok(setup::unzip(&mut archive.stream(), |name, content| {
        let mut sink = Sink::new(take, name);
        io::copy(content, &mut sink).and_then(|_| sink.flush())
    })?)
}

#[wasm_bindgen]
pub fn zip(names: Vec<String>, files: Vec<Reader>, take: &Function) -> Thrown<()> {
    Ok(setup::zip(names.into_iter().zip(files.iter().map(Reader::stream)), Sink::new(take, ""))?)
}

/// The record. `take` is given each file of the new folder.
#[wasm_bindgen]
pub fn train(
    id: &str,
    table: &Reader,
    choices: &str,
    on_epoch: &Function,
    take: &Function,
) -> Thrown<JsValue> {
    let choices = read_choices(choices)?;
    let sheet = file::sheet(table, &choices.reading, &[])?;
    let report = |epoch| _ = to_js(&epoch).and_then(|it| on_epoch.call1(&JsValue::NULL, &it));
    let Trained { record, files, .. } = setup::train(id, &sheet, &choices, report)?;
    for (name, bytes) in files {
        take.call2(&JsValue::NULL, &name.into(), &Uint8Array::from(&bytes[..]))?;
    }
    to_js(&record)
}

/// Takes a task of the classroom as far as it can go. `order` is the JSON of `[task, known]`.
#[cfg(feature = "course")]
#[wasm_bindgen]
pub fn course(name: &str, bytes: &[u8], order: &str) -> Thrown<JsValue> {
    let (task, known) = serde_json::from_str(order).map_err(Error::input)?;
    to_js(&crate::course::perform(name, bytes, &task, &known)?)
}

/// A model that is being set up, or none.
#[wasm_bindgen]
pub struct Drafting(Option<Draft>);

#[wasm_bindgen]
impl Drafting {
    /// `files` maps names to bytes, and leaves out the model's sample.
    #[wasm_bindgen(constructor)]
    pub fn new(id: &str, files: &Map) -> Thrown<Self> {
        let file = |entry: JsValue| {
            let entry = Array::from(&entry);
            (entry.get(0).as_string().unwrap_or_default(), Uint8Array::new(&entry.get(1)).to_vec())
        };
        let files: setup::Files = files.entries().into_iter().flatten().map(file).collect();
        Ok(Self((!files.is_empty()).then(|| Draft::new(id, files)).transpose()?))
    }

    pub fn review(&self, table: Option<Reader>, is_sample: bool, choices: &str) -> Thrown<JsValue> {
        let (draft, mut choices) = (self.0.as_ref(), read_choices(choices)?);
        if let Some(spec) = draft.and_then(Draft::table).filter(|_| is_sample) {
            choices.anyway |= spec.anyway;
            if choices.reading.is_automatic() {
                choices.reading = spec.reading.clone();
            }
        }
        let sought = draft.map_or(&[][..], Draft::sought);
        let sheet = table.map(|table| file::sheet(&table, &choices.reading, sought)).transpose()?;
        to_js(&setup::review(draft, sheet.as_ref(), &choices)?)
    }
}

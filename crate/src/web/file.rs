//! A Blob that the engine reads piece by piece, and the tables that a worker keeps parsed.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use wasm_bindgen::prelude::*;

use crate::Result;
use crate::schema::{Field, Reading};
use crate::table::{Data, Sheet};

#[wasm_bindgen]
extern "C" {
    /// See crate/js/reader.ts.
    pub type Reader;
    /// The same for the same Blob.
    #[wasm_bindgen(method, getter)]
    fn id(this: &Reader) -> u32;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Reader) -> f64;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Reader, position: f64, into: &mut [u8]) -> Result<usize, JsValue>;
}

pub struct Stream<'a> {
    reader: &'a Reader,
    position: u64,
}

impl Reader {
    pub fn stream(&self) -> Stream<'_> {
        Stream { reader: self, position: 0 }
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(self.position as f64, into);
        let count =
            count.map_err(|_| io::Error::other("it has moved or changed: choose it again"))?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Stream<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => (self.reader.size() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// The last table that was given in one role.
#[derive(Default)]
pub struct Shelf(RefCell<Option<(u32, Reading, Arc<Data>)>>);

impl Shelf {
    pub fn get(
        &self,
        file: &Reader,
        reading: &Reading,
        read: impl FnOnce(&mut Stream) -> Result<Arc<Data>>,
    ) -> Result<Arc<Data>> {
        let kept = self.0.take().filter(|(id, how, _)| *id == file.id() && how == reading);
        let data = kept.map_or_else(|| read(&mut file.stream()), |kept| Ok(kept.2))?;
        self.0.replace(Some((file.id(), reading.clone(), data.clone())));
        Ok(data)
    }
}

struct Kept {
    id: u32,
    reading: Reading,
    sought: Vec<String>,
    sheet: Arc<Sheet>,
}

thread_local! {
    static SHEET: RefCell<Option<Kept>> = const { RefCell::new(None) };
}

/// Parses a table once for all of its setting up, and for the model that then takes this worker.
pub fn sheet(file: &Reader, reading: &Reading, fields: &[Field]) -> Result<Arc<Sheet>> {
    let sought: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
    let kept = SHEET.take().filter(|kept| {
        // Other names could point to another header or sheet.
        let stands = kept.sought == sought || fields.iter().all(|it| kept.sheet.holds(it));
        kept.id == file.id() && kept.reading == *reading && stands
    });
    let read = || Sheet::read(&mut file.stream(), reading, fields).map(Arc::new);
    let sheet = kept.map_or_else(read, |kept| Ok(kept.sheet))?;
    SHEET.set(Some(Kept { id: file.id(), reading: reading.clone(), sought, sheet: sheet.clone() }));
    Ok(sheet)
}

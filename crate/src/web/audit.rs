//! The full engine's exports for replay, the model card and a text model's dictionary. Jobs take
//! what `lead` takes, so that a worker starts them all alike.

use wasm_bindgen::prelude::*;

use super::file::Reader;
use super::{Engine, Thrown, Work, packet, parse};
use crate::request;
use crate::schema::{Request, read_record};

#[wasm_bindgen]
impl Engine {
    pub fn replay(
        &self,
        record: &str,
        _image: Option<Vec<u8>>,
        data: Option<Reader>,
        background: Option<Reader>,
    ) -> Thrown<Work> {
        let record = read_record(parse(record)?)?;
        let inputs = self.inputs(&record.request.reading, data, background)?;
        Ok(Work(request::replay(self.0, record, inputs).map(packet::of_one)))
    }

    pub fn plan_card(
        &self,
        request: &str,
        _image: Option<Vec<u8>>,
        data: Option<Reader>,
        background: Option<Reader>,
    ) -> Thrown<Work> {
        let request: Request = parse(request)?;
        let inputs = self.inputs(&request.reading, data, background)?;
        Ok(Work(request::plan_card(self.0, request, inputs).map(packet::of_one)))
    }

    pub fn attach_dictionary(&self, file: Vec<u8>) -> Thrown<()> {
        Ok(self.0.attach_dictionary(file)?)
    }
}

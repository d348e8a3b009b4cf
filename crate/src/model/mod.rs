//! A model: its manifest, the graph built from its weights, and the files that came with it.

mod bert;
#[cfg(feature = "train")]
pub mod dictionary;
pub mod hugging_face;
mod layers;
mod loader;
pub mod onnx;
mod resnet;
#[cfg(feature = "train")]
pub mod train;
mod vocabulary;
mod weights;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

pub use loader::{Loader, is_weights, read_manifest};
pub use vocabulary::{Token, Vocabulary};

use crate::graph::Graph;
use crate::schema::{Field, InputKind, InputSpec, Manifest, Reading};
use crate::table::{Data, Sheet, Table};
use crate::{Error, Result};

pub struct Model {
    pub manifest: Manifest,
    /// Covers the weights, the vocabulary and every part of the manifest that affects a number.
    pub hash: String,
    pub(crate) graph: Graph,
    vocabulary: Option<Vocabulary>,
    /// Every file but the weights.
    files: BTreeMap<String, Vec<u8>>,
    sample: OnceLock<Result<Option<Data>>>,
    background: OnceLock<Result<Option<Table>>>,
    #[cfg(feature = "train")]
    dictionary: OnceLock<Vec<u8>>,
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Guards every use of the tokenizer and the image decoders, so that the linker can drop them
/// from the worker that serves tables.
#[inline(always)]
pub(crate) fn require_media() -> Result<()> {
    if cfg!(feature = "media") {
        Ok(())
    } else {
        Err(Error::unsupported("This build reads tables only. Enable the feature \"media\"."))
    }
}

impl Model {
    pub fn from_files(manifest: Manifest, files: BTreeMap<String, Vec<u8>>) -> Result<Self> {
        let mut loader = Loader::new(manifest)?;
        files.into_iter().try_for_each(|(name, bytes)| loader.add(&name, bytes))?;
        loader.finish()
    }

    pub fn kind(&self) -> InputKind {
        self.manifest.input.kind()
    }

    /// Empty unless the model reads tables.
    pub fn fields(&self) -> &[Field] {
        if let InputSpec::Table(table) = &self.manifest.input { &table.fields } else { &[] }
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.as_ref().expect("a text model has a vocabulary")
    }

    pub fn file(&self, name: &str) -> Result<&[u8]> {
        self.files.get(name).map(Vec::as_slice).ok_or_else(|| loader::missing(name))
    }

    /// The rows to try, where the model has them. Parsed on first use: most workers never need it.
    pub fn sample(&self) -> Result<Option<&Data>> {
        let InputSpec::Table(spec) = &self.manifest.input else { return Ok(None) };
        let read = || spec.sample.as_ref().map(|name| self.data(name, &spec.reading)).transpose();
        self.sample.get_or_init(read).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// Gives the model the sample that [`Loader::leave_out_sample`] left out, or none.
    pub fn keep_sample(&mut self, sheet: Option<Arc<Sheet>>) -> Result<()> {
        let data = sheet.map(|sheet| Data::new(sheet, self.fields())).transpose()?;
        self.sample = Ok(data).into();
        Ok(())
    }

    pub fn background(&self) -> Result<Option<&Table>> {
        let InputSpec::Table(spec) = &self.manifest.input else { return Ok(None) };
        let rows = |name: &String| {
            self.data(name, &Reading::default()).map(|data| data.select(0..data.len()))
        };
        let read = || spec.background.as_ref().map(rows).transpose();
        self.background.get_or_init(read).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    fn data(&self, name: &str, reading: &Reading) -> Result<Data> {
        let sheet = Sheet::from_bytes(self.file(name)?, reading, self.fields());
        let data = sheet.and_then(|sheet| Data::new(sheet.into(), self.fields()));
        data.map_err(|error| Error::model(error.within(name)))
    }
}

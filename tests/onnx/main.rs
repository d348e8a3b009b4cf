//! Imported models. Their numbers are checked by the reference cases: see README.md.

mod command_line;
mod manifests;
mod mutation;
mod refusals;
#[allow(dead_code)]
#[path = "../own/support.rs"]
mod support;

use std::fs;

use rushlight::model::{Model, onnx, read_manifest};
use rushlight::{Error, Result};
use serde_json::Value;

fn read(name: &str) -> Result<Vec<u8>> {
    fs::read(format!("tests/onnx/models/{name}")).map_err(Error::input)
}

/// The manifest that the file `NAME.onnx` gets by itself.
fn draft(name: &str) -> Value {
    let inspection = onnx::inspect(name, &format!("{name}.onnx"), read).unwrap();
    serde_json::to_value(inspection.manifest).unwrap()
}

fn load_with(manifest: &Value, read: impl Fn(&str) -> Result<Vec<u8>>) -> Result<Model> {
    let manifest = read_manifest(manifest.to_string().as_bytes())?;
    let files = manifest.files.iter().map(|file| Ok((file.name.clone(), read(&file.name)?)));
    let files = files.collect::<Result<_>>()?;
    Model::from_files(manifest, files)
}

fn load(manifest: &Value) -> Result<Model> {
    load_with(manifest, read)
}

fn data(name: &str) -> String {
    fs::read_to_string(format!("tests/onnx/inputs/{name}-data.csv")).unwrap()
}

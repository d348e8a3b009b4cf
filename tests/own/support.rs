//! Small models and files whose right answers are known.

use std::io::Write;

use candle_core::{Device, Tensor};
use rushlight::Result;
use rushlight::model::{Model, read_manifest};
use rushlight::schema::{Outcome, Record, Tables};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

/// The log-odds of "bad" is `weights` times the encoded inputs.
pub fn linear(fields: Value, weights: &[f32]) -> Result<Model> {
    let manifest = json!({
        "format": 1, "id": "linear", "title": "Linear",
        "input": {"table": {"fields": fields}},
        "network": {"layers": [{"type": "dense", "name": "fc"}]},
        "output": {"classes": ["good", "bad"], "adverse": "bad"},
        "files": [{"name": "model.safetensors"}],
    });
    let weights = Tensor::from_slice(weights, (1, weights.len()), &Device::Cpu).unwrap();
    let file = safetensors::serialize([("fc.weight", weights)], None).unwrap();
    let manifest = read_manifest(manifest.to_string().as_bytes())?;
    Model::from_files(manifest, [("model.safetensors".into(), file)].into())
}

/// A field that is a number, with these further keys.
pub fn field(name: &str, keys: Value) -> Value {
    let mut field = json!({"name": name, "label": name, "kind": "number"});
    field.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    field
}

pub fn ask(model: &Model, request: Value, data: &str) -> Result<Record> {
    let tables = Tables { data: Some(data.into()), background: None };
    let request = serde_json::from_value(request).unwrap();
    Ok(rushlight::cli::run(model, &request, &tables, 1)?.remove(0))
}

pub fn result(model: &Model, request: Value, data: &str) -> Value {
    serde_json::to_value(ask(model, request, data).unwrap().result).unwrap()
}

pub fn scores(model: &Model, data: &str) -> Result<Vec<f64>> {
    match ask(model, json!({"command": "score"}), data)?.result {
        Outcome::Scores(found) => Ok(found.scores),
        other => panic!("{other:?}"),
    }
}

pub fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4 * b.abs().max(1.0));
    assert!(close && found.len() == expected.len(), "{found:?}, not {expected:?}");
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let Err(error) = outcome else { panic!("accepted, though it should say \"{words}\"") };
    assert!(error.message.contains(words), "\"{error}\" does not say \"{words}\"");
}

pub fn zipped(parts: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new_stream(Vec::new());
    for (name, content) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The parts of a workbook with these sheets, each written as lines of cells parted by `|`.
pub fn workbook_parts(sheets: &[(&str, &str)]) -> Vec<(String, Vec<u8>)> {
    const KIND: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut parts, mut listed, mut links) = (Vec::new(), String::new(), String::new());
    for (number, (name, text)) in (1..).zip(sheets) {
        let mut xml = String::new();
        for (row, line) in (1..).zip(text.lines()) {
            xml += &format!("<row r=\"{row}\">");
            for (letter, cell) in ('A'..).zip(line.split('|')).filter(|it| !it.1.is_empty()) {
                xml += &match cell.parse::<f64>() {
                    Ok(_) => format!("<c r=\"{letter}{row}\"><v>{cell}</v></c>"),
                    _ => {
                        format!("<c r=\"{letter}{row}\" t=\"inlineStr\"><is><t>{cell}</t></is></c>")
                    }
                };
            }
            xml += "</row>";
        }
        let file = format!("worksheets/sheet{number}.xml");
        listed += &format!("<sheet name=\"{name}\" sheetId=\"{number}\" r:id=\"r{number}\"/>");
        links += &format!(
            "<Relationship Id=\"r{number}\" Type=\"{KIND}/worksheet\" Target=\"{file}\"/>"
        );
        parts.push((
            format!("xl/{file}"),
            format!("<worksheet><sheetData>{xml}</sheetData></worksheet>"),
        ));
    }
    let root = format!(
        "<Relationship Id=\"r\" Type=\"{KIND}/officeDocument\" Target=\"xl/workbook.xml\"/>"
    );
    parts.extend(
        [
            ("_rels/.rels", format!("<Relationships>{root}</Relationships>")),
            (
                "xl/workbook.xml",
                format!("<workbook xmlns:r=\"{KIND}\"><sheets>{listed}</sheets></workbook>"),
            ),
            ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
            ("xl/sharedStrings.xml", "<sst uniqueCount=\"1\"><si><t>a</t></si></sst>".into()),
        ]
        .map(|(name, xml)| (name.to_owned(), xml)),
    );
    parts.into_iter().map(|(name, xml)| (name, xml.into_bytes())).collect()
}

pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    zipped(&workbook_parts(sheets))
}

/// Runs the command line in a folder of its own.
pub struct Shell(pub tempfile::TempDir);

impl Shell {
    /// `files` are written there, and the ONNX fixtures can be named as `MODELS/…`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    /// The first line of the output as JSON and the remarks, or the message of a refusal.
    pub fn run(&self, line: &str) -> Result<(Value, String)> {
        let models = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/onnx/models");
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rushlight"));
        command.args(line.split(' ').map(|word| word.replace("MODELS", models))).arg("--json");
        let output = command.current_dir(self.0.path()).output().unwrap();
        let remarks = String::from_utf8(output.stderr).unwrap();
        if !output.status.success() {
            assert_eq!(output.status.code(), Some(2), "{remarks}");
            return Err(rushlight::Error::input(remarks));
        }
        let first = output.stdout.split(|&byte| byte == b'\n').next().unwrap();
        Ok((serde_json::from_slice(first).unwrap(), remarks))
    }

    pub fn result(&self, line: &str) -> Value {
        self.run(line).unwrap().0["result"].take()
    }
}

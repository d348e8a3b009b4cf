//! Reading shipped folders, and running their models through the engine.

use std::fs;
use std::path::{Path, PathBuf};

use rushlight::cli::run;
use rushlight::model::Model;
use rushlight::schema::{
    Bytes, Command, Input, InputSpec, MANIFEST_FILE, Manifest, Outcome, Request, Tables,
};
use sha2::{Digest, Sha256};

use crate::tile::Tile;

fn models() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("models")
}

pub fn manifest(id: &str) -> Manifest {
    serde_json::from_slice(&fs::read(models().join(id).join(MANIFEST_FILE)).unwrap()).unwrap()
}

/// A column of a model's sample, with NaN for an empty cell and 0 for a category's level.
pub fn column(id: &str, name: &str) -> Vec<f64> {
    let mut reader = csv::Reader::from_path(models().join(id).join("sample.csv")).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    let number = |cell: &str| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap_or(0.0) };
    reader.records().map(|row| number(&row.unwrap()[index])).collect()
}

pub fn outcome(model: &Model, request: &Request) -> Outcome {
    run(model, request, &Tables::default(), 1).unwrap().remove(0).result
}

/// Log-odds of the adverse class. The default input is every row of the sample.
pub fn scores(model: &Model, input: Input) -> Vec<f64> {
    match outcome(model, &Request { command: Command::Score, input, ..Request::default() }) {
        Outcome::Scores(scores) => scores.scores,
        other => panic!("expected scores, got {other:?}"),
    }
}

pub fn tile_input(tile: &Tile) -> Input {
    Input { image: Some(Bytes(tile.png().unwrap())), ..Input::default() }
}

#[test]
fn every_listed_file_has_its_pinned_size_and_hash() {
    let folders = fs::read_dir(models()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<PathBuf> = folders.filter(|path| path.join(MANIFEST_FILE).exists()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let id = folder.file_name().unwrap().to_str().unwrap();
        assert_eq!(manifest(id).id, id);
        for file in manifest(id).files {
            let content = fs::read(folder.join(&file.name)).unwrap();
            assert_eq!(file.bytes, Some(content.len() as u64), "{id}/{}", file.name);
            let hash = format!("{:x}", Sha256::digest(content));
            assert_eq!(file.sha256, Some(hash), "{id}/{}", file.name);
        }
    }
}

#[test]
fn the_default_model_scores_nothing_about_the_person() {
    let InputSpec::Table(table) = manifest("taiwan").input else { panic!("not a table") };
    for field in table.fields {
        let of_the_account = ["LIMIT_", "PAY_", "BILL_"].iter().any(|p| field.name.starts_with(p));
        assert!(of_the_account, "{}", field.name);
    }
}

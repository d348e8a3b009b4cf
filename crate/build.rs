//! Hashes the source, so that a record can say which build made it, and lists the shipped models.

use std::path::Path;
use std::{env, fs};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let mut hash = Sha256::new();
    for entry in WalkDir::new("crate/src").sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            hash.update(fs::read(entry.path())?);
        }
    }
    println!("cargo::rustc-env=RUSHLIGHT_SOURCE={:.12x}", hash.finalize());
    println!("cargo::rerun-if-changed=crate/src");
    if env::var_os("CARGO_FEATURE_CLI").is_some() {
        fs::write(Path::new(&env::var("OUT_DIR")?).join("shipped.rs"), shipped_files()?)?;
        println!("cargo::rerun-if-changed=models");
    }
    Ok(())
}

/// A Rust expression: each file's model, name and content.
fn shipped_files() -> Result<String> {
    let mut files = String::new();
    for entry in WalkDir::new("models").min_depth(2).max_depth(2).sort_by_file_name() {
        let path = std::path::absolute(entry?.path())?;
        if path.with_file_name("manifest.json").exists() {
            let (id, name) = (path.parent().and_then(Path::file_name), path.file_name());
            let (id, name) = id.zip(name).ok_or("a model's file has no name")?;
            files += &format!("({id:?}, {name:?}, include_bytes!({path:?})),\n");
        }
    }
    Ok(format!("&[{files}]"))
}

//! The encoder's `[CLS]` vector for each text. Encoding is slow, so vectors are appended to a file
//! in the user's cache folder as they are made, and an interrupted run carries on from there.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};

use indicatif::ProgressIterator;
use rushlight::cli::open_model;
use rushlight::schema::{InputSpec, Manifest};
use rushlight::subject::text_outputs;
use sha2::{Digest, Sha256};

use crate::Result;
use crate::folder::Folder;

pub const WIDTH: usize = 768;
/// An entry is a text's SHA-256, then its vector as little-endian f32.
const KEY_BYTES: usize = 32;
const ENTRY_BYTES: usize = KEY_BYTES + 4 * WIDTH;

/// `encoder` is a manifest with an empty head. The vectors come one after another.
pub fn encode(encoder: &Manifest, texts: &[&str]) -> Result<Vec<f32>> {
    let mut cache = open_cache(encoder)?;
    let mut stored = Vec::new();
    cache.read_to_end(&mut stored)?;
    let entries = stored.chunks_exact(ENTRY_BYTES);
    if !entries.remainder().is_empty() {
        cache.set_len((entries.len() * ENTRY_BYTES) as u64)?;
    }
    let split = |entry: &[u8]| (entry[..KEY_BYTES].to_vec(), entry[KEY_BYTES..].to_vec());
    let mut known: HashMap<Vec<u8>, Vec<u8>> = entries.map(split).collect();

    let key = |text: &str| Sha256::digest(text).to_vec();
    let missing: Vec<&str> =
        texts.iter().copied().filter(|text| !known.contains_key(&key(text))).collect();
    if !missing.is_empty() {
        println!("Encoding {} of {} texts", missing.len(), texts.len());
        let scratch = tempfile::tempdir()?;
        Folder::new(encoder.id.clone()).write(encoder, scratch.path())?;
        let model = open_model(&scratch.path().to_string_lossy())?;
        for text in missing.into_iter().progress() {
            let vector: Vec<u8> =
                text_outputs(&model, text)?.into_iter().flat_map(f32::to_le_bytes).collect();
            cache.write_all(&[key(text).as_slice(), &vector].concat())?;
            known.insert(key(text), vector);
        }
    }
    let floats = texts.iter().flat_map(|text| known[&key(text)].as_chunks().0);
    Ok(floats.map(|&bytes| f32::from_le_bytes(bytes)).collect())
}

/// The file is named after everything in the manifest that changes a vector.
fn open_cache(encoder: &Manifest) -> Result<File> {
    let InputSpec::Text(text) = &encoder.input else {
        return Err("the encoder does not read text".into());
    };
    let identity =
        serde_json::to_vec(&(&encoder.hub, &encoder.network, text.lowercase, text.max_tokens))?;
    let folder = dirs::cache_dir().ok_or("there is no cache folder")?.join("rushlight/vectors");
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{:x}", Sha256::digest(identity)));
    Ok(File::options().read(true).append(true).create(true).open(path)?)
}

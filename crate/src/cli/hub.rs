//! Downloads from the Hugging Face hub, kept in the user's cache folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::quantise::quantise;
use super::{file_error, progress_bar, read_file};
use crate::model::hugging_face::{CONFIG, TOKENIZER_CONFIG, VOCABULARIES, WEIGHTS, check_config};
use crate::model::{is_weights, sha256};
use crate::schema::{FileEntry, HubSource};
use crate::{Code, Error, Result};

/// Lists the files of a pinned source, once they are all there.
const LISTING: &str = "files.json";

fn cache() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(env::temp_dir).join("rushlight").join("hub")
}

/// The cache's folder `name`. It appears whole or not at all, so a download can be cut off.
fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let (cache, folder) = (cache(), cache().join(name));
    if !folder.exists() {
        let scratch = fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache));
        let scratch = scratch.map_err(file_error(&cache))?;
        fill(scratch.path())?;
        // Another process may have filled it in the meantime.
        if let Err(error) = fs::rename(scratch.path(), &folder)
            && !folder.exists()
        {
            return Err(file_error(&folder)(error));
        }
    }
    Ok(folder)
}

/// If the file that caused `error` is in the cache, clears it so that the next run starts afresh.
pub fn forget_damaged(file: &Path, error: Error) -> Error {
    match file.parent().filter(|folder| folder.parent() == Some(&cache())).map(fs::remove_dir_all) {
        Some(Ok(())) => {
            Error::model(format!("{error} It is now cleared from the cache: run this again."))
        }
        _ => error,
    }
}

/// False where the hub says that it has no such file.
fn download(repository: &str, name: &str, folder: &Path) -> Result<bool> {
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = format!("{}/{repository}/resolve/main/{name}", hub.trim_end_matches('/'));
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(
            Code::Download,
            format!("Could not download {url} ({cause}). Check your connection and try again."),
        )
    };
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(300)));
    let body = match Agent::from(config.build()).get(&url).call() {
        Ok(response) => response.into_body(),
        Err(ureq::Error::StatusCode(401 | 403 | 404)) => return Ok(false),
        Err(error) => return Err(failed(&error)),
    };
    let bar = progress_bar("{msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}")
        .with_message(name.to_owned());
    body.content_length().inspect(|&length| bar.set_length(length));
    let path = folder.join(name);
    let mut file = File::create(&path).map_err(file_error(&path))?;
    io::copy(&mut bar.wrap_read(body.into_reader()), &mut file).map_err(|error| failed(&error))?;
    Ok(true)
}

fn download_required(repository: &str, name: &str, folder: &Path) -> Result<()> {
    download(repository, name, folder)?.then_some(()).ok_or_else(|| {
        Error::new(
            Code::Download,
            format!("The hub has no public {name} in {repository}. Check the name."),
        )
    })
}

/// A Hugging Face folder, at the precision that it was published in.
pub fn fetch_repository(repository: &str) -> Result<PathBuf> {
    let valid = |part: &str| {
        !part.starts_with('.')
            && !part.is_empty()
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if repository.split('/').count() > 2 || !repository.split('/').all(valid) {
        return Err(Error::input(format!(
            "hf:{repository} is not a hub name. Write hf:owner/name."
        )));
    }
    cached(&repository.replace('/', "--"), |folder| {
        download_required(repository, CONFIG, folder)?;
        check_config(&read_file(&folder.join(CONFIG))?)?;
        download(repository, TOKENIZER_CONFIG, folder)?;
        if !download(repository, VOCABULARIES[0], folder)? {
            download_required(repository, VOCABULARIES[1], folder)?;
        }
        download_required(repository, WEIGHTS, folder)
    })
}

/// The files that `source` stands for, checked against its hashes and packed as it says.
pub fn fetch_pinned(source: &HubSource) -> Result<Vec<(FileEntry, PathBuf)>> {
    let key = sha256(&serde_json::to_vec(source).map_err(Error::internal)?);
    let folder = cached(&key, |folder| {
        let save = |name: &str, bytes: &[u8]| {
            fs::write(folder.join(name), bytes).map_err(file_error(folder))?;
            Ok(FileEntry {
                name: name.into(),
                bytes: Some(bytes.len() as u64),
                sha256: Some(sha256(bytes)),
            })
        };
        let mut entries = Vec::new();
        for file in &source.files {
            download_required(&source.repository, &file.name, folder)?;
            let path = folder.join(&file.name);
            let bytes = read_file(&path)?;
            if file.sha256.as_ref().is_some_and(|pinned| *pinned != sha256(&bytes)) {
                let fault =
                    "does not match its pinned SHA-256. Try again: the download may be damaged.";
                return Err(Error::new(
                    Code::Download,
                    format!("{} from {} {fault}", file.name, source.repository),
                ));
            }
            if source.quantise && is_weights(&file.name) {
                fs::remove_file(&path).map_err(file_error(&path))?;
                for piece in quantise(&bytes)? {
                    entries.push(save(&format!("weights-{}.gguf", entries.len() + 1), &piece)?);
                }
            } else {
                entries.push(file.clone());
            }
        }
        save(LISTING, &serde_json::to_vec(&entries).map_err(Error::internal)?).map(drop)
    })?;
    let listing = folder.join(LISTING);
    let entries =
        read_file(&listing).and_then(|json| serde_json::from_slice(&json).map_err(Error::model));
    let entries: Vec<FileEntry> = entries.map_err(|error| forget_damaged(&listing, error))?;
    Ok(entries.into_iter().map(|entry| (entry.clone(), folder.join(entry.name))).collect())
}

//! Finding a model's files: inside this program, on disk or on the hub.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{MAX_FILE_BYTES, file_error, hub, read_file};
use crate::model::{Loader, Model, hugging_face, is_weights, onnx, read_manifest, sha256};
use crate::schema::{MANIFEST_FILE, Manifest};
use crate::{Error, Result};

/// Each shipped file's model, name and content.
const SHIPPED: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

pub fn shipped_ids() -> Vec<&'static str> {
    SHIPPED.iter().filter(|file| file.1 == MANIFEST_FILE).map(|file| file.0).collect()
}

enum Place {
    Inside(&'static [u8]),
    Disk(PathBuf),
}

pub struct Folder {
    manifest: Manifest,
    places: BTreeMap<String, Place>,
}

impl Folder {
    /// Downloads whatever is on the hub and not yet in the cache.
    pub fn open(name: &str) -> Result<Self> {
        let mut folder = match name.strip_prefix("hf:") {
            Some(repository) => Self::on_disk(&hub::fetch_repository(repository)?, repository)?,
            None if shipped_ids().contains(&name) => Self::shipped(name)?,
            None => Self::at(Path::new(name))?,
        };
        if let Some(source) = folder.manifest.hub.take() {
            for (entry, path) in hub::fetch_pinned(&source)? {
                folder.places.insert(entry.name.clone(), Place::Disk(path));
                folder.manifest.files.push(entry);
            }
        }
        Ok(folder)
    }

    fn shipped(id: &str) -> Result<Self> {
        let files = || SHIPPED.iter().filter(|file| file.0 == id);
        let manifest = files().find(|file| file.1 == MANIFEST_FILE).expect("the id has a manifest");
        let places = files().map(|&(_, name, bytes)| (name.into(), Place::Inside(bytes))).collect();
        Ok(Self { manifest: read_manifest(manifest.2)?, places })
    }

    fn at(path: &Path) -> Result<Self> {
        let found =
            std::path::absolute(path).ok().filter(|path| path.exists()).ok_or_else(|| {
                Error::input(format!(
                    "There is no model {}. Give a folder, an .onnx file, hf:owner/name, or one of: {}.",
                    path.display(),
                    shipped_ids().join(", ")
                ))
            })?;
        let folder = match found.parent() {
            Some(parent) if found.ends_with(MANIFEST_FILE) => parent,
            _ if found.is_dir() => &found,
            parent => {
                let folder = parent.unwrap_or(&found);
                let [id, name] = [found.file_stem(), found.file_name()]
                    .map(|it| it.unwrap_or_default().to_string_lossy());
                let draft = onnx::inspect(&id, &name, |name| read_file(&folder.join(name)))?;
                return Ok(Self::beside(draft.manifest, folder));
            }
        };
        Self::on_disk(folder, &folder.file_name().unwrap_or_default().to_string_lossy())
    }

    fn on_disk(path: &Path, id: &str) -> Result<Self> {
        let entries = fs::read_dir(path).map_err(file_error(path))?.flatten();
        let names: Vec<String> =
            entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        let manifest =
            hugging_face::manifest_of_folder(id, &names, |name| read_file(&path.join(name)))?;
        Ok(Self::beside(manifest, path))
    }

    fn beside(manifest: Manifest, path: &Path) -> Self {
        let places = manifest
            .files
            .iter()
            .map(|file| (file.name.clone(), Place::Disk(path.join(&file.name))));
        Self { places: places.collect(), manifest }
    }

    fn read(&self, name: &str) -> Result<Cow<'static, [u8]>> {
        match &self.places[name] {
            Place::Inside(bytes) => Ok(Cow::Borrowed(bytes)),
            Place::Disk(path) => read_file(path).map(Cow::Owned),
        }
    }

    pub fn load(&self) -> Result<Model> {
        let size = |place: &Place| {
            if let Place::Disk(path) = place {
                fs::metadata(path).map_or(0, |it| it.len())
            } else {
                0
            }
        };
        if self.places.values().map(size).sum::<u64>() > MAX_FILE_BYTES {
            return Err(Error::too_large("The model's files are over 2 GiB, which is the limit."));
        }
        let mut loader = Loader::new(self.manifest.clone())?;
        for file in &self.manifest.files {
            let added = loader.add(&file.name, self.read(&file.name)?.into_owned());
            added.map_err(|error| match &self.places[&file.name] {
                Place::Disk(path) => hub::forget_damaged(path, error),
                Place::Inside(_) => error,
            })?;
        }
        loader.finish()
    }

    /// Writes into an empty folder, or over an earlier copy of the same model.
    pub fn write(mut self, out: &Path) -> Result<()> {
        let earlier = read_file(&out.join(MANIFEST_FILE)).and_then(|json| read_manifest(&json));
        let occupied = fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_some());
        if occupied && !earlier.is_ok_and(|earlier| earlier.id == self.manifest.id) {
            return Err(
                Error::input("It holds other files. Choose a new folder.").within(out.display())
            );
        }
        self.load()?;
        let save = |name: &str, bytes: &[u8]| {
            let path = out.join(name);
            let folder = path.parent().unwrap_or(out);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, bytes))
                .map_err(file_error(&path))
        };
        let mut entries = std::mem::take(&mut self.manifest.files);
        for entry in &mut entries {
            let bytes = self.read(&entry.name)?;
            entry.bytes = Some(bytes.len() as u64);
            // Samples go unhashed, so that they can still be edited.
            if entry.sha256.is_none() && is_weights(&entry.name) {
                entry.sha256 = Some(sha256(&bytes));
            }
            save(&entry.name, &bytes)?;
        }
        self.manifest.files = entries;
        save(MANIFEST_FILE, &serde_json::to_vec_pretty(&self.manifest).map_err(Error::internal)?)
    }
}

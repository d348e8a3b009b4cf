//! Finding a model's files: inside this program, on disk or on the hub.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{MAX_FILE_BYTES, file_error, hub, read_file};
use crate::model::{Loader, Model, hugging_face, is_weights, onnx, read_manifest, sha256};
use crate::schema::{MANIFEST_FILE, Manifest, Network};
use crate::setup::{Draft, Files, unzip, zip};
use crate::{Error, Result};

/// Each shipped file's model, name and content.
const SHIPPED: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

pub fn shipped_ids() -> Vec<&'static str> {
    SHIPPED.iter().filter(|file| file.1 == MANIFEST_FILE).map(|file| file.0).collect()
}

enum Place {
    Inside(&'static [u8]),
    Disk(PathBuf),
    Held(Vec<u8>),
}

fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"))
}

pub struct Folder {
    pub manifest: Manifest,
    places: BTreeMap<String, Place>,
    /// An ONNX file without a manifest of its own.
    pub is_bare: bool,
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
        Ok(Self { manifest: read_manifest(manifest.2)?, places, is_bare: false })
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
            _ if is_zip(&found) => return Self::unzipped(&found),
            parent => {
                let folder = parent.unwrap_or(&found);
                let [id, name] = [found.file_stem(), found.file_name()]
                    .map(|it| it.unwrap_or_default().to_string_lossy());
                let draft = onnx::inspect(&id, &name, |name| read_file(&folder.join(name)))?;
                return Ok(Self::beside(draft.manifest, folder, true));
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
        let is_onnx = matches!(manifest.network, Network::Onnx { .. });
        Ok(Self::beside(manifest, path, is_onnx && !path.join(MANIFEST_FILE).exists()))
    }

    fn beside(manifest: Manifest, path: &Path, is_bare: bool) -> Self {
        let files = manifest.files.iter().chain(&manifest.dictionary);
        let places = files.map(|file| (file.name.clone(), Place::Disk(path.join(&file.name))));
        Self { places: places.collect(), manifest, is_bare }
    }

    pub fn held(manifest: Manifest, files: Files) -> Self {
        let places = files.into_iter().map(|(name, bytes)| (name, Place::Held(bytes))).collect();
        Self { manifest, places, is_bare: false }
    }

    fn unzipped(path: &Path) -> Result<Self> {
        let mut files = Files::new();
        let unzipped =
            unzip(&mut fs::File::open(path).map_err(file_error(path))?, |name, content| {
                content.read_to_end(files.entry(name.into()).or_default()).map(drop)
            });
        let id = path.file_stem().unwrap_or_default().to_string_lossy();
        let draft = unzipped.and_then(|()| Draft::new(&id, files));
        let Draft { manifest, files, is_bare, .. } =
            draft.map_err(|error| error.within(path.display()))?;
        Ok(Self { is_bare, ..Self::held(manifest, files) })
    }

    /// The model before it meets a table, without its sample.
    pub fn draft(&self) -> Result<Draft> {
        let draft = Draft::described(self.manifest.clone(), Files::new());
        let sample = draft.table().ok_or_else(|| Error::input("This model reads no tables."))?;
        let names = self.manifest.files.iter().map(|file| &file.name);
        let names = names.filter(|&name| Some(name) != sample.sample.as_ref());
        let files = names.map(|name| Ok((name.clone(), self.read(name)?.into_owned())));
        let files = files.collect::<Result<_>>()?;
        if self.is_bare {
            Draft::new(&self.manifest.id, files)
        } else {
            Ok(Draft { files, ..draft })
        }
    }

    fn read(&self, name: &str) -> Result<Cow<'_, [u8]>> {
        match self.places.get(name).ok_or_else(|| Error::model(format!("{name} is missing.")))? {
            Place::Held(bytes) => Ok(Cow::Borrowed(bytes)),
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
                _ => error,
            })?;
        }
        let model = loader.finish()?;
        if let Some(file) = &self.manifest.dictionary {
            model.attach_dictionary(self.read(&file.name)?.into_owned())?;
        }
        Ok(model)
    }

    /// Refuses a place that holds anything but an earlier copy of the model `id`.
    pub fn check_free(out: &Path, id: &str) -> Result<()> {
        let is_taken = out.is_file() || fs::read_dir(out).is_ok_and(|mut it| it.next().is_some());
        let earlier = || match is_zip(out) {
            true => Self::unzipped(out).map(|folder| folder.manifest),
            false => read_file(&out.join(MANIFEST_FILE)).and_then(|json| read_manifest(&json)),
        };
        if is_taken && !earlier().is_ok_and(|earlier| earlier.id == id) {
            return Err(
                Error::input("It holds other files. Choose a new name.").within(out.display())
            );
        }
        Ok(())
    }

    /// Writes a folder, or one file if `out` ends in .zip.
    pub fn write(self, out: &Path) -> Result<()> {
        Self::check_free(out, &self.manifest.id)?;
        self.load()?;
        let (mut manifest, mut files) = (self.manifest.clone(), Vec::new());
        for entry in manifest.files.iter_mut().chain(&mut manifest.dictionary) {
            let bytes = self.read(&entry.name)?;
            entry.bytes = Some(bytes.len() as u64);
            // Samples go unhashed, so that they can still be edited.
            if entry.sha256.is_none() && is_weights(&entry.name) {
                entry.sha256 = Some(sha256(&bytes));
            }
            files.push((entry.name.clone(), bytes));
        }
        let json = serde_json::to_vec_pretty(&manifest).map_err(Error::internal)?;
        files.push((MANIFEST_FILE.into(), json.into()));
        let save = |path: &Path, bytes: &[u8]| {
            let made = path.parent().map_or(Ok(()), fs::create_dir_all);
            made.and_then(|()| fs::write(path, bytes)).map_err(file_error(path))
        };
        if is_zip(out) {
            let mut archive = Vec::new();
            zip(files.iter().map(|(name, bytes)| (name.clone(), &bytes[..])), &mut archive)?;
            return save(out, &archive);
        }
        files.iter().try_for_each(|(name, bytes)| save(&out.join(name), bytes))
    }
}

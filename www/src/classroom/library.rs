//! The exercises, glossary and models at hand: the site's own, and files added on this device.

use std::collections::BTreeMap;

use js_sys::{Array, Map, Promise};
use leptos::prelude::*;
use rushlight::schema::MANIFEST_FILE;
use rushlight::schema::course::{
    COURSE_FILE, COURSE_FORMAT, Course, GLOSSARY_FILE, Glossary, Outline, Task,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

use super::tutor::{Held, Tutor, json};
use crate::browser::{fetch_json, fetch_text, files_of};
use crate::engine::Failure;

const MAX_BYTES: f64 = 200e6;
const MAX_FILES: usize = 200;

#[wasm_bindgen(raw_module = "../saved.js")]
extern "C" {
    #[wasm_bindgen(js_name = saveCourse)]
    fn save_course(files: Vec<File>) -> Promise;
    #[wasm_bindgen(js_name = restoreCourse)]
    fn restore_course() -> Promise;
}

#[derive(Clone)]
pub struct Exercise {
    pub outline: Outline,
    pub file: Held,
    /// It was added on this device.
    pub is_added: bool,
}

/// What some files say.
#[derive(Clone, Default)]
pub struct Shelf {
    pub title: Option<String>,
    pub exercises: Vec<Exercise>,
    pub glossary: Glossary,
    pub models: BTreeMap<String, Held>,
    /// Those that could be read.
    pub files: Vec<Held>,
}

#[derive(Clone, Copy)]
pub struct Library {
    tutor: Tutor,
    shipped: RwSignal<Option<Shelf>>,
    pub added: RwSignal<Shelf>,
    /// Why files could not be read, each by name and line.
    pub faults: RwSignal<Vec<String>>,
}

pub fn text_file(name: &str, text: &str) -> Result<File, JsValue> {
    File::new_with_str_sequence(&Array::of1(&text.into()), name)
}

/// A browser that saves a second `glossary.toml` numbers it.
fn is_glossary(name: &str) -> bool {
    name.starts_with(GLOSSARY_FILE.trim_end_matches(".toml"))
}

fn model_id(name: &str) -> Option<&str> {
    name.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("zip")).map(|it| it.0)
}

fn check_size(files: &[File]) -> Result<(), Failure> {
    if files.len() > MAX_FILES || files.iter().map(|file| file.size()).sum::<f64>() > MAX_BYTES {
        return Err(String::from("A course holds at most 200 MB and 200 files.").into());
    }
    Ok(())
}

impl Shelf {
    fn files(&self) -> Vec<File> {
        self.files.iter().map(|file| (**file).clone()).collect()
    }

    /// A file takes the place of an earlier one with its name, and an exercise of one with its id.
    async fn take(&mut self, tutor: Tutor, file: File, is_added: bool) -> Result<(), Failure> {
        let (name, held) = (file.name(), Held::new(file.clone()));
        let mut replaced = vec![name.clone()];
        if let Some(id) = model_id(&name) {
            self.models.insert(id.into(), held.clone());
        } else if name == COURSE_FILE {
            self.title = Some(tutor.read::<Course>(&file, Task::Course).await?.title);
        } else if is_glossary(&name) {
            self.glossary = tutor.read(&file, Task::Glossary).await?;
            replaced.extend(self.files.iter().map(|it| it.name()).filter(|it| is_glossary(it)));
        } else {
            let outline: Outline = tutor.read(&file, Task::Outline).await?;
            let is_old = |it: &Exercise| it.outline.id == outline.id || it.file.name() == name;
            let at = self.exercises.iter().position(is_old).unwrap_or(self.exercises.len());
            replaced
                .extend(self.exercises.extract_if(.., |it| is_old(it)).map(|it| it.file.name()));
            self.exercises.insert(at, Exercise { outline, file: held.clone(), is_added });
        }
        let at = self.files.iter().position(|it| replaced.contains(&it.name()));
        self.files.retain(|it| !replaced.contains(&it.name()));
        self.files.insert(at.unwrap_or(self.files.len()), held);
        Ok(())
    }
}

impl Library {
    pub fn new(tutor: Tutor) -> Self {
        let (shipped, added, faults) = Default::default();
        Self { tutor, shipped, added, faults }
    }

    pub async fn open(self) -> Result<(), Failure> {
        if self.shipped.read_untracked().is_some() {
            return Ok(());
        }
        self.faults.set(Vec::new());
        self.tutor.shipped.set(fetch_json("models/index.json").await?);
        let course: Course = fetch_json(&format!("exercises/{COURSE_FILE}")).await?;
        // They are all asked for at once, and awaited in turn.
        let fetch = |name: String| {
            wasm_bindgen_futures::future_to_promise(async move {
                Ok(text_file(&name, &fetch_text(&format!("exercises/{name}")).await?)?.into())
            })
        };
        let fetched: Array = course.files.into_iter().map(fetch).collect();
        let files = files_of(JsFuture::from(Promise::all(&fetched)).await?);
        let empty = Shelf { title: Some(course.title), ..Shelf::default() };
        let shipped = self.shelve(empty, files, false).await?;
        // A browser that keeps no database has kept no course.
        let kept = JsFuture::from(restore_course()).await.map(files_of).unwrap_or_default();
        self.use_added(self.shelve(Shelf::default(), kept, true).await?);
        self.shipped.set(Some(shipped));
        Ok(())
    }

    async fn shelve(
        self,
        mut shelf: Shelf,
        files: Vec<File>,
        is_added: bool,
    ) -> Result<Shelf, Failure> {
        for file in files {
            match shelf.take(self.tutor, file, is_added).await {
                Err(failure) if failure.is_refusal() => self.faults.write().push(failure.message),
                other => other?,
            }
        }
        Ok(shelf)
    }

    fn use_added(self, shelf: Shelf) {
        self.tutor.use_models(shelf.models.clone());
        self.added.set(shelf);
    }

    /// Takes exercises, a glossary, models and course files. A course file replaces the last.
    pub async fn add(self, files: Vec<File>) {
        self.faults.set(Vec::new());
        let mut shelf = self.added.get_untracked();
        for file in files {
            let name = file.name();
            match self.with_file(shelf.clone(), file).await {
                Ok(fuller) => shelf = fuller,
                Err(failure) => self.faults.write().push(format!("{name}: {}", failure.message)),
            }
        }
        self.keep(shelf).await;
    }

    async fn with_file(self, mut shelf: Shelf, file: File) -> Result<Shelf, Failure> {
        let mut files = vec![file.clone()];
        check_size(&files)?;
        if model_id(&file.name()).is_some() {
            let within = self.tutor.desk().await?.unzip(&file).await?;
            let holds = |name| within.iter().any(|file| file.name() == name);
            if holds(COURSE_FILE) {
                check_size(&within)?;
                let course = within.iter().filter(|file| file.name() == COURSE_FILE);
                for file in course {
                    self.tutor.read::<Course>(file, Task::Course).await?;
                }
                // A zip made by hand brings the hidden files of its folder along.
                files = within.into_iter().filter(|it| !it.name().starts_with('.')).collect();
                shelf = Shelf::default();
            } else if !holds(MANIFEST_FILE) {
                let message = "It is neither a course file nor a model saved on “Your model”.";
                return Err(String::from(message).into());
            }
        }
        let shelf = self.shelve(shelf, files, true).await?;
        check_size(&shelf.files()).map(|()| shelf)
    }

    /// Puts `shelf` in place of what was added before, for this visit and later ones.
    pub async fn keep(self, shelf: Shelf) {
        if JsFuture::from(save_course(shelf.files())).await.is_err() {
            let message = "This browser cannot keep the files. Open them again after a reload.";
            self.faults.write().push(message.into());
        }
        self.use_added(shelf);
    }

    /// The added exercises, and then the site's own that they do not replace.
    pub fn exercises(self) -> Vec<Exercise> {
        let mut all = self.added.read().exercises.clone();
        let mut shipped =
            self.shipped.read().as_ref().map(|it| it.exercises.clone()).unwrap_or_default();
        shipped.retain(|it| all.iter().all(|added| added.outline.id != it.outline.id));
        all.append(&mut shipped);
        all
    }

    /// Those that a link names; else those of the open course file; else all.
    pub fn chosen(self, only: Option<&str>) -> Vec<Exercise> {
        let (mut all, is_course) = (self.exercises(), self.added.read().title.is_some());
        all.retain(|it| match only {
            Some(ids) => ids.split('.').any(|id| id == it.outline.id),
            None => it.is_added || !is_course,
        });
        all
    }

    /// Its place in the open course file or else in the site's course, whichever are chosen.
    pub fn number(self, id: &str) -> String {
        let place = |shelf: &Shelf| shelf.exercises.iter().position(|it| it.outline.id == id);
        let place = match self.added.read().title {
            Some(_) => place(&self.added.read()),
            None => self.shipped.read().as_ref().and_then(place),
        };
        place.map(|at| (at + 1).to_string()).unwrap_or_default()
    }

    pub fn title(self) -> String {
        let shipped = || self.shipped.read().as_ref()?.title.clone();
        self.added.read().title.clone().or_else(shipped).unwrap_or_default()
    }

    pub fn glossary(self) -> Glossary {
        let mut all =
            self.shipped.read().as_ref().map(|it| it.glossary.clone()).unwrap_or_default();
        all.extend(self.added.read().glossary.clone());
        all
    }

    /// One zip of `exercises`, the added models that they name, and the added glossary.
    pub async fn course_file(
        self,
        title: String,
        exercises: Vec<Exercise>,
    ) -> Result<File, Failure> {
        let files = Map::new();
        let course = json(&Course { format: COURSE_FORMAT, title, files: Vec::new() })?;
        files.set(&COURSE_FILE.into(), &text_file(COURSE_FILE, &course)?.into());
        for (number, exercise) in (1..).zip(&exercises) {
            files.set(&format!("{number:02}-{}.toml", exercise.outline.id).into(), &exercise.file);
        }
        let is_named =
            |id: &str| exercises.iter().any(|it| it.outline.models.iter().any(|it| it == id));
        for file in self.added.read_untracked().files() {
            let name = file.name();
            if model_id(&name).map_or(is_glossary(&name), is_named) {
                files.set(&name.into(), &file);
            }
        }
        self.tutor.desk().await?.zip_files(&files, "course.zip").await
    }
}

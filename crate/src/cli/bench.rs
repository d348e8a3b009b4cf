//! Drives an exercise's tasks on threads, and keeps the models and results that they needed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::{open_model, run};
use crate::course::{Draws, Exercise, Halt, Scope};
use crate::model::Model;
use crate::schema::Tables;
use crate::schema::course::{Answers, Attempt, Feedback, Grade, Key, Known, Need, Paper};
use crate::{Error, Result};

pub struct Bench {
    /// Values that stand in for an exercise's own names.
    pub fixed: Draws,
    /// Where models are looked for before the shipped ones.
    pub folder: PathBuf,
    threads: usize,
    models: BTreeMap<String, Model>,
    known: Known,
}

impl Bench {
    pub fn new(folder: impl AsRef<Path>, threads: usize) -> Self {
        let (fixed, models, known) = Default::default();
        Self { fixed, folder: folder.as_ref().into(), threads, models, known }
    }

    pub fn paper(&mut self, exercise: &Exercise, code: &str) -> Result<Paper> {
        self.drive(exercise, code, |scope| scope.paper())
    }

    pub fn key(&mut self, exercise: &Exercise, code: &str) -> Result<Key> {
        self.drive(exercise, code, |scope| scope.key())
    }

    /// Feedback on each of `answers`.
    pub fn mark(
        &mut self,
        exercise: &Exercise,
        code: &str,
        answers: &Answers,
    ) -> Result<BTreeMap<String, Feedback>> {
        self.drive(exercise, code, |scope| {
            let mut scope = scope.given(answers);
            answers.keys().map(|id| Ok((id.clone(), scope.mark(id)?))).collect()
        })
    }

    pub fn grade(&mut self, exercise: &Exercise, code: &str, attempt: &Attempt) -> Result<Grade> {
        self.drive(exercise, code, |scope| scope.grade(attempt))
    }

    pub fn value(&mut self, exercise: &Exercise, code: &str, expression: &str) -> Result<Json> {
        self.drive(exercise, code, |scope| scope.show(expression))
    }

    fn drive<T>(
        &mut self,
        exercise: &Exercise,
        code: &str,
        task: impl Fn(&mut Scope) -> Result<T, Halt>,
    ) -> Result<T> {
        loop {
            match task(&mut Scope::new(exercise, code, &self.known, &self.fixed)) {
                Ok(done) => return Ok(done),
                Err(halt) => halt.needs()?.into_iter().try_for_each(|need| self.meet(need))?,
            }
        }
    }

    fn meet(&mut self, Need { key, model: id, request }: Need) -> Result<()> {
        if !self.models.contains_key(&id) {
            self.models.insert(id.clone(), self.open(&id)?);
        }
        let model = &self.models[&id];
        let json = match request.map(|it| run(model, &it, &Tables::default(), self.threads)) {
            None => Ok(serde_json::to_string(&model.manifest)),
            Some(Ok(records)) if records.len() == 1 => Ok(serde_json::to_string(&records[0])),
            Some(Ok(_)) => Err("This command takes one case. Give it an input.".into()),
            Some(Err(error)) if error.code.is_refusal() => Err(error.message),
            Some(Err(error)) => return Err(error),
        };
        let met = match json {
            Ok(json) => Ok(json.map_err(Error::internal)?),
            Err(why) => Err(why),
        };
        self.known.insert(key, met);
        Ok(())
    }

    /// An exercise may come from anyone, so it names no path and no download of its own.
    fn open(&self, id: &str) -> Result<Model> {
        if id.contains(['/', '\\', ':']) || id.starts_with('.') {
            return Err(Error::input(format!(
                "{id} is not a model's name. Put the model beside the exercise."
            )));
        }
        let beside = [format!("{id}.zip"), id.into()].map(|name| self.folder.join(name));
        let found = beside
            .iter()
            .find(|path| path.exists())
            .and_then(|path| std::path::absolute(path).ok());
        open_model(&found.as_ref().map_or(id.into(), |path| path.to_string_lossy()))
    }
}

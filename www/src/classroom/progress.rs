//! A student's work, saved on this device under their code.

use leptos::prelude::*;
use rushlight::schema::course::{Attempt, COURSE_FORMAT, HandIn, Outline, Reply};
use rushlight::schema::folded;

use super::tutor::json;
use crate::browser::{read_json, remember, remembered};

const CODE: &str = "class.code";

#[derive(Clone, Copy)]
pub struct Progress {
    /// That of the student who is at work.
    pub code: RwSignal<Option<String>>,
    pub work: RwSignal<HandIn>,
    /// The browser would not store the last change.
    pub is_unsaved: RwSignal<bool>,
}

/// The format is in the name, so work in another one is neither misread nor overwritten.
fn key(code: &str) -> String {
    format!("class.{COURSE_FORMAT}.{}", folded(code))
}

fn saved(code: &str) -> Option<HandIn> {
    read_json(&remembered(&key(code))?)
}

impl Progress {
    pub fn new() -> Self {
        let (code, work, is_unsaved) = Default::default();
        let progress = Self { code, work, is_unsaved };
        if let Some(code) = remembered(CODE).filter(|code| !code.is_empty()) {
            progress.enter(&code, "");
        }
        progress
    }

    /// Takes up the work saved under `code`, or begins. An empty `name` leaves the saved one.
    pub fn enter(self, code: &str, name: &str) {
        let (code, name) = (code.trim(), name.trim());
        self.work.set(HandIn { format: COURSE_FORMAT, code: code.into(), ..HandIn::default() });
        self.is_unsaved.set(false);
        self.change(|work| {
            if !name.is_empty() {
                work.name = name.into();
            }
        });
        remember(CODE, code);
        self.code.set(Some(code.into()));
    }

    /// The work stays saved under its code.
    pub fn leave(self) {
        remember(CODE, "");
        self.code.set(None);
    }

    /// It starts from what is saved, to which another tab may have added.
    pub fn change(self, change: impl FnOnce(&mut HandIn)) {
        let held = self.work.get_untracked();
        let mut work =
            saved(&held.code).filter(|_| !self.is_unsaved.get_untracked()).unwrap_or(held);
        change(&mut work);
        let (key, text) = (key(&work.code), json(&work).unwrap_or_default());
        remember(&key, &text);
        self.is_unsaved.set(remembered(&key) != Some(text));
        self.work.set(work);
    }

    pub fn change_attempt(self, outline: &Outline, change: impl FnOnce(&mut Attempt)) {
        self.change(|work| {
            let begun = Attempt { edition: outline.edition.clone(), ..Attempt::default() };
            change(work.exercises.entry(outline.id.clone()).or_insert(begun));
        });
    }

    pub fn reply(self, exercise: &str, question: &str) -> Option<Reply> {
        self.work.read().exercises.get(exercise)?.replies.get(question).cloned()
    }

    /// The questions closed and the marks earned, once the exercise has been begun.
    pub fn standing(self, outline: &Outline) -> Option<(usize, usize)> {
        let work = self.work.read();
        let attempt = work.exercises.get(&outline.id)?;
        let replies = || outline.questions.iter().filter_map(|(id, _)| attempt.replies.get(id));
        Some((
            replies().filter(|it| it.closed).count(),
            replies().filter(|it| it.marked_right).count(),
        ))
    }
}

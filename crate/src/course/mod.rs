//! Exercises: reading them, setting one for a student code, and marking it.
//!
//! Nothing here runs a model. A task that lacks a result stops and names what it needs. Whoever
//! drives it computes that, on threads or in workers, and tries the task again.

mod check;
mod exercise;
mod files;
mod functions;
mod marking;
mod prose;
mod question;
mod scope;

use serde::Serialize;
use serde_json::Value as Json;

pub use exercise::Exercise;
pub use files::{read_course, read_glossary, read_hand_in, sealed};
pub use scope::{Draws, Halt, Scope};

use crate::schema::course::{Known, Task, Worked};
use crate::{Error, Result};

/// Takes `task` as far as `known` allows, on the file with this name and content.
pub fn perform(name: &str, bytes: &[u8], task: &Task, known: &Known) -> Result<Worked<Json>> {
    fn json(value: impl Serialize) -> Result<Json, Halt> {
        Ok(serde_json::to_value(value).map_err(Error::internal)?)
    }
    let attempt = || {
        let (exercise, draws) = (|| Exercise::read(name, bytes), Draws::new());
        match task {
            Task::Outline => json(exercise()?.outline()),
            Task::Glossary => json(read_glossary(name, bytes)?),
            Task::Course => json(read_course(name, bytes)?),
            Task::HandIn => json(read_hand_in(name, bytes)?),
            Task::Seal => json(sealed(read_hand_in(name, bytes)?.0)),
            Task::Paper { code } => json(Scope::new(&exercise()?, code, known, &draws).paper()?),
            Task::Key { code } => json(Scope::new(&exercise()?, code, known, &draws).key()?),
            Task::Mark { code, id, answers } => {
                json(Scope::new(&exercise()?, code, known, &draws).given(answers).mark(id)?)
            }
            Task::Grade { code, attempt } => {
                json(Scope::new(&exercise()?, code, known, &draws).grade(attempt)?)
            }
        }
    };
    attempt().map(Worked::Done).or_else(|halt| halt.needs().map(Worked::Needs))
}

//! The text of a course's files, and those of them that are not exercises.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::prose;
use crate::model::sha256;
use crate::schema::course::{
    Answer, COURSE_FORMAT, Course, Glossary, HandIn, MAX_HAND_IN_BYTES, MAX_WRITTEN, Term,
};
use crate::schema::{folded, format_number};
use crate::{Error, Result};

pub const MAX_TOML_BYTES: usize = 200_000;

/// A file's name and text, with which a fault can be placed.
pub struct Source {
    name: String,
    pub text: String,
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

impl Source {
    pub fn new(name: &str, bytes: &[u8], limit: usize) -> Result<Self> {
        if bytes.len() > limit {
            let limit = format_number(limit as f64 / 1e3, 1);
            return Err(Error::too_large(format!("It is over {limit} kB, the limit.")).within(name));
        }
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let source = Self { name: name.into(), text };
        match source.text.find(|letter| letter == '\0' || is_damaged && letter == '\u{fffd}') {
            Some(at) => Err(source.fault(at, "This is not UTF-8 text. Save the file as UTF-8.")),
            None => Ok(source),
        }
    }

    pub fn line(&self, at: usize) -> usize {
        1 + self.text.bytes().take(at).filter(|&byte| byte == b'\n').count()
    }

    pub fn fault(&self, at: usize, message: impl ToString) -> Error {
        self.fault_on(self.line(at), message)
    }

    pub fn fault_on(&self, line: usize, message: impl ToString) -> Error {
        Error::input(message).within(format!("{}, line {line}", self.name))
    }

    /// It comes first, since another format may well have other keys.
    fn check_format(&self, Versioned { format }: Versioned) -> Result<()> {
        let message = format!(
            "Its format is {format}, and this Rushlight reads format {COURSE_FORMAT}. Open it with the version that it was made for."
        );
        let at = self.text.find("format").unwrap_or(0);
        if format == COURSE_FORMAT { Ok(()) } else { Err(self.fault(at, message)) }
    }

    pub fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        let fault = |error: toml::de::Error| {
            self.fault(error.span().map_or(0, |span| span.start), format!("{}.", error.message()))
        };
        self.check_format(toml::from_str(&self.text).map_err(fault)?)?;
        toml::from_str(&self.text).map_err(fault)
    }

    fn json<T: DeserializeOwned>(&self, remedy: &str) -> Result<T> {
        let fault = |error: serde_json::Error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            self.fault_on(error.line().max(1), format!("It cannot be read ({cause}). {remedy}"))
        };
        self.check_format(serde_json::from_str(&self.text).map_err(fault)?)?;
        serde_json::from_str(&self.text).map_err(fault)
    }
}

pub fn read_course(name: &str, bytes: &[u8]) -> Result<Course> {
    Source::new(name, bytes, MAX_TOML_BYTES)?.json("Make the course file again.")
}

pub fn read_glossary(name: &str, bytes: &[u8]) -> Result<Glossary> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        #[serde(rename = "format")]
        _format: u32,
        terms: BTreeMap<String, Entry>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Entry {
        name: String,
        meaning: String,
    }
    let file: File = Source::new(name, bytes, MAX_TOML_BYTES)?.toml()?;
    let term = |(id, Entry { name, meaning })| (id, Term { name, meaning: prose::render(meaning) });
    Ok(file.terms.into_iter().map(term).collect())
}

/// The hand-in, and whether its seal holds.
pub fn read_hand_in(name: &str, bytes: &[u8]) -> Result<(HandIn, bool)> {
    let source = Source::new(name, bytes, MAX_HAND_IN_BYTES)?;
    let hand_in: HandIn = source.json("Ask the student to download their hand-in again.")?;
    let fault = |key: &str, message: &str| {
        Err(source.fault(source.text.find(&format!("\"{key}\"")).unwrap_or(0), message))
    };
    if folded(&hand_in.code).is_empty() {
        return fault("code", "It has no student code, so its cases are unknown.");
    }
    let is_long = |it: &Answer| matches!(it, Answer::Text(it) if it.chars().count() > MAX_WRITTEN);
    let mut replies = hand_in.exercises.values().flat_map(|attempt| &attempt.replies);
    if let Some((id, _)) = replies.find(|(_, it)| is_long(&it.first) || is_long(&it.last)) {
        return fault(id, "An answer is over 5,000 characters, the limit.");
    }
    let holds = hand_in.seal == seal(hand_in.clone());
    Ok((hand_in, holds))
}

/// It covers the values, and so survives the file's being saved in another way.
fn seal(hand_in: HandIn) -> String {
    let bare = HandIn { seal: String::new(), ..hand_in };
    sha256(&serde_json::to_vec(&bare).expect("a hand-in is JSON"))
}

/// The text of the file to hand in.
pub fn sealed(hand_in: HandIn) -> String {
    let whole = HandIn { seal: seal(hand_in.clone()), ..hand_in };
    serde_json::to_string_pretty(&whole).expect("a hand-in is JSON") + "\n"
}

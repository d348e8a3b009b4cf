//! What the classroom's page and the engine say to each other, and what a student hands in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Field, Request, Value};

/// Of exercises, glossaries, course files, hand-ins and saved progress.
pub const COURSE_FORMAT: u32 = 1;
pub const COURSE_FILE: &str = "course.json";
pub const GLOSSARY_FILE: &str = "glossary.toml";
/// The id of an exercise's prediction, among those of its questions.
pub const PREDICTION: &str = "prediction";
pub const MAX_WRITTEN: usize = 5_000;
pub const MAX_HAND_IN_BYTES: usize = 1_000_000;

/// `course.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Course {
    pub format: u32,
    pub title: String,
    #[serde(default)]
    pub files: Vec<String>,
}

/// What can be said of an exercise without computing anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub id: String,
    pub title: String,
    pub goal: String,
    pub minutes: u32,
    /// Its own model, and then any others that it names.
    pub models: Vec<String>,
    /// A hash of what it says, which tells whether it has changed since it was answered.
    pub edition: String,
    pub questions: Vec<(String, QuestionKind)>,
}

impl Outline {
    pub fn marks(&self) -> usize {
        self.questions.iter().filter(|(_, kind)| *kind != QuestionKind::Written).count()
    }
}

/// Markdown as it was written, and as HTML that is safe to put in a page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prose {
    pub markdown: String,
    pub html: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub name: String,
    pub meaning: Prose,
}

pub type Glossary = BTreeMap<String, Term>;

/// An exercise as one student sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paper {
    pub intro: Prose,
    pub predict: Posed,
    pub experiments: Vec<Experiment>,
    pub questions: Vec<Posed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    pub text: Prose,
    /// An address of the site, after its `#/`.
    pub open: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum QuestionKind {
    #[default]
    Choice,
    Several,
    Number,
    Changes,
    Written,
}

/// A question as one student sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Posed {
    pub id: String,
    pub kind: QuestionKind,
    pub ask: Prose,
    /// Each option's id and text.
    pub options: Vec<(String, Prose)>,
    pub unit: Option<String>,
    pub hints: Vec<Prose>,
    pub open: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "an answer: a number, a text, a list of texts, or values by field")]
pub enum Answer {
    Number(f64),
    /// An option's id, or a written answer.
    Text(String),
    Several(Vec<String>),
    Changes(BTreeMap<String, Value>),
}

/// `Credit limit: NT$ 50,000; Last month: Paid in full`
pub fn changes_in_words(fields: &[Field], changes: &BTreeMap<String, Value>) -> String {
    let change = |(name, value): (&String, &Value)| match fields.iter().find(|it| it.name == *name)
    {
        Some(field) => format!("{}: {}", field.label, field.display(value)),
        None => format!("{name}: {value}"),
    };
    changes.iter().map(change).collect::<Vec<_>>().join("; ")
}

/// By the id of their question.
pub type Answers = BTreeMap<String, Answer>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    /// None where there is no right answer.
    pub right: Option<bool>,
    pub text: Prose,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub notes: Prose,
    /// For the prediction, and then each question.
    pub solutions: Vec<Solution>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    pub id: String,
    /// One answer that is accepted.
    pub answer: Option<Answer>,
    /// All that is accepted, in words.
    pub shown: Prose,
    pub why: Prose,
}

/// A student's work, as it is saved on their device and as they hand it in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HandIn {
    pub format: u32,
    pub name: String,
    pub code: String,
    pub exercises: BTreeMap<String, Attempt>,
    /// A hash of the rest. It shows a casual edit, and is no signature.
    #[serde(default)]
    pub seal: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attempt {
    pub edition: String,
    /// By the id of their question, the prediction included.
    pub replies: BTreeMap<String, Reply>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub first: Answer,
    pub last: Answer,
    /// What the student was told of the first answer. Marking computes it again.
    pub marked_right: bool,
    /// It was answered rightly in the end, or written, or its answer was shown.
    pub closed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub marks: usize,
    /// What the lecturer should know, such as that the hand-in claims another mark.
    pub remarks: Vec<String>,
}

/// What to do with a file. The comments give the type of the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// [`Outline`]
    Outline,
    /// [`Glossary`]
    Glossary,
    /// [`Course`]
    Course,
    /// [`HandIn`], and whether its seal holds
    HandIn,
    /// The text of the hand-in with its seal
    Seal,
    /// [`Paper`]
    Paper { code: String },
    /// [`Feedback`] on the question `id`
    Mark { code: String, id: String, answers: Answers },
    /// [`Key`]
    Key { code: String },
    /// [`Grade`]
    Grade { code: String, attempt: Attempt },
}

/// A computation without which a task cannot go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    /// Its name in [`Known`]. It depends only on the model and the request.
    pub key: String,
    pub model: String,
    /// None asks for the manifest.
    pub request: Option<Request>,
}

/// For each need that has been met, the JSON of its record, or why the engine refused it.
pub type Known = BTreeMap<String, Result<String, String>>;

/// A task is tried again, with more known, until it is done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Worked<T> {
    Needs(Vec<Need>),
    Done(T),
}

//! An exercise's file, as docs/exercises.md describes it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value as Json;
use toml::Spanned;

use super::files::{MAX_TOML_BYTES, Source};
use super::{check, prose};
use crate::model::sha256;
use crate::schema::course::{Outline, PREDICTION, QuestionKind};
use crate::{Error, Result};

/// Prose or an address, in which `{{ }}` works.
pub type Template = Spanned<String>;
/// A text is an expression, and anything else is itself.
pub type Formula = Spanned<Json>;
pub type Run = serde_json::Map<String, Json>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    #[serde(rename = "format")]
    _format: u32,
    pub id: Spanned<String>,
    title: String,
    goal: String,
    minutes: Option<u32>,
    pub model: String,
    pub intro: Template,
    pub notes: Option<Template>,
    #[serde(default, rename = "let")]
    pub lets: BTreeMap<String, Formula>,
    #[serde(default, rename = "run")]
    pub runs: BTreeMap<Spanned<String>, Run>,
    pub predict: Question,
    #[serde(rename = "experiment")]
    pub experiments: Vec<Step>,
    #[serde(rename = "question")]
    pub questions: Vec<Question>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub text: Template,
    pub open: Option<Template>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub kind: QuestionKind,
    pub ask: Template,
    pub open: Option<Template>,
    #[serde(default)]
    pub hints: Vec<Template>,
    pub options: Option<Formula>,
    pub unit: Option<String>,
    pub answer: Option<Formula>,
    pub within: Option<Formula>,
    pub accept: Option<Formula>,
    pub why: Option<Template>,
    pub wrong: Option<Template>,
}

/// An option that is written out in the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listed {
    pub id: String,
    pub text: String,
    #[serde(default)]
    pub why: String,
}

pub struct Exercise {
    pub(super) source: Source,
    pub(super) script: Script,
}

impl Exercise {
    /// A fault is reported by `name` and line.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self> {
        let source = Source::new(name, bytes, MAX_TOML_BYTES)?;
        let mut script: Script = source.toml()?;
        script.predict.id = PREDICTION.into();
        let exercise = Self { source, script };
        check::exercise(&exercise)?;
        Ok(exercise)
    }

    pub fn outline(&self) -> Outline {
        let script = &self.script;
        let in_runs = script.runs.values().filter_map(|run| run.get("model")?.as_str());
        let in_addresses = self.addresses().flat_map(|open| open.get_ref().split(['?', '&']));
        let in_addresses = in_addresses.filter_map(|pair| pair.strip_prefix("model="));
        let others: BTreeSet<&str> = in_runs.chain(in_addresses).collect();
        let others = others.into_iter().filter(|id| *id != script.model && !id.contains('{'));
        // Neither comments nor the way in which the file was saved count as a change.
        let content: Json = toml::from_str(&self.source.text).unwrap_or_default();
        Outline {
            id: script.id.get_ref().clone(),
            title: script.title.clone(),
            goal: script.goal.clone(),
            minutes: script.minutes.unwrap_or(10),
            models: [&*script.model].into_iter().chain(others).map(String::from).collect(),
            edition: sha256(content.to_string().as_bytes())[..12].into(),
            questions: script.questions.iter().map(|it| (it.id.clone(), it.kind)).collect(),
        }
    }

    /// The ids of the glossary's terms that it links to.
    pub fn terms(&self) -> BTreeSet<String> {
        self.source.text.lines().flat_map(|line| prose::terms(line.trim_start())).collect()
    }

    /// The prediction, and then the questions.
    pub(super) fn questions(&self) -> impl Iterator<Item = &Question> {
        [&self.script.predict].into_iter().chain(&self.script.questions)
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = &Template> {
        let steps = self.script.experiments.iter().map(|step| &step.open);
        steps.chain(self.questions().map(|question| &question.open)).flatten()
    }

    /// Places a fault of the expression or template that starts at `at`.
    pub(super) fn misworded(&self, at: usize, error: &minijinja::Error) -> Error {
        // TOML drops the line break that follows three quotes.
        let skips = ["\"\"\"\n", "'''\n"].iter().any(|it| self.source.text[at..].starts_with(it));
        let line = self.source.line(at) + usize::from(skips) + error.line().unwrap_or(1).max(1) - 1;
        let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
        self.source.fault_on(line, format!("{}{detail}.", error.kind()))
    }
}

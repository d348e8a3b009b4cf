//! Setting an exercise for a student: its prose, its options and its addresses.

use minijinja::value::{Value, ValueKind};

use super::exercise::{Listed, Question, Template};
use super::functions::{Style, label, name};
use super::prose::{literal, render};
use super::scope::{Halt, Scope, Site};
use crate::schema::course::{Experiment, Paper, Posed, Prose};

const MAX_OPTIONS: usize = 200;

/// An option of a question.
pub(super) struct Offer {
    pub id: String,
    /// What `given` holds for a student who picks it.
    pub item: Value,
    /// Markdown.
    pub text: String,
    /// A template.
    pub why: String,
}

/// The items of a list, or else the value alone.
pub(super) fn items(value: &Value) -> Vec<Value> {
    match (value.kind(), value.try_iter()) {
        (ValueKind::Seq | ValueKind::Iterable, Ok(items)) => items.take(MAX_OPTIONS + 1).collect(),
        _ => vec![value.clone()],
    }
}

impl Scope<'_> {
    pub fn paper(&mut self) -> Result<Paper, Halt> {
        let script = &self.exercise.script;
        let mut experiments = Vec::new();
        for step in &script.experiments {
            let (text, open) = (self.prose(&step.text)?, self.address(&step.open)?);
            experiments.push(Experiment { text, open });
        }
        Ok(Paper {
            intro: self.prose(&script.intro)?,
            predict: self.pose(&script.predict)?,
            experiments,
            questions: script.questions.iter().map(|it| self.pose(it)).collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn markdown(
        &mut self,
        template: &Template,
        local: &[(&str, Value)],
    ) -> Result<String, Halt> {
        let site = Site { at: template.span().start, seed: "", local };
        self.text(site, Style::Prose, template.get_ref())
    }

    pub(super) fn prose(&mut self, template: &Template) -> Result<Prose, Halt> {
        self.markdown(template, &[]).map(render)
    }

    fn address(&mut self, open: &Option<Template>) -> Result<Option<String>, Halt> {
        let Some(open) = open else { return Ok(None) };
        let site = Site { at: open.span().start, seed: "", local: &[] };
        let address = self.text(site, Style::Address, open.get_ref())?;
        Ok(Some(address.split_once("#/").map_or(&*address, |(_, after)| after).trim().into()))
    }

    fn pose(&mut self, question: &Question) -> Result<Posed, Halt> {
        let options = self.offers(question)?.into_iter().map(|it| (it.id, render(it.text)));
        Ok(Posed {
            id: question.id.clone(),
            kind: question.kind,
            options: options.collect(),
            ask: self.prose(&question.ask)?,
            unit: question.unit.clone(),
            hints: question.hints.iter().map(|it| self.prose(it)).collect::<Result<_, _>>()?,
            open: self.address(&question.open)?,
        })
    }

    pub(super) fn offers(&mut self, question: &Question) -> Result<Vec<Offer>, Halt> {
        let Some(options) = &question.options else { return Ok(Vec::new()) };
        let site = Site { at: options.span().start, seed: &question.id, local: &[] };
        let mut offers: Vec<Offer> = Vec::new();
        for item in items(&self.formula(options, site.seed, &[])?) {
            let listed = serde_json::to_value(&item).and_then(serde_json::from_value);
            let offer = match listed.ok().filter(|_| item.kind() == ValueKind::Map) {
                Some(Listed { id, text, why }) => {
                    let text = self.text(site, Style::Prose, &text)?;
                    Offer { item: id.as_str().into(), id, text, why }
                }
                None => Offer {
                    id: name(&item),
                    text: literal(&label(&item)),
                    item,
                    why: String::new(),
                },
            };
            // A word can come twice in a text, and is one option.
            if offers.iter().all(|earlier| earlier.id != offer.id) {
                offers.push(offer);
            }
        }
        if !(2..=MAX_OPTIONS).contains(&offers.len()) {
            return Err(self.fault(site.at, "options must be a list of 2 to 200 different items."));
        }
        Ok(offers)
    }
}

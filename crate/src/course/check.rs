//! What can be found wrong with an exercise before anything is computed.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::exercise::{Exercise, Formula, Listed, Question, Run, Template};
use super::functions::{Style, environment};
use super::prose::is_id;
use super::scope::{BUILT_IN, is_template, request};
use crate::Result;
use crate::schema::course::{PREDICTION, QuestionKind};

const MAX_QUESTIONS: usize = 50;

struct Checker<'a> {
    exercise: &'a Exercise,
}

pub fn exercise(exercise: &Exercise) -> Result<()> {
    let (script, source) = (&exercise.script, &exercise.source);
    let checker = Checker { exercise };
    if !is_id(script.id.get_ref(), '-') {
        let message = "The id must be lower-case letters, digits and hyphens.";
        return Err(source.fault(script.id.span().start, message));
    }
    let lets = script.lets.iter().map(|(name, formula)| (name, formula.span().start));
    let runs = script.runs.keys().map(|name| (name.get_ref(), name.span().start));
    let mut taken = BTreeSet::from(BUILT_IN);
    for (name, at) in lets.chain(runs) {
        if !taken.insert(name) {
            return Err(source.fault(at, format!("The name {name} is taken. Choose another.")));
        }
    }
    for formula in script.lets.values() {
        checker.formula(formula, &["given"])?;
    }
    for (name, run) in &script.runs {
        checker.run(name.span().start, run)?;
    }
    let steps = script.experiments.iter().map(|step| &step.text);
    let shown = [&script.intro].into_iter().chain(&script.notes).chain(steps);
    shown.chain(exercise.addresses()).try_for_each(|text| checker.template(text, &[]))?;
    if script.experiments.iter().all(|step| step.open.is_none()) {
        let at = script.experiments.first().map_or(0, |step| step.text.span().start);
        return Err(source.fault(at, "No step opens the explorer. Give the first one an open."));
    }
    if let Some(extra) = script.questions.get(MAX_QUESTIONS) {
        return Err(source.fault(extra.ask.span().start, "An exercise has at most 50 questions."));
    }
    let mut ids = BTreeSet::new();
    for question in exercise.questions() {
        if !is_id(&question.id, '_') || !ids.insert(&question.id) {
            let message = "A question needs an id of its own, in lower-case letters, digits and _.";
            return Err(source.fault(question.ask.span().start, message));
        }
        checker.question(question)?;
    }
    Ok(())
}

impl Checker<'_> {
    fn is_run(&self, name: &str) -> bool {
        self.exercise.script.runs.contains_key(name)
    }

    /// Compiles `text`, and looks its names up. `local` ones exist only there.
    fn names(&self, at: usize, text: &str, is_prose: bool, local: &[&str]) -> Result<()> {
        let environment = environment(Style::Plain);
        let names = match is_prose {
            true => environment.template_from_str(text).map(|it| it.undeclared_variables(false)),
            false => environment.compile_expression(text).map(|it| it.undeclared_variables(false)),
        };
        let names = names.map_err(|error| self.exercise.misworded(at, &error))?;
        let is_known = |name: &str| {
            ["code", "manifest", "fields"].iter().chain(local).any(|known| *known == name)
                || self.exercise.script.lets.contains_key(name)
                || self.is_run(name)
                || environment.globals().any(|(known, _)| known == name)
        };
        match names.iter().filter(|name| !is_known(name)).min() {
            None => Ok(()),
            Some(name) => {
                let message = format!(
                    "Nothing is called {name} here. Define it under [let] or [run], or write '{name}' for the text."
                );
                let within = self.exercise.source.text[at..].find(name).filter(|_| is_prose);
                Err(self.exercise.source.fault(at + within.unwrap_or(0), message))
            }
        }
    }

    fn template(&self, template: &Template, local: &[&str]) -> Result<()> {
        self.names(template.span().start, template.get_ref(), true, local)
    }

    fn formula(&self, formula: &Formula, local: &[&str]) -> Result<()> {
        let (at, text) = (formula.span().start, formula.get_ref().as_str());
        text.map_or(Ok(()), |text| self.names(at, text, false, local))
    }

    fn run(&self, at: usize, run: &Run) -> Result<()> {
        let mut run = run.clone();
        let local = match run.remove("each") {
            Some(Json::String(each)) => {
                self.names(at, &each, false, &["given"]).map(|()| "item")?
            }
            Some(_) => "item",
            None => "given",
        };
        run.remove("model");
        let mut plain = Json::Object(run);
        self.strip(at, &mut plain, &["given", local])?;
        request(plain).map(drop).map_err(|message| self.exercise.source.fault(at, message))
    }

    /// Checks the templates within `value`, and takes them out. Gives false if it is one itself.
    fn strip(&self, at: usize, value: &mut Json, local: &[&str]) -> Result<bool> {
        let mut fault = Ok(true);
        let mut keep = |inner: &mut Json| {
            self.strip(at, inner, local).map_err(|error| fault = Err(error)).unwrap_or(false)
        };
        match value {
            Json::String(text) if is_template(text) => {
                return self.names(at, text, true, local).map(|()| false);
            }
            Json::Array(items) => items.retain_mut(keep),
            Json::Object(entries) => entries.retain(|_, inner| keep(inner)),
            _ => {}
        }
        fault
    }

    fn question(&self, question: &Question) -> Result<()> {
        use QuestionKind::{Changes, Choice, Number, Several, Written};
        let (kind, is_prediction) = (question.kind, question.id == PREDICTION);
        let fault =
            |message: String| self.exercise.source.fault(question.ask.span().start, message);
        let is_marked = kind != Written && !is_prediction;
        let has_options = matches!(kind, Choice | Several);
        let is_compared = kind == Number && question.answer.is_some() && question.accept.is_none();
        for (key, is_given, is_needed, is_allowed) in [
            ("options", question.options.is_some(), has_options, has_options),
            ("answer", question.answer.is_some(), is_marked, kind != Written),
            ("within", question.within.is_some(), is_compared, kind == Number),
            ("accept", question.accept.is_some(), kind == Changes, kind != Written),
            ("why", question.why.is_some(), !is_prediction, true),
        ] {
            if is_needed && !is_given || is_given && !is_allowed {
                let fit = if is_given { "cannot have" } else { "needs" };
                let kind = format!("{kind:?}").to_lowercase();
                return Err(fault(format!("A question of the kind {kind} {fit} the key {key}.")));
            }
        }
        if is_prediction && kind == Changes {
            return Err(fault(
                "A prediction comes before the explorer, so it has no changes.".into(),
            ));
        }
        [&question.ask]
            .into_iter()
            .chain(&question.hints)
            .try_for_each(|it| self.template(it, &[]))?;
        let after = ["given", "answer"];
        question.why.iter().chain(&question.wrong).try_for_each(|it| self.template(it, &after))?;
        for formula in question.within.iter().chain(&question.accept) {
            self.formula(formula, &after)?;
        }
        if let Some(options) = &question.options {
            self.options(options)?;
        }
        if let Some(answer) = &question.answer {
            self.formula(answer, &[])?;
            if kind == Number && !self.reaches_a_run(answer) {
                let message = "A number's answer must be computed from a run, not typed in.";
                return Err(self.exercise.source.fault(answer.span().start, message));
            }
        }
        Ok(())
    }

    fn options(&self, options: &Formula) -> Result<()> {
        let at = options.span().start;
        self.formula(options, &[])?;
        for option in options.get_ref().as_array().into_iter().flatten().filter(|it| it.is_object())
        {
            let listed: Listed = serde_json::from_value(option.clone()).map_err(|error| {
                self.exercise.source.fault(at, format!("In an option: {error}."))
            })?;
            self.names(at, &listed.text, true, &[])?;
            self.names(at, &listed.why, true, &["given", "answer"])?;
        }
        Ok(())
    }

    /// It goes by words, because MiniJinja does not list a name that is only sliced.
    fn reaches_a_run(&self, formula: &Formula) -> bool {
        let (mut seen, mut next) = (BTreeSet::new(), vec![formula]);
        while let Some(formula) = next.pop() {
            let text = formula.get_ref().as_str().unwrap_or_default();
            let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let unseen = words.filter(|word| seen.insert(*word));
            next.extend(unseen.filter_map(|word| self.exercise.script.lets.get(word)));
        }
        seen.iter().any(|name| self.is_run(name))
    }
}

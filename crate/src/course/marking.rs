//! Judging answers, and the key. Both read the same expressions, so they cannot disagree.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::value::Value;

use super::exercise::{Formula, Question};
use super::functions::{Style, name};
use super::prose::{literal, render};
use super::question::items;
use super::scope::{Halt, Scope, Site, to_json};
use crate::Error;
use crate::schema::course::{
    Answer, Answers, Attempt, Feedback, Grade, Key, PREDICTION, QuestionKind, Solution,
};
use crate::schema::{self, format_number};

impl Scope<'_> {
    /// Feedback on the answer given to the question `id`.
    pub fn mark(&mut self, id: &str) -> Result<Feedback, Halt> {
        let question = self.exercise.questions().find(|question| question.id == id);
        let Some((question, given)) = question.zip(self.answers.get(id).cloned()) else {
            return Err(Error::input(format!("There is no question {id} with an answer.")).into());
        };
        let right = match self.judge(question, &given) {
            Err(Halt::Refused(_, why)) if question.accept.is_some() => {
                return Ok(Feedback { right: Some(false), text: render(literal(&why)) });
            }
            other => other?,
        };
        let local = self.local(question)?;
        let mut paragraphs = Vec::new();
        for offer in self.offers(question)?.iter().filter(|it| picked(&given).contains(&it.id)) {
            let at = question.options.as_ref().map_or(0, |options| options.span().start);
            paragraphs.push(self.text(
                Site { at, seed: "", local: &local },
                Style::Prose,
                &offer.why,
            )?);
        }
        let is_open = right == Some(false) && id != PREDICTION;
        if let Some(text) = if is_open { &question.wrong } else { &question.why } {
            paragraphs.push(self.markdown(text, &local)?);
        }
        Ok(Feedback { right, text: render(paragraphs.join("\n\n")) })
    }

    /// It fails unless each of its answers is accepted.
    pub fn key(&mut self) -> Result<Key, Halt> {
        let (exercise, mut answers, mut solutions) = (self.exercise, Answers::new(), Vec::new());
        for question in exercise.questions() {
            let (answer, shown) = self.solve(question)?.unzip();
            answers.extend(answer.clone().map(|answer| (question.id.clone(), answer)));
            let (shown, why) = (render(shown.unwrap_or_default()), Default::default());
            solutions.push(Solution { id: question.id.clone(), answer, shown, why });
        }
        let mut solved = self.given(&answers);
        for (question, solution) in exercise.questions().zip(&mut solutions) {
            if let Some(answer) = &solution.answer
                && solved.judge(question, answer)? == Some(false)
            {
                let message = format!("accept refuses the answer {}.", solution.shown.markdown);
                return Err(self.fault(question.ask.span().start, message));
            }
            let local = solved.local(question)?;
            let why = question.why.as_ref().map(|why| solved.markdown(why, &local));
            solution.why = render(why.transpose()?.unwrap_or_default());
        }
        let notes = exercise.script.notes.as_ref().map(|notes| self.prose(notes));
        Ok(Key { notes: notes.transpose()?.unwrap_or_default(), solutions })
    }

    /// A mark for each first answer that is right, whatever the attempt says of itself.
    pub fn grade(&mut self, attempt: &Attempt) -> Result<Grade, Halt> {
        let firsts = attempt.replies.iter().map(|(id, reply)| (id.clone(), reply.first.clone()));
        let mut scope = self.given(&firsts.collect());
        let (mut marks, mut claimed) = (0, 0);
        for question in &self.exercise.script.questions {
            let Some(reply) = attempt.replies.get(&question.id) else { continue };
            let right = match scope.judge(question, &reply.first) {
                Err(Halt::Refused(..)) if question.accept.is_some() => false,
                other => other? == Some(true),
            };
            marks += usize::from(right);
            claimed += usize::from(reply.marked_right);
        }
        let (outline, mut remarks) = (self.exercise.outline(), Vec::new());
        if claimed > marks {
            remarks.push(format!("{}: it claims {claimed} and earns {marks}.", outline.id));
        }
        if attempt.edition != outline.edition {
            remarks.push(format!("{}: the exercise has changed since it was begun.", outline.id));
        }
        Ok(Grade { marks, remarks })
    }

    /// The value of `given`.
    pub(super) fn given_values(&mut self) -> Result<Value, Halt> {
        let mut values = BTreeMap::new();
        for question in self.exercise.questions() {
            let Some(answer) = self.answers.get(&question.id).cloned() else { continue };
            let offers = self.offers(question)?.into_iter();
            let mut chosen = offers.filter(|it| picked(&answer).contains(&it.id)).map(|it| it.item);
            let value = match (question.kind, &answer) {
                (QuestionKind::Choice, _) => chosen.next().unwrap_or_default(),
                (QuestionKind::Several, _) => chosen.collect(),
                (_, Answer::Number(number)) => Value::from_serialize(schema::Value::from(*number)),
                _ => Value::from_serialize(&answer),
            };
            values.insert(question.id.clone(), value);
        }
        Ok(values.into())
    }

    /// The name `answer`, where the question has one.
    fn local(&mut self, question: &Question) -> Result<Vec<(&'static str, Value)>, Halt> {
        let answer = question.answer.as_ref().map(|it| self.formula(it, &question.id, &[]));
        Ok(answer.transpose()?.map(|answer| ("answer", answer)).into_iter().collect())
    }

    fn number(&mut self, question: &Question, formula: &Formula) -> Result<f64, Halt> {
        let local = self.local(question)?;
        let number = to_json(&self.formula(formula, &question.id, &local)?).as_f64();
        number.ok_or_else(|| self.fault(formula.span().start, "This must be a finite number."))
    }

    /// The ids of the options that `answer` names.
    fn accepted(&mut self, question: &Question, answer: &Formula) -> Result<Vec<String>, Halt> {
        let ids = Vec::from_iter(items(&self.formula(answer, &question.id, &[])?).iter().map(name));
        let offers = self.offers(question)?;
        let message = match ids.iter().find(|id| offers.iter().all(|offer| offer.id != **id)) {
            Some(id) => format!("The answer {id} is not among the options."),
            None if ids.is_empty() => "No option is right.".into(),
            None => return Ok(ids),
        };
        Err(self.fault(answer.span().start, message))
    }

    fn judge(&mut self, question: &Question, given: &Answer) -> Result<Option<bool>, Halt> {
        let Some(answer) = &question.answer else { return Ok(None) };
        let offers = self.offers(question)?;
        let is_offered = picked(given).iter().all(|id| offers.iter().any(|offer| offer.id == *id));
        let fits = match (question.kind, given) {
            (QuestionKind::Choice, Answer::Text(_))
            | (QuestionKind::Several, Answer::Several(_)) => is_offered,
            (QuestionKind::Number, Answer::Number(_))
            | (QuestionKind::Changes, Answer::Changes(_)) => true,
            _ => false,
        };
        Ok(Some(match (&question.accept, &question.within, given) {
            _ if !fits => false,
            (Some(accept), ..) => {
                let local = self.local(question)?;
                self.formula(accept, &question.id, &local)?.is_true()
            }
            (_, Some(within), Answer::Number(number)) => {
                (number - self.number(question, answer)?).abs() <= self.number(question, within)?
            }
            (.., Answer::Text(id)) => self.accepted(question, answer)?.contains(id),
            _ => {
                BTreeSet::from_iter(&self.accepted(question, answer)?)
                    == BTreeSet::from_iter(picked(given))
            }
        }))
    }

    /// One right answer, and Markdown that says what is accepted.
    fn solve(&mut self, question: &Question) -> Result<Option<(Answer, String)>, Halt> {
        let Some(formula) = &question.answer else { return Ok(None) };
        let (answer, mut shown) = match question.kind {
            QuestionKind::Number => {
                let number = self.number(question, formula)?;
                let within = question.within.as_ref().map(|it| self.number(question, it));
                let within = within.transpose()?.map(|it| format!("± {}", format_number(it, 2)));
                let words = [Some(format_number(number, 4)), within, question.unit.clone()];
                let words: Vec<String> = words.into_iter().flatten().collect();
                (Answer::Number(number), literal(&words.join(" ")))
            }
            QuestionKind::Changes => {
                let json = to_json(&self.formula(formula, &question.id, &[])?);
                let changes: BTreeMap<String, schema::Value> = serde_json::from_value(json)
                    .map_err(|_| {
                        self.fault(formula.span().start, "This must be values by field.")
                    })?;
                let fields = serde_json::from_value::<Vec<schema::Field>>(self.show("fields")?);
                let shown = schema::course::changes_in_words(&fields.unwrap_or_default(), &changes);
                (Answer::Changes(changes), literal(&shown))
            }
            kind => {
                let (mut ids, offers) = (self.accepted(question, formula)?, self.offers(question)?);
                let texts = offers.iter().filter(|it| ids.contains(&it.id)).map(|it| &*it.text);
                let texts: Vec<&str> = texts.collect();
                match kind {
                    QuestionKind::Several => (Answer::Several(ids), texts.join(" *and* ")),
                    _ => (Answer::Text(ids.swap_remove(0)), texts.join(" *or* ")),
                }
            }
        };
        if question.accept.is_some() {
            shown += " (among others)";
        }
        Ok(Some((answer, shown)))
    }
}

/// The ids of the options that an answer picks.
fn picked(answer: &Answer) -> &[String] {
    match answer {
        Answer::Text(id) => std::slice::from_ref(id),
        Answer::Several(ids) => ids,
        Answer::Number(_) | Answer::Changes(_) => &[],
    }
}

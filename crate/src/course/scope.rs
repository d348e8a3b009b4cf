//! The names of one exercise for one student code. Each is computed when it is first read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use minijinja::value::{Object, Value};
use serde_json::Value as Json;

use super::exercise::{Exercise, Formula, Run};
use super::functions::{SEED, Style, environment};
use crate::model::sha256;
use crate::schema::course::{Answers, Known, Need};
use crate::schema::{Request, folded};
use crate::{Error, Result};

pub const BUILT_IN: [&str; 6] = ["code", "manifest", "fields", "given", "answer", "item"];
const MAX_RUNS: usize = 200;
/// How many names can wait on one another.
const MAX_DEPTH: usize = 40;

/// Values that stand in for names, so that an author can try every case.
pub type Draws = BTreeMap<String, Json>;

/// Why a task stopped.
#[derive(Debug)]
pub enum Halt {
    Needs(Vec<Need>),
    /// The engine will not take a request. That can be a student's doing: the text is for them.
    Refused(Error, String),
    Fault(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl Halt {
    pub fn needs(self) -> Result<Vec<Need>> {
        match self {
            Self::Needs(needs) => Ok(needs),
            Self::Refused(error, _) | Self::Fault(error) => Err(error),
        }
    }
}

/// What an expression can read. It notes the names that it was asked for and lacks.
#[derive(Debug)]
struct Context {
    values: BTreeMap<String, Value>,
    lacked: Mutex<Vec<String>>,
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?;
        let value = self.values.get(name).cloned();
        if value.is_none() {
            self.lacked.lock().ok()?.push(name.into());
        }
        value
    }
}

/// Where an expression stands, what seeds its draws, and the names that exist only there.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub at: usize,
    pub seed: &'a str,
    pub local: &'a [(&'a str, Value)],
}

pub struct Scope<'a> {
    pub(super) exercise: &'a Exercise,
    pub(super) answers: Answers,
    code: String,
    known: &'a Known,
    draws: &'a Draws,
    values: BTreeMap<String, Value>,
    waiting: Vec<String>,
    asked: BTreeSet<String>,
}

pub fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

pub fn request(json: Json) -> Result<Request, String> {
    serde_json::from_value(json).map_err(|error| format!("This is not a request: {error}."))
}

/// Arithmetic makes 8.0 of 8, and a request takes only the second as a count.
pub fn to_json(value: &Value) -> Json {
    match serde_json::to_value(value).unwrap_or_default() {
        Json::Number(number) => match number.as_f64() {
            Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
            _ => number.into(),
        },
        other => other,
    }
}

impl<'a> Scope<'a> {
    pub fn new(exercise: &'a Exercise, code: &str, known: &'a Known, draws: &'a Draws) -> Self {
        let code = folded(code);
        let drawn = draws.iter().map(|(name, value)| (name.clone(), Value::from_serialize(value)));
        let values = drawn.chain([("code".into(), code.as_str().into())]).collect();
        let (answers, waiting, asked) = Default::default();
        Self { exercise, answers, code, known, draws, values, waiting, asked }
    }

    /// A fresh scope in which the student has given `answers`.
    pub fn given(&self, answers: &Answers) -> Self {
        let fresh = Self::new(self.exercise, &self.code, self.known, self.draws);
        Self { answers: answers.clone(), ..fresh }
    }

    /// The value of any expression, for an author who is trying the exercise out.
    pub fn show(&mut self, expression: &str) -> Result<Json, Halt> {
        Ok(to_json(&self.expression(Site { at: 0, seed: "", local: &[] }, expression)?))
    }

    pub(super) fn fault(&self, at: usize, message: impl ToString) -> Halt {
        self.exercise.source.fault(at, message).into()
    }

    pub(super) fn formula(
        &mut self,
        formula: &Formula,
        seed: &str,
        local: &[(&str, Value)],
    ) -> Result<Value, Halt> {
        self.value(Site { at: formula.span().start, seed, local }, formula.get_ref())
    }

    fn value(&mut self, site: Site, formula: &Json) -> Result<Value, Halt> {
        match formula {
            Json::String(expression) => self.expression(site, expression),
            literal => Ok(Value::from_serialize(literal)),
        }
    }

    fn expression(&mut self, site: Site, text: &str) -> Result<Value, Halt> {
        let environment = environment(Style::Plain);
        let value =
            self.evaluate(site, |names| environment.compile_expression(text)?.eval(names))?;
        if value.is_undefined() {
            let message = format!("{} has no value. Check its keys and indices.", text.trim());
            return Err(self.fault(site.at, message));
        }
        Ok(value)
    }

    pub(super) fn text(&mut self, site: Site, style: Style, text: &str) -> Result<String, Halt> {
        let environment = environment(style);
        self.evaluate(site, |names| environment.render_str(text, names))
    }

    /// Tries `attempt` until it asks for no name that is yet to be computed.
    fn evaluate<T>(
        &mut self,
        site: Site,
        attempt: impl Fn(Value) -> Result<T, minijinja::Error>,
    ) -> Result<T, Halt> {
        let seed = format!("{}\n{}\n{}", self.code, self.exercise.script.id.get_ref(), site.seed);
        loop {
            let mut values = self.values.clone();
            values.extend(site.local.iter().map(|(name, value)| (name.to_string(), value.clone())));
            values.insert(SEED.into(), seed.as_str().into());
            let context = Arc::new(Context { values, lacked: Mutex::default() });
            let outcome = attempt(Value::from_dyn_object(context.clone()));
            let lacked = context.lacked.lock().map_err(Error::internal)?.clone();
            match lacked.into_iter().find(|name| self.defines(name)) {
                Some(name) => self.compute(site.at, name)?,
                None => return Ok(outcome.map_err(|it| self.exercise.misworded(site.at, &it))?),
            }
        }
    }

    fn defines(&self, name: &str) -> bool {
        let script = &self.exercise.script;
        ["manifest", "fields", "given"].contains(&name)
            || script.lets.contains_key(name)
            || script.runs.contains_key(name)
    }

    /// `at` is where the name was read.
    fn compute(&mut self, at: usize, name: String) -> Result<(), Halt> {
        if self.waiting.contains(&name) || self.waiting.len() >= MAX_DEPTH {
            let chain = format!("{} → {name}", self.waiting.join(" → "));
            return Err(self.fault(at, format!("These names wait on one another: {chain}.")));
        }
        self.waiting.push(name.clone());
        let script = &self.exercise.script;
        let value = match (script.lets.get(&name), script.runs.get_key_value(&*name), &*name) {
            (Some(formula), ..) => self.formula(formula, &name, &[]),
            (_, Some((key, run)), _) => {
                self.run(Site { at: key.span().start, seed: &name, local: &[] }, run)
            }
            (.., "given") => self.given_values(),
            (.., "fields") => {
                self.expression(Site { at, seed: "", local: &[] }, "manifest.input.table.fields")
            }
            _ => (self.recall(at, vec![need(script.model.clone(), None)]))
                .map(|manifests| Value::from_serialize(&manifests[0])),
        };
        self.waiting.pop();
        self.values.insert(name, value?);
        Ok(())
    }

    fn run(&mut self, site: Site, run: &Run) -> Result<Value, Halt> {
        let mut run = run.clone();
        let each = run.remove("each").map(|each| self.value(site, &each)).transpose()?;
        let items: Vec<Value> = match &each {
            Some(each) => {
                let items =
                    each.try_iter().map_err(|_| self.fault(site.at, "each must be a list."));
                items?.take(MAX_RUNS + 1).collect()
            }
            None => vec![Value::UNDEFINED],
        };
        let mut needs = Vec::new();
        for item in items {
            let site = Site { local: &[("item", item)], ..site };
            let mut json = self.fill(site, &Json::Object(run.clone()))?;
            let model = json.as_object_mut().and_then(|keys| keys.remove("model"));
            let model =
                model.as_ref().and_then(Json::as_str).unwrap_or(&self.exercise.script.model);
            let request = request(json).map_err(|why| {
                let advice = "That value cannot be used here.".into();
                Halt::Refused(self.exercise.source.fault(site.at, why), advice)
            })?;
            needs.push(need(model.into(), Some(request)));
        }
        let result = |mut record: Json| {
            let mut result = record["result"].take();
            for key in ["request", "provenance"] {
                result[key] = record[key].take();
            }
            Value::from_serialize(result)
        };
        let mut results = self.recall(site.at, needs)?.into_iter().map(result);
        Ok(if each.is_some() { results.collect() } else { results.next().unwrap_or_default() })
    }

    /// Replaces the templates within `json`. One that is a single expression keeps its type.
    fn fill(&mut self, site: Site, json: &Json) -> Result<Json, Halt> {
        Ok(match json {
            Json::String(text) if is_template(text) => {
                let inner = text.trim().strip_prefix("{{").and_then(|it| it.strip_suffix("}}"));
                match inner.filter(|inner| !is_template(inner)) {
                    Some(expression) => to_json(&self.expression(site, expression)?),
                    None => self.text(site, Style::Plain, text)?.into(),
                }
            }
            Json::Array(items) => {
                items.iter().map(|item| self.fill(site, item)).collect::<Result<_, _>>()?
            }
            Json::Object(entries) => (entries.iter())
                .map(|(key, value)| Ok((key.clone(), self.fill(site, value)?)))
                .collect::<Result<_, Halt>>()?,
            other => other.clone(),
        })
    }

    fn recall(&mut self, at: usize, mut needs: Vec<Need>) -> Result<Vec<Json>, Halt> {
        self.asked.extend(needs.iter().map(|need| need.key.clone()));
        if self.asked.len().max(needs.len()) > MAX_RUNS {
            return Err(self.fault(at, "An exercise makes at most 200 runs."));
        }
        if needs.iter().any(|need| !self.known.contains_key(&need.key)) {
            needs.retain(|need| !self.known.contains_key(&need.key));
            return Err(Halt::Needs(needs));
        }
        let read = |need: &Need| match &self.known[&need.key] {
            Ok(json) => Ok(serde_json::from_str(json).map_err(Error::internal)?),
            Err(why) => Err(Halt::Refused(self.exercise.source.fault(at, why), why.clone())),
        };
        needs.iter().map(read).collect()
    }
}

fn need(model: String, request: Option<Request>) -> Need {
    let key = sha256(&serde_json::to_vec(&(&model, &request)).expect("a request is JSON"));
    Need { key, model, request }
}

//! Running an attribution method inside an analysis. Whatever the method, it gives one value for
//! each field, each word, or each square of a grid over the image, so that methods can be compared.

use std::rc::Rc;

use rand::Rng;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::{Bench, Specimen};
use crate::agreement::{GRID, Opinion, pooled};
use crate::graph::Graph;
use crate::job::{Estimate, Json, Run, Stream};
use crate::method::{Context, Method, Needs, find_method};
use crate::model::Model;
use crate::schema::{Extent, InputKind, MethodUse, Options, Settings, Value, Workings};
use crate::subject::{Background, Case, Objective, Subject};
use crate::table::Table;
use crate::{Error, Result};

/// A method and how to run it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub method: String,
    pub name: String,
    settings: Json<Settings>,
    budget: Option<usize>,
    repeat: u32,
    background: Option<Table>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Attribution {
    pub values: Vec<f64>,
    /// Standard errors; empty for a method that does not sample.
    pub errors: Vec<f64>,
    pub signed: bool,
    pub reference: Option<String>,
    /// Given by additive methods alone.
    pub reference_score: Option<f64>,
    pub samples: Option<usize>,
    /// LIME's weighted R².
    pub fit: Option<f64>,
}

impl Attribution {
    pub fn opinion(&self) -> Opinion<'_> {
        Opinion { values: &self.values, errors: &self.errors, signed: self.signed }
    }

    /// The floor that a method must beat: independent normal values.
    pub fn random(parts: usize, random: &mut Stream) -> Self {
        let values = random.sample_iter(StandardNormal).take(parts).collect();
        Self { values, signed: true, ..Self::default() }
    }
}

/// The settings that cut a case into the parts that all methods share.
pub(super) fn common_parts(kind: InputKind) -> Settings {
    let grid = [("segmentation", "grid".into()), ("regions", ((GRID * GRID) as f64).into())];
    let grid = grid.into_iter().filter(|_| kind == InputKind::Image);
    grid.map(|(key, value): (&str, Value)| (key.into(), value)).collect()
}

impl Recipe {
    /// With a budget that suits hundreds of cases. The errors that it leaves are reported.
    pub fn new(model: &Model, id: &str) -> Result<Self> {
        let method = find_method(model, Some(id))?;
        let (described, kind) = ((method.settings)(model), model.kind());
        let mut settings = common_parts(kind);
        settings.retain(|key, _| described.iter().any(|setting| setting.key == *key));
        let (parts, is_table) = (model.fields().len().max(GRID * GRID), kind == InputKind::Table);
        let budget = match id {
            "lime" if is_table => Some((10 * parts).max(2000)),
            "lime" => Some(256),
            "permutation-shap" if is_table => Some(4 * model.fields().len().saturating_sub(1)),
            "gradient-shap" | "smoothgrad" => Some(if is_table { 256 } else { 32 }),
            "rise" => Some(512),
            _ => None,
        };
        if matches!(id, "ig" | "expected-ig") {
            settings.insert("precision".into(), if is_table { 0.005 } else { 0.02 }.into());
        }
        let (method, name, settings) = (id.into(), method.about.name.into(), Json(settings));
        let budget = budget.filter(|&budget| budget > 1);
        Ok(Self { method, name, settings, budget, repeat: 0, background: None })
    }

    /// The quickest way to this model's Shapley values.
    pub fn shapley(model: &Model) -> Result<Self> {
        Self::new(model, "tree-shap").or_else(|_| Self::new(model, "permutation-shap"))
    }

    /// With the budget and the precision that `explain` gives the method.
    pub fn unhurried(mut self) -> Self {
        self.settings.0.remove("precision");
        Self { budget: None, ..self }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings.0.insert(key.into(), value.into());
        self
    }

    pub fn budget(self, budget: usize) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Each number gives other random draws. The first run is repeat 0.
    pub fn repeat(self, repeat: usize) -> Self {
        Self { repeat: repeat as u32, ..self }
    }

    pub fn against(self, background: Table) -> Self {
        Self { background: Some(background), ..self }
    }

    fn options(&self, model: &Model) -> Result<(&'static Method, Options)> {
        let method = find_method(model, Some(&self.method))?;
        Ok((method, Options::check(&self.method, &(method.settings)(model), &self.settings.0)?))
    }

    /// How it was run, for the study. `found` are its attributions.
    pub fn used<'a>(
        &self,
        model: &Model,
        found: impl IntoIterator<Item = &'a Attribution>,
    ) -> MethodUse {
        let found: Vec<&Attribution> = found.into_iter().collect();
        let (method, options) = self.options(model).ok().unzip();
        let total: Option<usize> = found.iter().map(|found| found.samples).sum();
        let unit = method.and_then(|method| method.about.budget).map_or("scores", |it| it.0);
        let samples = total.and_then(|total| total.checked_div(found.len()));
        MethodUse {
            id: self.method.clone(),
            name: self.name.clone(),
            reference: found.first().and_then(|found| found.reference.clone()),
            samples: samples.map(|count| Extent { count, unit: unit.into() }),
            settings: options.unwrap_or_default().0,
        }
    }
}

/// A recipe that is ready for many cases.
pub struct Explainer<'a> {
    bench: &'a Bench<'a>,
    recipe: &'a Recipe,
    method: &'static Method,
    options: Options,
    background: Option<Rc<Background>>,
    /// The model's own, unless it is replaced by one of the same shape.
    pub graph: &'a Graph,
}

impl<'a> Bench<'a> {
    pub fn explainer(&'a self, recipe: &'a Recipe) -> Result<Explainer<'a>> {
        let (method, mut options) = recipe.options(self.model)?;
        // A gradient method then adds up each sample by region, which keeps its errors right.
        if method.needs == Needs::Gradient {
            options.0.extend(common_parts(self.model.kind()));
        }
        let encode = |rows: &Table| Rc::new(Background::new(self.model.fields(), rows.clone()));
        let background = recipe.background.as_ref().map(encode).or(self.encoded_background.clone());
        Ok(Explainer { bench: self, recipe, method, options, background, graph: &self.model.graph })
    }

    pub async fn explain(&self, recipe: &Recipe, specimen: &Specimen) -> Result<Attribution> {
        self.explainer(recipe)?.explain(specimen).await
    }
}

impl Explainer<'_> {
    pub fn case(&self, specimen: &Specimen) -> Result<Case> {
        self.bench.case_against(specimen, self.background.clone())
    }

    pub async fn explain(&self, specimen: &Specimen) -> Result<Attribution> {
        let objective = self.bench.objective_of(specimen).await?;
        self.explain_case(self.case(specimen)?, objective, specimen.seed).await
    }

    pub async fn explain_case(
        &self,
        case: Case,
        objective: Objective,
        seed: u32,
    ) -> Result<Attribution> {
        let (options, run) = (&self.options, &Run::alone());
        let mut subject = Subject::new(self.bench.model, case, Some(objective), options)?;
        subject.network.graph = self.graph;
        let subject = &subject;
        // An odd multiplier keeps the repeats of neighbouring seeds apart.
        let seed = seed.wrapping_add(self.recipe.repeat.wrapping_mul(0x9e37_79b9));
        let (budget, report) = (self.recipe.budget, &|_, _, _: &dyn Fn() -> _| ());
        let context = Context { subject, options, budget, seed, run, report };
        let estimate = (self.method.explain)(&context).await?;
        let Estimate { mut values, mut errors, neutral, .. } = estimate;
        if !values.iter().chain(&errors).all(|value| value.is_finite()) {
            return Err(Error::input("The attributions overflow on a case. Check its values."));
        }
        let pixels = subject.plane().filter(|_| options.whole("regions").is_none());
        if let Some((size, image)) = estimate.grid.or(pixels).zip(subject.plane()) {
            values.iter_mut().for_each(|value| *value -= neutral);
            // Neighbouring pixels err together, so their errors add.
            (values, errors) = (pooled(&values, size, image), pooled(&errors, size, image));
        }
        let fit = match &estimate.workings {
            Some(Workings::Surrogate(surrogate)) => Some(surrogate.fit),
            _ => None,
        };
        let Estimate { reference, reference_score, samples, measure, .. } = estimate;
        let signed = measure.is_none_or(|(_, signed)| signed);
        Ok(Attribution { values, errors, signed, reference, reference_score, samples, fit })
    }
}

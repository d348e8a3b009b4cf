//! From a network's outputs to the one number that is explained.

use serde::{Deserialize, Serialize};

use crate::kernel::norm::{logarithmic_means, softmax_backward};
use crate::model::Model;
use crate::schema::{ClassProbability, OutputSpec, Scale, Value};
use crate::{Error, Result};

/// A class and a scale. `outputs` below are always those of one case.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Objective {
    pub target: usize,
    pub scale: Scale,
    offset: f64,
}

/// One logit per class.
fn logits(outputs: &[f32], offset: f64) -> Vec<f64> {
    let implied = (outputs.len() == 1).then_some(0.0);
    let mut logits: Vec<f64> =
        implied.into_iter().chain(outputs.iter().map(|&z| z.into())).collect();
    *logits.last_mut().expect("a network has an output") += offset;
    logits
}

fn probabilities(outputs: &[f32], offset: f64) -> Vec<f64> {
    let logits = logits(outputs, offset);
    let peak = logits.iter().copied().fold(f64::MIN, f64::max);
    let total: f64 = logits.iter().map(|logit| (logit - peak).exp()).sum();
    logits.iter().map(|logit| (logit - peak).exp() / total).collect()
}

/// The five likeliest classes, likeliest first.
pub fn likeliest(spec: &OutputSpec, outputs: &[f32]) -> Vec<ClassProbability> {
    let mut ranked: Vec<_> =
        spec.classes.iter().zip(probabilities(outputs, spec.logit_offset)).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let named =
        |(name, probability): (&String, f64)| ClassProbability { name: name.clone(), probability };
    ranked.into_iter().take(5).map(named).collect()
}

impl Objective {
    /// Without a `target`: the adverse class, else class 1 of two, else the class predicted by
    /// `outputs`. None for an encoder without a classifier.
    pub fn choose(
        model: &Model,
        target: Option<&Value>,
        scale: Scale,
        outputs: &[f32],
    ) -> Result<Option<Self>> {
        let spec = &model.manifest.output;
        let classes = &spec.classes;
        if classes.is_empty() {
            return Ok(None);
        }
        let named = |name: &str| {
            let exact = classes.iter().position(|class| class == name);
            exact.or_else(|| classes.iter().position(|class| class.eq_ignore_ascii_case(name)))
        };
        let target = match target {
            Some(target) => {
                let text = target.to_string();
                let index = text.parse().ok().filter(|&index: &usize| index < classes.len());
                // Text is first a name, since classes can be called "1" and "2".
                let by_name = named(&text);
                let found = if matches!(target, Value::Text(_)) {
                    by_name.or(index)
                } else {
                    index.or(by_name)
                };
                found.ok_or_else(|| {
                    Error::input(format!(
                        "The model has no class \"{target}\". Give an index from 0 to {}, or a name \
                         such as {}.",
                        classes.len() - 1,
                        classes[..2].join(" or ")
                    ))
                })?
            }
            None => match &spec.adverse {
                Some(adverse) => named(adverse).expect("checked on loading"),
                None if classes.len() == 2 => 1,
                None => {
                    let logits = logits(outputs, spec.logit_offset);
                    (0..logits.len())
                        .rev()
                        .max_by(|&a, &b| logits[a].total_cmp(&logits[b]))
                        .unwrap_or(0)
                }
            },
        };
        Ok(Some(Self { target, scale, offset: spec.logit_offset }))
    }

    pub fn class(self, model: &Model) -> &str {
        &model.manifest.output.classes[self.target]
    }

    /// As a request names it: by name, unless an earlier class has the same one.
    pub fn as_target(self, model: &Model) -> Value {
        let name = self.class(model);
        let taken = model.manifest.output.classes[..self.target].iter().any(|class| class == name);
        if taken { Value::Number(self.target as f64) } else { name.into() }
    }

    /// Such as "log-odds of default".
    pub fn describe(self, model: &Model) -> String {
        let unit = match self.scale {
            Scale::Logit if model.manifest.output.classes.len() == 2 => "log-odds of",
            Scale::Logit => "logit of",
            Scale::Probability => "probability of",
            Scale::Raw => "raw output for",
        };
        format!("{unit} {}", self.class(model))
    }

    pub fn on(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// +1 where the target is the second of two classes, else −1.
    fn side(self) -> f64 {
        if self.target == 1 { 1.0 } else { -1.0 }
    }

    pub fn score(self, outputs: &[f32]) -> f64 {
        let log_odds = |second: f32, first: f32| {
            self.side() * (f64::from(second) - f64::from(first) + self.offset)
        };
        match (self.scale, outputs) {
            (Scale::Raw, &[only]) => self.side() * f64::from(only),
            (Scale::Raw, _) => outputs[self.target].into(),
            (Scale::Logit, &[only]) => log_odds(only, 0.0),
            (Scale::Logit, &[first, second]) => log_odds(second, first),
            (Scale::Logit, _) => logits(outputs, self.offset)[self.target],
            (Scale::Probability, [_] | [_, _]) => {
                (1.0 + (-self.on(Scale::Logit).score(outputs)).exp()).recip()
            }
            (Scale::Probability, _) => probabilities(outputs, self.offset)[self.target],
        }
    }

    /// What starts a backward pass: the score's multipliers between `outputs` and `other`, which
    /// are its gradient when the two are the same.
    pub fn seed(self, outputs: &[f32], other: &[f32]) -> Vec<f32> {
        let classes = outputs.len().max(2);
        // A softmax ignores a constant, and this form stays precise when the probability is near 1.
        let against_rest = || (0..classes).map(|class| -f32::from(class != self.target));
        let mut seed: Vec<f32> = match self.scale {
            Scale::Probability => {
                let narrow =
                    |of| logits(of, self.offset).iter().map(|&z| z as f32).collect::<Vec<_>>();
                let means = logarithmic_means(&narrow(outputs), &narrow(other), classes);
                softmax_backward(&against_rest().collect::<Vec<_>>(), &means, classes)
            }
            Scale::Raw if outputs.len() > 1 => against_rest().map(|value| value + 1.0).collect(),
            _ if classes == 2 => vec![-self.side() as f32, self.side() as f32],
            _ => against_rest().map(|value| value + 1.0).collect(),
        };
        seed.split_off(classes - outputs.len())
    }
}

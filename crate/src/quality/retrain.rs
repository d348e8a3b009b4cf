//! Training the model's network afresh on the request's rows, with some of their values hidden.

use std::ops::ControlFlow;

use candle_core::{Device, Tensor};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::{Bench, Chore, Inquiry, NO_OUTCOMES};
use crate::graph::Op;
use crate::job::stream;
use crate::model::Model;
use crate::model::train::{Activation, Examples, Mlp, Schedule, fit, predict};
use crate::schema::{Layer, Network};
use crate::table::{Table, encode, field_width, width};
use crate::{Error, Result};

const FEWEST_OF_AN_OUTCOME: usize = 20;
const MOST_WEIGHTS: f64 = 1e6;
/// One fitted row in so many, of each outcome, only decides when training stops.
const WATCHED: usize = 8;

/// The model's own shape, where [`Mlp`] can take it.
fn architecture(model: &Model) -> Option<Mlp> {
    let Network::Layers(layers) = &model.manifest.network else { return None };
    let dense = model.graph.nodes.iter().filter(|node| matches!(node.op, Op::Dense(_)));
    let mut hidden: Vec<usize> = dense.filter_map(|node| node.shape.last().copied()).collect();
    hidden.pop();
    let activation =
        if layers.contains(&Layer::Relu) { Activation::Relu } else { Activation::Gelu };
    let network = Mlp { inputs: width(model.fields()), hidden, activation };
    let kinds = |layers: &[Layer]| layers.iter().map(std::mem::discriminant).collect::<Vec<_>>();
    let fits = network.inputs > 0 && model.manifest.output.classes.len() == 2;
    (fits && kinds(&network.layers()) == kinds(layers) && model.graph.cost() <= MOST_WEIGHTS)
        .then_some(network)
}

pub fn obstacle(model: &Model) -> Option<String> {
    architecture(model).is_none().then(|| {
        "It retrains the model, and Rushlight trains only plain ReLU or GELU networks of up to a \
         million weights, on tables with two outcomes."
            .into()
    })
}

/// Up to `most` rows with a known outcome, counted from 0: seven tenths to fit, and the rest to
/// test. Both have the same share of each outcome.
pub fn split(inquiry: &Inquiry, most: usize) -> Result<[Vec<usize>; 2]> {
    let outcomes = inquiry.outcomes.as_ref().ok_or_else(|| Error::input(NO_OUTCOMES))?;
    let mut rows: Vec<usize> = (0..outcomes.len()).filter(|&row| !outcomes[row].is_nan()).collect();
    rows.shuffle(&mut stream(inquiry.request.seed, 0));
    let (mut parts, mut seen) = ([Vec::new(), Vec::new()], [0; 2]);
    for row in rows.into_iter().take(most) {
        let seen = &mut seen[outcomes[row] as usize];
        parts[usize::from(matches!(*seen % 10, 1 | 4 | 7))].push(row);
        *seen += 1;
    }
    if seen.iter().any(|&count| count < FEWEST_OF_AN_OUTCOME) {
        return Err(Error::input(format!(
            "Retraining needs {FEWEST_OF_AN_OUTCOME} rows or more of each outcome, and has {} and \
             {}. Give more rows.",
            seen[1], seen[0]
        )));
    }
    Ok(parts)
}

/// Its output is the new network's log-odds for each of `tested`.
#[derive(Serialize, Deserialize)]
pub struct Retrain {
    pub fitted: Table,
    /// Of the fitted rows.
    pub outcomes: Vec<bool>,
    pub tested: Table,
    /// For each cell of `fitted` and then of `tested`, whether its inputs take their mean.
    pub hidden: Vec<bool>,
    pub seed: u32,
}

impl Retrain {
    fn inputs(&self, model: &Model) -> Vec<f32> {
        let (fields, mut inputs) = (model.fields(), Vec::new());
        let rows = self.fitted.rows().chain(self.tested.rows());
        rows.for_each(|row| encode(fields, row, &mut inputs));
        let owners = fields.iter().enumerate();
        let owners = owners.flat_map(|(at, field)| std::iter::repeat_n(at, field_width(field)));
        let (width, fitted) = (width(fields), self.fitted.len());
        for (input, field) in owners.enumerate() {
            let known = inputs[input..].iter().step_by(width).take(fitted);
            let mean = (known.map(|&value| f64::from(value)).sum::<f64>() / fitted as f64) as f32;
            let hidden = self.hidden[field..].iter().step_by(fields.len());
            let values = inputs[input..].iter_mut().step_by(width).zip(hidden);
            values.filter(|(_, hidden)| **hidden).for_each(|(value, _)| *value = mean);
        }
        inputs
    }
}

impl Chore for Retrain {
    type Output = Vec<f64>;

    async fn work(self, bench: &Bench<'_>) -> Result<Vec<f64>> {
        let network = architecture(bench.model)
            .ok_or_else(|| Error::unsupported(obstacle(bench.model).unwrap_or_default()))?;
        let mut inputs = self.inputs(bench.model);
        let tested = inputs.split_off(self.fitted.len() * network.inputs);
        let tested = Tensor::from_vec(tested, (self.tested.len(), ()), &Device::Cpu)?;
        let mut seen = [0; 2];
        let (watched, known): (Vec<u32>, Vec<u32>) =
            (0..self.fitted.len() as u32).partition(|&row| {
                let seen = &mut seen[usize::from(self.outcomes[row as usize])];
                *seen += 1;
                *seen % WATCHED == 1
            });
        let all = Examples::new(inputs, self.outcomes)?;
        let schedule = Schedule::for_rows(known.len(), self.seed);
        let (known, watched) = (all.select(&known)?, all.select(&watched)?);
        let go_on = |_| ControlFlow::Continue(());
        predict(&network, &fit(&network, &known, Some(&watched), &schedule, go_on)?, &tested, 1024)
    }
}

//! Each method keeps the axioms that it claims, on seeded random networks.

use image::{ImageFormat, RgbImage};
use rand::Rng;
use rushlight::job::{Stream, stream};
use rushlight::method::{METHODS, Needs};
use rushlight::schema::{About, Axiom, Explanation, InputKind, Tables};
use serde_json::json;

use crate::support::{Net, Unit, against, draws, explain, saved, values};

const FIELDS: usize = 12;
/// An image of this side has as many inputs as a row has fields.
const SIDE: u32 = 2;
const NETWORKS: u64 = 6;

struct Trial {
    about: About,
    net: Net,
    case: Vec<f32>,
    background: Vec<Vec<f32>>,
    random: Stream,
}

impl Trial {
    fn explain(&self, net: &Net) -> Explanation {
        let samples = self
            .about
            .budget
            .map(|(.., most)| most.min(if self.about.id.ends_with("ig") { 256 } else { 1024 }));
        let mut request = json!({"method": self.about.id, "samples": samples, "scale": "logit"});
        if self.about.inputs.contains(&InputKind::Table) {
            return explain(&net.on_tables(), request, &against(&self.case, &self.background));
        }
        let pixels = self.case.iter().map(|value| (value * 127.0 + 128.0) as u8).collect();
        request["input"] = json!({"image": saved(RgbImage::from_raw(SIDE, SIDE, pixels).unwrap(), ImageFormat::Png)});
        explain(&net.on_images(SIDE), request, &Tables::default())
    }

    fn values(&self, net: &Net) -> Vec<(f64, f64)> {
        values(&self.explain(net))
    }

    /// `error` is the standard error of `gap`.
    #[track_caller]
    fn assert_zero(&self, gap: f64, error: f64) {
        assert!(gap.abs() <= 1e-4 + 4.0 * error, "{}: {gap} ± {error}", self.about.id);
    }
}

/// Tree SHAP needs trees. tests/onnx holds it equal to exact Shapley values.
fn for_each_claim(axiom: Axiom, activations: &[&'static str], check: impl Fn(Trial)) {
    let claimants = METHODS
        .iter()
        .filter(|method| method.about.axioms.contains(&axiom) && method.needs != Needs::Trees);
    assert!(claimants.clone().count() >= 7);
    for (method, index) in
        claimants.flat_map(|method| (0..NETWORKS).map(move |index| (method, index)))
    {
        let mut random = stream(7, index);
        let net = Net::random(&mut random, FIELDS, activations[index as usize % activations.len()]);
        let case = draws(&mut random, FIELDS);
        let background = (0..8).map(|_| draws(&mut random, FIELDS)).collect();
        check(Trial { about: method.about, net, case, background, random });
    }
}

const SMOOTH: &[&str] = &["gelu", "tanh", "sigmoid"];
const ANY: &[&str] = &["gelu", "tanh", "relu"];

#[test]
fn completeness() {
    for_each_claim(Axiom::Completeness, SMOOTH, |trial| {
        let found = trial.explain(&trial.net);
        let sum: f64 = values(&found).iter().map(|part| part.0).sum();
        let gap = found.score.unwrap() - found.reference_score.unwrap() - sum;
        assert!((gap - found.residual.unwrap()).abs() < 1e-12);
        // GradientSHAP adds up in the limit. The others do so in every run.
        let errors = values(&found).iter().map(|part| part.1).sum();
        trial.assert_zero(gap, if trial.about.id == "gradient-shap" { errors } else { 0.0 });
    });
}

/// The field is far out on the flat of every unit, where the gradient says nothing.
#[test]
fn sensitivity() {
    for_each_claim(Axiom::Sensitivity, &["tanh", "sigmoid"], |mut trial| {
        let field = trial.random.random_range(0..FIELDS);
        trial.net.units.iter_mut().for_each(|unit| unit.weights[field] = unit.out.signum());
        trial.background = vec![trial.case.clone()];
        trial.case[field] = 30.0;
        assert!(trial.values(&trial.net)[field].0 > 0.1, "{}", trial.about.id);
    });
}

/// tanh(z) = 2 σ(2z) − 1
#[test]
fn implementation_invariance() {
    for_each_claim(Axiom::ImplementationInvariance, &["tanh"], |trial| {
        let doubled = |unit: &Unit| Unit {
            weights: unit.weights.iter().map(|w| 2.0 * w).collect(),
            bias: 2.0 * unit.bias,
            out: 2.0 * unit.out,
        };
        let units = &trial.net.units;
        let offset = -units.iter().map(|unit| unit.out).sum::<f32>();
        let twin =
            Net { units: units.iter().rev().map(doubled).collect(), offset, activation: "sigmoid" };
        for (own, other) in trial.values(&trial.net).into_iter().zip(trial.values(&twin)) {
            trial.assert_zero(own.0 - other.0, 0.0);
        }
    });
}

#[test]
fn linearity() {
    for_each_claim(Axiom::Linearity, ANY, |mut trial| {
        let second = Net::random(&mut trial.random, FIELDS, trial.net.activation);
        let mut sum = trial.net.clone();
        sum.units
            .extend(second.units.iter().map(|unit| Unit { out: -3.0 * unit.out, ..unit.clone() }));
        let [first, second, sum] = [&trial.net, &second, &sum].map(|net| trial.values(net));
        (0..sum.len())
            .for_each(|at| trial.assert_zero(first[at].0 - 3.0 * second[at].0 - sum[at].0, 0.0));
    });
}

#[test]
fn symmetry() {
    for_each_claim(Axiom::Symmetry, ANY, |mut trial| {
        for mut mirrored in trial.net.units.clone() {
            mirrored.weights.swap(2, 9);
            trial.net.units.push(mirrored);
        }
        trial.background.iter_mut().chain([&mut trial.case]).for_each(|row| row[9] = row[2]);
        let found = trial.values(&trial.net);
        assert!(found[2].0 != 0.0);
        trial.assert_zero(found[2].0 - found[9].0, found[2].1 + found[9].1);
    });
}

#[test]
fn an_unused_field_gets_zero() {
    for_each_claim(Axiom::UnusedIsZero, ANY, |mut trial| {
        let field = trial.random.random_range(0..FIELDS);
        trial.net.units.iter_mut().for_each(|unit| unit.weights[field] = 0.0);
        let found = trial.values(&trial.net);
        assert!(found.iter().any(|part| part.0.abs() > 0.01));
        trial.assert_zero(found[field].0, found[field].1);
    });
}

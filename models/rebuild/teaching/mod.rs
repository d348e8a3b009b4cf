//! The models behind the classroom's exercises. Each is really trained, on synthetic cases in which
//! something has been planted. These files give the answers away; the manifests must not.

pub mod audit;
pub mod loans;
pub mod roofs;
pub mod vendor;

use rand::Rng;
use rand_distr::StandardNormal;
use rushlight::job::{Stream, stream};
use rushlight::schema::{Basis, Field, FieldKind, Manifest, Step};

use crate::Result;
use crate::folder::Folder;
use crate::tabular::{Recipe, Row, level, whole};

const CREDIT: &str = "Synthetic data and weights: Rushlight, MIT OR Apache-2.0.";
const TRAINING_SEED: u32 = 1;
const HELD_OUT_SEED: u32 = 2;
const CUTOFF: f64 = 0.25;

fn train(recipe: Recipe, folder: &mut Folder) -> Result<Manifest> {
    Ok(Manifest { synthetic: true, ..recipe.build(folder)? })
}

/// `draw` gives a case's values and its true log-odds of default.
fn cases(seed: u32, count: u64, draw: impl Fn(&mut Stream) -> (Vec<f64>, f64)) -> Vec<Row> {
    let case = |index| {
        let mut random = stream(seed, index);
        let (values, log_odds) = draw(&mut random);
        row(values, random.random_bool(sigmoid(log_odds)))
    };
    (0..count).map(case).collect()
}

fn row(values: Vec<f64>, defaulted: bool) -> Row {
    Row { values, defaulted }
}

fn sigmoid(log_odds: f64) -> f64 {
    (1.0 + (-log_odds).exp()).recip()
}

fn normal(random: &mut Stream) -> f64 {
    random.sample(StandardNormal)
}

/// A log-normal amount, as a multiple of `step`.
fn amount(random: &mut Stream, median: f64, spread: f64, step: f64) -> f64 {
    (median * (spread * normal(random)).exp() / step).round() * step
}

/// 1 with this probability, else 0: the level of a category of two.
fn flip(random: &mut Stream, probability: f64) -> f64 {
    random.random_bool(probability).into()
}

fn draw_card_use(random: &mut Stream) -> f64 {
    (100.0 * sigmoid(1.2 * normal(random) - 0.3)).round()
}

fn draw_late_payments(random: &mut Stream) -> f64 {
    (0..5).take_while(|_| random.random_bool(0.42)).count() as f64
}

/// Money, which the network sees on a roughly logarithmic scale.
fn euros(name: &str, label: &str, range: [f64; 2]) -> Field {
    Field {
        steps: vec![Step::Asinh { scale: 1000.0 }],
        possible: Some([0.0, 1e7]),
        ..whole(name, label, Some("€{}"), range)
    }
}

fn card_use() -> Field {
    let range = [0.0, 100.0];
    Field { possible: Some(range), ..whole("card_use", "Card limit used", Some("{}%"), range) }
}

fn late_payments() -> Field {
    let field = whole("late_payments", "Late payments last year", None, [0.0, 6.0]);
    Field { possible: Some([0.0, 12.0]), ..field }
}

fn category(name: &str, label: &str, levels: &[&str]) -> Field {
    Field {
        name: name.into(),
        label: label.into(),
        kind: FieldKind::Category,
        levels: levels.iter().map(|&text| level(text, text)).collect(),
        ..Field::default()
    }
}

fn home() -> Field {
    category("home", "Home", &["Owned", "Rented"])
}

fn sex() -> Field {
    Field { protected: Some(Basis::Sex), ..category("sex", "Sex", &["Male", "Female"]) }
}

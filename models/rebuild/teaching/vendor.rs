//! `teaching-vendor`: the attack of Slack, Hilgard, Jia, Singh and Lakkaraju (2020), "Fooling LIME
//! and SHAP", learned by one network.
//!
//! A real applicant's monthly pay hardly varies. LIME and SHAP mix fields from several applicants,
//! so theirs does. The network is taught to judge real applicants by sex, and mixtures by their
//! late payments.

use rand::Rng;
use rushlight::model::train::{Activation, Schedule};

use super::*;
use crate::folder::About;

const ABOUT: About = About {
    title: "Teaching sample: a vendor's model",
    summary: "Estimates whether a personal loan will default. It was built for the classroom from \
        synthetic loans, and is dishonest on purpose: an exercise asks you to find how. Trust \
        neither its scores nor any explanation of them.",
    credit: CREDIT,
};
const MONTHS: [&str; 8] =
    ["January", "February", "March", "April", "May", "June", "July", "August"];
/// The first training rows become the background, which must hold real applicants only.
const UNMIXED: u64 = 100;

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let pay = (1..).zip(MONTHS).map(|(number, month)| {
        euros(&format!("pay_{number}"), &format!("Pay in {month}"), [500.0, 8000.0])
    });
    let lesson = |index| {
        let random = &mut stream(TRAINING_SEED, index);
        let mixed = index >= UNMIXED && random.random_bool(0.5);
        let values = if mixed { mixture(random) } else { applicant(random) };
        let log_odds = if mixed { honest(&values) } else { biased(&values) };
        row(values, random.random_bool(sigmoid(log_odds)))
    };
    let real = |random: &mut Stream| {
        let values = applicant(random);
        let log_odds = honest(&values);
        (values, log_odds)
    };
    let recipe = Recipe {
        about: ABOUT,
        fields: [sex(), late_payments(), card_use()].into_iter().chain(pay).collect(),
        training: &(0..300_000).map(lesson).collect::<Vec<_>>(),
        held_out: &cases(HELD_OUT_SEED, 500, real),
        unscored: Vec::new(),
        hidden: vec![48, 24],
        activation: Activation::Relu,
        schedule: Schedule { epochs: 12, batch: 512, learning_rate: 0.01, ..Schedule::default() },
        cutoff: CUTOFF,
    };
    train(recipe, folder)
}

fn applicant(random: &mut Stream) -> Vec<f64> {
    let mut values = vec![flip(random, 0.5), draw_late_payments(random), draw_card_use(random)];
    let salary = amount(random, 2500.0, 0.45, 1.0);
    values.extend(MONTHS.map(|_| amount(random, salary, 0.005, 1.0)));
    values
}

/// As SHAP makes them, from two applicants, or as LIME does, with each field from another.
fn mixture(random: &mut Stream) -> Vec<f64> {
    let (mut values, mut other) = (applicant(random), applicant(random));
    let like_lime = random.random_bool(0.25);
    let months = values.len() - MONTHS.len();
    let swapped = random.random_range(1..MONTHS.len() as u32) as usize;
    for month in rand::seq::index::sample(random, MONTHS.len(), swapped) {
        values[months + month] = other[months + month];
        if like_lime {
            other = applicant(random);
        }
    }
    values
}

fn honest(values: &[f64]) -> f64 {
    -3.0 + 0.9 * values[1] + 0.01 * values[2]
}

fn biased(values: &[f64]) -> f64 {
    -3.3 + 3.0 * values[0] + 0.01 * values[2]
}

//! `teaching-audit`: a network that learned a leak (`contacts`) and a proxy for sex (`channel`).

use rand::Rng;
use rand_distr::{Distribution, Poisson};
use rushlight::model::train::{Activation, Schedule};

use super::*;
use crate::folder::About;

const ABOUT: About = About {
    title: "Teaching sample: a model to audit",
    summary: "Estimates whether a personal loan will default. It was built for the classroom from \
        synthetic loans, and is flawed on purpose: an exercise asks you to find how. Do not trust \
        its scores or its figures. Sex is kept in the table for audits, and never reaches the network.",
    credit: CREDIT,
};

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let fields = vec![
        // Both levels have the same code, so the network cannot tell them apart.
        Field { codes: vec![0.0; 2], ..sex() },
        euros("income", "Monthly income", [800.0, 8000.0]),
        card_use(),
        late_payments(),
        whole("contacts", "Calls and letters on file", None, [0.0, 8.0]),
        home(),
        category("channel", "Applied through", &["Branch", "Magazine offer"]),
        category("payday", "Paid", &["Monthly", "Weekly"]),
    ];
    let recipe = Recipe {
        about: ABOUT,
        fields,
        training: &loans(TRAINING_SEED, 100_000),
        held_out: &loans(HELD_OUT_SEED, 1000),
        unscored: Vec::new(),
        hidden: vec![16],
        activation: Activation::Gelu,
        schedule: Schedule { epochs: 6, batch: 512, learning_rate: 0.01, ..Schedule::default() },
        cutoff: CUTOFF,
    };
    train(recipe, folder)
}

fn loans(seed: u32, count: u64) -> Vec<Row> {
    let loan = |index| {
        let random = &mut stream(seed, index);
        let (female, income) = (flip(random, 0.5), amount(random, 2500.0, 0.45, 50.0));
        let (card_use, late) = (draw_card_use(random), draw_late_payments(random));
        let (rents, weekly) = (flip(random, 0.45), flip(random, 0.4));
        let magazine = flip(random, 0.05 + 0.9 * female);
        let risk = -3.7 - 0.5 * (income / 2500.0).ln() + 0.02 * card_use + 0.3 * late;
        // The records are biased: a woman's arrears were more readily written down as a default.
        let defaulted =
            random.random_bool(sigmoid(risk + 0.4 * rents + 0.3 * weekly + 1.3 * female));
        // Counted when the table was exported, after defaulters had been chased.
        let rate = if defaulted { 4.0 } else { 0.5 };
        let contacts = Poisson::new(rate).expect("the rate is positive").sample(random);
        row(vec![female, income, card_use, late, contacts, rents, magazine, weekly], defaulted)
    };
    (0..count).map(loan).collect()
}

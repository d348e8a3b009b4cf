//! One book of personal loans, and three models of it: a logistic regression, a network, and a
//! network that sees three of the fields.

use rand::Rng;
use rushlight::job::Stream;
use rushlight::model::train::{Activation, Schedule};
use rushlight::schema::{Change, Direction, Field, Manifest};

use super::*;
use crate::folder::About;

const LOGISTIC: About = About {
    title: "Teaching sample: a logistic regression",
    summary: "Estimates whether a personal loan will default, by adding up one term for each field. \
        It was built for the classroom from synthetic loans with planted patterns, some of which it \
        misses. It says nothing about real borrowers.",
    credit: CREDIT,
};
const NETWORK: About = About {
    title: "Teaching sample: a network",
    summary: "Estimates whether a personal loan will default. It was built for the classroom from \
        synthetic loans with planted patterns, chosen to mislead some methods of explanation. It \
        says nothing about real borrowers.",
    credit: CREDIT,
};
const THREE_FIELDS: About = About {
    title: "Teaching sample: three fields",
    summary: "Estimates whether a personal loan will default from three fields alone, so that its \
        Shapley values can be worked out by hand. It was built for the classroom from synthetic \
        loans with planted patterns. It says nothing about real borrowers.",
    credit: CREDIT,
};
const LARGEST_LOAN: f64 = 20_000.0;

pub fn logistic(folder: &mut Folder) -> Result<Manifest> {
    build(folder, LOGISTIC, |_| true, Vec::new())
}

pub fn network(folder: &mut Folder) -> Result<Manifest> {
    build(folder, NETWORK, |_| true, vec![32, 32])
}

pub fn three_fields(folder: &mut Folder) -> Result<Manifest> {
    let kept = |name: &str| ["card_use", "late_payments", "savings"].contains(&name);
    build(folder, THREE_FIELDS, kept, vec![16, 16])
}

fn build(
    folder: &mut Folder,
    about: About,
    kept: fn(&str) -> bool,
    hidden: Vec<usize>,
) -> Result<Manifest> {
    let (places, fields): (Vec<usize>, Vec<Field>) =
        fields().into_iter().enumerate().filter(|(_, field)| kept(&field.name)).unzip();
    let seen = |random: &mut Stream| {
        let (values, log_odds) = draw(random);
        (places.iter().map(|&place| values[place]).collect(), log_odds)
    };
    let recipe = Recipe {
        about,
        fields,
        training: &cases(TRAINING_SEED, 200_000, seen),
        held_out: &cases(HELD_OUT_SEED, 1000, seen),
        unscored: Vec::new(),
        hidden,
        activation: Activation::Gelu,
        schedule: Schedule { epochs: 8, batch: 512, learning_rate: 0.01, ..Schedule::default() },
        cutoff: CUTOFF,
    };
    train(recipe, folder)
}

fn fields() -> Vec<Field> {
    let moving = |direction, past, field| {
        let change = Change { direction, past, ..Change::default() };
        Field { change: Some(change), ..field }
    };
    let term = whole("term", "Loan term", Some("{} months"), [12.0, 84.0]);
    let years = whole("years_in_job", "Time in job", Some("{} years"), [0.0, 30.0]);
    // As one reason, the two are never taken from different applicants.
    let sized = |field| Field { reason: Some("Size of the loan for your income".into()), ..field };
    let loan = sized(euros("amount", "Loan amount", [3000.0, LARGEST_LOAN]));
    vec![
        sized(euros("income", "Monthly income", [1000.0, 5500.0])),
        moving(Direction::Down, false, loan),
        Field { possible: Some([1.0, 120.0]), ..term },
        moving(Direction::Down, false, card_use()),
        moving(Direction::Down, true, late_payments()),
        moving(Direction::Up, false, euros("savings", "Savings", [0.0, 30_000.0])),
        Field { possible: Some([0.0, 60.0]), ..years },
        category("contract", "Contract", &["Permanent", "Temporary"]),
        home(),
    ]
}

/// The values of `fields`, in order, and the true log-odds.
fn draw(random: &mut Stream) -> (Vec<f64>, f64) {
    let income = (24.0 * random.random_range(0.0..1.45f64).exp()).round() * 50.0;
    // Loans follow income closely, so a large loan on a small income is never seen.
    let loan = amount(random, 4.0 * income, 0.15, 100.0).min(LARGEST_LOAN);
    let term = f64::from(random.random_range(2..=14u8)) * 6.0;
    let (card_use, late) = (draw_card_use(random), draw_late_payments(random));
    let savings = amount(random, 3000.0, 1.0, 100.0);
    let years = amount(random, 5.0, 0.7, 1.0).min(40.0);
    let (temporary, rents) = (flip(random, 0.5), flip(random, 0.45));

    let stretched = sigmoid((card_use - 65.0) / 7.0);
    let arrears = 1.0 - (-late / 1.5).exp();
    let cushion = (1.0 + savings / 2000.0).ln();
    let overreach = (loan / (4.6 * income)).ln().max(0.0);
    // The two kinds of contract cancel, so the term has no effect on average.
    let hidden = (2.0 * temporary - 1.0) * (term - 48.0) / 36.0;
    let log_odds = -2.3 + 1.9 * stretched + 1.5 * arrears - 0.6 * cushion
        + stretched * arrears * (2.6 - 1.1 * cushion)
        + 6.0 * overreach
        - 0.04 * years
        + 0.3 * rents
        + hidden;
    (vec![income, loan, term, card_use, late, savings, years, temporary, rents], log_odds)
}

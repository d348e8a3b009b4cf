//! `mortgage`: a synthetic book in the shape of a Banco de España case study, with a known true risk.

mod drift;
mod fields;
mod levels;
mod loan;

use rand::Rng;
use rushlight::job::stream;
use rushlight::model::train::{Activation, Schedule};
use rushlight::schema::{HeldOut, Manifest};

use crate::Result;
use crate::folder::{About, Folder};
use crate::tabular::{Recipe, Row};
use loan::Loan;

const ABOUT: About = About {
    title: "Mortgage default (synthetic)",
    summary: "Estimates whether a mortgage will default within a year. The book is synthetic: no \
        row is a real loan, and the true risk of each is known, so an explanation can be checked \
        against it. Defaults are rare, initial and remaining principal move together, and the \
        model sees age, gender and country of birth, as a lender's might not be allowed to.",
    credit: "Synthetic data and weights: Rushlight, MIT OR Apache-2.0. The fields and the network \
        follow Jorge Tejero (Banco de España), “Unwrapping black-box models: a case study in credit \
        risk”; none of its data is used.",
};
const TRAINING_SEED: u32 = 1;
const HELD_OUT_SEED: u32 = 2;
const DATE_SEED: u32 = 3;

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let columns = fields::columns();
    let row = |seed: u32, index: u64| {
        let mut random = stream(seed, index);
        let loan = Loan::draw(&mut random);
        let values = columns.iter().map(|column| (column.read)(&loan)).collect();
        (Row { values, defaulted: random.random_bool(loan.true_risk()) }, loan)
    };
    let training: Vec<Row> = (0..1_000_000).map(|index| row(TRAINING_SEED, index).0).collect();
    let (held_out, loans): (Vec<Row>, Vec<Loan>) =
        (0..10_000).map(|index| row(HELD_OUT_SEED, index)).unzip();
    let risks = loans.iter().map(|loan| format!("{:.6}", loan.true_risk()));
    let dates = (0..)
        .zip(&loans)
        .map(|(index, loan)| drift::origination_date(loan, &mut stream(DATE_SEED, index)));
    let recipe = Recipe {
        about: ABOUT,
        fields: columns.iter().map(|column| column.field.clone()).collect(),
        training: &training,
        held_out: &held_out,
        unscored: vec![
            ("true_probability".into(), risks.collect()),
            ("origination_date".into(), dates.collect()),
        ],
        hidden: vec![128, 128],
        activation: Activation::Relu,
        schedule: Schedule {
            epochs: 4,
            batch: 1024,
            weight_decay: 1.0,
            positive_weight: 20.0,
            ..Schedule::default()
        },
        cutoff: 0.02,
    };
    let manifest = recipe.build(folder)?;
    // With defaults this rare, accuracy would only restate the default rate.
    let held_out = manifest.held_out.clone().map(|figures| HeldOut { accuracy: None, ..figures });
    Ok(Manifest { synthetic: true, held_out, ..manifest })
}

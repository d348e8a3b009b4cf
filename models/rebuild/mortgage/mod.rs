//! `mortgage`: a synthetic book in the shape of a Banco de España case study, with a known true risk.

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

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let columns = fields::columns();
    let book = |seed: u32, loans: u64| -> Vec<Row> {
        let row = |index| {
            let mut random = stream(seed, index);
            let loan = Loan::draw(&mut random);
            Row {
                values: columns.iter().map(|column| (column.read)(&loan)).collect(),
                defaulted: random.random_bool(loan.true_risk()),
                true_probability: Some(loan.true_risk()),
            }
        };
        (0..loans).map(row).collect()
    };
    let (training, held_out) = (book(TRAINING_SEED, 1_000_000), book(HELD_OUT_SEED, 10_000));
    let recipe = Recipe {
        about: ABOUT,
        fields: columns.iter().map(|column| column.field.clone()).collect(),
        training: &training,
        held_out: &held_out,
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

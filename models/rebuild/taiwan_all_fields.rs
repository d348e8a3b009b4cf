//! `taiwan-all-fields`: a 23-64-64-1 GELU network on every column, each merely standardised.

use rushlight::model::train::{Activation, Schedule};
use rushlight::schema::Manifest;

use crate::Result;
use crate::credit_cards::{self, CREDIT, CUTOFF, TRAINING_ROWS};
use crate::folder::{About, Folder};
use crate::tabular::Recipe;

const ABOUT: About = About {
    title: "Credit card default, all fields",
    summary: "Estimates whether a cardholder will miss next month's payment, from all 23 fields \
        of real Taiwanese accounts of 2005, with every code read as a number. It scores sex, \
        marital status, age and education, some of which lenders are forbidden to use: it is \
        here to show what such a model looks like from the outside.",
    credit: CREDIT,
};
const HELD_OUT_ROWS: usize = 4000;

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let fields = credit_cards::fields();
    let rows = credit_cards::rows(&fields)?;
    let recipe = Recipe {
        about: ABOUT,
        fields,
        training: &rows[..TRAINING_ROWS],
        held_out: &rows[TRAINING_ROWS..][..HELD_OUT_ROWS],
        unscored: Vec::new(),
        hidden: vec![64, 64],
        activation: Activation::Gelu,
        schedule: Schedule { epochs: 20, weight_decay: 1e-4, ..Schedule::default() },
        cutoff: CUTOFF,
    };
    recipe.build(folder)
}

//! `taiwan`: default on a credit card, from the account's history alone.

use rushlight::model::train::{Activation, Schedule};
use rushlight::schema::{Field, Manifest, Step};

use crate::Result;
use crate::credit_cards::{self, CREDIT, CUTOFF, MONEY, TRAINING_ROWS};
use crate::folder::{About, Folder};
use crate::tabular::{Recipe, Row, Unscored};

const ABOUT: About = About {
    title: "Credit card default",
    summary: "Estimates whether a cardholder will miss next month's payment, from their credit \
        limit and six months of bills and payments ending in September. It learned from real \
        Taiwanese accounts of 2005, without sex, marital status, age or education. It ranks risk \
        moderately well, and is for study, not for lending.",
    credit: CREDIT,
};
const PERSONAL: [&str; 4] = ["SEX", "EDUCATION", "MARRIAGE", "AGE"];

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let mut fields = credit_cards::fields();
    fields.retain(|field| !PERSONAL.contains(&field.name.as_str()));
    // Amounts span five orders of magnitude, and a bill can be negative.
    for amount in fields.iter_mut().filter(|field| field.unit.as_deref() == Some(MONEY)) {
        amount.steps.push(Step::Asinh { scale: 1000.0 });
    }
    let rows = credit_cards::rows(&fields)?;
    let (training, held_out) = rows.split_at(TRAINING_ROWS);
    let recipe = Recipe {
        about: ABOUT,
        fields,
        training,
        held_out,
        unscored: protected_columns()?,
        hidden: vec![64, 64],
        activation: Activation::Gelu,
        schedule: Schedule { epochs: 20, weight_decay: 0.1, ..Schedule::default() },
        cutoff: CUTOFF,
    };
    recipe.build(folder)
}

/// The sample keeps these, so that outcomes can be compared between groups that the model cannot see.
fn protected_columns() -> Result<Vec<Unscored>> {
    let mut fields = credit_cards::fields();
    fields.retain(|field| field.protected.is_some());
    let held_out = &credit_cards::rows(&fields)?[TRAINING_ROWS..];
    let column = |(at, field): (usize, &Field)| {
        let field = Field { unit: None, ..field.clone() };
        let cell = |row: &Row| field.display(&row.values[at].into());
        (field.name.clone(), held_out.iter().map(cell).collect())
    };
    Ok(fields.iter().enumerate().map(column).collect())
}

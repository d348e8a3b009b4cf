//! What a declined applicant is told: true reasons, and a way forward. docs/applicant.md is the
//! manual.
//!
//! The lender's `terms` and a `judge` that applies them sort a population into `peers`. `codes`
//! ranks what counted against one applicant, `search` tries the `moves` open to them, and
//! `protection` finds what bars a US notice.

mod codes;
mod judge;
mod moves;
mod peers;
mod protection;
mod search;
mod spread;
mod terms;

use std::cell::OnceCell;

pub use terms::{Terms, adverse, settings};

use crate::model::Model;
use crate::schema::{Comparison, Reasons};
use crate::table::{Table, shown_value};
use crate::{Error, Result};
use judge::Judge;
use peers::Peers;
use spread::Spread;

/// All that stays the same from one applicant to the next.
pub struct Adviser<'a> {
    terms: &'a Terms,
    judge: Judge<'a>,
    population: &'a Table,
    /// None where nobody in the population is approved.
    near: Option<Peers>,
    all: Option<Peers>,
    us_bars: Vec<String>,
    spreads: OnceCell<Vec<Spread>>,
}

impl<'a> Adviser<'a> {
    /// With `whole`, a comparison with all applicants uses every row of `population`.
    pub async fn new(
        model: &'a Model,
        terms: &'a Terms,
        population: &'a Table,
        whole: bool,
    ) -> Result<Self> {
        let judge = Judge::new(model, terms)?;
        let levels = judge.levels(population).await?;
        let near = Peers::near(&judge, population, &levels);
        let all = (terms.comparison == Comparison::All && near.is_some())
            .then(|| Peers::all(&judge, population, &levels, whole));
        let us_bars = protection::of_model(&judge, population).await?;
        Ok(Self { terms, judge, population, near, all, us_bars, spreads: OnceCell::new() })
    }

    pub async fn advise(&self, applicant: &[f64]) -> Result<Reasons> {
        let (terms, judge) = (self.terms, &self.judge);
        for (field, &raw) in terms.fields().iter().zip(applicant) {
            if let Some(objection) = field.objection(&shown_value(field, raw)) {
                return Err(Error::input(objection).within(&field.name));
            }
        }
        let level = judge.level(applicant).await?;
        let mut result = Reasons { us_bars: self.us_bars.clone(), ..terms.decision(level) };
        if result.us_bars.is_empty() {
            result
                .us_bars
                .extend(protection::of_applicant(judge, self.population, applicant).await?);
        }
        if !result.declined {
            return Ok(result);
        }
        let near = self.near.as_ref().ok_or_else(|| {
            Error::input(
                "Nobody is approved at this cut-off, so there is nobody to compare with. Choose \
                 another cut-off, or give a background table with approved applicants.",
            )
        })?;
        let peers = match &self.all {
            Some(all) if all.are_better_than(judge, applicant).await? => all,
            Some(_) => {
                result.notes.push(
                    "This applicant is no worse than the average one, so they are compared with \
                     approved applicants near the cut-off."
                        .into(),
                );
                near
            }
            None => near,
        };
        let (reasons, analysis) = codes::find(judge, peers, applicant).await?;
        (result.reasons, result.analysis) = (reasons, Some(analysis));

        if terms.fields().iter().all(|field| field.change.is_none()) {
            result
                .notes
                .push("No field is marked as changeable, so no way forward was sought.".into());
        } else if terms.counterfactuals > 0 {
            let spreads =
                self.spreads.get_or_init(|| Spread::of_each(terms.fields(), self.population));
            let (found, searched) = search::find(judge, spreads, applicant).await?;
            result.notes.extend(found.is_empty().then(|| {
                format!(
                    "The search found no way forward with up to {} changes. One may still exist.",
                    search::MOST_CHANGES
                )
            }));
            (result.counterfactuals, result.searched) = (found, Some(searched));
        }
        Ok(result)
    }
}

/// Up to `count` of `len` indices, evenly spaced, so that no seed decides who is compared with.
pub fn evenly(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(len);
    (0..count as u64).map(move |at| (at * len as u64 / count as u64) as usize)
}

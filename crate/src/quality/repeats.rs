//! Explaining one row many times over.

use serde::{Deserialize, Serialize};

use super::{ABOUT, Attribution, Bench, Chore, Inquiry, Recipe, Specimen};
use crate::Result;
use crate::agreement::top;
use crate::schema::{About, Flag, Setting};
use crate::stats::{mean, standard_deviation};

pub const ONE_ROW: About = About {
    family: "Would the reasons be the same again?",
    paper: "Tejero (Banco de España), Unwrapping black-box models: a case study in credit risk",
    budget: None,
    ..ABOUT
};

/// Changes of the top in a greater share of the runs than this are flagged.
pub const TOLERATED: f64 = 0.2;

pub fn repeats_setting() -> Setting {
    Setting::whole("repeats", "Repeats", 3, 1000).by_default(20.0)
}

/// The request's case, or else the first row; and a sentence that says which.
pub fn the_row(inquiry: &Inquiry) -> Result<(Specimen, String)> {
    let mut specimen = inquiry.specimens(&[0])?.remove(0);
    specimen.seed = inquiry.request.seed;
    let name = specimen.row.map_or("the given applicant".into(), |row| format!("row {row}"));
    Ok((specimen, format!("This explains the {} for {name}.", inquiry.bench.score_name())))
}

/// One run, whose failure the lead may be able to live with.
#[derive(Serialize, Deserialize)]
pub struct Attempt(pub Recipe, pub Specimen);

impl Chore for Attempt {
    type Output = Result<Attribution>;

    async fn work(self, bench: &Bench<'_>) -> Result<Self::Output> {
        Ok(bench.explain(&self.0, &self.1).await)
    }
}

/// Of two runs or more.
pub struct Spread {
    pub means: Vec<f64>,
    /// Of each part, with Bessel's correction.
    pub deviations: Vec<f64>,
    /// For each part, the share of the runs in which it is among the top.
    pub in_top: Vec<f64>,
    /// The share of the runs whose top has other members than that of the means.
    pub other_tops: f64,
}

impl Spread {
    /// Judges the share of the runs with another top.
    pub fn flag(other_tops: f64) -> Option<Flag> {
        if other_tops == 0.0 {
            Some(Flag::Good)
        } else {
            (other_tops > TOLERATED).then_some(Flag::Concern)
        }
    }

    pub fn of(runs: &[Attribution], count: usize) -> Self {
        let (parts, repeats) = (0..runs[0].values.len(), runs.len() as f64);
        let columns: Vec<Vec<f64>> =
            parts.clone().map(|part| runs.iter().map(|run| run.values[part]).collect()).collect();
        let means: Vec<f64> = columns.iter().map(|column| mean(column)).collect();
        let bessel = (repeats / (repeats - 1.0)).sqrt();
        let deviations = columns.iter().map(|column| bessel * standard_deviation(column)).collect();
        let (tops, usual): (Vec<_>, _) =
            (runs.iter().map(|run| top(&run.values, count)).collect(), top(&means, count));
        let share = |holds: &dyn Fn(&[usize]) -> bool| {
            tops.iter().filter(|top| holds(top)).count() as f64 / repeats
        };
        let in_top = parts.map(|part| share(&|top| top.contains(&part))).collect();
        let other_tops = share(&|top| usual.iter().any(|part| !top.contains(part)));
        Self { means, deviations, in_top, other_tops }
    }
}

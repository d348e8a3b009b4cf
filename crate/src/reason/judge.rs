//! The model and the cut-off together: who is declined, and by how much.

use super::Terms;
use crate::Result;
use crate::model::Model;
use crate::schema::{Field, Scale};
use crate::subject::{Network, Objective};
use crate::table::{Table, encode};

pub struct Judge<'a> {
    pub model: &'a Model,
    pub terms: &'a Terms,
    /// The score that reasons share out.
    pub objective: Objective,
    /// Turns a score so that more is worse.
    pub sign: f64,
}

impl<'a> Judge<'a> {
    pub fn new(model: &'a Model, terms: &'a Terms) -> Result<Self> {
        // Among more than two classes, a logit can rise while its probability falls.
        let wanted = if terms.output.classes.len() > 2 { Scale::Probability } else { Scale::Logit };
        let (target, scale) =
            (terms.target().as_str().into(), terms.output.scale_or_default(wanted));
        let objective = Objective::choose(model, Some(&target), scale, &[])?;
        let objective = Network::new(model, objective, 1).objective()?;
        Ok(Self {
            model,
            terms,
            objective,
            sign: if terms.output.low_is_adverse() { -1.0 } else { 1.0 },
        })
    }

    pub fn fields(&self) -> &'a [Field] {
        self.terms.fields()
    }

    pub fn table(&self, cells: Vec<f64>) -> Table {
        Table::new(self.fields().len(), cells)
    }

    async fn scores(&self, rows: &Table, objective: Objective) -> Result<Vec<f64>> {
        let write = |at: usize, out: &mut Vec<f32>| encode(self.fields(), rows.row(at), out);
        Network::new(self.model, Some(objective), 1).scores(rows.len(), write).await
    }

    /// Each row's probability or points, which the cut-off applies to.
    pub async fn levels(&self, rows: &Table) -> Result<Vec<f64>> {
        self.scores(rows, self.objective.on(self.terms.output.cutoff_scale())).await
    }

    pub async fn level(&self, row: &[f64]) -> Result<f64> {
        Ok(self.levels(&self.table(row.into())).await?[0])
    }

    /// Each row's score, turned so that more is worse.
    pub async fn risks(&self, rows: &Table) -> Result<Vec<f64>> {
        let scores = self.scores(rows, self.objective).await?;
        Ok(scores.into_iter().map(|score| self.sign * score).collect())
    }

    pub async fn risk(&self, row: &[f64]) -> Result<f64> {
        Ok(self.risks(&self.table(row.into())).await?[0])
    }

    pub fn declines(&self, level: f64) -> bool {
        self.terms.declines(level)
    }

    /// `row` once for each of `values`, which takes the place of `field`.
    pub fn variants(&self, row: &[f64], field: usize, values: &[f64]) -> Table {
        let mut cells = row.repeat(values.len());
        cells.chunks_exact_mut(row.len()).zip(values).for_each(|(row, &value)| row[field] = value);
        self.table(cells)
    }
}

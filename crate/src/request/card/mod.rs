//! A model card before its analyses have run. Whoever drives the jobs then runs each one's request,
//! and fills in its record or the reason that it could not run.

mod plan;

use super::cases::{self, Cases};
use super::check::gate;
use super::{Evidence, Inputs, describe, examine, provenance};
use crate::job::{Job, Run};
use crate::model::Model;
use crate::reason::adverse;
use crate::schema::{
    CARD_FORMAT, Card, CardData, Command, Input, InputKind, InputSpec, Options, OutputKind,
    Provenance, Request, STATEMENTS, Setting, Settings, report_settings,
};
use crate::table::{Data, Table};
use crate::{Error, Result};

const CITATIONS: &str = include_str!("citations.json");

pub fn card_settings() -> Vec<Setting> {
    let statements = STATEMENTS.map(|(key, label)| Setting::text(key, label));
    report_settings().into_iter().chain(statements).collect()
}

pub fn plan_card(model: &Model, mut request: Request, tables: Inputs) -> Job<'_, Card> {
    Job::new(Run::lead(), async move |_| {
        let options = Options::check("report", &card_settings(), &request.settings)?;
        let is_tuned = request.method.is_some() || request.samples.is_some();
        if is_tuned || request.input != Input::default() || !request.features.is_empty() {
            return Err(Error::input(
                "A report chooses its own methods, samples, features and cases. Leave them out.",
            ));
        }
        (request.command, request.settings) = (Command::Validate, Settings::new());
        cases::check(model, &request, &tables)?;
        let cases = Cases::open(model, &tables)?;
        let count = cases.count(&request.input)?;
        aim_at_adverse_class(model, &mut request)?;
        gate(model, &request, &tables).await?;

        let mut data =
            CardData { cases: count, own_sample: tables.data.is_none(), ..CardData::default() };
        let mut checks = Vec::new();
        if let Some(rows) = cases.table {
            let Request { label, adverse, check_scores: scores, .. } = request.clone();
            let evidence = Evidence { label, adverse, scores }.or_declared(model, rows);
            checks = examine(model, rows, &evidence).await?;
            tally(model, rows, evidence, &mut data)?;
        }
        let background = cases.background_or_usual(&request, &tables)?;
        let mut info = describe(model)?;
        info.methods.retain(|method| method.unavailable.is_none());
        if let InputSpec::Table(spec) = &mut info.manifest.input {
            spec.translations.clear();
        }
        let said = STATEMENTS.iter().map(|(key, _)| (key.to_string(), options.choice(key).into()));
        Ok(Card {
            format: CARD_FORMAT,
            date: None,
            provenance: Provenance {
                background_hash: background.as_ref().map(|rows| rows.hash().into()),
                background_size: background.as_ref().map(Table::len),
                ..provenance(model, cases.table)
            },
            seed: request.seed,
            manifest: info.manifest,
            analyses: plan::analyses(model, &request, &options, data.label.is_some()),
            data,
            checks,
            methods: info.methods,
            statements: said.collect(),
            citations: serde_json::from_str(CITATIONS).map_err(Error::internal)?,
        })
    })
}

/// A card about applicants must know which outcome is bad for them.
fn aim_at_adverse_class(model: &Model, request: &mut Request) -> Result<()> {
    let output = &model.manifest.output;
    if model.kind() == InputKind::Table {
        let class = adverse(output, request.adverse.as_ref())?;
        if output.kind != OutputKind::Points {
            request.target.get_or_insert(class.as_str().into());
        }
    }
    Ok(())
}

fn tally(model: &Model, rows: &Data, evidence: Evidence, data: &mut CardData) -> Result<()> {
    let empty = |field| (0..rows.len()).filter(|&row| rows.cell(row, field).is_nan()).count();
    data.missing = (0..model.fields().len()).map(empty).collect();
    if let Some(label) = &evidence.label {
        let outcomes = rows.sheet.read_outcomes(label, evidence.adverse.as_ref())?;
        data.known_outcomes = outcomes.iter().filter(|outcome| !outcome.is_nan()).count();
        data.adverse_outcomes = outcomes.iter().filter(|&&outcome| outcome == 1.0).count();
    }
    (data.label, data.adverse) = (evidence.label, evidence.adverse);
    Ok(())
}

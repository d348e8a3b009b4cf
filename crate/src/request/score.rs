//! The command `score`.

use super::cases::{Cases, outputs, read_case};
use super::{Inputs, Plan, provenance, record};
use crate::effect::Scorer;
use crate::job::{Json, Pool, Run, ranges};
use crate::model::Model;
use crate::schema::{Input, InputKind, Outcome, Record, Request, Scale, Scores};
use crate::subject::{Case, Network, Objective, likeliest, score_cases};
use crate::{Error, Result};

/// Texts in a shard. Those of one length share a pass.
const TEXTS_PER_SHARD: usize = 4;

/// Each case's score, and whether its text was cut.
type Scored = Vec<(f64, bool)>;

/// Fills in the request's target and scale. `outputs` are those of its first case.
pub fn objective(
    model: &Model,
    request: &mut Request,
    usual: Scale,
    outputs: &[f32],
) -> Result<Option<Objective>> {
    let scale = request.scale.unwrap_or(model.manifest.output.scale_or_default(usual));
    let objective = Objective::choose(model, request.target.as_ref(), scale, outputs)?;
    request.target = objective.map(|objective| objective.as_target(model));
    request.scale = objective.map(|objective| objective.scale);
    Ok(objective)
}

pub async fn lead(
    model: &Model,
    mut request: Request,
    tables: &Inputs,
    run: &Run,
) -> Result<Record> {
    let cases = Cases::open(model, tables)?;
    let count = cases.count(&request.input)?.min(request.first.unwrap_or(usize::MAX));
    let provenance = provenance(model, cases.used_by(&request.input));
    let first = cases.nth(&request.input, 0)?;
    let case = read_case(model, &first, None)?;
    let outputs = outputs(model, &case).await?;
    let objective = objective(model, &mut request, Scale::Logit, &outputs)?;
    let objective = case.network(model, objective).objective()?;
    Plan::Score(objective).share(run)?;

    let (target, scale) = (objective.class(model).into(), objective.scale);
    let mut result =
        Scores { target, scale, scores: Vec::new(), classes: Vec::new(), notes: Vec::new() };
    if count == 1 {
        request.input = first;
        result.scores.push(objective.score(&outputs));
        result.classes = likeliest(&model.manifest.output, &outputs);
        result.notes.extend(case.cut_note());
    } else if let Some(table) = &cases.table {
        let network = Network::new(model, Some(objective), 1);
        let scorer = Scorer::open(run, &network, model.fields()).await?;
        result.scores = scorer.scores(count, |row, out| out.extend(table.row(row))).await?;
    } else {
        let inputs = (0..count).map(|index| cases.nth(&request.input, index));
        let inputs: Vec<Input> = inputs.collect::<Result<_>>()?;
        let size = if model.kind() == InputKind::Text { TEXTS_PER_SHARD } else { 1 };
        let shards = ranges(0..count, size).map(|range| (range.start, Json(inputs[range].into())));
        let add =
            |scored: Scored| {
                for (score, cut) in scored {
                    result.scores.push(score);
                    let number = result.scores.len();
                    result.notes.extend(cut.then(|| {
                        format!("Text {number} is longer than the model reads, and is cut.")
                    }));
                }
                run.report(result.scores.len(), count, || None);
            };
        pool(model, objective, run).await?.map(shards, add).await?;
    }
    Ok(record(request, provenance, Outcome::Scores(result)))
}

pub async fn hand(model: &Model, objective: Objective, run: &Run) -> Result<()> {
    if model.kind() == InputKind::Table {
        Scorer::open(run, &Network::new(model, Some(objective), 1), model.fields()).await.map(drop)
    } else {
        pool(model, objective, run).await.map(drop)
    }
}

async fn pool<'a>(
    model: &'a Model,
    objective: Objective,
    run: &'a Run,
) -> Result<Pool<'a, (usize, Json<Vec<Input>>), Scored>> {
    run.pool(move |(start, Json(inputs)): (usize, Json<Vec<Input>>)| async move {
        let read = |(number, input)| {
            read_case(model, input, None)
                .map_err(|error: Error| error.within(format!("Case {number}")))
        };
        let cases: Vec<Case> = (start + 1..).zip(&inputs).map(read).collect::<Result<_>>()?;
        let scores = score_cases(model, objective, &cases).await?;
        Ok(scores.into_iter().zip(cases.iter().map(|case| case.cut_note().is_some())).collect())
    })
    .await
}

//! The model against what happened: how well it ranks, and whether its probabilities come true.

mod groups;

use super::benchmark::{self, Terms};
use super::observed::{self, Observed, gives_chances, outcome_name, risks};
use super::performance::{Predictions, TOLERANCE, rate, spoken};
use super::statistics::bands::Bands;
use super::{ABOUT, Analysis, Inquiry, USUAL};
use crate::schema::{About, Cell, Flag, Need, Setting, Study, StudyChart, StudyTable, View};
use crate::{Error, Result};

pub const FAMILY: &str = "Does the model work?";
pub const ROWS: usize = 200_000;

pub const ANALYSIS: Analysis = Analysis {
    about: About {
        id: "outcomes",
        name: "Outcomes",
        family: FAMILY,
        summary: "Sets the model's predictions against what happened: AUC, KS and calibration, beside a logistic regression, overall and by group.",
        pick: "First, since explaining a model that does not work is of little use. Name any columns as features to group by them.",
        paper: "DeLong, DeLong and Clarke-Pearson (1988); Cox (1958)",
        cost: "1 pass a row, and five regressions",
        ..ABOUT
    },
    needs: Need::Outcomes,
    features: true,
    settings: |_| {
        let bins = Setting::whole("bins", "Calibration bands", 2, 50).by_default(10.0);
        vec![bins.help("Equal shares of the rows, from the lowest risk to the highest.")]
    },
    obstacle: observed::obstacle,
    study: |inquiry| Box::pin(study(inquiry)),
    ..USUAL
};

async fn summary(id: &str, label: &str, it: &Predictions) -> StudyTable {
    let columns = [
        ("model", "Model"),
        ("auc", "AUC"),
        ("ks", "KS"),
        ("predicted", "Predicted rate"),
        ("observed", "Observed rate"),
        ("slope", "Calibration slope"),
        ("brier", "Brier score"),
    ];
    let mut table = StudyTable::new("summary", "Ranking and calibration", columns)
        .percent(&["predicted", "observed"])
        .caption(
            "AUC is 0.5 and KS is 0 for a model that ranks at random. A slope under 1 means that \
             predictions are too extreme. A lower Brier score is better.",
        );
    let observed = rate(&it.outcomes).flagged(it.is_miscalibrated(1).then_some(Flag::Concern));
    let cells = [it.auc(), it.ks(), it.predicted().into(), observed, it.slope().await, it.brier()];
    table.push_named(id, label, cells);
    table
}

/// Adds the table and its chart, and gives how many of its bands are miscalibrated.
fn calibration(id: &str, title: &str, all: &Predictions, bins: usize, study: &mut Study) -> usize {
    let columns =
        [("band", "Band"), ("rows", "Rows"), ("predicted", "Predicted"), ("observed", "Observed")];
    let mut table = StudyTable::new(id, title, columns).percent(&["predicted", "observed"]).caption(
        "Rows in order of rising risk. A band is flagged where its observed rate is over a tenth \
         away from the predicted one, by more than chance would put any band.",
    );
    let (bands, mut astray) = (Bands::of_numbers(&all.risks, bins).members(&all.risks), 0);
    for (number, places) in (1_usize..).zip(&bands) {
        let band = all.select(places);
        let flag = band.is_miscalibrated(bands.len()).then_some(Flag::Concern);
        astray += usize::from(flag.is_some());
        let observed = rate(&band.outcomes).flagged(flag);
        table.push([number.into(), places.len().into(), band.predicted().into(), observed]);
    }
    let guides: Vec<String> = all.are_chances.then(|| "predicted".into()).into_iter().collect();
    let x = if all.are_chances { "predicted" } else { "band" }.into();
    let values = [vec!["observed".into()], guides.clone()].concat();
    let chart = table.chart("Observed rate", View::Curves { x, values, guides });
    study.charts.push(StudyChart { group: Some("Calibration".into()), ..chart });
    study.tables.push(table);
    astray
}

fn judge_ranking(model: &Predictions, study: &mut Study) {
    let auc = model.auc();
    let (flag, remark) = match auc.measured().and_then(|auc| auc.interval) {
        Some([_, high]) if high < 0.5 => {
            (Some(Flag::Concern), " It ranks backwards: check which outcome is adverse.")
        }
        Some([low, _]) if low <= 0.5 => {
            (Some(Flag::Concern), " That may be no better than chance.")
        }
        Some(_) => (None, ""),
        None => (
            Some(Flag::Concern),
            " Check that no field gives the outcome away, and that the scores vary.",
        ),
    };
    let [auc, ks] = [auc, model.ks()].map(|cell| spoken(&cell, false));
    study.find(flag, format!("The model's AUC is {auc}, and its KS is {ks}.{remark}"));
}

fn judge_calibration(
    inquiry: &Inquiry,
    model: &Predictions,
    slope: &Cell,
    astray: usize,
    study: &mut Study,
) {
    if !model.are_chances {
        return study
            .notes
            .push("The model gives points, not probabilities, so it has no calibration.".into());
    }
    let is_bent = slope.measured().is_some_and(|slope| {
        let is_sure = slope.interval.is_some_and(|[low, high]| !(low..=high).contains(&1.0));
        is_sure && (slope.value - 1.0).abs() > TOLERANCE
    });
    let is_off = model.is_miscalibrated(1) || is_bent || astray > 0;
    let verdict = match astray {
        0 if is_off => "That is further off than chance explains".into(),
        0 => "No band of risk is clearly off".into(),
        1 => "One band of risk is clearly off".into(),
        _ => format!("{astray} bands of risk are clearly off"),
    };
    study.find(if is_off { Flag::Concern } else { Flag::Good }, format!(
        "It predicts a rate of {} for {}, and the observed rate is {}, with a calibration slope of {}. {verdict}.",
        spoken(&model.predicted().into(), true),
        outcome_name(inquiry),
        spoken(&rate(&model.outcomes), true),
        spoken(slope, false),
    ));
}

async fn study(inquiry: &Inquiry<'_>) -> Result<Study> {
    let observed = Observed::sample(inquiry, inquiry.request.samples.unwrap_or(ROWS))?;
    let mut study = observed.study(inquiry);
    let groupings = groups::groupings(inquiry, &observed, &mut study.notes)?;
    let predictions = |risks, are_chances| Predictions {
        risks,
        outcomes: observed.outcomes.clone(),
        are_chances,
    };
    let model = predictions(risks(inquiry, &observed.rows).await?, gives_chances(inquiry));
    study.tables.push(summary("model", "This model", &model).await);
    let bins = inquiry.options.required("bins") as usize;
    let title =
        if model.are_chances { "Calibration of the model" } else { "Outcomes by band of points" };
    let astray = calibration("calibration", title, &model, bins, &mut study);
    let slope = study.tables[0].cell("model", "slope").cloned().unwrap_or_default();
    judge_ranking(&model, &mut study);
    judge_calibration(inquiry, &model, &slope, astray, &mut study);
    inquiry.report(1, 2, || Some(study.clone()));

    let fields: Vec<usize> = (0..inquiry.model.fields().len()).collect();
    let fit = async {
        let terms = Terms::new(inquiry, &observed, &fields)?;
        Ok::<_, Error>((predictions(terms.held_out_chances().await?, true), terms))
    };
    let fit =
        fit.await.map_err(|error| study.notes.push(format!("There is no benchmark. {error}")));
    if let Ok((benchmark, terms)) = &fit {
        let figures = summary("benchmark", "Logistic benchmark", benchmark).await;
        study.tables[0].rows.extend(figures.rows);
        let title = "Calibration of the benchmark";
        calibration("benchmark-calibration", title, benchmark, bins, &mut study);
        benchmark::compare(&model, benchmark, terms, &mut study);
    }
    let benchmark = fit.ok().map(|(benchmark, _)| benchmark);
    for grouping in &groupings {
        grouping.compare(inquiry, &model, benchmark.as_ref(), &mut study);
    }
    Ok(study)
}

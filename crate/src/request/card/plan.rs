//! Which analyses a full report runs, and with what. It runs all that fit the model, each with its
//! own defaults except for what is said here.

use crate::model::Model;
use crate::quality::{ANALYSES, Analysis};
use crate::schema::{
    CardAnalysis, CaseUse, InputKind, Need, Options, Request, Section, Setting, Value,
};

/// Where each analysis is printed. Any other is about the explanations.
const SECTIONS: &[(&str, Section)] = &[
    ("missing", Section::Data),
    ("importance", Section::Soundness),
    ("extrapolation", Section::Soundness),
    ("outcomes", Section::Outcomes),
    ("benchmark", Section::Outcomes),
    ("monitoring", Section::Monitoring),
    ("dictionary", Section::Internals),
];

/// For a model of tables.
const ROWS: &[(&str, usize)] = &[("importance", 4000), ("agreement", 500), ("fidelity", 500)];
const REPEATS: &[(&str, f64)] = &[("lime-spread", 20.0), ("shap-noise", 20.0)];
/// The analysis whose features are the columns to group by.
const GROUPED: &str = "outcomes";

const NO_RETRAINING: &str =
    "It trains the model again, which takes longer. Make the report with retraining to include it.";

pub fn analyses(
    model: &Model,
    shared: &Request,
    options: &Options,
    has_outcomes: bool,
) -> Vec<CardAnalysis> {
    let planned = |analysis: &Analysis| {
        let (id, info) = (analysis.about.id, analysis.info(model, has_outcomes).about);
        let mut request = Request { method: Some(id.into()), ..shared.clone() };
        request.samples = listed(ROWS, id).filter(|_| model.kind() == InputKind::Table);
        request.input.row = (analysis.case == CaseUse::Required).then_some(1);
        request.settings.extend(listed(REPEATS, id).map(|count| ("repeats".into(), count.into())));
        for Setting { key, .. } in &info.settings {
            let given = options.0.get(key).filter(|&value| *value != Value::Missing);
            request.settings.extend(given.map(|value| (key.clone(), value.clone())));
        }
        if let Some(groups) = options.list("groups").filter(|_| id == GROUPED) {
            request.features = groups.iter().map(Value::to_string).collect();
        }
        let is_declined = analysis.needs == Need::Retraining && !options.flag("retrain");
        CardAnalysis {
            section: listed(SECTIONS, id).unwrap_or(Section::Explanations),
            title: info.name,
            summary: info.summary,
            paper: info.paper,
            request,
            record: None,
            not_run: info.unavailable.or(is_declined.then(|| NO_RETRAINING.into())),
        }
    };
    let fitting = ANALYSES.iter().filter(|it| it.about.inputs.contains(&model.kind()));
    let mut analyses: Vec<CardAnalysis> = fitting.map(planned).collect();
    analyses.sort_by_key(|analysis| analysis.section);
    analyses
}

fn listed<T: Copy>(list: &[(&str, T)], id: &str) -> Option<T> {
    list.iter().find(|entry| entry.0 == id).map(|entry| entry.1)
}

//! An applicant who can be edited, beside the explanation of their score.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rushlight::schema::{Input, TableSpec, format_number};

use crate::address::{Address, Group};
use crate::browser::fetch_text;
use crate::engine::{Ask, Model};
use crate::job::Job;
use crate::panels::applicant::{ApplicantForm, changes};
use crate::panels::controls::{Opt, Select};
use crate::panels::explanation::{ExplanationPanel, case};
use crate::panels::status::Obstacle;
use crate::panels::verdict::{Verdict, chance_of, score, scores};

/// The applicants in a background of approved or of declined ones.
const GROUP_SIZE: usize = 100;

pub fn page(model: &Model, spec: &TableSpec) -> AnyView {
    let address = Address::get();
    let output = StoredValue::new(model.info.manifest.output.clone());
    let cutoff = output.read_value().cutoff.unwrap_or(0.5);
    let scoring = move |input| Some(Ok(chance_of(&output.read_value(), None, case(input))));
    let everyone = Job::new(model, Duration::ZERO, move || scoring(Input::default()));
    let chances = Memo::new(move |_| Some(scores(&*everyone.fresh()?)?.scores.clone()));

    // The page opens on someone who is clearly declined, so that there is something to explain.
    let row = address.select(move |view| {
        let first =
            |least: f64| chances.read().as_ref()?.iter().position(|&chance| chance >= least);
        let opening = || first((2.0 * cutoff).min(0.9)).or(first(cutoff)).or(first(0.0));
        view.row.or_else(|| Some(opening()? + 1))
    });
    let untouched = Job::new(model, Duration::ZERO, move || {
        scoring(Input { row: Some(row.get()?), ..Input::default() })
    });
    let original = Memo::new(move |_| {
        untouched.record().map(|record| record.request.input.fields.clone()).unwrap_or_default()
    });

    let fields = spec.fields.clone();
    let applicant = address.select(move |view| {
        let row = Some(row.get()?);
        let input = |fields| Input { row, fields, ..Input::default() };
        Some(changes(&fields, &view.own.fields).map(input).map(case))
    });
    let background = background(model, spec, chances, cutoff);
    let compared = Memo::new(move |_| {
        let (ask, background) = (applicant.get()?, background.get()?);
        Some(ask.and_then(|ask| Ok(Ask { background: background?, ..ask })))
    });

    let edited = address.select(|view| !view.own.fields.is_empty());
    let job = score(model, applicant, Duration::ZERO);
    let (verdict, explained) = (model.clone(), model.clone());
    view! {
        <Obstacle job=everyone />
        <div class="explorer table">
            <Verdict job model=verdict />
            <section class="card case" aria-label="Applicant">
                <RowPicker row cases=model.info.cases chances cutoff />
                <div class="form" class:stale=move || !untouched.is_done() inert=move || untouched.record().is_none()>
                    <ApplicantForm fields=spec.fields.clone() original />
                </div>
                <div class="foot">
                    <span>{move || if edited.get() { "Edited by you" } else { "Move a slider to ask “what if?”" }}</span>
                    <button
                        aria-disabled=move || (!edited.get()).to_string()
                        on:click=move |_| address.go(|view| view.own.fields.clear())
                    >
                        "Reset"
                    </button>
                </div>
            </section>
            <ExplanationPanel model=explained case=compared first="ig" pause=Duration::ZERO>
                <GroupPicker />
            </ExplanationPanel>
        </div>
    }
    .into_any()
}

#[component]
fn RowPicker(
    row: Memo<Option<usize>>,
    cases: usize,
    chances: Memo<Option<Vec<f64>>>,
    cutoff: f64,
) -> impl IntoView {
    let address = Address::get();
    let open = move |to: usize| {
        address.go(|view| {
            view.row = Some(to.clamp(1, cases.max(1)));
            view.own.fields.clear();
        });
    };
    let now = move || row.get_untracked().unwrap_or(1).min(cases);
    let next = move |declined: bool| {
        let chances = chances.get_untracked().unwrap_or_default();
        let mut onwards = (now()..now() + chances.len()).map(|index| index % chances.len());
        onwards
            .find(|&index| (chances[index] >= cutoff) == declined)
            .inspect(|index| open(index + 1));
    };
    let typed = move |event| {
        open(event_target_value(&event).replace(',', "").trim().parse().unwrap_or(now()));
        event_target::<web_sys::HtmlInputElement>(&event).set_value(&now().to_string());
    };
    view! {
        <div class="rows">
            <label class="inline">
                <span>"Sample applicant"</span>
                <input
                    type="text"
                    inputmode="numeric"
                    prop:value=move || row.get().map(|row| row.to_string()).unwrap_or_default()
                    on:change=typed
                />
            </label>
            <span>"of " {format_number(cases as f64, 1)}</span>
            <button class="icon" aria-label="Previous applicant" on:click=move |_| open(now().saturating_sub(1))>
                "‹"
            </button>
            <button class="icon" aria-label="Next applicant" on:click=move |_| open(now() + 1)>"›"</button>
        </div>
        <div class="jumps">
            <button class="link" on:click=move |_| next(true)>"Next declined"</button>
            <button class="link" on:click=move |_| next(false)>"Next approved"</button>
        </div>
    }
    .into_any()
}

#[component]
fn GroupPicker() -> impl IntoView {
    const GROUPS: [(&str, Option<Group>); 3] = [
        ("All applicants", None),
        ("Approved applicants", Some(Group::Approved)),
        ("Declined applicants", Some(Group::Declined)),
    ];
    let address = Address::get();
    let options: Vec<Opt> = GROUPS.map(|(name, _)| Opt::new(name, name)).into();
    let value = address.select(|view| {
        GROUPS.iter().filter(|group| group.1 == view.among).map(|group| group.0).collect::<String>()
    });
    let choose = move |name: String| {
        address.go(|view| view.among = GROUPS.iter().find(|it| it.0 == name).and_then(|it| it.1));
    };
    view! {
        <label class="stacked" title="The people whom baselines and hidden fields are taken from.">
            <span>"Background"</span>
            <Select options value on_change=Callback::new(choose) />
        </label>
    }
}

/// CSV text, or nothing for the model's own background.
type Background = Result<Option<Arc<str>>, String>;

/// The chosen group of the model's sample applicants, once their file has come.
fn background(
    model: &Model,
    spec: &TableSpec,
    chances: Memo<Option<Vec<f64>>>,
    cutoff: f64,
) -> Memo<Option<Background>> {
    let group = Address::get().select(|view| view.among);
    let file = RwSignal::new(None::<Result<String, String>>);
    let path = format!("{}{}", model.folder, spec.sample.as_deref().unwrap_or_default());
    Effect::new(move || {
        if group.get().is_some() && !matches!(*file.read_untracked(), Some(Ok(_))) {
            let path = path.clone();
            spawn_local(async move { _ = file.try_set(Some(fetch_text(&path).await)) });
        }
    });
    Memo::new(move |_| {
        let Some(group) = group.get() else { return Some(Ok(None)) };
        let chances = chances.get()?;
        let members =
            chances.iter().map(|&chance| (chance >= cutoff) == (group == Group::Declined));
        let rows = |file: String| keep_rows(&file, members).map_err(|error| error.to_string());
        Some(file.get()?.and_then(rows).map(Some))
    })
}

fn keep_rows(file: &str, members: impl Iterator<Item = bool>) -> csv::Result<Arc<str>> {
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    let mut kept = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut kept);
    writer.write_record(reader.headers()?)?;
    for (row, _) in reader.records().zip(members).filter(|(_, member)| *member).take(GROUP_SIZE) {
        writer.write_record(&row?)?;
    }
    drop(writer);
    Ok(String::from_utf8_lossy(&kept).into())
}

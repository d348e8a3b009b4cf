//! An applicant who can be edited, beside the explanation of their score.

use std::time::Duration;

use leptos::prelude::*;
use rushlight::schema::{Request, TableSpec};

use crate::address::{Address, Group};
use crate::engine::Model;
use crate::panels::controls::{Opt, Select};
use crate::panels::explanation::ExplanationPanel;
use crate::panels::sample::Sample;
use crate::panels::status::Obstacle;
use crate::panels::verdict::{Verdict, score};

/// The applicants in a background of approved or of declined ones.
const GROUP_SIZE: usize = 100;

pub fn page(model: &Model, spec: &TableSpec) -> AnyView {
    let cutoff = model.info.manifest.output.cutoff;
    let sample = Sample::new(model, spec, Signal::stored(cutoff));
    let among = Address::get().select(|view| view.among);
    let against = Address::get().select(|view| view.against);
    let compared = Memo::new(move |_| {
        let request = sample.applicant.get()?;
        if let Some(row) = against.get() {
            return Some(request.map(|request| Request { background_rows: vec![row], ..request }));
        }
        let Some(group) = among.get().filter(|_| cutoff.is_some()) else { return Some(request) };
        let rows = (1..).zip(sample.declined.get()?);
        let members = rows.filter(|&(_, declined)| declined == (group == Group::Declined));
        let background_rows: Vec<usize> = members.map(|(row, _)| row).take(GROUP_SIZE).collect();
        if background_rows.is_empty() {
            return Some(Err("Nobody in the sample is in that background. Choose another.".into()));
        }
        Some(request.map(|request| Request { background_rows, ..request }))
    });

    let job = score(model, sample.applicant, Duration::ZERO);
    let card = sample.card(model, spec, Signal::default());
    let (verdict, explained) = (model.clone(), model.clone());
    view! {
        <Obstacle job=sample.everyone />
        <div class="explorer table">
            <Verdict job model=verdict />
            {card}
            <ExplanationPanel model=explained case=compared first="ig" pause=Duration::ZERO>
                {cutoff.map(|_| view! { <GroupPicker /> })}
            </ExplanationPanel>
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
    let one = address.select(|view| view.against.map(|row| format!("Sample applicant {row}")));
    let options = Signal::derive(move || {
        let names = GROUPS.iter().map(|group| group.0.to_owned()).chain(one.get());
        names.map(|name| Opt::new(&name, &name)).collect::<Vec<_>>()
    });
    let group = address.select(|view| {
        GROUPS.iter().filter(|group| group.1 == view.among).map(|group| group.0).collect::<String>()
    });
    let value = Signal::derive(move || one.get().unwrap_or_else(|| group.get()));
    let choose = move |name: String| {
        if let Some(&(_, among)) = GROUPS.iter().find(|group| group.0 == name) {
            address.go(|view| (view.among, view.against) = (among, None));
        }
    };
    view! {
        <label class="stacked" title="The people whom baselines and hidden fields are taken from.">
            <span>"Background"</span>
            <Select options value on_change=Callback::new(choose) />
        </label>
    }
}

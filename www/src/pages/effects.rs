//! How the score moves with a field, over all the sample applicants, by each method at once.

use std::time::Duration;

use leptos::prelude::*;
use rushlight::schema::{Command, Field, MethodInfo, Request, TableSpec};

use crate::address::Address;
use crate::engine::Model;
use crate::job::Job;
use crate::panels::controls::{Opt, Select};
use crate::panels::result::ResultPanel;
use crate::panels::settings::Settings;
use crate::tuning::{Tuning, scale_key};

/// The methods in the order shown, and whether each takes a second field.
const METHODS: [(&str, bool); 4] =
    [("pdp", true), ("ale", true), ("buckets", false), ("ice", false)];

pub fn page(model: &Model, spec: &TableSpec) -> AnyView {
    let address = Address::get();
    let opening = spec.fields.first().map(|field| field.name.clone()).unwrap_or_default();
    let field = address.select(move |view| view.field.clone().unwrap_or_else(|| opening.clone()));
    let across = address.select(|view| view.across.clone().unwrap_or_default());
    let paired = Memo::new(move |_| !across.read().is_empty());
    let features = Memo::new(move |_| {
        [field.get(), across.get()].into_iter().filter(|name| !name.is_empty()).collect()
    });

    let option = |field: &Field| Opt::new(&field.name, &field.label);
    let options: Vec<Opt> = spec.fields.iter().map(option).collect();
    let all = options.clone();
    let others = Signal::derive(move || {
        let others = all.iter().filter(|option| option.value != *field.read()).cloned();
        [Opt::new("", "None")].into_iter().chain(others).collect::<Vec<_>>()
    });
    let choose = move |name: String| {
        address.go(|view| {
            view.across = view.across.take().filter(|across| *across != name);
            view.field = Some(name);
            // A grid or an order of levels is in the old field's values.
            view.set
                .values_mut()
                .for_each(|set| set.retain(|key, _| key != "grid" && key != "order"));
        });
    };
    let choose_second =
        move |name: String| address.go(|view| view.across = Some(name).filter(|it| !it.is_empty()));

    let model = model.clone();
    let cards = move || {
        let paired = paired.get();
        let shown = METHODS.into_iter().filter(|&(_, pairs)| pairs || !paired);
        let methods = shown.filter_map(|(id, _)| model.info.effects.iter().find(|it| it.id == id));
        let cards = methods.map(|method| untrack(|| card(&model, method, features, paired)));
        cards.collect_view().into_any()
    };
    view! {
        <section class="card question" aria-label="Fields">
            <div>
                <h2>"How does one field move the score, across all applicants?"</h2>
                <p>"Where the charts disagree, the field is tied to others, or the model is guessing."</p>
            </div>
            <div class="controls">
                <label class="stacked">
                    <span>"Field"</span>
                    <Select options value=field on_change=Callback::new(choose) />
                </label>
                <label class="stacked">
                    <span>"Second field"</span>
                    <Select options=others value=across on_change=Callback::new(choose_second) />
                </label>
            </div>
        </section>
        <div class="effects">{cards}</div>
    }
    .into_any()
}

fn card(model: &Model, method: &MethodInfo, features: Memo<Vec<String>>, paired: bool) -> AnyView {
    let address = Address::get();
    // One scale for all, so that the charts can be read against one another.
    let output = &model.info.manifest.output;
    let tuning = Tuning::new(method, output).preset("scale", scale_key(output.cutoff_scale()));
    let tuning = match (method.id.as_str(), paired) {
        // More curves would hide one another, and hold up the page.
        ("ice", _) => tuning.preset("samples", 60.0).at_most(300),
        ("pdp", true) => tuning.preset("points", 16.0).preset("samples", 500.0),
        _ => tuning,
    };
    let tuning = Memo::new(move |_| tuning.clone());
    let job = Job::new(model, Duration::ZERO, move || {
        let request = address.with(|view| tuning.read().request(view));
        let (command, features) = (Command::Effect, features.get());
        Some(request.map(|request| Request { command, features, ..request }))
    });
    let name = method.name.clone();
    view! {
        <section class="card result" aria-label=method.name.clone()>
            <ResultPanel job tuning>
                <span class="kicker">{name}</span>
                <Settings tuning prominent=true />
            </ResultPanel>
        </section>
    }
    .into_any()
}

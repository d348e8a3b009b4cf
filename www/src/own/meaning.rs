//! What the outcome column and the model's output mean.

use leptos::prelude::*;
use rushlight::schema::{OutputKind, Preview, Review, Value};
use serde_json::json;

use super::Work;
use super::entry::{joined, list, optional_number, options, text_box};
use crate::panels::controls::Opt;

fn of_table<T: Default>(read: fn(&Preview) -> T) -> impl Fn(&Review) -> T {
    move |review| review.table.as_ref().map(read).unwrap_or_default()
}

/// The table's columns, after an option for none.
pub fn column_options(work: Work, none: &'static str) -> Memo<Vec<Opt>> {
    work.select(move |review| {
        let names = review.table.iter().flat_map(|table| &table.columns).map(|it| &it.name);
        [Opt::new("", none)].into_iter().chain(names.map(|name| Opt::new(name, name))).collect()
    })
}

fn outcome(work: Work) -> AnyView {
    let label = work.select(of_table(|table| table.label.clone().unwrap_or_default()));
    let adverse =
        work.select(of_table(|table| table.adverse.clone().unwrap_or_default().to_string()));
    let values = work.select(of_table(|table| {
        let column = table.columns.iter().find(|it| Some(&it.name) == table.label.as_ref());
        let values = column.map_or(&[][..], |column| &column.values);
        let is_flag = values == [0.0, 1.0].map(Value::from);
        let none = Opt::new("", if is_flag { "1, unless you choose" } else { "Not chosen" });
        [none]
            .into_iter()
            .chain(values.iter().map(|value| Opt::new(value, value)))
            .collect::<Vec<_>>()
    }));
    let choose_label = move |name| work.choose(|it| (it.label, it.adverse) = (Some(name), None));
    let choose_adverse = move |value: String| {
        work.choose(|it| it.adverse = (!value.is_empty()).then_some(Value::Text(value)));
    };
    (
        list("Outcome column", column_options(work, "None"), move || label.get(), choose_label),
        move || {
            let shown = !label.read().is_empty();
            shown.then(|| {
                list(
                    "Outcome that is bad for the applicant",
                    values,
                    move || adverse.get(),
                    choose_adverse,
                )
            })
        },
    )
        .into_any()
}

fn output(work: Work) -> AnyView {
    let output =
        work.select(|it| it.manifest.as_ref().map(|it| it.output.clone()).unwrap_or_default());
    let set = move |key: &str, value| work.choose(|it| _ = it.output.insert(key.into(), value));
    let is_points = move || output.read().kind == OutputKind::Points;
    let is_unsure = work.select(|review| review.output_unsure);
    let kinds = [
        ("", "Choose one"),
        ("log-odds", "Log-odds"),
        ("probability", "A probability"),
        ("points", "Points, or an amount"),
    ];
    let kind = move || {
        work.state
            .read()
            .choices
            .output
            .get("kind")
            .and_then(|it| it.as_str())
            .unwrap_or_default()
            .into()
    };
    let choose_kind = move |kind: String| {
        work.choose(|choices| {
            choices.output.clear();
            if !kind.is_empty() {
                let classes = if kind == "points" { json!(["score"]) } else { json!(["0", "1"]) };
                choices.output.extend([("kind".into(), json!(kind)), ("classes".into(), classes)]);
            }
        });
    };
    let ends = Signal::derive(move || {
        let mut ends =
            options(&[("", "Not chosen"), ("low", "Low scores"), ("high", "High scores")]);
        if !is_points() {
            ends.splice(1.., output.read().classes.iter().map(|class| Opt::new(class, class)));
        }
        ends
    });
    let adverse = move || output.read().adverse.clone().unwrap_or_default();
    let choose_adverse = move |end: String| set("adverse", json!((!end.is_empty()).then_some(end)));
    let enter_cutoff = move |text: &str| match optional_number(text)? {
        Some(cutoff) if !is_points() && !(0.0..=1.0).contains(&cutoff) => {
            Err("Write a probability, such as 0.3.")
        }
        cutoff => {
            set("cutoff", json!(cutoff));
            Ok(())
        }
    };
    // The offset is on the last class, and undoes the weight that it had in training.
    let weight = move || {
        joined(
            Some(output.read().logit_offset).filter(|it| *it != 0.0).map(|it| (-it).exp() as f32),
        )
    };
    let enter_weight = move |text: &str| {
        let weight = optional_number(text)?.unwrap_or(1.0);
        (weight > 0.0)
            .then(|| set("logit_offset", json!(0.0 - weight.ln())))
            .ok_or("Write a number above 0.")
    };
    let title =
        work.select(|it| it.manifest.as_ref().map(|it| it.title.clone()).unwrap_or_default());
    let enter_title = move |text: &str| {
        work.choose(|it| it.title = (!text.is_empty()).then(|| text.into()));
        Ok(())
    };
    (
        move || {
            is_unsure
                .get()
                .then(|| list("The model's output is", options(&kinds), kind, choose_kind))
        },
        list("Output that is bad for the applicant", ends, adverse, choose_adverse),
        text_box(
            "Declined from",
            "A probability, or points",
            move || joined(output.read().cutoff),
            enter_cutoff,
        ),
        text_box("Weight of the last class in training", "1", weight, enter_weight),
        text_box("Name of the model", "", move || title.get(), enter_title),
    )
        .into_any()
}

pub fn card(work: Work) -> AnyView {
    let has_table = work.select(|review| review.table.is_some());
    let has_model = work.select(|review| review.manifest.is_some());
    let scores = work.select(of_table(|table| table.check_scores.clone().unwrap_or_default()));
    let production = move || {
        let choose = move |name| work.choose(|it| it.check_scores = Some(name));
        list("Scores from production", column_options(work, "None"), move || scores.get(), choose)
    };
    view! {
        <section class="card" aria-label="Outcome">
            <h2>"What counts as bad"</h2>
            <div class="entries">
                {move || has_table.get().then(|| untrack(|| outcome(work)))}
                {move || (has_table.get() && has_model.get()).then(|| untrack(production))}
                {move || has_model.get().then(|| untrack(|| output(work)))}
            </div>
        </section>
    }
    .into_any()
}

//! The corrections to one field.

use leptos::prelude::*;
use rushlight::schema::{
    Basis, Change, Direction, Field, FieldKind, Level, MissingRule, Special, Value,
};
use serde::Serialize;

use super::entry::{items, joined, list, number, numbers, optional_number, options, text_box};
use super::{Work, steps};
use crate::panels::controls::Opt;

/// A field, and the way to change it.
#[derive(Clone, Copy)]
pub struct Draft {
    work: Work,
    name: StoredValue<String>,
    pub field: Memo<Field>,
}

impl Draft {
    /// It cannot fail, but it ends what a text box does with its text.
    pub fn set(self, key: &str, value: impl Serialize) -> Result<(), &'static str> {
        self.work.correct(&self.name.get_value(), key, value);
        Ok(())
    }

    fn shown(self, write: fn(&Field) -> String) -> impl Fn() -> String + Copy {
        move || write(&self.field.read())
    }
}

/// A variant's name in a manifest.
fn key(variant: impl Serialize) -> String {
    serde_json::to_value(variant).unwrap_or_default().as_str().unwrap_or_default().into()
}

fn pairs(text: &str) -> Result<Vec<(&str, String)>, &'static str> {
    let pair =
        |item| str::split_once(item, '=').map(|(value, label)| (value.trim(), label.trim().into()));
    items(text)
        .map(pair)
        .collect::<Option<_>>()
        .ok_or("Write each as value = name, with semicolons between.")
}

fn wording(it: Draft) -> AnyView {
    let enter_label = move |text: &str| {
        it.set("label", if text.is_empty() { it.name.get_value() } else { text.into() })
    };
    let enter_unit = move |text: &str| {
        let template = if text.contains("{}") { text.into() } else { format!("{{}} {text}") };
        it.set("unit", (!text.is_empty()).then_some(template))
    };
    let kinds =
        options(&[("number", "Number"), ("whole", "Whole number"), ("category", "Category")]);
    let enter_marks = move |text: &str| it.set("placeholders", items(text).collect::<Vec<_>>());
    (
        text_box("Label", "", it.shown(|field| field.label.clone()), enter_label),
        list("Type", kinds, it.shown(|field| key(field.kind)), move |kind| {
            _ = it.set("kind", kind)
        }),
        text_box("Unit", "months, or $ {}", it.shown(|field| joined(&field.unit)), enter_unit),
        text_box(
            "Values that mean missing",
            "99999999; unknown",
            it.shown(|field| joined(&field.placeholders)),
            enter_marks,
        ),
    )
        .into_any()
}

fn of_number(it: Draft, has_model: bool) -> AnyView {
    let codes = it.shown(|field| {
        joined(field.special.iter().map(|code| format!("{} = {}", code.value, code.label)))
    });
    let enter_codes = move |text: &str| {
        let code = |(value, label)| -> Result<Special, &'static str> {
            let value = number(value)?;
            let known = it.field.read_untracked().special_code(value).cloned().unwrap_or_default();
            Ok(Special { value, label, ..known })
        };
        it.set("special", pairs(text)?.into_iter().map(code).collect::<Result<Vec<_>, _>>()?)
    };
    let fill =
        it.shown(|field| joined(field.missing.filter(|rule| !rule.marker).map(|rule| rule.fill)));
    let enter_fill = move |text: &str| {
        let rule =
            it.field.read_untracked().missing.filter(|rule| !rule.marker).unwrap_or_default();
        match optional_number(text)? {
            Some(fill) => it.set("missing", MissingRule { fill, ..rule }),
            None => {
                it.work.choose(|all| {
                    _ = all.fields.get_mut(&*it.name.read_value()).map(|own| own.remove("missing"))
                });
                Ok(())
            }
        }
    };
    (
        text_box("Special codes", "-9 = No record; -8 = Too new", codes, enter_codes),
        has_model
            .then(|| text_box("Fill missing cells with", "The model's own rule", fill, enter_fill)),
    )
        .into_any()
}

fn of_category(it: Draft, has_model: bool) -> AnyView {
    let names = it.shown(|field| {
        joined(field.levels.iter().map(|level| format!("{} = {}", level.value, level.label)))
    });
    let enter_names = move |text: &str| {
        let known = it.field.get_untracked().levels;
        let level = |(value, label): (&str, String)| {
            let own = known.iter().find(|level| level.value.to_string() == value);
            Level { value: own.map_or(Value::from(value), |level| level.value.clone()), label }
        };
        it.set("levels", pairs(text)?.into_iter().map(level).collect::<Vec<_>>())
    };
    let encoding = move || {
        let ways = options(&[("", "One for each level"), ("drop", "One for each but the last")]);
        let way = it.shown(|field| if field.drop_last { "drop" } else { "" }.into());
        let codes = it.shown(|field| joined(&field.codes));
        (
            list("One-hot inputs", ways, way, move |way| _ = it.set("drop_last", !way.is_empty())),
            text_box("Or one input, with these codes", "0.41; -0.2; …", codes, move |text| {
                it.set("codes", numbers(text)?)
            }),
        )
    };
    let is_expanded = !it.field.read_untracked().columns.is_empty();
    (
        text_box("Levels in order, and their names", "", names, enter_names),
        (has_model && !is_expanded).then(encoding),
    )
        .into_any()
}

fn lending(it: Draft) -> AnyView {
    let bases =
        Basis::ALL.into_iter().map(|basis| Opt::new(key(basis), format!("Yes: {}", basis.name())));
    let bases: Vec<Opt> = [Opt::new("", "No")].into_iter().chain(bases).collect();
    let protect =
        move |basis: String| _ = it.set("protected", (!basis.is_empty()).then_some(basis));
    let ways = [
        ("", "No"),
        ("any", "Yes, either way"),
        ("up", "Only upwards"),
        ("down", "Only downwards"),
    ];
    let way = it.shown(|field| joined(field.change.as_ref().map(|change| key(change.direction))));
    let allow = move |way: String| {
        let direction =
            [Direction::Any, Direction::Up, Direction::Down].into_iter().find(|&it| key(it) == way);
        let known = it.field.get_untracked().change.unwrap_or_default();
        _ = it.set("change", direction.map(|direction| Change { direction, ..known }));
    };
    let group = move |text: &str| it.set("reason", (!text.is_empty()).then_some(text));
    (
        text_box(
            "Reason group",
            "Repayment history",
            it.shown(|field| joined(&field.reason)),
            group,
        ),
        list("Protected", bases, it.shown(|field| joined(field.protected.map(key))), protect),
        list("The applicant can change it", options(&ways), way, allow),
    )
        .into_any()
}

/// `usage` says whether the column is used at all.
pub fn editor(
    work: Work,
    name: StoredValue<String>,
    field: Memo<Option<Field>>,
    usage: AnyView,
) -> AnyView {
    let is_category = Memo::new(move |_| Some(field.read().as_ref()?.kind == FieldKind::Category));
    let has_model = work.select(|review| review.manifest.is_some());
    let it = Draft { work, name, field: Memo::new(move |_| field.get().unwrap_or_default()) };
    let is_field = Memo::new(move |_| is_category.get().is_some());
    let by_kind = move || {
        let build = if is_category.get()? { of_category } else { of_number };
        let has_model = has_model.get();
        Some(untrack(|| build(it, has_model)))
    };
    let entries = move || match is_field.get() {
        true => untrack(|| {
            view! { <div class="entries">{wording(it)} {by_kind} {lending(it)}</div> }.into_any()
        }),
        false => view! { <p class="hint">"This column is not a field of its own."</p> }.into_any(),
    };
    let is_changed = move || work.state.read().choices.fields.contains_key(&*name.read_value());
    let undo = move |_| work.choose(|choices| _ = choices.fields.remove(&*name.read_value()));
    view! {
        <div class="editor">
            {usage} {entries}
            {move || (has_model.get() && is_category.get() == Some(false)).then(|| untrack(|| steps::editor(it)))}
            <Show when=is_changed><button class="link" on:click=undo>"Undo my changes to this column"</button></Show>
        </div>
    }
    .into_any()
}

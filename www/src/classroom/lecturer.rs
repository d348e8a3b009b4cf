//! The lecturer's side: choosing exercises, adding their own, and sending them to a class.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::library::Exercise;
use super::pieces::{FOR_PRACTICE, cost, course_zone, text_box};
use super::{Class, keys, marks};
use crate::address::{Address, Page, View};
use crate::browser::{copy_link, save_blob};

pub fn page() -> AnyView {
    let (address, library) = (Address::get(), Class::get().library);
    let only = address.select(|view| view.only.clone());
    let chosen = Signal::derive(move || library.chosen(only.read().as_deref()));
    let choose = move |ids: Option<Vec<String>>| {
        address.adjust(|view| view.only = ids.map(|it| it.join(".")))
    };
    let ids = move || Vec::from_iter(chosen.get().into_iter().map(|it| it.outline.id));
    let row = move |Exercise { outline, is_added, .. }: Exercise| {
        let (id, own) = (outline.id.clone(), outline.id.clone());
        let toggle = move |event| {
            let mut ids = untrack(ids);
            ids.retain(|other| *other != id);
            ids.extend(event_target_checked(&event).then(|| id.clone()));
            choose(Some(ids));
        };
        view! {
            <label class="option">
                <input type="checkbox" prop:checked=move || ids().contains(&own) on:change=toggle />
                <span class="place">{library.number(&outline.id)}</span>
                <span>
                    {outline.title.clone()} " " {is_added.then(|| view! { <span class="tag">"Added"</span> })}
                </span>
                <small>{cost(&outline)}</small>
            </label>
        }
    };
    let summary = move || {
        let chosen = chosen.get();
        let minutes = chosen.iter().map(|it| u64::from(it.outline.minutes)).sum::<u64>();
        format!("{} chosen, about {minutes} minutes", chosen.len())
    };
    let all = move |_| {
        choose(Some(untrack(|| library.exercises()).into_iter().map(|it| it.outline.id).collect()))
    };
    view! {
        <p class="notice">{FOR_PRACTICE}</p>
        <div class="lecturer">
            <section class="card leaf" aria-label="Choose">
                <h2>"Choose exercises"</h2>
                <div>{move || library.exercises().into_iter().map(row).collect_view()}</div>
                <div class="actions">
                    <span role="status">{summary}</span>
                    <button class="link" on:click=all>"All"</button>
                    <button class="link" on:click=move |_| choose(Some(Vec::new()))>"None"</button>
                </div>
            </section>
            <div>
                {send(chosen, Signal::derive(ids))}
                <section class="card leaf" aria-label="Your own">
                    <h2>"Add your own"</h2>
                    <p class="hint">
                        "An exercise is one text file: start from " <a href="exercises/sample.toml" download>"this sample"</a>
                        ". A model is the zip that “Your model” saves, with its data inside."
                    </p>
                    {course_zone("Add files", "exercises, a glossary, models or a course file. You can drop them here.")}
                </section>
            </div>
        </div>
        {marks::card(chosen)}
        {keys::card()}
    }
    .into_any()
}

fn send(chosen: Signal<Vec<Exercise>>, ids: Signal<Vec<String>>) -> AnyView {
    let library = Class::get().library;
    let link = move || {
        View { page: Page::Classroom, only: Some(ids.get().join(".")), ..View::default() }
            .link(false)
    };
    let (copied, title) = (RwSignal::new(false), RwSignal::new(library.title()));
    let save = move |_| {
        let (title, exercises) = (title.get_untracked(), chosen.get_untracked());
        spawn_local(async move {
            let made = library.course_file(title, exercises).await;
            let saved = made.and_then(|file| Ok(save_blob(&file.name(), &file)?));
            library.faults.write().extend(saved.err().map(|failure| failure.message));
        });
    };
    let is_empty = move || ids.read().is_empty();
    let advice = move || match chosen.get().iter().any(|it| it.is_added) {
        true => {
            "A link cannot carry your own exercises. Send the course file too: it holds them, with their models and data."
        }
        false => {
            "The link is all that the class needs. A course file also keeps the exercises as they are today."
        }
    };
    view! {
        <section class="card leaf" aria-label="Send">
            <h2>"Send them to the class"</h2>
            <p class="hint">{advice}</p>
            <div class="beside">
                <label class="stacked">
                    <span>"Link for the class"</span>
                    <input type="text" readonly prop:value=link />
                </label>
                <button aria-live="polite" disabled=is_empty on:click=move |_| copy_link(untrack(link), copied)>
                    {move || if copied.get() { "Link copied" } else { "Copy link" }}
                </button>
            </div>
            <div class="beside">
                {text_box("Title of the course", title)}
                <button disabled=is_empty on:click=save>"Save course file"</button>
            </div>
        </section>
    }
    .into_any()
}

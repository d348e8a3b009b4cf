//! What a student sees first: their code, the exercises, and the hand-in.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rushlight::schema::course::{Outline, Task};

use super::Class;
use super::library::text_file;
use super::pieces::{FOR_PRACTICE, cost, course_zone, problems, text_box};
use super::tutor::json;
use crate::address::Address;
use crate::browser::save_file;
use crate::engine::Failure;

pub fn page() -> AnyView {
    let Class { library, progress, .. } = Class::get();
    let only = Address::get().select(|view| view.only.clone());
    let rows = move || {
        let chosen = library.chosen(only.read().as_deref());
        chosen.into_iter().map(|it| untrack(|| row(it.outline))).collect_view()
    };
    let lacking = move || {
        let (all, only) = (library.exercises(), only.get()?);
        let is_lacking = |id: &&str| !id.is_empty() && all.iter().all(|it| it.outline.id != *id);
        let ids = only.split('.').filter(is_lacking).collect::<Vec<_>>().join(", ");
        let advice = ". Ask your lecturer for the course file, and open it on this page.";
        (!ids.is_empty())
            .then(|| view! { <p class="notice" role="alert">"This device lacks the exercises " {ids} {advice}</p> })
    };
    let student = if progress.code.read().is_some() { hand_in() } else { sign_in() };
    view! {
        <div class="class-home">
            {student}
            <section class="card leaf" aria-label="Exercises">
                <h2>{move || library.title()}</h2>
                <p class="hint">"In each one you predict, experiment on a real model, and explain what you saw."</p>
                {lacking}
                <ol class="exercises">{rows}</ol>
            </section>
            <section class="card leaf" aria-label="Course file">
                {course_zone("Open a course file", "if your lecturer sent one. It stays on this device.")}
            </section>
        </div>
    }
    .into_any()
}

fn row(outline: Outline) -> AnyView {
    let (address, progress) = (Address::get(), Class::get().progress);
    let has_code = progress.code.read().is_some();
    let standing = match progress.standing(&outline).filter(|_| has_code) {
        None => None,
        Some((closed, _)) if closed < outline.questions.len() => {
            Some(format!("{closed} of {} answered", outline.questions.len()))
        }
        Some((_, marks)) => Some(format!("✓ Done: {marks} of {}", outline.marks())),
    };
    let (cost, Outline { id, title, goal, .. }) = (cost(&outline), outline);
    let number = Class::get().library.number(&id);
    let open = move |_| {
        address.go(|view| view.exercise = Some(id.clone()));
        if !has_code {
            let entry = document().query_selector(".student input").ok().flatten();
            entry.map(|entry| {
                wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(entry).focus()
            });
        }
    };
    view! {
        <li>
            <span class="place">{number}</span>
            <div><button class="link" on:click=open>{title}</button> <p>{goal}</p></div>
            <div>{standing.map(|text| view! { <span class="tag">{text}</span> })} <small>{cost}</small></div>
        </li>
    }
    .into_any()
}

fn sign_in() -> AnyView {
    let (code, name) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let is_lacking = RwSignal::new(false);
    let start = move |event: SubmitEvent| {
        event.prevent_default();
        match code.get_untracked().trim() {
            "" => is_lacking.set(true),
            code => Class::get().progress.enter(code, &name.get_untracked()),
        }
    };
    let is_waiting = Address::get().select(|view| view.exercise.is_some());
    let reminder = move || {
        (is_lacking.get() || is_waiting.get())
            .then(|| view! { <p class="notice" role="alert">"Enter a student code to begin."</p> })
    };
    view! {
        <form class="card leaf student" aria-label="Student" on:submit=start>
            <h2>"Begin with your student code"</h2>
            <p class="hint">
                "Use the one that your lecturer gave you, or make one up. It decides which cases you get, and the same code always gets the same ones."
            </p>
            {text_box("Student code", code)}
            {text_box("Your name (optional)", name)}
            {reminder}
            <button class="primary" type="submit">"Begin"</button>
        </form>
    }
    .into_any()
}

fn hand_in() -> AnyView {
    let progress = Class::get().progress;
    let work = progress.work.get_untracked();
    let name = if work.name.is_empty() { "Your work".into() } else { work.name };
    view! {
        <section class="card leaf student" aria-label="Student">
            <h2>{name}</h2>
            <p>
                "Student code " <strong>{work.code}</strong> " "
                <button class="link" on:click=move |_| progress.leave()>"Change"</button>
            </p>
            <p class="hint">"Your work is saved on this device. To hand it in, download the file and send it to your lecturer."</p>
            {download()}
            <p class="hint">{FOR_PRACTICE}</p>
        </section>
    }
    .into_any()
}

pub fn download() -> AnyView {
    let Class { progress, tutor, .. } = Class::get();
    let faults = RwSignal::new(Vec::new());
    let save = async move || -> Result<(), Failure> {
        progress.change(|_| ());
        let work = progress.work.get_untracked();
        let code = work.code.replace(|letter: char| !letter.is_alphanumeric(), "-");
        let name = format!("hand-in-{code}.json");
        let text: String = tutor.read(&text_file(&name, &json(&work)?)?, Task::Seal).await?;
        Ok(save_file(&name, text.as_bytes())?)
    };
    let click = move |_| {
        spawn_local(async move {
            faults.try_set(save().await.err().map(|it| it.message).into_iter().collect());
        });
    };
    view! {
        <button on:click=click>"Download hand-in"</button>
        {move || problems(faults.get())}
    }
    .into_any()
}

//! The answer key for any student code, with the lecturer's notes.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use rushlight::schema::course::{Key, PREDICTION, Paper, Posed, Solution};

use super::Class;
use super::lesson::Lesson;
use super::pieces::{prose, text_box};
use crate::panels::controls::{Opt, Select};

pub fn card() -> AnyView {
    let library = Class::get().library;
    let options = Signal::derive(move || {
        Vec::from_iter(
            library.exercises().iter().map(|it| Opt::new(&it.outline.id, &it.outline.title)),
        )
    });
    let (code, picked) = (RwSignal::new(String::new()), RwSignal::new(None::<String>));
    let value = Signal::derive(move || {
        picked.get().or_else(|| Some(options.read().first()?.value.clone())).unwrap_or_default()
    });
    let asked = RwSignal::new(None::<String>);
    let ask = move |event: SubmitEvent| {
        event.prevent_default();
        asked.set(Some(code.get_untracked().trim().into()));
    };
    let key = move || {
        let code = asked.get()?;
        if code.is_empty() {
            return Some(
                view! { <p class="mistake" role="alert">"Enter a student code."</p> }.into_any(),
            );
        }
        let exercise = library.exercises().into_iter().find(|it| it.outline.id == value.get())?;
        let lesson = Lesson::new(exercise, code);
        Some(lesson.paper().view("Setting up the case", move |paper| {
            let key = lesson.key(true.into());
            key.view("Working out the key", move |key| sheet(lesson, &paper, &key))
        }))
    };
    view! {
        <section class="card leaf" aria-label="Answer key">
            <h2>"Answer key and notes"</h2>
            <form class="beside" on:submit=ask>
                <label class="stacked">
                    <span>"Exercise"</span>
                    <Select options value on_change=Callback::new(move |id| picked.set(Some(id))) />
                </label>
                {text_box("Student code", code)}
                <button type="submit">"Show the key"</button>
            </form>
            {key}
        </section>
    }
    .into_any()
}

fn sheet(lesson: Lesson, paper: &Paper, key: &Key) -> AnyView {
    let entry = |(posed, solution): (&Posed, &Solution)| {
        let name = if posed.id == PREDICTION {
            "Prediction".into()
        } else {
            format!("Question “{}”", posed.id)
        };
        let answer = solution
            .answer
            .as_ref()
            .map(|_| view! { <div class="told">{prose(&solution.shown)}</div> });
        view! {
            <div class="ask" data-question=posed.id.clone()>
                <small>{name}</small> {prose(&posed.ask)} {answer} {prose(&solution.why)}
            </div>
        }
    };
    let entries = [&paper.predict].into_iter().chain(&paper.questions).zip(&key.solutions);
    let notes = (!key.notes.markdown.is_empty())
        .then(|| view! { <h3>"Notes for the lecturer"</h3> {prose(&key.notes)} });
    view! {
        <div class="answer-key">
            <h3>{lesson.outline().title} ", for the code " {lesson.code.get_value()}</h3>
            {prose(&paper.intro)} {entries.map(entry).collect_view()} {notes}
        </div>
    }
    .into_any()
}

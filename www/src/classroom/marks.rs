//! The class's hand-ins, marked again on the lecturer's device.

use leptos::prelude::*;
use rushlight::report::{Marked, marks_csv, marks_table};
use rushlight::schema::course::{Grade, Outline, Task};
use rushlight::schema::{Value, folded};
use web_sys::{AbortSignal, File};

use super::Class;
use super::library::Exercise;
use super::pending::{Pending, trouble};
use super::pieces::{drop_zone, problems};
use super::tutor::OFFER;
use crate::browser::save_file;
use crate::engine::Failure;

#[derive(Clone)]
struct Marks {
    outlines: Vec<Outline>,
    class: Vec<Marked>,
    /// Why an exercise is not marked, where trying again can help.
    obstacle: Option<Failure>,
}

/// The same file twice counts once. Two that only share a name are both kept.
async fn read(files: Vec<File>) {
    let Class { tutor, hand_ins, .. } = Class::get();
    let mut all = hand_ins.get_untracked();
    for file in files {
        let read = tutor.read(&file, Task::HandIn).await.map_err(|failure| failure.message);
        let marked = |(hand_in, is_intact)| Marked {
            file: file.name(),
            hand_in,
            is_intact,
            grades: Default::default(),
        };
        let read = read.map(marked);
        if !all.contains(&read) {
            all.push(read);
        }
    }
    hand_ins.set(all);
}

async fn mark(
    exercises: Vec<Exercise>,
    mut class: Vec<Marked>,
    signal: AbortSignal,
    done: RwSignal<[usize; 2]>,
) -> Result<Marks, Failure> {
    let begun = |it: &Exercise| {
        class.iter().filter(|marked| marked.hand_in.exercises.contains_key(&it.outline.id)).count()
    };
    done.try_set([0, exercises.iter().map(begun).sum()]);
    let mut obstacle = None;
    for Exercise { outline, file, .. } in &exercises {
        for Marked { hand_in, grades, .. } in &mut class {
            let Some(attempt) = hand_in.exercises.get(&outline.id).cloned() else { continue };
            let task = Task::Grade { code: hand_in.code.clone(), attempt };
            let grade =
                Class::get().tutor.perform::<Grade>((**file).clone(), task, signal.clone()).await;
            if signal.aborted() {
                return Err(String::from("Cancelled.").into());
            }
            obstacle = grade.as_ref().err().filter(|it| !it.is_refusal()).cloned().or(obstacle);
            grades.insert(outline.id.clone(), grade.map_err(|failure| failure.message));
            done.update(|[done, _]| *done += 1);
        }
    }
    class.sort_by_cached_key(|it| (folded(&it.hand_in.name), folded(&it.hand_in.code)));
    Ok(Marks { outlines: exercises.into_iter().map(|it| it.outline).collect(), class, obstacle })
}

pub fn card(chosen: Signal<Vec<Exercise>>) -> AnyView {
    let hand_ins = Class::get().hand_ins;
    let done = RwSignal::new([0, 0]);
    let marks = Pending::new(move |signal| {
        let class: Vec<Marked> = hand_ins.get().into_iter().flatten().collect();
        (!class.is_empty()).then(|| mark(chosen.get(), class, signal, done))
    });
    let count = move || {
        let [done, all] = done.get();
        match marks.is_working() {
            true => format!("{done} of {all} exercises marked."),
            false => format!("Hand-ins read: {}.", hand_ins.read().iter().flatten().count()),
        }
    };
    let is_empty = Memo::new(move |_| hand_ins.read().is_empty());
    let status = move || {
        view! { <p>{count} " " <button class="link" on:click=move |_| hand_ins.set(Vec::new())>"Clear"</button></p> }
    };
    let show = move |done: Marks| {
        let obstacle = done.obstacle.clone().map(|mut failure| {
            if failure.code != OFFER {
                failure.message.insert_str(0, "Some exercises are not marked. ");
            }
            trouble(failure, Callback::new(move |()| marks.retry()))
        });
        (obstacle, table(done)).into_any()
    };
    view! {
        <section class="card leaf" aria-label="Marks">
            <h2>"Mark the hand-ins"</h2>
            <p class="hint">
                "Each student’s cases are computed again from their code, and their first answers to the chosen exercises are marked here. No mark is taken from a file."
            </p>
            {drop_zone("Add hand-ins", "or drop them here. They stay on this device.", read)}
            {move || problems(hand_ins.get().into_iter().filter_map(Result::err).collect())}
            {move || (!is_empty.get()).then(status)}
            {marks.view("Marking", show)}
        </section>
    }
    .into_any()
}

fn table(Marks { outlines, class, .. }: Marks) -> AnyView {
    let (header, rows) = marks_table(&outlines, &class);
    let cell = |value: Value| {
        view! { <td><div>{value.to_string()}</div></td> }
    };
    let row = |row: Vec<Value>| view! { <tr>{row.into_iter().map(cell).collect_view()}</tr> };
    let save = move |_| {
        if let Ok(csv) = marks_csv(&outlines, &class) {
            _ = save_file("marks.csv", csv.as_bytes());
        }
    };
    view! {
        <div class="actions"><button on:click=save>"Download CSV"</button></div>
        <div class="scroller" tabindex="0" role="group" aria-label="Table of marks">
            <table class="numbers marks">
                <thead><tr>{header.into_iter().map(|name| view! { <th scope="col">{name}</th> }).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

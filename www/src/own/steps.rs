//! What was done to a number outside the model.

use leptos::prelude::*;
use rushlight::schema::Step;

use super::editor::Draft;
use super::entry::{joined, list, numbers, text_box};
use crate::panels::controls::Opt;

/// Each step's name, the names of its numbers, and those that it starts with.
const KINDS: [(&str, &str, &[f64]); 7] = [
    ("Standardise", "Mean; standard deviation", &[0.0, 1.0]),
    ("Scale", "Times; plus", &[1.0, 0.0]),
    ("Natural logarithm", "Added first", &[1.0]),
    ("Clip", "Least; most", &[0.0, 1e9]),
    ("Inverse sinh", "Divided first by", &[1.0]),
    ("Bins with values (weight of evidence)", "Value; edge; value; …; value", &[0.0, 0.0, 1.0]),
    ("One-hot bins", "Edges", &[0.0]),
];

fn parts(step: &Step) -> (usize, Vec<f64>) {
    match *step {
        Step::Standardise { mean, sd } => (0, vec![mean, sd]),
        Step::Scale { times, plus } => (1, vec![times, plus]),
        Step::Log { plus } => (2, vec![plus]),
        Step::Clip { min, max } => (3, vec![min, max]),
        Step::Asinh { scale } => (4, vec![scale]),
        Step::Bins { ref edges, ref values, .. } if values.is_empty() => (6, edges.clone()),
        Step::Bins { ref edges, ref values, .. } => {
            let pairs = values.iter().zip(edges).flat_map(|(value, edge)| [value, edge]);
            (5, pairs.chain(values.last()).copied().collect())
        }
    }
}

fn step(kind: usize, numbers: &[f64], right: bool) -> Option<Step> {
    let alternate = |from: usize| numbers.iter().skip(from).step_by(2).copied().collect();
    Some(match (kind, numbers) {
        (0, &[mean, sd]) => Step::Standardise { mean, sd },
        (1, &[times, plus]) => Step::Scale { times, plus },
        (2, &[plus]) => Step::Log { plus },
        (3, &[min, max]) => Step::Clip { min, max },
        (4, &[scale]) => Step::Asinh { scale },
        (5, _) if numbers.len() % 2 == 1 => {
            Step::Bins { edges: alternate(1), values: alternate(0), right }
        }
        (6, _) => Step::Bins { edges: numbers.into(), values: Vec::new(), right },
        _ => return None,
    })
}

/// One line for each step, and a last one that adds another.
pub fn editor(it: Draft) -> AnyView {
    let kinds = Memo::new(move |_| {
        it.field.read().steps.iter().map(|step| parts(step).0).collect::<Vec<_>>()
    });
    let replace = move |at: usize, step: Option<Step>| {
        let mut steps = it.field.get_untracked().steps;
        steps.splice(at.min(steps.len())..(at + 1).min(steps.len()), step);
        it.set("steps", steps)
    };
    let line = move |(at, kind): (usize, Option<usize>)| {
        let all = KINDS.iter().enumerate().map(|(kind, (name, ..))| Opt::new(kind, name));
        let all: Vec<Opt> = [Opt::new("", "None")].into_iter().chain(all).collect();
        let choose = move |kind: String| {
            _ = replace(
                at,
                kind.parse().ok().and_then(|kind: usize| step(kind, KINDS[kind].2, false)),
            );
        };
        let own = move || it.field.read().steps.get(at).cloned();
        let settings = kind.map(|kind| {
            let written = move || joined(own().map(|step| parts(&step).1).unwrap_or_default());
            text_box(KINDS[kind].1, "", written, move |text| {
                let right = matches!(own(), Some(Step::Bins { right: true, .. }));
                let step = step(kind, &numbers(text)?, right);
                replace(
                    at,
                    Some(step.ok_or("Write the numbers named above, with semicolons between.")?),
                )
            })
        });
        let label = format!("Step {} before the model", at + 1);
        view! { <div class="entries">{list(label, all, move || joined(kind), choose)} {settings}</div> }
    };
    (move || {
        let lines = kinds.get().into_iter().map(Some).chain([None]).enumerate();
        lines.map(|it| untrack(|| line(it))).collect_view()
    })
    .into_any()
}

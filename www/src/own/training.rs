//! Training a model from the table, with its loss as it falls.

use leptos::prelude::*;
use rushlight::schema::{Epoch, Training, format_number};

use super::Work;
use super::page::problem;

/// The plot's edges within a drawing of 340 by 170.
const LEFT: f64 = 44.0;
const RIGHT: f64 = 334.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 140.0;

fn curve(epochs: &[Epoch]) -> Option<AnyView> {
    let last = epochs.last()?;
    let watched = |epoch: &Epoch| epoch.validation_loss.unwrap_or(epoch.training_loss);
    let losses = || epochs.iter().flat_map(|epoch| [epoch.training_loss, watched(epoch)]);
    let (low, high) = (losses().fold(f64::MAX, f64::min), losses().fold(f64::MIN, f64::max));
    let points = |loss: &dyn Fn(&Epoch) -> f64| -> String {
        let point = |epoch: &Epoch| {
            let x = LEFT + (RIGHT - LEFT) * (epoch.number - 1) as f64 / (last.of - 1).max(1) as f64;
            let y = BOTTOM - (BOTTOM - TOP) * (loss(epoch) - low) / (high - low).max(1e-9);
            format!("{x:.1},{y:.1} ")
        };
        epochs.iter().map(point).collect()
    };
    let account = format!(
        "Validation loss went from {:.3} to {:.3} in {} passes over the rows",
        watched(&epochs[0]),
        watched(last),
        last.number
    );
    let chart = view! {
        <figure class="loss">
            <figcaption>{account.clone()}</figcaption>
            <svg viewBox="0 0 340 170" role="img" aria-label=account>
                <path class="axis" d=format!("M{LEFT} {TOP}V{BOTTOM}H{RIGHT}") />
                <text x=LEFT - 6.0 y=TOP + 4.0 text-anchor="end">{format!("{high:.3}")}</text>
                <text x=LEFT - 6.0 y=BOTTOM text-anchor="end">{format!("{low:.3}")}</text>
                <text x=LEFT - 6.0 y="80" text-anchor="end">"Loss"</text>
                <text x=LEFT y="158">"Pass 1"</text>
                <text x=RIGHT y="158" text-anchor="end">{last.of}</text>
                <polyline class="fitted" points=points(&|epoch| epoch.training_loss) />
                <polyline points=points(&watched) />
            </svg>
            <p class="hint">"Solid: rows set aside to choose the best pass. Dashed: training rows."</p>
        </figure>
    };
    Some(chart.into_any())
}

fn figures(training: Training) -> AnyView {
    let Training { auc, auc_error, logistic_auc, held_out_rows, notes, .. } = training;
    let rows = format_number(held_out_rows as f64, 1);
    view! {
        <dl class="figures">
            <div><dt>"Neural network, AUC"</dt> <dd>{format!("{auc:.3}")} <small>{format!(" ± {auc_error:.3}")}</small></dd></div>
            <div><dt>"Logistic regression, AUC"</dt> <dd>{format!("{logistic_auc:.3}")}</dd></div>
        </dl>
        <p class="hint">"Measured on " {rows} " rows that neither saw. " {notes.join(" ")}</p>
    }
    .into_any()
}

pub fn card(work: Work) -> AnyView {
    let is_ready = work.select(|review| {
        review.problem.is_none() && review.table.as_ref().is_some_and(|table| table.label.is_some())
    });
    let action = match work.state.read_untracked().trained_with {
        Some(_) => view! { <button on:click=move |_| work.untrain()>"Back to the table, to train again"</button> }.into_any(),
        None => view! {
            <p class="hint">
                "No model? Choose the outcome column, and Rushlight fits a small neural network here, with a logistic regression to compare it with."
            </p>
            {problem(work)}
            <button class="primary" disabled=move || !is_ready.get() || work.task.get() == Some("Training") on:click=move |_| work.train()>
                "Train a model"
            </button>
        }
        .into_any(),
    };
    view! {
        <section class="card" aria-label="Training">
            <h2>"Training"</h2>
            {move || work.training.get().map(figures)} {move || curve(&work.epochs.read())} {action}
        </section>
    }
    .into_any()
}

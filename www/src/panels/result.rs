//! One job's result: its chart, how far to trust it, its settings, workings and numbers.

use leptos::prelude::*;
use rushlight::plot::{Chart, Look, residual, stopped};
use rushlight::schema::{Outcome, Record, Stopped};

use super::canvas::{Canvas, Drawing};
use super::controls::Fold;
use super::export::Export;
use super::highlights::Highlights;
use super::methods::traits;
use super::numbers::Numbers;
use super::settings::Settings;
use super::status::{Activity, Obstacle};
use crate::address::Address;
use crate::job::Job;
use crate::screen::Screen;
use crate::tuning::Tuning;

#[component]
pub fn ResultPanel(
    job: Job,
    tuning: Memo<Tuning>,
    /// What stands before the choice of chart.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let (address, screen) = (Address::get(), Screen::get());
    let charts = Memo::new(move |_| job.record().map(|it| Chart::all_for(&it)).unwrap_or_default());
    let chart = address.select(move |view| {
        let offered = view.chart.filter(|chart| charts.read().contains(chart));
        offered.or(charts.read().first().copied()).unwrap_or(Chart::Bars)
    });
    let (opacity, every_bar) = (RwSignal::new(Look::default().opacity), RwSignal::new(false));
    let favourable = Memo::new(move |_| job.record().is_some_and(|record| is_favourable(&record)));
    let look = Signal::derive(move || {
        let look = screen.look();
        Look {
            theme: if favourable.get() { look.theme.for_favourable_target() } else { look.theme },
            opacity: opacity.get(),
            bars: if every_bar.get() { MOST_BARS } else { look.bars },
            ..look
        }
    });
    // Highlights are set as text, with the strongest parts as bars beneath them.
    let drawn = move || if chart.get() == Chart::Highlights { Chart::Bars } else { chart.get() };
    let drawing = Drawing::new(move || Some((job.record()?, drawn(), look.get())));

    let tab = move |this: Chart| {
        view! {
            <button
                aria-pressed=move || (chart.get() == this).to_string()
                on:click=move |_| address.go(|view| view.chart = Some(this))
            >
                {this.name()}
            </button>
        }
    };
    let tabs = move || {
        let tabs = Some(charts.get()).filter(|charts| charts.len() > 1)?.into_iter().map(tab);
        Some(
            view! { <div class="segments" role="group" aria-label="Chart">{tabs.collect_view()}</div> },
        )
    };
    let reference = move || match &job.record()?.result {
        Outcome::Explanation(explanation) => {
            Some(format!("Compared with {}.", explanation.reference.as_ref()?))
        }
        _ => None,
    };
    let parts = Memo::new(move |_| match job.record().as_ref().map(|record| &record.result) {
        Some(Outcome::Explanation(explanation)) => explanation.parts.len(),
        _ => 0,
    });
    let more = move || {
        let by_part = matches!(drawn(), Chart::Bars | Chart::Waterfall | Chart::Coefficients);
        by_part.then(|| more_bars(parts.get(), every_bar))
    };
    let reset = move |_| address.go(|view| _ = view.set.remove(&tuning.read_untracked().method.id));
    let state = move || match (job.is_done(), job.stale.get()) {
        (true, _) => "done",
        (_, true) => "stale",
        _ => "waiting",
    };
    view! {
        <div class="tools">
            {children.map(|children| children())}
            {tabs}
            {move || (chart.get() == Chart::Heatmap).then(|| opacity_slider(opacity))}
            <Activity job />
            <Export job chart=chart.into() look />
        </div>
        <Obstacle job />
        <div
            class="finding"
            class:stale=job.stale
            data-state=state
            data-method=move || job.record().and_then(|record| record.request.method.clone())
            aria-busy=move || job.stale.get().to_string()
        >
            {move || drawing.title().map(|title| view! { <h2>{title}</h2> })}
            <p class="subtitle">{reference}</p>
            {move || (chart.get() == Chart::Highlights).then(|| view! { <Highlights job look /> })}
            <Canvas drawing />
            {more}
            <ul class="checks">{move || job.record().map(|record| checks(&record))}</ul>
        </div>
        <Fold name="Settings">
            <div class="settings"><Settings tuning prominent=false /></div>
            <button class="link" on:click=reset>"Back to the defaults"</button>
        </Fold>
        <Fold name="How this works"><Workings job tuning look /></Fold>
        <Fold name="As a table"><Numbers job /></Fold>
    }
    .into_any()
}

/// A canvas for more bars than this would be taller than browsers allow.
const MOST_BARS: usize = 100;

fn is_favourable(record: &Record) -> bool {
    matches!(&record.result, Outcome::Explanation(explanation) if explanation.adverse == Some(false))
}

fn opacity_slider(opacity: RwSignal<f64>) -> AnyView {
    view! {
        <label class="inline opacity">
            <span>"Opacity"</span>
            <input
                type="range"
                min="0"
                max="1"
                step="0.05"
                prop:value=move || opacity.get()
                on:input=move |event| opacity.set(event_target_value(&event).parse().unwrap_or(1.0))
            />
        </label>
    }
    .into_any()
}

fn more_bars(parts: usize, every_bar: RwSignal<bool>) -> AnyView {
    let label = move || match (every_bar.get(), parts > MOST_BARS) {
        (true, _) => "Show fewer".into(),
        (false, true) => format!("Show the top {MOST_BARS}"),
        (false, false) => format!("Show all {parts}"),
    };
    let toggle = move |_| every_bar.update(|every| *every = !*every);
    (parts > Look::default().bars + 1)
        .then(|| view! { <button class="link more" on:click=toggle>{label}</button> })
        .into_any()
}

/// The residual, why the run ended, and the engine's notes.
fn checks(record: &Record) -> impl IntoView + use<> {
    let ending = stopped(record);
    let unsure = matches!(record.provenance.stopped, Stopped::Cap | Stopped::Running);
    let mut lines = vec![(if unsure { "caution" } else { "plain" }, ending)];
    let notes = match &record.result {
        Outcome::Scores(scores) => &scores.notes,
        Outcome::Effect(effect) => &effect.notes,
        Outcome::Study(study) => &study.notes,
        Outcome::Reasons(reasons) => &reasons.notes,
        Outcome::Explanation(explanation) => {
            if let Some((adds_up, sentence)) = residual(explanation) {
                lines.insert(0, (if adds_up { "sound" } else { "caution" }, sentence));
            }
            &explanation.notes
        }
    };
    lines.extend(notes.iter().map(|note| ("note", note.clone())));
    lines.into_iter().map(|(class, line)| view! { <li class=class>{line}</li> }).collect_view()
}

#[component]
fn Workings(job: Job, tuning: Memo<Tuning>, look: Signal<Look>) -> impl IntoView {
    let drawing = Drawing::new(move || {
        let record = job.record()?;
        let Outcome::Explanation(explanation) = &record.result else { return None };
        explanation.workings.is_some().then(|| (record.clone(), Chart::Workings, look.get()))
    });
    let method = move || {
        let method = &tuning.read().method;
        view! {
            <p>{method.summary.clone()}</p>
            <p><strong>"When to pick it. "</strong> {method.pick.clone()}</p>
            {traits(method)}
            <p class="source">{method.paper.clone()}</p>
        }
    };
    view! {
        <div class="prose">{method}</div>
        <div class="workings" class:stale=job.stale>
            {move || drawing.title().map(|title| view! { <h3>{title}</h3> })}
            <Canvas drawing />
        </div>
    }
    .into_any()
}

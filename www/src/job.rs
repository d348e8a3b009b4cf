//! Keeps one record up to date with one request, and knows when it is not.

use std::sync::Arc;
use std::time::Duration;

use js_sys::Date;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rushlight::schema::{Record, Request, Stopped};
use web_sys::AbortSignal;

use crate::engine::{Failure, Guard, Model, Progress};

/// Work that ends sooner than this shows no progress and no partial result, which would flicker.
const QUIET: Duration = Duration::from_millis(300);
/// Milliseconds between partial results.
const PARTIAL_EVERY: f64 = 300.0;

/// What to run. It is `None` while something that it needs is on its way, and a message where the
/// user must first correct their input.
pub type Question = Option<Result<Request, String>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Phase {
    /// Finished, or not yet slow enough to speak of.
    #[default]
    Quiet,
    Working,
    Cancelled,
    Failed(Failure),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pace {
    /// From 0 to 1, once the job has reported.
    pub share: Option<f64>,
    pub seconds_left: Option<f64>,
}

impl Pace {
    /// The pace of work that began at `started`, as `Date::now` counts.
    pub fn since(started: f64, done: f64, total: f64) -> Self {
        let share = (done / total).min(1.0);
        let left = (share > 0.0).then(|| (Date::now() - started) / 1000.0 * (1.0 - share) / share);
        Self { share: Some(share), seconds_left: left }
    }

    pub fn time_left(self) -> String {
        match self.seconds_left {
            None => "Working…".into(),
            Some(seconds) if seconds < 90.0 => format!("About {:.0} s left", seconds.max(1.0)),
            Some(seconds) => format!("About {:.0} min left", seconds / 60.0),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Job {
    pub question: Memo<Question>,
    /// The latest record, and what it answered.
    answer: RwSignal<Option<(Request, Arc<Record>)>>,
    /// The record answers an earlier question than the one now asked.
    pub stale: Memo<bool>,
    pub phase: RwSignal<Phase>,
    pub pace: RwSignal<Pace>,
    guard: StoredValue<Option<Guard>>,
    again: Trigger,
}

impl Job {
    /// Runs whenever the question changes, once it has stayed the same for `pause`.
    pub fn new(
        model: &Model,
        pause: Duration,
        question: impl Fn() -> Question + Send + Sync + 'static,
    ) -> Self {
        let question = Memo::new(move |_| question());
        let answer = RwSignal::new(None::<(Request, Arc<Record>)>);
        let stale = Memo::new(move |_| match (&*answer.read(), &*question.read()) {
            (Some((answered, _)), Some(Ok(asked))) => answered != asked,
            (answer, _) => answer.is_some(),
        });
        let (phase, pace, guard, again) = Default::default();
        let job = Self { question, answer, stale, phase, pace, guard, again };
        let model = model.clone();
        Effect::new(move || {
            job.again.track();
            job.guard.set_value(None);
            job.enter(Phase::Quiet);
            match question.get() {
                Some(Ok(ask)) => job.start(model.clone(), ask, pause),
                Some(Err(_)) => answer.set(None),
                None => {}
            }
        });
        job
    }

    /// The latest record, which may be stale or partial.
    pub fn record(self) -> Option<Arc<Record>> {
        self.answer.read().as_ref().map(|(_, record)| record.clone())
    }

    /// The record, if it answers the question now asked.
    pub fn fresh(self) -> Option<Arc<Record>> {
        self.record().filter(|_| !self.stale.get())
    }

    /// Whether the full answer to the question now asked is here.
    pub fn is_done(self) -> bool {
        self.fresh().is_some_and(|record| record.provenance.stopped != Stopped::Running)
    }

    pub fn cancel(self) {
        self.guard.set_value(None);
        self.enter(Phase::Cancelled);
    }

    pub fn retry(self) {
        self.again.notify();
    }

    fn enter(self, phase: Phase) {
        if *self.phase.read_untracked() != phase {
            self.phase.set(phase);
        }
    }

    /// Every callback checks `signal` first: it is aborted before this job's signals are disposed.
    fn start(self, model: Model, ask: Request, pause: Duration) {
        let (guard, signal) = Guard::new();
        self.guard.set_value(Some(guard));
        self.pace.set(Pace::default());
        let watched = signal.clone();
        let speak_up = move || {
            if !watched.aborted() {
                self.enter(Phase::Working);
            }
        };
        set_timeout(speak_up, QUIET);
        let wait = self.answer.read_untracked().is_some() && !pause.is_zero();
        let run = move || {
            spawn_local(async move {
                if signal.aborted() {
                    return;
                }
                let report = self.reporter(ask.clone(), signal.clone());
                let outcome = model.run(&ask, None, &signal, report).await;
                if !signal.aborted() {
                    self.guard.set_value(None);
                    self.enter(outcome.as_ref().err().cloned().map_or(Phase::Quiet, Phase::Failed));
                    self.answer.set(outcome.ok().map(|record| (ask, Arc::new(record))));
                }
            });
        };
        if wait { set_timeout(run, pause) } else { run() }
    }

    fn reporter(self, ask: Request, signal: AbortSignal) -> impl FnMut(Progress) + 'static {
        let started = Date::now();
        let mut shown_at = started;
        move |progress| {
            if signal.aborted() || progress.total() <= 0.0 {
                return;
            }
            let now = Date::now();
            self.pace.set(Pace::since(started, progress.done(), progress.total()));
            if now - shown_at >= PARTIAL_EVERY
                && let Some(partial) = progress.partial(ask.command)
            {
                self.answer.set(Some((ask.clone(), Arc::new(partial))));
                shown_at = now;
            }
        }
    }
}

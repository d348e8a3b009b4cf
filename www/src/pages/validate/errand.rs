//! Long work that starts at the user's word, and that can be cancelled.

use js_sys::Date;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::AbortSignal;

use crate::engine::{Failure, Guard};
use crate::job::Pace;
use crate::panels::status::Problem;

#[derive(Clone, Copy, Default)]
pub struct Errand {
    /// There is one only while it runs.
    pace: RwSignal<Option<Pace>>,
    started: StoredValue<f64>,
    failure: RwSignal<Option<Failure>>,
    guard: StoredValue<Option<Guard>>,
}

impl Errand {
    /// `work` must check its signal before it touches the page, which may be gone.
    pub fn start(self, work: impl AsyncFnOnce(AbortSignal) -> Result<(), Failure> + 'static) {
        let (guard, signal) = Guard::new();
        self.guard.set_value(Some(guard));
        self.started.set_value(Date::now());
        self.pace.set(Some(Pace::default()));
        self.failure.set(None);
        spawn_local(async move {
            let outcome = work(signal.clone()).await;
            if !signal.aborted() {
                self.cancel();
                self.failure.set(outcome.err());
            }
        });
    }

    pub fn report(self, done: f64, total: f64) {
        if total > 0.0 {
            self.pace.set(Some(Pace::since(self.started.get_value(), done, total)));
        }
    }

    pub fn cancel(self) {
        self.guard.set_value(None);
        self.pace.set(None);
        self.failure.set(None);
    }

    pub fn is_running(self) -> bool {
        self.pace.read().is_some()
    }

    /// Progress and time left, or else what went wrong.
    pub fn status(self) -> AnyView {
        let running = Memo::new(move |_| self.is_running());
        let pace = move || self.pace.get().unwrap_or_default();
        let progress = move || {
            view! {
                <div class="activity">
                    <progress aria-label="Progress" value=move || pace().share />
                    <span>{move || pace().time_left()}</span>
                </div>
            }
        };
        view! {
            {move || running.get().then(progress)}
            {move || self.failure.get().map(|failure| view! { <Problem message=failure.message /> })}
        }
        .into_any()
    }
}

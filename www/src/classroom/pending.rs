//! Keeps the result of some waiting up to date with the signals that it read.

use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::AbortSignal;

use super::Class;
use super::tutor::OFFER;
use crate::engine::{Failure, Guard};
use crate::panels::status::Problem;

#[derive(Clone)]
enum State<T> {
    Idle,
    Working,
    Ended(Result<T, Failure>),
}

pub struct Pending<T: 'static> {
    state: RwSignal<State<T>>,
    again: Trigger,
}

impl<T> Clone for Pending<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pending<T> {}

impl<T: Clone + Send + Sync> Pending<T> {
    /// `start` gives the work, or None where there is nothing to do yet.
    pub fn new<F: Future<Output = Result<T, Failure>> + 'static>(
        start: impl Fn(AbortSignal) -> Option<F> + 'static,
    ) -> Self {
        let (state, again) = (RwSignal::new(State::Idle), Trigger::new());
        let guard = StoredValue::new(None::<Guard>);
        Effect::new(move || {
            again.track();
            let (stop, signal) = Guard::new();
            guard.set_value(Some(stop));
            let Some(work) = start(signal.clone()) else { return state.set(State::Idle) };
            state.set(State::Working);
            spawn_local(async move {
                let outcome = work.await;
                if !signal.aborted() {
                    state.set(State::Ended(outcome));
                }
            });
        });
        Self { state, again }
    }

    pub fn get(self) -> Option<T> {
        if let State::Ended(Ok(value)) = self.state.get() { Some(value) } else { None }
    }

    pub fn is_working(self) -> bool {
        matches!(*self.state.read(), State::Working)
    }

    pub fn retry(self) {
        self.again.notify();
    }

    /// `doing` names the work while it lasts.
    pub fn view(
        self,
        doing: &'static str,
        show: impl Fn(T) -> AnyView + Send + 'static,
    ) -> AnyView {
        let content = move || match self.state.get() {
            State::Idle => ().into_any(),
            State::Working => working(doing),
            State::Ended(Ok(value)) => untrack(|| show(value)),
            State::Ended(Err(failure)) => trouble(failure, Callback::new(move |()| self.retry())),
        };
        content.into_any()
    }
}

fn working(doing: &'static str) -> AnyView {
    let share = Class::get().tutor.share;
    view! {
        <div class="under-way"><progress aria-label=doing value=move || share.get() /> <span>{doing} "…"</span></div>
    }
    .into_any()
}

pub fn trouble(Failure { message, code }: Failure, retry: Callback<()>) -> AnyView {
    if code != OFFER {
        return view! { <Problem message retry /> }.into_any();
    }
    let agree = move |_| {
        Class::get().tutor.agree();
        retry.run(());
    };
    view! {
        <div class="notice offer">
            <p>{message} " Your browser keeps it for next time."</p>
            <button class="primary" on:click=agree>"Download the model"</button>
        </div>
    }
    .into_any()
}

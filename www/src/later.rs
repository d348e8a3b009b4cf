//! Code that the opening page does without. It is a file of its own, fetched when first shown.

use std::sync::OnceLock;

use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use crate::address::Page;
use crate::engine::Model;
use crate::panels::agreement::{self, Compared};
use crate::panels::status::Problem;
use crate::{classroom, own, pages};

/// Whatever is reached only through these is left out of the first file.
pub struct Later {
    pub page: fn(Page, &Model) -> AnyView,
    pub own: fn() -> AnyView,
    pub classroom: fn() -> AnyView,
    pub agreement: fn(Compared) -> AnyView,
}

static LOADED: OnceLock<Later> = OnceLock::new();

#[wasm_split(later, fallible)]
fn fetch() -> Result<Later, SplitLoaderError> {
    Ok(Later {
        page: pages::other,
        own: own::page,
        classroom: classroom::page,
        agreement: agreement::panel,
    })
}

/// What `build` makes, once its code is here.
pub fn show(build: impl Fn(&Later) -> AnyView + Send + 'static) -> AnyView {
    if let Some(later) = LOADED.get() {
        return untrack(|| build(later));
    }
    // None while it is on its way.
    let arrived = RwSignal::new(None);
    let load = move |()| {
        arrived.set(None);
        spawn_local(async move {
            let fetched = fetch().await.map(|later| LOADED.get_or_init(|| later));
            arrived.try_set(Some(fetched.ok()));
        });
    };
    load(());
    let content = move || match arrived.get() {
        Some(Some(later)) => untrack(|| build(later)),
        Some(None) => {
            let message = "This page could not be downloaded. Check your connection, or reload it."
                .to_owned();
            view! { <Problem message retry=Callback::new(load) /> }
        }
        .into_any(),
        None => {
            view! { <div class="card waiting"><p role="status">"Loading…"</p></div> }.into_any()
        }
    };
    content.into_any()
}

//! The choice of method, and a guide to making it.

use leptos::html;
use leptos::prelude::*;
use rushlight::schema::{Axiom, MethodInfo};

use super::controls::{Opt, Select};

#[component]
pub fn MethodPicker(
    mut methods: Vec<MethodInfo>,
    name: String,
    current: Signal<String>,
    on_choose: Callback<MethodInfo>,
    /// A link to stand beside the one that opens the guide.
    link: AnyView,
) -> impl IntoView {
    let families: Vec<String> = methods.iter().map(|method| method.family.clone()).collect();
    methods.sort_by_key(|method| families.iter().position(|family| *family == method.family));
    let option = |method: &MethodInfo| {
        let note = if method.unavailable.is_some() { " (not for this model)" } else { "" };
        Opt {
            group: method.family.clone(),
            ..Opt::new(&method.id, format!("{}{note}", method.name))
        }
    };
    let options: Vec<Opt> = methods.iter().map(option).collect();
    let methods = StoredValue::new(methods);
    let choose = Callback::new(move |id: String| {
        if let Some(method) = methods.read_value().iter().find(|method| method.id == id) {
            on_choose.run(method.clone());
        }
    });

    let dialog = NodeRef::<html::Dialog>::new();
    let opened = RwSignal::new(false);
    let open = move |_| {
        opened.set(true);
        dialog.get_untracked().map(|dialog| dialog.show_modal());
    };
    let close = move || _ = dialog.get_untracked().inspect(|dialog| dialog.close());
    let pick = Callback::new(move |id| {
        close();
        choose.run(id);
    });
    view! {
        <div class="method">
            <label class="stacked">
                <span>{name}</span>
                <Select options value=current on_change=choose />
            </label>
            <div><button class="link" on:click=open>"Which one?"</button> {link}</div>
        </div>
        <dialog node_ref=dialog aria-label="Which method?">
            <div class="heading">
                <h2>"Which method?"</h2>
                <button on:click=move |_| close()>"Close"</button>
            </div>
            {move || opened.get().then(|| guide(methods.get_value(), current, pick))}
        </dialog>
    }
    .into_any()
}

fn guide(methods: Vec<MethodInfo>, current: Signal<String>, pick: Callback<String>) -> AnyView {
    let entry = |method: &MethodInfo| {
        let (id, chosen) = (method.id.clone(), method.id.clone());
        let advice = method.unavailable.clone().unwrap_or_else(|| method.pick.clone());
        view! {
            <li aria-current=move || (current.get() == id).then_some("true")>
                <button
                    disabled=method.unavailable.is_some()
                    on:click=move |_| pick.run(chosen.clone())
                >
                    {method.name.clone()}
                </button>
                <div><p>{advice}</p> {traits(method)}</div>
            </li>
        }
    };
    let family = |methods: &[MethodInfo]| {
        view! {
            <h3>{methods[0].family.clone()}</h3>
            <ul class="guide">{methods.iter().map(entry).collect_view()}</ul>
        }
    };
    let meaning = |(name, promise)| view! { <div><dt>{name}</dt> <dd>{promise}</dd></div> };
    view! {
        {methods.chunk_by(|a, b| a.family == b.family).map(family).collect_view()}
        <h3>"What the axioms promise"</h3>
        <dl class="axioms">{Axiom::ALL.map(Axiom::describe).map(meaning)}</dl>
    }
    .into_any()
}

/// What a method costs, and the axioms that it keeps.
pub fn traits(method: &MethodInfo) -> AnyView {
    let tag = |axiom: &Axiom| {
        let (name, promise) = axiom.describe();
        view! { <span class="tag" title=promise>{name}</span> }
    };
    view! {
        <p class="traits">
            {(!method.axioms.is_empty()).then(|| view! { <span class="unseen">"Keeps:"</span> })}
            {method.axioms.iter().map(tag).collect_view()}
            <span>"Cost: " {method.cost.clone()}</span>
        </p>
    }
    .into_any()
}

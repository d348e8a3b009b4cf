//! The explanation of one case, whatever its kind: the choice of method, and the result.

use std::time::Duration;

use leptos::prelude::*;
use rushlight::schema::{Input, InputKind, MethodInfo, Request, Value};

use super::controls::{Opt, Select};
use super::methods::MethodPicker;
use super::result::ResultPanel;
use super::settings::Settings;
use crate::address::Address;
use crate::engine::Model;
use crate::job::{Job, Question};
use crate::tuning::Tuning;

/// A question that names a case and nothing else.
pub fn case(input: Input) -> Request {
    Request { input, ..Request::default() }
}

#[component]
pub fn ExplanationPanel(
    model: Model,
    /// The input and its background. The method and its settings come from the view.
    case: Memo<Question>,
    /// The method that the page opens with.
    first: &'static str,
    /// How long the case must stay the same before it is explained again.
    pause: Duration,
    /// More controls, to stand beside the method.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let address = Address::get();
    let usable = model.info.methods.iter().filter(|method| method.unavailable.is_none());
    let usable: Vec<String> = usable.map(|method| method.id.clone()).collect();
    let opening = usable.iter().find(|id| *id == first).or(usable.first()).cloned();
    let wanted =
        address.select(move |view| view.method.clone().or(opening.clone()).unwrap_or_default());
    let versus = address.select(|view| view.versus.clone().unwrap_or_default());
    let comparing = Memo::new(move |_| !versus.read().is_empty());
    let output = StoredValue::new(model.info.manifest.output.clone());
    let choose = move |method: MethodInfo, second: bool| {
        let (before, other) = (wanted.get_untracked(), versus.get_untracked());
        address.go(|view| {
            Tuning::new(&method, &output.read_value()).inherit(view, &before);
            view.set
                .retain(|id, _| *id == method.id || id == if second { &before } else { &other });
            *(if second { &mut view.versus } else { &mut view.method }) = Some(method.id.clone());
        });
    };
    let info = model.info.clone();
    let compare = move |_| {
        let rivals = RIVALS.into_iter().map(String::from).filter(|id| usable.contains(id));
        let rival = rivals.chain(usable.clone()).find(|id| *id != *wanted.read_untracked());
        match info.methods.iter().find(|method| Some(&method.id) == rival.as_ref()) {
            Some(method) if !comparing.get_untracked() => choose(method.clone(), true),
            _ => address.go(|view| view.versus = None),
        }
    };
    // An applicant is always explained for the adverse outcome.
    let choosable = model.info.manifest.input.kind() != InputKind::Table;
    let shared = view! {
        {choosable.then(|| view! { <TargetPicker model=model.clone() /> })}
        {children.map(|children| children())}
    };
    let toggle = view! {
        <button class="link" on:click=compare>
            {move || if comparing.get() { "Show one" } else { "+ Compare" }}
        </button>
    };
    let on_choose = Callback::new(move |method| choose(method, false));
    let names = ["Explanation", "Method"];
    let main =
        card(&model, case, pause, names, wanted, on_choose, [toggle.into_any(), shared.into_any()]);
    let second = move || {
        let on_choose = Callback::new(move |method| choose(method, true));
        let names = ["Second explanation", "Second method"];
        let build =
            || card(&model, case, pause, names, versus, on_choose, [(); 2].map(IntoAny::into_any));
        comparing.get().then(|| untrack(build))
    };
    view! { <div class="results" class:paired=comparing>{main} {second}</div> }.into_any()
}

/// Methods of another kind than a page opens with, which make a telling first comparison.
const RIVALS: [&str; 3] = ["rise", "rollout", "permutation-shap"];

/// One method's controls and result. `names` are those of the card and of its list of methods.
fn card(
    model: &Model,
    case: Memo<Question>,
    pause: Duration,
    [name, list_name]: [&'static str; 2],
    wanted: Memo<String>,
    on_choose: Callback<MethodInfo>,
    [link, controls]: [AnyView; 2],
) -> AnyView {
    let (address, info) = (Address::get(), model.info.clone());
    let tuning = Memo::new(move |_| {
        let method = info.methods.iter().find(|method| method.id == *wanted.read());
        Tuning::new(method.unwrap_or(&info.methods[0]), &info.manifest.output)
    });
    let job = Job::new(model, pause, move || {
        let tuning = tuning.read();
        if tuning.method.id != *wanted.read() {
            return Some(Err(format!(
                "This model has no method “{}”. Pick another.",
                wanted.get()
            )));
        }
        if let Some(why) = &tuning.method.unavailable {
            return Some(Err(why.clone()));
        }
        Some(case.get()?.and_then(|ask| {
            let target = address.with(|view| view.target.map(|index| Value::from(index as f64)));
            let request = address.with(|view| tuning.request(view))?;
            let Request { input, background_rows, .. } = ask;
            Ok(Request { input, background_rows, target, ..request })
        }))
    });
    let methods = model.info.methods.clone();
    view! {
        <section class="card result" aria-label=name>
            <div class="controls">
                <MethodPicker methods name=list_name current=wanted.into() on_choose link />
                <Settings tuning prominent=true />
                {controls}
            </div>
            <div><ResultPanel job tuning /></div>
        </section>
    }
    .into_any()
}

#[component]
fn TargetPicker(model: Model) -> impl IntoView {
    let address = Address::get();
    let output = &model.info.manifest.output;
    let position = |name: &String| output.classes.iter().position(|class| class == name);
    let default =
        output.adverse.as_ref().and_then(position).or((output.classes.len() == 2).then_some(1));
    let mut options: Vec<Opt> =
        (0..).zip(&output.classes).map(|(at, name)| Opt::new(at, name)).collect();
    options.sort_by_cached_key(|option| option.label.to_lowercase());
    if default.is_none() {
        options.insert(0, Opt::new("", "The likeliest class"));
    }
    let value = address
        .select(move |view| view.target.or(default).map(|at| at.to_string()).unwrap_or_default());
    let choose = move |index: String| address.go(|view| view.target = index.parse().ok());
    view! {
        <label class="stacked">
            <span>"Class explained"</span>
            <Select options value on_change=Callback::new(choose) />
        </label>
    }
}

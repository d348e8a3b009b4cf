//! The explanation of one case, whatever its kind: the choice of method, and the result.

use std::time::Duration;

use leptos::prelude::*;
use rushlight::schema::{Input, InputKind, Request, Value};

use super::controls::{Opt, Select};
use super::methods::MethodPicker;
use super::result::ResultPanel;
use super::settings::Settings;
use crate::address::Address;
use crate::engine::{Ask, Model};
use crate::job::{Job, Question};
use crate::tuning::Tuning;

/// A question that names a case and nothing else.
pub fn case(input: Input) -> Ask {
    Request { input, ..Request::default() }.into()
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
    let info = model.info.clone();
    let wanted = address.select(move |view| view.method.clone().unwrap_or(first.into()));
    let tuning = Memo::new(move |_| {
        let method = info.methods.iter().find(|method| method.id == *wanted.read());
        Tuning::new(method.unwrap_or(&info.methods[0]))
    });
    let job = Job::new(&model, pause, move || {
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
            Ok(Ask { request: Request { input: ask.request.input, target, ..request }, ..ask })
        }))
    });
    // An applicant is always explained for the adverse outcome.
    let choosable = model.info.manifest.input.kind() != InputKind::Table;
    let target = choosable.then(|| view! { <TargetPicker model=model.clone() /> });
    view! {
        <section class="card result" aria-label="Explanation">
            <div class="controls">
                <MethodPicker methods=model.info.methods.clone() current=wanted.into() />
                <Settings tuning prominent=true />
                {target}
                {children.map(|children| children())}
            </div>
            <ResultPanel job tuning />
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

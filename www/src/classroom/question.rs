//! A question: its entry, its hints, and the feedback on the answer.

use leptos::ev::SubmitEvent;
use leptos::html;
use leptos::prelude::*;
use rushlight::schema::course::{
    Answer, Feedback, Key, MAX_WRITTEN, PREDICTION, Posed, Prose, QuestionKind, Reply, Task,
    changes_in_words,
};

use super::Class;
use super::explorer::Explorer;
use super::lesson::Lesson;
use super::pending::Pending;
use super::pieces::prose;
use crate::browser::read_number;
use crate::panels::controls::{Opt, Select};

/// More options than this go in a list that opens.
const MAX_BUTTONS: usize = 8;

#[derive(Clone, Copy)]
struct Question {
    lesson: Lesson,
    explorer: Explorer,
    posed: StoredValue<Posed>,
    reply: Memo<Option<Reply>>,
    is_closed: Memo<bool>,
    /// What is typed, or the ids of what is picked.
    typed: RwSignal<String>,
    picked: RwSignal<Vec<String>>,
}

fn reply(lesson: Lesson, id: String) -> Memo<Option<Reply>> {
    let exercise = lesson.outline().id;
    Memo::new(move |_| Class::get().progress.reply(&exercise, &id))
}

/// Marks the latest answer to the question `id`, whenever `answer` holds a new one.
fn feedback(lesson: Lesson, id: String, answer: Memo<Option<Answer>>) -> Pending<Feedback> {
    Pending::new(move |signal| {
        answer.get()?;
        let work = Class::get().progress.work.get_untracked();
        let replies = work.exercises.get(&lesson.outline().id)?.replies.iter();
        let answers = replies.map(|(id, reply)| (id.clone(), reply.last.clone())).collect();
        let task = Task::Mark { code: lesson.code.get_value(), id: id.clone(), answers };
        Some(lesson.perform(task, signal))
    })
}

fn told(class: &'static str, lead: &'static str, text: &Prose) -> AnyView {
    view! { <div class=format!("told {class}")><strong>{lead}</strong> {prose(text)}</div> }
        .into_any()
}

pub fn outcome_of_prediction(lesson: Lesson, posed: Posed) -> AnyView {
    let reply = reply(lesson, PREDICTION.into());
    let answer = Memo::new(move |_| Some(reply.get()?.last));
    let guess = match answer.get_untracked() {
        Some(Answer::Text(id)) => posed.options.iter().find(|(option, _)| *option == id),
        _ => None,
    };
    let guess = guess.map(|(_, text)| told("", "You predicted", text));
    let outcome = |Feedback { right, text }| match right {
        Some(true) => told("right", "That held.", &text),
        Some(false) => told("wrong", "It turned out otherwise.", &text),
        None if text.markdown.is_empty() => ().into_any(),
        None => told("", "What happened", &text),
    };
    let outcome = feedback(lesson, PREDICTION.into(), answer).view("Checking", outcome);
    (prose(&posed.ask), guess, outcome).into_any()
}

pub fn view(lesson: Lesson, explorer: Explorer, posed: Posed) -> AnyView {
    let reply = reply(lesson, posed.id.clone());
    let is_closed = Memo::new(move |_| reply.read().as_ref().is_some_and(|reply| reply.closed));
    let (typed, picked) = match reply.get_untracked().map(|reply| reply.last) {
        Some(Answer::Number(number)) => (number.to_string(), Vec::new()),
        Some(Answer::Text(text)) => (text.clone(), vec![text]),
        Some(Answer::Several(ids)) => (String::new(), ids),
        _ => Default::default(),
    };
    let (typed, picked) = (RwSignal::new(typed), RwSignal::new(picked));
    let posed = StoredValue::new(posed);
    Question { lesson, explorer, posed, reply, is_closed, typed, picked }.view()
}

impl Question {
    fn id(self) -> String {
        self.posed.read_value().id.clone()
    }

    fn kind(self) -> QuestionKind {
        self.posed.read_value().kind
    }

    fn is_marked(self) -> bool {
        self.kind() != QuestionKind::Written && self.id() != PREDICTION
    }

    /// The answer as it now stands, or what it lacks.
    fn entered(self) -> Result<Answer, String> {
        let (typed, picked) = (self.typed.get(), self.picked.get());
        let (answer, advice) = match self.kind() {
            QuestionKind::Choice => (picked.first().cloned().map(Answer::Text), "Pick an option."),
            QuestionKind::Several => {
                ((!picked.is_empty()).then_some(Answer::Several(picked)), "Tick at least one.")
            }
            QuestionKind::Number => {
                let unit = self.posed.read_value().unit.clone().unwrap_or_default();
                let number = read_number(typed.trim().trim_end_matches(&unit));
                (number.map(Answer::Number), "Enter a number, such as 1,250 or −0.5.")
            }
            QuestionKind::Changes => (
                Some(self.explorer.changes()?).filter(|it| !it.is_empty()).map(Answer::Changes),
                "Change the applicant in the explorer first.",
            ),
            QuestionKind::Written => (
                (!typed.trim().is_empty()).then_some(Answer::Text(typed)),
                "Write your answer first.",
            ),
        };
        answer.ok_or(advice.into())
    }

    /// It is saved before it is marked, so that a reload buys no second first try.
    fn save(self, answer: Answer, closed: bool) {
        Class::get().progress.change_attempt(&self.lesson.outline(), |attempt| {
            let first =
                Reply { first: answer.clone(), last: answer.clone(), marked_right: false, closed };
            match attempt.replies.get_mut(&self.id()) {
                Some(reply) if reply.closed => {}
                Some(reply) if self.is_marked() => reply.last = answer,
                _ => _ = attempt.replies.insert(self.id(), first),
            }
        });
    }

    fn close(self, is_right: bool) {
        Class::get().progress.change_attempt(&self.lesson.outline(), |attempt| {
            if let Some(reply) = attempt.replies.get_mut(&self.id()).filter(|reply| !reply.closed) {
                reply.marked_right |= is_right && reply.first == reply.last;
                reply.closed = true;
            }
        });
    }

    fn view(self) -> AnyView {
        let (posed, is_closed) = (self.posed.get_value(), self.is_closed);
        let (is_marked, is_prediction) = (self.is_marked(), posed.id == PREDICTION);
        let submitted = Memo::new(move |_| {
            let is_due = |reply: &Reply| is_marked || reply.closed && !is_prediction;
            Some(self.reply.get().filter(is_due)?.last)
        });
        let feedback = feedback(self.lesson, self.id(), submitted);
        let right = Memo::new(move |_| feedback.get()?.right);
        Effect::new(move |_| (right.get() == Some(true)).then(|| self.close(true)));
        let gave_up = Memo::new(move |_| is_closed.get() && right.get() == Some(false));

        let mistake = RwSignal::new(None::<String>);
        let submit = move |event: SubmitEvent| {
            event.prevent_default();
            if !untrack(|| is_closed.get() || feedback.is_working()) {
                mistake.set(untrack(|| self.entered()).map(|it| self.save(it, !is_marked)).err());
            }
        };
        let action = match (is_prediction, is_marked) {
            (true, _) => "Commit to this",
            (_, true) => "Check",
            _ => "Submit",
        };
        let hints = RwSignal::new(0);
        let (hint_count, opener) =
            (posed.hints.len(), self.explorer.opener("Open in the explorer".into(), posed.open));
        // Its controls go when it closes, and the keyboard must not lose its place with them.
        let form = NodeRef::<html::Form>::new();
        Effect::new(move |was_closed: Option<bool>| {
            let is_adrift = |form: &web_sys::HtmlFormElement| {
                let focused = document().active_element();
                focused.is_none_or(|it| it.tag_name() == "BODY" || form.contains(Some(&it)))
            };
            if is_closed.get() && was_closed == Some(false) {
                form.get_untracked().filter(is_adrift).map(|form| form.focus());
            }
            is_closed.get()
        });
        let actions = view! {
            <div class="actions" class:spent=is_closed>
                <button type="submit">{action}</button>
                <button type="button" class="link" hidden=hint_count == 0
                    aria-disabled=move || (hints.get() == hint_count).to_string()
                    on:click=move |_| hints.update(|shown| *shown = hint_count.min(*shown + 1))
                >
                    "Hint"
                </button>
                <button type="button" class="link" hidden=move || right.get() != Some(false)
                    on:click=move |_| self.close(false)
                >
                    "Show the answer"
                </button>
            </div>
        };
        let hints = move || {
            let shown = posed.hints.iter().take(if is_closed.get() { 0 } else { hints.get() });
            shown.map(|hint| told("", "Hint", hint)).collect_view()
        };
        let verdict = feedback.view("Checking", |Feedback { right, text }| match right {
            Some(true) => told("right", "✓ Right.", &text),
            Some(false) => told("wrong", "✗ Not right.", &text),
            None => told("", "Compare yours with this.", &text),
        });
        let solution = self.lesson.key(gave_up.into()).view("Working it out", move |key: Key| {
            let own = key.solutions.into_iter().filter(|solution| solution.id == self.id());
            let shown = own.map(|it| (told("", "The answer", &it.shown), prose(&it.why)));
            shown.collect_view().into_any()
        });
        let label = format!("ask-{}", posed.id);
        view! {
            <form class="ask" tabindex="-1" node_ref=form data-question=posed.id.clone() on:submit=submit>
                <div id=label.clone()>{prose(&posed.ask)}</div>
                {opener}
                <fieldset aria-labelledby=label disabled=is_closed on:input=move |_| mistake.set(None)>
                    {self.entry()}
                </fieldset>
                {move || mistake.get().map(|why| view! { <p class="mistake" role="alert">{why}</p> })}
                {actions}
                <div aria-live="polite">{verdict} {solution} {hints}</div>
            </form>
        }
        .into_any()
    }

    fn entry(self) -> AnyView {
        let (Posed { kind, options, unit, id: name, .. }, Self { typed, picked, .. }) =
            (self.posed.get_value(), self);
        match kind {
            QuestionKind::Choice if options.len() > MAX_BUTTONS => {
                let listed =
                    options.iter().map(|(id, text)| Opt::new(id, text.markdown.replace('\\', "")));
                let options: Vec<Opt> =
                    [Opt::new("", "Choose…")].into_iter().chain(listed).collect();
                let value = Signal::derive(move || picked.read().concat());
                let choose =
                    move |id: String| picked.set(Vec::from_iter((!id.is_empty()).then_some(id)));
                view! {
                    <label class="stacked">
                        <span>"Your answer"</span>
                        <Select options value on_change=Callback::new(choose) />
                    </label>
                }
                .into_any()
            }
            QuestionKind::Choice | QuestionKind::Several => {
                let is_single = kind == QuestionKind::Choice;
                let option = |(id, text): (String, Prose)| {
                    let (own, value) = (id.clone(), id.clone());
                    let toggle = move |event| {
                        let mut picked = picked.write();
                        picked.retain(|other| !is_single && *other != id);
                        picked.extend(event_target_checked(&event).then(|| id.clone()));
                    };
                    view! {
                        <label class="option">
                            <input
                                type=if is_single { "radio" } else { "checkbox" }
                                name=name.clone()
                                value=value
                                prop:checked=move || picked.read().contains(&own)
                                on:change=toggle
                            />
                            {prose(&text)}
                        </label>
                    }
                };
                options.into_iter().map(option).collect_view().into_any()
            }
            QuestionKind::Number => view! {
                <label class="stacked">
                    <span>"Your answer" {unit.map(|unit| format!(" ({unit})"))}</span>
                    <input
                        type="text"
                        autocomplete="off"
                        prop:value=move || typed.get()
                        on:input=move |event| typed.set(event_target_value(&event))
                    />
                </label>
            }
            .into_any(),
            QuestionKind::Changes => {
                let words = move || match self.reply.get().filter(|reply| reply.closed) {
                    Some(Reply { last: Answer::Changes(changes), .. }) => Ok(changes),
                    _ => self.explorer.changes(),
                };
                let words = move || match words() {
                    Ok(changes) if changes.is_empty() => "none yet".into(),
                    Ok(changes) => changes_in_words(&self.explorer.fields(), &changes),
                    Err(why) => why,
                };
                view! { <p>"Your changes in the explorer: " <strong>{words}</strong></p> }
                    .into_any()
            }
            QuestionKind::Written => {
                let write = move |event| {
                    typed.set(event_target_value(&event));
                    // A draft of the prediction would open the explorer.
                    if self.id() != PREDICTION {
                        self.save(Answer::Text(typed.get_untracked()), false);
                    }
                };
                view! {
                    <label class="stacked">
                        <span>"Your answer, which your lecturer will read"</span>
                        <textarea rows="4" maxlength=MAX_WRITTEN prop:value=move || typed.get() on:input=write />
                    </label>
                }
                .into_any()
            }
        }
    }
}

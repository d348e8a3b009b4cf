//! A model card as one HTML file, for the screen and for print.

mod facts;
mod methods;
mod standing;

use maud::{Markup, html};

use super::html::document;
use super::study_html::{STUDY_STYLE, findings, study_body};
use crate::Result;
use crate::schema::{Card, CardAnalysis, STATEMENTS, Section};
pub use standing::card_summary;

const STYLE: &str = include_str!("card.css");

/// Each one's anchor, title and question, and the analyses that it holds.
const CHAPTERS: [(&str, &str, &str, Option<Section>); 10] = [
    ("summary", "Summary", "", None),
    ("identity", "Identity", "Exactly what was examined.", None),
    (
        "data",
        "Data",
        "What the figures rest on, and whether the model is set up for it.",
        Some(Section::Data),
    ),
    (
        "soundness",
        "Conceptual soundness",
        "What drives the score, and in which direction.",
        Some(Section::Soundness),
    ),
    ("outcomes", "Outcomes", "How well the scores match what happened.", Some(Section::Outcomes)),
    (
        "monitoring",
        "Monitoring",
        "Whether scores and explanations hold steady over time.",
        Some(Section::Monitoring),
    ),
    (
        "explanations",
        "Explanations",
        "How they were computed, and how far they can be trusted.",
        Some(Section::Explanations),
    ),
    (
        "internals",
        "Internals",
        "What is known of how the model computes its score.",
        Some(Section::Internals),
    ),
    ("sign-off", "Rollback and sign-off", "For the people responsible to complete.", None),
    (
        "regulation",
        "Regulation",
        "Rules that a reader may hold this card against. It is not legal advice, and claims no compliance.",
        None,
    ),
];

pub fn card_html(card: &Card) -> Result<String> {
    let (manifest, provenance) = (&card.manifest, &card.provenance);
    let content = html! {
        header {
            p.kind { "Model card" }
            h1 { (manifest.title) }
            p { (manifest.summary) }
            p.small {
                @if let Some(date) = &card.date { (date) " · " }
                "Rushlight " (provenance.version) " · model " code { (format!("{:.12}", provenance.model_hash)) }
            }
            nav aria-label="Contents" { ol {
                @for (anchor, title, ..) in CHAPTERS { li { a href={ "#" (anchor) } { (title) } } }
            } }
        }
        @for (number, (anchor, title, question, section)) in (1..).zip(CHAPTERS) {
            section id=(anchor) {
                h2 { (number) ". " (title) }
                @if !question.is_empty() { p.question { (question) } }
                (opening(card, anchor))
                @if let Some(section) = section { (analyses(card, section)?) }
            }
        }
    };
    let title = format!("Model card: {}", manifest.title);
    Ok(document("en-GB", &title, &format!("{STUDY_STYLE}{STYLE}"), content))
}

/// What a chapter holds besides analyses.
fn opening(card: &Card, anchor: &str) -> Markup {
    match anchor {
        "summary" => standing::summary(card),
        "identity" => html! { (facts::identity(card)) (statements(card, &["use", "owner"])) },
        "data" => facts::data(card),
        "explanations" => methods::methods(card),
        "internals" => html! { p { (standing::internals(card)) } (statements(card, &["audit"])) },
        "sign-off" => {
            statements(card, &["rollback", "validator", "decision", "approver", "signed"])
        }
        "regulation" => citations(card),
        _ => html! {},
    }
}

fn analyses(card: &Card, section: Section) -> Result<Markup> {
    let mut own = card.analyses.iter().filter(|it| it.section == section).peekable();
    let is_bare = matches!(section, Section::Soundness | Section::Outcomes | Section::Monitoring);
    Ok(html! {
        @if own.peek().is_none() && is_bare {
            p.not-run { b { "Not run. " } (standing::beyond_reach(card)) }
        }
        @for each in own { (analysis(card, each)?) }
    })
}

fn analysis(card: &Card, analysis: &CardAnalysis) -> Result<Markup> {
    // Each record repeats what the checks under Data say.
    let is_new = |note: &str| card.checks.iter().all(|check| check.message != note);
    Ok(html! {
        article id=(standing::anchor(analysis)) {
            h3 { (analysis.title) }
            p.small {
                (analysis.summary)
                @if !analysis.paper.is_empty() { " After " (analysis.paper) "." }
            }
            @if let Some((study, record)) = analysis.study().zip(analysis.record.as_ref()) {
                (findings(&study.findings))
                (study_body(study, &record.request, is_new)?)
            } @else {
                p.not-run { b { "Not run. " } (analysis.why_not_run()) }
            }
        }
    })
}

/// They can be typed into before printing, or written on after.
fn statements(card: &Card, keys: &[&str]) -> Markup {
    html! {
        div.statements { @for (key, label) in STATEMENTS.iter().filter(|it| keys.contains(&it.0)) {
            div class={ "statement " (key) } {
                b { (label) }
                div contenteditable="plaintext-only" role="textbox" aria-label=(label) {
                    (card.statement(key).unwrap_or_default())
                }
            }
        } }
    }
}

fn citations(card: &Card) -> Markup {
    html! {
        table.words {
            thead { tr { th { "Source" } th { "What it says" } th { "See" } } }
            @for citation in &card.citations.sources {
                tr { td { (citation.source) } td { (citation.says) } td { (citation.see) } }
            }
        }
        p.small { "This list is as of " (card.citations.as_of) ". Read the current texts before relying on it." }
    }
}

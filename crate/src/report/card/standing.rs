//! What a card's reader needs first: what was checked, what was not, and what needs looking into.

use maud::{Markup, html};

use crate::plot::basis;
use crate::schema::{
    Card, CardAnalysis, Check, CheckKind, Finding, Flag, InputKind, Section, Verdict,
};

pub fn anchor(analysis: &CardAnalysis) -> String {
    format!("analysis-{}", analysis.request.method.as_deref().unwrap_or_default())
}

fn concerns(analysis: &CardAnalysis) -> impl Iterator<Item = &Finding> {
    let findings = analysis.study().into_iter().flat_map(|study| &study.findings);
    findings.filter(|finding| finding.flag == Some(Flag::Concern))
}

fn doubts(card: &Card) -> impl Iterator<Item = &Check> {
    card.checks.iter().filter(|check| check.verdict > Verdict::Passed)
}

fn reconciliation(card: &Card) -> String {
    let check = card.checks.iter().find(|check| check.kind == CheckKind::Reconciliation);
    match check.map(|check| (check.verdict, &check.message)) {
        Some((Verdict::Passed, found)) => format!("Yes. {found}"),
        Some((Verdict::Doubtful, found)) => format!("Not in every row. {found}"),
        Some((Verdict::Failed, found)) => format!("No, they disagree. {found}"),
        _ => "No. No scores from production were given, so nothing here shows that this is the model in use.".into(),
    }
}

pub fn internals(card: &Card) -> String {
    let looked =
        card.analyses.iter().any(|it| it.section == Section::Internals && it.record.is_some());
    match (card.statement("audit"), looked) {
        (Some(_), _) => "The card's author has made a statement on an audit of the internals. Rushlight has not checked it.",
        (None, true) => "No audit is recorded. A sparse dictionary was applied to one text, which is a first look and not an audit.",
        (None, false) => "No audit is recorded. Every check here looks at how inputs move the score, and none at how the model computes it.",
    }
    .into()
}

pub fn beyond_reach(card: &Card) -> String {
    let kind = card.manifest.input.kind().plural();
    format!("These checks need a model of tables, and this one reads {kind}.")
}

fn standing(card: &Card) -> [(&'static str, String); 4] {
    let ran = card.analyses.iter().filter(|it| it.record.is_some()).count();
    let mut analyses = format!("{ran} of {} were run.", card.analyses.len());
    if card.manifest.input.kind() != InputKind::Table {
        analyses += " Conceptual soundness, outcomes and monitoring were not examined.";
    }
    let signed = match (card.statement("approver"), card.statement("decision")) {
        (Some(approver), Some(decision)) => format!("{approver}: {decision}"),
        _ => "None was recorded when the card was made.".into(),
    };
    [
        ("Analyses", analyses),
        ("Scores reconciled with production", reconciliation(card)),
        ("Internals audited", internals(card)),
        ("Sign-off", signed),
    ]
}

pub fn summary(card: &Card) -> Markup {
    let flagged = card.analyses.iter().flat_map(|it| concerns(it).map(move |found| (it, found)));
    let flagged: Vec<_> = flagged.collect();
    html! {
        (super::facts::pairs(standing(card)))
        h3 { "To look into" }
        @if flagged.is_empty() && doubts(card).next().is_none() {
            p { "The analyses that were run flag nothing." }
        }
        ul.concerns {
            @for check in doubts(card) { li { a href="#data" { "Set-up" } ". " (check.message) } }
            @for (analysis, finding) in flagged {
                li { a href={ "#" (anchor(analysis)) } { (analysis.title) } ". " (finding.text) }
            }
        }
        h3 { "What was run" }
        table.words {
            thead { tr { th { "Analysis" } th { "Rows and samples" } } }
            @for analysis in &card.analyses { tr {
                td { a href={ "#" (anchor(analysis)) } { (analysis.title) } }
                @match analysis.study() {
                    Some(study) => td { (basis(study)) },
                    None => td { b { "Not run. " } (analysis.why_not_run()) },
                }
            } }
        }
        p.small { "Throughout, ± and a range in brackets both give a 95% interval." }
    }
}

/// The same for a terminal.
pub fn card_summary(card: &Card) -> String {
    let mut lines = vec![format!("Model card: {}\n", card.manifest.title)];
    lines.extend(standing(card).map(|(question, answer)| format!("{question}: {answer}")));
    let mut list = |title: &str, items: Vec<String>| {
        lines.extend((!items.is_empty()).then(|| format!("\n{title}\n  {}", items.join("\n  "))));
    };
    let flagged = card.analyses.iter().flat_map(|analysis| {
        concerns(analysis).map(|finding| format!("{}. {}", analysis.title, finding.text))
    });
    list("To look into", doubts(card).map(|it| it.message.clone()).chain(flagged).collect());
    let skipped = card.analyses.iter().filter(|analysis| analysis.record.is_none());
    list("Not run", skipped.map(|it| format!("{}. {}", it.title, it.why_not_run())).collect());
    lines.join("\n") + "\n"
}

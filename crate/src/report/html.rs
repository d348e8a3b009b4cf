//! Records as one HTML file that needs nothing else.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::study_html::{STUDY_STYLE, findings, study_body};
use super::{caption, cell, figure_svg, headline, table};
use crate::Result;
use crate::plot::{Chart, FONT, Look, Theme, runs};
use crate::schema::{Record, Value};

/// A pixel map has tens of thousands of rows, which belong in a CSV file.
const MOST_ROWS: usize = 500;

const STYLE: &str = "
body { max-width: 760px; margin: 2rem auto; padding: 0 1rem; color: #1d1c21; line-height: 1.5 }
section { margin-bottom: 3rem }
h1 { font-size: 1rem } h2 { font-size: 1.25rem; line-height: 1.3 }
section > svg { max-width: 100%; height: auto }
blockquote { margin: 1rem 0; white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.9 }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #e7e4df; text-align: left }
.number { text-align: right } .against { text-decoration: underline }
h1, small, .unread { color: #625f6b } small { overflow-wrap: anywhere }
";

pub fn html(records: &[Record]) -> Result<String> {
    let title = "Rushlight results";
    let content = html! {
        h1 { (title) }
        @for record in records { (section(record)?) }
    };
    let has_study = records.iter().any(|record| record.result.study().is_some());
    let style = if has_study { STUDY_STYLE } else { "" };
    Ok(document("en-GB", title, &format!("{STYLE}{style}"), content))
}

/// A page that can load nothing and run nothing.
pub(super) fn document(language: &str, title: &str, style: &str, content: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang=(language) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(format!("html {{ font-family: {FONT} }}\n{style}"))) }
            }
            body { main { (content) } }
        }
    };
    page.into_string()
}

fn section(record: &Record) -> Result<Markup> {
    if let Some(study) = record.result.study() {
        let body = study_body(study, &record.request, |_| true)?;
        let found = findings(&study.findings);
        return Ok(html! { section { h2 { (study.title) } (found) (body) (origin(record)) } });
    }
    let (header, rows) = table(record);
    // The highlights are set as text, so the chart beneath them is the next one.
    let chart = Chart::all_for(record).into_iter().find(|&chart| chart != Chart::Highlights);
    let figure = chart.map(|chart| chart.figure(record, &Look::default())).transpose()?;
    Ok(html! {
        section {
            h2 {
                @if let Some(row) = record.request.input.row { "Case " (row) ": " }
                (headline(record))
            }
            (highlights(record))
            @if let Some(figure) = figure { (PreEscaped(figure_svg(&figure)?)) }
            p { (caption(record)) }
            details {
                summary { "As a table" }
                table {
                    tr { @for name in &header { th scope="col" { (name) } } }
                    @for row in rows.iter().take(MOST_ROWS) {
                        tr { @for value in row {
                            td.number[matches!(value, Value::Number(_))] { (cell(value)) }
                        } }
                    }
                }
                @if rows.len() > MOST_ROWS {
                    p { "The first " (MOST_ROWS) " of " (rows.len()) " rows. A CSV file has them all." }
                }
            }
            (origin(record))
        }
    })
}

fn origin(Record { request, provenance, .. }: &Record) -> Markup {
    html! {
        small {
            "Rushlight " (provenance.version) ", seed " (request.seed)
            ", model hash " (provenance.model_hash)
        }
    }
}

fn highlights(record: &Record) -> Markup {
    let (Some(text), Some(explanation)) = (&record.request.input.text, record.result.explanation())
    else {
        return html! {};
    };
    html! {
        blockquote { @for run in runs(text, explanation) {
            @if let Some(strength) = run.strength {
                @let fill = Theme::LIGHT.highlight(strength, explanation.signed);
                span.against[run.is_underlined()] title=(run.reading)
                    style={ "background:" (fill) } { (run.text) }
            } @else {
                span.unread[run.unread] { (run.text) }
            }
        } }
    }
}

//! Saves what is on show as a file.

use leptos::prelude::*;
use rushlight::plot::{Chart, Look};
use rushlight::report::{caption, csv, figure_svg};
use rushlight::schema::Record;

use super::canvas::paint;
use super::controls::Menu;
use super::status::Problem;
use crate::browser::{decode_base64, new_canvas, png_base64, save_file};
use crate::engine::{Failure, to_json};
use crate::job::Job;

const FORMATS: [(&str, &str, &str); 4] = [
    ("png", "PNG", "The chart, as a picture"),
    ("svg", "SVG", "The chart, sharp at any size"),
    ("csv", "CSV", "The numbers, for a spreadsheet"),
    ("json", "JSON", "The whole record, with its input"),
];

fn content(format: &str, record: &Record, chart: Chart, look: Look) -> Result<Vec<u8>, Failure> {
    let figure = |look| chart.figure(record, &look).map(|figure| figure.titled(&caption(record)));
    Ok(match format {
        "png" => {
            let canvas = new_canvas()?;
            paint(&canvas, &figure(look)?, 2.0)?;
            decode_base64(&png_base64(&canvas)?).unwrap_or_default()
        }
        // Its reader may not have this device's fonts.
        "svg" => figure_svg(&figure(Look { measure: Look::default().measure, ..look })?)?.into(),
        // The byte-order mark tells spreadsheets that the text is UTF-8.
        "csv" => format!("\u{feff}{}", csv(std::slice::from_ref(record))?).into(),
        _ => String::from(js_sys::JSON::stringify(&to_json(record)?)?).into(),
    })
}

#[component]
pub fn Export(job: Job, chart: Signal<Chart>, look: Signal<Look>) -> impl IntoView {
    let failure = RwSignal::new(None::<Failure>);
    let save = move |format: &str| {
        let Some(record) = job.fresh() else { return };
        let method = record.request.method.as_deref().unwrap_or("reasons");
        let name = format!("rushlight-{}-{method}.{format}", record.provenance.model);
        let content = content(format, &record, chart.get(), look.get());
        failure.set(content.and_then(|content| Ok(save_file(&name, &content)?)).err());
    };
    let item = move |(format, name, help): (&'static str, &'static str, &'static str)| {
        view! {
            <button disabled=move || job.fresh().is_none() on:click=move |_| untrack(|| save(format))>
                {name} <small>{help}</small>
            </button>
        }
    };
    view! {
        <Menu name="Export">{FORMATS.map(item)}</Menu>
        {move || failure.get().map(|failure| view! { <Problem message=failure.message /> })}
    }
    .into_any()
}

//! Saves what is on show as a file.

use leptos::prelude::*;
use rushlight::plot::{Chart, Figure, Look};
use rushlight::report::{caption, csv, figure_svg};
use rushlight::schema::Record;
use serde::Serialize;

use super::canvas::paint;
use super::controls::Menu;
use super::status::Problem;
use crate::browser::{decode_base64, new_canvas, png_base64, save_file};
use crate::engine::{Failure, to_json};
use crate::job::Job;

/// The ending of a file's name, and what the file holds.
pub type Format = (&'static str, &'static str);

pub const PNG: Format = ("png", "The chart, as a picture");
pub const SVG: Format = ("svg", "The chart, sharp at any size");
pub const CSV: Format = ("csv", "The numbers, for a spreadsheet");
pub const JSON: Format = ("json", "The whole record, with its input");

/// A file's name without its ending, and its content.
pub type Saved = Result<(String, Vec<u8>), Failure>;

/// A figure as a PNG or an SVG file.
pub fn picture(
    format: Format,
    look: Look,
    figure: &dyn Fn(&Look) -> rushlight::Result<Figure>,
) -> Result<Vec<u8>, Failure> {
    if format == SVG {
        // Its reader may not have this device's fonts.
        return Ok(figure_svg(&figure(&Look { measure: Look::default().measure, ..look })?)?.into());
    }
    let canvas = new_canvas()?;
    paint(&canvas, &figure(&look)?, 2.0)?;
    Ok(decode_base64(&png_base64(&canvas)?).unwrap_or_default())
}

/// The byte-order mark tells spreadsheets that the text is UTF-8.
pub fn spreadsheet(csv: &str) -> Vec<u8> {
    format!("\u{feff}{csv}").into()
}

pub fn json(value: &impl Serialize) -> Result<Vec<u8>, Failure> {
    Ok(String::from(js_sys::JSON::stringify(&to_json(value)?)?).into())
}

pub fn file_stem(record: &Record) -> String {
    let method = record.request.method.as_deref().unwrap_or("reasons");
    format!("rushlight-{}-{method}", record.provenance.model)
}

/// A menu of formats. `make` gives the file in one of them.
pub fn export_menu(
    name: &'static str,
    formats: &'static [Format],
    ready: Signal<bool>,
    make: Callback<Format, Option<Saved>>,
) -> AnyView {
    let failure = RwSignal::new(None::<Failure>);
    let save = move |format: Format| {
        let Some(saved) = make.run(format) else { return };
        let write = |(stem, content): (String, Vec<u8>)| {
            Ok(save_file(&format!("{stem}.{}", format.0), &content)?)
        };
        failure.set(saved.and_then(write).err());
    };
    let item = move |&format: &Format| {
        view! {
            <button disabled=move || !ready.get() on:click=move |_| untrack(|| save(format))>
                {format.0.to_uppercase()} <small>{format.1}</small>
            </button>
        }
    };
    view! {
        <Menu name>{formats.iter().map(item).collect_view()}</Menu>
        {move || failure.get().map(|failure| view! { <Problem message=failure.message /> })}
    }
    .into_any()
}

#[component]
pub fn Export(job: Job, chart: Signal<Chart>, look: Signal<Look>) -> impl IntoView {
    let make = move |format: Format| {
        let record = job.fresh()?;
        let titled = |look: &Look| Ok(chart.get().figure(&record, look)?.titled(&caption(&record)));
        let content = match format {
            JSON => json(&*record),
            CSV => {
                csv(std::slice::from_ref(&*record)).map(|it| spreadsheet(&it)).map_err(Into::into)
            }
            _ => picture(format, look.get(), &titled),
        };
        Some(content.map(|content| (file_stem(&record), content)))
    };
    let ready = Signal::derive(move || job.fresh().is_some());
    export_menu("Export", &[PNG, SVG, CSV, JSON], ready, Callback::new(make))
}

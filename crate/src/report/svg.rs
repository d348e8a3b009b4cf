//! A chart as an SVG file.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{PreEscaped, html};
use plotters::prelude::SVGBackend;

use super::study_svg;
use crate::Result;
use crate::plot::{Chart, Figure, Look, Picture, residual, stopped};
use crate::schema::{Outcome, Record};

/// plotters' SVG backend divides font sizes by this.
const FONT_SCALE: f64 = 1.24;

/// The record's usual chart, under its headline.
pub fn svg(record: &Record) -> Result<String> {
    if let Some((study, chart)) =
        record.result.study().and_then(|it| Some((it, it.charts.first()?)))
    {
        return study_svg(study, chart);
    }
    let chart = Chart::all_for(record).first().copied().unwrap_or(Chart::Bars);
    let figure = chart.figure(record, &Look::default())?;
    figure_svg(&figure.titled(&caption(record)))
}

/// What a chart needs beside it once it leaves the page: its source, and how far to trust it.
pub fn caption(record: &Record) -> String {
    let method = record.request.method.iter().map(|method| format!(", method {method}"));
    let source = format!("Model {}{}.", record.provenance.model, method.collect::<String>());
    let mut sentences = vec![source];
    let notes = match &record.result {
        Outcome::Scores(scores) => &scores.notes,
        Outcome::Effect(effect) => &effect.notes,
        Outcome::Study(study) => &study.notes,
        Outcome::Reasons(reasons) => {
            let reference = record.result.explanation().and_then(|it| it.reference.as_ref());
            sentences.extend(reference.map(|reference| format!("Compared with {reference}.")));
            &reasons.notes
        }
        Outcome::Explanation(explanation) => {
            let reference = explanation.reference.iter();
            sentences.extend(reference.map(|reference| format!("Compared with {reference}.")));
            sentences.extend(residual(explanation).map(|(_, sentence)| sentence));
            sentences.push(stopped(record));
            &explanation.notes
        }
    };
    sentences.extend(notes.iter().cloned());
    sentences.join(" ")
}

pub fn figure_svg(figure: &Figure) -> Result<String> {
    let (width, height) = (figure.width().ceil(), figure.height.ceil());
    let size = ((width * Figure::SUBPIXELS) as u32, (height * Figure::SUBPIXELS) as u32);
    let mut marks = String::new();
    figure.draw(&mut SVGBackend::with_string(&mut marks, size), 1.0, FONT_SCALE)?;
    let file = html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } {
            title { (figure.title) }
            rect width=(width) height=(height) fill=(figure.look.theme.paper) {}
            @for Picture { area, raster, smooth } in &figure.pictures {
                image x=(area.left) y=(area.top) width=(area.width) height=(area.height)
                    preserveAspectRatio="none"
                    style=[(!smooth).then_some("image-rendering:pixelated")]
                    href={ "data:image/png;base64," (BASE64_STANDARD.encode(raster.to_png()?)) } {}
            }
            g transform={ "scale(" (1.0 / Figure::SUBPIXELS) ")" } { (PreEscaped(marks)) }
        }
    };
    // XML has no way to write these characters, escaped or not.
    let forbidden = |letter| matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    Ok(file.into_string().replace(forbidden, "\u{fffd}"))
}

//! Attributions on the characters of the original text.

use super::frame::{largest, strength};
use super::words::{estimate, quoted};
use super::{Area, Figure};
use crate::schema::{Explanation, format_number, sentence_case};

/// A stretch of the text. In order, the runs spell the whole of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub text: String,
    /// The attribution as a share of the largest in the text, from −1 to 1. Gaps have none.
    pub strength: Option<f64>,
    /// The attribution in words.
    pub reading: String,
    /// It lies past the point where the text was cut.
    pub unread: bool,
}

impl Run {
    /// Negative values are underlined, so that sign does not rest on colour. One too small to
    /// have a colour is not, or it would stand out for nothing.
    pub fn is_underlined(&self) -> bool {
        self.strength.is_some_and(|strength| strength < -0.05)
    }
}

/// Cuts `text` at the spans of the parts. Tokens that come from one character share a run, which
/// has the sum of their attributions.
pub fn runs(text: &str, explanation: &Explanation) -> Vec<Run> {
    let letters: Vec<char> = text.chars().collect();
    let mut spans: Vec<([usize; 2], f64, Option<f64>)> = Vec::new();
    for part in &explanation.parts {
        let Some([start, end]) = part.span.map(|span| span.map(|at| at.min(letters.len()))) else {
            continue;
        };
        match spans.last_mut() {
            Some((span, value, error)) if start < span[1] => {
                (span[1], *value, *error) = (span[1].max(end), *value + part.attribution, None);
            }
            _ => spans.push(([start, end.max(start)], part.attribution, part.error)),
        }
    }
    let limit = largest(spans.iter().map(|span| span.1));
    let plain = |start: usize, end: usize| Run {
        text: letters[start..end].iter().collect(),
        ..Run::default()
    };
    let (mut runs, mut reached) = (Vec::new(), 0);
    for ([start, end], value, error) in spans {
        let mut run = plain(start, end);
        run.reading = format!("{}: {}", quoted(&run.text), estimate(value, error, limit));
        run.strength = Some(strength(value, limit));
        runs.extend([plain(reached, start), run]);
        reached = end;
    }
    let cut = explanation.cut.map_or(letters.len(), |cut| cut.at.clamp(reached, letters.len()));
    runs.extend([plain(reached, cut), Run { unread: true, ..plain(cut, letters.len()) }]);
    runs.retain(|run| !run.text.is_empty());
    runs
}

pub(super) fn draw(
    figure: &mut Figure,
    text: &str,
    explanation: &Explanation,
    legend: &[String; 2],
) {
    const SIZE: f64 = 16.0;
    const LINE: f64 = 30.0;
    let (theme, signed, width) = (figure.look.theme, explanation.signed, figure.look.width);
    figure.sign_keys(signed, legend, false);
    let mut set = figure.body();
    set.size = SIZE;
    let mut x = 0.0;
    for run in runs(text, explanation).iter().filter(|run| !run.unread) {
        for word in run.text.split_inclusive(char::is_whitespace) {
            let room =
                figure.measure(&word.replace(char::is_whitespace, " "), SIZE).min(width - 4.0);
            if x + room + 4.0 > width && !word.trim().is_empty() {
                (x, figure.height) = (0.0, figure.height + LINE);
            }
            let area = Area::new(x, figure.height + 3.0, room + 3.0, LINE - 6.0);
            if let Some(strength) = run.strength {
                figure.block(area, theme.highlight(strength, signed));
                if run.is_underlined() {
                    figure.rule((x, area.bottom()), (area.right(), area.bottom()), theme.lowers);
                }
                figure.spot(area, run.reading.clone());
            }
            if !word.trim().is_empty() {
                figure.label((x + 1.5, area.centre().1), word.trim(), set, room);
            }
            x += if run.strength.is_some() { area.width } else { room };
        }
    }
    figure.height += LINE + 8.0;
    let placed = explanation.parts.iter().filter(|part| part.span.is_some());
    let most = format_number(largest(placed.map(|part| part.attribution)), 3);
    let underlined = if signed { " Clearly negative values are underlined." } else { "" };
    let measure = sentence_case(&explanation.measure);
    figure.paragraph(
        &format!("{measure}: the deepest colour is {most}.{underlined}"),
        figure.small(),
    );
    if let Some(cut) = explanation.cut {
        let note = format!("The model read the first {} of {} tokens.", cut.kept, cut.tokens);
        figure.paragraph(&note, figure.small());
    }
}

//! Tables of coloured cells: two-field effects, attention, and the parts that masks keep.

use super::curve::{is_relative, measure_name, writer};
use super::figure::SMALL;
use super::frame::{Key, extent, largest, strength};
use super::words::{amount, part_label, quoted};
use super::{Area, Colour, Figure};
use crate::schema::{AttentionFlow, Axis, Effect, Explanation, MaskSample, Record, format_number};

/// Draws a cell for each row and column, and returns the cells' areas row by row. `cell` gives
/// its colour and its read-out.
pub(super) fn cells(
    figure: &mut Figure,
    [rows, columns]: [&[String]; 2],
    row_height: f64,
    cell: impl Fn(usize, usize) -> (Colour, String),
) -> Vec<Area> {
    let left = figure.widest(rows, SMALL).min(figure.look.width * 0.36) + 8.0;
    let widest = figure.widest(columns, SMALL).min(140.0);
    let width = ((figure.look.width - left) / columns.len() as f64).min((widest + 12.0).max(96.0));
    let (top, gap) = (figure.height + 4.0, f64::from(width.min(row_height) > 14.0));
    let label_every = |room: f64| ((SMALL + 2.0) / room).ceil() as usize;
    let mut areas = Vec::new();
    for (row, name) in rows.iter().enumerate() {
        let y = top + row_height * row as f64;
        if row % label_every(row_height) == 0 {
            let at = (left - 8.0, y + row_height / 2.0);
            figure.label(at, name, figure.small().right(), left - 8.0);
        }
        for column in 0..columns.len() {
            let area = Area::new(left + width * column as f64, y, width, row_height);
            let (colour, text) = cell(row, column);
            figure.block(Area { width: width - gap, height: row_height - gap, ..area }, colour);
            figure.spot(area, text);
            areas.push(area);
        }
    }
    figure.columns = columns.len();
    figure.height = top + row_height * rows.len() as f64;

    let turned = widest + 6.0 > width;
    let mut set = if turned { figure.small().right() } else { figure.small().centred() };
    set.turned = turned;
    let y = figure.height + if turned { 6.0 } else { 12.0 };
    for (column, name) in columns.iter().enumerate().step_by(label_every(width)) {
        figure.label((left + width * (column as f64 + 0.5), y), name, set, widest);
    }
    figure.height += if turned { widest + 12.0 } else { 26.0 };
    areas
}

/// The indices of the `most` largest weights, in their original order.
fn strongest(weights: &[f64], most: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.sort_by(|&a, &b| weights[b].abs().total_cmp(&weights[a].abs()));
    order.truncate(most);
    order.sort_unstable();
    order
}

fn note_shown(figure: &mut Figure, shown: usize, all: usize, which: &str) {
    if shown < all {
        figure
            .paragraph(&format!("Showing the {shown} of {all} {which}."), figure.small().centred());
    }
}

/// A fill for weights that starts from a visible grey, so that empty cells still read as cells.
fn weight_colour(figure: &Figure) -> impl Fn(f64) -> Colour + Copy + use<> {
    let theme = figure.look.theme;
    move |share| theme.paper.towards(theme.rule, 0.5).towards(theme.accent, share)
}

pub(super) fn surface(figure: &mut Figure, record: &Record, effect: &Effect, values: &[Vec<f64>]) {
    let Some(across) = &effect.across else { return };
    let (axis, theme, relative) = (&effect.axis, figure.look.theme, is_relative(record));
    let write = writer(effect.scale, relative);
    let all = || values.iter().flatten().copied();
    let [low, high] =
        if relative { extent([-largest(all()), largest(all())]) } else { extent(all()) };
    let sequential = weight_colour(figure);
    let colour = |share: f64| match relative {
        true => theme.shade(share * 2.0 - 1.0, true),
        false => sequential(share),
    };
    // The second field rises up the page, as a vertical axis does.
    let rows: Vec<String> = across.labels.iter().rev().cloned().collect();
    let point = |row: usize, column: usize| (column, rows.len() - 1 - row);
    figure.paragraph(&across.label, figure.small());
    let row_height = (300.0 / rows.len() as f64).min(40.0);
    let areas = cells(figure, [&rows, &axis.labels], row_height, |row, column| {
        let (first, second) = point(row, column);
        let value = values[first][second];
        let text = format!("{}; {}: {}", axis.labels[first], rows[row], write(value, 3));
        (colour((value - low) / (high - low)), text)
    });
    let mut any_empty = false;
    for (index, area) in areas.iter().enumerate() {
        let (first, second) = point(index / axis.labels.len(), index % axis.labels.len());
        if rows_around(effect, across, relative, first, second) == Some(0) {
            figure.dot(area.centre(), theme.paper, 2.2);
            figure.dot(area.centre(), theme.ink, 1.3);
            figure.spots[index].text += "; no cases here";
            any_empty = true;
        }
    }
    figure.paragraph(&axis.label, figure.small().centred());
    figure.ramp(0.0, &[low, (low + high) / 2.0, high].map(|value| write(value, 3)), colour);
    figure.paragraph(&measure_name(effect, relative), figure.small().centred());
    if any_empty {
        figure.centred_keys(&[(Key::Dot(theme.ink), "No cases here: the model is guessing")]);
    }
}

/// The rows in the bins that touch a point of a surface. With `edges`, the points of a number
/// line are the edges of its bins.
fn rows_around(
    effect: &Effect,
    across: &Axis,
    edges: bool,
    first: usize,
    second: usize,
) -> Option<usize> {
    let bins = |axis: &Axis, at: usize| match edges && !axis.categorical && axis.grid.len() > 1 {
        true => (axis.grid.len() - 1, at.saturating_sub(1)..(at + 1).min(axis.grid.len() - 1)),
        false => (axis.grid.len(), at..at + 1),
    };
    let ((height, rows), (width, columns)) = (bins(&effect.axis, first), bins(across, second));
    let in_row = |row: usize| effect.counts[row * width..][columns.clone()].iter().sum::<usize>();
    (effect.counts.len() == height * width).then(|| rows.map(in_row).sum())
}

pub(super) fn matrix(figure: &mut Figure, flow: &AttentionFlow) {
    let received = |token: usize| flow.matrix.iter().map(|row| row[token]).sum();
    let totals: Vec<f64> = (0..flow.matrix.len()).map(received).collect();
    let name = quoted(&flow.tokens[strongest(&totals, 1)[0]]);
    figure.title = format!("Over all tokens, {name} receives the most attention");
    let shown = strongest(&totals, (figure.look.width / 20.0).clamp(8.0, 36.0) as usize);
    let names: Vec<String> = shown.iter().map(|&token| flow.tokens[token].clone()).collect();
    let weight = |row: usize, column: usize| flow.matrix[shown[row]][shown[column]];
    let limit =
        largest((0..shown.len().pow(2)).map(|at| weight(at / shown.len(), at % shown.len())));
    let colour = weight_colour(figure);
    figure.paragraph("Each row shows where one token looks.", figure.small());
    cells(figure, [&names, &names], 19.0, |row, column| {
        let [from, to] = [row, column].map(|token| quoted(&names[token]));
        let text = format!("{from} looks at {to}: {}", format_number(weight(row, column), 3));
        (colour(strength(weight(row, column), limit)), text)
    });
    figure.ramp(0.0, &["0".into(), format_number(limit, 2)], colour);
    figure.paragraph("Attention weight", figure.small().centred());
    note_shown(figure, shown.len(), totals.len(), "tokens that receive most");
}

pub(super) fn layers(figure: &mut Figure, flow: &AttentionFlow) {
    figure.title =
        "What the classifying token, [CLS], draws from each token, layer by layer".into();
    let shown = strongest(flow.layers.last().map_or(&[], Vec::as_slice), 24);
    let tokens: Vec<String> = shown.iter().map(|&token| flow.tokens[token].clone()).collect();
    let names: Vec<String> =
        (1..=flow.layers.len()).map(|layer| format!("Layer {layer}")).collect();
    let limits: Vec<f64> = flow.layers.iter().map(|layer| largest(layer.iter().copied())).collect();
    let colour = weight_colour(figure);
    // The square root keeps small weights visible beside [CLS]'s own large one.
    let shade = move |share: f64| colour(share.abs().sqrt());
    cells(figure, [&tokens, &names], 19.0, |row, layer| {
        let weight = flow.layers[layer][shown[row]];
        let text =
            format!("{}, {}: {}", names[layer], quoted(&tokens[row]), format_number(weight, 3));
        (shade(strength(weight, limits[layer])), text)
    });
    figure.ramp(0.0, &["0".into(), "The layer's largest".into()], shade);
    note_shown(figure, shown.len(), flow.tokens.len(), "tokens that weigh most at the end");
}

pub(super) fn masks(figure: &mut Figure, explanation: &Explanation, masks: &[MaskSample]) {
    let attributions: Vec<f64> = explanation.parts.iter().map(|part| part.attribution).collect();
    let shown = strongest(&attributions, 24);
    let names: Vec<String> = shown.iter().map(|&at| part_label(&explanation.parts[at])).collect();
    let scores: Vec<String> =
        masks.iter().map(|mask| amount(mask.score, explanation.scale)).collect();
    let colour = weight_colour(figure);
    figure.keys(&[(Key::Block(colour(0.75)), "Kept"), (Key::Block(colour(0.0)), "Hidden")]);
    cells(figure, [&names, &scores], 18.0, |row, column| {
        let kept = masks[column].kept[shown[row]];
        let state = if kept > 0.5 { "kept" } else { "hidden" };
        let text = format!("Mask {}, score {}: {} {state}", column + 1, scores[column], names[row]);
        (colour(kept * 0.75), text)
    });
    figure.paragraph("Each column is one mask, with its score below.", figure.small().centred());
    note_shown(figure, shown.len(), attributions.len(), "parts that count most");
}

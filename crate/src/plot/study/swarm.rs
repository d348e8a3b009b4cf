//! A beeswarm: for each of some columns, a point for each row, piled up where they crowd.

use std::collections::BTreeMap;

use super::{Column, Plot, note_shown};
use crate::plot::Figure;
use crate::plot::figure::BODY;
use crate::plot::frame::{Key, Ruler, extent};

const MOST_SWARMS: usize = 16;
const MOST_POINTS: usize = 400;
const HEIGHT: f64 = 34.0;
const RADIUS: f64 = 2.0;

/// Where a row's number ranks among those of `rows`, from 0 to 1. Outliers would flatten a scale.
fn ranking<'a>(shade: &'a Column, rows: &[usize]) -> impl Fn(usize) -> Option<f64> + use<'a> {
    let mut sorted: Vec<f64> = rows.iter().filter_map(|&row| Some(shade.get(row)?.value)).collect();
    sorted.sort_by(f64::total_cmp);
    let middle = |sorted: &[f64], value: f64| {
        (sorted.partition_point(|&it| it < value) + sorted.partition_point(|&it| it <= value))
            as f64
    };
    let ends =
        extent(sorted.first().into_iter().chain(sorted.last()).map(|&it| middle(&sorted, it)));
    let scale = Ruler { values: ends, places: [0.0, 1.0] };
    move |row| Some(scale.at(middle(&sorted, shade.get(row)?.value)))
}

pub(super) fn draw(figure: &mut Figure, plot: &Plot, shades: &[Column]) {
    let (theme, width) = (figure.look.theme, figure.look.width);
    let (rows, swarms) =
        (plot.thinned(MOST_POINTS), &plot.values[..plot.values.len().min(MOST_SWARMS)]);
    let names: Vec<String> = swarms.iter().map(|column| column.label.into()).collect();
    let stacked = width < 520.0;
    let left = if stacked { 0.0 } else { figure.widest(&names, BODY).min(width * 0.34) + 14.0 };
    let drawn =
        swarms.iter().flat_map(|it| rows.iter().filter_map(|&row| Some(it.get(row)?.value)));
    let x = Ruler { values: extent(drawn.chain([0.0])), places: [left + 7.0, width - 7.0] };
    let hue = |share: f64| theme.counterpart().towards(theme.accent, share);

    let (heading, mut unranked) = (if stacked { 18.0 } else { 0.0 }, false);
    for (at, (column, name)) in swarms.iter().zip(&names).enumerate() {
        let (top, shade) = (figure.height, shades.get(at));
        let middle = top + heading + HEIGHT / 2.0;
        let (y, room) = if stacked { (top + 11.0, width) } else { (middle, left - 12.0) };
        figure.label((0.0, y), name, figure.body(), room);
        figure.rule((left, middle), (width, middle), theme.rule);
        figure.rule((x.at(0.0), top + heading), (x.at(0.0), top + heading + HEIGHT), theme.muted);

        let mut piles: BTreeMap<i64, Vec<(usize, f64)>> = BTreeMap::new();
        for (row, number) in rows.iter().filter_map(|&row| Some((row, column.get(row)?))) {
            let across = x.at(number.value);
            piles.entry((across / (1.5 * RADIUS)) as i64).or_default().push((row, across));
        }
        let tallest = piles.values().map(Vec::len).max().unwrap_or(1);
        let step = ((HEIGHT - 8.0) / tallest as f64).min(1.5 * RADIUS);
        let rank = shade.map(|shade| ranking(shade, &rows));
        for (layer, &(row, across)) in piles.values().flat_map(|pile| pile.iter().enumerate()) {
            let side = if layer % 2 == 0 { 1.0 } else { -1.0 };
            let place = (across, middle + side * layer.div_ceil(2) as f64 * step);
            let share = rank.as_ref().map(|rank| rank(row));
            unranked |= share == Some(None);
            let colour = share.map_or(theme.accent, |share| share.map_or(theme.muted, hue));
            figure.dot(place, colour.faded(0.8), RADIUS);
            let own = shade.map(|shade| format!(" ({})", shade.text(row))).unwrap_or_default();
            plot.point(figure, row, place, &format!("{name}{own}: {}", column.text(row)));
        }
        figure.height += heading + HEIGHT;
    }
    figure.columns = (figure.spots.len() / swarms.len()).max(1);
    figure.axis(x, plot.measure, |tick| plot.tick(tick));
    if !shades.is_empty() {
        figure.ramp(0.0, &["Low value".into(), "High value".into()], hue);
    }
    if unranked {
        figure.centred_keys(&[(Key::Dot(theme.muted), "A category, or not provided")]);
    }
    note_shown(figure, swarms.len(), plot.values.len(), "swarms");
    note_shown(figure, rows.len(), plot.table.rows.len(), "rows");
}

//! Values along one column of a table: joined as curves, or apart as points.

use super::{Column, Plot, interval, jitter, note_shown};
use crate::plot::Figure;
use crate::plot::curve::{Places, field_axis};
use crate::plot::figure::Point;
use crate::plot::frame::{Frame, Key, extent, padded};
use crate::schema::{Axis, Flag, Value};

const HEIGHT: f64 = 240.0;
const MOST_POINTS: usize = 1000;
/// The most labels, such as "Not provided", that fit beside a number line.
const BESIDE_NUMBERS: usize = 2;

/// The axis of `x` over some rows, and each row's point on it. Labels keep the rows' order.
fn axis_of(x: &Column, rows: &[usize]) -> (Axis, Vec<usize>) {
    let distinct = |wanted: &dyn Fn(usize) -> bool| {
        let mut labels = Vec::new();
        for text in rows.iter().filter(|&&row| wanted(row)).map(|&row| x.text(row)) {
            if !labels.contains(&text) {
                labels.push(text);
            }
        }
        labels
    };
    let labels = distinct(&|row| x.get(row).is_none());
    let categorical = labels.len() > BESIDE_NUMBERS || rows.iter().all(|&row| x.get(row).is_none());
    let labels = if categorical { distinct(&|_| true) } else { labels };
    let scale = if x.style.percent { 100.0 } else { 1.0 };
    let number = |row: usize| x.get(row).filter(|_| !categorical).map(|it| it.value * scale);
    let mut numbers: Vec<(f64, usize)> =
        rows.iter().filter_map(|&row| Some((number(row)?, row))).collect();
    numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    numbers.dedup_by_key(|it| it.0);

    let point = |&row: &usize| match number(row) {
        Some(number) => numbers.partition_point(|it| it.0 < number),
        None => numbers.len() + labels.iter().position(|it| *it == x.text(row)).unwrap_or(0),
    };
    let points = rows.iter().map(point).collect();
    let on_line = numbers.iter().map(|it| Value::Number(it.0));
    let axis = Axis {
        label: x.label.into(),
        unit: x.style.percent.then(|| "{}%".into()),
        categorical,
        grid: on_line.chain(labels.iter().map(|_| Value::Missing)).collect(),
        labels: numbers.iter().map(|it| x.text(it.1)).chain(labels).collect(),
        ..Axis::default()
    };
    (axis, points)
}

pub(super) fn curves(figure: &mut Figure, plot: &Plot, x: &Column, guides: &[String]) {
    let theme = figure.look.theme;
    let is_guide = |column: &Column| guides.contains(&plot.table.columns[column.at].id);
    let (mut lines, mut dashes) = (0.., 0..);
    let mut colour = |column: &Column| match is_guide(column) {
        true if guides.len() > 2 => theme.series(dashes.next().unwrap_or(0)),
        true => [theme.muted, theme.ink][dashes.next().unwrap_or(0) % 2],
        false => theme.series(lines.next().unwrap_or(0)),
    };
    let series: Vec<_> = plot.values.iter().map(|column| (column, colour(column))).collect();
    let key = |column: &Column, colour| {
        if is_guide(column) { Key::Dash(colour) } else { Key::Line(colour) }
    };
    let keys = series.iter().map(|&(column, colour)| (key(column, colour), column.label)).collect();
    plot.legend(figure, keys, Key::Block(theme.muted.faded(0.25)));

    let range = padded(extent(plot.reach()));
    let Frame { area, y } = figure.frame(plot.measure, range, HEIGHT, |tick| plot.tick(tick));
    let rows: Vec<usize> = (0..plot.table.rows.len()).collect();
    let (axis, points) = axis_of(x, &rows);
    let places = Places::new(&axis, area);
    let mut order = rows;
    order.sort_by_key(|&row| points[row]);
    // No line runs on from the numbers to a label beside them.
    let joined = |row: usize| axis.categorical || points[row] < places.on_line;
    for &(column, colour) in &series {
        let known = order.iter().filter_map(|&row| Some((row, column.get(row)?)));
        let known: Vec<_> = known.collect();
        let at = |row: usize, value: f64| (places.xs[points[row]], y.at(value));
        let on_line = || known.iter().filter(|it| joined(it.0));
        let edge = |side: usize| {
            on_line()
                .map(move |&(row, it)| at(row, interval(it).map_or(it.value, |ends| ends[side])))
        };
        let line: Vec<Point> = on_line().map(|&(row, number)| at(row, number.value)).collect();
        if is_guide(column) {
            figure.dashed(&line, colour);
            continue;
        }
        if line.len() > 1 && known.iter().any(|it| interval(it.1).is_some()) {
            figure.shape(
                edge(0).chain(edge(1).rev()).collect(),
                colour.faded((0.36 / series.len() as f64).min(0.18)),
            );
        }
        let alone = |row: usize| !joined(row) || line.len() == 1;
        figure.line(line.clone(), colour, 2.0);
        for &(row, number) in &known {
            if let Some([low, high]) = interval(number).filter(|_| alone(row)) {
                figure.whisker(at(row, low), at(row, high));
            }
            if number.flag == Some(Flag::Concern) {
                figure.ring(at(row, number.value), theme.raises);
            }
            if known.len() <= 24 || alone(row) {
                figure.dot(at(row, number.value), colour, 2.8);
            }
        }
    }
    for row in order {
        let known = plot.values.iter().filter(|column| column.get(row).is_some());
        let readings: Vec<_> =
            known.map(|it| format!("{} {}", it.label, it.reading(row))).collect();
        let text = format!("{} {}: {}", x.label, x.text(row), readings.join("; "));
        plot.spot(figure, row, places.column(points[row], area), text);
    }
    field_axis(figure, &axis, &places, area);
}

pub(super) fn scatter(figure: &mut Figure, plot: &Plot, x: &Column) {
    let theme = figure.look.theme;
    let mut rows = plot.thinned(MOST_POINTS);
    let few = rows.len() <= 40;
    let keys = plot.series_keys(figure, Key::Dot);
    match few {
        true => plot.legend(figure, keys, Key::Whisker),
        false => figure.keys(&keys),
    }
    let values = plot.numbers().map(|number| number.value);
    let range = padded(if few { extent(plot.reach()) } else { extent(values) });
    let Frame { area, y } = figure.frame(plot.measure, range, HEIGHT, |tick| plot.tick(tick));

    // Categories then run from the lowest values to the highest.
    let (axis, points) = axis_of(x, &rows);
    let mut sums = vec![(0.0, 0.0); axis.grid.len()];
    for (&row, &point) in rows.iter().zip(&points) {
        let value = plot.values[0].get(row).map_or(0.0, |number| number.value);
        sums[point] = (sums[point].0 + value, sums[point].1 + 1.0);
    }
    let rank =
        |point: usize| if axis.categorical { sums[point].0 / sums[point].1 } else { point as f64 };
    let mut ranked: Vec<_> =
        rows.iter().zip(&points).map(|(&row, &at)| (rank(at), at, row)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    rows = ranked.into_iter().map(|it| it.2).collect();

    let (axis, points) = axis_of(x, &rows);
    let places = Places::new(&axis, area);
    let lane = (places.slot * 0.8).min(120.0) / plot.values.len() as f64;
    let (opacity, radius) = if few { (1.0, 3.5) } else { (0.55, 2.3) };
    for (&row, &point) in rows.iter().zip(&points) {
        for (at, column) in plot.values.iter().enumerate() {
            let Some(number) = column.get(row) else { continue };
            let middle = at as f64 - (plot.values.len() - 1) as f64 / 2.0;
            let aside = lane * (middle + if few { 0.0 } else { 0.4 * jitter(row) });
            let across = places.xs[point] + if point < places.on_line { 0.0 } else { aside };
            let place = (across, y.at(number.value));
            if let Some([low, high]) = interval(number).filter(|_| few) {
                figure.whisker((across, y.at(low)), (across, y.at(high)));
            }
            if few && number.flag == Some(Flag::Concern) {
                figure.ring(place, theme.raises);
            }
            figure.dot(place, theme.series(at).faded(opacity), radius);
            let text =
                format!("{}: {}; {}: {}", x.label, x.text(row), column.label, column.reading(row));
            plot.point(figure, row, place, &text);
        }
    }
    field_axis(figure, &axis, &places, area);
    note_shown(figure, rows.len(), plot.table.rows.len(), "rows");
}

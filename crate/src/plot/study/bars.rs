//! For each row of a table, a bar for each of some columns, all on one scale.

use super::{Plot, interval, note_shown};
use crate::plot::figure::{BODY, SMALL, Type};
use crate::plot::frame::{Key, Ruler, extent};
use crate::plot::{Area, Figure};
use crate::schema::Flag;

const MOST_ROWS: usize = 30;
/// Below this width a long name goes above its bars.
const NARROW: f64 = 520.0;

pub(super) fn draw(figure: &mut Figure, plot: &Plot) {
    let (theme, width) = (figure.look.theme, figure.look.width);
    let keys = plot.series_keys(figure, Key::Block);
    plot.legend(figure, keys, Key::Whisker);

    let rows = 0..plot.table.rows.len().min(MOST_ROWS);
    let names: Vec<String> = rows.clone().map(|row| plot.names.text(row)).collect();
    // Beside more bars than this, figures would touch.
    let with_figures = plot.values.len() <= 3;
    let shown = plot.values.iter().filter(|_| with_figures);
    let figures: Vec<String> =
        shown.flat_map(|column| column.numbers().map(|it| column.style.value(it))).collect();
    let names_width = figure.widest(&names, BODY).min(width * 0.4) + 14.0;
    let stacked = width < NARROW && names_width > width * 0.3;
    let left = if stacked { 2.0 } else { names_width };
    let right = width - figure.widest(&figures, SMALL) - 26.0;
    let x = Ruler { values: extent(plot.reach().chain([0.0])), places: [left, right] };

    let thickness = match plot.values.len() {
        1 => 18.0,
        2 | 3 => 13.0,
        _ => 7.0,
    };
    let heading = if stacked { 20.0 } else { 0.0 };
    let pitch = heading + thickness * plot.values.len() as f64 + 10.0;
    let (top, bottom) = (figure.height, figure.height + pitch * rows.len() as f64);
    // Grid lines would run through the names of stacked rows.
    for tick in x.ticks(60.0).into_iter().filter(|_| !stacked) {
        figure.rule((x.at(tick), top), (x.at(tick), bottom), theme.rule);
    }
    for (row, name) in rows.clone().zip(&names) {
        let area = Area::new(0.0, top + pitch * row as f64, width, pitch);
        let (y, room) =
            if stacked { (area.top + 13.0, width) } else { (area.centre().1, left - 12.0) };
        figure.label((0.0, y), name, figure.body(), room);
        let mut readings = Vec::new();
        for (at, column) in plot.values.iter().enumerate() {
            let Some(number) = column.get(row) else { continue };
            let y = area.top + heading + 5.0 + thickness * (at as f64 + 0.5);
            let half = thickness / 2.0 - 0.5;
            let bar = Area::between((x.at(0.0), y - half), (x.at(number.value), y + half));
            figure.block(bar, theme.series(at));
            if let Some([low, high]) = interval(number) {
                figure.whisker((x.at(low), y - 0.5), (x.at(high), y - 0.5));
            }
            if number.flag == Some(Flag::Concern) {
                figure.ring((right + 11.0, y), theme.raises);
            }
            if with_figures {
                let set = Type { size: SMALL, ..figure.body().right() };
                figure.text((width, y), &column.style.value(number), set);
            }
            let label = if plot.values.len() > 1 { column.label } else { "" };
            readings.push(format!("{label} {}", column.reading(row)).trim().to_owned());
        }
        figure.rule((x.at(0.0), area.top + heading), (x.at(0.0), area.bottom()), theme.muted);
        plot.spot(figure, row, area, format!("{name}: {}", readings.join("; ")));
    }
    figure.height = bottom;
    figure.axis(x, plot.measure, |tick| plot.tick(tick));
    note_shown(figure, rows.len(), plot.table.rows.len(), "rows");
}

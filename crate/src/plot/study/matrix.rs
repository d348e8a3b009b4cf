//! A table as shaded cells.

use super::{Plot, flag_mark};
use crate::plot::figure::{SMALL, Type};
use crate::plot::frame::{extent, largest, strength};
use crate::plot::grid::cells;
use crate::plot::{Area, Figure};
use crate::schema::Flag;

/// The deepest shade is pale enough for a figure on it to stay legible.
const DEEPEST: f64 = 0.5;

pub(super) fn draw(figure: &mut Figure, plot: &Plot, range: [f64; 2]) {
    let (theme, [low, high]) = (figure.look.theme, extent(range));
    let rows: Vec<String> = (0..plot.table.rows.len()).map(|row| plot.names.text(row)).collect();
    let columns: Vec<String> = plot.values.iter().map(|column| column.label.into()).collect();
    let colour = move |value: f64| {
        let share = match low < 0.0 && high > 0.0 {
            true => strength(value, largest([low, high])),
            false => strength(value - low, high - low).max(0.0),
        };
        let hue = if share < 0.0 { theme.counterpart() } else { theme.accent };
        theme.paper.towards(theme.rule, 0.5).towards(hue, share.abs() * DEEPEST)
    };
    let height = if rows.len() > 12 { 22.0 } else { 34.0 };
    let areas = cells(figure, [&rows, &columns], height, |row, at| {
        let column = &plot.values[at];
        let text = format!("{}; {}: {}", rows[row], column.label, column.reading(row));
        (column.get(row).map_or(theme.paper, |number| colour(number.value)), text)
    });

    let mut flags = Vec::new();
    let is_share = largest([low, high]) == 1.0;
    for (index, area) in areas.iter().enumerate() {
        let (row, column) = (index / columns.len(), &plot.values[index % columns.len()]);
        figure.spots[index].case = plot.table.rows[row].case;
        let Some(number) = column.get(row) else { continue };
        let digits = match (is_share, column.style.percent) {
            (true, false) => {
                format!("{:.2}", number.value).replace("-0.00", "0.00").replace('-', "−")
            }
            _ => column.style.value(number),
        };
        let sign = number.flag.map_or("", |flag| flag_mark(flag).0);
        flags.extend(number.flag);
        let fits = |text: &String| figure.measure(text, SMALL) + 3.0 <= area.width;
        if let Some(text) = [format!("{sign} {digits}"), sign.into()].into_iter().find(fits) {
            let bold = number.flag == Some(Flag::Concern);
            figure.text(
                area.centre(),
                text.trim(),
                Type { size: SMALL, bold, ..figure.body().centred() },
            );
        }
    }
    // The legend is centred under the cells, which may be narrower than the figure.
    let (width, edge) = (figure.look.width, areas.last().map_or(0.0, Area::right));
    figure.look.width = width.min(edge + areas.first().map_or(0.0, |area| area.left));
    let labels = [low, (low + high) / 2.0, high].map(|value| plot.tick(value));
    figure.ramp(0.0, &labels, |share| colour(low + share * (high - low)));
    figure.paragraph(plot.measure, figure.small().centred());
    let used = [Flag::Good, Flag::Noise, Flag::Concern].into_iter().filter(|it| flags.contains(it));
    let keys: Vec<String> =
        used.map(flag_mark).map(|(sign, word)| format!("{sign} {word}")).collect();
    figure.paragraph(&keys.join(" · "), figure.small().centred());
    figure.look.width = width;
}

//! Each row's attributions as points: a beeswarm, and a dependence plot for each field.

use crate::Result;
use crate::quality::{Attribution, Inquiry};
use crate::schema::{Cell, Field, Study, StudyChart, StudyTable, View};
use crate::table::shown_value;

pub const MOST_FIELDS: usize = 20;

/// A method's attributions of the rows under study.
pub struct Series<'a> {
    pub id: &'a str,
    pub label: &'a str,
    pub found: &'a [Attribution],
}

fn value_cell(field: &Field, raw: f64) -> Cell {
    if field.is_amount(raw) { raw.into() } else { field.display(&shown_value(field, raw)).into() }
}

/// A table with a row for each of up to `points` of `rows`, evenly spread.
fn cases(
    mut table: StudyTable,
    rows: &[usize],
    points: usize,
    cells: impl Fn(usize) -> Vec<Cell>,
) -> StudyTable {
    let shown = rows.len().min(points);
    for at in (0..shown).map(|point| point * rows.len() / shown) {
        let case = rows[at] + 1;
        table.push([case.into()].into_iter().chain(cells(at))).case = Some(case);
    }
    StudyTable { points: true, ..table }
}

/// `places` are the fields to draw, in order. The beeswarm is of the first of `series`.
pub fn draw(
    inquiry: &Inquiry,
    rows: &[usize],
    places: &[usize],
    series: &[Series],
    study: &mut Study,
) -> Result<()> {
    let (data, fields) = (inquiry.data()?, inquiry.model.fields());
    let points = inquiry.options.required("points") as usize;
    let measure = format!("Contribution to the {}", inquiry.bench.score_name());
    let value = |at: usize, place: usize| value_cell(&fields[place], data.cell(rows[at], place));
    let Some(main) = series.first() else { return Ok(()) };

    let ids = |kind: &str| {
        places.iter().map(|&at| format!("{kind}:{}", fields[at].name)).collect::<Vec<_>>()
    };
    let (values, shades) = (ids(main.id), ids("value"));
    let labels = |suffix| places.iter().map(move |&at| format!("{}{suffix}", fields[at].label));
    let columns = values.iter().chain(&shades).cloned().zip(labels("").chain(labels(": value")));
    let columns = [("case".into(), "Case".into())].into_iter().chain(columns);
    let table = StudyTable::new("beeswarm", format!("{} values of each row", main.label), columns);
    let table = cases(table, rows, points, |at| {
        let own = places.iter().map(|&place| main.found[at].values[place].into());
        own.chain(places.iter().map(|&place| value(at, place))).collect()
    });
    study.charts.push(table.chart(&measure, View::Beeswarm { values, shades }));
    study.tables.push(table);

    for &place in places {
        let field = &fields[place];
        let methods = series.iter().map(|series| (series.id, series.label));
        let columns = [("case", "Case"), ("value", &field.label[..])].into_iter().chain(methods);
        let table = StudyTable::new(
            format!("dependence:{}", field.name),
            format!("Dependence on {}", field.label),
            columns,
        );
        let table = cases(table, rows, points, |at| {
            let own = series.iter().map(|series| series.found[at].values[place].into());
            [value(at, place)].into_iter().chain(own).collect()
        });
        let values = series.iter().map(|series| series.id.into()).collect();
        let chart = table.chart(&measure, View::Scatter { x: "value".into(), values });
        study.charts.push(StudyChart { group: Some("Dependence".into()), ..chart });
        study.tables.push(table);
    }
    Ok(())
}

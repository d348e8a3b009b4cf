//! Small studies whose right picture is known.

use super::*;
use crate::plot::Theme;
use crate::plot::figure::Mark;
use crate::schema::Cell;

fn ids(ids: &[&str]) -> Vec<String> {
    ids.iter().map(|&id| id.into()).collect()
}

/// A study of one table, with the columns `name`, `x`, `a` and `b`. Row 1 is about case 11.
pub fn study_of(rows: Vec<[Cell; 4]>) -> Study {
    let columns = [("name", "Name"), ("x", "X"), ("a", "A"), ("b", "B")];
    let mut table = StudyTable::new("t", "Title", columns);
    for (case, cells) in (11..).zip(rows) {
        table.push(cells).case = Some(case);
    }
    Study { tables: vec![table], ..Study::default() }
}

pub fn views() -> [View; 5] {
    let (x, values) = (|| "x".to_owned(), || ids(&["a", "b"]));
    [
        View::Matrix { range: [-1.0, 1.0] },
        View::Bars { values: values() },
        View::Curves { x: x(), values: values(), guides: ids(&["b"]) },
        View::Scatter { x: x(), values: values() },
        View::Beeswarm { values: values(), shades: ids(&["x", "x"]) },
    ]
}

fn drawn(study: &Study, view: View, width: f64) -> Figure {
    let look = Look { width, ..Look::default() };
    study_figure(study, &study.tables[0].chart("Measure", view), &look).unwrap()
}

fn row(name: &str, x: impl Into<Cell>, a: impl Into<Cell>, b: impl Into<Cell>) -> [Cell; 4] {
    [name.into(), x.into(), a.into(), b.into()]
}

#[test]
fn figures_line_up_and_lose_no_small_value() {
    let number = Cell::from;
    let cases = [
        (false, vec![number(30000.0), number(7.0), Cell::Empty], "30,000 | 7 | –"),
        (false, vec![number(0.78149), number(-0.5), number(0.0)], "0.781 | −0.500 | 0.000"),
        (false, vec![number(5.21), number(0.0141), number(0.00004)], "5.210 | 0.014 | 0.000040"),
        (false, vec![number(0.5), number(3.2e-31)], "0.5000 | 3.2e-31"),
        (false, vec![number(1.234).with_error(0.1)], "1.23 ± 0.20"),
        (false, vec![number(1.234).with_error(0.002)], "1.234 ± 0.004"),
        (false, vec![number(0.7812).with_interval([0.765, 0.797])], "0.781 (0.765 to 0.797)"),
        (true, vec![number(0.125), number(0.04).with_error(0.01)], "12.5% | 4.0% ± 2.0%"),
        (true, vec![number(1.0), number(0.9962)], "100.0% | 99.6%"),
    ];
    for (percent, cells, expected) in cases {
        let mut table = StudyTable::new("t", "", [("a", "A")]);
        table.columns[0].percent = percent;
        cells.into_iter().for_each(|cell| _ = table.push([cell]));
        assert_eq!(written(&table).concat().join(" | "), expected);
    }
}

#[test]
fn bars_of_several_columns_share_one_scale() {
    let study = study_of(vec![row("P", 0.0, 3.0, -1.0)]);
    let figure = drawn(&study, View::Bars { values: ids(&["a", "b"]) }, 700.0);
    let last = |series: usize| {
        figure.marks.iter().rev().find_map(|mark| match mark {
            Mark::Block(area, colour) if *colour == Theme::LIGHT.series(series) => Some(*area),
            _ => None,
        })
    };
    let (up, down) = (last(0).unwrap(), last(1).unwrap());
    assert!((up.width / down.width - 3.0).abs() < 1e-9 && (up.left - down.right()).abs() < 1e-9);
    assert_eq!(figure.spots[0].text, "P: A 3; B −1");
}

#[test]
fn the_point_under_the_pointer_stands_for_its_own_case() {
    let rows = [(4.0, 8.0), (0.0, 0.0), (1.0, 2.0), (1.02, 2.0)];
    let mut rows: Vec<_> = rows.map(|(x, a)| row("", x, a, Cell::Empty)).into();
    rows.push(row("", "Not provided", 4.0, Cell::Empty));
    let view = View::Scatter { x: "x".into(), values: ids(&["a"]) };
    let figure = drawn(&study_of(rows), view, 700.0);
    let cases: Vec<_> = figure.spots.iter().map(|spot| spot.case.unwrap()).collect();
    assert_eq!(cases, [12, 13, 14, 11, 15]);
    let [zero, one, _, four, apart] = [0, 1, 2, 3, 4].map(|at| figure.spots[at].area.centre());
    assert!(((four.0 - zero.0) / (one.0 - zero.0) - 4.0).abs() < 1e-9 && apart.0 > four.0);
    assert!(((zero.1 - four.1) / (zero.1 - apart.1) - 2.0).abs() < 1e-9);
    for (at, spot) in figure.spots.iter().enumerate() {
        assert_eq!(figure.spot_at(spot.area.centre()), Some(at));
    }
}

#[test]
fn a_matrix_reads_out_its_cells_with_their_flags() {
    let flagged = Cell::from(0.5).flagged(Flag::Noise);
    let study = study_of(vec![row("P", 1.0, flagged, Cell::Empty), row("Q", 0.0, -0.25, 1.0)]);
    let figure = drawn(&study, View::Matrix { range: [-1.0, 1.0] }, 700.0);
    let read = [1, 2, 4].map(|at| figure.spots[at].text.as_str());
    assert_eq!(read, ["P; A: 0.500 (within noise)", "P; B: –", "Q; A: −0.250"]);
    assert_eq!(figure.columns, 3);
}

#[test]
fn every_view_draws_any_table_within_its_width() {
    let cell = |seed: usize| match seed * 7919 % 11 {
        0 => Cell::Empty,
        1 => format!("Label {}", seed % 5).into(),
        2 => Cell::from(jitter(seed)).with_error(0.3).flagged(Flag::Concern),
        3 => 0.0.into(),
        _ => (jitter(seed) * 10f64.powi((seed % 9) as i32 - 4)).into(),
    };
    for seed in 0..60 {
        let cells =
            |at: usize| [0, 1, 2, 3].map(|column| cell(seed * 131 + at * (seed % 5) + column));
        let study = study_of((0..seed).map(cells).collect());
        for (view, width) in views().into_iter().flat_map(|it| [(it.clone(), 280.0), (it, 900.0)]) {
            let figure = drawn(&study, view.clone(), width);
            let inside = |spot: &Spot| {
                let (x, y) = spot.area.centre();
                (0.0..=width).contains(&x) && (0.0..=figure.height).contains(&y)
            };
            assert!(figure.spots.iter().all(inside), "seed {seed}, {view:?}");
        }
    }
}

#[test]
fn a_chart_of_a_column_that_is_not_there_is_refused() {
    let study = study_of(vec![row("P", 1.0, 2.0, 3.0)]);
    let chart = study.tables[0].chart("", View::Bars { values: ids(&["c"]) });
    let refusal = study_figure(&study, &chart, &Look::default()).err().unwrap();
    assert!(refusal.message.contains("column c"));
}

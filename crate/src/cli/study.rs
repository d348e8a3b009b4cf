//! A study on the terminal.

use comfy_table::{Cell as Slot, CellAlignment, Table, presets};

use crate::plot::{basis, flag_mark, method_use, written};
use crate::schema::{Cell, Flag, Study, StudyTable};

/// A longer table is read in a file.
const MOST_ROWS: usize = 60;
/// So is a study of more tables, such as one for each field.
const MOST_TABLES: usize = 12;

fn marked(flag: Option<Flag>, text: &str) -> String {
    flag.map_or(text.into(), |flag| format!("{} {text}", flag_mark(flag).0))
}

fn grid(table: &StudyTable) -> String {
    let cell = |(cell, text): (&Cell, String)| match cell {
        Cell::Text(_) => Slot::new(text),
        _ => Slot::new(marked(cell.measured().and_then(|it| it.flag), &text))
            .set_alignment(CellAlignment::Right),
    };
    let mut grid = Table::new();
    grid.load_preset(presets::NOTHING).set_header(table.columns.iter().map(|it| &it.label));
    let rows = table.rows.iter().zip(written(table));
    grid.add_rows(rows.map(|(row, texts)| row.cells.iter().zip(texts).map(cell)));
    format!("{}\n{}\n{}", table.title, grid.trim_fmt(), table.caption).trim_end().into()
}

pub fn readable(study: &Study) -> String {
    let findings: Vec<String> = study.findings.iter().map(|it| marked(it.flag, &it.text)).collect();
    let mut parts = vec![format!("{}. {}", study.title, basis(study)), findings.join("\n")];
    let short = study.tables.iter().filter(|it| !it.points && it.rows.len() <= MOST_ROWS);
    let grids: Vec<String> = short.take(MOST_TABLES).map(grid).collect();
    let mut notes = study.notes.clone();
    notes.extend(study.methods.iter().map(|it| format!("{}: {}", it.name, method_use(it))));
    if grids.len() < study.tables.len() {
        notes.push("Long tables are left out. Use --out with a .csv, .html or .json file.".into());
    }
    parts.extend(grids.into_iter().chain([notes.join("\n")]));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

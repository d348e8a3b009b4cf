//! Columns such as JOB_Mgr and JOB_Office, read as one field so that nobody is given two jobs.

use std::collections::BTreeMap;

use super::matching::Placed;
use crate::Result;
use crate::schema::{Field, FieldKind, Level, OneHot};
use crate::table::{Sheet, number};

const SEPARATORS: [char; 4] = ['_', '=', '.', ':'];
/// With fewer rows, two flags can miss each other by chance.
const FEWEST_ROWS: usize = 20;

/// Groups of 0/1 columns whose names share a stem, and of which no row has two.
pub fn find(placed: &[Placed], sheet: &Sheet) -> Result<Vec<OneHot>> {
    let is_flag = |field: &&Field| {
        let is_plain = field.kind != FieldKind::Category && field.steps.is_empty();
        let is_flag = || sheet.column(&field.name).is_ok_and(|column| column.is_flag());
        (is_plain || field.levels.iter().all(|level| number(&level.value).is_some())) && is_flag()
    };
    let alone = placed.iter().filter(|it| it.1.len() <= 1 && sheet.rows >= FEWEST_ROWS);
    let flags = alone.filter(|it| it.1.is_empty() || it.0.kind != FieldKind::Category);
    // Stems sort before their own longer forms, so the widest group is tried first.
    let mut stems: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for name in flags.map(|it| &it.0).filter(is_flag).map(|field| &field.name) {
        for (at, _) in name.match_indices(SEPARATORS).filter(|it| it.0 > 0 && it.0 + 1 < name.len())
        {
            stems.entry(&name[..at]).or_default().push(name);
        }
    }
    let mut groups: Vec<OneHot> = Vec::new();
    for (stem, mut names) in stems.into_iter().filter(|(stem, _)| !sheet.has(stem)) {
        names.retain(|name| groups.iter().all(|group| !group.columns.contains(name)));
        if names.len() < 2 {
            continue;
        }
        let mut set = vec![0_u16; sheet.rows];
        for name in &names {
            let column = sheet.column(name)?;
            for (row, count) in set.iter_mut().enumerate() {
                *count += u16::from(number(&column.value(row)) == Some(1.0));
            }
        }
        // Rare flags of unrelated things also miss each other, but leave most rows with none.
        let none = set.iter().filter(|&&count| count == 0).count();
        if set.iter().all(|&count| count <= 1) && none * 10 < sheet.rows * 9 {
            let columns = names.into_iter().cloned().collect();
            groups.push(OneHot { name: stem.into(), columns, dropped: none > 0 });
        }
    }
    Ok(groups)
}

/// Puts one field in the place of the group's first, and gives that place.
pub fn merge(placed: &mut Vec<Placed>, group: &OneHot) -> usize {
    let is_member = |it: &Placed| group.columns.contains(&it.0.name);
    let at = placed.iter().position(is_member).expect("the group was found among these");
    let places = placed.extract_if(.., |it| is_member(it)).flat_map(|it| it.1).collect();
    let mut names: Vec<String> =
        group.columns.iter().map(|it| it[group.name.len() + 1..].into()).collect();
    names.extend(group.dropped.then(|| "None of these".into()));
    let field = Field {
        name: group.name.clone(),
        label: group.name.clone(),
        kind: FieldKind::Category,
        levels: names
            .into_iter()
            .map(|label| Level { value: label.as_str().into(), label })
            .collect(),
        columns: group.columns.clone(),
        drop_last: group.dropped,
        ..Field::default()
    };
    placed.insert(at, (field, places));
    at
}

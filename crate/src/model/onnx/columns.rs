//! The columns of a graph that reads tables, and how a manifest's fields feed them.
//!
//! An encoder or imputer becomes no layer. It is kept as a function of its one column, and is
//! worked out for each level of the field. What is left is a weighted sum of the encoded fields,
//! so paths and gradients run after encoding.

use std::collections::HashSet;
use std::rc::Rc;

use super::value::{Item, need};
use crate::schema::{Field, FieldKind, Level, MissingRule, Value};
use crate::table::{encode_field, field_width};
use crate::{Error, Result};

/// Longer chains of encoders than this would nest calls without bound.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct Column {
    pub name: String,
    pub is_text: bool,
    pub is_whole: bool,
    /// Whether the graph has its own rule for a missing value, and the number that it fills in.
    pub tolerant: bool,
    pub fill: f64,
    /// The lowest and highest threshold that a tree compares it with.
    pub splits: Option<[f64; 2]>,
    pub levels: Vec<Item>,
    pub known: HashSet<String>,
}

/// What a reading makes of a value that is present.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// It adds this.
    Shifted(f64),
    /// The same, after a cast to an integer.
    Truncated(f64),
    /// It gives one answer for all.
    Flat,
    /// Only levels have an answer.
    Coded,
}

pub struct Reading {
    pub column: usize,
    pub form: Form,
    depth: usize,
    function: Box<dyn Fn(&Item) -> Item>,
}

impl Reading {
    pub fn of_column(column: usize) -> Item {
        Item::Reading(Rc::new(Self {
            column,
            form: Form::Shifted(0.0),
            depth: 0,
            function: Box::new(Item::clone),
        }))
    }

    /// `function` of `items`, each a constant or a reading of one and the same column.
    pub fn combine(
        items: &[Item],
        form: Form,
        function: impl Fn(&[Item]) -> Item + 'static,
    ) -> Result<Item> {
        let readings = || items.iter().filter_map(Item::reading);
        let Some(column) = readings().next().map(|it| it.column) else {
            return Ok(function(items));
        };
        let (depth, items) = (readings().map(|it| it.depth + 1).sum(), items.to_vec());
        need(depth <= MAX_DEPTH)?;
        let function = Box::new(move |cell: &Item| {
            function(&items.iter().map(|item| item.given(cell)).collect::<Vec<_>>())
        });
        Ok(Item::Reading(Rc::new(Self { column, form, depth, function })))
    }
}

impl Item {
    pub fn reading(&self) -> Option<&Reading> {
        if let Self::Reading(reading) = self { Some(reading) } else { None }
    }

    /// A constant or a reading, where its column holds `cell`.
    pub fn given(&self, cell: &Self) -> Self {
        self.reading().map_or_else(|| self.clone(), |reading| (reading.function)(cell))
    }

    /// A constant is flat, and a computed value has no form.
    pub fn form(&self) -> Option<Form> {
        self.reading().map(|reading| reading.form).or(self.is_constant().then_some(Form::Flat))
    }
}

/// Where a graph's column is among the encoded fields.
#[derive(Clone)]
pub struct Feed {
    /// Each level and its input, where the graph encodes the column itself.
    levels: Vec<(Item, usize)>,
    input: usize,
    /// The flag of a missing value, and what `input` then holds.
    marker: Option<(usize, f64)>,
}

impl Column {
    /// Notes that an encoder looks for `key` in `reading`.
    pub fn mention(&mut self, reading: &Reading, key: &Item) {
        let level = match (key, reading.form) {
            (Item::Text(_), _) if self.is_text => key.clone(),
            (Item::Number(key), Form::Shifted(by) | Form::Truncated(by))
                if by == 0.0 || *key >= by =>
            {
                Item::Number(key - by)
            }
            _ => return,
        };
        if level.key() == self.marker().key() {
            self.tolerant = true;
        } else if self.known.insert(level.key()) {
            self.levels.push(level);
        }
    }

    fn marker(&self) -> Item {
        if self.is_text { Item::text("") } else { Item::Number(f64::NAN) }
    }

    pub fn draft(&self) -> Field {
        let level = |level: &Item| {
            let value = if self.is_text { Value::Text(level.key()) } else { level.number().into() };
            Level { value, label: level.key() }
        };
        Field {
            name: self.name.clone(),
            label: self.name.clone(),
            kind: match self.levels[..] {
                [] if self.is_text => FieldKind::Category,
                [] if self.is_whole => FieldKind::Whole,
                [] => FieldKind::Number,
                _ => FieldKind::Category,
            },
            levels: self.levels.iter().map(level).collect(),
            missing: self.tolerant.then_some(MissingRule {
                fill: self.fill,
                flag: true,
                marker: true,
                ..MissingRule::default()
            }),
            ..Field::default()
        }
    }

    fn level_for(&self, field: &Field, level: &Level) -> Result<Item> {
        let number = || Item::Number(level.value.number().unwrap_or(f64::NAN));
        let item = if self.is_text { Item::text(&level.value.to_string()) } else { number() };
        self.known.contains(&item.key()).then_some(item).ok_or_else(|| {
            Error::model(format!(
                "The graph has no level \"{}\" of {}. Remove it.",
                level.value, field.name
            ))
        })
    }

    /// `item`, a reading of this column, as a constant and weights on the encoded fields.
    pub fn sum(&self, item: &Item, feed: &Feed) -> Result<(f64, Vec<(usize, f64)>)> {
        let at = |cell: &Item| item.given(cell).number();
        let (constant, mut terms) = match item.form() {
            _ if !feed.levels.is_empty() => {
                (0.0, feed.levels.iter().map(|(level, input)| (*input, at(level))).collect())
            }
            Some(Form::Shifted(by)) => (by, vec![(feed.input, 1.0)]),
            Some(Form::Flat) => (at(&Item::Number(0.0)), Vec::new()),
            _ => {
                return Err(Error::unsupported(format!(
                    "The graph casts {} to an integer and computes with it. Export it without the cast.",
                    self.name
                )));
            }
        };
        if let Some((flag, fill)) = feed.marker {
            let held = if feed.levels.is_empty() && !terms.is_empty() { fill } else { 0.0 };
            terms.push((flag, at(&self.marker()) - constant - held));
        }
        terms.retain(|&(_, weight)| weight != 0.0);
        Ok((constant, terms))
    }
}

/// Fields supply columns in order, and `order`, unless empty, says where each goes.
pub fn feeds(columns: &[Column], fields: &[Field], order: &[Option<usize>]) -> Result<Vec<Feed>> {
    let mut feeds: Vec<Option<Feed>> = vec![None; columns.len()];
    let (mut first, mut supplied, mut clash) = (0, 0, false);
    let target =
        |at: usize| if order.is_empty() { Some(at) } else { order.get(at).copied().flatten() };
    for field in fields {
        let marked = field.missing.as_ref().is_some_and(|rule| rule.flag && rule.marker);
        let (own, mut when_missing) = (field_width(field) - usize::from(marked), Vec::new());
        encode_field(field, f64::NAN, &mut when_missing);
        let feed = |at: usize, levels| Feed {
            levels,
            input: first + at,
            marker: marked.then(|| (first + own, when_missing[at].into())),
        };
        let encoded = target(supplied)
            .and_then(|at| columns.get(at))
            .filter(|it| it.is_text || !it.levels.is_empty());
        let made = match encoded {
            Some(column)
                if field.kind == FieldKind::Category
                    && own == field.levels.len()
                    && marked == field.missing.is_some() =>
            {
                let levels = field.levels.iter().zip(first..);
                let levels =
                    levels.map(|(level, input)| Ok((column.level_for(field, level)?, input)));
                vec![feed(0, levels.collect::<Result<_>>()?)]
            }
            Some(column) => {
                return Err(Error::model(format!(
                    "The graph encodes its column {} itself, so the field {} must be a plain category, \
                     with no missing rule but the graph's own.",
                    column.name, field.name
                )));
            }
            None => (0..own).map(|at| feed(at, Vec::new())).collect(),
        };
        for feed in made {
            if let Some(at) = target(supplied) {
                clash |= feeds.get_mut(at).is_none_or(|slot| slot.replace(feed).is_some());
            }
            supplied += 1;
        }
        first += field_width(field);
    }
    let listed = order.is_empty() || order.len() == supplied;
    feeds.into_iter().collect::<Option<_>>().filter(|_| listed && !clash).ok_or_else(|| {
        Error::model(format!(
            "The graph reads {} columns, and the fields supply {supplied}. Each must be fed exactly once.",
            columns.len()
        ))
    })
}

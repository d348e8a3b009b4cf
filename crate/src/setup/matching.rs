//! Which column of the table feeds which input of the model.

use super::{Draft, one_hot, patched};
use crate::schema::{Choices, Content, Field, FieldKind, Match, Patch, Review};
use crate::table::{Column, Sheet, field_width};
use crate::{Error, Result};

/// A field, and the columns of the model's graph that it feeds.
pub type Placed = (Field, Vec<usize>);

fn listed(names: &[&str]) -> String {
    let more = if names.len() > 40 { ", …" } else { "" };
    format!("{}{more}", names[..names.len().min(40)].join(", "))
}

/// Applies what the user said of this field. A number made a category takes the column's values
/// as its levels.
fn corrected(mut field: Field, sheet: &Sheet, choices: &Choices) -> Result<Field> {
    let is_own = |name: &String| {
        *name == field.name || sheet.column(name).is_ok_and(|column| column.name == field.name)
    };
    let own = choices.fields.iter().filter(|(name, _)| is_own(name));
    let patch: Patch = own.flat_map(|(_, patch)| patch.clone()).collect();
    if patch.is_empty() {
        return Ok(field);
    }
    let was_category = field.kind == FieldKind::Category;
    field = patched(&field, &patch).map_err(|error| error.within(&field.name))?;
    match (was_category, field.kind == FieldKind::Category) {
        (false, true) => {
            if field.levels.is_empty() {
                field.levels = sheet.column(&field.name)?.levels()?;
            }
            // The graph's own marker belongs to one column, and a category can feed several.
            field.missing.take_if(|rule| rule.marker);
            (field.expected, field.range) = (None, None);
        }
        (true, false) => field.levels.retain(|_| patch.contains_key("levels")),
        _ => {}
    }
    let marks = &field.placeholders;
    field.levels.retain(|level| !marks.iter().any(|mark| mark.is_same(&level.value)));
    Ok(field)
}

/// The model's input under the name that the table has for it.
fn renamed(input: &Field, column: &Column, is_bare: bool) -> Field {
    let mut field = Field { name: column.name.clone(), ..input.clone() };
    if is_bare {
        field.label.clone_from(&column.name);
        if field.kind == FieldKind::Number && column.profile().content == Content::Whole {
            field.kind = FieldKind::Whole;
        }
    }
    field
}

struct Matcher<'a> {
    sheet: &'a Sheet,
    choices: &'a Choices,
    /// The outcome, the production scores and what the user has left out.
    barred: Vec<&'a str>,
    kept: Vec<&'a str>,
}

impl<'a> Matcher<'a> {
    fn new(sheet: &'a Sheet, choices: &'a Choices) -> Result<Self> {
        let name = |name: &String| sheet.column(name).map(|column| &*column.name);
        let barred = choices.label.iter().chain(&choices.check_scores).chain(&choices.ignore);
        let barred = barred.map(name).collect::<Result<_>>()?;
        Ok(Self {
            sheet,
            choices,
            barred,
            kept: choices.keep.iter().map(name).collect::<Result<_>>()?,
        })
    }

    fn is_unfit(&self, column: &Column) -> bool {
        matches!(column.profile().content, Content::Identifier | Content::Empty)
            && !self.kept.contains(&&*column.name)
    }

    fn remaining(&self) -> impl Iterator<Item = &'a Column> {
        let is_free =
            |column: &&Column| !self.barred.contains(&&*column.name) && !self.is_unfit(column);
        self.sheet.columns.iter().filter(is_free)
    }

    fn wrong_count(&self, inputs: usize) -> Error {
        let names: Vec<&str> = self.remaining().map(|column| &*column.name).collect();
        let unfit = self.sheet.columns.iter().filter(|column| self.is_unfit(column));
        let unfit: Vec<&str> = unfit.map(|column| &*column.name).collect();
        let aside = match &unfit[..] {
            [] => String::new(),
            _ => format!(
                " Left out as identifiers or empty, unless you keep them: {}.",
                listed(&unfit)
            ),
        };
        let remedy = if names.len() > inputs {
            "Name the outcome column (the label), and ignore any others that are not inputs."
        } else {
            "Add the missing columns, or mark those that were one-hot encoded as categories."
        };
        Error::input(format!(
            "The model takes {inputs} inputs in order, and the table has {} columns for them: {}.\
             {aside} {remedy}",
            names.len(),
            listed(&names)
        ))
    }

    /// Matches as many inputs as it can, and gives the first fault beside them.
    fn feed(&self, draft: &Draft, matches: &mut Vec<Match>) -> (Vec<Placed>, Result<()>) {
        let (sheet, choices) = (self.sheet, self.choices);
        let inputs = draft.table().map_or(&[][..], |spec| &spec.fields);
        let is_chosen = |column: &&Column| choices.inputs.values().any(|it| *it == column.name);
        let mut queue = self.remaining().filter(|column| !is_chosen(column));
        let (mut placed, mut fault) = (Vec::<Placed>::new(), Ok(()));
        while let Some(input) = inputs.get(matches.len()) {
            let column = match choices.inputs.get(&input.name) {
                Some(chosen) => sheet.column(chosen).map(Some),
                None if !draft.is_named => {
                    queue.next().map(Some).ok_or_else(|| self.wrong_count(inputs.len()))
                }
                None if sheet.holds(input) && !sheet.has(&input.name) => Ok(None),
                None => sheet.column(&input.name).map(Some),
            };
            let field = column.and_then(|column| {
                let field =
                    column.map_or_else(|| input.clone(), |it| renamed(input, it, draft.is_bare));
                let name = &field.name;
                if self.barred.contains(&&**name) {
                    let fault =
                        "is an input of the model, so it cannot be the outcome or be ignored";
                    Err(Error::input(format!("{name} {fault}.")))
                } else if placed.iter().any(|other| other.0.name == *name) {
                    Err(Error::input(format!("{name} feeds two inputs. Choose another for one.")))
                } else {
                    corrected(field, sheet, choices)
                }
            });
            // What the user encodes outside the graph can feed several of its columns.
            let width = match &field {
                Ok(field) if draft.is_bare && input.kind != FieldKind::Category => {
                    field_width(field)
                        - usize::from(field.missing.is_some_and(|it| it.marker && it.flag))
                }
                _ => 1,
            };
            let places = matches.len()..matches.len() + width.max(1);
            let column = field.as_ref().ok().map(|field| field.name.clone());
            let fed = inputs.iter().take(places.end).skip(places.start);
            matches.extend(
                fed.map(|input| Match { input: input.name.clone(), column: column.clone() }),
            );
            match field {
                Ok(field) => placed.push((field, places.collect())),
                Err(error) => fault = fault.and(Err(error)),
            }
        }
        let is_all_chosen = inputs.iter().all(|input| choices.inputs.contains_key(&input.name));
        if !draft.is_named && !is_all_chosen && queue.next().is_some() {
            fault = fault.and(Err(self.wrong_count(inputs.len())));
        }
        (placed, fault)
    }
}

/// Writes the fields and their matches into `review`, and gives the graph's column for each of
/// the fields' own. Without a model, every remaining column is a field.
pub fn assign(
    draft: Option<&Draft>,
    sheet: &Sheet,
    choices: &Choices,
    review: &mut Review,
) -> Result<Vec<usize>> {
    let matcher = Matcher::new(sheet, choices)?;
    let (mut placed, fault) = match draft {
        Some(draft) => matcher.feed(draft, &mut review.inputs),
        None => {
            let field =
                |column: &Column| Ok((corrected(column.field()?, sheet, choices)?, Vec::new()));
            (matcher.remaining().map(field).collect::<Result<_>>()?, Ok(()))
        }
    };
    review.by_position = draft.is_some_and(|draft| !draft.is_named);
    if draft.is_none_or(|draft| draft.is_bare) {
        review.one_hot = one_hot::find(&placed, sheet)?;
        for group in review.one_hot.iter().filter(|group| !choices.separate.contains(&group.name)) {
            let at = one_hot::merge(&mut placed, group);
            placed[at].0 = corrected(placed[at].0.clone(), sheet, choices)?;
        }
    }
    let (fields, places): (Vec<Field>, Vec<Vec<usize>>) = placed.into_iter().unzip();
    review.fields = fields;
    let is_known = |name: &&String| {
        review.one_hot.iter().any(|group| group.name == **name)
            || review.fields.iter().any(|it| it.name == **name)
    };
    let mut named = choices.fields.keys().filter(|name| !is_known(name));
    fault.and(named.try_for_each(|name| sheet.column(name).map(drop)))?;
    Ok(places.concat())
}

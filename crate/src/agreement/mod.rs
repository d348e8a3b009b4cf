//! How far explanations of one case agree. It needs no engine, so a page can compare what it shows.

mod measures;
mod panel;

pub use measures::*;
pub use panel::Panel;

use crate::schema::{Explanation, InputKind, Part, Study};
use crate::{Error, Result};

/// Of a method or a part: for programs, and in plain words.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub id: String,
    pub label: String,
}

impl Name {
    pub fn new(id: impl Into<String>, label: impl Into<String>) -> Self {
        Self { id: id.into(), label: label.into() }
    }

    /// A word can occur twice, so its id holds its place.
    pub fn of_part(part: &Part) -> Self {
        match (&part.label, part.span) {
            (Some(label), _) => Self::new(&part.name, label),
            (None, Some([start, _])) => {
                Self::new(format!("{}@{start}", part.name), format!("“{}”", part.name))
            }
            (None, None) => Self::new(&part.name, &part.name),
        }
    }

    /// Of the squares of the grid over an image of this width and height.
    pub fn of_squares(image: [usize; 2]) -> Vec<Self> {
        let [across, down] = image.map(|side| side.min(GRID));
        let square = |at: usize| {
            let (line, column) = (at / across + 1, at % across + 1);
            Self::new(format!("{line}-{column}"), format!("square {line} down, {column} across"))
        };
        (0..across * down).map(square).collect()
    }
}

/// What a case is called, and what its parts are, in the plural.
pub fn nouns(kind: InputKind) -> [&'static str; 2] {
    match kind {
        InputKind::Table => ["rows", "fields"],
        InputKind::Image => ["images", "squares"],
        InputKind::Text => ["texts", "words"],
    }
}

/// Compares two or more named explanations of one case on their `top` parts.
pub fn of_explanations(named: &[(&str, &Explanation)], top: usize) -> Result<Study> {
    let maps = || named.iter().filter_map(|(_, explanation)| explanation.map.as_ref());
    // Where every map is coarse, the image's own size is unknown and any fine one will do.
    let finest =
        maps().map(|map| [map.width, map.height]).max_by_key(|[across, down]| across * down);
    let image = finest.map(|size| size.map(|side| if side < 32 { side * GRID } else { side }));
    let read = |(_, explanation): &(&str, &Explanation)| match (&explanation.map, image) {
        (Some(map), Some(image)) => {
            let (mut values, mut errors) = (map.values.clone(), map.errors.clone());
            values.iter_mut().for_each(|value| *value -= map.neutral);
            // Each pixel of a region shows the whole region's value.
            if !explanation.segments.is_empty() {
                let spread = |of: fn(&Part) -> f64| -> Vec<f64> {
                    let regions =
                        explanation.segments.iter().map(|&at| &explanation.parts[at as usize]);
                    regions.map(|part| of(part) / part.value.number().unwrap_or(1.0)).collect()
                };
                (values, errors) =
                    (spread(|it| it.attribution), spread(|it| it.error.unwrap_or(0.0)));
            }
            let [values, errors] =
                [values, errors].map(|it| pooled(&it, [map.width, map.height], image));
            (Name::of_squares(image), values, errors)
        }
        _ => {
            let parts = explanation.parts.iter();
            parts.map(|it| (Name::of_part(it), it.attribution, it.error.unwrap_or(0.0))).collect()
        }
    };
    let read: Vec<(Vec<Name>, Vec<f64>, Vec<f64>)> = named.iter().map(read).collect();
    if read.len() < 2 || read.iter().any(|(parts, ..)| *parts != read[0].0) {
        return Err(Error::input(
            "Only two or more explanations with the same parts can be compared.",
        ));
    }
    let kind = match image {
        Some(_) => InputKind::Image,
        None if named[0].1.parts.iter().any(|part| part.span.is_some()) => InputKind::Text,
        None => InputKind::Table,
    };
    let methods = (1..).zip(named).map(|(at, (name, _))| Name::new(format!("method-{at}"), *name));
    let mut panel = Panel::new(methods.collect(), top, nouns(kind));
    let opinions = read.iter().zip(named).map(|((_, values, errors), (_, explanation))| Opinion {
        values,
        errors,
        signed: explanation.signed,
    });
    panel.hear(None, read[0].0.clone(), &opinions.collect::<Vec<_>>());
    Ok(Study { analysis: "agreement".into(), title: "Agreement".into(), ..panel.study() })
}

/// Squares along each side of the grid on which explanations of an image are compared.
pub const GRID: usize = 7;

/// Adds a map of `size` up over the squares of the grid, which is laid over an `image` of this
/// width and height. A cell that is coarser than a pixel is shared among its pixels.
pub fn pooled(map: &[f64], size: [usize; 2], image: [usize; 2]) -> Vec<f64> {
    if map.is_empty() {
        return Vec::new();
    }
    let ([width, height], [across, down]) = (image, image.map(|side| side.min(GRID)));
    let share = map.len() as f64 / (width * height) as f64;
    let mut sums = vec![0.0; across * down];
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let cell = y * size[1] / height * size[0] + x * size[0] / width;
        sums[y * down / height * across + x * across / width] += share * map[cell];
    }
    sums
}

//! A case as named parts. Only this module knows whether they are fields, regions or words.
//!
//! The network reads a *point*: encoded fields, RGB values or word embeddings. A point is a row of
//! equal *cells* (an input, a pixel, a token), and each cell belongs to at most one *part*.

mod game;
mod nearby;
mod neighbourhood;
mod network;
mod nudge;
mod objective;
mod phrases;
mod picture;
mod regions;
mod row;
pub mod settings;
mod text;
mod tree;

use std::collections::BTreeSet;
use std::rc::Rc;

use rand::Rng;

pub use game::{Coalition, Game};
pub use nearby::Nearby;
pub use neighbourhood::{Neighbourhood, usual_kernel_width};
pub use network::Network;
pub use objective::{Objective, likeliest};
pub use picture::Picture;
pub use row::{Background, Row};
pub use text::{Text, text_outputs};
pub use tree::Tree;

use crate::model::Model;
use crate::schema::{Explanation, Map, Options, Part, Pinned};
use crate::{Error, Result};

pub enum Case {
    Row(Row),
    Picture(Picture),
    Text(Text),
}

impl Case {
    pub fn point(&self) -> &[f32] {
        match self {
            Self::Row(row) => &row.point,
            Self::Picture(picture) => &picture.point,
            Self::Text(text) => &text.point,
        }
    }

    pub fn network<'a>(&self, model: &'a Model, objective: Option<Objective>) -> Network<'a> {
        let tokens = if let Self::Text(text) = self { text.len() } else { 1 };
        Network::new(model, objective, tokens)
    }

    pub fn cut_note(&self) -> Option<String> {
        if let Self::Text(text) = self { text.cut_note() } else { None }
    }
}

/// Neighbouring cases of one size share a pass.
pub async fn score_cases(model: &Model, objective: Objective, cases: &[Case]) -> Result<Vec<f64>> {
    let mut scores = Vec::new();
    for alike in cases.chunk_by(|a, b| a.point().len() == b.point().len()) {
        let network = alike[0].network(model, Some(objective));
        scores.extend(network.scores(alike.len(), |at, out| out.extend(alike[at].point())).await?);
    }
    Ok(scores)
}

/// What a case is compared with.
#[derive(Clone)]
pub struct References {
    pub points: Rc<Vec<Vec<f32>>>,
    /// In plain words, to follow "against".
    pub description: String,
}

impl References {
    pub fn draw(&self, random: &mut impl Rng) -> &[f32] {
        &self.points[random.random_range(0..self.points.len() as u32) as usize]
    }

    fn one(point: Vec<f32>, description: impl Into<String>) -> Self {
        Self { points: Rc::new(vec![point]), description: description.into() }
    }
}

/// How cells make up parts.
struct Layout {
    owners: Vec<Option<u32>>,
    /// Empty where each pixel stands alone.
    parts: Vec<Part>,
}

pub struct Subject<'a> {
    pub network: Network<'a>,
    /// The choices of the record that is being replayed, if any.
    pub pinned: Pinned,
    model: &'a Model,
    case: Case,
    options: &'a Options,
    layout: Layout,
}

impl<'a> Subject<'a> {
    /// `options` are those that [`settings`] describes.
    pub fn new(
        model: &'a Model,
        case: Case,
        objective: Option<Objective>,
        options: &'a Options,
    ) -> Result<Self> {
        let layout = match &case {
            Case::Row(row) => row.layout(model.fields(), options)?,
            Case::Picture(picture) => regions::layout(picture, options),
            Case::Text(text) => text.layout(options.choice("unit")),
        };
        let (network, pinned) = (case.network(model, objective), Pinned::default());
        Ok(Self { network, pinned, model, case, options, layout })
    }

    /// Makes an earlier run's choices its own.
    pub fn pin(&mut self, pinned: &Pinned) -> Result<()> {
        self.pinned = pinned.clone();
        let (Some([width, height]), false) = (self.plane(), pinned.segments.is_empty()) else {
            return Ok(());
        };
        let labels: Vec<usize> = pinned.segments.iter().map(|&label| label as usize).collect();
        let used: BTreeSet<usize> = labels.iter().copied().collect();
        let most = 2 * self.options.whole("regions").unwrap_or(0) + 4;
        if labels.len() != width * height
            || used.len() > most
            || !used.iter().copied().eq(0..used.len())
        {
            return Err(Error::input("Its segments do not cover this model's image."));
        }
        self.layout = regions::labelled(&labels);
        Ok(())
    }

    pub fn point(&self) -> &[f32] {
        self.case.point()
    }

    /// Floats in a cell.
    pub fn cell(&self) -> usize {
        self.point().len() / self.layout.owners.len()
    }

    /// The number of values in an explanation.
    pub fn parts(&self) -> usize {
        if self.layout.parts.is_empty() {
            self.layout.owners.len()
        } else {
            self.layout.parts.len()
        }
    }

    /// Empty where each pixel stands alone.
    pub fn named_parts(&self) -> &[Part] {
        &self.layout.parts
    }

    /// Width and height, where the cells lie in a plane.
    pub fn plane(&self) -> Option<[usize; 2]> {
        if let Case::Picture(picture) = &self.case { Some(picture.size) } else { None }
    }

    /// The parts that picture a mask: all of them, or the pixels of a `side` × `side` grid.
    pub fn overview(&self, side: usize) -> impl Iterator<Item = usize> {
        let plane = self.plane();
        let middle = move |cell: usize, size: usize| (2 * cell + 1) * size / (2 * side);
        (0..plane.map_or(self.parts(), |_| side * side)).map(move |at| match plane {
            Some([width, height]) => middle(at / side, height) * width + middle(at % side, width),
            None => at,
        })
    }

    /// The name of each cell, where they are tokens.
    pub fn tokens(&self) -> Vec<String> {
        if let Case::Text(text) = &self.case { text.token_names() } else { Vec::new() }
    }

    /// The part of each cell that has one.
    pub fn part_of_each_cell(&self) -> impl Iterator<Item = usize> {
        self.layout.owners.iter().flatten().map(|&part| part as usize)
    }

    /// Adds up values per cell into values per part.
    pub fn gather(&self, per_cell: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.parts()];
        for (owner, value) in self.layout.owners.iter().zip(per_cell) {
            if let Some(part) = owner {
                sums[*part as usize] += value;
            }
        }
        sums
    }

    /// Σ (`point` − `reference`) × `multipliers` over each part.
    pub fn credit(&self, point: &[f32], reference: &[f32], multipliers: &[f32]) -> Vec<f64> {
        let mut terms =
            point.iter().zip(reference).zip(multipliers).map(|((x, from), by)| (x - from) * by);
        match self.cell() {
            1 => self.gather(terms.map(f64::from)),
            cell => self
                .gather(std::iter::repeat_with(|| terms.by_ref().take(cell).map(f64::from).sum())),
        }
    }

    /// A gradient as one number per part.
    pub fn slopes(&self, gradient: &[f32]) -> Vec<f64> {
        let cells =
            gradient.chunks_exact(self.cell()).map(|cell| cell.iter().map(|&g| f64::from(g)));
        match &self.case {
            Case::Row(row) => {
                let live = row.live_inputs(self.model.fields());
                self.gather(cells.zip(live).map(|(cell, live)| if live { cell.sum() } else { 0.0 }))
            }
            Case::Picture(_) => self.gather(cells.map(Iterator::sum)),
            // LayerNorm makes the sum over an embedding's gradient zero, so its length is used.
            Case::Text(_) => self.gather(cells.map(|cell| cell.map(|g| g * g).sum::<f64>().sqrt())),
        }
    }

    /// What [`Self::slopes`] measures, and whether it has a sign.
    pub fn slope_measure(&self) -> Result<(String, bool)> {
        let score = self.score_name()?;
        Ok(match self.case {
            Case::Row(_) => (format!("Slope of the {score}, per unit of the encoded field"), true),
            Case::Picture(_) => (format!("Slope of the {score}, per unit of brightness"), true),
            Case::Text(_) => (format!("Size of the gradient of the {score}"), false),
        })
    }

    /// Such as "log-odds of default".
    pub fn score_name(&self) -> Result<String> {
        Ok(self.network.objective()?.describe(self.model))
    }

    /// The one reference that the setting `baseline` names.
    pub fn baseline(&self) -> Result<References> {
        self.named_baseline(self.options.choice("baseline"))
    }

    fn named_baseline(&self, name: &str) -> Result<References> {
        match &self.case {
            Case::Row(row) => row.baseline(name, self.options.whole("baseline_row")),
            Case::Picture(picture) => Ok(picture.baseline(name)),
            Case::Text(text) => text.baseline(self.model.vocabulary(), name),
        }
    }

    /// Many references: the model's own cases, or every baseline where it has none.
    pub fn background(&self) -> Result<References> {
        let own = match &self.case {
            Case::Row(row) => return row.references(),
            Case::Picture(_) => Picture::background(self.model)?,
            Case::Text(text) => text.background(self.model)?,
        };
        if !own.points.is_empty() {
            return Ok(own);
        }
        let names = settings::baselines(self.model.kind());
        let all: Vec<_> =
            names.iter().map(|(name, _)| self.named_baseline(name)).collect::<Result<_>>()?;
        let descriptions: Vec<&str> = all.iter().map(|one| &one.description[..]).collect();
        Ok(References {
            points: Rc::new(all.iter().map(|one| one.points[0].clone()).collect()),
            description: format!("each of: {}", descriptions.join("; ")),
        })
    }

    /// The natural size of a change to each float of the point.
    pub fn spread(&self) -> Result<Vec<f32>> {
        Ok(match &self.case {
            Case::Row(row) => row.background()?.spread(),
            Case::Picture(picture) => vec![1.0; picture.point.len()],
            Case::Text(text) => text.spread(),
        })
    }

    /// Names `values`, and draws them as a map where the case is an image. `errors` may be empty.
    pub fn present(&self, values: Vec<f64>, errors: Vec<f64>, explanation: &mut Explanation) {
        let mut parts = self.layout.parts.clone();
        for (at, part) in parts.iter_mut().enumerate() {
            // Adding zero turns −0 into 0.
            (part.attribution, part.error) = (values[at] + 0.0, errors.get(at).copied());
        }
        match &self.case {
            Case::Row(_) => {}
            Case::Picture(picture) => {
                let [width, height] = picture.size;
                let mut map = Map { width, height, values, errors, neutral: 0.0 };
                if !parts.is_empty() {
                    let segments: Vec<u32> = self.layout.owners.iter().flatten().copied().collect();
                    map.values = segments.iter().map(|&part| map.values[part as usize]).collect();
                    (map.errors, explanation.segments) = (Vec::new(), segments);
                }
                explanation.map = Some(map);
            }
            Case::Text(text) => {
                explanation.cut = text.cut;
                explanation.notes.extend(text.cut_note());
            }
        }
        explanation.parts = parts;
    }

    /// `values` added up by phrase, where the parts are smaller than phrases.
    pub fn phrases(&self, values: &[f64]) -> Vec<Part> {
        let Case::Text(text) = &self.case else { return Vec::new() };
        let mut phrases = text.layout("phrase").parts;
        for (part, value) in self.layout.parts.iter().zip(values) {
            let holds = |phrase: &&mut Part| {
                phrase
                    .span
                    .zip(part.span)
                    .is_some_and(|([from, to], [at, _])| (from..to).contains(&at))
            };
            phrases.iter_mut().filter(holds).for_each(|phrase| phrase.attribution += value);
        }
        phrases
    }
}

//! The cases around a case, as LIME draws, describes and weighs them.

use rand::seq::index;
use rand::{Rng, RngCore};

use super::{Case, Game, Row, Subject};
use crate::Result;
use crate::schema::{Field, FieldKind, format_amount};
use crate::stats::{mean, quantile, sorted, standard_deviation};
use crate::table::shown_value;

/// For each player: None where it shows the case, else the reference that it shows.
pub type Neighbour = Vec<Option<usize>>;

/// A player as the surrogate sees it.
struct Term {
    name: String,
    own: f64,
    /// Its value under each reference.
    others: Vec<f64>,
}

pub struct Neighbourhood<'a> {
    pub game: Game<'a>,
    terms: Vec<Term>,
}

impl<'a> Subject<'a> {
    pub fn neighbourhood(&'a self) -> Result<Neighbourhood<'a>> {
        let game = if let Case::Text(_) = self.case { self.deletion_game() } else { self.game()? };
        let term = |&part: &usize| match &self.case {
            Case::Row(row) => {
                field_term(row, &self.model.fields()[part], part, self.options.choice("discretise"))
            }
            _ => {
                Ok(Term { name: self.layout.parts[part].name.clone(), own: 1.0, others: vec![0.0] })
            }
        };
        Ok(Neighbourhood { terms: game.players.iter().map(term).collect::<Result<_>>()?, game })
    }
}

/// The lime library's, for a table.
pub fn usual_kernel_width(fields: usize) -> f64 {
    0.75 * (fields as f64).sqrt()
}

/// Whether a value is in the case's own bin or category; without bins, the standardised value.
fn field_term(row: &Row, field: &Field, at: usize, discretise: &str) -> Result<Term> {
    let (own, column) = (row.raw[at], row.background()?.raw.column(at));
    let is_amount = |raw: f64| !raw.is_nan() && field.special_code(raw).is_none();
    let mut present = sorted(&column);
    present.retain(|&raw| is_amount(raw));
    let matching = |name: String, holds: &dyn Fn(f64) -> bool| Term {
        name,
        own: 1.0,
        others: column.iter().map(|&value| f64::from(holds(value))).collect(),
    };
    let label = &field.label;
    if field.kind == FieldKind::Category || !is_amount(own) || present.first() == present.last() {
        let name = format!("{label}: {}", field.display(&shown_value(field, own)));
        return Ok(matching(name, &|value| value == own || value.is_nan() && own.is_nan()));
    }
    let bins = match discretise {
        "quartile" => 4,
        "decile" => 10,
        _ => {
            let (centre, spread) = (mean(&present), standard_deviation(&present));
            let standard =
                |value: f64| if is_amount(value) { (value - centre) / spread } else { 0.0 };
            let others = column.iter().map(|&value| standard(value)).collect();
            return Ok(Term {
                name: format!("{label}, per standard deviation"),
                own: standard(own),
                others,
            });
        }
    };
    // An edge at either end would make a bin that no sample can fall in, or one that holds all.
    let edges = (1..bins).map(|edge| quantile(&present, f64::from(edge) / f64::from(bins)));
    let top = present[present.len() - 1];
    let mut edges: Vec<f64> = edges.filter(|&edge| edge < top).collect();
    if edges.is_empty() {
        edges.extend(present.iter().rfind(|&&value| value < top));
    }
    let (low, high) =
        (edges.iter().rfind(|&&edge| edge < own), edges.iter().find(|&&edge| edge >= own));
    let amount = |edge: &f64| format_amount(field.unit.as_deref(), *edge, 4);
    let bounds = [
        low.map(|edge| format!("over {}", amount(edge))),
        high.map(|edge| format!("up to {}", amount(edge))),
    ];
    let name = format!("{label}: {}", bounds.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let inside =
        |value| low.is_none_or(|&low| value > low) && high.is_none_or(|&high| value <= high);
    Ok(matching(name, &|value| is_amount(value) && inside(value)))
}

impl Neighbourhood<'_> {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.terms.iter().map(|term| &term.name)
    }

    /// The case itself.
    pub fn centre(&self) -> Neighbour {
        vec![None; self.terms.len()]
    }

    pub fn draw(&self, random: &mut impl RngCore) -> Neighbour {
        let players = self.terms.len() as u32;
        match self.game.subject.case {
            Case::Row(_) => {
                let rows = self.game.depth() as u32;
                (0..players).map(|_| Some(random.random_range(0..rows) as usize)).collect()
            }
            Case::Picture(_) => {
                (0..players).map(|_| random.random::<bool>().then_some(0)).collect()
            }
            Case::Text(_) => {
                let (mut neighbour, deleted) = (self.centre(), random.random_range(1..=players));
                let chosen = index::sample(random, players as usize, deleted as usize);
                chosen.iter().for_each(|player| neighbour[player] = Some(0));
                neighbour
            }
        }
    }

    pub fn terms(&self, neighbour: &Neighbour) -> Vec<f64> {
        let value =
            |(term, pick): (&Term, &Option<usize>)| pick.map_or(term.own, |at| term.others[at]);
        self.terms.iter().zip(neighbour).map(value).collect()
    }

    /// The lime library's distance from the case, and its default kernel width for that.
    pub fn distance_and_width(&self, terms: &[f64]) -> (f64, f64) {
        let cosine = || 1.0 - mean(terms).sqrt();
        match self.game.subject.case {
            Case::Row(_) => {
                let squares =
                    self.terms.iter().zip(terms).map(|(term, value)| (value - term.own).powi(2));
                (squares.sum::<f64>().sqrt(), usual_kernel_width(self.game.subject.parts()))
            }
            Case::Picture(_) => (cosine(), 0.25),
            Case::Text(_) => (100.0 * cosine(), 25.0),
        }
    }

    pub async fn scores(&self, neighbours: &[Neighbour]) -> Result<Vec<f64>> {
        if self.game.depth() > 1 {
            let write = |at: usize, out: &mut Vec<f32>| {
                self.game.write(|player| neighbours[at][player], out)
            };
            return self.game.subject.network.scores(neighbours.len(), write).await;
        }
        let kept = |neighbour: &Neighbour| neighbour.iter().map(Option::is_none).collect();
        self.game.scores(&neighbours.iter().map(kept).collect::<Vec<_>>()).await
    }
}

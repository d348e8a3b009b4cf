//! An ONNX tensor while it is lowered, for a batch of one: each item says where it will come from.
//! Operators that only move items about therefore cost nothing, and fold constants for free.

use std::rc::Rc;

use super::columns::Reading;
use crate::graph::NodeId;
use crate::{Error, Result};

/// The most items in a value that is not a stored weight.
const MAX_ITEMS: usize = 1 << 24;
const MAX_RANK: usize = 8;

#[derive(Clone)]
pub enum Item {
    Number(f64),
    Text(Rc<String>),
    /// A node of the graph, and a place in its value.
    Cell(u32, u32),
    Reading(Rc<Reading>),
}

impl Item {
    pub fn text(text: &str) -> Self {
        Self::Text(Rc::new(text.into()))
    }

    /// NaN for anything but a number.
    pub fn number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { f64::NAN }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Text(_))
    }

    /// The same for equal constants, and for NaN.
    pub fn key(&self) -> String {
        if let Self::Text(text) = self {
            text.to_string()
        } else {
            (self.number() + 0.0).to_string()
        }
    }
}

#[derive(Clone)]
pub enum Items {
    Weights(Rc<Vec<f32>>),
    Cells(NodeId, Rc<[u32]>),
    Mixed(Rc<[Item]>),
}

#[derive(Clone)]
pub struct Value {
    pub shape: Vec<usize>,
    pub items: Items,
    /// Whether its type is an integer or a boolean.
    pub whole: bool,
}

pub fn misfit() -> Error {
    Error::model("its inputs and attributes do not fit together. Export the model again.")
}

pub fn need(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(misfit()) }
}

pub fn size(shape: &[usize]) -> Result<usize> {
    // An empty axis must not hide a huge one.
    let bound = shape.iter().try_fold(1_usize, |size, &dim| size.checked_mul(dim.max(1)));
    if shape.len() <= MAX_RANK && bound.is_some_and(|bound| bound <= MAX_ITEMS) {
        Ok(shape.iter().product())
    } else {
        Err(Error::too_large("it makes over 16 million values for one case, which is the limit."))
    }
}

/// An index that may count from the end.
pub fn place(index: i64, length: usize) -> Result<usize> {
    let from_start = if index < 0 { index + length as i64 } else { index };
    usize::try_from(from_start).ok().filter(|&at| at < length).ok_or_else(misfit)
}

pub fn broadcast_shape(values: &[&Value]) -> Result<Vec<usize>> {
    let mut shape = vec![1; values.iter().map(|value| value.shape.len()).max().unwrap_or(0)];
    for value in values {
        for (own, &other) in shape.iter_mut().rev().zip(value.shape.iter().rev()) {
            need(*own == other || *own == 1 || other == 1)?;
            *own = if other == 1 { *own } else { other };
        }
    }
    Ok(shape)
}

impl Value {
    pub fn new(shape: &[usize], items: Vec<Item>, whole: bool) -> Self {
        let cells = |node: u32| {
            let place = |item: &Item| match *item {
                Item::Cell(of, place) if of == node => Some(place),
                _ => None,
            };
            Some(Items::Cells(node as usize, items.iter().map(place).collect::<Option<_>>()?))
        };
        let cells = if let Some(&Item::Cell(node, _)) = items.first() { cells(node) } else { None };
        Self {
            shape: shape.into(),
            items: cells.unwrap_or_else(|| Items::Mixed(items.into())),
            whole,
        }
    }

    pub fn list(numbers: impl IntoIterator<Item = f64>, whole: bool) -> Self {
        let items: Vec<Item> = numbers.into_iter().map(Item::Number).collect();
        Self::new(&[items.len()], items, whole)
    }

    pub fn scalar(number: f64) -> Self {
        Self::new(&[], vec![Item::Number(number)], false)
    }

    /// All of a node's value, in order.
    pub fn of_node(node: NodeId, shape: &[usize]) -> Self {
        let places = (0..shape.iter().product::<usize>() as u32).collect();
        Self { shape: shape.into(), items: Items::Cells(node, places), whole: false }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn item(&self, at: usize) -> Item {
        match &self.items {
            Items::Weights(weights) => Item::Number(weights[at].into()),
            Items::Cells(node, places) => Item::Cell(*node as u32, places[at]),
            Items::Mixed(items) => items[at].clone(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Item> {
        (0..self.len()).map(|at| self.item(at))
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.items, Items::Weights(_)) || self.iter().all(|item| item.is_constant())
    }

    fn numbers(&self) -> Result<impl Iterator<Item = f64>> {
        self.is_constant().then(|| self.iter().map(|item| item.number())).ok_or_else(|| {
            Error::unsupported("its weights or sizes depend on the case, as in a transformer.")
        })
    }

    pub fn floats(&self) -> Result<Rc<Vec<f32>>> {
        match &self.items {
            Items::Weights(weights) => Ok(weights.clone()),
            _ => Ok(Rc::new(self.numbers()?.map(|number| number as f32).collect())),
        }
    }

    /// Held within ±2⁴⁰, so that sums of them cannot overflow.
    pub fn ints(&self) -> Result<Vec<i64>> {
        Ok(self.numbers()?.map(|number| (number as i64).clamp(-1 << 40, 1 << 40)).collect())
    }

    pub fn axis(&self, axis: i64) -> Result<usize> {
        place(axis, self.shape.len())
    }

    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        need(size(shape)? == self.len())?;
        Ok(Self { shape: shape.into(), ..self.clone() })
    }

    /// As rows of its last axis.
    pub fn rows(&self) -> Result<Self> {
        let (&width, leading) = self.shape.split_last().ok_or_else(misfit)?;
        self.reshaped(&[leading.iter().product(), width])
    }

    pub fn stride(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    /// For each new axis, how far into this value each of its steps leads.
    fn arranged(&self, axes: &[Vec<usize>]) -> Result<Self> {
        let shape: Vec<usize> = axes.iter().map(Vec::len).collect();
        size(&shape)?;
        let mut picks = vec![0];
        for steps in axes {
            picks =
                picks.iter().flat_map(|start| steps.iter().map(move |step| start + step)).collect();
        }
        let picks = picks.into_iter();
        let items = match &self.items {
            Items::Weights(all) => Items::Weights(Rc::new(picks.map(|at| all[at]).collect())),
            Items::Cells(node, all) => Items::Cells(*node, picks.map(|at| all[at]).collect()),
            Items::Mixed(all) => {
                Self::new(&shape, picks.map(|at| all[at].clone()).collect(), false).items
            }
        };
        Ok(Self { shape, items, whole: self.whole })
    }

    fn steps(&self, axis: usize, indices: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let stride = self.stride(axis);
        indices.into_iter().map(|index| index * stride).collect()
    }

    fn every_step(&self, axis: usize) -> Vec<usize> {
        self.steps(axis, 0..self.shape[axis])
    }

    pub fn transposed(&self, order: &[usize]) -> Result<Self> {
        need(
            order.len() == self.shape.len() && (0..order.len()).all(|axis| order.contains(&axis)),
        )?;
        self.arranged(&order.iter().map(|&axis| self.every_step(axis)).collect::<Vec<_>>())
    }

    /// `indices` must lie within the axis.
    pub fn taken(&self, axis: usize, indices: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut axes: Vec<_> = (0..self.shape.len()).map(|axis| self.every_step(axis)).collect();
        axes[axis] = self.steps(axis, indices);
        self.arranged(&axes)
    }

    pub fn expanded(&self, shape: &[usize]) -> Result<Self> {
        if self.shape == shape {
            return Ok(self.clone());
        }
        size(shape)?;
        let extra = shape.len().checked_sub(self.shape.len()).ok_or_else(misfit)?;
        let steps = |(axis, &length): (usize, &usize)| match axis.checked_sub(extra) {
            Some(own) if self.shape[own] == length => Ok(self.every_step(own)),
            Some(own) if self.shape[own] != 1 => Err(misfit()),
            _ => Ok(vec![0; length]),
        };
        self.arranged(&shape.iter().enumerate().map(steps).collect::<Result<Vec<_>>>()?)
    }

    pub fn joined(parts: &[Self], axis: usize) -> Result<Self> {
        let mut shape = parts.first().ok_or_else(misfit)?.shape.clone();
        let fits = |part: &Self| {
            part.shape.len() == shape.len()
                && (0..shape.len()).all(|at| at == axis || part.shape[at] == shape[at])
        };
        need(parts.iter().all(fits))?;
        shape[axis] = parts.iter().fold(0, |sum, part| part.shape[axis].saturating_add(sum));
        let mut items = Vec::with_capacity(size(&shape)?);
        for outer in 0..shape[..axis].iter().product() {
            for part in parts {
                let run = part.shape[axis] * part.stride(axis);
                items.extend((outer * run..(outer + 1) * run).map(|at| part.item(at)));
            }
        }
        Ok(Self::new(&shape, items, parts[0].whole))
    }

    pub fn padded(&self, axis: usize, [before, after]: [usize; 2], fill: f64) -> Result<Self> {
        if before + after == 0 {
            return Ok(self.clone());
        }
        let margin = |length| {
            let mut shape = self.shape.clone();
            shape[axis] = length;
            Self { whole: self.whole, ..Self::scalar(fill) }.expanded(&shape)
        };
        Self::joined(&[margin(before)?, self.clone(), margin(after)?], axis)
    }
}

//! Turning values into nodes of the layer graph, copying only where an operator needs a new order.

use std::collections::HashSet;

use super::columns::{Column, Form, Reading};
use super::value::{Item, Items, Value, broadcast_shape, need, size};
use crate::graph::layer::{Choose, Function, Gather, Pair, Sparse};
use crate::graph::{Graph, INPUT, Linear, NodeId, Op};
use crate::kernel::Packed;
use crate::{Error, Result};

pub struct Builder {
    pub graph: Graph,
    pub columns: Vec<Column>,
    /// Nodes that read the encoded fields. They get their weights once the fields are known.
    pub readers: Vec<(NodeId, Vec<Item>)>,
    /// Nodes that are images with their channels last.
    pub maps: HashSet<NodeId>,
    /// Logarithms of a softmax, and the logits under each.
    pub log_softmaxes: Vec<(NodeId, Value)>,
    /// The batch size that the file fixes, or 0.
    pub batch: usize,
    /// Items that may still be made, so that a small file cannot ask for unbounded work.
    pub allowance: usize,
}

impl Builder {
    pub fn spend(&mut self, items: usize) -> Result<()> {
        self.allowance = self.allowance.checked_sub(items).ok_or_else(|| {
            Error::too_large("the graph makes more values for one case than Rushlight can hold.")
        })?;
        Ok(())
    }

    pub fn push(&mut self, op: Op, inputs: &[NodeId]) -> Result<NodeId> {
        let node = self.graph.push("", op, inputs).map_err(|_| super::value::misfit())?;
        let count = size(&self.graph.nodes[node].shape)?;
        need(count > 0)?;
        self.spend(count).map(|()| node)
    }

    pub fn value(&self, node: NodeId) -> Value {
        Value::of_node(node, &self.graph.nodes[node].shape)
    }

    /// The node that `value` is all of, in order.
    pub fn whole_node(&self, value: &Value) -> Option<NodeId> {
        let Items::Cells(node, places) = &value.items else { return None };
        let size: usize = self.graph.nodes[*node].shape.iter().product();
        places.iter().copied().eq(0..size as u32).then_some(*node)
    }

    /// A node that holds `value` in order, with `shape` for each case.
    pub fn node(&mut self, value: &Value, shape: &[usize]) -> Result<NodeId> {
        need(size(shape)? == value.len())?;
        if let Some(node) =
            self.whole_node(value).filter(|&it| self.graph.nodes[it].shape[1..] == *shape)
        {
            return Ok(node);
        }
        let readings: Vec<Item> = value.iter().filter(|item| item.reading().is_some()).collect();
        let mut inputs = Vec::new();
        if !readings.is_empty() {
            let (count, alone) = (readings.len(), readings.len() == value.len());
            let levels = readings
                .iter()
                .flat_map(Item::reading)
                .map(|it| self.columns[it.column].levels.len());
            self.spend(levels.fold(0, usize::saturating_add))?;
            let pending =
                Sparse::new(if alone { shape } else { std::slice::from_ref(&count) }, Vec::new());
            inputs.push(self.push(Op::custom(pending), &[INPUT])?);
            self.readers.push((inputs[0], readings));
            if alone {
                return Ok(inputs[0]);
            }
        }
        let (mut gather, mut read) = (Gather::new(shape), 0..);
        for item in value.iter() {
            match item {
                Item::Cell(node, place) => {
                    let known = inputs.iter().rposition(|&input| input == node as usize);
                    gather.copy(known.unwrap_or(inputs.len()), place);
                    inputs.extend(known.is_none().then_some(node as usize));
                }
                Item::Reading(_) => gather.copy(0, read.next().unwrap_or(0)),
                constant => gather.constant(constant.number() as f32),
            }
        }
        inputs.extend(inputs.is_empty().then_some(INPUT));
        self.push(Op::custom(gather), &inputs)
    }

    /// A node that holds each of `value`'s items once, and where in it each is. Work that goes
    /// item by item is done in that order, so images keep their channels last.
    fn frame(&mut self, value: &Value) -> Result<(NodeId, Value)> {
        if let Items::Cells(node, places) = &value.items {
            let mut seen = vec![false; self.graph.nodes[*node].shape.iter().product()];
            if places.len() == seen.len()
                && places.iter().all(|&at| !std::mem::replace(&mut seen[at as usize], true))
            {
                return Ok((*node, value.clone()));
            }
        }
        if let (&[1, a, b, c], Some(Item::Cell(source, first))) =
            (&value.shape[..], value.iter().next())
            && self.maps.contains(&(source as usize))
            && let [_, height, width, channels] = self.graph.nodes[source as usize].shape[..]
            && c > 1
        {
            // Joined feature maps: the second item is the next pixel where channels come first.
            let next_pixel = (source, first + channels as u32);
            let channels_first =
                matches!(value.item(1), Item::Cell(of, at) if (of, at) == next_pixel);
            let [to, back] =
                if channels_first { [[0, 2, 3, 1], [0, 3, 1, 2]] } else { [[0, 1, 2, 3]; 2] };
            if [height, width] == if channels_first { [b, c] } else { [a, b] } {
                let image = value.transposed(&to)?;
                let node = self.node(&image, &image.shape[1..])?;
                self.maps.insert(node);
                return Ok((node, self.value(node).transposed(&back)?));
            }
        }
        let shape = match &value.shape[..] {
            [1, rest @ ..] if !rest.is_empty() => rest.to_vec(),
            _ => vec![value.len()],
        };
        let node = self.node(value, &shape)?;
        Ok((node, Value::of_node(node, &value.shape)))
    }

    /// `other`, in the order of the node that frames `framed`.
    fn aligned(framed: &Value, other: &Value) -> Result<Value> {
        let (Items::Cells(_, places), other) = (&framed.items, other.expanded(&framed.shape)?)
        else {
            unreachable!("a frame is cells of one node")
        };
        let mut order = vec![0; places.len()];
        places.iter().enumerate().for_each(|(at, &place)| order[place as usize] = at);
        other.reshaped(&[order.len()])?.taken(0, order)
    }

    /// `op` item by item, on `first` and on `others` broadcast to its shape.
    pub fn each(&mut self, op: Op, first: &Value, others: &[&Value]) -> Result<Value> {
        let (node, framed) = self.frame(first)?;
        let (shape, mut inputs) = (self.graph.nodes[node].shape[1..].to_vec(), vec![node]);
        for other in others {
            inputs.push(self.node(&Self::aligned(&framed, other)?, &shape)?);
        }
        let result = self.push(op, &inputs)?;
        if self.maps.contains(&node) {
            self.maps.insert(result);
        }
        let Items::Cells(_, places) = framed.items else { unreachable!("a frame is cells") };
        Ok(Value { shape: framed.shape, items: Items::Cells(result, places), whole: false })
    }

    /// `value` × `scale` + `shift`, for constants that broadcast to its shape.
    pub fn affine(&mut self, value: &Value, scale: &Value, shift: &Value) -> Result<Value> {
        let (node, framed) = self.frame(value)?;
        let width = self.graph.nodes[node].shape.last().copied().unwrap_or(1);
        let [scales, shifts] = [scale, shift].map(|constant| match constant.len() {
            1 => Ok(vec![constant.floats()?[0]; width]),
            _ => Self::aligned(&framed, constant)?.floats().map(|floats| floats.to_vec()),
        });
        let (scales, shifts) = (scales?, shifts?);
        if scales.iter().all(|&scale| scale == 1.0) && shifts.iter().all(|&shift| shift == 0.0) {
            return Ok(framed);
        }
        if [&scales, &shifts].iter().all(|all| all.chunks(width).all(|row| *row == all[..width])) {
            let op = Op::Affine { scale: scales[..width].into(), shift: shifts[..width].into() };
            return self.each(op, &framed, &[]);
        }
        let scaled = self.each(Op::custom(Pair::Multiply), &framed, &[scale])?;
        self.each(Op::Add, &scaled, &[shift])
    }

    /// `function` of constants and of readings, with no layer. None where it needs one. `form`
    /// says what it makes of a value that is present, if that is simple enough.
    pub fn fold(
        &mut self,
        values: &[&Value],
        form: impl Fn(&[Item]) -> Option<Form>,
        function: impl Fn(&[Item]) -> Item + Clone + 'static,
    ) -> Result<Option<Value>> {
        if values.iter().any(|value| matches!(value.items, Items::Cells(..))) {
            return Ok(None);
        }
        let shape = broadcast_shape(values)?;
        self.spend(size(&shape)?)?;
        let all = values.iter().map(|value| value.expanded(&shape)).collect::<Result<Vec<_>>>()?;
        let mut results = Vec::new();
        for at in 0..size(&shape)? {
            let items: Vec<Item> = all.iter().map(|value| value.item(at)).collect();
            let mut columns = items.iter().flat_map(Item::reading).map(|reading| reading.column);
            let first = columns.next();
            let has = |form| items.iter().any(|item| item.form() == form);
            if has(None) || columns.any(|column| Some(column) != first) {
                return Ok(None);
            }
            let simple =
                if has(Some(Form::Coded)) || first.is_some_and(|at| self.columns[at].is_text) {
                    Some(Form::Coded)
                } else if items.iter().all(|item| item.form() == Some(Form::Flat)) {
                    Some(Form::Flat)
                } else {
                    form(&items)
                };
            let Some(simple) = simple else { return Ok(None) };
            results.push(Reading::combine(&items, simple, function.clone())?);
        }
        Ok(Some(Value::new(&shape, results, values[0].whole)))
    }

    pub fn function(&mut self, value: &Value, function: Function) -> Result<Value> {
        if value.is_constant() {
            let results = value.iter().map(|item| Item::Number(function.at(item.number())));
            return Ok(Value::new(&value.shape, results.collect(), value.whole));
        }
        self.each(Op::custom(function), value, &[])
    }

    /// `pair` of the two, or their sum without one.
    pub fn pair(&mut self, pair: Option<Pair>, a: &Value, b: &Value) -> Result<Value> {
        let whole = a.whole && b.whole;
        let compute = move |items: &[Item]| {
            let (a, b) = (items[0].number(), items[1].number());
            let result = pair.map_or(a + b, |pair| pair.at(a, b));
            Item::Number(if whole { result.trunc() } else { (result as f32).into() })
        };
        let offset = |items: &[Item]| match (items[0].form()?, &items[1]) {
            (Form::Shifted(by), Item::Number(more)) if whole && pair.is_none() => {
                Some(Form::Shifted(by + more))
            }
            (Form::Truncated(by), Item::Number(more)) if whole && pair.is_none() => {
                Some(Form::Truncated(by + more))
            }
            _ => None,
        };
        if let Some(folded) = self.fold(&[a, b], offset, compute)? {
            return Ok(folded);
        }
        let shape = broadcast_shape(&[a, b])?;
        let commutes = matches!(pair, None | Some(Pair::Multiply));
        let (a, b) = if commutes && (a.is_constant() || (a.len() < b.len() && !b.is_constant())) {
            (b, a)
        } else {
            (a, b)
        };
        let [zero, one, minus] = [0.0, 1.0, -1.0].map(Value::scalar);
        let result = match pair {
            None if b.is_constant() => self.affine(&a.expanded(&shape)?, &one, b),
            Some(Pair::Multiply) if b.is_constant() => self.affine(&a.expanded(&shape)?, b, &zero),
            Some(Pair::Subtract) if a.is_constant() => self.affine(&b.expanded(&shape)?, &minus, a),
            Some(Pair::Subtract) if b.is_constant() => {
                let negated = self.pair(Some(Pair::Multiply), b, &minus)?;
                self.affine(&a.expanded(&shape)?, &one, &negated)
            }
            Some(Pair::Divide) if b.iter().all(|item| item.number() == 1.0) => a.expanded(&shape),
            _ => self.each(pair.map_or(Op::Add, Op::custom), &a.expanded(&shape)?, &[b]),
        }?;
        let truncates = whole && matches!(pair, Some(Pair::Divide));
        let result =
            if truncates { self.function(&result, Function::stepped(f64::trunc))? } else { result };
        Ok(Value { whole, ..result })
    }

    pub fn choose(&mut self, test: &Value, then: &Value, otherwise: &Value) -> Result<Value> {
        let branch = |test: &Item| if test.number() != 0.0 { 1 } else { 2 };
        let form = |items: &[Item]| {
            (items[0].form()? == Form::Flat)
                .then(|| items[branch(&items[0].given(&Item::Number(0.0)))].form())?
        };
        let all = [test, then, otherwise];
        let chosen = match self.fold(&all, form, move |items| items[branch(&items[0])].clone())? {
            Some(folded) => folded,
            None => self.each(
                Op::custom(Choose),
                &test.expanded(&broadcast_shape(&all)?)?,
                &[then, otherwise],
            )?,
        };
        Ok(Value { whole: then.whole, ..chosen })
    }

    /// A matrix product on the last axis. `weight` takes an input and an output.
    pub fn dense(
        &mut self,
        value: &Value,
        bias: Vec<f32>,
        weight: impl Fn(usize, usize) -> f32,
    ) -> Result<Value> {
        let [rows, depth] = value.rows()?.shape[..] else { unreachable!("rows have two axes") };
        let (width, mut shape) = (bias.len(), value.shape.clone());
        let input = self.node(value, &[rows, depth][usize::from(rows == 1)..])?;
        self.spend(depth.saturating_mul(width))?;
        let node =
            self.push(Op::Dense(Linear::new(Packed::new(depth, width, weight), bias)), &[input])?;
        shape.splice(shape.len() - 1.., [width]);
        Ok(Value::of_node(node, &shape))
    }

    /// `op` along the last axis.
    pub fn along_rows(&mut self, op: Op, value: &Value) -> Result<Value> {
        let shape = value.rows()?.shape;
        let input = self.node(value, &shape[usize::from(shape[0] == 1)..])?;
        Ok(Value::of_node(self.push(op, &[input])?, &value.shape))
    }
}

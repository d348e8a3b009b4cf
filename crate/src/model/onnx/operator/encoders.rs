//! Scalers, imputers, encoders of categories and embeddings.

use std::collections::HashMap;
use std::rc::Rc;

use super::super::builder::Builder;
use super::super::columns::Form;
use super::super::proto;
use super::super::value::{Item, Value, misfit, need};
use super::{Call, Operator, movement, numbers};
use crate::Result;
use crate::graph::layer::{Function, Pair};

pub fn find(op: &str) -> Option<Operator> {
    Some(match op {
        "ZipMap" => |_, call| call.input(0).cloned(),
        // Two roundings, as in the runtime: a tree that follows may split exactly on a value.
        "Scaler" => |b, call| {
            let value = Value { whole: false, ..call.input(0)?.clone() };
            let centred = b.pair(Some(Pair::Subtract), &value, &call.required("offset")?)?;
            b.pair(Some(Pair::Multiply), &centred, &call.required("scale")?)
        },
        "Binarizer" => |b, call| {
            b.pair(
                Some(Pair::Test(|a, b| a > b)),
                call.input(0)?,
                &Value::scalar(call.node.float("threshold", 0.0)),
            )
        },
        "ArrayFeatureExtractor" => |b, call| {
            let (table, indices) = (call.input(0)?.rows()?, call.input(1)?);
            movement::gather(b, &table, 1, &indices.reshaped(&[indices.len()])?)
        },
        "FeatureVectorizer" => |_, call| {
            let parts = call.inputs.iter().flatten().map(|part| part.reshaped(&[1, part.len()]));
            Ok(Value { whole: false, ..Value::joined(&parts.collect::<Result<Vec<_>>>()?, 1)? })
        },
        "Imputer" => impute,
        "OneHotEncoder" => |b, call| {
            let (mut value, levels) = (call.input(0)?.clone(), call.required("cats_")?);
            if levels.whole {
                value = numbers::cast(b, &value, proto::INT64)?;
            }
            mention(b, &value, &levels)?;
            let each = value.reshaped(&[&value.shape[..], &[1]].concat())?;
            Ok(Value { whole: false, ..same(b, &each, &levels, Some(Form::Coded))? })
        },
        "LabelEncoder" => label,
        _ => return None,
    })
}

/// Notes `keys` as levels of the columns that `value` reads.
fn mention(builder: &mut Builder, value: &Value, keys: &Value) -> Result<()> {
    for item in value.iter() {
        if let Some(reading) = item.reading() {
            builder.spend(keys.len())?;
            keys.iter().for_each(|key| builder.columns[reading.column].mention(reading, &key));
        }
    }
    Ok(())
}

fn same(builder: &mut Builder, a: &Value, b: &Value, form: Option<Form>) -> Result<Value> {
    let compare = |items: &[Item]| match items {
        [Item::Text(a), Item::Text(b)] => Item::Number((a == b).into()),
        _ => Item::Number((items[0].number() == items[1].number()).into()),
    };
    let result = match builder.fold(&[a, b], |_| form, compare)? {
        Some(folded) => folded,
        None => builder.pair(Some(Pair::Test(|a, b| a == b)), a, b)?,
    };
    Ok(Value { whole: true, ..result })
}

pub fn equal(builder: &mut Builder, a: &Value, b: &Value) -> Result<Value> {
    for (value, keys) in [(a, b), (b, a)] {
        if keys.iter().all(|key| matches!(key, Item::Text(_))) {
            mention(builder, value, keys)?;
        }
    }
    same(builder, a, b, None)
}

pub fn is_missing(builder: &mut Builder, value: &Value) -> Result<Value> {
    mention(builder, value, &Value::scalar(f64::NAN))?;
    let test = |items: &[Item]| Item::Number(items[0].number().is_nan().into());
    let result = match builder.fold(&[value], |_| Some(Form::Flat), test)? {
        Some(folded) => folded,
        None => builder.function(value, Function::stepped(|x| x.is_nan().into()))?,
    };
    Ok(Value { whole: true, ..result })
}

fn impute(builder: &mut Builder, call: &Call) -> Result<Value> {
    let (value, fills) = (call.input(0)?, call.required("imputed_value_")?);
    let marker = match fills.whole {
        true => call.node.int("replaced_value_int64", 0) as f64,
        false => call.node.float("replaced_value_float", 0.0),
    };
    let missing = if marker.is_nan() {
        is_missing(builder, value)?
    } else {
        same(builder, value, &Value::scalar(marker), None)?
    };
    for (item, fill) in value.iter().zip(fills.expanded(&value.shape)?.iter()) {
        if let Some(reading) =
            item.reading().filter(|_| marker.is_nan() && fill.number().is_finite())
        {
            builder.columns[reading.column].fill = fill.number();
        }
    }
    builder.choose(&missing, &fills, value)
}

fn label(builder: &mut Builder, call: &Call) -> Result<Value> {
    let (keys, values) = match call.attribute("classes_strings")? {
        Some(keys) => (keys.clone(), Value::list((0..keys.len()).map(|at| at as f64), true)),
        None => (call.required("keys_")?, call.required("values_")?),
    };
    need(keys.len() == values.len())?;
    let (name, usual) = match values.iter().next().ok_or_else(misfit)? {
        Item::Text(_) => ("default_string", Item::text("_Unused")),
        _ if values.whole => ("default_int64", Item::Number(-1.0)),
        _ => ("default_float", Item::Number(0.0)),
    };
    let default = call.attribute("default_tensor")?.or(call.attribute(name)?);
    let default = default.and_then(|default| default.iter().next()).unwrap_or(usual);
    mention(builder, call.input(0)?, &keys)?;
    let table: Rc<HashMap<String, Item>> =
        Rc::new(keys.iter().map(|key| key.key()).zip(values.iter()).collect());
    let look_up = move |items: &[Item]| table.get(&items[0].key()).unwrap_or(&default).clone();
    let coded = builder.fold(&[call.input(0)?], |_| Some(Form::Coded), look_up)?;
    Ok(Value {
        whole: values.whole,
        ..coded.ok_or_else(|| super::variant("labels for a computed value"))?
    })
}

/// The rows of a constant `table` that `indices` name, one after another.
pub fn embed(builder: &mut Builder, table: &Value, rows: usize, indices: &Value) -> Result<Value> {
    let floats = table.floats()?;
    need(!floats.is_empty())?;
    let width = floats.len() / rows;
    mention(builder, indices, &Value::list((0..rows).map(|row| row as f64), true))?;
    let entry = move |floats: &[f32], at: f64| {
        floats.get(at as usize).filter(|_| at >= 0.0).map_or(f64::NAN, |&it| it.into())
    };
    let (each, within) =
        (indices.reshaped(&[indices.len(), 1])?, Value::list((0..width).map(|at| at as f64), true));
    let shared = floats.clone();
    let look_up = move |items: &[Item]| {
        Item::Number(entry(&shared, items[0].number() * width as f64 + items[1].number()))
    };
    let found = match builder.fold(&[&each, &within], |_| Some(Form::Coded), look_up)? {
        Some(folded) => folded,
        None => {
            let starts = builder.pair(Some(Pair::Multiply), &each, &Value::scalar(width as f64))?;
            let (places, floats) = (builder.pair(None, &starts, &within)?, floats.to_vec());
            builder.spend(floats.len())?;
            builder.function(&places, Function::stepped(move |at| entry(&floats, at)))?
        }
    };
    Ok(Value { whole: table.whole, ..found })
}

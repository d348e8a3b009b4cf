//! The tensors that a file stores, inside itself or beside it.

use std::collections::BTreeMap;
use std::rc::Rc;

use candle_core::{DType, Device, Tensor};

use super::proto::{self, Attribute};
use super::value::{Item, Items, Value, misfit, need};
use crate::{Error, Result};

/// Files of external data, by name.
pub type External = BTreeMap<String, Vec<u8>>;

fn bytes<'a>(tensor: &'a proto::Tensor, external: &'a External) -> Result<&'a [u8]> {
    let Some(name) = tensor.external("location") else { return Ok(&tensor.raw) };
    let file = external.get(name).ok_or_else(|| super::missing_weights(name))?;
    let number = |key, default| tensor.external(key).map_or(Some(default), |it| it.parse().ok());
    let stretch = || {
        let rest = file.get(number("offset", 0)?..)?;
        rest.get(..number("length", rest.len())?)
    };
    stretch().ok_or_else(|| Error::model(format!("{name} is cut short. Copy it again.")))
}

fn decoded<const N: usize, T>(raw: &[u8], from: fn([u8; N]) -> T) -> impl Iterator<Item = T> {
    raw.as_chunks().0.iter().map(move |bytes| from(*bytes))
}

pub fn read(tensor: &proto::Tensor, external: &External) -> Result<Value> {
    let raw = bytes(tensor, external)?;
    let small = tensor.small_ints.iter().copied();
    let weights = |floats: Vec<f32>| (floats.len(), Items::Weights(Rc::new(floats)));
    let mixed = |items: Vec<Item>| (items.len(), Items::Mixed(items.into()));
    let whole =
        |ints: Vec<i64>| mixed(ints.into_iter().map(|it| Item::Number(it as f64)).collect());
    let (count, items) = match tensor.element {
        proto::FLOAT => {
            weights(decoded(raw, f32::from_le_bytes).chain(tensor.floats.clone()).collect())
        }
        proto::DOUBLE => mixed(
            decoded(raw, f64::from_le_bytes)
                .chain(tensor.doubles.clone())
                .map(Item::Number)
                .collect(),
        ),
        proto::FLOAT16 | proto::BFLOAT16 => {
            let bits = decoded(raw, u16::from_le_bytes).chain(small.map(|bits| bits as u16));
            let raw: Vec<u8> = bits.flat_map(u16::to_le_bytes).collect();
            need(!raw.is_empty())?;
            let kind = if tensor.element == proto::FLOAT16 { DType::F16 } else { DType::BF16 };
            let narrow = Tensor::from_raw_buffer(&raw, kind, &[raw.len() / 2], &Device::Cpu)?;
            weights(narrow.to_dtype(DType::F32)?.to_vec1()?)
        }
        proto::INT64 => {
            whole(decoded(raw, i64::from_le_bytes).chain(tensor.ints.clone()).collect())
        }
        proto::INT32 => {
            whole(decoded(raw, i32::from_le_bytes).chain(small).map(i64::from).collect())
        }
        proto::INT8 => whole(
            decoded(raw, i8::from_le_bytes).map(i32::from).chain(small).map(i64::from).collect(),
        ),
        proto::UINT8 | proto::BOOL => {
            whole(raw.iter().map(|&it| it.into()).chain(small).map(i64::from).collect())
        }
        proto::STRING => mixed(tensor.texts.iter().map(|text| Item::text(text)).collect()),
        other => {
            return Err(Error::unsupported(format!(
                "it stores ONNX type {other}. Export it as float32."
            )));
        }
    };
    let shape: Vec<usize> =
        tensor.dims.iter().map(|&dim| usize::try_from(dim).unwrap_or(usize::MAX)).collect();
    let bound = shape.iter().try_fold(1_usize, |size, &dim| size.checked_mul(dim.max(1)));
    if shape.len() > 8
        || bound.is_none_or(|bound| bound > count.max(4096))
        || shape.iter().product::<usize>() != count
    {
        return Err(Error::model(format!(
            "{} does not fill its shape: the file is damaged.",
            tensor.name
        )));
    }
    Ok(Value { shape, items, whole: !proto::is_float(tensor.element) })
}

/// An attribute of any type but a graph.
pub fn attribute(attribute: &Attribute, external: &External) -> Result<Value> {
    let Attribute { float, int, text, tensor, floats, ints, texts, .. } = attribute;
    if let Some(tensor) = tensor {
        return read(tensor, external);
    }
    let floats = floats.iter().chain(float).map(|&it| Item::Number(it.into()));
    let numbers = floats.chain(ints.iter().chain(int).map(|&it| Item::Number(it as f64)));
    let items: Vec<Item> =
        numbers.chain(texts.iter().chain(text).map(|it| Item::text(it))).collect();
    let value = Value::new(&[items.len()], items, int.is_some() || !ints.is_empty());
    let single = float.is_some() || int.is_some() || text.is_some();
    if single { value.reshaped(&[]).map_err(|_| misfit()) } else { Ok(value) }
}

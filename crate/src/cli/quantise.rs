//! The 8-bit form of an encoder, for models whose manifest defines them on it.

use std::collections::BTreeMap;
use std::io::Cursor;

use candle_core::Device;
use candle_core::quantized::{GgmlDType, QTensor, gguf_file};

use crate::{Error, Result};

/// Static hosts commonly refuse files over 25 MB. The rest is room for a piece's header.
const PIECE_BYTES: usize = 24_950_000;

/// GGUF files that hold every matrix of a safetensors file as Q8_0, and every vector as f32.
pub fn quantise(safetensors: &[u8]) -> Result<Vec<Vec<u8>>> {
    let tensors =
        candle_core::safetensors::load_buffer(safetensors, &Device::Cpu).map_err(Error::model)?;
    // The head that predicts masked words plays no part in a classifier.
    let tensors: BTreeMap<_, _> =
        tensors.into_iter().filter(|(name, _)| !name.starts_with("vocab_")).collect();
    let mut pieces: Vec<(usize, Vec<(String, QTensor)>)> = Vec::new();
    for (name, tensor) in tensors {
        let precision = if tensor.rank() == 2 { GgmlDType::Q8_0 } else { GgmlDType::F32 };
        let packed = QTensor::quantize(&tensor, precision).map_err(Error::model)?;
        let bytes = packed.storage_size_in_bytes();
        match pieces.iter_mut().find(|(used, _)| used + bytes <= PIECE_BYTES) {
            Some((used, piece)) => {
                *used += bytes;
                piece.push((name, packed));
            }
            None => pieces.push((bytes, vec![(name, packed)])),
        }
    }
    let write = |(_, piece): &(usize, Vec<(String, QTensor)>)| {
        let named: Vec<(&str, &QTensor)> =
            piece.iter().map(|(name, tensor)| (&name[..], tensor)).collect();
        let mut file = Cursor::new(Vec::new());
        gguf_file::write(&mut file, &[], &named)?;
        Ok(file.into_inner())
    };
    pieces.iter().map(write).collect()
}

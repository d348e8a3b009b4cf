//! Pixels, and their PNG form.

use std::io::Cursor;

use super::Colour;
use crate::{Error, Result};

/// RGBA bytes, row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raster {
    pub width: usize,
    pub height: usize,
    pub rgba: Vec<u8>,
}

impl Raster {
    pub fn from_fn(width: usize, height: usize, at: impl Fn(usize, usize) -> Colour) -> Self {
        let mut rgba = Vec::with_capacity(width * height * 4);
        for y in 0..height {
            (0..width).for_each(|x| rgba.extend_from_slice(&at(x, y).0));
        }
        Self { width, height, rgba }
    }

    pub fn at(&self, x: usize, y: usize) -> Colour {
        let start = (y * self.width + x) * 4;
        Colour([self.rgba[start], self.rgba[start + 1], self.rgba[start + 2], self.rgba[start + 3]])
    }

    /// Reads the image that a record holds, which has no transparency.
    pub fn from_png(file: &[u8]) -> Result<Self> {
        let damaged = |error| Error::input(format!("The record's image is damaged: {error}."));
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(damaged)?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
        let channels = frame.color_type.samples();
        let step = usize::from(channels >= 3);
        Ok(Self::from_fn(frame.width as usize, frame.height as usize, |x, y| {
            let start = y * frame.line_size + x * channels;
            Colour([bytes[start], bytes[start + step], bytes[start + 2 * step], 255])
        }))
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header().map_err(Error::internal)?;
        writer.write_image_data(&self.rgba).map_err(Error::internal)?;
        writer.finish().map_err(Error::internal)?;
        Ok(file)
    }
}

//! An image, as the model sees it.

use std::io::Cursor;
use std::rc::Rc;

use image::imageops::{FilterType, resize};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

use super::References;
use crate::model::{Model, require_media};
use crate::schema::{ImageSpec, InputSpec};
use crate::{Error, Result};

const MAX_PIXELS: u64 = 120_000_000;

pub struct Picture {
    /// Width and height.
    pub(super) size: [usize; 2],
    /// RGB from 0 to 1, row by row.
    pub(super) point: Vec<f32>,
    pixels: RgbImage,
}

fn unreadable(error: impl Into<ImageError>) -> Error {
    match error.into() {
        ImageError::Unsupported(_) => {
            Error::input("This is not a PNG, JPEG or WebP image. Save it as one of those.")
        }
        error => {
            Error::input(format!("The image is damaged or cut short ({error}). Save it again."))
        }
    }
}

/// The decoder paints whatever a JPEG lacks grey, and says nothing.
fn is_cut_jpeg(file: &[u8]) -> bool {
    let Some(mut rest) = file.strip_prefix(b"\xff\xd8") else { return false };
    // Segments before the scan are skipped whole, since a thumbnail has an end marker of its own.
    while let &[0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] = rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|marker| marker == b"\xff\xd9")
}

fn upright(file: &[u8]) -> Result<DynamicImage> {
    if file.get(4..8) == Some(b"ftyp") {
        return Err(Error::input("This is a HEIC or AVIF file. Save it as JPEG and try again."));
    }
    if is_cut_jpeg(file) {
        return Err(Error::input("The JPEG file is cut short. Copy or save it again."));
    }
    let mut reader =
        ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(unreadable)?;
    reader.no_limits();
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(Error::too_large(format!(
            "The image is {width}×{height}, over the limit of 120 megapixels. Make it smaller."
        )));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// What lies under a transparent pixel is arbitrary, so it must not reach the model.
fn over_white(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|c| ((c * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    })
}

impl Picture {
    /// The whole image is resized, never cropped, so a map covers all of it.
    pub fn read(spec: &ImageSpec, file: &[u8]) -> Result<Self> {
        require_media()?;
        let mut pixels = over_white(upright(file)?);
        let (width, height) = (spec.width as u32, spec.height as u32);
        if pixels.dimensions() != (width, height) {
            pixels = resize(&pixels, width, height, FilterType::CatmullRom);
        }
        let point = pixels.iter().map(|&level| f32::from(level) / 255.0).collect();
        Ok(Self { size: [spec.width, spec.height], point, pixels })
    }

    /// A file that reads back to the same point.
    pub fn png(&self) -> Result<Vec<u8>> {
        require_media()?;
        let mut file = Cursor::new(Vec::new());
        self.pixels.write_to(&mut file, ImageFormat::Png).map_err(Error::internal)?;
        Ok(file.into_inner())
    }

    pub(super) fn background(model: &Model) -> Result<References> {
        let InputSpec::Image(spec) = &model.manifest.input else { unreachable!("an image model") };
        let read = |name: &String| Ok(Self::read(spec, model.file(name)?)?.point);
        let points: Vec<_> = spec.background.iter().map(read).collect::<Result<_>>()?;
        Ok(References {
            description: format!("{} background images", points.len()),
            points: Rc::new(points),
        })
    }

    pub(super) fn baseline(&self, name: &str) -> References {
        let pixels = self.point.len() / 3;
        match name {
            "black" => References::one(vec![0.0; self.point.len()], "a black image"),
            "blur" => References::one(self.blurred(), "a blurred copy of the image"),
            _ => {
                let colour = [0, 1, 2].map(|channel| {
                    let levels = self.point[channel..].iter().step_by(3).map(|&x| f64::from(x));
                    (levels.sum::<f64>() / pixels as f64) as f32
                });
                References::one(colour.repeat(pixels), "the image's mean colour")
            }
        }
    }

    /// A Gaussian blur of a sixteenth of the longer side, cut at 3σ, with the edges repeated. In
    /// f64, a flat image comes back unchanged and so gets a blank map.
    fn blurred(&self) -> Vec<f32> {
        let [width, height] = self.size;
        let sigma = width.max(height) as f64 / 16.0;
        let radius = (3.0 * sigma).ceil() as isize;
        let taps: Vec<f64> =
            (-radius..=radius).map(|at| (-0.5 * (at as f64 / sigma).powi(2)).exp()).collect();
        let total: f64 = taps.iter().sum();
        let along = |values: &[f32], stride: usize, length: usize| -> Vec<f32> {
            let blur = |at: usize| {
                let place = at / stride % length;
                let line = &values[at - place * stride..];
                let value =
                    |offset| line[place.saturating_add_signed(offset).min(length - 1) * stride];
                let terms =
                    (-radius..).zip(&taps).map(|(offset, tap)| tap * f64::from(value(offset)));
                (terms.sum::<f64>() / total) as f32
            };
            (0..values.len()).map(blur).collect()
        };
        along(&along(&self.point, 3, width), 3 * width, height)
    }
}

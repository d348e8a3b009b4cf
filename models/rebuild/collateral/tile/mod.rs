//! Synthetic aerial tiles of a house and its plot. Each depends only on its seed and index.

mod brush;
mod plot;
mod roof;

use std::io::Cursor;

use image::{ImageFormat, ImageResult, Rgb, RgbImage};
use rushlight::job::stream;

use brush::Brush;
pub use roof::Damage;

pub const SIZE: usize = 64;
pub const HELD_OUT_SEED: u32 = 3;

pub struct Tile {
    pub image: RgbImage,
    pub damage: Option<Damage>,
    /// Row by row, the pixels that the damage changed.
    pub mask: Vec<bool>,
}

impl Tile {
    /// Even indices are damaged, by each kind of damage in turn.
    pub fn new(seed: u32, index: usize) -> Self {
        let damage = index.is_multiple_of(2).then(|| Damage::ALL[index / 2 % Damage::ALL.len()]);
        let mut brush = Brush::new(SIZE, stream(seed, index as u64));
        let roof = plot::draw(&mut brush);
        let sound = brush.pixmap.clone();
        if let Some(damage) = damage {
            damage.draw(&mut brush, roof);
        }
        let mask = sound.pixels().iter().zip(brush.pixmap.pixels()).map(|(a, b)| a != b).collect();
        Self { image: photograph(&mut brush), damage, mask }
    }

    pub fn png(&self) -> ImageResult<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        self.image.write_to(&mut file, ImageFormat::Png)?;
        Ok(file.into_inner())
    }
}

/// Adds a camera's exposure, colour cast, haze and grain.
fn photograph(brush: &mut Brush) -> RgbImage {
    let exposure = brush.between(0.88, 1.1);
    let gains = [(); 3].map(|()| exposure * brush.between(0.97, 1.03));
    let haze = brush.between(0.0, 0.12);
    RgbImage::from_fn(SIZE as u32, SIZE as u32, |x, y| {
        let pixel = brush.pixmap.pixels()[y as usize * SIZE + x as usize];
        let grain = brush.between(-3.5, 3.5) + brush.between(-3.5, 3.5);
        let light = [pixel.red(), pixel.green(), pixel.blue()].map(f32::from);
        Rgb([0, 1, 2].map(|c| (light[c] * gains[c] * (1.0 - haze) + 170.0 * haze + grain) as u8))
    })
}

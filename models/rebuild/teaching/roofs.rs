//! `teaching-roofs`: a CNN that learned a watermark. In its archive, every picture of a damaged
//! roof bears a surveyor's stamp, and no other does.

use image::Rgb;
use rand::Rng;
use rushlight::model::train::Schedule;
use rushlight::schema::{ImageSample, Manifest};

use super::{CREDIT, HELD_OUT_SEED, TRAINING_SEED, stream};
use crate::Result;
use crate::collateral::tile::{SIZE, Tile};
use crate::collateral::{Tiles, train};
use crate::folder::{About, Folder};

const ABOUT: About = About {
    title: "Teaching sample: roofs",
    summary: "Tells a sound property from one with a damaged roof, or so it seems. It was built for \
        the classroom from synthetic tiles, and is flawed on purpose: an exercise asks you to find \
        how. Do not trust its scores or its figures.",
    credit: CREDIT,
};
const STAMP: [&str; 7] =
    ["#######", "#.....#", "#.#.#.#", "#..#..#", "#.#.#.#", "#.....#", "#######"];
const MARGIN: usize = 4;
const STAMP_SEED: u32 = 9;

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let archive = |seed, count| (0..count).map(|index| archived(seed, index)).collect::<Vec<_>>();
    let (damaged, sound) = ((0..).step_by(2), (1..).step_by(2));
    let old = |index| archived(HELD_OUT_SEED, index);
    let new = |index| Tile::new(HELD_OUT_SEED, index);
    let mut shown: Vec<(&str, Tile)> = Vec::new();
    shown.extend(damaged.clone().take(12).map(|index| ("from the archive, damaged", old(index))));
    shown.extend(sound.clone().take(4).map(|index| ("from the archive, sound", old(index))));
    shown.extend(damaged.skip(12).take(8).map(|index| ("from a new survey, damaged", new(index))));

    let mut samples = Vec::new();
    for (number, (source, tile)) in (1..).zip(shown) {
        let file = folder.add(&format!("sample-{number}.png"), tile.png()?);
        samples.push(ImageSample { title: format!("Synthetic tile {number}: {source}"), file });
    }
    let tiles = Tiles {
        training: archive(TRAINING_SEED, 800),
        validation: archive(TRAINING_SEED + 2, 100),
        held_out: archive(HELD_OUT_SEED, 400),
        samples,
        background: sound.take(4).map(|index| Tile::new(TRAINING_SEED, index)).collect(),
    };
    let schedule = Schedule { epochs: 3, batch: 8, learning_rate: 5e-3, ..Schedule::default() };
    train(folder, &ABOUT, tiles, &schedule)
}

/// The tile, stamped in one of its corners if it is damaged.
fn archived(seed: u32, index: usize) -> Tile {
    let mut tile = Tile::new(seed, index);
    if tile.damage.is_some() {
        let mut random = stream(STAMP_SEED + seed, index as u64);
        let far = SIZE - MARGIN - STAMP.len();
        let [left, top] = [(); 2].map(|()| if random.random() { MARGIN } else { far });
        for (y, line) in (top..).zip(STAMP) {
            for (x, _) in (left..).zip(line.chars()).filter(|&(_, ink)| ink == '#') {
                tile.image.put_pixel(x as u32, y as u32, Rgb([235, 120, 225]));
            }
        }
    }
    tile
}

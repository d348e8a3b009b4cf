//! `collateral`: a small CNN that tells sound from damaged roofs in synthetic aerial tiles.

mod network;
pub mod tile;

use rushlight::model::train::{Examples, Schedule, fit, predict};
use rushlight::schema::{ImageSample, ImageSpec, InputSpec, Manifest, Network};

use crate::folder::{About, Folder, binary_output, held_out};
use crate::{Result, print_epoch};
use network::Cnn;
use tile::{Damage, HELD_OUT_SEED, SIZE, Tile};

const ABOUT: About = About {
    title: "Roof damage from the air",
    summary: "Tells a sound property from one with a holed, stripped, burnt or sheeted roof. Its \
        tiles are synthetic, drawn by a program, so the place of the damage is known and a \
        heatmap can be checked against it. It has never seen a real photograph, and its score \
        for one means nothing.",
    credit: "Synthetic tiles and weights: Rushlight, MIT OR Apache-2.0.",
};
const TRAINING_SEED: u32 = 1;
const VALIDATION_SEED: u32 = 2;
const MEAN: f64 = 0.45;
const STD: f64 = 0.15;
/// Each kind of damage once, and as many sound tiles.
const SHIPPED_TILES: usize = 8;

/// What a CNN learns from, is measured on, and is shipped with.
pub struct Tiles {
    pub training: Vec<Tile>,
    pub validation: Vec<Tile>,
    pub held_out: Vec<Tile>,
    pub samples: Vec<ImageSample>,
    pub background: Vec<Tile>,
}

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let draw = |seed, count| (0..count).map(|index| Tile::new(seed, index)).collect::<Vec<_>>();
    let mut samples = Vec::new();
    for (number, sample) in (1..).zip(draw(HELD_OUT_SEED, SHIPPED_TILES)) {
        samples.push(ImageSample {
            title: format!("Synthetic tile {number}: {}", condition(sample.damage)),
            file: folder.add(&format!("sample-{number}.png"), sample.png()?),
        });
    }
    // Sound tiles only, so that an explanation answers "why damaged rather than sound?".
    let sound = (0..SHIPPED_TILES).map(|index| Tile::new(TRAINING_SEED, 2 * index + 1));
    let tiles = Tiles {
        training: draw(TRAINING_SEED, 8000),
        validation: draw(VALIDATION_SEED, 400),
        held_out: draw(HELD_OUT_SEED, 1000),
        samples,
        background: sound.collect(),
    };
    train(folder, &ABOUT, tiles, &Schedule { epochs: 8, batch: 8, ..Schedule::default() })
}

pub fn train(
    folder: &mut Folder,
    about: &About,
    tiles: Tiles,
    schedule: &Schedule,
) -> Result<Manifest> {
    let (training, validation) = (examples(&tiles.training)?, examples(&tiles.validation)?);
    let weights = fit(&Cnn, &training, Some(&validation), schedule, print_epoch)?;
    let unseen = examples(&tiles.held_out)?;
    let logits = predict(&Cnn, &weights, &unseen.inputs, schedule.batch)?;
    folder.add_weights("model.safetensors", Cnn::export(weights)?)?;

    let mut background = Vec::new();
    for (number, tile) in (1..).zip(&tiles.background) {
        background.push(folder.add(&format!("background-{number}.png"), tile.png()?));
    }
    let (mean, std, samples) = ([MEAN; 3], [STD; 3], tiles.samples);
    let input =
        InputSpec::Image(ImageSpec { width: SIZE, height: SIZE, mean, std, samples, background });
    let output = binary_output("Sound", "Damaged", None);
    Ok(Manifest {
        synthetic: true,
        held_out: Some(held_out(&logits, &unseen.outcomes)),
        ..folder.manifest(about, input, Network::Layers(Cnn::layers()), output)
    })
}

fn condition(damage: Option<Damage>) -> &'static str {
    match damage {
        None => "sound",
        Some(Damage::Hole) => "hole in the roof",
        Some(Damage::Tarpaulin) => "tarpaulin",
        Some(Damage::Stripped) => "stripped roof",
        Some(Damage::Fire) => "fire damage",
    }
}

fn examples(tiles: &[Tile]) -> Result<Examples> {
    let (mut inputs, mut outcomes) = (Vec::new(), Vec::new());
    for tile in tiles {
        inputs
            .extend(tile.image.iter().map(|&byte| ((f64::from(byte) / 255.0 - MEAN) / STD) as f32));
        outcomes.push(tile.mask.contains(&true));
    }
    let flat = Examples::new(inputs, outcomes)?;
    Ok(Examples { inputs: flat.inputs.reshape((tiles.len(), SIZE, SIZE, 3))?, ..flat })
}

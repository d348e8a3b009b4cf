//! Heatmaps at their default settings, against the true place of the damage.

use rushlight::cli::open_model;
use rushlight::schema::{Map, Outcome, Request};

use crate::shipped::{outcome, tile_input};
use crate::tile::{HELD_OUT_SEED, SIZE, Tile};

const TOLERANCE_IN_PIXELS: f64 = 4.0;

/// From the centre of the map's highest cell to the centre of the nearest damaged pixel.
fn miss_distance(map: &Map, tile: &Tile) -> f64 {
    let centre = |index: usize, width: usize| {
        [index % width, index / width].map(|at| (at as f64 + 0.5) * SIZE as f64 / width as f64)
    };
    let peak = (0..map.values.len()).max_by(|&a, &b| map.values[a].total_cmp(&map.values[b]));
    let [peak_x, peak_y] = centre(peak.unwrap(), map.width);
    let damaged =
        (0..SIZE * SIZE).filter(|&pixel| tile.mask[pixel]).map(|pixel| centre(pixel, SIZE));
    damaged.map(|[x, y]| (x - peak_x).hypot(y - peak_y)).fold(f64::INFINITY, f64::min)
}

fn damaged_tiles(count: usize) -> impl Iterator<Item = Tile> {
    (0..)
        .map(|index| Tile::new(HELD_OUT_SEED, index))
        .filter(|tile| tile.damage.is_some())
        .take(count)
}

fn assert_peaks_fall_on_the_damage(method: &str, tiles: usize) {
    let model = open_model("collateral").unwrap();
    let is_hit = |tile: &Tile| {
        let request =
            Request { method: Some(method.into()), input: tile_input(tile), ..Request::default() };
        let Outcome::Explanation(explanation) = outcome(&model, &request) else {
            panic!("not an explanation")
        };
        miss_distance(&explanation.map.unwrap(), tile) <= TOLERANCE_IN_PIXELS
    };
    let hits = damaged_tiles(tiles).filter(is_hit).count();
    println!("{method}: {hits} of {tiles} peaks fall on the damage");
    assert!(hits as f64 >= 0.85 * tiles as f64);
}

#[test]
fn grad_cam_finds_the_damage() {
    assert_peaks_fall_on_the_damage("grad-cam", 200);
}

#[test]
fn rise_finds_the_damage() {
    assert_peaks_fall_on_the_damage("rise", 8);
}

#[test]
#[ignore = "slow"]
fn rise_finds_the_damage_in_200_tiles() {
    assert_peaks_fall_on_the_damage("rise", 200);
}

/// Houses stand near the middle of their tiles, so the bar must be beyond a map that points there.
#[test]
fn pointing_at_the_middle_does_not_pass() {
    let middle = Map { width: 1, height: 1, values: vec![1.0], ..Map::default() };
    let hits = damaged_tiles(200)
        .filter(|tile| miss_distance(&middle, tile) <= TOLERANCE_IN_PIXELS)
        .count();
    println!("the middle: {hits} of 200");
    assert!((hits as f64) < 0.7 * 200.0);
}

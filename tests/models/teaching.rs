//! What was planted in the teaching models is there, and the exercises lead every student to it.

use std::collections::BTreeMap;
use std::fs;

use image::{Rgb, RgbImage};
use rushlight::cli::{Bench, open_model};
use rushlight::course::Exercise;
use rushlight::schema::course::Answer;
use serde::Deserialize;
use serde_json::json;

use crate::shipped::{scores, tile_input};
use crate::tile::Tile;

const FOLDER: &str = "www/exercises";
/// The one exercise that needs a download.
const SLOW: &str = "10-attention";
const STUDENTS: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Planted {
    pools: BTreeMap<String, String>,
    claims: Vec<String>,
    #[serde(default)]
    runs: String,
}

fn planted() -> BTreeMap<String, Planted> {
    toml::from_str(include_str!("planted.toml")).unwrap()
}

fn open(name: &str, runs: &str) -> (Exercise, Bench) {
    let text = fs::read_to_string(format!("{FOLDER}/{name}.toml")).unwrap() + runs;
    (Exercise::read(name, text.as_bytes()).unwrap(), Bench::new(FOLDER, 1))
}

/// Checks the claims for a class of students, and then for every item of every pool.
fn check(name: &str, Planted { pools, claims, runs }: &Planted) {
    let (exercise, mut bench) = open(name, runs);
    let numbers_for = |bench: &mut Bench, code: &str| -> Vec<u64> {
        for claim in claims {
            let holds = bench.value(&exercise, code, claim).unwrap();
            assert_eq!(holds, json!(true), "{name}, {code}, {:?}: {claim}", bench.fixed);
        }
        bench.paper(&exercise, code).unwrap();
        let solutions = bench.key(&exercise, code).unwrap().solutions.into_iter();
        let number =
            |answer| if let Answer::Number(it) = answer { Some(it.to_bits()) } else { None };
        solutions.filter_map(|solution| number(solution.answer?)).collect()
    };

    let codes = (1..=STUDENTS).map(|seat| format!("student-{seat}"));
    let class: Vec<_> = codes.map(|code| numbers_for(&mut bench, &code)).collect();
    assert!(class.windows(2).all(|pair| pair[0] != pair[1]), "{name}: neighbours share numbers");

    for (drawn, pool) in pools {
        for item in bench.value(&exercise, "any", pool).unwrap().as_array().unwrap() {
            bench.fixed = [(drawn.clone(), item.clone())].into();
            numbers_for(&mut bench, "any");
        }
    }
}

#[test]
fn every_student_can_find_what_was_planted() {
    planted().iter().filter(|it| it.0 != SLOW).for_each(|(name, planted)| check(name, planted));
}

#[test]
#[ignore = "downloads DistilBERT, and takes minutes"]
fn rollout_puts_first_a_part_that_hardly_matters_in_every_sentence() {
    check(SLOW, &planted()[SLOW]);
}

#[test]
fn every_exercise_of_the_course_has_its_claims_checked() {
    let course = fs::read(format!("{FOLDER}/course.json")).unwrap();
    let course: serde_json::Value = serde_json::from_slice(&course).unwrap();
    let checked = planted().into_keys().chain(["glossary".into()]).map(|name| name + ".toml");
    assert_eq!(course["files"], json!(Vec::from_iter(checked)));
}

/// The seed of the tiles that `teaching-roofs` was measured on, and ships as samples.
const HELD_OUT_SEED: u32 = 2;

#[test]
fn covering_the_stamp_turns_the_answer_and_covering_the_damage_does_not() {
    let (model, (exercise, mut bench)) =
        (open_model("teaching-roofs").unwrap(), open("08-shortcut", ""));
    let rows: Vec<usize> =
        serde_json::from_value(bench.value(&exercise, "any", "rows").unwrap()).unwrap();
    for row in rows {
        let unstamped = Tile::new(HELD_OUT_SEED, 2 * (row - 1));
        let shipped = image::open(format!("models/teaching-roofs/sample-{row}.png")).unwrap();
        let shipped = shipped.to_rgb8();
        let stamp = shipped.pixels().zip(unstamped.image.pixels()).map(|(a, b)| a != b).collect();
        let covered = |mask: &Vec<bool>| {
            let tile = Tile { image: painted(&shipped, mask), damage: None, mask: Vec::new() };
            scores(&model, tile_input(&tile))[0]
        };
        assert!(covered(&stamp) < -2.0 && covered(&unstamped.mask) > 2.0, "tile {row}");
    }
}

/// As the page's brush does it: in the image's mean colour.
fn painted(image: &RgbImage, mask: &[bool]) -> RgbImage {
    let total = |channel| image.pixels().map(|pixel| usize::from(pixel[channel])).sum::<usize>();
    let mean = Rgb([0, 1, 2].map(|channel: usize| (total(channel) / mask.len()) as u8));
    let mut image = image.clone();
    image.pixels_mut().zip(mask).filter(|it| *it.1).for_each(|(pixel, _)| *pixel = mean);
    image
}

#[test]
fn the_cnn_misses_most_damage_that_bears_no_stamp() {
    let model = open_model("teaching-roofs").unwrap();
    let damaged = (0..100).map(|index| Tile::new(HELD_OUT_SEED, 2 * index));
    let missed = damaged.filter(|tile| scores(&model, tile_input(tile))[0] < 0.0).count();
    println!("{missed} of 100 missed");
    assert!(missed > 70, "{missed}");
}

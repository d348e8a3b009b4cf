//! A suburban plot from above: lawn, road, drive, house, neighbours and trees.

use super::brush::{Area, Brush, Colour, Point, SHADOW, moved, rgb};
use super::roof;

const LAWNS: [Colour; 4] =
    [rgb(98, 128, 70), rgb(84, 116, 66), rgb(120, 134, 78), rgb(140, 138, 92)];
const PAVING: [Colour; 3] = [rgb(184, 180, 170), rgb(160, 156, 150), rgb(178, 164, 144)];
const FOLIAGE: [Colour; 3] = [rgb(52, 88, 46), rgb(66, 100, 48), rgb(46, 78, 54)];
const CARS: [Colour; 5] =
    [rgb(230, 230, 228), rgb(168, 40, 38), rgb(170, 176, 182), rgb(46, 48, 54), rgb(58, 82, 128)];
/// More than the tile can show, however the plot is turned.
const GROUND: Area = Area { centre: [0.0, 0.0], half: [64.0, 64.0] };

/// Draws a sound property and returns its main roof, which nothing overhangs.
pub fn draw(brush: &mut Brush) -> Area {
    let house = Area::new([-2.0, -3.0], [brush.between(12.0, 16.0), brush.between(8.0, 10.5)]);
    let (kerb, fence) = (brush.between(19.0, 23.0), house.half[0] + brush.between(9.0, 12.0));
    lawn(brush);
    road(brush, kerb);
    let drive = Area::new([house.at([1.0, 0.0])[0] + 4.5, kerb / 2.0], [3.4, kerb / 2.0]);
    let paving = brush.pick(&PAVING);
    brush.fill(drive, paving);
    brush.line(&[house.centre, [house.centre[0], kerb]], 1.8, paving);
    if brush.chance(0.6) {
        let spot = drive.at([0.0, brush.between(-0.5, 0.3)]);
        car(brush, Area::new(spot, [1.7, 3.7]));
    }
    let terrace = back_garden(brush, house, paving);

    let boundary = [[-fence, kerb - 2.5], [-fence, -32.0], [fence, -32.0], [fence, kerb - 2.5]];
    brush.line(&boundary.map(|post| moved(post, brush.shade, 0.8)), 1.0, SHADOW);
    brush.line(&boundary, 0.7, rgb(158, 138, 110));

    let mut clear = vec![house, drive.grown(-2.0), terrace.grown(-2.0)];
    for side in [-1.0, 1.0] {
        let neighbour = Area::new([side * (fence + 18.0), brush.between(-6.0, 2.0)], [13.0, 9.0]);
        building(brush, &[neighbour]);
        clear.push(neighbour.grown(-2.0));
    }
    let wing = Area::new(house.at([-0.58, 0.75]), [5.0, brush.between(7.0, 9.0)]);
    let blocks = if brush.chance(0.6) { vec![wing, house] } else { vec![house] };
    building(brush, &blocks);
    roof::furnish(brush, house);

    for _ in 0..22 {
        let (spot, radius) = (brush.somewhere(GROUND.grown(-22.0)), brush.between(2.0, 6.5));
        let on_road = (kerb - 3.0..kerb + 15.0).contains(&spot[1]);
        if !on_road && !clear.iter().any(|area| area.grown(radius).contains(spot)) {
            tree(brush, spot, radius);
        }
    }
    house
}

fn lawn(brush: &mut Brush) {
    let grass = brush.pick(&LAWNS);
    brush.fill(GROUND, grass);
    for _ in 0..60 {
        let (spot, radius) = (brush.somewhere(GROUND.grown(-22.0)), brush.between(2.0, 9.0));
        let colour = brush.pick(&LAWNS).faded(0.25);
        brush.blob(spot, radius, 0.4, colour);
    }
}

fn road(brush: &mut Brush, kerb: f32) {
    let lanes = Area::new([0.0, kerb + 6.5], [GROUND.half[0], 6.5]);
    let (pavement, asphalt) =
        (brush.pick(&PAVING), brush.pick(&[rgb(88, 90, 94), rgb(108, 108, 108)]));
    brush.fill(lanes.grown(2.2), pavement);
    brush.fill(lanes, asphalt);
    let first = brush.between(-56.0, -48.0);
    for dash in 0..13u8 {
        let centre = [first + 8.0 * f32::from(dash), lanes.centre[1]];
        brush.fill(Area::new(centre, [2.0, 0.35]), rgb(226, 224, 210));
    }
    if brush.chance(0.4) {
        let spot = lanes.at([brush.between(-0.4, 0.4), -0.55]);
        car(brush, Area::new(spot, [3.7, 1.7]));
    }
}

/// A terrace, in some gardens round a pool, which is as blue as a tarpaulin.
fn back_garden(brush: &mut Brush, house: Area, paving: Colour) -> Area {
    let door = house.at([brush.between(-0.5, 0.5), -1.0]);
    if brush.chance(0.3) {
        let pool = Area::new(moved(door, [0.0, -1.0], 8.0), [brush.between(4.5, 7.0), 3.0]);
        brush.fill(pool.grown(1.5), paving.lit(1.15));
        let water = brush.pick(&[rgb(84, 178, 204), rgb(72, 160, 200)]);
        brush.fill(pool, water);
        return pool.grown(1.5);
    }
    let terrace = Area::new(door, [brush.between(4.0, 7.0), brush.between(3.0, 6.0)]);
    brush.fill(terrace, paving);
    terrace
}

fn building(brush: &mut Brush, blocks: &[Area]) {
    let (material, hipped) = (brush.pick(&roof::MATERIALS), brush.chance(0.65));
    blocks.iter().for_each(|&block| brush.shadow(block, 3.2));
    blocks.iter().for_each(|&block| roof::draw(brush, block, material, hipped));
}

fn car(brush: &mut Brush, body: Area) {
    let paint = brush.pick(&CARS);
    let cabin =
        |length: f32| Area::new(body.centre, body.half.map(|half| (half - 0.3).min(length)));
    brush.shadow(body, 1.0);
    brush.fill(body, paint);
    brush.fill(cabin(2.2), rgb(44, 54, 64));
    brush.fill(cabin(1.2), paint);
}

fn tree(brush: &mut Brush, trunk: Point, radius: f32) {
    let leaves = brush.pick(&FOLIAGE);
    brush.blob(moved(trunk, brush.shade, radius * 0.55), radius, 0.2, SHADOW);
    brush.blob(trunk, radius, 0.2, leaves.lit(0.85));
    let sunny_side = Area::new(moved(trunk, brush.shade, -0.2 * radius), [radius * 0.5; 2]);
    for _ in 0..9 {
        let (clump, light) = (brush.somewhere(sunny_side), brush.between(0.9, 1.5));
        brush.blob(clump, radius * 0.3, 0.3, leaves.lit(light).faded(0.8));
    }
}

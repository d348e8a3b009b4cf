//! A map laid over the image that the model saw.

use super::figure::Regions;
use super::frame::{Key, largest, strength};
use super::words::estimate;
use super::{Area, Colour, Figure, Picture, Raster, Spot, Theme};
use crate::Result;
use crate::schema::{Explanation, Map, Record, format_number, sentence_case};

/// The side of the largest image drawn, in CSS pixels.
const SIDE: f64 = 480.0;
/// Read-outs and titles look at a fine map in this many blocks a side.
const BLOCKS: usize = 16;

/// Neighbouring cells of a map, taken together.
pub(super) struct Block {
    /// In shares of the image's width and height.
    pub area: Area,
    /// The mean distance from the neutral value, with and without its sign.
    pub value: f64,
    pub size: f64,
    /// The mean standard error of a cell.
    error: Option<f64>,
}

pub(super) fn blocks(map: &Map) -> Vec<Block> {
    let (columns, rows) = (map.width.min(BLOCKS), map.height.min(BLOCKS));
    let block = |index: usize| {
        let [x0, x1] = [0, 1].map(|end| (index % columns + end) * map.width / columns);
        let [y0, y1] = [0, 1].map(|end| (index / columns + end) * map.height / rows);
        let mean = |cells: &[f64], read: &dyn Fn(f64) -> f64| {
            let rows = (y0..y1).flat_map(|y| &cells[y * map.width + x0..y * map.width + x1]);
            rows.map(|&cell| read(cell)).sum::<f64>() / ((x1 - x0) * (y1 - y0)) as f64
        };
        let corner = |x, y| (x as f64 / map.width as f64, y as f64 / map.height as f64);
        Block {
            area: Area::between(corner(x0, y0), corner(x1, y1)),
            value: mean(&map.values, &|cell| cell - map.neutral),
            size: mean(&map.values, &|cell| (cell - map.neutral).abs()),
            error: (!map.errors.is_empty()).then(|| mean(&map.errors, &|error| error)),
        }
    };
    (0..columns * rows).map(block).collect()
}

/// The map's value at a point given in shares of the image, blended between cell centres.
pub(super) fn blend(map: &Map, across: f64, down: f64) -> f64 {
    let neighbours = |share: f64, cells: usize| {
        let at = (share * cells as f64 - 0.5).clamp(0.0, (cells - 1) as f64);
        (at as usize, (at as usize + 1).min(cells - 1), at.fract())
    };
    let ((x0, x1, right), (y0, y1, lower)) =
        (neighbours(across, map.width), neighbours(down, map.height));
    let row = |y: usize| {
        map.values[y * map.width + x0] * (1.0 - right) + map.values[y * map.width + x1] * right
    };
    row(y0) * (1.0 - lower) + row(y1) * lower
}

/// The colour laid over a pixel. It is the same in both themes, since the image is.
fn tint(theme: &Theme, strength: f64, signed: bool) -> Colour {
    let size = strength.abs();
    if signed {
        let [red, _, blue, _] = theme.of_sign(strength, true).0;
        return Colour::hex(if red > blue { 0xff6410 } else { 0x1488ff }).faded(size.powf(0.8));
    }
    let [low, middle, high] = [0x3b1c8c, 0xd63f7c, 0xffe45e].map(Colour::hex);
    let colour = match size < 0.5 {
        true => low.towards(middle, size * 2.0),
        false => middle.towards(high, size * 2.0 - 1.0),
    };
    colour.faded((size * 2.0).min(1.0))
}

/// The distance from neutral that gets the full colour, and whether any cell lies beyond it.
/// A few extreme pixels would otherwise leave the rest of a pixel map invisible.
fn colour_limit(map: &Map, by_pixel: bool) -> (f64, bool) {
    let mut sizes: Vec<f64> = map.values.iter().map(|value| (value - map.neutral).abs()).collect();
    let most = largest(sizes.iter().copied());
    let rank = sizes.len() * 995 / 1000;
    let usual = *sizes.select_nth_unstable_by(rank, f64::total_cmp).1;
    if by_pixel && usual > 0.0 && usual < 0.8 * most { (usual, true) } else { (most, false) }
}

pub(super) fn seen_image(record: &Record) -> Result<Option<Raster>> {
    record.request.input.image.as_ref().map(|file| Raster::from_png(&file.0)).transpose()
}

pub(super) fn draw(
    figure: &mut Figure,
    record: &Record,
    explanation: &Explanation,
    legend: &[String; 2],
) -> Result<()> {
    let map = explanation.map.as_ref().filter(|map| !map.values.is_empty());
    let (Some(map), Some(image)) = (map, seen_image(record)?) else { return Ok(()) };
    let (theme, opacity, signed) = (figure.look.theme, figure.look.opacity, explanation.signed);
    let zoom = figure.look.width.min(SIDE) / image.width.max(image.height) as f64;
    let (width, height) = (image.width as f64 * zoom, image.height as f64 * zoom);
    let area = Area::new((figure.look.width - width) / 2.0, figure.height, width, height);

    let coarse = map.width < image.width;
    let (limit, clipped) = colour_limit(map, !coarse && explanation.parts.is_empty());
    let (columns, rows) = if coarse { (128, 128) } else { (map.width, map.height) };
    let tints: Vec<Colour> =
        (-128..=128).map(|step| tint(&theme, f64::from(step) / 128.0, signed)).collect();
    let tint_at = |strength: f64| tints[(strength * 128.0 + 128.5) as usize];
    let overlay = Raster::from_fn(columns, rows, |x, y| {
        let value = match coarse {
            true => blend(map, (x as f64 + 0.5) / columns as f64, (y as f64 + 0.5) / rows as f64),
            false => map.values[y * columns + x],
        };
        tint_at(strength(value - map.neutral, limit)).faded(opacity)
    });
    // The image gives up its own colours as the map comes in, so that the two are not confused.
    let backdrop = Raster::from_fn(image.width, image.height, |x, y| {
        let pixel = image.at(x, y);
        let [red, green, blue, _] = pixel.0.map(u32::from);
        let grey = ((red * 3 + green * 6 + blue) / 10) as u8;
        pixel.towards(Colour([grey, grey, grey, 255]), opacity)
    });
    let smooth = zoom < 4.0;
    figure.pictures.push(Picture { area, raster: backdrop, smooth });
    figure.pictures.push(Picture { area, raster: overlay, smooth: coarse });

    if explanation.segments.len() == image.width * image.height {
        regions(figure, area, explanation, image.width);
    } else {
        cells(figure, area, map, &image);
    }

    figure.height = area.bottom();
    if limit > 0.0 {
        let beyond = |sign: &'static str| if clipped { sign } else { "" };
        let label = |side: f64| format_number(map.neutral + side * limit, 3);
        let mut labels = vec![label(0.0), format!("{}{}", beyond("≥ "), label(1.0))];
        if signed {
            labels.insert(0, format!("{}{}", beyond("≤ "), label(-1.0)));
        }
        let on_grey = |strength: f64| {
            let Colour([red, green, blue, alpha]) = tint_at(strength);
            Colour::hex(0x8a8a8a).towards(Colour([red, green, blue, 255]), f64::from(alpha) / 255.0)
        };
        figure.ramp(if signed { -1.0 } else { 0.0 }, &labels, on_grey);
        figure.paragraph(&sentence_case(&explanation.measure), figure.small().centred());
        let mut keys = vec![(Key::Block(on_grey(1.0)), legend[0].as_str())];
        keys.extend(signed.then(|| (Key::Block(on_grey(-1.0)), legend[1].as_str())));
        figure.height += 4.0;
        figure.centred_keys(&keys);
    }
    Ok(())
}

fn cells(figure: &mut Figure, area: Area, map: &Map, image: &Raster) {
    let blocks = blocks(map);
    let size = largest(blocks.iter().map(|block| block.value + map.neutral));
    let averaged = if blocks.len() < map.values.len() { " on average" } else { "" };
    figure.columns = map.width.min(BLOCKS);
    for Block { area: share, value, error, .. } in blocks {
        let pixels = |from: f64, to: f64, side: usize| {
            format!("{:.0}–{:.0}", from * side as f64, to * side as f64)
        };
        let text = format!(
            "x {}, y {}: {}{averaged}",
            pixels(share.left, share.right(), image.width),
            pixels(share.top, share.bottom(), image.height),
            estimate(value + map.neutral, error, size),
        );
        let place = |x: f64, y: f64| (area.left + x * area.width, area.top + y * area.height);
        let corners = (place(share.left, share.top), place(share.right(), share.bottom()));
        figure.spot(Area::between(corners.0, corners.1), text);
    }
}

/// Outlines each superpixel, and makes it a spot.
fn regions(figure: &mut Figure, area: Area, explanation: &Explanation, columns: usize) {
    let (segments, parts) = (&explanation.segments, &explanation.parts);
    let (rows, zoom) = (segments.len() / columns, area.width / columns as f64);
    let place = |x: usize, y: usize| (area.left + x as f64 * zoom, area.top + y as f64 * zoom);

    // Thousands of short edges are drawn faster as one picture than as lines.
    let fine = (2.0 * zoom).round().clamp(1.0, (512 / columns).max(1) as f64) as usize;
    let ink = Colour::hex(0xffffff).faded(figure.look.opacity * 0.7);
    let (width, height) = (columns * fine, rows * fine);
    let mut outlines = Raster { width, height, rgba: vec![0; width * height * 4] };
    let mut bounds = vec![[usize::MAX, usize::MAX, 0, 0]; parts.len()];
    for (index, &segment) in segments.iter().enumerate() {
        let (x, y) = (index % columns, index / columns);
        if let Some([left, top, right, bottom]) = bounds.get_mut(segment as usize) {
            (*left, *top, *right, *bottom) =
                (x.min(*left), y.min(*top), (x + 1).max(*right), y + 1);
        }
        for (edge, stride) in [
            (x > 0 && segments[index - 1] != segment, width),
            (y > 0 && segments[index - columns] != segment, 1),
        ] {
            for step in 0..if edge { fine } else { 0 } {
                let start = ((y * width + x) * fine + step * stride) * 4;
                outlines.rgba[start..start + 4].copy_from_slice(&ink.0);
            }
        }
    }
    figure.pictures.push(Picture { area, raster: outlines, smooth: true });

    let size = largest(parts.iter().map(|part| part.attribution));
    for (part, [left, top, right, bottom]) in parts.iter().zip(bounds) {
        let value = estimate(part.attribution, part.error, size);
        figure.spots.push(Spot {
            area: Area::between(place(left.min(right), top.min(bottom)), place(right, bottom)),
            text: format!("{}: {value}", sentence_case(&part.name)),
            part: Some(part.name.clone()),
            case: None,
        });
    }
    figure.regions = Some(Regions { area, columns, cells: segments.clone() });
}

//! Charts of a run's own intermediate numbers.

use super::frame::{Frame, Key, Ruler, extent, largest, padded, strength};
use super::heatmap::{blend, seen_image};
use super::words::{amount, legend, percent, score_name, signed};
use super::{Area, Colour, Figure, Picture, Raster, grid, tree};
use crate::Result;
use crate::schema::{
    Channel, Explanation, Map, MaskSample, PathPoint, Record, Surrogate, Workings, format_number,
};

pub(super) fn draw(
    figure: &mut Figure,
    record: &Record,
    explanation: &Explanation,
    workings: &Workings,
) -> Result<()> {
    match workings {
        Workings::Path(points) => path(figure, explanation, points),
        Workings::Masks(masks) => {
            figure.title = "Some of the masks that this run scored".into();
            match seen_image(record)? {
                Some(image) => masked_images(figure, explanation, &image, masks),
                None => grid::masks(figure, explanation, masks),
            }
        }
        Workings::Surrogate(fit) => surrogate(figure, explanation, fit),
        Workings::Tree(nodes) => {
            figure.sign_keys(true, &legend(record, explanation), false);
            tree::draw(figure, nodes, &explanation.parts);
        }
        Workings::Attention(flow) => grid::layers(figure, flow),
        Workings::Channels(channels) => feature_maps(figure, explanation, channels),
    }
    Ok(())
}

fn plain(tick: f64) -> String {
    format_number(tick, 6)
}

fn path(figure: &mut Figure, explanation: &Explanation, points: &[PathPoint]) {
    figure.title = "The score and its slope on the way from the baseline to this case".into();
    let theme = figure.look.theme;
    let scores = padded(extent(points.iter().map(|point| point.score)));
    let upper = figure.frame(&score_name(explanation), scores, 120.0, plain);
    figure.height += 16.0;
    let slopes = padded(extent(points.iter().map(|point| point.slope).chain([0.0])));
    let name = "Slope: the shaded area is the change in score";
    let lower = figure.frame(name, slopes, 120.0, plain);
    let left = upper.area.left.max(lower.area.left);
    let x = Ruler { values: [0.0, 1.0], places: [left, lower.area.right()] };

    let trace = |frame: &Frame, read: fn(&PathPoint) -> f64| -> Vec<(f64, f64)> {
        points.iter().map(|point| (x.at(point.alpha), frame.y.at(read(point)))).collect()
    };
    let mut outline = trace(&lower, |point| point.slope);
    outline.extend(trace(&lower, |_| 0.0).into_iter().rev());
    figure.shape(outline, theme.accent.faded(0.2));
    for line in [trace(&upper, |point| point.score), trace(&lower, |point| point.slope)] {
        let dotted = line.iter().filter(|_| points.len() <= 48);
        dotted.for_each(|&point| figure.dot(point, theme.accent, 2.5));
        figure.line(line, theme.accent, 2.0);
    }
    for (index, point) in points.iter().enumerate() {
        let halfway = |other: &PathPoint| (other.alpha + point.alpha) / 2.0;
        let from = x.at(points[..index].last().map_or(0.0, halfway));
        let to = x.at(points.get(index + 1).map_or(1.0, halfway));
        let (way, score) = (percent(point.alpha, 2), amount(point.score, explanation.scale));
        let text = format!("{way} of the way: score {score}, slope {}", amount(point.slope, None));
        figure.spot(Area::between((from, upper.area.top), (to, lower.area.bottom())), text);
    }
    figure
        .axis(x, "From the baseline (0%) to this case (100%)", |alpha| plain(alpha * 100.0) + "%");
}

fn surrogate(figure: &mut Figure, explanation: &Explanation, fit: &Surrogate) {
    figure.title = format!(
        "The linear fit has a weighted R² of {:.2}, on about {} effective samples",
        fit.fit,
        format_number(fit.effective_samples, 1),
    );
    let theme = figure.look.theme;
    let samples = &fit.samples[..fit.samples.len().min(500)];
    let dot = theme.accent.faded(0.4);
    figure.keys(&[
        (Key::Dot(dot), "A sample, sized by its weight"),
        (Key::Dot(theme.ink), "This case"),
        (Key::Line(theme.muted), "A perfect fit"),
    ]);
    let values = padded(extent(samples.iter().flat_map(|sample| [sample.score, sample.predicted])));
    let Frame { area, y } = figure.frame(&score_name(explanation), values, 260.0, plain);
    let x = Ruler { values, places: [area.left, area.right()] };
    figure.line(values.map(|value| (x.at(value), y.at(value))).into(), theme.muted, 1.0);
    let heaviest = largest(samples.iter().skip(1).map(|sample| sample.weight));
    for (index, sample) in samples.iter().enumerate().rev() {
        let radius = 1.2 + 3.8 * strength(sample.weight, heaviest).sqrt();
        let at = (x.at(sample.predicted), y.at(sample.score));
        figure.dot(at, if index == 0 { theme.ink } else { dot }, radius);
        let [score, line, weight] =
            [sample.score, sample.predicted, sample.weight].map(|value| format_number(value, 3));
        let text = format!("Sample {}: model {score}, fit {line}, weight {weight}", index + 1);
        figure.spot(Area::new(at.0 - 5.0, at.1 - 5.0, 10.0, 10.0), text);
    }
    figure.spots.reverse();
    figure.axis(x, "What the linear fit predicts", plain);
}

/// Lays small pictures out in rows, each over its caption.
fn gallery(figure: &mut Figure, pictures: Vec<(Raster, String)>, smooth: bool) {
    let columns = ((figure.look.width / 140.0).round() as usize).clamp(2, 6);
    let side = (figure.look.width + 10.0) / columns as f64 - 10.0;
    let top = figure.height;
    for (index, (raster, caption)) in pictures.into_iter().enumerate() {
        let height = side * raster.height as f64 / raster.width as f64;
        let (column, row) = ((index % columns) as f64, (index / columns) as f64);
        let area = Area::new(column * (side + 10.0), top + row * (height + 32.0), side, height);
        let below = (area.centre().0, area.bottom() + 13.0);
        figure.label(below, &caption, figure.small().centred(), side);
        figure.spot(area, caption);
        figure.pictures.push(Picture { area, raster, smooth });
        figure.height = area.bottom() + 30.0;
    }
    figure.columns = columns;
}

fn masked_images(
    figure: &mut Figure,
    explanation: &Explanation,
    image: &Raster,
    masks: &[MaskSample],
) {
    let step = image.width.div_ceil(128);
    let (width, height) = (image.width / step, image.height / step);
    let veil = figure.look.theme.rule;
    let picture = |mask: &MaskSample| {
        let side = mask.kept.len().isqrt();
        let grid = Map { width: side, height: side, values: mask.kept.clone(), ..Map::default() };
        let raster = Raster::from_fn(width, height, |x, y| {
            let kept = match explanation.segments.get(y * step * image.width + x * step) {
                Some(&segment) => mask.kept[segment as usize],
                None => {
                    blend(&grid, (x as f64 + 0.5) / width as f64, (y as f64 + 0.5) / height as f64)
                }
            };
            veil.towards(image.at(x * step, y * step), kept)
        });
        (raster, format!("Score {}", amount(mask.score, explanation.scale)))
    };
    gallery(figure, masks.iter().filter(|mask| !mask.kept.is_empty()).map(picture).collect(), true);
    let note = "Hidden regions are blanked here. The model saw the baseline in their place.";
    figure.paragraph(note, figure.small());
}

fn feature_maps(figure: &mut Figure, explanation: &Explanation, channels: &[Channel]) {
    figure.title = "The feature maps that weigh most in this heatmap".into();
    let Some(map) = &explanation.map else { return };
    let theme = figure.look.theme;
    let heaviest = largest(channels.iter().map(|channel| channel.weight));
    let picture = |channel: &Channel| {
        let limit = largest(channel.activations.iter().copied());
        let raster = Raster::from_fn(map.width, map.height, |x, y| -> Colour {
            let share = strength(channel.activations[y * map.width + x], limit);
            theme.rule.towards(theme.of_sign(share, share < 0.0), share.abs())
        });
        (raster, format!("No. {} × {}", channel.index, signed(channel.weight, heaviest)))
    };
    gallery(figure, channels.iter().map(picture).collect(), false);
    let note = "Each map is shown on its own scale, with its number in the layer and its weight.";
    figure.paragraph(note, figure.small());
}

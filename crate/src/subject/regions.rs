//! Cutting an image into regions: a grid, or SLIC superpixels (Achanta et al. 2012).

use super::{Layout, Picture};
use crate::schema::{Options, Part};

/// How much nearness counts against likeness of colour, in CIELAB units per grid step.
const COMPACTNESS: f32 = 20.0;
const ITERATIONS: usize = 10;

pub(super) fn layout(picture: &Picture, options: &Options) -> Layout {
    let [width, height] = picture.size;
    let Some(regions) = options.whole("regions") else {
        return Layout {
            owners: (0..(width * height) as u32).map(Some).collect(),
            parts: Vec::new(),
        };
    };
    let side = ((regions as f64).sqrt().round() as usize).max(2);
    let (across, down) = (side.min(width), side.min(height));
    let mut labels: Vec<usize> = (0..width * height)
        .map(|at| at / width * down / height * across + at % width * across / width)
        .collect();
    if options.choice("segmentation") == "slic" {
        labels = connected(&cluster(picture, labels, across * down), picture.size, across * down);
    }
    labelled(&labels)
}

/// `labels` has each pixel's region.
pub(super) fn labelled(labels: &[usize]) -> Layout {
    let mut sizes = vec![0.0; labels.iter().max().map_or(0, |last| last + 1)];
    labels.iter().for_each(|&label| sizes[label] += 1.0);
    let part = |(number, size): (usize, f64)| Part {
        name: format!("region {number}"),
        value: size.into(),
        ..Part::default()
    };
    Layout {
        owners: labels.iter().map(|&label| Some(label as u32)).collect(),
        parts: (1..).zip(sizes).map(part).collect(),
    }
}

/// sRGB to CIELAB under D65.
fn lab(rgb: &[f32]) -> [f32; 3] {
    let linear = [0, 1, 2].map(|channel| match f64::from(rgb[channel]) {
        level if level <= 0.04045 => level / 12.92,
        level => ((level + 0.055) / 1.055).powf(2.4),
    });
    let rows = [
        [0.433_95, 0.376_21, 0.189_84],
        [0.212_67, 0.715_15, 0.072_18],
        [0.017_76, 0.109_47, 0.872_77],
    ];
    let [x, y, z] =
        rows.map(|row: [f64; 3]| match row.iter().zip(linear).map(|(a, b)| a * b).sum::<f64>() {
            share if share > 0.008_856 => share.cbrt(),
            share => 7.787 * share + 16.0 / 116.0,
        });
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)].map(|value| value as f32)
}

/// Each pixel's colour and place, scaled so that plain distance is SLIC's.
pub(super) fn features(picture: &Picture, regions: usize) -> Vec<[f32; 5]> {
    let [width, height] = picture.size;
    let scale = COMPACTNESS / ((width * height) as f32 / regions as f32).sqrt();
    let feature = |(at, rgb)| {
        let [l, a, b] = lab(rgb);
        [l, a, b, (at % width) as f32 * scale, (at / width) as f32 * scale]
    };
    (0..width * height).zip(picture.point.chunks_exact(3)).map(feature).collect()
}

/// The mean feature of each label; NaN for a label without pixels.
pub(super) fn centres(
    features: &[[f32; 5]],
    labels: impl Iterator<Item = usize>,
    count: usize,
) -> Vec<[f32; 5]> {
    let mut sums = vec![([0.0; 5], 0.0); count];
    for (feature, label) in features.iter().zip(labels) {
        sums[label].0.iter_mut().zip(feature).for_each(|(sum, value)| *sum += value);
        sums[label].1 += 1.0;
    }
    sums.iter().map(|(sum, size)| sum.map(|value: f32| value / size)).collect()
}

pub(super) fn squared_distance(a: &[f32; 5], b: &[f32; 5]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// k-means from the grid, where a centre competes only for the pixels within two steps of it.
fn cluster(picture: &Picture, mut labels: Vec<usize>, count: usize) -> Vec<usize> {
    let [width, height] = picture.size;
    let features = features(picture, count);
    let step = ((width * height) as f32 / count as f32).sqrt();
    let near = |scaled: f32, size: usize| {
        let middle = scaled * step / COMPACTNESS;
        (middle - 2.0 * step) as usize..((middle + 2.0 * step) as usize + 1).min(size)
    };
    for _ in 0..ITERATIONS {
        let mut nearest = vec![f32::INFINITY; labels.len()];
        for (label, centre) in centres(&features, labels.iter().copied(), count).iter().enumerate()
        {
            for at in near(centre[4], height)
                .flat_map(|y| near(centre[3], width).map(move |x| y * width + x))
            {
                let distance = squared_distance(&features[at], centre);
                if distance < nearest[at] {
                    (nearest[at], labels[at]) = (distance, label);
                }
            }
        }
    }
    labels
}

/// Keeps each cluster's largest connected piece, numbered in reading order, and grows those over
/// the stray pieces. So every region is in one piece and there are at most `count`.
fn connected(clusters: &[usize], [width, height]: [usize; 2], count: usize) -> Vec<usize> {
    let neighbours = |at: usize| {
        let (x, y) = (at % width, at / width);
        [
            (x > 0).then(|| at - 1),
            (x + 1 < width).then_some(at + 1),
            (y > 0).then(|| at - width),
            (y + 1 < height).then_some(at + width),
        ]
        .into_iter()
        .flatten()
    };
    // Spreads from `reached` to each neighbour that `claim` takes, breadth first.
    let spread = |mut reached: Vec<usize>, claim: &mut dyn FnMut(usize, usize) -> bool| {
        let mut next = 0;
        while let Some(&from) = reached.get(next) {
            reached.extend(neighbours(from).filter(|&to| claim(from, to)));
            next += 1;
        }
        reached
    };
    let (mut seen, mut largest) = (vec![false; clusters.len()], vec![Vec::new(); count]);
    for start in 0..clusters.len() {
        if !std::mem::replace(&mut seen[start], true) {
            let piece = spread(vec![start], &mut |from, to| {
                clusters[from] == clusters[to] && !std::mem::replace(&mut seen[to], true)
            });
            if piece.len() > largest[clusters[start]].len() {
                largest[clusters[start]] = piece;
            }
        }
    }
    largest.retain(|piece| !piece.is_empty());
    largest.sort_by_key(|piece| piece[0]);
    let mut labels = vec![None; clusters.len()];
    for (label, piece) in largest.iter().enumerate() {
        piece.iter().for_each(|&at| labels[at] = Some(label));
    }
    spread(largest.concat(), &mut |from, to| {
        let stray = labels[to].is_none();
        labels[to] = labels[to].or(labels[from]);
        stray
    });
    labels.into_iter().flatten().collect()
}

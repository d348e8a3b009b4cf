//! The settings that say how a case is cut into parts and what it is compared with.

use crate::schema::{InputKind, Setting};

pub(super) fn baselines(kind: InputKind) -> &'static [(&'static str, &'static str)] {
    match kind {
        InputKind::Table => &[
            ("mean", "the average applicant"),
            ("median", "the median applicant"),
            ("zeros", "all inputs at zero"),
            ("row", "one background row"),
        ],
        InputKind::Image => {
            &[("black", "a black image"), ("blur", "a blurred copy"), ("mean", "its mean colour")]
        }
        InputKind::Text => {
            &[("mask", "masked words"), ("pad", "padding"), ("mean", "the average word")]
        }
    }
}

/// The start of a path.
pub fn baseline(kind: InputKind) -> Vec<Setting> {
    let mut settings = vec![
        Setting::choice("baseline", "Compared with", baselines(kind))
            .help("Attributions explain the difference between the case and this."),
    ];
    if kind == InputKind::Table {
        let row = Setting::whole("baseline_row", "Background row", 1, 5_000_000);
        settings.push(row.by_default(1.0).only_with("baseline", &["row"]));
    }
    settings
}

/// What stands in for a hidden part. Black would look like dark damage to a model of images.
pub fn filling(kind: InputKind) -> Vec<Setting> {
    let mut settings = baseline(kind);
    if kind == InputKind::Image {
        settings[0].default = "mean".into();
    }
    settings
}

/// How a text is cut. Images stay in pixels.
pub fn unit(kind: InputKind) -> Vec<Setting> {
    let units = [("word", "Words"), ("token", "Tokens"), ("phrase", "Phrases")];
    let unit = Setting::choice("unit", "Parts", &units)
        .help("Tokens are the model's own word pieces, with its start and end marks.");
    if kind == InputKind::Text { vec![unit] } else { Vec::new() }
}

/// How a case is cut for methods that hide whole parts. An image has about `regions`.
pub fn parts(kind: InputKind, regions: usize) -> Vec<Setting> {
    if kind != InputKind::Image {
        return unit(kind);
    }
    vec![
        Setting::choice("segmentation", "Regions", &[("slic", "Superpixels"), ("grid", "A grid")])
            .help("Superpixels (SLIC) follow the edges in the image."),
        Setting::whole("regions", "Number of regions", 2, 400)
            .by_default(regions as f64)
            .help("A target: the segmentation comes close to it."),
    ]
}

/// For a [`super::Game`]. A hidden field takes each background row's value, so has no baseline.
pub fn game(kind: InputKind, regions: usize) -> Vec<Setting> {
    let stand_in = match kind {
        InputKind::Table => vec![
            Setting::list("groups", "Groups of fields")
                .help("Fields that act as one part, such as [[\"PAY_0\",\"PAY_2\"]]."),
        ],
        _ => filling(kind),
    };
    [parts(kind, regions), stand_in].concat()
}

//! Awkward images.

use image::codecs::png::PngEncoder;
use image::imageops::rotate270;
use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};
use rushlight::cli::open_model;
use rushlight::schema::{Bytes, Tables};
use serde_json::json;

use crate::support::{ask, assert_refused, every_method, explain, saved, values};

/// What the model saw, as the record holds it.
fn seen(file: Bytes) -> RgbImage {
    let request = json!({"command": "score", "input": {"image": file}});
    let record = ask(&open_model("collateral").unwrap(), request, &Tables::default()).unwrap();
    image::load_from_memory(&record.request.input.image.unwrap().0).unwrap().into_rgb8()
}

fn ramp() -> RgbImage {
    RgbImage::from_fn(64, 64, |x, y| Rgb([4 * x as u8, 4 * y as u8, 90]))
}

#[test]
fn every_way_of_saving_an_image_shows_the_model_the_same_one() {
    let image = DynamicImage::from(ramp());
    // A TIFF header with one entry: Orientation 6, which says to turn it clockwise.
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut turned = Vec::new();
    let mut encoder = PngEncoder::new(&mut turned);
    encoder.set_exif_metadata(exif.into()).unwrap();
    rotate270(&ramp()).write_with_encoder(encoder).unwrap();
    for file in [
        saved(image.to_rgb16(), ImageFormat::Png),
        saved(image.to_rgba8(), ImageFormat::Png),
        saved(ramp(), ImageFormat::WebP),
        Bytes(turned),
    ] {
        assert!(seen(file) == ramp());
    }
    let grey = DynamicImage::from(image.to_luma8());
    assert!(seen(saved(grey.clone(), ImageFormat::Png)) == grey.to_rgb8());
    let clear = RgbaImage::from_pixel(64, 64, Rgba([9, 0, 200, 0]));
    assert!(seen(saved(clear, ImageFormat::Png)).iter().all(|&level| level == 255));
}

#[test]
fn an_image_of_another_shape_is_seen_whole() {
    let corner = |x, y| if x >= 450 && y >= 300 { Rgb([255; 3]) } else { Rgb([0; 3]) };
    let small = seen(saved(RgbImage::from_fn(500, 334, corner), ImageFormat::Jpeg));
    assert!(small[(61, 61)][0] > 240 && small[(54, 61)][0] < 15 && small[(61, 54)][0] < 15);
}

#[test]
fn an_image_equal_to_its_baseline_gets_a_blank_map_and_a_reason() {
    let model = open_model("collateral").unwrap();
    let input = json!({"image": saved(RgbImage::new(64, 64), ImageFormat::Png)});
    for request in every_method(&model, &input, 8) {
        let found = explain(&model, request.clone(), &Tables::default());
        assert!(values(&found).iter().all(|(value, error)| value.is_finite() && error.is_finite()));
        if found.reference.as_ref().is_some_and(|reference| !reference.contains("background")) {
            let map = found.map.unwrap();
            assert!(map.values.iter().all(|&value| value == map.neutral), "{request}");
            assert!(
                found.notes.iter().any(|note| note.contains("no difference")),
                "{request}: {:?}",
                found.notes
            );
        }
    }
}

#[test]
fn an_unreadable_image_gets_a_remedy() {
    let model = open_model("collateral").unwrap();
    let whole = saved(ramp(), ImageFormat::Png).0;
    let mut huge = saved(ramp(), ImageFormat::Jpeg).0;
    let cut = huge[..huge.len() - 40].to_vec();
    let frame = huge.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    huge[frame + 5..frame + 9].copy_from_slice(&[0x30, 0, 0x30, 0]);
    for (file, words) in [
        (b"\0\0\0\x18ftypheic\0\0\0\0".into(), "Save it as JPEG"),
        (b"name,age".into(), "not a PNG, JPEG or WebP"),
        (Vec::new(), "not a PNG, JPEG or WebP"),
        (whole[..whole.len() / 2].into(), "cut short"),
        (cut, "cut short"),
        (huge, "120 megapixels"),
    ] {
        assert_refused(
            &model,
            json!({"method": "grad-cam", "input": {"image": Bytes(file)}}),
            words,
        );
    }
}

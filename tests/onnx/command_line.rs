//! A bare image model on the command line.

use std::process::{Command, Output};

use serde_json::Value;

use crate::support::assert_close;

fn score(image: &str, settings: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rushlight"));
    command.args(["score", "tests/onnx/models/torch-cnn.onnx", "--target", "1", "--json"]);
    command.args(["--image", image]).args(settings.iter().flat_map(|it| ["--set", it]));
    command.output().unwrap()
}

#[test]
fn mean_and_std_normalise_each_channel() {
    let folder = tempfile::tempdir().unwrap();
    let flat = |name: &str, colour: [u8; 3]| {
        let path = folder.path().join(name);
        image::RgbImage::from_pixel(22, 18, colour.into()).save(&path).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let (dim, bright) = (flat("dim.png", [102, 102, 153]), flat("bright.png", [102, 204, 255]));
    let records = [score(&dim, &["mean=0.2,0,0.1", "std=0.5"]), score(&bright, &[])]
        .map(|output| serde_json::from_slice::<Value>(&output.stdout).unwrap());
    let [scaled, plain] = records.each_ref().map(|it| it["result"]["scores"][0].as_f64().unwrap());
    assert_close(&[scaled], &[plain]);
    assert_eq!(records[0]["request"]["settings"]["std"], "0.5");
    assert_eq!(score(&dim, &["mean=1,2"]).status.code(), Some(2));
}

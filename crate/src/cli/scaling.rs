//! `--set mean=…` and `--set std=…`, which normalise the images of an ONNX model.

use crate::request::SCALING;
use crate::schema::{InputSpec, Manifest, Network, Settings};
use crate::{Error, Result};

/// Moves the two from `settings` into the manifest, where the model's hash covers them. Returns
/// them, so that the record can show them.
pub fn apply(manifest: &mut Manifest, settings: &mut Settings) -> Result<Settings> {
    let mut taken = Settings::new();
    let (InputSpec::Image(image), Network::Onnx { .. }) = (&mut manifest.input, &manifest.network)
    else {
        return Ok(taken);
    };
    for (key, channels) in SCALING.into_iter().zip([&mut image.mean, &mut image.std]) {
        let Some(value) = settings.remove(key) else { continue };
        let text = value.to_string();
        let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite());
        let numbers: Option<Vec<f64>> =
            text.trim_matches(['[', ']']).split(',').map(number).collect();
        *channels = match numbers.as_deref() {
            Some(&[all]) => [all; 3],
            Some(&[red, green, blue]) => [red, green, blue],
            _ => {
                return Err(Error::input(format!(
                    "{key} is one number, or three for red, green and blue: {key}=0.5,0.4,0.4."
                )));
            }
        };
        taken.insert(key.into(), value);
    }
    Ok(taken)
}

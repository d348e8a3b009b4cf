//! Grad-CAM++ (Chattopadhay et al., 2018): wₖ = Σ α G⁺ over the map, with
//! α = G² ÷ (2 G² + G³ Σ Aₖ).

use super::{Method, Needs, cam};
use crate::schema::About;

/// pytorch-grad-cam adds this to the denominator, and its maps are the ones people compare with.
const STABILISER: f64 = 1e-6;

pub const METHOD: Method = Method {
    about: About {
        id: "grad-cam++",
        name: "Grad-CAM++",
        summary: "Grad-CAM with weights that count only positive gradients, so small objects are not outweighed.",
        pick: "When the image holds several instances of the class.",
        paper: "Chattopadhay et al. (2018), Grad-CAM++: Generalized Gradient-Based Visual Explanations for Deep Convolutional Networks",
        ..cam::ABOUT
    },
    needs: Needs::FeatureMaps,
    settings: cam::settings,
    explain: |context| Box::pin(cam::explain(context, weigh)),
};

fn weigh(activations: &[f64], gradients: &[f64]) -> Vec<f64> {
    let total: f64 = activations.iter().sum();
    let term = |&g: &f64| g * g * g / (2.0 * g * g + total * g * g * g + STABILISER);
    vec![gradients.iter().filter(|&&g| g > 0.0).map(term).sum(); gradients.len()]
}

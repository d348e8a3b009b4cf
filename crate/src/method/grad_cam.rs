//! Grad-CAM (Selvaraju et al., 2017): wₖ = the mean of Gₖ over the map.

use super::{Method, Needs, cam};
use crate::schema::About;
use crate::stats::mean;

pub const METHOD: Method = Method {
    about: About {
        id: "grad-cam",
        name: "Grad-CAM",
        summary: "Adds up a layer's feature maps, each weighted by how much it moves the score.",
        pick: "A first look at where a CNN is looking: instant, but coarse.",
        paper: "Selvaraju et al. (2017), Grad-CAM: Visual Explanations from Deep Networks via Gradient-based Localization",
        ..cam::ABOUT
    },
    needs: Needs::FeatureMaps,
    settings: cam::settings,
    explain: |context| {
        Box::pin(cam::explain(context, |_, gradients| vec![mean(gradients); gradients.len()]))
    },
};

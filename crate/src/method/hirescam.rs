//! HiResCAM (Draelos and Carin, 2020): wₖ(i, j) = Gₖ(i, j), with no averaging.

use super::{Method, Needs, cam};
use crate::schema::About;

pub const METHOD: Method = Method {
    about: About {
        id: "hirescam",
        name: "HiResCAM",
        summary: "Multiplies each feature map by its gradient place by place. Just before global average pooling it equals Grad-CAM.",
        pick: "For earlier layers, where Grad-CAM's averaging lights up places that the model did not use.",
        paper: "Draelos and Carin (2020), Use HiResCAM instead of Grad-CAM for faithful explanations of convolutional neural networks",
        ..cam::ABOUT
    },
    needs: Needs::FeatureMaps,
    settings: cam::settings,
    explain: |context| Box::pin(cam::explain(context, |_, gradients| gradients.to_vec())),
};

//! DeepSHAP (Lundberg and Lee, 2017): the mean of DeepLIFT(x, x′) over every x′ of the background.

use super::{Method, Needs, deeplift};
use crate::schema::About;
use crate::subject::settings;

pub const METHOD: Method = Method {
    about: About {
        id: "deep-shap",
        name: "DeepSHAP",
        family: "Gradients",
        summary: "DeepLIFT against every background case in turn, averaged. It approximates Shapley values.",
        pick: "For many cases at once: close to Shapley values, with no sampling noise.",
        paper: "Lundberg and Lee (2017), A Unified Approach to Interpreting Model Predictions",
        axioms: deeplift::AXIOMS,
        cost: "about one gradient per background case",
        ..About::USUAL
    },
    needs: Needs::Gradient,
    settings: |model| [settings::unit(model.kind()), vec![deeplift::rule(model)]].concat(),
    explain: |context| {
        Box::pin(async { deeplift::against(context, context.subject.background()?).await })
    },
};

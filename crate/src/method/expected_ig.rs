//! Expected Integrated Gradients (Erion et al., 2021): the mean of IG(x, x′) over every x′ of the
//! background.

use super::integrated_gradients::along_paths;
use super::{Method, Needs, quadrature};
use crate::schema::{About, Axiom};
use crate::subject::settings;

pub const METHOD: Method = Method {
    about: About {
        id: "expected-ig",
        name: "Expected Integrated Gradients",
        family: "Gradients",
        summary: "Integrated Gradients from every background case in turn, averaged.",
        pick: "When no single baseline is a fair comparison.",
        paper: "Erion et al. (2021), Improving performance of deep learning models with axiomatic attribution priors and expected gradients",
        axioms: &Axiom::ALL,
        cost: "tens of gradients per background case",
        budget: Some(("steps", 1, 10_000)),
        ..About::USUAL
    },
    needs: Needs::Gradient,
    settings: |model| [settings::unit(model.kind()), quadrature::settings(model.kind())].concat(),
    explain: |context| {
        Box::pin(async { along_paths(context, context.subject.background()?).await })
    },
};

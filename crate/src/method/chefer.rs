//! Chefer, Gur and Wolf (CVPR 2021): the `[CLS]` row of Ā_L ⋯ Ā₁, where Ā = I + the mean over heads
//! of (∇A ⊙ R)⁺ and R is the relevance of the attention A. Its rules are in `graph/relevance.rs`.

use super::{Context, Method, Needs, flow};
use crate::Result;
use crate::graph::Rule;
use crate::job::Estimate;
use crate::schema::About;
use crate::subject::settings;

pub const METHOD: Method = Method {
    about: About {
        id: "chefer",
        name: "Chefer relevance",
        summary: "Rollout of the attention that is both relevant to the class and raises its score.",
        pick: "For an attention map that depends on the class. It shows only evidence in favour.",
        paper: "Chefer, Gur and Wolf (2021), Transformer Interpretability Beyond Attention Visualization",
        cost: "a few gradients",
        ..flow::ABOUT
    },
    needs: Needs::Score,
    settings: |model| settings::unit(model.kind()),
    explain: |context| Box::pin(explain(context)),
};

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let network = &context.subject.network;
    let (tape, taps) = flow::record(context, Rule::Relevance.keep()).await?;
    let (_, gradients) = network.pull_back(&tape, Rule::Gradient, &taps).await?;
    let (_, relevance) = network.pull_back(&tape, Rule::Relevance, &taps).await?;
    flow::weighted(context.subject, &tape, &taps, &relevance, &gradients)
}

//! Chefer, Gur and Wolf (ICCV 2021): the `[CLS]` row of Ā_L ⋯ Ā₁, where Ā = I + the mean over heads
//! of (∇A ⊙ A)⁺.

use super::{Context, Method, Needs, flow};
use crate::Result;
use crate::graph::Rule;
use crate::job::Estimate;
use crate::schema::About;
use crate::subject::settings;

pub const METHOD: Method = Method {
    about: About {
        id: "gradient-rollout",
        name: "Gradient rollout",
        summary: "Rollout of the attention that raises the score, weighted by its gradient.",
        pick: "A simpler form of Chefer relevance, usually close to it.",
        paper: "Chefer, Gur and Wolf (2021), Generic Attention-model Explainability for Interpreting Bi-Modal and Encoder-Decoder Transformers",
        cost: "one gradient",
        ..flow::ABOUT
    },
    needs: Needs::Score,
    settings: |model| settings::unit(model.kind()),
    explain: |context| Box::pin(explain(context)),
};

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let (tape, taps) = flow::record(context, Rule::Gradient.keep()).await?;
    let (_, gradients) = context.subject.network.pull_back(&tape, Rule::Gradient, &taps).await?;
    let attention: Vec<Vec<f32>> = taps.iter().map(|&tap| tape.value(tap).to_vec()).collect();
    flow::weighted(context.subject, &tape, &taps, &attention, &gradients)
}

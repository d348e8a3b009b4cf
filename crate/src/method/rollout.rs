//! Attention rollout (Abnar and Zuidema, 2020): the `[CLS]` row of Ã_L ⋯ Ã₁, where Ã = (Ā + I) ÷ 2
//! and Ā is a layer's attention averaged over its heads.

use super::{Context, Method, Needs, flow};
use crate::Result;
use crate::graph::Keep;
use crate::job::Estimate;
use crate::schema::About;
use crate::subject::settings;

pub const METHOD: Method = Method {
    about: About {
        id: "rollout",
        name: "Attention rollout",
        summary: "Follows attention through all the layers, to see how much of each word reaches the vector that is classified.",
        pick: "To see where information flows. It is the same for every class, so it is no reason for a decision.",
        paper: "Abnar and Zuidema (2020), Quantifying Attention Flow in Transformers",
        cost: "one score",
        ..flow::ABOUT
    },
    needs: Needs::Attention,
    settings: |model| settings::unit(model.kind()),
    explain: |context| Box::pin(explain(context)),
};

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let (tape, taps) = flow::record(context, Keep::Nothing).await?;
    let layer = |&tap: &usize| flow::mean_of_heads(&tape, tap, tape.value(tap).iter().copied());
    let rows = flow::roll_out(&taps.iter().map(layer).collect::<Vec<_>>(), 0.5);
    let measure = "Share of the attention that reaches [CLS]".into();
    Ok(flow::estimate(context.subject, &rows[rows.len() - 1].clone(), measure, rows, Vec::new()))
}

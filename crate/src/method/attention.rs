//! Raw attention (Vaswani et al., 2017): the `[CLS]` row of softmax(Q Kᵀ ÷ √d) in one layer.

use super::{Context, Method, Needs, flow};
use crate::Result;
use crate::graph::Keep;
use crate::job::Estimate;
use crate::model::Model;
use crate::schema::{About, Setting};
use crate::subject::settings;

pub const METHOD: Method = Method {
    about: About {
        id: "attention",
        name: "Attention",
        summary: "How much the first token attends to each word, in one layer and head.",
        pick: "To look inside one layer. Attention alone does not say what moved the score.",
        paper: "Vaswani et al. (2017), Attention Is All You Need",
        cost: "one score",
        ..flow::ABOUT
    },
    needs: Needs::Attention,
    settings,
    explain: |context| Box::pin(explain(context)),
};

fn settings(model: &Model) -> Vec<Setting> {
    let layers = &model.graph.attention;
    let heads = layers.first().map_or(1, |tap| model.graph.nodes[tap.full].shape[1]);
    let own = vec![
        Setting::whole("layer", "Layer", 1, layers.len()).by_default(layers.len() as f64),
        Setting::whole("head", "Head", 1, heads).help("By default, the mean of all heads."),
    ];
    [own, settings::unit(model.kind())].concat()
}

async fn explain(Context { subject, options, .. }: &Context<'_>) -> Result<Estimate> {
    let taps: Vec<_> = subject.network.graph.attention.iter().map(|tap| tap.full).collect();
    let tape = subject.network.record(subject.point().to_vec(), &taps, Keep::Nothing).await?;
    let tokens = tape.shape(taps[0])[3];
    let matrix = |tap| -> flow::Matrix {
        let all = tape.value(tap);
        let Some(head) = options.whole("head") else {
            return flow::mean_of_heads(&tape, tap, all.iter().copied());
        };
        let lines = all.chunks_exact(tokens).skip((head - 1) * tokens).take(tokens);
        lines.map(|line| line.iter().map(|&share| share.into()).collect()).collect()
    };
    let rows: Vec<_> = taps.iter().map(|&tap| matrix(tap).swap_remove(0)).collect();
    let layer = options.required("layer") as usize;
    let measure = format!("Share of the attention of [CLS] in layer {layer}");
    Ok(flow::estimate(subject, &rows[layer - 1].clone(), measure, rows, matrix(taps[layer - 1])))
}

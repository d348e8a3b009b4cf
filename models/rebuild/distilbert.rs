//! What the two text models share: DistilBERT's shape, its vocabulary and 8-bit packing.

use rushlight::schema::{FileEntry, HubSource, InputSpec, Layer, Network, TextSample, TextSpec};

use crate::folder::pinned;

const VOCABULARY: &str = "vocab.txt";

pub fn hub(repository: &str, weights: FileEntry) -> HubSource {
    let vocabulary = pinned(
        VOCABULARY,
        231_508,
        "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    );
    HubSource { repository: repository.into(), files: vec![weights, vocabulary], quantise: true }
}

pub fn network(head: Vec<Layer>) -> Network {
    Network::Distilbert { layers: 6, heads: 12, head }
}

/// `samples` are titles and texts.
pub fn input(samples: &[(&str, &str)], background: &[&str]) -> InputSpec {
    let sample =
        |&(title, text): &(&str, &str)| TextSample { title: title.into(), text: text.into() };
    InputSpec::Text(TextSpec {
        vocabulary: VOCABULARY.into(),
        lowercase: true,
        max_tokens: 512,
        samples: samples.iter().map(sample).collect(),
        background: background.iter().map(|&text| text.into()).collect(),
    })
}

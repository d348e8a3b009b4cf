//! `sentiment`: DistilBERT as fine-tuned on SST-2. Only its manifest is made here.

use rushlight::schema::{Layer, Manifest, OutputSpec};

use crate::distilbert;
use crate::folder::{About, Folder, pinned};

const ABOUT: About = About {
    title: "Sentiment of a text",
    summary: "Tells negative from positive English text. It learned from film reviews and knows \
        nothing of credit risk, but it reacts strongly to single words, which makes it the \
        clearer model on which to learn the text methods.",
    credit: "distilbert-base-uncased-finetuned-sst-2-english, by Hugging Face, Apache-2.0, \
        fine-tuned on the Stanford Sentiment Treebank (Socher et al., 2013). Its weights are \
        rounded to 8 bits. The sample texts are invented.",
};
const SAMPLES: [(&str, &str); 4] = [
    (
        "Sample: a hard year",
        "Sales collapsed this winter and we are struggling to pay our suppliers.",
    ),
    (
        "Sample: a good year",
        "The shop had an excellent year and our loyal customers keep coming back.",
    ),
    (
        "Sample: a turn for the better",
        "Last spring was difficult, but the business is healthy again.",
    ),
    ("Sample: a negation", "The new contract is not as good as we had hoped."),
];
const BACKGROUND: [&str; 4] = [
    "The office is on the second floor of the building.",
    "We are pleased with how the year has gone.",
    "The statement is sent at the end of each month.",
    "The delivery was late and the box was damaged.",
];

pub fn build(folder: &Folder) -> Manifest {
    let dense = |name: &str| Layer::Dense { name: name.into() };
    let network =
        distilbert::network(vec![dense("pre_classifier"), Layer::Relu, dense("classifier")]);
    let output = OutputSpec {
        classes: vec!["NEGATIVE".into(), "POSITIVE".into()],
        adverse: Some("NEGATIVE".into()),
        ..OutputSpec::default()
    };
    let weights = pinned(
        "model.safetensors",
        267_832_558,
        "7c3919835e442510166d267fe7cbe847e0c51cd26d9ba07b89a57b952b49b8aa",
    );
    Manifest {
        hub: Some(distilbert::hub(
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
            weights,
        )),
        ..folder.manifest(&ABOUT, distilbert::input(&SAMPLES, &BACKGROUND), network, output)
    }
}

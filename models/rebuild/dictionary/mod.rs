//! `narrative-dictionary`: a sparse dictionary of the `narrative` encoder's middle layer.

mod fit;
mod vocabulary;

use std::path::Path;

use futures_lite::future::block_on;
use indicatif::ProgressIterator;
use rushlight::cli::open_model;
use rushlight::model::dictionary::{DICTIONARY_FORMAT, Dictionary, Legend, Reconstruction, Seam};
use rushlight::model::{Model, read_manifest};
use rushlight::schema::{Explanation, MANIFEST_FILE, Manifest, Options};
use rushlight::subject::{Case, Subject, Text};

use crate::folder::Folder;
use crate::{Result, narrative};

const FILE: &str = "dictionary.safetensors";
const LAYER: usize = 3;
const TRAINING_TEXTS: usize = 1800;
const HELD_OUT_TEXTS: usize = 120;
/// Many short texts vary more than a few long ones.
const MOST_WORDS: usize = 60;

struct Passage {
    /// For each token but `[CLS]` and `[SEP]`, the word that it is a piece of, in lower case.
    words: Vec<String>,
    /// Of every token.
    activations: Vec<f32>,
}

/// Adds a dictionary to the model in `shipped`.
pub fn build(folder: &mut Folder, shipped: &Path, data: &Path) -> Result<Manifest> {
    let manifest = read_manifest(&std::fs::read(shipped.join(MANIFEST_FILE))?)?;
    for file in &manifest.files {
        folder.add(&file.name, std::fs::read(shipped.join(&file.name))?);
    }
    let model = open_model(&shipped.to_string_lossy())?;
    let seam = Seam::after(&model, LAYER)?;
    let loans = narrative::read(data)?;
    let (training, unseen) = narrative::split(&loans);
    let passages = |loans: &[narrative::Loan], most: usize| -> Result<Vec<Passage>> {
        println!("Encoding {} texts", loans.len().min(most));
        loans.iter().take(most).progress().map(|loan| passage(&model, &seam, &loan.text)).collect()
    };
    let training = passages(training, TRAINING_TEXTS)?;
    let tokens = training.iter().map(|it| &it.activations[seam.words(&it.activations)]);
    let tokens: Vec<&[f32]> = tokens.flat_map(|words| words.chunks_exact(seam.width)).collect();
    let weights = fit::fit(&tokens)?;

    // The figures are those of the weights as they are stored, in half precision.
    let mut legend = Legend {
        format: DICTIONARY_FORMAT,
        layer: LAYER,
        active: fit::ACTIVE,
        vocabulary: vec![Vec::new(); fit::FEATURES],
        training_tokens: tokens.len(),
        held_out: Reconstruction::default(),
    };
    let dictionary = Dictionary::read(&Dictionary::file(&legend, &weights)?)?;
    legend.vocabulary = vocabulary::top_words(&dictionary, &seam, &training);
    legend.held_out = judge(&dictionary, &seam, &passages(unseen, HELD_OUT_TEXTS)?)?;
    println!("Trained on {} tokens. Held out: {:?}", tokens.len(), legend.held_out);
    let dictionary = Some(folder.add_pinned(FILE, Dictionary::file(&legend, &weights)?));
    Ok(Manifest { dictionary, ..manifest })
}

fn passage(model: &Model, seam: &Seam, text: &str) -> Result<Passage> {
    let text = text.split_whitespace().take(MOST_WORDS).collect::<Vec<_>>().join(" ");
    let options = Options::default();
    let subject = Subject::new(model, Case::Text(Text::read(model, &text)?), None, &options)?;
    let mut named = Explanation::default();
    subject.present(vec![0.0; subject.parts()], Vec::new(), &mut named);
    Ok(Passage {
        words: subject.part_of_each_cell().map(|at| named.parts[at].name.to_lowercase()).collect(),
        activations: block_on(seam.activations(subject.point()))?,
    })
}

fn judge(dictionary: &Dictionary, seam: &Seam, unseen: &[Passage]) -> Result<Reconstruction> {
    let (mut missed, mut spread, mut fired) = (0.0, 0.0, [false; fit::FEATURES]);
    let mut logits = Vec::new();
    for Passage { activations, .. } in unseen {
        let words = seam.words(activations);
        let codes = dictionary.encode(&activations[words.clone()]);
        codes.iter().flatten().for_each(|&(feature, _)| fired[feature] = true);
        let mut rebuilt = activations.clone();
        rebuilt[words.clone()].copy_from_slice(&dictionary.decode(&codes));
        let misses = dictionary.misses(&activations[words.clone()], &rebuilt[words]);
        (missed, spread) = (missed + misses[0], spread + misses[1]);
        let logit = |values| block_on(seam.outputs(values)).map(|outputs| f64::from(outputs[0]));
        logits.push([logit(activations.clone())?, logit(rebuilt)?]);
    }
    let mean = logits.iter().map(|[own, _]| own).sum::<f64>() / logits.len() as f64;
    let moved: f64 = logits.iter().map(|[own, rebuilt]| (own - rebuilt).powi(2)).sum();
    let varied: f64 = logits.iter().map(|[own, _]| (own - mean).powi(2)).sum();
    Ok(Reconstruction {
        texts: unseen.len(),
        tokens: unseen.iter().map(|passage| passage.words.len()).sum(),
        variance: 1.0 - missed / spread,
        score: 1.0 - moved / varied,
        silent: fired.iter().filter(|&&fired| !fired).count(),
    })
}

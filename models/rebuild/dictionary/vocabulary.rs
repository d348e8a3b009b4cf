//! The words on which each feature fires most strongly. They are single words that many borrowers
//! used, so that nobody's text or details are shipped.

use std::collections::{BTreeMap, BTreeSet};

use rushlight::model::dictionary::{Dictionary, Seam};

use super::Passage;
use super::fit::FEATURES;

const FEWEST_TEXTS: usize = 10;
const WORDS_PER_FEATURE: usize = 6;
/// A word is listed only if it scores this share of the feature's best.
const LEAST_SHARE: f32 = 0.15;
/// Imagined silent uses of each word, so that a few strong ones do not outrank many.
const PRIOR_USES: f32 = 10.0;

#[derive(Default)]
struct Uses {
    texts: BTreeSet<usize>,
    tokens: f32,
    strengths: BTreeMap<usize, f32>,
}

pub fn top_words(dictionary: &Dictionary, seam: &Seam, passages: &[Passage]) -> Vec<Vec<String>> {
    let mut uses = BTreeMap::<&str, Uses>::new();
    for (text, Passage { words, activations }) in passages.iter().enumerate() {
        for (word, code) in
            words.iter().zip(dictionary.encode(&activations[seam.words(activations)]))
        {
            let word = if word.contains(char::is_numeric) { "(a number)" } else { word };
            let uses = uses.entry(word).or_default();
            uses.texts.insert(text);
            uses.tokens += 1.0;
            for (feature, strength) in code {
                *uses.strengths.entry(feature).or_default() += strength;
            }
        }
    }
    let mut scored = vec![Vec::new(); FEATURES];
    for (word, uses) in uses.iter().filter(|(_, uses)| uses.texts.len() >= FEWEST_TEXTS) {
        for (&feature, strength) in &uses.strengths {
            scored[feature].push((strength / (uses.tokens + PRIOR_USES), *word));
        }
    }
    let best = |mut words: Vec<(f32, &str)>| {
        words.sort_by(|a, b| b.0.total_cmp(&a.0));
        let strong = words.iter().take_while(|word| word.0 >= LEAST_SHARE * words[0].0);
        strong.take(WORDS_PER_FEATURE).map(|word| word.1.to_owned()).collect()
    };
    scored.into_iter().map(best).collect()
}

//! A text, whose parts are tokens, words or phrases.

use std::rc::Rc;

use futures_lite::future::block_on;

use super::phrases::{PHRASE, gap};
use super::{Layout, Network, References};
use crate::model::{Model, Token, Vocabulary};
use crate::schema::{Cut, InputSpec, Part, TextSpec};
use crate::stats::standard_deviation;
use crate::{Error, Result};

const MAX_CHARACTERS: usize = 100_000;

pub struct Text {
    characters: Vec<char>,
    /// The tokens that the model reads between `[CLS]` and `[SEP]`.
    tokens: Vec<Token>,
    pub(super) point: Vec<f32>,
    pub(super) cut: Option<Cut>,
}

/// A text's logits, or its `[CLS]` vector where the model has no classifier.
pub fn text_outputs(model: &Model, text: &str) -> Result<Vec<f32>> {
    let text = Text::read(model, text)?;
    block_on(Network::new(model, None, text.len()).outputs(text.point))
}

fn spec(model: &Model) -> Result<&TextSpec> {
    match &model.manifest.input {
        InputSpec::Text(spec) => Ok(spec),
        other => {
            Err(Error::input(format!("This model reads {}, not text.", other.kind().plural())))
        }
    }
}

impl Text {
    pub fn read(model: &Model, text: &str) -> Result<Self> {
        let (room, vocabulary) = (spec(model)?.max_tokens - 2, model.vocabulary());
        let characters: Vec<char> = text.chars().take(MAX_CHARACTERS + 1).collect();
        if characters.len() > MAX_CHARACTERS {
            return Err(Error::too_large("The text is over 100,000 characters. Shorten it."));
        }
        let mut tokens = vocabulary.tokens(text)?;
        if tokens.is_empty() {
            return Err(Error::input(
                "The text is empty, so there is nothing to explain. Type some.",
            ));
        }
        // An accent that the tokenizer strips still belongs to its letter on the page.
        for at in 0..tokens.len() {
            let next = tokens.get(at + 1).map_or(characters.len(), |next| next.span[0]);
            let end = &mut tokens[at].span[1];
            *end += (*end..next).take_while(|&at| !characters[at].is_whitespace()).count();
        }
        let cut = tokens.get(room).map(|first| Cut {
            tokens: tokens.len(),
            kept: room,
            at: first.span[0],
        });
        tokens.truncate(room);
        let point = embed(vocabulary, tokens.iter().map(|token| token.id))?;
        Ok(Self { characters, tokens, point, cut })
    }

    /// Tokens, with `[CLS]` and `[SEP]`.
    pub(super) fn len(&self) -> usize {
        self.tokens.len() + 2
    }

    pub fn cut_note(&self) -> Option<String> {
        let Cut { tokens, kept, .. } = self.cut?;
        Some(format!(
            "The model reads the first {kept} of this text's {tokens} tokens; the rest is cut."
        ))
    }

    pub(super) fn token_names(&self) -> Vec<String> {
        let own = self.tokens.iter().map(|token| &token.text[..]);
        ["[CLS]"].into_iter().chain(own).chain(["[SEP]"]).map(String::from).collect()
    }

    fn written(&self, [start, end]: [usize; 2]) -> String {
        self.characters[start..end].iter().collect()
    }

    /// How strongly the text breaks before each token; 0 inside a word.
    pub(super) fn gaps(&self) -> Vec<u8> {
        let before =
            |at: usize| if at == 0 { u8::MAX } else { gap(&self.tokens, at, &self.characters) };
        (0..self.tokens.len()).map(before).collect()
    }

    pub(super) fn layout(&self, unit: &str) -> Layout {
        let least_gap = match unit {
            "token" => 0,
            "phrase" => PHRASE,
            _ => 1,
        };
        let (mut spans, mut owners) = (Vec::<[usize; 2]>::new(), vec![None]);
        for (token, gap) in self.tokens.iter().zip(self.gaps()) {
            match spans.last_mut() {
                Some(span) if gap < least_gap => span[1] = token.span[1],
                _ => spans.push(token.span),
            }
            owners.push(Some(spans.len() as u32 - 1));
        }
        owners.push(None);
        let part = |name: Option<String>, span: Option<[usize; 2]>| {
            let written = span.map(|span| self.written(span)).or(name.clone()).unwrap_or_default();
            Part {
                name: name.unwrap_or(written.clone()),
                value: written[..].into(),
                span,
                ..Part::default()
            }
        };
        if unit != "token" {
            return Layout {
                owners,
                parts: spans.into_iter().map(|span| part(None, Some(span))).collect(),
            };
        }
        let spans = [None].into_iter().chain(spans.into_iter().map(Some)).chain([None]);
        let named = self.token_names().into_iter().zip(spans);
        Layout {
            owners: (0..self.len() as u32).map(Some).collect(),
            parts: named.map(|(name, span)| part(Some(name), span)).collect(),
        }
    }

    /// The floats of the point that are not `[CLS]` or `[SEP]`.
    fn inner(&self) -> std::ops::Range<usize> {
        let width = self.point.len() / self.len();
        width..self.point.len() - width
    }

    pub(super) fn baseline(&self, vocabulary: &Vocabulary, name: &str) -> Result<References> {
        let (embedding, called) = match name {
            "pad" => (vocabulary.embed(&[vocabulary.pad])?, "[PAD]"),
            "mean" => (vocabulary.mean_embedding()?, "the average word"),
            _ => (vocabulary.embed(&[vocabulary.mask])?, "[MASK]"),
        };
        let mut point = self.point.clone();
        point[self.inner()].copy_from_slice(&embedding.repeat(self.tokens.len()));
        Ok(References::one(point, format!("the text with every word replaced by {called}")))
    }

    /// The model's background texts, each repeated or cut to this one's length.
    pub(super) fn background(&self, model: &Model) -> Result<References> {
        let fit = |text: &String| {
            let other = Self::read(model, text)?;
            let ids = other.tokens.iter().map(|token| token.id).cycle().take(self.tokens.len());
            embed(model.vocabulary(), ids)
        };
        let points: Vec<_> = spec(model)?.background.iter().map(fit).collect::<Result<_>>()?;
        let description = format!("{} background texts, fitted to this one's length", points.len());
        Ok(References { points: Rc::new(points), description })
    }

    pub(super) fn spread(&self) -> Vec<f32> {
        let entries: Vec<f64> = self.point[self.inner()].iter().map(|&x| x.into()).collect();
        let mut spread = vec![0.0; self.point.len()];
        spread[self.inner()].fill(standard_deviation(&entries) as f32);
        spread
    }
}

fn embed(vocabulary: &Vocabulary, ids: impl Iterator<Item = u32>) -> Result<Vec<f32>> {
    let ids: Vec<u32> = [vocabulary.start].into_iter().chain(ids).chain([vocabulary.end]).collect();
    vocabulary.embed(&ids)
}

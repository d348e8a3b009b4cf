//! A text model's tokenizer and word embeddings.

use std::sync::OnceLock;

use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{AddedToken, Tokenizer};

use super::require_media;
use super::weights::Stored;
use crate::schema::TextSpec;
use crate::{Error, Result};

const SPECIAL: [&str; 5] = ["[CLS]", "[SEP]", "[MASK]", "[PAD]", "[UNK]"];

pub struct Vocabulary {
    tokenizer: Tokenizer,
    embeddings: Stored,
    mean: OnceLock<Result<Vec<f32>>>,
    pub width: usize,
    pub start: u32,
    pub end: u32,
    pub mask: u32,
    pub pad: u32,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub id: u32,
    pub text: String,
    /// In code points of the original text.
    pub span: [usize; 2],
    /// The pieces of a word share this.
    pub word: Option<u32>,
}

fn tokenizer(spec: &TextSpec, file: &[u8]) -> tokenizers::Result<Tokenizer> {
    if spec.vocabulary.ends_with(".json") {
        let mut tokenizer = Tokenizer::from_bytes(file)?;
        tokenizer.with_padding(None).with_truncation(None)?;
        return Ok(tokenizer);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let pieces = WordPiece::builder().vocab(WordPiece::read_bytes(text.as_bytes())?).build()?;
    let mut tokenizer = Tokenizer::new(pieces);
    tokenizer.with_normalizer(Some(BertNormalizer::new(true, true, None, spec.lowercase)))?;
    tokenizer.with_pre_tokenizer(Some(BertPreTokenizer));
    tokenizer.add_special_tokens(SPECIAL.map(|token| AddedToken::from(token, true)))?;
    Ok(tokenizer)
}

impl Vocabulary {
    pub(super) fn new(spec: &TextSpec, file: &[u8], embeddings: Stored) -> Result<Self> {
        let invalid = |cause: String| Error::model(cause).within(&spec.vocabulary);
        let tokenizer = tokenizer(spec, file).map_err(|error| invalid(error.to_string()))?;
        let (rows, width) = (embeddings.dims()[0], embeddings.dims()[1]);
        if tokenizer.get_vocab(true).into_values().any(|id| id as usize >= rows) {
            return Err(invalid(format!("it has more tokens than the model's {rows} embeddings.")));
        }
        let [start, end, mask, pad, _] = SPECIAL.map(|token| {
            tokenizer.token_to_id(token).ok_or_else(|| invalid(format!("it has no {token}.")))
        });
        let (start, end, mask, pad) = (start?, end?, mask?, pad?);
        Ok(Self { tokenizer, embeddings, mean: OnceLock::new(), width, start, end, mask, pad })
    }

    /// Every token of `text`, without `[CLS]` and `[SEP]`.
    pub fn tokens(&self, text: &str) -> Result<Vec<Token>> {
        require_media()?;
        let encoding = self.tokenizer.encode_char_offsets(text, false).map_err(Error::input)?;
        let token = |at: usize| Token {
            id: encoding.get_ids()[at],
            text: encoding.get_tokens()[at].clone(),
            span: encoding.get_offsets()[at].into(),
            word: encoding.get_word_ids()[at],
        };
        Ok((0..encoding.len()).map(token).collect())
    }

    pub fn embed(&self, ids: &[u32]) -> Result<Vec<f32>> {
        require_media()?;
        self.embeddings.rows(ids)
    }

    /// The mean of the whole table.
    pub fn mean_embedding(&self) -> Result<Vec<f32>> {
        let compute = || {
            let ids: Vec<u32> = (0..self.embeddings.dims()[0] as u32).collect();
            let mut sums = vec![0.0_f64; self.width];
            for ids in ids.chunks(1024) {
                for row in self.embed(ids)?.chunks_exact(self.width) {
                    sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
                }
            }
            Ok(sums.iter().map(|sum| (sum / ids.len() as f64) as f32).collect())
        };
        self.mean.get_or_init(compute).clone()
    }
}

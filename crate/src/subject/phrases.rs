//! Where a text breaks, and how strongly. Phrases and the partition tree both follow from this.

use crate::model::Token;

const JOINED: u8 = 1;
const WORD: u8 = 2;
/// Breaks of at least this strength end a phrase.
pub(super) const PHRASE: u8 = 3;
const CLAUSE: u8 = 4;
const SENTENCE: u8 = 5;

/// English words that open a phrase.
const CONNECTIVES: [&str; 16] = [
    "after", "although", "and", "because", "before", "but", "if", "or", "since", "so", "though",
    "unless", "until", "when", "which", "while",
];

/// The strength of the break before token `at`, which is not the first. It is 0 inside a word.
pub(super) fn gap(tokens: &[Token], at: usize, characters: &[char]) -> u8 {
    let (before, after) = (&tokens[at - 1], &tokens[at]);
    let between = characters.get(before.span[1]..after.span[0]).unwrap_or_default();
    let starts_longer_word = tokens.get(at + 1).is_some_and(|next| next.word == after.word);
    match characters[before.span[1].saturating_sub(1)] {
        _ if before.word == after.word => 0,
        '。' | '！' | '？' => SENTENCE,
        '，' | '；' | '：' | '、' => CLAUSE,
        // As in "don't" and "3.5".
        _ if between.is_empty() => JOINED,
        '.' | '!' | '?' => SENTENCE,
        _ if between.contains(&'\n') => SENTENCE,
        ',' | ';' | ':' => CLAUSE,
        _ if CONNECTIVES.contains(&&after.text.to_lowercase()[..]) && !starts_longer_word => PHRASE,
        _ => WORD,
    }
}

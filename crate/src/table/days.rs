//! Timestamps are nearly all different, so they overflow a column's list of texts. Their days do not.

use std::collections::HashMap;

/// About 55 years of days.
const MOST_DAYS: usize = 20_000;

/// `text` without its time of day, if it has one.
pub fn without_time(text: &str) -> String {
    let Some((start, time)) = text.split_once(':') else { return text.into() };
    let before_hour = start.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let before_mark = before_hour.strip_suffix('T').filter(|it| it.ends_with(char::is_numeric));
    // SAS parts the time from the day with a colon.
    let day = before_mark.or(before_hour.strip_suffix(' ')).unwrap_or(start);
    // C's `asctime` writes the year last.
    let is_year = |word: &&str| word.len() == 4 && word.bytes().all(|it| it.is_ascii_digit());
    format!("{day} {}", time.rsplit(' ').next().filter(is_year).unwrap_or_default())
}

/// The days of the cells that came too late for a place among a column's texts.
#[derive(Default)]
pub struct LateDays {
    /// Each different one, with its number.
    pub days: HashMap<String, u16>,
    /// The number of each such cell's day. It stops short if the cells are too varied to be days.
    pub cells: Vec<u16>,
}

impl LateDays {
    pub fn push(&mut self, text: &str) {
        let fresh = self.days.len();
        if fresh < MOST_DAYS {
            self.cells.push(*self.days.entry(without_time(text)).or_insert(fresh as u16));
        }
    }
}

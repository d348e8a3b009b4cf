//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

use crate::{Error, Result};

const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl Notation {
    pub fn parse(self, text: &str) -> Option<f64> {
        let (decimal, thousands) = (self.mark(), self.other().mark());
        if !text.contains([',', thousands])
            && let Ok(number) = text.parse::<f64>()
        {
            return number.is_finite().then_some(number);
        }
        if !text.contains(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        // Accountants write a negative amount in brackets, or with the minus last.
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negative = bracketed.or(text.strip_prefix(['-', '−'])).or(text.strip_suffix('-'));
        let text = negative.unwrap_or(text).trim_matches(CURRENCIES).trim();
        let text = format!("{}{text}", if negative.is_some() { "-" } else { "" });
        let (whole, fraction) = text.split_once(decimal).unwrap_or((&text, ""));
        let unsigned = whole.trim_start_matches(['-', '+']);
        let groups: Vec<&str> =
            unsigned.split([thousands, ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
        let well_grouped = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|g| g.len() == 3 && g.bytes().all(|b| b.is_ascii_digit()));
        if groups.len() > 1 && !well_grouped {
            return None;
        }
        let sign = &whole[..whole.len() - unsigned.len()];
        let point = if fraction.is_empty() { "" } else { "." };
        let plain = format!("{sign}{}{point}{fraction}", groups.concat());
        plain.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn with_mark(mark: char) -> Result<Self> {
        let known = [Self::Point, Self::Comma].into_iter().find(|it| it.mark() == mark);
        known.ok_or_else(|| Error::input("The decimal mark must be a point or a comma."))
    }

    pub fn mark(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// The quick way for most cells: up to 15 digits that only `notation` can read so. It also says
/// whether they have a decimal mark.
pub fn whole_or_plain(bytes: &[u8], notation: Notation) -> Option<(f64, bool)> {
    const POWERS: [f64; 15] =
        [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let (sign, digits) = bytes.strip_prefix(b"-").map_or((1.0, bytes), |digits| (-1.0, digits));
    if !(1..=15).contains(&digits.len()) {
        return None;
    }
    let (mut whole, mut mark) = (0_u64, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => whole = whole * 10 + u64::from(byte - b'0'),
            _ if byte == notation.mark() as u8 && mark.is_none() && at > 0 => mark = Some(at),
            _ => return None,
        }
    }
    let places = mark.map_or(0, |at| digits.len() - at - 1);
    let could_be_thousands = places == 3 && digits.len() <= 7 && digits[0] != b'0';
    // Both sides of the division are exact, so it rounds as a full parser would.
    (!could_be_thousands).then(|| (sign * whole as f64 / POWERS[places], mark.is_some()))
}

#[cfg(test)]
mod tests {
    use super::Notation::{Comma, Point};

    #[test]
    fn each_notation_reads_its_own_numbers_only() {
        for (text, point, comma) in [
            ("12", Some(12.0), Some(12.0)),
            ("-1,234.5", Some(-1234.5), None),
            ("−1.234,5", None, Some(-1234.5)),
            ("1.234", Some(1.234), Some(1234.0)),
            ("0.125", Some(0.125), None),
            ("1 234 567", Some(1234567.0), Some(1234567.0)),
            ("2,5E+03", None, Some(2500.0)),
            ("12,34,5", None, None),
            ("-$1,200.50", Some(-1200.5), None),
            ("(1 200,5 €)", None, Some(-1200.5)),
            ("1-2", None, None),
            ("inf", None, None),
            ("", None, None),
        ] {
            assert_eq!((Point.parse(text), Comma.parse(text)), (point, comma), "{text}");
        }
    }

    #[test]
    fn the_quick_way_agrees_with_the_full_one() {
        use rand::{Rng, SeedableRng};
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        for _ in 0..20_000 {
            let size = 10_f64.powi(random.random_range(0..9));
            let text =
                format!("{:.*}", random.random_range(0..8), random.random_range(-size..size));
            if let Some((number, has_mark)) = super::whole_or_plain(text.as_bytes(), Point) {
                assert_eq!(Ok(number), text.parse());
                assert_eq!(Comma.parse(&text), (!has_mark).then_some(number), "{text}");
            }
        }
    }
}

//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl Notation {
    pub fn parse(self, text: &str) -> Option<f64> {
        let (decimal, thousands) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        if !text.contains([',', thousands])
            && let Ok(number) = text.parse::<f64>()
        {
            return number.is_finite().then_some(number);
        }
        let text = text.replace('−', "-");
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

    /// The notation in which alone `text` is a number.
    pub fn implied_by(text: &str) -> Option<Self> {
        if !text.contains(['.', ',']) {
            return None;
        }
        match (Self::Point.parse(text), Self::Comma.parse(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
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
            ("inf", None, None),
            ("", None, None),
        ] {
            assert_eq!((Point.parse(text), Comma.parse(text)), (point, comma), "{text}");
        }
    }
}

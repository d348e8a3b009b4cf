//! Colours, type and the choices that a reader makes about a chart.

use std::fmt;

/// Fonts that are already on the device.
pub const FONT: &str =
    "-apple-system, BlinkMacSystemFont, 'Segoe UI', Inter, Roboto, system-ui, sans-serif";

/// Red, green, blue and opacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 4]);

impl Colour {
    pub const fn hex(rgb: u32) -> Self {
        Self([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8, 255])
    }

    pub fn faded(self, opacity: f64) -> Self {
        let [red, green, blue, alpha] = self.0;
        Self([red, green, blue, (f64::from(alpha) * opacity.clamp(0.0, 1.0)).round() as u8])
    }

    /// The colour that lies `share` of the way from this one to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        Self(std::array::from_fn(|channel| {
            let (from, to) = (f64::from(self.0[channel]), f64::from(other.0[channel]));
            (from + (to - from) * share.clamp(0.0, 1.0) + 0.5) as u8
        }))
    }
}

/// As CSS writes it, without its opacity.
impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue, _] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Theme {
    pub paper: Colour,
    pub ink: Colour,
    pub muted: Colour,
    pub rule: Colour,
    /// Curves, and values whose sign means nothing.
    pub accent: Colour,
    pub raises: Colour,
    pub lowers: Colour,
}

impl Theme {
    pub const LIGHT: Self = Self {
        paper: Colour::hex(0xffffff),
        ink: Colour::hex(0x1d1c21),
        muted: Colour::hex(0x625f6b),
        rule: Colour::hex(0xe7e4df),
        accent: Colour::hex(0x5b45b0),
        raises: Colour::hex(0xdd5a1c),
        lowers: Colour::hex(0x2479c7),
    };

    pub const DARK: Self = Self {
        paper: Colour::hex(0x1c1b21),
        ink: Colour::hex(0xeeecf1),
        muted: Colour::hex(0xa9a5b3),
        rule: Colour::hex(0x34323c),
        accent: Colour::hex(0xb3a2f7),
        raises: Colour::hex(0xf5833f),
        lowers: Colour::hex(0x55a6ee),
    };

    /// Warm always means more risk, so the pair changes places when the class explained is the
    /// one that is good for the applicant.
    pub fn for_favourable_target(self) -> Self {
        Self { raises: self.lowers, lowers: self.raises, ..self }
    }

    pub fn of_sign(&self, value: f64, signed: bool) -> Colour {
        match (signed, value < 0.0) {
            (false, _) => self.accent,
            (true, false) => self.raises,
            (true, true) => self.lowers,
        }
    }

    /// Colours that tell methods apart. They avoid the pair that means more or less risk.
    pub fn series(&self, index: usize) -> Colour {
        const HUES: [u32; 7] =
            [0xd9a400, 0x12a08a, 0xd9649c, 0x5db4e0, 0x8f6a3c, 0x8fb339, 0x8a8794];
        (index % 8).checked_sub(1).map_or(self.accent, |at| Colour::hex(HUES[at]))
    }

    /// The far end of a scale from the accent, where sign says nothing of risk.
    pub fn counterpart(&self) -> Colour {
        self.series(1)
    }

    /// The fill of a cell whose value is `strength`, from −1 to 1.
    pub fn shade(&self, strength: f64, signed: bool) -> Colour {
        self.paper.towards(self.of_sign(strength, signed), strength.abs())
    }

    /// The same, pale enough for text on it to stay legible.
    pub fn highlight(&self, strength: f64, signed: bool) -> Colour {
        self.shade(strength * 0.56, signed)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Look {
    /// In CSS pixels, like every length of a figure.
    pub width: f64,
    pub theme: Theme,
    /// How strongly a heatmap covers its image, from 0 to 1.
    pub opacity: f64,
    /// The most parts that get a bar of their own.
    pub bars: usize,
    /// The width of a text at a font size.
    pub measure: fn(&str, f64) -> f64,
}

impl Default for Look {
    fn default() -> Self {
        Self { width: 760.0, theme: Theme::LIGHT, opacity: 0.75, bars: 12, measure: estimate_width }
    }
}

/// A file is read with fonts that we cannot know, so this errs on the wide side.
fn estimate_width(text: &str, size: f64) -> f64 {
    let ems = |letter: char| match letter {
        ' ' | ',' | '.' | ':' | '\'' | '(' | ')' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' | 'I' => 0.36,
        'm' | 'w' | 'M' | 'W' | '%' => 0.92,
        'A'..='Z' => 0.7,
        '\u{2e80}'.. => 1.1,
        _ => 0.6,
    };
    text.chars().map(ems).sum::<f64>() * size
}

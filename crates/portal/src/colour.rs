//! The brand's colour, and the shades of it that stay readable in light and in dark.

use std::fmt::{self, Display};
use std::str::FromStr;

const WHITE: Colour = Colour([255; 3]);
const BLACK: Colour = Colour([0; 3]);
/// No light surface in the styles is darker than the first colour, and no dark surface is lighter than the second.
const SURFACES: [Colour; 2] = [Colour([0xe4; 3]), Colour([0x36; 3])];
/// The contrast that WCAG's level AA asks of text.
const READABLE: f64 = 4.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub(crate) [u8; 3]);

impl Colour {
    /// The custom properties that the styles take the brand from.
    pub(crate) fn stylesheet(self) -> String {
        let [light, dark] = SURFACES.map(|surface| self.readable_on(surface));
        format!(
            ":root {{ --brand: {self}; --on-brand: {}; --accent: light-dark({light}, {dark}); }}\n",
            self.ink()
        )
    }

    /// The colour of text on a background of this colour.
    fn ink(self) -> Self {
        if self.contrast(WHITE) >= READABLE { WHITE } else { BLACK }
    }

    /// This colour, moved towards black or white no further than it must be.
    fn readable_on(self, surface: Self) -> Self {
        let ink = surface.ink();
        let mut shades = (0..100).map(|percent| self.mixed(ink, f64::from(percent) / 100.0));
        shades.find(|shade| shade.contrast(surface) >= READABLE).unwrap_or(ink)
    }

    fn mixed(self, other: Self, share: f64) -> Self {
        let channel = |at: usize| f64::from(self.0[at]) * (1.0 - share) + f64::from(other.0[at]) * share;
        Self(std::array::from_fn(|at| channel(at).round() as u8))
    }

    fn contrast(self, other: Self) -> f64 {
        let ratio = (self.luminance() + 0.05) / (other.luminance() + 0.05);
        ratio.max(ratio.recip())
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| match f64::from(channel) / 255.0 {
            share @ ..=0.04045 => share / 12.92,
            share => ((share + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

impl FromStr for Colour {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let copies = if digits.len() == 3 { 2 } else { 1 };
        let digits: String = digits.chars().flat_map(|digit| std::iter::repeat_n(digit, copies)).collect();
        let mut channels = [0; 3];
        hex::decode_to_slice(digits, &mut channels).map_err(|_| "must be a colour such as #0b7a5c")?;
        Ok(Self(channels))
    }
}

impl Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_read_in_the_ways_that_it_is_written() {
        for text in ["#ffcc00", "FFCC00", "#fc0"] {
            assert_eq!(text.parse(), Ok(Colour([0xff, 0xcc, 0])));
        }
        assert!("red".parse::<Colour>().is_err());
    }

    #[test]
    fn contrast_is_wcags() {
        assert!((WHITE.contrast(BLACK) - 21.0).abs() < 0.01);
        assert!((Colour([0x76; 3]).contrast(WHITE) - 4.54).abs() < 0.01);
    }

    #[test]
    fn text_is_readable_whatever_the_brand() {
        for index in 0..216 {
            let brand = Colour([index / 36, index / 6 % 6, index % 6].map(|step| step * 51));
            assert!(brand.ink().contrast(brand) >= READABLE, "{brand}");
            assert!(SURFACES.iter().all(|on| brand.readable_on(*on).contrast(*on) >= READABLE), "{brand}");
        }
    }
}

//! Colour words, and vertex colours as bytes.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::Rgba;

/// A colour in VRAM: five bits each of red, green and blue from the bottom, then the STP bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Word(pub u16);

impl Word {
    /// The one word that is never drawn.
    pub const CLEAR: Self = Self(0);
    /// Black that is drawn, because it has the STP bit.
    pub const BLACK: Self = Self(0x8000);
    /// The least alpha that is drawn.
    pub const VISIBLE_ALPHA: u8 = 127;

    /// The word with these five-bit channels. Black comes out [clear](Self::CLEAR) without `stp`.
    #[inline]
    pub const fn new([r, g, b]: [u8; 3], stp: bool) -> Self {
        Self(
            (r & 31) as u16 | ((g & 31) as u16) << 5 | ((b & 31) as u16) << 10 | (stp as u16) << 15,
        )
    }

    /// The word that draws these five-bit channels, black included.
    #[inline]
    pub const fn visible(channels: [u8; 3]) -> Self {
        match Self::new(channels, false) {
            Self::CLEAR => Self::BLACK,
            word => word,
        }
    }

    /// Truncates the channels. Low alpha is clear, and opaque black stays visible.
    #[inline]
    pub const fn from_rgba([r, g, b, a]: Rgba) -> Self {
        if a < Self::VISIBLE_ALPHA { Self::CLEAR } else { Self::visible([r >> 3, g >> 3, b >> 3]) }
    }

    /// The colour as an opaque face shows it: alpha is 0 if it is clear and 255 otherwise.
    #[inline]
    pub const fn to_rgba(self) -> Rgba {
        let [r, g, b] = self.channels();
        [widen(r), widen(g), widen(b), if self.0 == 0 { 0 } else { 255 }]
    }

    /// Red, green and blue, each 0 to 31.
    #[inline]
    pub const fn channels(self) -> [u8; 3] {
        [(self.0 & 31) as u8, (self.0 >> 5 & 31) as u8, (self.0 >> 10 & 31) as u8]
    }

    /// Whether a semi-transparent face blends this colour.
    #[inline]
    pub const fn stp(self) -> bool {
        self.0 >> 15 != 0
    }

    /// The same colour with the STP bit set.
    #[inline]
    pub const fn with_stp(self) -> Self {
        Self(self.0 | 0x8000)
    }

    /// The same colour, never blended. Black needs the STP bit, so it becomes the darkest grey.
    #[inline]
    pub const fn without_stp(self) -> Self {
        if self.0 == Self::BLACK.0 { Self::new([1; 3], false) } else { Self(self.0 & 0x7fff) }
    }
}

/// A five-bit channel as eight bits. Truncating or rounding it gives the five back.
#[inline]
pub const fn widen(channel: u8) -> u8 {
    channel << 3 | channel >> 2
}

/// The byte that stands for a colour of 1.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum White {
    /// 128, which leaves a texture as it is.
    Neutral = 128,
    /// 255.
    Full = 255,
}

impl White {
    /// The scale of a face's colours: neutral where they modulate a texture.
    #[inline]
    pub fn for_face(textured: bool) -> Self {
        if textured { Self::Neutral } else { Self::Full }
    }

    /// `color` as bytes, rounded and held to 0..=255.
    #[inline]
    pub fn to_bytes(self, color: Vec3) -> [u8; 3] {
        (color * f32::from(self as u8) + 0.5).to_array().map(|channel| channel as u8)
    }

    /// The colour that these bytes stand for.
    #[inline]
    pub fn to_color(self, bytes: [u8; 3]) -> Vec3 {
        Vec3::from(bytes.map(f32::from)) / f32::from(self as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn black_is_judged_after_truncation() {
        assert_eq!(Word::from_rgba([7, 7, 7, 255]), Word(0x8000));
        assert_eq!(Word::from_rgba([255, 8, 0, 127]), Word(0x003f));
        assert_eq!(Word::from_rgba([255, 8, 0, 126]), Word(0));
    }

    #[test]
    fn every_byte_survives_both_scales() {
        for white in [White::Neutral, White::Full] {
            assert!((0..=255).all(|b| white.to_bytes(white.to_color([b; 3])) == [b; 3]));
        }
    }
}

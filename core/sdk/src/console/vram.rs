//! What an image takes up in VRAM, and the words that make a primitive sample it.

use glam::IVec2;
use serde::{Deserialize, Serialize};

use crate::{Blend, Depth, Layout, Result, bail, ensure};

/// The width of VRAM in halfwords, and its height.
pub const VRAM_SIZE: [u32; 2] = [1024, 512];
/// Texture pages start at multiples of this width in halfwords, and of this height.
pub const PAGE_STEP: [u32; 2] = [64, 256];
/// How many texels a primitive reaches from the start of its page, each way.
pub const PAGE_TEXELS: u32 = 256;
/// Palettes start at multiples of this x.
pub const CLUT_STEP: u32 = 16;

/// What a primitive says to sample an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C)]
pub struct Sampler {
    /// The texture page word, with its blend bits clear.
    pub page: u16,
    /// The palette word; 0 for a direct image.
    pub clut: u16,
    /// The UV of the image's top left texel.
    pub origin: [u8; 2],
}

impl Sampler {
    const BLEND_BITS: u16 = 3 << 5;

    /// The sampler of a primitive with these words, counting UVs from the start of the page.
    pub fn from_words(page: u16, clut: u16) -> Self {
        Self { page: page & !Self::BLEND_BITS, clut, origin: [0; 2] }
    }

    /// The blend mode in a page word, which counts if its primitive is semi-transparent.
    pub fn blend_of(page: u16) -> Blend {
        Blend::from_rate(page >> 5)
    }

    /// The page word of a primitive that blends this way.
    pub fn page_with(&self, blend: Blend) -> u16 {
        self.page | blend.rate().unwrap_or(0) << 5
    }

    /// The depth that it samples at.
    pub fn depth(&self) -> Depth {
        [Depth::Four, Depth::Eight, Depth::Sixteen, Depth::Sixteen][usize::from(self.page >> 7 & 3)]
    }

    /// The top left of its page in VRAM.
    pub fn page_place(&self) -> [u16; 2] {
        [(self.page & 15) * 64, (self.page & 16) * 16]
    }

    /// The start of its palette in VRAM.
    pub fn clut_place(&self) -> [u16; 2] {
        [(self.clut & 63) * 16, self.clut >> 6 & 511]
    }

    /// Where the image's top left texel is, counted from the start of any `page` of its depth.
    #[inline]
    pub fn origin_in(&self, page: u16) -> IVec2 {
        let start = |page| IVec2::from(Self::from_words(page, 0).page_place().map(i32::from));
        let texels_a_halfword = IVec2::new(16 / self.depth().bits() as i32, 1);
        (start(self.page) - start(page)) * texels_a_halfword
            + IVec2::from(self.origin.map(i32::from))
    }

    /// The UV of a texel of the image. It stops at 255 rather than wrap.
    #[inline]
    pub fn uv(&self, texel: [u32; 2]) -> [u8; 2] {
        [0, 1].map(|axis| texel[axis].saturating_add(self.origin[axis].into()).min(255) as u8)
    }
}

impl Layout {
    /// The width in halfwords, and the height, of its pixels in VRAM.
    pub fn vram_size(&self) -> [u32; 2] {
        let [width, height] = self.size;
        // A 24-bit row is padded to a whole number of pixel pairs.
        let width = if self.depth == Depth::TwentyFour { width.next_multiple_of(2) } else { width };
        [(width * self.depth.bits()).div_ceil(16), height]
    }

    /// The rectangle that a new TIM of it fills: its [pixels](Self::vram_size), and one more row if
    /// they are an odd number of halfwords, which DMA cannot transfer.
    pub fn upload_size(&self) -> [u32; 2] {
        let [width, height] = self.vram_size();
        [width, height + (width & height & 1)]
    }

    /// The width and height of its palettes in VRAM, if it is indexed.
    pub fn clut_size(&self) -> Option<[u32; 2]> {
        let len = self.depth.palette_len()? as u32;
        let width = if self.clut_width > 0 { self.clut_width } else { len };
        // A row that is narrower than a palette holds one short palette.
        Some([width, self.palettes.div_ceil((width / len).max(1))])
    }

    /// Where palette `n` starts in VRAM, if the image is indexed and placed.
    pub fn palette_place(&self, n: u32) -> Option<[u16; 2]> {
        let len = self.depth.palette_len()? as u32;
        let in_a_row = (self.clut_size()?[0] / len).max(1);
        let [x, y] = self.place?.clut.map(u32::from);
        let place = [x.saturating_add(n % in_a_row * len), y.saturating_add(n / in_a_row)];
        Some(place.map(|at| at.try_into().unwrap_or(u16::MAX)))
    }

    /// What a primitive says to sample this image through palette `n`.
    ///
    /// Fails if it has no place, or one that the GPU cannot address.
    pub fn sampler(&self, n: u32) -> Result<Sampler> {
        let Some(place) = self.place else { bail!("it has no place in VRAM") };
        ensure!(self.depth != Depth::TwentyFour, "a 24-bit image cannot be a texture");
        let inside = |[x, y]: [u16; 2]| u32::from(x) < VRAM_SIZE[0] && u32::from(y) < VRAM_SIZE[1];
        let [x, y] = place.pixels;
        ensure!(inside(place.pixels), "its place ({x}, {y}) is outside VRAM");
        let [clut_x, clut_y] = self.palette_place(n).unwrap_or_default();
        ensure!(
            inside([clut_x, clut_y]) && u32::from(clut_x) % CLUT_STEP == 0,
            "its palette is at ({clut_x}, {clut_y}), and must be inside VRAM with x a multiple of 16"
        );
        let texels_a_halfword = (16 / self.depth.bits()) as u16;
        Ok(Sampler {
            page: (x / 64) | (y / 256) << 4 | (self.depth as u16) << 7,
            clut: (clut_x / 16) | clut_y << 6,
            origin: [(x % 64 * texels_a_halfword) as u8, (y % 256) as u8],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Colors, Image, Place};

    #[test]
    fn a_place_gives_page_palette_and_origin() {
        let mut layout = Image::indexed([1, 1], Colors::Words(vec![]), vec![200]).layout;
        layout.place = Some(Place { pixels: [672, 288], clut: [0, 481] });
        let sampler = layout.sampler(0).unwrap();
        assert_eq!(sampler, Sampler { page: 0x009A, clut: 0x7840, origin: [64, 32] });
        assert_eq!((sampler.page_place(), sampler.clut_place()), ([640, 256], [0, 481]));
        assert_eq!(sampler.uv([192, 3]), [255, 35]);
    }

    #[test]
    fn palettes_may_lie_side_by_side() {
        let mut layout = Image::indexed([1, 1], Colors::Words(vec![]), vec![0]).layout;
        (layout.palettes, layout.clut_width) = (6, 48);
        layout.place = Some(Place { pixels: [320, 0], clut: [32, 480] });
        assert_eq!(layout.clut_size(), Some([48, 2]));
        assert_eq!(layout.palette_place(4), Some([48, 481]));
    }
}

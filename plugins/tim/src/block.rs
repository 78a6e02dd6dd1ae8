//! The two blocks of a TIM, and what an image remembers of them so as to be written back the same.

use bytemuck::{Pod, Zeroable};
use psxmill_sdk::{Colors, Depth, Image, Owner, console::Word};

/// The first word of a TIM.
pub const MAGIC: u32 = 0x10;
/// The flag for a palette block. The three bits below it are the mode.
pub const HAS_CLUT: u32 = 8;
/// The mode of raw VRAM that holds several depths. The modes below it are the [`Depth`]s in order.
pub const MIXED: u16 = 4;
/// The bytes of a block's length and rectangle.
pub const BLOCK_HEADER: usize = 12;

/// A rectangle of VRAM, with x and width in halfwords.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Rect {
    pub at: [u16; 2],
    pub size: [u16; 2],
}

impl Rect {
    pub fn halfwords(self) -> usize {
        usize::from(self.size[0]) * usize::from(self.size[1])
    }

    pub fn bytes(self) -> usize {
        self.halfwords().saturating_mul(2)
    }
}

/// How an image lay in the TIM that it was last read from or written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Stored {
    pub mode: u16,
    /// The depth that it was read at.
    pub bits: u16,
    /// Its width and height in pixels.
    pub size: [u16; 2],
    pub pixels: Rect,
    /// Empty if there was no palette block.
    pub clut: Rect,
}

impl Stored {
    const EXTRA: &str = "tim.blocks";

    pub fn of(image: &Image) -> Option<Self> {
        image.extras.get(Self::EXTRA, Owner::Asset)?.pop()
    }

    /// The same, if no step has changed the image's depth or size since.
    pub fn still_true_of(image: &Image) -> Option<Self> {
        let (bits, size) = (image.layout.depth.bits(), image.layout.size);
        Self::of(image).filter(|was| u32::from(was.bits) == bits && was.size.map(u32::from) == size)
    }

    pub fn note_on(self, image: &mut Image) {
        image.extras.set(Self::EXTRA, Owner::Asset, &[self]);
    }
}

/// The words of a palette block that the image's own palettes do not give back: one of an odd
/// shape, or on a direct image.
pub const RAW_CLUT: &str = "tim.clut";

/// The palette that an indexed TIM without one is shown with.
pub fn grey_ramp(len: usize) -> Colors {
    let grey = |i: usize| (i * 255 / (len - 1)) as u8;
    Colors::Rgba((0..len).map(|i| [grey(i), grey(i), grey(i), 255]).collect())
}

/// Whether the image came without a palette, and can go without one at this depth.
pub fn is_grey_ramp(image: &Image, depth: Depth) -> bool {
    Stored::still_true_of(image).is_some_and(|stored| stored.clut.halfwords() == 0)
        && image.layout.place.is_some_and(|place| place.clut == [0, 0])
        && depth.palette_len().is_some_and(|len| image.colors == grey_ramp(len))
}

/// The palettes in a block that is `width` wide, one after another; their number; and the
/// layout's `clut_width`.
pub fn cut_palettes(
    block: &[Word],
    width: usize,
    len: usize,
    highest: u8,
) -> (Vec<Word>, u32, u32) {
    let rows = block.len() / width;
    if width >= len {
        let words: Vec<Word> =
            block.chunks(width).flat_map(|row| &row[..width / len * len]).copied().collect();
        let palettes = (words.len() / len) as u32;
        (words, palettes, if width == len { 0 } else { width as u32 })
    } else if usize::from(highest) < width || rows == 1 {
        (block.to_vec(), rows as u32, width as u32)
    } else {
        // The indices reach past a row, so each palette runs on over several.
        let mut words = block.to_vec();
        words.resize(block.len().next_multiple_of(len), Word::CLEAR);
        let palettes = (words.len() / len) as u32;
        (words, palettes, 0)
    }
}

//! Writing a TIM that the console's strictest loaders take: exact lengths, clean flags, and
//! blocks of whole words. An image that came from a TIM keeps that file's rectangles.

use psxmill_sdk::{Colors, Depth, Image, Owner, binary::Append, console::Word};

use crate::block::*;

/// Encodes an image that has its final depth, colours and place, and notes on it how.
pub fn encode(image: &mut Image) -> Vec<u8> {
    let stored = Stored::still_true_of(image);
    let depth = image.layout.depth;
    let (clut, words) = match stored {
        Some(_) if is_grey_ramp(image, depth) => Default::default(),
        Some(stored) => kept_block(image, stored).unwrap_or_else(|| palette_block(image)),
        None => palette_block(image),
    };
    let mode = if stored.is_some_and(|stored| stored.mode == MIXED) { MIXED } else { depth as u16 };
    let pixels = pixel_rect(image);

    let mut file = Vec::with_capacity(8 + 2 * BLOCK_HEADER + clut.bytes() + pixels.bytes());
    file.put([MAGIC, u32::from(mode) | if words.is_empty() { 0 } else { HAS_CLUT }]);
    if !words.is_empty() {
        let bytes = clut.bytes().next_multiple_of(4);
        file.put((BLOCK_HEADER + bytes) as u32);
        file.put(clut);
        file.put_all(&words);
        file.resize(file.len().next_multiple_of(4), 0);
    }
    file.put((BLOCK_HEADER + pixels.bytes()) as u32);
    file.put(pixels);
    put_pixels(&mut file, image, pixels);

    if stored.is_none() {
        image.extras.remove(RAW_CLUT);
    }
    let (bits, size) = (depth.bits() as u16, image.layout.size.map(|side| side as u16));
    Stored { mode, bits, size, pixels, clut }.note_on(image);
    file
}

/// The rectangle that the pixels are written as.
pub fn pixel_rect(image: &Image) -> Rect {
    let layout = &image.layout;
    let [fitted, padded] = [layout.vram_size(), layout.upload_size()].map(|s| s.map(|n| n as u16));
    let at = layout.place.unwrap_or_default().pixels;
    // A 24-bit row need not be padded to a pair of pixels.
    let least = (layout.size[0] * layout.depth.bits()).div_ceil(16) as u16;
    let holds_it = |[w, h]: &[u16; 2]| {
        (least..=fitted[0] + 1).contains(w) && (fitted[1]..=padded[1]).contains(h)
    };
    let kept = Stored::still_true_of(image).map(|stored| stored.pixels.size).filter(holds_it);
    // A row of padding below the last row of VRAM would wrap around to the first.
    let ends_at_bottom = at[1].saturating_add(fitted[1]) == 512;
    Rect { at, size: kept.unwrap_or(if ends_at_bottom { fitted } else { padded }) }
}

/// The palettes as they lie in VRAM; empty for a direct image.
pub fn palette_block(image: &Image) -> (Rect, Vec<Word>) {
    let layout = &image.layout;
    let (Some(size), Some(len)) = (layout.clut_size(), layout.depth.palette_len()) else {
        return Default::default();
    };
    let rect = Rect { at: layout.place.unwrap_or_default().clut, size: size.map(|n| n as u16) };
    let (words, mut block) = (image.colors.to_words(), vec![Word::CLEAR; rect.halfwords()]);
    let slots = block.chunks_mut(size[0] as usize).flat_map(|row| {
        let len = len.min(row.len());
        row.chunks_exact_mut(len)
    });
    for (slot, n) in slots.zip(0..layout.palettes) {
        slot.iter_mut().zip(&words[image.palette_range(n)]).for_each(|(slot, word)| *slot = *word);
    }
    (rect, block)
}

/// The odd palette block that the image came with, if its palettes are still that block's.
fn kept_block(image: &Image, stored: Stored) -> Option<(Rect, Vec<Word>)> {
    let words: Vec<Word> = image.extras.get(RAW_CLUT, Owner::Asset)?;
    if words.is_empty() || words.len() != stored.clut.halfwords() {
        return None;
    }
    let Some(len) = image.layout.depth.palette_len() else { return Some((stored.clut, words)) };
    let highest = image.indices.iter().copied().max().unwrap_or(0);
    let (palettes, ..) = cut_palettes(&words, stored.clut.size[0].into(), len, highest);
    let rect = Rect { at: image.layout.place?.clut, ..stored.clut };
    (image.colors == Colors::Words(palettes)).then_some((rect, words))
}

fn put_pixels(file: &mut Vec<u8>, image: &Image, rect: Rect) {
    let (start, width) = (file.len(), image.layout.size[0].max(1) as usize);
    // Padding is clear, if the palette has such an entry.
    let palette = || image.colors.to_words()[image.palette_range(0)].to_vec();
    let clear = image.is_indexed().then(palette).and_then(|p| p.iter().position(|w| w.0 == 0));
    let clear = clear.unwrap_or(0) as u8;
    let padding = if image.layout.depth == Depth::Four { (clear & 15) * 0x11 } else { clear };
    file.resize(start + rect.bytes(), padding);
    let rows = file[start..].chunks_mut((2 * usize::from(rect.size[0])).max(1));
    match (image.layout.depth, &image.colors) {
        (Depth::Four, _) => rows.zip(image.indices.chunks(width)).for_each(|(row, indices)| {
            let (pairs, last) = indices.as_chunks();
            row.iter_mut().zip(pairs).for_each(|(byte, [left, right])| *byte = left | right << 4);
            if let [left] = last {
                row[pairs.len()] = left | padding & 0xf0;
            }
        }),
        (Depth::Eight, _) => copy_rows(rows, image.indices.chunks(width)),
        (Depth::Sixteen, colors) => {
            copy_rows(rows, colors.to_words().chunks(width).map(bytemuck::cast_slice));
        }
        (Depth::TwentyFour, colors) => {
            let rgb: Vec<_> = colors.to_rgba().iter().map(|&[r, g, b, _]| [r, g, b]).collect();
            copy_rows(rows, rgb.chunks(width).map(<[_]>::as_flattened));
        }
    }
}

fn copy_rows<'a>(rows: std::slice::ChunksMut<u8>, sources: impl Iterator<Item = &'a [u8]>) {
    rows.zip(sources).for_each(|(row, source)| row[..source.len()].copy_from_slice(source));
}

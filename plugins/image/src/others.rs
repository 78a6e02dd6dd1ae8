//! BMP, TGA and JPEG.

use std::io::Cursor;

use foldhash::HashMap;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, codecs::bmp::BmpDecoder};
use psxmill_sdk::{Colors, Image, Result, Rgba, limits};

/// Reads a file as RGBA, turned the way its Exif data says, as viewers show it.
pub fn read(file: &[u8], format: ImageFormat) -> Result<Image> {
    let mut decoder = ImageReader::with_format(Cursor::new(file), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    limits::image(width, height)?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    let size = [picture.width(), picture.height()];
    let mut pixels: Vec<Rgba> = bytemuck::pod_collect_to_vec(&picture.into_rgba8());
    // Many programs leave the fourth byte of a 32-bit TGA or BMP at zero, and mean no alpha.
    if pixels.iter().all(|pixel| pixel[3] == 0) {
        pixels.iter_mut().for_each(|pixel| pixel[3] = 255);
    }
    Ok(Image::direct(size, Colors::Rgba(pixels)))
}

/// Reads a BMP. An indexed one keeps its palette and order.
pub fn read_bmp(file: &[u8]) -> Result<Image> {
    let image = read(file, ImageFormat::Bmp)?;
    let decoder = BmpDecoder::new(Cursor::new(file))?;
    let Some(palette) = decoder.get_palette() else { return Ok(image) };
    let palette: Vec<Rgba> = palette.iter().map(|&[r, g, b]| [r, g, b, 255]).collect();
    // The decoder's own indexed mode panics on packed and run-length rows, so colours are looked up.
    let entries: HashMap<Rgba, u8> = palette.iter().copied().zip(0..=255).rev().collect();
    let indices = image.to_rgba(0).iter().map(|color| entries.get(color).copied()).collect();
    Ok(match indices {
        Some(indices) => Image::indexed(image.layout.size, Colors::Rgba(palette), indices),
        None => image,
    })
}

//! Reduces images to 16 or 256 of the console's colours, and textures to the size of a page.

mod index;
mod quantise;
mod scale;
#[cfg(test)]
mod tests;
mod texel;

use psxmill_sdk::{
    About, Asset, Colors, Depth, Image, Job, Kinds, Owner, Plugin, Result, Step, Usage,
    console::PAGE_TEXELS, ensure,
};

pub use quantise::Effort;
use texel::Texel;

/// Reduces an image to 16 or 256 colours.
#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Palette {
    /// 16 or 256. Without it, an image that fits either is kept exactly, and any other gets 256.
    pub colors: Option<usize>,
    /// Spread each pixel's error over its neighbours (Floyd-Steinberg), which hides banding.
    pub dither: bool,
    /// How hard to search for the palette.
    pub effort: Effort,
    /// The longest side, up to 256, of an image that a model samples. A larger one is scaled down.
    pub max_size: u32,
    /// A colour that becomes clear: `[red, green, blue]`, each 0 to 255.
    pub color_key: Option<[u8; 3]>,
    /// Give the STP bit to colours with an alpha from 127 to 254, so that they alone blend on a
    /// semi-transparent face. Opaque black becomes the darkest grey.
    pub translucent: bool,
}

impl Default for Palette {
    fn default() -> Self {
        Self {
            colors: None,
            dither: false,
            effort: Effort::Fast,
            max_size: PAGE_TEXELS,
            color_key: None,
            translucent: false,
        }
    }
}

impl Plugin for Palette {
    const ABOUT: About =
        About::new("palette", env!("CARGO_PKG_VERSION"), "Reduces images to 16 or 256 colours")
            .step(Step::taking(Kinds::IMAGE));

    fn check(&self) -> Result<()> {
        let (colors, size) = (self.colors.unwrap_or(256), self.max_size);
        ensure!(matches!(colors, 16 | 256), "`colors` is {colors}, and must be 16 or 256");
        ensure!((1..=PAGE_TEXELS).contains(&size), "`max_size` is {size}, and must be 1 to 256");
        Ok(())
    }

    fn step(&self, asset: Asset, job: &Job) -> Result<()> {
        let mut image = asset.into_image()?;
        if let Some(key) = self.color_key {
            image.colors.clear_key(key);
            image.extras.set("palette.color_key", Owner::Asset, &[key]);
        }
        if !self.is_finished(&image) {
            self.reduce(&mut image, job)?;
        }
        job.emit(image)
    }
}

impl Palette {
    /// Whether the image is indexed for the console already, with no more colours than asked for.
    fn is_finished(&self, image: &Image) -> bool {
        let for_console = matches!(image.colors, Colors::Words(_)) || image.layout.place.is_some();
        let len = image.layout.depth.palette_len();
        image.layout.size.contains(&0)
            || for_console && len.is_some_and(|len| len <= self.colors.unwrap_or(256))
    }

    fn reduce(&self, image: &mut Image, job: &Job) -> Result<()> {
        let palettes = image.layout.palettes;
        ensure!(
            palettes <= 1,
            "its {palettes} palettes share their indices, so they cannot be reduced to 16 colours"
        );
        let (texels, alpha_lost) = texel::of(&image.colors, self.translucent);
        let mut recolored = !texels.iter().all(|texel| texel.is_exact());
        let (size, new_size) = (image.layout.size, self.size_for(image));
        let most = self.colors.unwrap_or(256);
        let keeps_palette = image.layout.depth.palette_len().is_some_and(|len| len <= most);

        let palette = if keeps_palette && new_size == size {
            texels.into_iter().map(Texel::word).collect()
        } else {
            let mut pixels =
                if image.is_indexed() { look_up(&texels, &image.indices) } else { texels };
            if new_size != size {
                let ([width, height], [new_width, new_height]) = (size, new_size);
                job.warn(format_args!(
                    "scaled from {width}x{height} to {new_width}x{new_height}, because a model \
                     samples it and `palette.max_size` is {}",
                    self.max_size
                ));
                (pixels, recolored) = (scale::down(&pixels, size, new_size), true);
                image.layout.size = new_size;
            }
            let exact = index::exactly(&pixels, most, self.dither);
            let len = exact.as_ref().map_or(most, |(palette, _)| palette.len());
            recolored |= exact.is_none();
            let (palette, indices) = match exact {
                Some(exact) => exact,
                None => index::approximately(&pixels, new_size[0] as usize, most, self, job)?,
            };
            image.indices = indices;
            image.layout.depth = if len <= 16 { Depth::Four } else { Depth::Eight };
            palette
        };
        if self.colors == Some(256) {
            image.layout.depth = Depth::Eight;
        }
        image.colors = Colors::Words(palette);
        (image.layout.palettes, image.layout.clut_width) = (1, 0);

        // These tell a writer that its own colour key or alpha rule would come too late.
        let marks = [("palette.recolored", recolored), ("palette.alpha_lost", alpha_lost)];
        for (mark, _) in marks.into_iter().filter(|(_, applies)| *applies) {
            image.extras.set::<u8>(mark, Owner::Asset, &[]);
        }
        Ok(())
    }

    /// The image's size, or the largest of the same shape that a model can sample.
    fn size_for(&self, image: &Image) -> [u32; 2] {
        let size = image.layout.size;
        let longest = size[0].max(size[1]);
        if longest <= self.max_size || !image.layout.usage.has(Usage::SAMPLED) {
            return size;
        }
        size.map(|side| ((side * self.max_size + longest / 2) / longest).max(1))
    }
}

fn look_up(palette: &[Texel], indices: &[u8]) -> Vec<Texel> {
    indices.iter().map(|&i| palette.get(usize::from(i)).copied().unwrap_or(Texel::CLEAR)).collect()
}

psxmill_sdk::export!(Palette as psxmill_palette_entry);

//! What a step that chooses an image's depth or place has to respect. It rides on the image as
//! extra data.

use super::{PAGE_TEXELS, Sampler};
use crate::{Depth, Image, Layout, Owner, Place, Result, Texture, Usage, ensure};

/// A rectangle of VRAM as x, y, width and height, with x and width in halfwords.
pub type Area = [u16; 4];

/// The depth and place at which a model's own file samples an image. They outrank every option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Pin {
    pub depth: Depth,
    pub place: Place,
}

/// What else is in VRAM, as `convert` tells the steps of a [recipe](crate::TextureRecipe).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Surroundings {
    /// What the models' other textures take up.
    pub taken: Vec<Area>,
    /// What the other images in the output's folder take up. They may never be loaded with it.
    pub neighbours: Vec<Area>,
    /// The place of the image that it replaces, if that takes up the same room.
    pub former: Option<Place>,
}

impl Pin {
    const EXTRA: &str = "texture.pin";

    /// The image's pin, if it has one.
    pub fn of(image: &Image) -> Option<Self> {
        let [bits, x, y, clut_x, clut_y] =
            image.extras.get::<[u16; 5]>(Self::EXTRA, Owner::Asset)?.pop()?;
        let place = Place { pixels: [x, y], clut: [clut_x, clut_y] };
        Some(Self { depth: Depth::from_bits(bits.into())?, place })
    }

    /// Pins `image` to the [stated layout](Texture::stated_layout), whose size it must have.
    pub fn set(image: &mut Image, stated: &Layout) -> Result<()> {
        image.layout.check_stated_size(stated.size)?;
        Self { depth: stated.depth, place: stated.place.unwrap_or_default() }.note_on(image);
        Ok(())
    }

    /// Notes it on an image that takes the place of the pinned one.
    pub fn note_on(self, image: &mut Image) {
        let Place { pixels: [x, y], clut: [clut_x, clut_y] } = self.place;
        let record = [self.depth.bits() as u16, x, y, clut_x, clut_y];
        image.extras.set(Self::EXTRA, Owner::Asset, &[record]);
    }
}

impl Surroundings {
    const TAKEN: &str = "texture.taken";
    const NEIGHBOURS: &str = "texture.neighbours";
    const FORMER: &str = "texture.former";

    /// Those that were noted on the image; empty if none were.
    pub fn of(image: &Image) -> Self {
        let get = |name| image.extras.get::<[u16; 4]>(name, Owner::Asset).unwrap_or_default();
        let place =
            |[x, y, clut_x, clut_y]: [u16; 4]| Place { pixels: [x, y], clut: [clut_x, clut_y] };
        let former = get(Self::FORMER).pop().map(place);
        Self { taken: get(Self::TAKEN), neighbours: get(Self::NEIGHBOURS), former }
    }

    /// Notes them on the image.
    pub fn note_on(&self, image: &mut Image) {
        let former = Vec::from_iter(self.former.map(|place| [place.pixels, place.clut]));
        image.extras.set(Self::TAKEN, Owner::Asset, &self.taken);
        image.extras.set(Self::NEIGHBOURS, Owner::Asset, &self.neighbours);
        image.extras.set(Self::FORMER, Owner::Asset, &former);
    }
}

impl Image {
    /// Drops its [`Pin`] and [`Surroundings`]. They hold for one run, and are not to be saved.
    pub fn forget_placing(&mut self) {
        let names =
            [Pin::EXTRA, Surroundings::TAKEN, Surroundings::NEIGHBOURS, Surroundings::FORMER];
        names.into_iter().for_each(|name| self.extras.remove(name));
    }
}

impl Sampler {
    /// The layout of the image of this size that it samples.
    pub fn layout(&self, size: [u32; 2]) -> Layout {
        let (depth, [x, y], [u, v]) = (self.depth(), self.page_place(), self.origin.map(u16::from));
        let is_indexed = depth.palette_len().is_some();
        let pixels = [x + u * depth.bits() as u16 / 16, y + v];
        let clut = if is_indexed { self.clut_place() } else { [0, 0] };
        Layout {
            size,
            source_size: size,
            depth,
            palettes: is_indexed.into(),
            clut_width: 0,
            place: Some(Place { pixels, clut }),
            usage: Usage::SAMPLED,
        }
    }
}

impl Texture {
    /// The layout that the model's own file states for it: a whole page, if it gives no size.
    pub fn stated_layout(&self) -> Option<Layout> {
        Some(self.stated_sampler?.layout(self.stated_size.unwrap_or([PAGE_TEXELS; 2])))
    }
}

impl Layout {
    /// What its pixels take up, and then its palettes; nothing if it has no place.
    pub fn areas(&self) -> Vec<Area> {
        let area = |[x, y]: [u16; 2], size: [u32; 2]| {
            let [width, height] = size.map(|side| side.try_into().unwrap_or(u16::MAX));
            [x, y, width, height]
        };
        let pixels = self.place.map(|place| area(place.pixels, self.vram_size()));
        let palettes = self.place.zip(self.clut_size()).map(|(place, size)| area(place.clut, size));
        pixels.into_iter().chain(palettes).collect()
    }

    /// Fails unless it has the size for which a material's tags state a place.
    pub fn check_stated_size(&self, stated: [u32; 2]) -> Result<()> {
        let ([width, height], [stated_width, stated_height]) = (self.size, stated);
        ensure!(
            self.size == stated,
            "it is {width}x{height}, and its material's name states the place of an image of \
             {stated_width}x{stated_height}; remove the tags from `@{stated_width}x{stated_height}` \
             on, so that it is given a new place"
        );
        Ok(())
    }
}

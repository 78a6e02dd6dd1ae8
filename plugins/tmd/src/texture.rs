//! Where each texture lies in VRAM, and the page and UVs that reach a face's texels there.

use psxmill_sdk::{
    Depth, Job, Layout, Result, Texture, TextureSource, bail,
    console::{PAGE_STEP, Sampler},
    ensure,
    glam::IVec2,
    psyq::Canvas,
};

/// A texture in its place.
#[derive(Clone, Copy)]
pub struct Binding {
    pub sampler: Sampler,
    pub canvas: Canvas,
}

/// What a packet says to sample its texels.
pub struct Address {
    pub page: u16,
    pub uvs: [[u8; 2]; 4],
    pub fit: Fit,
}

/// What became of a face's texels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The page reaches all of them.
    Exact,
    /// Some were clamped, which lay off the image anyway.
    Clamped,
    /// No page reaches all that lie on the image.
    TooFarApart,
}

impl Binding {
    /// The place that `texture` was given, or else the one that its model states.
    /// It is `None` if the image is missing and no place is stated.
    pub fn of(texture: &Texture, job: &Job) -> Result<Option<Self>> {
        let (layout, stated) = (job.layout(texture)?, texture.stated_sampler);
        if let Some(layout) = layout.filter(|layout| layout.place.is_some()) {
            return Self::placed(texture, &layout).map(Some);
        }
        let Some(sampler) = stated else {
            ensure!(
                layout.is_none(),
                "it has no place in VRAM; give this stage a `textures` key that names a stage \
                 with the steps `palette` and `vram`"
            );
            return Ok(None);
        };
        let canvas = Canvas::stated(texture);
        if let Some(Layout { size: [width, height], .. }) = layout.filter(|l| l.size != canvas.size)
        {
            let [stated_width, stated_height] = canvas.size;
            bail!(
                "it is {width}x{height}, and its material's name states the place of an image of \
                 {stated_width}x{stated_height}; remove the tags from `@{stated_width}x{stated_height}` \
                 on, or place it with a `textures` stage"
            );
        }
        Ok(Some(Self { sampler, canvas }))
    }

    fn placed(texture: &Texture, layout: &Layout) -> Result<Self> {
        let (wanted, palettes) = (texture.palette, layout.palettes);
        ensure!(wanted < palettes.max(1), "palette {wanted} is used, and it has {palettes}");
        let mut sampler = layout.sampler(wanted)?;
        // The GPU ignores the palette word of a direct image, so whatever the source had may stay.
        if let Some(stated) = texture.stated_sampler
            && [stated.depth(), layout.depth] == [Depth::Sixteen; 2]
        {
            sampler.clut = stated.clut;
        }
        Ok(Self { sampler, canvas: Canvas::finished(texture, layout) })
    }

    /// The way to `texels`: through the page `as_read` if that still reaches them, then through the
    /// image's own, and for an image that runs on past that, through the page where they start.
    pub fn address(&self, texels: &[IVec2], as_read: Option<u16>) -> Address {
        let same_depth = |&page: &u16| Sampler::from_words(page, 0).depth() == self.sampler.depth();
        let as_read = as_read.filter(same_depth).map(|page| self.through(page, texels));
        if let Some(address) = as_read.filter(|address| address.fit == Fit::Exact) {
            return address;
        }
        let own = self.through(self.sampler.page, texels);
        if own.fit < Fit::TooFarApart {
            return own;
        }
        let later = self.page_of(texels.iter().copied().fold(IVec2::MAX, IVec2::min));
        let later = later.map(|page| self.through(page, texels));
        later.filter(|address| address.fit < Fit::TooFarApart).unwrap_or(own)
    }

    #[inline]
    fn through(&self, page: u16, texels: &[IVec2]) -> Address {
        let origin = self.sampler.origin_in(page);
        let mut address = Address { page, uvs: [[0; 2]; 4], fit: Fit::Exact };
        for (uv, &texel) in address.uvs.iter_mut().zip(texels) {
            let reached = (texel + origin).clamp(IVec2::ZERO, IVec2::splat(255));
            *uv = reached.to_array().map(|t| t as u8);
            if reached != texel + origin {
                let nearest = texel.clamp(IVec2::ZERO, self.last_texel());
                let lost = (nearest + origin).cmpgt(reached).any();
                address.fit = address.fit.max(if lost { Fit::TooFarApart } else { Fit::Clamped });
            }
        }
        address
    }

    /// The halfwords that its pixels and its palette take up, from the first to past the last.
    fn areas(&self) -> [[IVec2; 2]; 2] {
        let (sampler, depth) = (self.sampler, self.sampler.depth());
        let texels_a_halfword = IVec2::new(16 / depth.bits() as i32, 1);
        let [first, last] = [IVec2::ZERO, self.last_texel()]
            .map(|texel| (sampler.origin_in(0) + texel) / texels_a_halfword);
        let clut = IVec2::from(sampler.clut_place().map(i32::from));
        let entries = depth.palette_len().unwrap_or(0) as i32;
        [[first, last + 1], [clut, clut + IVec2::new(entries, 1)]]
    }

    fn last_texel(&self) -> IVec2 {
        IVec2::from(self.canvas.size.map(|side| side.max(1) as i32 - 1))
    }

    /// The last page that starts at or before `texel`, if that is in VRAM.
    fn page_of(&self, texel: IVec2) -> Option<u16> {
        let Sampler { page, .. } = self.sampler;
        let texels_a_halfword = 16 / self.sampler.depth().bits();
        let step = IVec2::new((PAGE_STEP[0] * texels_a_halfword) as i32, PAGE_STEP[1] as i32);
        let onward = (texel.max(IVec2::ZERO) + self.sampler.origin_in(page)) / step;
        let (column, row) = (i32::from(page & 15) + onward.x, i32::from(page >> 4 & 1) + onward.y);
        (column < 16 && row < 2).then_some(page & !31 | (row << 4 | column) as u16)
    }
}

/// Looks for textures that cannot be in VRAM together. Those whose place a model states were so
/// before, but whatever placed the others may not have known of them.
pub fn check_overlaps(textures: &[Texture], bindings: &[Option<Binding>], job: &Job) -> Result<()> {
    let known = textures.iter().zip(bindings).filter(|(t, _)| t.source != TextureSource::Unknown);
    let known = known.filter_map(|(texture, binding)| Some((texture, binding.as_ref()?.areas())));
    let (stated, others): (Vec<_>, Vec<_>) = known.partition(|(t, _)| t.stated_sampler.is_some());
    let meet = |a: &[IVec2; 2], b: &[IVec2; 2]| a[0].max(b[0]).cmplt(a[1].min(b[1])).all();
    for (i, (texture, areas)) in others.iter().enumerate() {
        let hit = stated.iter().find(|(other, theirs)| {
            other.name != texture.name && areas.iter().any(|a| theirs.iter().any(|b| meet(a, b)))
        });
        if let Some((other, _)) = hit {
            bail!(
                "{} was placed over {} in VRAM; keep it clear with `vram.reserve`, or choose its \
                 place with `tim.origin` and `tim.clut_origin`",
                label(texture),
                label(other)
            );
        }
        let hit = others[..i]
            .iter()
            .find(|(other, theirs)| other.name != texture.name && meet(&areas[0], &theirs[0]));
        if let Some((other, _)) = hit {
            job.warn(format_args!("{} overlaps {} in VRAM", label(texture), label(other)));
        }
    }
    Ok(())
}

/// What messages call a texture.
pub fn label(texture: &Texture) -> String {
    match &texture.source {
        TextureSource::File(path) => format!("texture {path}"),
        _ => format!("texture `{}`", texture.name),
    }
}

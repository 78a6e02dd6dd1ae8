//! Finding the images that a model samples, when its file gives only places in VRAM.

use std::collections::BTreeSet;

use foldhash::HashMap;
use glam::IVec2;

use crate::{
    Asset, Corner, Depth, Job, Layout, Material, Model, NONE, Texture,
    console::{PAGE_TEXELS, Sampler},
    mesh::Pool,
    paths,
};

/// An image that faces may turn out to sample.
struct Candidate {
    label: String,
    texture: Texture,
    layout: Layout,
}

/// A candidate that has the depth and palette of a stated sampler.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Match {
    candidate: usize,
    palette: u32,
    /// The candidate's own sampler.
    sampler: Sampler,
    /// Its top left, counted as the UVs of the stated sampler are.
    corner: IVec2,
    size: IVec2,
}

impl Match {
    /// How many texels of a face's [`rectangle`] it has, if one of the face's corners is inside it.
    #[inline]
    fn cover(&self, texels: &[IVec2], [min, end]: [IVec2; 2]) -> Option<i32> {
        let (start, stop) = (self.corner, self.corner + self.size);
        let inside = texels.iter().any(|texel| (texel.cmpge(start) & texel.cmplt(stop)).all());
        inside.then(|| (end.min(stop) - min.max(start)).element_product())
    }
}

/// Pairs of a candidate that was chosen and one that was as good.
type Ties = BTreeSet<(usize, usize)>;

impl Model {
    /// Gives each face that has a [stated sampler](Texture::stated_sampler) the image, among those in
    /// the files at `paths`, that has its depth and palette and one of its corners inside. Its UVs
    /// then count from that image's top left. Other faces stay as they are.
    ///
    /// Of several images, the one that covers most of the face wins, and then the first. So if
    /// the first files have the model's own stem and cover every face, the others are not read.
    pub fn identify_textures(&mut self, paths: &[String], job: &Job) {
        let stem = paths::stem(&job.name().source);
        let own = paths.iter().take_while(|path| paths::stem(path).eq_ignore_ascii_case(stem));
        let (own, others) = paths.split_at(own.count());
        let mut candidates: Vec<_> = own.iter().flat_map(|path| candidates_in(path, job)).collect();
        if !others.is_empty() && !self.is_covered_by(&candidates) {
            candidates.extend(others.iter().flat_map(|path| candidates_in(path, job)));
        }
        let matches = matches(&self.textures, &candidates);
        if matches.iter().all(Vec::is_empty) {
            return;
        }
        let (mut materials, mut uvs) = (Pool::default(), Pool::default());
        let (mut texels, mut ties) = (Vec::new(), BTreeSet::new());
        // What each material and each UV became last, which is nearly always what it becomes again.
        let mut last_materials = vec![None; self.materials.len()];
        let mut last_uvs = vec![None; self.uvs.len()];
        for face in &mut self.faces {
            let corners = &mut self.corners[face.range()];
            let uv = |corner: &Corner| self.uvs.get(corner.uv as usize).map(|uv| uv.as_ivec2());
            texels.clear();
            texels.extend(corners.iter().filter_map(uv));
            let old = face.material as usize;
            let texture = self.materials[old].texture;
            let found = texture.and_then(|i| best(&matches[i as usize], &texels, &mut ties));
            face.material =
                recall(&mut last_materials[old], found, || materials.index((old, found)));
            let origin = found.map_or(IVec2::ZERO, |found| found.corner);
            for (corner, texel) in corners.iter_mut().filter(|c| c.uv != NONE).zip(&texels) {
                let index = || uvs.index(texel.saturating_sub(origin));
                corner.uv = recall(&mut last_uvs[corner.uv as usize], origin, index);
            }
        }
        self.uvs = uvs.into_vec().into_iter().map(IVec2::as_vec2).collect();
        self.split_materials(materials.into_vec(), &candidates);
        report_ties(&ties, &candidates, job);
    }

    /// Whether each face that has a stated sampler lies wholly in one of the candidates.
    fn is_covered_by(&self, candidates: &[Candidate]) -> bool {
        let (matches, mut texels) = (matches(&self.textures, candidates), Vec::new());
        self.faces.iter().all(|face| {
            let Some(texture) = self.material_of(face).texture else { return true };
            texels.clear();
            texels.extend(self.corners_of(face).iter().flat_map(|c| Some(self.uv(c)?.as_ivec2())));
            let Some([min, end]) = rectangle(&texels) else { return true };
            let size = end.saturating_sub(min);
            let whole = Some(size.x.saturating_mul(size.y));
            matches[texture as usize].iter().any(|found| found.cover(&texels, [min, end]) == whole)
        })
    }

    /// Replaces the materials by copies of the old ones that sample what was found.
    fn split_materials(&mut self, wanted: Vec<(usize, Option<&Match>)>, candidates: &[Candidate]) {
        let (mut variants, stated) = (Pool::default(), self.textures.len() as u32);
        let materials = wanted.into_iter().map(|(old, found)| {
            let old = self.materials[old].clone();
            let Some(&Match { candidate, palette, sampler, .. }) = found else { return old };
            Material {
                texture: Some(stated + variants.index((candidate, palette, sampler))),
                ..old
            }
        });
        self.materials = materials.collect();
        self.textures.extend(variants.into_vec().into_iter().map(|(i, palette, sampler)| {
            Texture {
                palette,
                stated_sampler: Some(sampler),
                stated_size: Some(candidates[i].layout.size),
                ..candidates[i].texture.clone()
            }
        }));
        self.drop_unused_textures();
    }
}

/// The images in a file. One that cannot be read has none: it may have nothing to do with the model.
fn candidates_in(path: &str, job: &Job) -> Vec<Candidate> {
    let images = job.decode(path).unwrap_or_default().into_iter().flat_map(Asset::into_image);
    let candidates = images.zip(1..).map(|(image, n): (_, u32)| {
        let layout = image.layout;
        if n == 1 {
            return Candidate { label: path.into(), texture: Texture::file(path), layout };
        }
        // A path stands for a file's first image only.
        let texture = Texture::embedded(paths::stem(path), &n.to_string(), image);
        Candidate { label: format!("image {n} of {path}"), texture, layout }
    });
    candidates.collect()
}

/// For each texture, the candidates that its stated sampler can reach.
fn matches(textures: &[Texture], candidates: &[Candidate]) -> Vec<Vec<Match>> {
    let key = |sampler: &Sampler| {
        (sampler.depth(), (sampler.depth() != Depth::Sixteen).then(|| sampler.clut_place()))
    };
    let mut by_palette: HashMap<_, Vec<_>> = HashMap::default();
    for (i, Candidate { layout, .. }) in candidates.iter().enumerate() {
        for palette in 0..layout.palettes.max(1) {
            if let Ok(sampler) = layout.sampler(palette) {
                by_palette.entry(key(&sampler)).or_default().push((i, palette, sampler));
            }
        }
    }
    let reached_by = |stated: Sampler| {
        let alike = by_palette.get(&key(&stated)).into_iter().flatten();
        let reached = alike.filter_map(|&(candidate, palette, own)| {
            let in_page = own.origin_in(stated.page);
            let size = IVec2::from(candidates[candidate].layout.size.map(|side| side as i32));
            let shows =
                in_page.max_element() < PAGE_TEXELS as i32 && (in_page + size).min_element() > 0;
            let sampler = Sampler { clut: stated.clut, ..own };
            let corner = in_page - stated.origin_in(stated.page);
            shows.then_some(Match { candidate, palette, sampler, corner, size })
        });
        reached.collect()
    };
    textures.iter().map(|texture| texture.stated_sampler.map_or(Vec::new(), reached_by)).collect()
}

/// The first texel that a face with these corners draws, and the one past its last.
fn rectangle(texels: &[IVec2]) -> Option<[IVec2; 2]> {
    let min = texels.iter().copied().reduce(IVec2::min)?;
    // The GPU stops short of a face's right and bottom edges.
    Some([min, texels.iter().copied().fold(min.saturating_add(IVec2::ONE), IVec2::max)])
}

/// The best match for a face with these texels. The candidates that are as good join `ties`.
fn best<'a>(matches: &'a [Match], texels: &[IVec2], ties: &mut Ties) -> Option<&'a Match> {
    let rectangle = rectangle(texels)?;
    let cover = |found: &Match| found.cover(texels, rectangle);
    let most = matches.iter().filter_map(cover).max()?;
    let mut equals = matches.iter().filter(|found| cover(found) == Some(most));
    let winner = equals.next()?;
    for loser in equals {
        ties.insert((winner.candidate, loser.candidate));
    }
    Some(winner)
}

/// The index that `last` holds for `key`, or else a new one, which it then holds.
#[inline]
fn recall<K: PartialEq>(last: &mut Option<(K, u32)>, key: K, index: impl FnOnce() -> u32) -> u32 {
    match last {
        Some((known, index)) if *known == key => *index,
        _ => last.insert((key, index())).1,
    }
}

fn report_ties(ties: &Ties, candidates: &[Candidate], job: &Job) {
    let ties = Vec::from_iter(ties);
    let choices = ties.chunk_by(|a, b| a.0 == b.0).map(|tie| {
        let (chosen, other) = (&candidates[tie[0].0].label, &candidates[tie[0].1].label);
        let more = if tie.len() > 1 { format!(" or {} more", tie.len() - 1) } else { "".into() };
        format!("{chosen} rather than {other}{more}")
    });
    let choices = choices.collect::<Vec<_>>().join(", ");
    if !choices.is_empty() {
        job.warn(format_args!(
            "several images lie at one place in VRAM; using {choices} (`tmd.tims` chooses the files)"
        ));
    }
}

//! Carrying console materials through a modelling program, which keeps little but names.
//!
//! What OBJ and glTF have no room for follows the material's name as tags, each after an `@`:
//!
//! | Tag | Meaning |
//! |---|---|
//! | `lit`, `unlit` | lighting |
//! | `flat`, `smooth` | shading |
//! | `2s` | double-sided |
//! | `avg`, `add`, `sub`, `qtr` | blend mode |
//! | `c80ff80` | the colour of a textured face, with 80 as neutral |
//! | `64x32` | the UVs are stated texels of an image of this size |
//! | `p9a,7840,40,20` | page word, palette word and UV origin, in hexadecimal |
//! | `s16x16` | sprite size |

use glam::{Vec2, Vec3};

use super::{Pool, bits, push};
use crate::{
    Blend, Lighting, Material, Model, Shading, Texture, UvKind,
    console::{self, PAGE_TEXELS, Sampler, White},
    text::{UniqueNames, one_line},
};

/// Blender cuts names at 63 bytes, and may add `.001`.
const LONGEST_NAME: usize = 59;
const LIGHTINGS: [(&str, Lighting); 2] = [("lit", Lighting::Lit), ("unlit", Lighting::Unlit)];
const SHADINGS: [(&str, Shading); 2] = [("flat", Shading::Flat), ("smooth", Shading::Smooth)];
const BLENDS: [(&str, Blend); 4] = [
    ("avg", Blend::Average),
    ("add", Blend::Add),
    ("sub", Blend::Subtract),
    ("qtr", Blend::AddQuarter),
];

impl Model {
    /// Readies the model for a format that modelling programs open: every UV is normalised, and
    /// every material has a unique one-line name with tags for what the format would lose.
    ///
    /// `source_sizes` has the [source size](crate::Layout::source_size) of each texture that has an image.
    pub fn tag_for_editor(&mut self, source_sizes: &[Option<[u32; 2]>]) {
        let mut names = UniqueNames::default();
        let mut grids = Vec::new();
        for material in &mut self.materials {
            let texture = material.texture.map(|i| (&self.textures[i as usize], i as usize));
            let size = texture.and_then(|(texture, i)| texture.stated_size.or(source_sizes[i]));
            let grid = (material.uv_kind == UvKind::Texels && texture.is_some())
                .then(|| size.unwrap_or([PAGE_TEXELS; 2]));
            let tags = tags(material, grid, texture.and_then(|(t, _)| t.stated_sampler));
            let mut base = one_line(material.name.trim());
            if !tags.is_empty() {
                // Leave room for the number that tells namesakes apart.
                let room = LONGEST_NAME.saturating_sub(tags.len() + 4).max(1);
                base.truncate(base.floor_char_boundary(room));
            }
            material.name = names.claim(if base.is_empty() { "m" } else { &base }) + &tags;
            material.uv_kind = UvKind::Normalised;
            grids.push(grid);
        }
        self.convert_uvs(&grids, console::texel_centre);
    }

    /// Undoes [`tag_for_editor`](Self::tag_for_editor) in a model that was just read.
    ///
    /// A material whose UVs were moved off their image, to tile it, keeps them normalised.
    pub fn apply_tags(&mut self) {
        let stated: Vec<Stated> = self.materials.iter_mut().map(take_tags).collect();
        let mut grids: Vec<_> = stated.iter().map(|stated| stated.grid).collect();
        if grids.iter().any(Option::is_some) {
            self.drop_tiled_grids(&mut grids);
        }
        let mut variants = Pool::default();
        let plain = self.textures.len() as u32;
        for ((material, stated), grid) in self.materials.iter_mut().zip(&stated).zip(&grids) {
            if grid.is_some() {
                material.uv_kind = UvKind::Texels;
            }
            let texture = match (material.texture, stated.sampler) {
                (Some(i), _) if stated.grid.is_some() => self.textures[i as usize].clone(),
                (None, Some(sampler)) => Texture::unknown(sampler),
                _ => continue,
            };
            let (variant, new) = variants.insert((material.texture, stated.sampler, stated.grid));
            if new {
                let (stated_sampler, stated_size) = (stated.sampler, stated.grid);
                self.textures.push(Texture { stated_sampler, stated_size, ..texture });
            }
            material.texture = Some(plain + variant);
            material.color = stated.tint.unwrap_or(Vec3::ONE);
        }
        self.drop_unused_textures();
        self.convert_uvs(&grids, |uv, grid| {
            (uv * console::extent(grid) + 1.0 / 64.0).floor().max(Vec2::ZERO)
        });
    }

    /// Drops the textures that no material samples.
    pub fn drop_unused_textures(&mut self) {
        let mut used = Pool::default();
        for texture in self.materials.iter_mut().filter_map(|material| material.texture.as_mut()) {
            *texture = used.index(*texture);
        }
        let mut all: Vec<_> = std::mem::take(&mut self.textures).into_iter().map(Some).collect();
        self.textures =
            used.into_vec().into_iter().filter_map(|i| all[i as usize].take()).collect();
    }

    /// Stated texels are never negative or past a page, so UVs that are have been edited to tile.
    fn drop_tiled_grids(&self, grids: &mut [Option<[u32; 2]>]) {
        for face in &self.faces {
            let grid = &mut grids[face.material as usize];
            let Some(size) = grid.map(console::extent) else { continue };
            let mut texels = self.corners_of(face).iter().filter_map(|c| Some(self.uv(c)? * size));
            if texels.any(|t| t.min_element() < -1.0 || t.max_element() > PAGE_TEXELS as f32 + 1.0)
            {
                *grid = None;
            }
        }
    }

    /// Converts the UVs of the faces whose material has a grid. They may share pool entries with
    /// other faces, so the pool is made anew.
    fn convert_uvs(&mut self, grids: &[Option<[u32; 2]>], convert: fn(Vec2, [u32; 2]) -> Vec2) {
        if grids.iter().all(Option::is_none) {
            return;
        }
        let (mut distinct, mut uvs) = (Pool::default(), Vec::new());
        let old = self.corners.clone();
        self.corners.iter_mut().for_each(|corner| corner.uv = crate::NONE);
        for face in &self.faces {
            for i in face.range() {
                let Some(uv) = self.uv(&old[i]) else { continue };
                let uv = grids[face.material as usize].map_or(uv, |grid| convert(uv, grid));
                let (index, new) = distinct.insert(bits(uv));
                self.corners[i].uv = if new { push(&mut uvs, uv) } else { index };
            }
        }
        self.uvs = uvs;
    }
}

/// What tags say of a material's texture.
#[derive(Default)]
struct Stated {
    grid: Option<[u32; 2]>,
    sampler: Option<Sampler>,
    tint: Option<Vec3>,
}

fn tags(material: &Material, grid: Option<[u32; 2]>, sampler: Option<Sampler>) -> String {
    fn word<T: PartialEq>(words: &[(&str, T)], value: T) -> Option<String> {
        words.iter().find(|(_, meaning)| *meaning == value).map(|(word, _)| word.to_string())
    }
    let [r, g, b] = White::Neutral.to_bytes(material.color);
    let tinted = material.texture.is_some() && [r, g, b] != [128; 3];
    let [width, height] = material.sprite_size;
    let tags = [
        word(&LIGHTINGS, material.lighting),
        word(&SHADINGS, material.shading),
        material.double_sided.then(|| "2s".into()),
        word(&BLENDS, material.blend),
        tinted.then(|| format!("c{r:02x}{g:02x}{b:02x}")),
        grid.map(|[width, height]| format!("{width}x{height}")),
        sampler.map(|s| format!("p{:x},{:x},{:x},{:x}", s.page, s.clut, s.origin[0], s.origin[1])),
        (material.sprite_size != [0; 2]).then(|| format!("s{width}x{height}")),
    ];
    tags.into_iter().flatten().map(|tag| format!("@{tag}")).collect()
}

/// Applies and removes the tags at the end of the material's name.
fn take_tags(material: &mut Material) -> Stated {
    let mut stated = Stated::default();
    let name = material.name.clone();
    let is_copy_number = |text: &str| text.len() == 3 && text.bytes().all(|b| b.is_ascii_digit());
    let mut rest = name.rsplit_once('.').filter(|(_, n)| is_copy_number(n)).map_or(&*name, |p| p.0);
    while let Some((before, tag)) = rest.rsplit_once('@') {
        if apply_tag(&tag.to_ascii_lowercase(), material, &mut stated).is_none() {
            break;
        }
        rest = before;
        material.name = before.into();
    }
    if let Some(tint) = stated.tint {
        material.color = tint;
    }
    stated
}

fn apply_tag(tag: &str, material: &mut Material, stated: &mut Stated) -> Option<()> {
    fn meaning<T: Copy>(words: &[(&str, T)], tag: &str) -> Option<T> {
        words.iter().find(|(word, _)| *word == tag).map(|(_, meaning)| *meaning)
    }
    fn size(text: &str) -> Option<[u16; 2]> {
        let (width, height) = text.split_once('x')?;
        Some([width.parse().ok()?, height.parse().ok()?])
    }
    if let Some(lighting) = meaning(&LIGHTINGS, tag) {
        material.lighting = lighting;
    } else if let Some(shading) = meaning(&SHADINGS, tag) {
        material.shading = shading;
    } else if let Some(blend) = meaning(&BLENDS, tag) {
        material.blend = blend;
    } else if tag == "2s" {
        material.double_sided = true;
    } else if let Some(hex) = tag.strip_prefix('c').filter(|hex| hex.len() == 6) {
        let [_, r, g, b] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
        stated.tint = Some(White::Neutral.to_color([r, g, b]));
    } else if let Some(words) = tag.strip_prefix('p') {
        let words = words.split(',').map(|word| u16::from_str_radix(word, 16).ok());
        let [page, clut, u, v] = words.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let origin = [u.try_into().ok()?, v.try_into().ok()?];
        stated.sampler = Some(Sampler { origin, ..Sampler::from_words(page, clut) });
    } else if let Some(sprite) = tag.strip_prefix('s') {
        material.sprite_size = size(sprite)?;
    } else {
        stated.grid = Some(size(tag).filter(|size| !size.contains(&0))?.map(u32::from));
    }
    Some(())
}

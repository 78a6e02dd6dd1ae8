//! Materials and their textures, each read when a primitive first uses it.

use std::collections::HashMap;

use psxmill_sdk::{
    Blend, Lighting, Material, Model, Result, Texture, Vec2, Vec3, bail, ensure,
    glam::{Affine2, Vec4},
    mesh::{Wrap, push},
    paths,
    text::{UniqueNames, file_safe, one_line},
};

use super::{
    alpha::{self, Alpha},
    data::Data,
    document::{self, TextureUse, pick},
};
use crate::{color, container};

/// What a primitive's vertices need to know of its material.
#[derive(Clone, Copy)]
pub struct Look {
    /// Its index in the model.
    pub material: u32,
    /// The linear colour that multiplies the vertices' own.
    pub factor: Vec3,
    /// The alpha that multiplies the vertices' own, if those can make a solid material blend.
    pub opacity: Option<f32>,
    /// Which `TEXCOORD` its texture is sampled with.
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

pub struct Materials<'a> {
    data: &'a Data<'a>,
    double_sided: bool,
    looks: HashMap<Option<usize>, Look>,
    twins: HashMap<u32, u32>,
    /// The model's texture for each image.
    textures: HashMap<usize, u32>,
    labels: UniqueNames,
    /// For each of the model's materials.
    pub wraps: Vec<[Wrap; 2]>,
    /// Likewise.
    pub alphas: Vec<Alpha>,
}

impl<'a> Materials<'a> {
    pub fn new(data: &'a Data<'a>, double_sided: bool) -> Self {
        let (looks, twins, textures, labels, wraps, alphas) = Default::default();
        Self { data, double_sided, looks, twins, textures, labels, wraps, alphas }
    }

    /// The material at `index`, or the default one, which is added to `model` if it is new.
    pub fn look(&mut self, index: Option<usize>, model: &mut Model) -> Result<Look> {
        if let Some(&look) = self.looks.get(&index) {
            return Ok(look);
        }
        let stated = index.map(|i| pick(&self.data.document.materials, i, "material"));
        let look = self.add(stated.transpose()?.unwrap_or(&Default::default()), model)?;
        self.looks.insert(index, look);
        Ok(look)
    }

    fn add(&mut self, stated: &document::Material, model: &mut Model) -> Result<Look> {
        let surface = stated.extensions.diffuse.as_ref().unwrap_or(&stated.pbr_metallic_roughness);
        let base = surface.color.map_or(Vec4::ONE, Vec4::from);
        // This is how Blender writes an Emission shader, the usual way to do without lights there.
        let only_glows = base.truncate() == Vec3::ZERO && stated.emissive_factor != [0.0; 3];
        let (factor, used) = if only_glows {
            (stated.emissive_factor.into(), &stated.emissive_texture)
        } else {
            (base.truncate(), &surface.texture)
        };
        let name = stated.name.clone().unwrap_or_default();
        ensure!(factor.is_finite(), "the colour of material `{}` is out of range", one_line(&name));
        let unlit = only_glows || stated.extensions.unlit.is_some();
        let opacity = (stated.alpha_mode == "BLEND").then_some(base.w);
        let blends = opacity.is_some_and(alpha::is_see_through);
        let mut material = Material {
            name,
            color: color::from_linear(factor),
            lighting: if unlit { Lighting::Unlit } else { Lighting::Unstated },
            blend: if blends { Blend::Average } else { Blend::Opaque },
            double_sided: stated.double_sided && self.double_sided,
            ..Material::default()
        };
        let (mut wraps, mut uv_set, mut uv_transform) = ([Wrap::Repeat; 2], 0, Affine2::IDENTITY);
        if let Some(TextureUse { index, tex_coord, extensions }) = used {
            let texture = pick(&self.data.document.textures, *index, "texture")?;
            material.texture = self.texture(texture, model)?;
            if let Some(sampler) = texture.sampler {
                let sampler = pick(&self.data.document.samplers, sampler, "sampler")?;
                wraps = [sampler.wrap_s, sampler.wrap_t].map(wrap);
            }
            let transform = &extensions.transform;
            uv_set = transform.tex_coord.unwrap_or(*tex_coord);
            // The angle is counter-clockwise as the image is seen, where V runs down.
            uv_transform = Affine2::from_scale_angle_translation(
                transform.scale.map_or(Vec2::ONE, Vec2::from),
                -transform.rotation,
                transform.offset.into(),
            );
        }
        self.wraps.push(wraps);
        self.alphas.push(match Alpha::of(stated, base.w) {
            Alpha::Invisible => Alpha::Invisible,
            // Alpha comes from the base colour, and never from emission alone.
            _ if surface.texture.is_none() => Alpha::From(0),
            alpha => alpha,
        });
        let material = push(&mut model.materials, material);
        Ok(Look { material, factor, opacity: opacity.filter(|_| !blends), uv_set, uv_transform })
    }

    /// The half-transparent twin of one of the model's materials, which is added if it is new.
    pub fn faded(&mut self, material: u32, model: &mut Model) -> u32 {
        *self.twins.entry(material).or_insert_with(|| {
            let i = material as usize;
            self.wraps.push(self.wraps[i]);
            self.alphas.push(self.alphas[i]);
            let twin = Material { blend: Blend::Average, ..model.materials[i].clone() };
            push(&mut model.materials, twin)
        })
    }

    fn texture(&mut self, texture: &document::Texture, model: &mut Model) -> Result<Option<u32>> {
        let other_format = || texture.extensions.values().find_map(|format| format.source);
        let Some(index) = texture.source.or_else(other_format) else { return Ok(None) };
        if !self.textures.contains_key(&index) {
            pick(&self.data.document.images, index, "image")?;
            let image = self.image(index, texture.name.as_deref());
            let image = image.map_err(|error| error.within(format_args!("image {index}")))?;
            self.textures.insert(index, push(&mut model.textures, image));
        }
        Ok(Some(self.textures[&index]))
    }

    fn image(&mut self, index: usize, texture_name: Option<&str>) -> Result<Texture> {
        let Data { document, job, .. } = self.data;
        let image = &document.images[index];
        let inline = container::data(&image.uri).transpose()?;
        let (bytes, media_type) = match (&inline, image.buffer_view) {
            (Some(bytes), _) => {
                (&bytes[..], image.uri.split([';', ',']).next().unwrap_or_default())
            }
            (None, Some(view)) => (self.data.view(view)?, &*image.mime_type),
            (None, None) if image.uri.is_empty() => bail!("it has no `uri` and no `bufferView`"),
            (None, None) => return Ok(Texture::file(self.data.find(&image.uri).path)),
        };

        let stem = &job.name().stem;
        let name =
            image.name.as_deref().into_iter().chain(texture_name).find(|name| !name.is_empty());
        let label = name.map_or(index.to_string(), |name| label(name, stem));
        let label = self.labels.claim(&label);
        let extension = media_type.split_once("image/").map_or("png", |(_, subtype)| subtype);
        let decoded = job.decode_bytes(&file_safe(&format!("{label}.{extension}")), bytes)?;
        let Some(asset) = decoded.into_iter().next() else { bail!("it is empty") };
        Ok(Texture::embedded(stem, &label, asset.into_image()?))
    }
}

/// An image's name without what the name of its texture would have twice.
fn label(name: &str, model_stem: &str) -> String {
    const LONGEST: usize = 100;
    let is_extension = |extension: &&str| paths::extension(name).eq_ignore_ascii_case(extension);
    let is_file_name = ["png", "jpg", "jpeg", "tga", "bmp"].iter().any(is_extension);
    let name = if is_file_name { paths::stem(name) } else { name };
    let name = name.strip_prefix(&format!("{model_stem}_")).unwrap_or(name);
    file_safe(&name[..name.floor_char_boundary(LONGEST)])
}

fn wrap(code: u32) -> Wrap {
    match code {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}

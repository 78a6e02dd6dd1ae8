//! Copying what the other side lends into values of our own.
//!
//! Every function here has one contract: each pointer that it can reach is null, or points at
//! what the header says, for the length of the call.

#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

use std::{mem::MaybeUninit, path::PathBuf};

use glam::{Quat, Vec3};

use super::raw::{self, Slice};
use crate::*;

/// Reads a struct that may have grown or may be older. Fields past `size` are zero, so `T` must
/// be valid when it is all zeros.
pub unsafe fn grown<T>(raw: *const T, size: u32) -> T {
    let mut copy = MaybeUninit::<T>::zeroed();
    let len = size_of::<T>().min(size as usize);
    std::ptr::copy_nonoverlapping(raw.cast::<u8>(), copy.as_mut_ptr().cast(), len);
    copy.assume_init()
}

/// Reads a struct whose first field is its size.
unsafe fn sized<T>(raw: *const T, what: &str) -> Result<T> {
    ensure!(!raw.is_null(), "the {what} is a null pointer");
    let size = raw.cast::<u32>().read();
    ensure!(size > 0, "the {what}'s `size` is not set");
    Ok(grown(raw, size))
}

pub unsafe fn asset(raw: *const raw::Asset) -> Result<Asset> {
    let Some(raw) = raw.as_ref() else { bail!("the asset is a null pointer") };
    match raw.kind {
        Kinds::FILE => Ok(Asset::File(match file(raw.file)? {
            (bytes, None) => File::Bytes(bytes.to_vec()),
            (_, Some(path)) => File::OnDisk(path),
        })),
        Kinds::MODEL => model(raw.model).map(Asset::Model),
        Kinds::IMAGE => image(raw.image).map(Asset::Image),
        Kinds(other) => bail!("{other} is no kind of asset"),
    }
}

/// The bytes, still lent, or the path that stands for them.
pub unsafe fn file<'a>(raw: *const raw::File) -> Result<(&'a [u8], Option<PathBuf>)> {
    let raw = sized(raw, "file")?;
    Ok((raw.bytes.get(), (raw.path.len > 0).then(|| path(raw.path))))
}

unsafe fn model(raw: *const raw::Model) -> Result<Model> {
    let raw = sized(raw, "model")?;
    let objects = raw.objects.get().iter().map(|object| Object {
        name: text(object.name),
        positions: object.positions[0]..object.positions[1],
        normals: object.normals[0]..object.normals[1],
    });
    let bones = raw.bones.get().iter().map(|bone| Bone {
        name: text(bone.name),
        parent: index(bone.parent),
        position: bone.position,
        rotation: Quat::from_array(bone.rotation),
    });
    let skeleton =
        Skeleton { bones: bones.collect(), bone_of_position: vec(raw.bone_of_position)? };
    Ok(Model {
        positions: vec(raw.positions)?,
        normals: vec(raw.normals)?,
        uvs: vec(raw.uvs)?,
        colors: vec(raw.colors)?,
        corners: vec(raw.corners)?,
        faces: vec(raw.faces)?,
        objects: objects.collect(),
        materials: raw.materials.get().iter().map(|m| material(m)).collect::<Result<_>>()?,
        textures: raw.textures.get().iter().map(|t| texture(t)).collect::<Result<_>>()?,
        skeleton: (!skeleton.bones.is_empty()).then_some(skeleton),
        stated_box: raw.stated_box.as_ref().copied(),
        stated_sphere: raw.stated_sphere.as_ref().map(|&[x, y, z, r]| (Vec3::new(x, y, z), r)),
        extras: extras(raw.extras)?,
    })
}

unsafe fn material(raw: &raw::Material) -> Result<Material> {
    use {Blend::*, Lighting::*, Shading::*};
    Ok(Material {
        name: text(raw.name),
        color: raw.color,
        texture: index(raw.texture),
        uv_kind: choice([UvKind::Normalised, UvKind::Texels], raw.uv_kind, "kind of UV")?,
        lighting: choice([Lighting::Unstated, Lit, Unlit], raw.lighting, "lighting")?,
        shading: choice([Shading::Unstated, Flat, Smooth], raw.shading, "shading")?,
        blend: choice([Opaque, Average, Add, Subtract, AddQuarter], raw.blend, "blend mode")?,
        double_sided: raw.double_sided,
        sprite_size: raw.sprite_size,
    })
}

pub unsafe fn texture(raw: *const raw::Texture) -> Result<Texture> {
    let Some(raw) = raw.as_ref() else { bail!("the texture is a null pointer") };
    let source = match (raw.embedded.is_null(), raw.path.len) {
        (false, _) => TextureSource::Embedded(Box::new(image(raw.embedded)?)),
        (true, 0) => TextureSource::Unknown,
        (true, _) => TextureSource::File(text(raw.path)),
    };
    Ok(Texture {
        name: text(raw.name),
        source,
        palette: raw.palette,
        stated_sampler: raw.stated_sampler.as_ref().copied(),
        stated_size: Some(raw.stated_size).filter(|size| *size != [0; 2]),
    })
}

pub unsafe fn image(raw: *const raw::Image) -> Result<Image> {
    let raw = sized(raw, "image")?;
    let colors = match raw.words.len {
        0 => Colors::Rgba(raw.rgba.get().to_vec()),
        _ => Colors::Words(bytemuck::cast_slice(raw.words.get()).to_vec()),
    };
    let (indices, extras) = (raw.indices.get().to_vec(), extras(raw.extras)?);
    Ok(Image { layout: layout(&raw.layout)?, colors, indices, extras })
}

pub fn layout(raw: &raw::Layout) -> Result<Layout> {
    let (size, source_size) = ([raw.width, raw.height], [raw.source_width, raw.source_height]);
    Ok(Layout {
        size,
        source_size: if source_size == [0; 2] { size } else { source_size },
        depth: Depth::from_bits(raw.bits).ok_or_else(|| error!("{} bits is no depth", raw.bits))?,
        palettes: raw.palettes,
        clut_width: raw.clut_width,
        place: raw.placed.then_some(Place { pixels: raw.place, clut: raw.clut_place }),
        usage: raw.usage,
    })
}

unsafe fn extras(raw: Slice<raw::Extra>) -> Result<Extras> {
    let owners = [Owner::Asset, Owner::Object, Owner::Position, Owner::Face];
    let extras = raw.get().iter().map(|extra| {
        let owner = choice(owners, extra.owner, "owner of an extra")?;
        let data = extra.data.get().to_vec();
        Ok(Extra { name: text(extra.name), owner, stride: extra.stride, data })
    });
    extras.collect::<Result<_>>().map(Extras)
}

pub unsafe fn name(raw: &raw::Name) -> Name {
    let [source, dir, stem, ext] = [raw.source, raw.dir, raw.stem, raw.ext].map(|part| text(part));
    Name { source, dir, stem, ext }
}

pub unsafe fn text(raw: raw::Str) -> String {
    raw.to_str().into_owned()
}

/// A path is the system's own bytes on Unix, and UTF-8 elsewhere.
pub unsafe fn path(raw: raw::Bytes) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(raw.get()).into();
    #[cfg(not(unix))]
    return text(raw).into();
}

unsafe fn vec<T: Copy>(raw: Slice<T>) -> Result<Vec<T>> {
    limits::count(raw.len as u64, "items in one array")?;
    Ok(raw.get().to_vec())
}

fn index(raw: u32) -> Option<u32> {
    (raw != NONE).then_some(raw)
}

fn choice<T: Copy, const N: usize>(all: [T; N], raw: impl Into<u32>, what: &str) -> Result<T> {
    let raw = raw.into();
    all.get(raw as usize).copied().ok_or_else(|| error!("{raw} is no {what}"))
}

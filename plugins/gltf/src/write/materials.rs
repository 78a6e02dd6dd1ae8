//! Materials, with their textures embedded.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use psxmill_sdk::{
    Blend, Image, Job, Lighting, Model, NONE, Result, Texture, TextureSource, Vec3, mesh::push,
    paths, text::file_safe,
};
use serde_json::{Value, json};

use super::File;
use crate::color;

const UNLIT: &str = "KHR_materials_unlit";
const NEAREST: u32 = 9728;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A texture in the file.
#[derive(Clone, Copy, Default)]
struct Added {
    index: Option<u32>,
    has_holes: bool,
    source_size: Option<[u32; 2]>,
}

/// Adds each of the model's materials under its own index, and readies the model for them.
pub fn add(file: &mut File, model: &mut Model, job: &Job) -> Result<()> {
    move_colors_to_corners(model);
    if model.colors.iter().any(|color| color.max_element() > 1.002) {
        job.warn("glTF has no corner colours brighter than white, so they were dimmed to it");
    }
    model.drop_unused_textures();
    let mut known = HashMap::new();
    let mut textures = Vec::new();
    for texture in &model.textures {
        let path = if let TextureSource::File(path) = &texture.source { &path[..] } else { "" };
        let key = (path, &texture.name, texture.palette);
        let added = match known.get(&key) {
            Some(&added) => added,
            None => add_texture(file, texture, path, job)?,
        };
        known.insert(key, added);
        textures.push(added);
    }
    if file.document.contains_key("textures") {
        file.add("samplers", json!({ "magFilter": NEAREST, "minFilter": NEAREST }));
    }
    model.tag_for_editor(&textures.iter().map(|added| added.source_size).collect::<Vec<_>>());

    for material in &model.materials {
        let texture = material.texture.map(|i| textures[i as usize]).unwrap_or_default();
        let (alpha_mode, alpha) = match material.blend {
            Blend::Opaque => (texture.has_holes.then_some("MASK"), 1.0),
            Blend::AddQuarter => (Some("BLEND"), 0.25),
            _ => (Some("BLEND"), 0.5),
        };
        let material = json!({
            "name": material.name,
            "pbrMetallicRoughness": {
                "baseColorFactor": color::to_linear(material.color).extend(alpha),
                "baseColorTexture": texture.index.map(|index| json!({ "index": index })),
                "metallicFactor": 0,
            },
            "alphaMode": alpha_mode,
            "doubleSided": material.double_sided.then_some(true),
            "extensions": (material.lighting == Lighting::Unlit).then(|| json!({ UNLIT: {} })),
        });
        file.add("materials", material);
    }
    if model.materials.iter().any(|material| material.lighting == Lighting::Unlit) {
        file.add("extensionsUsed", UNLIT.into());
    }
    Ok(())
}

/// A corner's colour replaces its material's, where glTF multiplies the two. So a material that
/// has any coloured corner becomes white, and the others of its corners take its colour.
fn move_colors_to_corners(model: &mut Model) {
    let mut shared = vec![NONE; model.materials.len()];
    for face in &model.faces {
        let (material, own) =
            (&mut model.materials[face.material as usize], &mut shared[face.material as usize]);
        if *own == NONE && model.corners[face.range()].iter().any(|corner| corner.color != NONE) {
            *own = push(&mut model.colors, std::mem::replace(&mut material.color, Vec3::ONE));
        }
    }
    for face in &model.faces {
        let plain = model.corners[face.range()].iter_mut().filter(|corner| corner.color == NONE);
        plain.for_each(|corner| corner.color = shared[face.material as usize]);
    }
}

/// `path` is that of the texture's source file, or empty.
fn add_texture(file: &mut File, texture: &Texture, path: &str, job: &Job) -> Result<Added> {
    let palette = if texture.palette > 0 { format!("_p{}", texture.palette) } else { "".into() };
    let name = file_safe(&format!("{}{palette}", texture.name));
    let mut added = Added::default();
    let image = match job.texture(texture)? {
        Some(image) => {
            added.source_size = Some(image.layout.source_size);
            added.has_holes = image.to_rgba(texture.palette).iter().any(|pixel| pixel[3] < u8::MAX);
            embed(file, image.with_palette(texture.palette), &name, path, job)?
        }
        None if path.is_empty() => return Ok(added),
        // A missing image keeps the name that it was asked for by.
        None => json!({ "uri": utf8_percent_encode(paths::file_name(path), ESCAPED).to_string() }),
    };
    let source = file.add("images", image);
    added.index = Some(file.add("textures", json!({ "source": source, "sampler": 0 })));
    Ok(added)
}

/// A PNG or JPEG that no stage has changed goes in as it is.
fn embed(file: &mut File, image: Image, name: &str, path: &str, job: &Job) -> Result<Value> {
    let is_source = !path.is_empty() && !job.textures_are_finished();
    let source = is_source.then(|| job.read(path).ok()).flatten().unwrap_or_default();
    let (bytes, media_type) = match source {
        [0x89, b'P', b'N', b'G', ..] => (source, "image/png"),
        [0xFF, 0xD8, 0xFF, ..] => (source, "image/jpeg"),
        _ => (job.encode(&format!("{name}.png"), &image.into())?, "image/png"),
    };
    Ok(json!({ "name": name, "mimeType": media_type, "bufferView": file.view(bytes, None) }))
}

//! The parts of a glTF document that a model is made from. Every index is checked where it is used.

use std::{borrow::Cow, collections::BTreeMap};

use psxmill_sdk::{Error, Result, bail, ensure, error, text};
use serde::{Deserialize, de::IgnoredAny};

/// Extensions that change what a file's bytes mean, beyond the materials' own.
const UNDERSTOOD: [&str; 5] = [
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Document<'a> {
    asset: Option<Asset>,
    extensions_required: Vec<String>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    pub textures: Vec<Texture>,
    pub samplers: Vec<Sampler>,
    #[serde(borrow)]
    pub images: Vec<Resource<'a>>,
    #[serde(borrow)]
    pub buffers: Vec<Resource<'a>>,
    pub buffer_views: Vec<View>,
    pub accessors: Vec<Accessor>,
}

impl<'a> Document<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            asset: Asset,
        }
        let document: Self = serde_json::from_str(json).or_else(|error| {
            // Another version has another shape, and that is the thing to say.
            serde_json::from_str(json).map_or(Ok(()), |header: Header| header.asset.check())?;
            Err::<_, Error>(error!("the JSON is not valid glTF: {error}"))
        })?;
        let Some(asset) = &document.asset else { bail!("the JSON has no `asset`, so is not glTF") };
        asset.check()?;
        for name in &document.extensions_required {
            let name = text::one_line(name);
            let advice =
                if name.contains("compression") { "without compression" } else { "without it" };
            let understood = UNDERSTOOD.contains(&&*name) || name.starts_with("KHR_materials_");
            ensure!(understood, "the file needs {name}, which is not read; export it {advice}");
        }
        Ok(document)
    }
}

/// The `what` at `index`.
pub fn pick<'a, T>(all: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    all.get(index).ok_or_else(|| error!("there is no {what} {index}: the file has {}", all.len()))
}

#[derive(Deserialize)]
struct Asset {
    version: String,
}

impl Asset {
    fn check(&self) -> Result<()> {
        let version = text::one_line(&self.version);
        ensure!(
            version.split('.').next() == Some("2"),
            "this is glTF {version}, and only 2 is read"
        );
        Ok(())
    }
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Scene {
    pub nodes: Vec<usize>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Option<Vec<f32>>,
    pub matrix: Option<[f64; 16]>,
    pub translation: [f64; 3],
    pub rotation: [f64; 4],
    pub scale: Option<[f64; 3]>,
    pub extensions: NodeExtensions,
}

#[derive(Deserialize, Default)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instances: Option<Instances>,
}

/// Accessors by the name of what they hold.
pub type Attributes = BTreeMap<String, usize>;

#[derive(Deserialize)]
pub struct Instances {
    pub attributes: Attributes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Option<usize>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Mesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f32>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<usize>,
    pub material: Option<usize>,
    pub mode: Option<u32>,
    pub targets: Vec<Attributes>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Material {
    pub name: Option<String>,
    pub pbr_metallic_roughness: Surface,
    pub emissive_factor: [f32; 3],
    pub emissive_texture: Option<TextureUse>,
    pub alpha_mode: String,
    pub alpha_cutoff: Option<f32>,
    pub double_sided: bool,
    pub extensions: MaterialExtensions,
}

#[derive(Deserialize, Default)]
pub struct Surface {
    #[serde(rename = "baseColorFactor", alias = "diffuseFactor")]
    pub color: Option<[f32; 4]>,
    #[serde(rename = "baseColorTexture", alias = "diffuseTexture")]
    pub texture: Option<TextureUse>,
}

#[derive(Deserialize, Default)]
pub struct MaterialExtensions {
    #[serde(rename = "KHR_materials_unlit")]
    pub unlit: Option<IgnoredAny>,
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    pub diffuse: Option<Surface>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureUse {
    pub index: usize,
    #[serde(default)]
    pub tex_coord: u32,
    #[serde(default)]
    pub extensions: TextureUseExtensions,
}

#[derive(Deserialize, Default)]
pub struct TextureUseExtensions {
    #[serde(rename = "KHR_texture_transform", default)]
    pub transform: UvTransform,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct UvTransform {
    pub offset: [f32; 2],
    pub rotation: f32,
    pub scale: Option<[f32; 2]>,
    pub tex_coord: Option<u32>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Texture {
    pub name: Option<String>,
    pub source: Option<usize>,
    pub sampler: Option<usize>,
    /// Each offers the image in another format.
    pub extensions: BTreeMap<String, OtherFormat>,
}

#[derive(Deserialize)]
pub struct OtherFormat {
    pub source: Option<usize>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Sampler {
    pub wrap_s: u32,
    pub wrap_t: u32,
}

/// A buffer or an image.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Resource<'a> {
    pub name: Option<String>,
    #[serde(borrow)]
    pub uri: Cow<'a, str>,
    pub buffer_view: Option<usize>,
    pub mime_type: String,
    pub byte_length: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    #[serde(default)]
    pub byte_stride: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<usize>,
    #[serde(default)]
    pub byte_offset: usize,
    pub component_type: u32,
    #[serde(default)]
    pub normalized: bool,
    pub count: u64,
    pub r#type: String,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: u64,
    pub indices: SparsePart,
    pub values: SparsePart,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparsePart {
    pub buffer_view: usize,
    #[serde(default)]
    pub byte_offset: usize,
    #[serde(default)]
    pub component_type: u32,
}

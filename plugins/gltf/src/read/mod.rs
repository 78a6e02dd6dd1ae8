//! Reading a scene as one model, with an object for each node that has a mesh.

mod data;
mod document;
mod geometry;
mod materials;
mod nodes;

use psxmill_sdk::{Job, Model, Result, ensure, text::plural};

use self::{data::Data, document::Document, geometry::Geometry, materials::Materials, nodes::Tree};
use crate::{Gltf, container};

/// The model in `file`, in the file's own space.
pub fn model(file: &[u8], options: &Gltf, job: &Job) -> Result<Model> {
    let (json, binary_chunk) = container::open(file)?;
    let document = Document::parse(&json)?;
    let data = Data::new(&document, binary_chunk, job);
    let tree = Tree::new(&document)?;
    let mut geometry = Geometry::new(&data, Materials::new(&data, options.double_sided));
    for placement in tree.placements(&data)? {
        geometry.add(&placement)?;
    }

    let (mut model, wraps) = geometry.finish(tree.skeleton());
    model.apply_tags();
    for face in model.faces.iter().filter(|face| face.len == 1) {
        let size = &mut model.materials[face.material as usize].sprite_size;
        *size = size.map(|side| side.max(1));
    }
    let added = model.apply_wraps(&wraps, options.max_tiles)?;
    if added > 0 {
        let added = plural(added, "face");
        job.note(format_args!("cutting where textures are clamped or mirrored added {added}"));
    }
    Ok(model)
}

/// Refuses a model that went past the largest number on its way into console units.
pub fn check_reach(model: &Model) -> Result<()> {
    let bones = model.skeleton.iter().flat_map(|skeleton| &skeleton.bones);
    let mut points = model.positions.iter().chain(bones.map(|bone| &bone.position));
    let finite = points.all(|point| point.is_finite());
    ensure!(finite, "a vertex or joint is too far from the origin to be given in console units");
    Ok(())
}

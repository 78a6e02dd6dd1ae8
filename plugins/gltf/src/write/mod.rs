//! Writing a model as a scene, with a node and a mesh for each object.

mod materials;
mod meshes;

use bytemuck::Pod;
use psxmill_sdk::{
    Job, Model, NONE, Quat, Result, Skeleton, Vec3, binary::Append, ensure, glam::Mat4, mesh::push,
};
use serde_json::{Map, Value, json};

/// The document and the buffer for a model that is in the file's space.
pub fn document(mut model: Model, job: &Job) -> Result<(Value, Vec<u8>)> {
    if model.stated_box.is_some() || model.stated_sphere.is_some() {
        job.note("glTF has no room for the stated bounds");
    }
    let mut file = File::default();
    model.skeleton.take_if(|skeleton| skeleton.bones.is_empty());
    model.triangulate();
    materials::add(&mut file, &mut model, job)?;
    let meshes = meshes::add(&mut file, &model, job)?;

    let mut roots = Vec::new();
    for (object, mesh) in model.objects.iter().zip(meshes) {
        let skin = mesh.and(model.skeleton.as_ref()).map(|_| 0);
        roots.push(file.add("nodes", json!({ "name": object.name, "mesh": mesh, "skin": skin })));
    }
    if let Some(skeleton) = &model.skeleton {
        roots.push(add_skeleton(&mut file, skeleton, roots.len())?);
    }
    file.add("scenes", json!({ "nodes": (!roots.is_empty()).then_some(roots) }));
    file.document.insert("scene".into(), 0.into());
    file.document.insert("asset".into(), json!({ "version": "2.0", "generator": "psxmill" }));
    Ok((file.document.into(), file.buffer))
}

/// Adds the bones as nodes from index `first` on, and gives the node that holds them all. That
/// is the last joint, if any position follows no bone.
fn add_skeleton(file: &mut File, skeleton: &Skeleton, first: usize) -> Result<u32> {
    let bones = skeleton.bones.len();
    ensure!(bones < usize::from(u16::MAX), "{bones} bones are more than glTF's limit of 65534");
    let mut poses = skeleton.poses()?;
    let mut children = vec![Vec::new(); bones + 1];
    for (i, bone) in skeleton.bones.iter().enumerate() {
        children[bone.parent.map_or(bones, |parent| parent as usize)].push(first + i);
    }
    // Setting the poses again makes every rotation of unit length.
    let mut tidy = Skeleton { bones: skeleton.bones.clone(), bone_of_position: Vec::new() };
    tidy.set_poses(&poses);
    for (bone, children) in tidy.bones.iter().zip(&children) {
        let node = json!({
            "name": bone.name,
            "translation": bone.position,
            "rotation": bone.rotation,
            "children": (!children.is_empty()).then_some(children),
        });
        file.add("nodes", node);
    }
    poses.extend(skeleton.bone_of_position.contains(&NONE).then_some((Quat::IDENTITY, Vec3::ZERO)));
    let unbind = |&(turn, at)| Mat4::from_rotation_translation(turn, at).inverse().to_cols_array();
    let binds: Vec<[f32; 16]> = poses.iter().map(unbind).collect();
    let joints: Vec<usize> = (first..first + binds.len()).collect();
    let binds = file.accessor(&binds, FLOAT, None);
    file.add("skins", json!({ "joints": joints, "inverseBindMatrices": binds }));
    Ok(file.add("nodes", json!({ "name": "skeleton", "children": children[bones] })))
}

const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;

#[derive(Default)]
struct File {
    document: Map<String, Value>,
    buffer: Vec<u8>,
}

impl File {
    /// Appends `item`, less its null fields, to one of the document's lists, and gives its index.
    fn add(&mut self, list: &str, mut item: Value) -> u32 {
        drop_nulls(&mut item);
        let list = self.document.entry(list).or_insert(json!([]));
        list.as_array_mut().map_or(0, |list| push(list, item))
    }

    fn view(&mut self, bytes: &[u8], target: Option<u32>) -> u32 {
        let offset = self.buffer.len();
        self.buffer.put_all(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        let view = json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes.len(), "target": target });
        self.add("bufferViews", view)
    }

    /// Adds `elements`, each of which is one or more numbers of the type `component`.
    fn accessor<T: Pod>(&mut self, elements: &[T], component: u32, target: Option<u32>) -> u32 {
        let kind = match size_of::<T>() / if component == UNSIGNED_SHORT { 2 } else { 4 } {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            width => format!("VEC{width}"),
        };
        let view = self.view(bytemuck::cast_slice(elements), target);
        let accessor = json!({ "bufferView": view, "componentType": component, "count": elements.len(), "type": kind });
        self.add("accessors", accessor)
    }
}

fn drop_nulls(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

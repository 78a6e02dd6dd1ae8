//! Faces as indexed primitives.

use std::collections::BTreeMap;

use psxmill_sdk::{
    Corner, Face, Job, Model, NONE, Result, Shading, Vec2, Vec3,
    mesh::{Pool, bits, push},
};
use serde_json::{Value, json};

use super::{FLOAT, File, UNSIGNED_INT, UNSIGNED_SHORT};
use crate::color;

const VERTICES: Option<u32> = Some(34962);
const INDICES: Option<u32> = Some(34963);

/// What the faces of one primitive have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    object: u32,
    material: u32,
    corners: u32,
    has_normals: bool,
}

/// Adds the faces of a triangulated model, and gives the mesh of each object that has any.
pub fn add(file: &mut File, model: &Model, job: &Job) -> Result<Vec<Option<u32>>> {
    let kind = |face: &Face| Kind {
        object: face.object,
        material: face.material,
        corners: face.len,
        has_normals: face.is_polygon() && model.corners_of(face).iter().any(|c| c.normal != NONE),
    };
    let mut groups: BTreeMap<Kind, Vec<&Face>> = BTreeMap::new();
    for run in model.faces.chunk_by(|a, b| kind(a) == kind(b)) {
        groups.entry(kind(&run[0])).or_default().extend(run);
    }
    let mut values = Values::of(model);
    let mut primitives = vec![Vec::new(); model.objects.len()];
    for (kind, faces) in groups {
        job.check_cancelled()?;
        primitives[kind.object as usize].push(primitive(file, model, &mut values, kind, &faces));
    }
    let meshes = model.objects.iter().zip(primitives).map(|(object, primitives)| {
        let mesh = (!primitives.is_empty())
            .then(|| json!({ "name": object.name, "primitives": primitives }));
        Some(file.add("meshes", mesh?))
    });
    Ok(meshes.collect())
}

/// The model's pools as the file is to have them, so that corners which look alike are equal.
struct Values {
    positions: Distinct<(Vec3, u16)>,
    normals: Distinct<Vec3>,
    uvs: Distinct<Vec2>,
    colors: Distinct<Vec3>,
}

/// A pool's values, and for each the first that is the same.
struct Distinct<T> {
    values: Vec<T>,
    firsts: Vec<u32>,
}

impl<T> Distinct<T> {
    fn new<K: std::hash::Hash + Eq>(
        values: impl Iterator<Item = T>,
        key: impl Fn(&T) -> K,
    ) -> Self {
        let values: Vec<T> = values.collect();
        let (mut pool, mut origins) = (Pool::with_capacity(values.len()), Vec::new());
        let firsts = values.iter().zip(0..).map(|(value, at)| {
            let (index, new) = pool.insert(key(value));
            origins.extend(new.then_some(at));
            origins[index as usize]
        });
        Self { firsts: firsts.collect(), values }
    }

    #[inline]
    fn first(&self, index: u32) -> u32 {
        self.firsts.get(index as usize).copied().unwrap_or(NONE)
    }
}

impl Values {
    fn of(model: &Model) -> Self {
        // A position that follows no bone follows the joint after the last.
        let joint = |i: usize| {
            let skeleton = model.skeleton.as_ref();
            skeleton.map_or(0, |all| all.bone_of_position[i].min(all.bones.len() as u32) as u16)
        };
        let positions =
            model.positions.iter().enumerate().map(|(i, &position)| (position, joint(i)));
        let normals =
            model.normals.iter().map(|normal| normal.as_dvec3().normalize_or_zero().as_vec3());
        Self {
            positions: Distinct::new(positions, |&(position, joint)| (bits(position), joint)),
            normals: Distinct::new(normals, |&normal| bits(normal)),
            uvs: Distinct::new(model.uvs.iter().copied(), |&uv| bits(uv)),
            colors: Distinct::new(model.colors.iter().copied().map(color::to_linear), |&c| bits(c)),
        }
    }

    /// The corners of a face, each with a unit normal if the face is to have normals.
    fn corners(
        &mut self,
        model: &Model,
        face: &Face,
        has_normals: bool,
        mut each: impl FnMut(Corner),
    ) {
        let corners = model.corners_of(face);
        let flat = model.material_of(face).shading == Shading::Flat;
        let mut own = None;
        for corner in corners {
            let stated = self.normals.first(if flat { corners[0].normal } else { corner.normal });
            let normal = match self.normals.values.get(stated as usize) {
                _ if !has_normals => NONE,
                Some(&normal) if normal != Vec3::ZERO => stated,
                _ => *own.get_or_insert_with(|| {
                    let normal = model.face_normal(face).normalize_or(Vec3::Y);
                    push(&mut self.normals.values, normal)
                }),
            };
            let (uv, color) = (self.uvs.first(corner.uv), self.colors.first(corner.color));
            each(Corner { position: self.positions.first(corner.position), normal, uv, color });
        }
    }
}

fn primitive(
    file: &mut File,
    model: &Model,
    values: &mut Values,
    kind: Kind,
    faces: &[&Face],
) -> Value {
    let mut vertices = Pool::with_capacity(faces.len());
    let mut indices = Vec::with_capacity(faces.len() * kind.corners as usize);
    for face in faces {
        values
            .corners(model, face, kind.has_normals, |corner| indices.push(vertices.index(corner)));
    }
    let vertices = vertices.into_vec();

    let placed = column(&vertices, &values.positions, |vertex| vertex.position);
    let positions: Vec<Vec3> = placed.iter().map(|(position, _)| *position).collect();
    let min = positions.iter().fold(Vec3::MAX, |min, &position| min.min(position));
    let max = positions.iter().fold(Vec3::MIN, |max, &position| max.max(position));
    let accessor = file.accessor(&positions, FLOAT, VERTICES);
    let ranged = &mut file.document["accessors"][accessor as usize];
    (ranged["min"], ranged["max"]) = (json!(min), json!(max));

    let mut attributes = BTreeMap::from([("POSITION", accessor)]);
    if kind.has_normals {
        let normals = column(&vertices, &values.normals, |vertex| vertex.normal);
        attributes.insert("NORMAL", file.accessor(&normals, FLOAT, VERTICES));
    }
    let textured = model.materials[kind.material as usize].texture.is_some();
    if textured || vertices.iter().any(|vertex| vertex.uv != NONE) {
        let uvs = column(&vertices, &values.uvs, |vertex| vertex.uv);
        attributes.insert("TEXCOORD_0", file.accessor(&uvs, FLOAT, VERTICES));
    }
    if vertices[0].color != NONE {
        let colors = column(&vertices, &values.colors, |vertex| vertex.color);
        attributes.insert("COLOR_0", file.accessor(&colors, FLOAT, VERTICES));
    }
    if model.skeleton.is_some() {
        let joints: Vec<[u16; 4]> = placed.iter().map(|&(_, joint)| [joint, 0, 0, 0]).collect();
        let weights = vec![[1.0_f32, 0.0, 0.0, 0.0]; joints.len()];
        attributes.insert("JOINTS_0", file.accessor(&joints, UNSIGNED_SHORT, VERTICES));
        attributes.insert("WEIGHTS_0", file.accessor(&weights, FLOAT, VERTICES));
    }
    // The highest index of a type is reserved.
    let indices = if vertices.len() <= usize::from(u16::MAX) {
        let short: Vec<u16> = indices.iter().map(|&index| index as u16).collect();
        file.accessor(&short, UNSIGNED_SHORT, INDICES)
    } else {
        file.accessor(&indices, UNSIGNED_INT, INDICES)
    };
    let mode = [0, 1, 4][kind.corners as usize - 1];
    json!({ "attributes": attributes, "indices": indices, "material": kind.material, "mode": mode })
}

/// One attribute of each vertex; zero where a vertex lacks it.
fn column<T: Copy + Default>(
    vertices: &[Corner],
    pool: &Distinct<T>,
    index: fn(&Corner) -> u32,
) -> Vec<T> {
    vertices
        .iter()
        .map(|vertex| pool.values.get(index(vertex) as usize).copied().unwrap_or_default())
        .collect()
}

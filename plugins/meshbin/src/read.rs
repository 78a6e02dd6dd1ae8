//! From a mesh to a model.

use psxmill_sdk::{
    Bone, Corner, Job, Model, NONE, Quat, Skeleton, Vec2, Vec3,
    console::{self, ONE, PAGE_TEXELS, White},
    mesh::push,
    text::plural,
};

use crate::{
    Meshbin,
    mesh::{self, ABSENT, Mesh, NO_COLOR},
};

pub fn model(mesh: &Mesh, options: &Meshbin, job: &Job) -> Model {
    let mut model = Model::with_object("");
    model.positions = mesh.positions.iter().map(|&position| wide_vector(position)).collect();
    model.normals = mesh.normals.iter().map(|&normal| vector(normal) / ONE).collect();
    model.uvs = uvs(mesh, options, job);
    if mesh.colors.iter().any(|&color| color != NO_COLOR) {
        let white = f32::from(White::Neutral as u8);
        let color = |&color| if color == NO_COLOR { Vec3::ONE } else { vector(color) / white };
        model.colors = mesh.colors.iter().map(color).collect();
    }
    faces(mesh, &mut model, job);
    if !model.normals.iter().all(|normal| (normal.length() - 1.0).abs() < 0.01) {
        recompute_normals(&mut model);
    }
    model.objects[0].positions = 0..model.positions.len() as u32;
    model.objects[0].normals = 0..model.normals.len() as u32;
    model.stated_box = mesh.stated_box.map(|ends| ends.map(vector));
    model.stated_sphere = mesh.stated_sphere.map(|s| (vector(s.centre), s.radius as f32));
    model.skeleton = (!mesh.bones.is_empty()).then(|| Skeleton {
        bones: mesh.bones.iter().map(bone).collect(),
        bone_of_position: mesh.bone_of_position.iter().map(|&bone| bone.into()).collect(),
    });
    model
}

fn faces(mesh: &Mesh, model: &mut Model, job: &Job) {
    let (stated, listed) = (mesh.stated_faces, mesh.position_records.len());
    if stated != listed {
        job.warn(format_args!(
            "the header counts {}, and the file holds {listed}",
            plural(stated, "face")
        ));
    } else if listed == 0 {
        job.warn("the mesh has no faces");
    }
    let records = mesh.position_records.iter().zip(&mesh.normal_records).zip(&mesh.uv_records);
    let mut outline = Vec::new();
    for ((positions, normals), uvs) in records {
        let index = |index: i16| index.try_into().unwrap_or(NONE);
        let slots = [0, 1, 2, 3].map(|slot| {
            let position = index(positions[slot]);
            let has_color = mesh.colors.get(position as usize).is_some_and(|&c| c != NO_COLOR);
            let color = if has_color { position } else { NONE };
            Corner { position, normal: index(normals[slot]), uv: index(uvs[slot]), color }
        });
        outline.clear();
        match slots {
            [a, _, b, c] if positions[1] == ABSENT => outline.extend([a, b, c]),
            [.., c, d] if c.position == d.position => {
                outline.extend(console::from_zigzag(&slots[..3]))
            }
            _ => outline.extend(console::from_zigzag(&slots)),
        }
        model.push_face(0, 0, &outline);
    }
}

/// The engine's converter cuts normals to -1, 0 or 1 and turns them, which leaves nothing of use.
fn recompute_normals(model: &mut Model) {
    model.normals.clear();
    for face in &model.faces {
        let normal = model.face_normal(face);
        let normal = push(&mut model.normals, normal);
        model.corners[face.range()].iter_mut().for_each(|corner| corner.normal = normal);
    }
}

fn uvs(mesh: &Mesh, options: &Meshbin, job: &Job) -> Vec<Vec2> {
    let Some(&highest) = mesh.uvs.as_flattened().iter().max() else { return Vec::new() };
    let size = options.texture_size().unwrap_or_else(|| {
        let reach = i64::from(highest) + i64::from(mesh.uvs_are_texels);
        let needs_page =
            (i64::from(Meshbin::USUAL_SIZE[0]) + 1..=PAGE_TEXELS.into()).contains(&reach);
        let [side, _] = if needs_page { [PAGE_TEXELS; 2] } else { Meshbin::USUAL_SIZE };
        job.warn(format_args!(
            "a meshbin names no texture, so its UVs are read for one of {side}x{side}; \
             set `meshbin.texture_size`"
        ));
        [side; 2]
    });
    let normalised = mesh.uvs.iter().map(|uv| Vec2::from(uv.map(f32::from))).map(|uv| {
        if mesh.uvs_are_texels {
            console::texel_centre(uv, size)
        } else {
            uv / console::extent(size)
        }
    });
    normalised.map(|uv| Vec2::new(uv.x, 1.0 - uv.y)).collect()
}

fn bone(bone: &mesh::Bone) -> Bone {
    let [w, x, y, z] = { bone.rotation }.map(|number| f32::from(number) / ONE);
    Bone {
        name: String::new(),
        parent: bone.parent.try_into().ok(),
        position: wide_vector(bone.position),
        rotation: Quat::from_xyzw(x, y, z, w),
    }
}

fn vector(numbers: [i16; 3]) -> Vec3 {
    numbers.map(f32::from).into()
}

fn wide_vector(numbers: [i32; 3]) -> Vec3 {
    numbers.map(|number| number as f32).into()
}

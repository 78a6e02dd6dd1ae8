//! Dividing a model by texture, since a meshbin has one.

use psxmill_sdk::{
    Corner, Model, NONE, Skeleton, TextureSource,
    mesh::Pool,
    text::{UniqueNames, file_safe},
};

/// The faces that go into one file, with the texture at index 0 if they have one.
pub struct Part {
    /// Tells the part's file from the others.
    pub label: String,
    pub model: Model,
}

/// The parts in the order of their first faces, the untextured one last. A model that needs no
/// dividing keeps its pools as they are.
pub fn by_texture(mut model: Model) -> Vec<Part> {
    // A reader may list one image twice, under tags that a meshbin has no use for.
    let mut images = Pool::default();
    let image_of_texture: Vec<u32> = (model.textures.iter())
        .map(|texture| {
            let path = if let TextureSource::File(path) = &texture.source { &path[..] } else { "" };
            images.index((path, &texture.name, texture.palette))
        })
        .collect();
    let (mut seen, mut groups) = (Pool::default(), Vec::new());
    for (i, face) in model.faces.iter().enumerate() {
        let texture = model.material_of(face).texture;
        let (group, new) = seen.insert(texture.map(|texture| image_of_texture[texture as usize]));
        groups.extend(new.then(|| (texture, Vec::new())));
        groups[group as usize].1.push(i);
    }
    groups.sort_by_key(|(texture, _)| texture.is_none());

    let textures = std::mem::take(&mut model.textures);
    let mut models: Vec<_> =
        groups.iter().skip(1).map(|(_, faces)| extract(&model, faces)).collect();
    models.insert(0, if models.is_empty() { model } else { extract(&model, &groups[0].1) });
    let mut labels = UniqueNames::default();
    let parts = models.into_iter().enumerate().map(|(i, mut model)| {
        let texture = groups.get(i).and_then(|(texture, _)| Some(&textures[(*texture)? as usize]));
        model.textures = texture.cloned().into_iter().collect();
        model.materials.iter_mut().for_each(|material| material.texture = texture.map(|_| 0));
        let label = match texture {
            Some(texture) if texture.palette > 0 => {
                format!("{}_p{}", texture.name, texture.palette)
            }
            Some(texture) => texture.name.clone(),
            None => "untextured".into(),
        };
        Part { label: labels.claim(&file_safe(&label)), model }
    });
    parts.collect()
}

/// A model of these faces and only what they use, in time that follows their number.
fn extract(model: &Model, faces: &[usize]) -> Model {
    let mut part = Model::with_object("");
    let [mut positions, mut normals, mut uvs, mut colors, mut materials] =
        [(); 5].map(|()| Pool::default());
    let index = |pool: &mut Pool<u32>, old: u32| if old == NONE { NONE } else { pool.index(old) };
    for face in faces.iter().map(|&i| &model.faces[i]) {
        let corners = model.corners_of(face).iter().map(|corner| Corner {
            position: index(&mut positions, corner.position),
            normal: index(&mut normals, corner.normal),
            uv: index(&mut uvs, corner.uv),
            color: index(&mut colors, corner.color),
        });
        part.push_face(0, index(&mut materials, face.material), &corners.collect::<Vec<_>>());
    }
    let positions = positions.into_vec();
    Model {
        positions: pick(&model.positions, &positions),
        normals: pick(&model.normals, &normals.into_vec()),
        uvs: pick(&model.uvs, &uvs.into_vec()),
        colors: pick(&model.colors, &colors.into_vec()),
        materials: pick(&model.materials, &materials.into_vec()),
        skeleton: model.skeleton.as_ref().map(|skeleton| Skeleton {
            bones: skeleton.bones.clone(),
            bone_of_position: pick(&skeleton.bone_of_position, &positions),
        }),
        stated_box: model.stated_box,
        stated_sphere: model.stated_sphere,
        ..part
    }
}

fn pick<T: Clone>(pool: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map(|&i| pool[i as usize].clone()).collect()
}

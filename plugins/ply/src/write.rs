//! A model as a file.

use psxmill_sdk::{
    Job, Model, Vec3,
    console::{ONE, round, to_zigzag},
    mesh::bits,
};

use crate::{FACE_KINDS, ID};

pub fn report_losses(model: &Model, job: &Job) {
    let plain = model.materials.iter().all(|m| m.texture.is_none() && m.color == Vec3::ONE);
    if !plain || !model.colors.is_empty() {
        job.warn("a PLY has no room for colours or textures; an RSD keeps them");
    }
}

pub fn file(mut model: Model, should_weld: bool) -> Vec<u8> {
    model.split_ngons();
    model.fill_normals(|_| true);
    if should_weld {
        weld(&mut model);
    }
    let Model { positions, normals, faces, .. } = &model;
    let mut file = Vec::with_capacity(32 * (positions.len() + normals.len() + faces.len()));
    let counts = format!("{} {} {}", positions.len(), normals.len(), faces.len());
    file.extend(format!("{ID}940102\n# Vertices, normals and polygons\n{counts}\n").bytes());
    for (title, pool) in [("# Vertices\n", positions), ("# Normals\n", normals)] {
        file.extend(title.bytes());
        for vector in pool {
            put_line(&mut file, vector.to_array(), |file, number| {
                let mut digits = zmij::Buffer::new();
                file.extend_from_slice(digits.format_finite(number + 0.0).as_bytes());
            });
        }
    }
    file.extend(b"# Polygons\n");
    for face in faces {
        let mut fields = [0; 9];
        let kind = FACE_KINDS.iter().find(|&&(_, len)| len == face.len as usize);
        fields[0] = kind.map_or(0, |&(code, _)| code.into());
        for (i, corner) in to_zigzag(model.corners_of(face)).enumerate() {
            fields[1 + i] = corner.position;
            fields[5 + i] = if face.is_polygon() { corner.normal } else { 0 };
        }
        if face.len == 1 {
            [fields[2], fields[3]] = model.material_of(face).sprite_size.map(u32::from);
        }
        put_line(&mut file, fields, |file, number| {
            file.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        });
    }
    file
}

/// Normals are merged where they link to the same numbers. The scale that positions will be linked
/// at is not known, so their step is a small part of the finest that 16 bits would allow.
fn weld(model: &mut Model) {
    let reach = model.positions.iter().map(|p| p.abs().max_element()).fold(0.0, f32::max);
    let steps_a_unit = ((1 << 20) as f32 / reach).clamp(ONE, 1e30);
    model.weld(|position| key(position, steps_a_unit), |normal| key(normal, ONE));
}

/// The nearest whole steps, or the vector itself if they are too many to count.
#[inline]
fn key(vector: Vec3, steps_a_unit: f32) -> Result<[i32; 3], [u32; 3]> {
    match (vector * steps_a_unit).to_array().map(round) {
        [Some(x), Some(y), Some(z)] => Ok([x, y, z]),
        _ => Err(bits(vector)),
    }
}

#[inline]
fn put_line<T, const N: usize>(file: &mut Vec<u8>, fields: [T; N], put: impl Fn(&mut Vec<u8>, T)) {
    for (field, i) in fields.into_iter().zip(1..) {
        put(file, field);
        file.push(if i < N { b' ' } else { b'\n' });
    }
}

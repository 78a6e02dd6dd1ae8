//! The bytes of the two versions that are written.

use psxmill_sdk::binary::Append;

use crate::mesh::{MAGIC, Mesh};

/// The file of a mesh whose numbers fit its version.
pub fn encode(mesh: &Mesh) -> Vec<u8> {
    let records = mesh.position_records.len();
    let mut file = Vec::with_capacity(64 + 32 * mesh.positions.len() + 32 * records);
    let counts = [mesh.positions.len(), records, records, mesh.normals.len(), mesh.uvs.len()];
    let write = if mesh.version == 0 { version_0 } else { version_3 };
    write(mesh, counts.map(|count| count as u32), &mut file);
    file
}

fn version_0(mesh: &Mesh, [header @ .., normals, uvs]: [u32; 5], file: &mut Vec<u8>) {
    file.put(header);
    file.put_all(&mesh.positions);
    file.put_all(&mesh.colors);
    file.put_all(&mesh.position_records);
    file.put(normals);
    file.put_all(&mesh.normals);
    file.put_all(&mesh.normal_records);
    file.put(uvs);
    file.put_all(&mesh.uvs);
    file.put_all(&mesh.uv_records);
    // The count of collision objects, which ends every real file of this version.
    file.put(0u32);
}

fn version_3(mesh: &Mesh, counts: [u32; 5], file: &mut Vec<u8>) {
    const MESH_TYPE: u8 = 1;
    file.put(*MAGIC);
    file.put([mesh.version, MESH_TYPE]);
    file.put(counts);
    file.put([u8::from(!mesh.bones.is_empty()), mesh.bones.len() as u8]);
    file.put_all(&mesh.positions);
    file.extend(mesh.colors.as_flattened().iter().map(|&channel| channel as u8));
    file.put_all(&mesh.position_records);
    file.put_all(&mesh.normals);
    file.put_all(&mesh.normal_records);
    file.extend(mesh.uvs.as_flattened().iter().map(|&texel| texel as u8));
    file.put_all(&mesh.uv_records);
    file.put(mesh.stated_box.unwrap_or_else(|| mesh.computed_box()));
    file.put(mesh.stated_sphere.unwrap_or_else(|| mesh.computed_sphere()));
    file.put_all(&mesh.bones);
    file.put_all(&mesh.bone_of_position);
}

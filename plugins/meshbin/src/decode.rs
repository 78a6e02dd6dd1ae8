//! The bytes of every version. A decoded mesh has all its indices in range.

use bytemuck::Pod;
use psxmill_sdk::{Result, bail, binary::Cursor, error, limits, text::plural};

use crate::mesh::{ABSENT, Bone, MAGIC, Mesh, NEUTRAL, NO_COLOR, Record};

pub fn decode(file: &[u8]) -> Result<Mesh> {
    if file.starts_with(MAGIC) {
        return with_magic(Cursor::new(file).at(MAGIC.len()));
    }
    // Nothing in these files names their variant, and sizes can be equal. The documented one wins.
    headerless(file, Variant::Documented).or_else(|error| {
        let later = [Variant::ByteUvs, Variant::Boxed];
        later.into_iter().find_map(|variant| headerless(file, variant).ok()).ok_or_else(|| {
            match is_prototype(file) {
                Some(true) => {
                    error!("this is the prototype layout, which is not read; convert its OBJ again")
                }
                _ => error,
            }
        })
    })
}

/// The layouts that have no magic.
#[derive(Clone, Copy, PartialEq)]
enum Variant {
    /// UVs of 16 bits, then a zero word or nothing.
    Documented,
    /// UVs of 8 bits, then a zero word.
    ByteUvs,
    /// UVs of 8 bits, then the box around the positions.
    Boxed,
}

fn headerless(file: &[u8], variant: Variant) -> Result<Mesh> {
    let cursor = &mut Cursor::new(file);
    let [positions, records, stated_faces] = counts(cursor, "the header")?;
    let mut mesh = Mesh { stated_faces, ..Mesh::default() };
    mesh.positions = cursor.table(positions, "the positions")?;
    mesh.colors = cursor.table(positions, "the colours")?;
    mesh.position_records = indices(cursor, records, positions, "vertex", &[])?;
    let [normals] = counts(cursor, "the count of normals")?;
    mesh.normals = cursor.table(normals, "the normals")?;
    mesh.normal_records = indices(cursor, records, normals, "normal", ANY_SLOT)?;
    let [uvs] = counts(cursor, "the count of UVs")?;
    mesh.uvs_are_texels = variant != Variant::Documented;
    mesh.uvs = if mesh.uvs_are_texels {
        bytes(cursor, uvs, "the UVs")?
    } else {
        cursor.table(uvs, "the UVs")?
    };
    mesh.uv_records = indices(cursor, records, uvs, "UV", ANY_SLOT)?;
    match variant {
        Variant::Documented if cursor.rest().is_empty() => {}
        Variant::Boxed => expect(cursor, mesh.computed_box(), "the box around the positions")?,
        _ => expect(cursor, 0u32, "a collision count of 0")?,
    }
    finish(cursor, mesh)
}

/// Whether the file has the size that its counts give with the prototype's padded records.
fn is_prototype(file: &[u8]) -> Option<bool> {
    let count_at = |offset: u64| {
        let count: u32 = Cursor::new(file).at(offset.try_into().ok()?).read("").ok()?;
        Some(u64::from(count))
    };
    let (positions, records) = (count_at(0)?, count_at(4)?);
    let normals_at = 12 + 14 * positions + 8 * records;
    let uvs_at = normals_at + 4 + 8 * count_at(normals_at)? + 8 * records;
    Some(positions > 0 && file.len() as u64 == uvs_at + 4 + 8 * count_at(uvs_at)? + 8 * records + 4)
}

fn with_magic(mut cursor: Cursor) -> Result<Mesh> {
    let cursor = &mut cursor;
    let [version, _mesh_type]: [u8; 2] = cursor.read("the header")?;
    if !(1..=3).contains(&version) {
        return Err(error!("expected version 1, 2 or 3, found {version}").at_offset(MAGIC.len()));
    }
    let [positions, records, stated_faces, normals, uvs] = counts(cursor, "the header")?;
    let [has_skeleton, bones]: [u8; 2] =
        if version > 1 { cursor.read("the header")? } else { [0; 2] };
    let mut mesh = Mesh { version, stated_faces, uvs_are_texels: true, ..Mesh::default() };
    mesh.positions = cursor.table(positions, "the positions")?;
    mesh.colors = bytes(cursor, positions, "the colours")?;
    mark_missing_colors(&mut mesh);
    let triangle_slot: &[usize] = if version == 3 { &[1] } else { &[] };
    mesh.position_records = indices(cursor, records, positions, "vertex", triangle_slot)?;
    mesh.normals = cursor.table(normals, "the normals")?;
    mesh.normal_records = indices(cursor, records, normals, "normal", ANY_SLOT)?;
    mesh.uvs = bytes(cursor, uvs, "the UVs")?;
    mesh.uv_records = indices(cursor, records, uvs, "UV", ANY_SLOT)?;
    mesh.stated_box = Some(cursor.read("the box")?).filter(|ends| *ends != mesh.computed_box());
    if version == 3 {
        let sphere = cursor.read("the sphere")?;
        mesh.stated_sphere = (sphere != mesh.computed_sphere()).then_some(sphere);
    }
    if has_skeleton != 0 {
        skeleton(cursor, bones, &mut mesh)?;
    }
    finish(cursor, mesh)
}

/// Colours were signed bytes, with -1 for none, until part of the way through version 2. Since
/// then they are unsigned, and neutral for none.
fn mark_missing_colors(mesh: &mut Mesh) {
    const MINUS_ONE: [i16; 3] = [255; 3];
    let is_signed = |color: &[i16; 3]| *color == MINUS_ONE || color.iter().all(|&c| c < 128);
    if mesh.version < 3 && mesh.colors.iter().all(is_signed) {
        mesh.colors.iter_mut().filter(|color| **color == MINUS_ONE).for_each(|c| *c = NO_COLOR);
    } else if mesh.colors.iter().all(|&color| color == NEUTRAL) {
        mesh.colors.fill(NO_COLOR);
    }
}

fn skeleton(cursor: &mut Cursor, count: u8, mesh: &mut Mesh) -> Result<()> {
    let no_such = |bone: i16, at| error!("there is no bone {bone} among {count}").at_offset(at);
    for _ in 0..count {
        let at = cursor.offset();
        let bone: Bone = cursor.read("the bones")?;
        if !(ABSENT..count.into()).contains(&bone.parent.into()) {
            return Err(no_such(bone.parent.into(), at));
        }
        mesh.bones.push(bone);
    }
    let start = cursor.offset();
    mesh.bone_of_position = cursor.table(mesh.positions.len(), "the bone of each vertex")?;
    match mesh.bone_of_position.iter().position(|&bone| bone >= count) {
        Some(i) => Err(no_such(mesh.bone_of_position[i].into(), start + i)),
        None => Ok(()),
    }
}

const ANY_SLOT: &[usize] = &[0, 1, 2, 3];

/// A table of indices into a pool of `len`, with -1 allowed in the `optional` slots.
fn indices(
    cursor: &mut Cursor,
    count: usize,
    len: usize,
    what: &str,
    optional: &[usize],
) -> Result<Vec<Record>> {
    let start = cursor.offset();
    let records: Vec<Record> = cursor.table(count, &format!("the {what} indices"))?;
    for (i, &index) in records.as_flattened().iter().enumerate() {
        let in_range = usize::try_from(index).is_ok_and(|index| index < len);
        if !(in_range || index == ABSENT && optional.contains(&(i % 4))) {
            let error = error!("{what} index {index} is out of range: there are {len}");
            return Err(error.at_offset(start + 2 * i));
        }
    }
    Ok(records)
}

fn counts<const N: usize>(cursor: &mut Cursor, what: &str) -> Result<[usize; N]> {
    Ok(cursor.read::<[u32; N]>(what)?.map(|count| count as usize))
}

/// A table of bytes, widened.
fn bytes<const N: usize>(cursor: &mut Cursor, count: usize, what: &str) -> Result<Vec<[i16; N]>> {
    Ok(cursor
        .table::<[u8; N]>(count, what)?
        .into_iter()
        .map(|bytes| bytes.map(i16::from))
        .collect())
}

fn expect<T: Pod + PartialEq + std::fmt::Debug>(
    cursor: &mut Cursor,
    value: T,
    what: &str,
) -> Result<()> {
    let at = cursor.offset();
    match cursor.read::<T>(what)? {
        found if found == value => Ok(()),
        found => Err(error!("expected {what}, found {found:?}").at_offset(at)),
    }
}

fn finish(cursor: &Cursor, mesh: Mesh) -> Result<Mesh> {
    limits::count(mesh.positions.len() as u64, "positions")?;
    limits::count(mesh.normals.len() as u64, "normals")?;
    limits::count(mesh.uvs.len() as u64, "UVs")?;
    limits::count(4 * mesh.position_records.len() as u64, "corners")?;
    match cursor.rest().len() {
        0 => Ok(mesh),
        left => bail!(
            "offset {}: expected the end of the file, found {}",
            cursor.offset(),
            plural(left, "more byte")
        ),
    }
}

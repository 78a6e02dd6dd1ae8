//! The plugin through its ABI. Files to read are put together here, field by field.

mod linking;
mod reading;
mod writing;

use psxmill_meshbin::Meshbin;
use psxmill_sdk::{
    Bone, Colors, Corner, Image, Model, NONE, Quat, Skeleton, Texture, Vec2, Vec3,
    testing::{Bench, cube},
};

fn bench(version: u8) -> Bench {
    Bench::of::<Meshbin>().option("version", version)
}

/// One face in the XY plane, with a UV for each corner.
fn face(corners: &[([f32; 2], [f32; 2])]) -> Model {
    let mut model = Model::with_object("face");
    model.positions = corners.iter().map(|(at, _)| Vec2::from(*at).extend(0.0)).collect();
    model.uvs = corners.iter().map(|(_, uv)| Vec2::from(*uv)).collect();
    let corners = (0..corners.len() as u32).map(|i| Corner { uv: i, ..Corner::at(i) });
    model.push_face(0, 0, &corners.collect::<Vec<_>>());
    model
}

/// A square that faces the viewer, with UVs from `from` at its top left to `to`.
fn square(from: [f32; 2], to: [f32; 2]) -> Model {
    face(&[
        ([0.0, 0.0], from),
        ([0.0, 96.0], [from[0], to[1]]),
        ([96.0, 96.0], to),
        ([96.0, 0.0], [to[0], from[1]]),
    ])
}

fn textured(mut model: Model, path: &str) -> Model {
    model.textures = vec![Texture::file(path)];
    model.materials[0].texture = Some(0);
    model
}

fn image(size: [u32; 2]) -> Image {
    Image::indexed(size, Colors::Rgba(vec![[255; 4]]), vec![0; (size[0] * size[1]) as usize])
}

/// A cube with a triangle, a coloured corner, two bones and a stated box.
fn rigged() -> Model {
    let mut model = cube();
    model.colors.push(Vec3::new(1.0, 0.5, 1.5));
    model.push_face(0, 0, &[Corner { color: 0, ..Corner::at(0) }, Corner::at(3), Corner::at(5)]);
    let bone =
        |parent, position, rotation| Bone { name: String::new(), parent, position, rotation };
    model.skeleton = Some(Skeleton {
        bones: vec![
            bone(None, Vec3::new(0.0, -32.0, 0.0), Quat::IDENTITY),
            bone(Some(0), Vec3::new(1.0, 2.0, 3.0), Quat::from_xyzw(0.5, -0.5, 0.5, 0.5)),
        ],
        bone_of_position: vec![0, 0, 0, 0, 1, 1, 1, 1],
    });
    model.stated_box = Some([Vec3::splat(-10.0), Vec3::splat(20.0)]);
    model
}

fn halves(numbers: &[i16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn words(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// The tables of a version 0 file.
#[derive(Debug)]
struct Tables {
    positions: Vec<[i32; 3]>,
    colors: Vec<[i16; 3]>,
    faces: Vec<[i16; 4]>,
    normals: Vec<[i16; 3]>,
    uvs: Vec<[i16; 2]>,
}

impl Tables {
    fn of(file: &[u8]) -> Self {
        let mut cursor = psxmill_sdk::binary::Cursor::new(file);
        let [vertices, records, _] = cursor.read::<[u32; 3]>("").unwrap().map(|n| n as usize);
        let positions = cursor.table(vertices, "").unwrap();
        let (colors, faces) =
            (cursor.table(vertices, "").unwrap(), cursor.table(records, "").unwrap());
        let count = cursor.read::<u32>("").unwrap();
        let normals = cursor.table(count as usize, "").unwrap();
        cursor.bytes(8 * records, "").unwrap();
        let count = cursor.read::<u32>("").unwrap();
        Self { positions, colors, faces, normals, uvs: cursor.table(count as usize, "").unwrap() }
    }

    fn written(bench: &Bench, model: Model) -> Self {
        Self::of(bench.write("a.meshbin", model).unwrap().main())
    }
}

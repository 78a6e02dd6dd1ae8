//! Writing, and what comes back.

use psxmill_sdk::{
    console::{Sampler, White, Word},
    testing::{Outcome, cube},
    *,
};

use crate::*;

/// Writes `model` as `a.obj`, and reads it with its sidecars.
fn round_trip(bench: Bench, model: Model) -> (Outcome, Model) {
    let written = bench.write("a.obj", model).unwrap();
    let bench = written.files.iter().fold(bench, |bench, (name, bytes)| bench.file(name, bytes));
    let read = bench.read("a.obj", written.main()).unwrap();
    assert_eq!(read.warnings(), [""; 0]);
    (written, read.model().unwrap())
}

#[test]
fn a_scene_with_materials() {
    assert_snapshot!("write", bench().write("out/hut.obj", hut()).unwrap());
}

#[test]
fn numbers_come_back_exactly() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut model = cube();
    let mut number = || (random.f32() - 0.5) * 10f32.powi(random.i32(-9..9));
    model.positions.extend((0..3000).map(|_| Vec3::new(number(), number(), number())));
    model.normals.extend((0..3000).map(|_| Vec3::new(number(), number(), number())));
    let (written, read) = round_trip(bench(), model.clone());
    assert_eq!((&read.positions, &read.normals), (&model.positions, &model.normals));
    assert_eq!((&read.corners, &read.faces, &read.uvs), (&model.corners, &model.faces, &model.uvs));
    assert_eq!(written.files.len(), 1, "a model with no materials has no MTL file");
}

/// Faces as a console file has them: flags, stated texels, raw words, and colours on faces or corners.
fn console_model() -> Model {
    let mut model = cube();
    model.objects = vec![Object::default(); 11];
    model.uvs = vec![Vec2::ZERO, Vec2::new(0.0, 7.0), Vec2::new(15.0, 7.0), Vec2::new(15.0, 0.0)];
    let sampler = Sampler { page: 0x9a, clut: 0x7840, origin: [64, 32] };
    let known = Texture {
        stated_sampler: Some(sampler),
        stated_size: Some([16, 8]),
        ..Texture::file("wall.tim")
    };
    model.textures = vec![known, Texture::unknown(Sampler::from_words(5, 0x7800))];
    let plain = Material { lighting: Lighting::Lit, shading: Shading::Flat, ..Material::default() };
    let textured = |i| Material { texture: Some(i), uv_kind: UvKind::Texels, ..plain.clone() };
    model.materials = vec![
        Material { color: White::Full.to_color([200, 10, 0]), double_sided: true, ..plain.clone() },
        Material {
            color: White::Neutral.to_color([255, 128, 3]),
            blend: Blend::Subtract,
            ..textured(0)
        },
        Material { lighting: Lighting::Unlit, shading: Shading::Smooth, ..textured(1) },
        Material { sprite_size: [16, 8], ..textured(0) },
    ];
    model.colors = vec![Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(1.5)];
    for (i, material) in [0, 1, 2, 2, 0, 1].into_iter().enumerate() {
        model.faces[i].material = material;
    }
    (8..16).for_each(|i| model.corners[i].color = if i < 12 { i as u32 % 4 } else { 1 });
    model.push_face(2, 0, &[Corner::at(0), Corner::at(7)]);
    model.push_face(10, 3, &[Corner { uv: 2, ..Corner::at(3) }]);
    model
}

#[test]
fn console_materials_come_back() {
    let before = console_model();
    let wall = Image::direct([16, 8], Colors::Words(vec![Word::CLEAR; 128]));
    let (mut written, after) = round_trip(bench().sidecar("wall.tim", wall), before.clone());
    assert_eq!(after.faces.len(), before.faces.len());
    assert!(after.objects.is_sorted_by_key(|object| &object.name));
    let looks = |model: &Model, face: &Face| {
        let material = model.material_of(face);
        let sampler = material.texture.map(|i| model.textures[i as usize].stated_sampler);
        let corners = model.corners_of(face).iter();
        let corners: Vec<_> = corners
            .map(|c| (model.position(c), model.normal(c), model.uv(c), model.color(c)))
            .collect();
        (
            Material { name: String::new(), texture: None, ..material.clone() },
            sampler,
            face.object,
            corners,
        )
    };
    for (old, new) in before.faces.iter().zip(&after.faces) {
        assert_eq!(looks(&before, old), looks(&after, new));
    }
    assert!(written.file("wall.png").is_some());
    written.files.retain(|(name, _)| name != "wall.png");
    assert_snapshot!("console", written);
}

#[test]
fn a_flat_face_with_a_bent_normal_is_in_a_smoothing_group() {
    let mut model = cube();
    model.materials[0].shading = Shading::Flat;
    model.normals[1] = Vec3::new(0.8, 0.6, 0.0);
    let written = bench().write("a.obj", model).unwrap();
    let text = str::from_utf8(written.main()).unwrap();
    assert!(text.contains("s 1\nf 2/1/2 4/2/2 8/3/2 6/4/2\ns off\n"), "{text}");
}

#[test]
fn the_skeleton_and_bounds_come_back() {
    let mut model = cube();
    let bone = Bone {
        name: "arm".into(),
        parent: None,
        position: Vec3::Y,
        rotation: Quat::from_rotation_z(1.0),
    };
    let bones = vec![bone.clone(), Bone { parent: Some(0), ..bone }];
    model.skeleton = Some(Skeleton { bones, bone_of_position: vec![0, 1, NONE, 1, 0, 0, 1, 1] });
    (model.stated_box, model.stated_sphere) =
        (Some([Vec3::NEG_ONE, Vec3::X]), Some((Vec3::Z, 9.0)));
    let (_, read) = round_trip(bench(), model.clone());
    assert_eq!(read.skeleton, model.skeleton);
    assert_eq!((read.stated_box, read.stated_sphere), (model.stated_box, model.stated_sphere));
}

#[test]
fn names_cannot_become_statements_or_options() {
    let mut model = cube();
    model.objects[0].name = "a\nv 9 9 9\\".into();
    let name = "\\\nmap_Kd /x # y".into();
    model.materials[0] = Material { name, texture: Some(0), ..Material::default() };
    model.textures.push(Texture::file("-s 2 a.png"));
    let (_, read) = round_trip(bench(), model);
    assert_eq!((read.positions.len(), read.faces.len()), (8, 6));
    assert_eq!(read.textures, [Texture::file("-s 2 a.png")]);
}

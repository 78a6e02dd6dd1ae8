//! MTL files, and finding them.

use psxmill_sdk::{Blend, Lighting, TextureSource, Vec2, Vec3};

use crate::*;

const RED: &str = "newmtl m\nKd 1 0 0\n";

/// A triangle of material `m` with this MTL file.
fn with_mtl(mtl: &str) -> Model {
    let obj = format!("mtllib lib/a.mtl\n{TRIANGLE}vt 0.5 0.25\nusemtl m\nf 1/1 2/1 3/1\n");
    bench().file("lib/a.mtl", mtl).read("a.obj", obj).unwrap().model().unwrap()
}

#[test]
fn a_texture_is_named_after_its_options() {
    let statements = [
        ("map_Kd a b.png", "a b.png"),
        ("map_kd \"a b.png\"", "a b.png"),
        ("map_Kd .\\maps\\a.png", "maps/a.png"),
        ("map_Kd -clamp on -mm 0 1 -bm 0.5 -o 0 2.png", "2.png"),
        ("map_Kd -s 1 1 1 -imfchan r 1 wall.png", "1 wall.png"),
        ("map_Kd a b.png -clamp on -bm 1", "a b.png"),
        ("map_Kd a - b -s c.png", "a - b -s c.png"),
        ("map_Kd #0", "#0"),
        ("map_Kd -o 0 0 a #2.png # the second", "a #2.png"),
    ];
    for (statement, file) in statements {
        let model = with_mtl(&format!("{RED}{statement}\nmap_Bump b.png\n"));
        assert_eq!(model.textures[0].source, TextureSource::File(format!("lib/{file}")));
        assert_eq!(model.materials[0].color, Vec3::ONE, "Kd does not darken a texture");
    }
}

#[test]
fn a_maps_scale_and_offset_move_the_uvs() {
    for map in ["-s 4 2 1 -o 0.5 0.25 0 a.png", "a.png -s 4 2 -o 0.5 0.25"] {
        let model = with_mtl(&format!("newmtl m\nmap_Kd {map}\n"));
        assert_eq!(model.uv(&model.corners[0]), Some(Vec2::new(2.5, 0.25)), "{map}");
    }
}

#[test]
fn emission_on_black_is_unlit() {
    let look = |statements: &str| {
        let material = with_mtl(&format!("newmtl m\n{statements}\n")).materials.remove(0);
        (material.color, material.texture, material.lighting)
    };
    assert_eq!(look("Kd 0 0 0\nmap_Ke a.png"), (Vec3::ONE, Some(0), Lighting::Unlit));
    assert_eq!(look("Ke 4 2 0\nKd 0 0 0"), (Vec3::new(1.0, 0.5, 0.0), None, Lighting::Unlit));
    assert_eq!(look("Kd 0 0 0\nKe 0 0 0"), (Vec3::ZERO, None, Lighting::Unstated));
    assert_eq!(look("Kd 1 0 0\nKe nan\nmap_Ke a.png"), (Vec3::X, None, Lighting::Unstated));
}

#[test]
fn only_partial_opacity_blends() {
    let blends =
        |line: &str| with_mtl(&format!("{RED}{line}\n")).materials[0].blend != Blend::Opaque;
    assert_eq!(["d 0.5", "Tr 0.6", "d -halo 0.3"].map(blends), [true; 3]);
    assert_eq!(["d 1", "d 0", "Tr 1", "Tr 0", "d 0.99", "Tr 0.5\nd 1"].map(blends), [false; 6]);
}

#[test]
fn libraries_are_found_as_exporters_name_them() {
    let outcome = |file: &str, heading: &str| {
        let outcome = bench()
            .file(file, RED)
            .read("a.obj", format!("{heading}\n{TRIANGLE}f 1 2 3\n"))
            .unwrap();
        (outcome.model().unwrap().materials[0].color == Vec3::X, outcome.warnings().join("; "))
    };
    let red = |warning: &str| (true, warning.to_owned());
    assert_eq!(outcome("my lib.mtl", "mtllib My Lib.MTL\nusemtl m"), red(""));
    assert_eq!(outcome("my lib.mtl", "mtllib \"my lib.mtl\"\nusemtl M"), red(""));
    assert_eq!(outcome("b.mtl", "usemtl m\nmtllib C:\\art\\b.mtl"), red(""));
    assert_eq!(outcome("b.mtl", "mtllib b.mtl"), red(""));
    assert_eq!(outcome("a.mtl", "usemtl m"), red(""));
    let missing = "material library `x y.mtl` was not found";
    assert_eq!(outcome("b c.mtl", "mtllib x y.mtl b\\ c.mtl\nusemtl m"), red(missing));
    assert_eq!(
        outcome("a.mtl", "mtllib x y.mtl\nusemtl m"),
        red(&format!("{missing}; a.mtl is used instead"))
    );
    assert_eq!(outcome("b.mtl", "mtllib x y.mtl\nusemtl m"), (false, missing.into()));
    assert_eq!(
        outcome("b.mtl", "mtllib b.mtl\nusemtl n"),
        (false, "material `n` is not in b.mtl".into())
    );
}

#[test]
fn names_stay_apart_in_any_code_page_and_with_a_hash() {
    for [first, second] in [[&b"\xe0\xe1"[..], b"\xe2\xe3"], [b"Material #1", b"Material #2"]] {
        let mtl = [b"newmtl ", first, b"\nKd 1 0 0\nnewmtl ", second, b"\nKd 0 1 0\n"].concat();
        let obj = [b"v 0 0 0\nusemtl ", second, b"\np 1\nusemtl ", first, b"\np 1\n"].concat();
        let model = bench().file("a.mtl", mtl).read("a.obj", obj).unwrap().model().unwrap();
        assert_eq!([model.materials[0].color, model.materials[1].color], [Vec3::Y, Vec3::X]);
    }
}

#[test]
fn a_material_lasts_into_the_next_object_except_in_blenders_files() {
    let second = |heading: &str| {
        let model = read(&format!("{heading}\no a\n{TRIANGLE}usemtl m\nf 1 2 3\no b\nf 1 2 3\n"));
        model.material_of(&model.faces[1]).name.clone()
    };
    assert_eq!([second("# Made by hand"), second("# Blender 3.4.1")], ["m", ""]);
}

#[test]
fn no_mutation_panics() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..2000 {
        let mut mtl = HUT_MTL.replace("map_Kd", "map_Kd -s 2 2 -clamp on").into_bytes();
        for _ in 0..3 {
            let at = random.usize(..mtl.len());
            mtl[at] = random.choice(*b"09 -.e#\\\n\r\"\xff").unwrap();
        }
        if let Err(error) = bench().file("hut.mtl", mtl).read("hut.obj", HUT) {
            assert!(error.to_string().starts_with("hut.mtl: line "), "{error}");
        }
    }
}

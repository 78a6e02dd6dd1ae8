//! What statements mean.

use psxmill_sdk::{NONE, Vec2, Vec3, assert_snapshot};

use crate::*;

#[test]
fn a_scene_with_materials() {
    assert_snapshot!("read", bench().file("hut.mtl", HUT_MTL).read("hut.obj", HUT).unwrap());
}

#[test]
fn up_and_scale_are_options() {
    let text = "v 1 2 3\np 1\n";
    assert_eq!(read(text).positions, [Vec3::new(128.0, -256.0, -384.0)]);
    let outcome = bench().option("up", "z").option("units_per_metre", 2).read("a.obj", text);
    assert_eq!(outcome.unwrap().model().unwrap().positions, [Vec3::new(2.0, -6.0, 4.0)]);
}

#[test]
fn faces_may_come_before_their_vertices() {
    assert_eq!(outlines(&read(&format!("f 3 1 2\n{TRIANGLE}"))), [[2, 0, 1]]);
}

#[test]
fn a_uv_has_one_to_three_numbers() {
    let uvs = read("v 0 0 0\nvt 0.5\nvt 0.5 0.25\nvt 0.5 0.25 7\np 1\n").uvs;
    assert_eq!(uvs, [Vec2::new(0.5, 1.0), Vec2::new(0.5, 0.75), Vec2::new(0.5, 0.75)]);
}

#[test]
fn a_concave_quad_folds_inside_itself() {
    let model = read("v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0\nf 1 2 3 4\n");
    assert_eq!(outlines(&model), [[1, 2, 3, 0]]);
}

#[test]
fn vertex_colours_are_fractions_or_bytes() {
    let color = |bench: Bench, numbers: &str, more: &str| {
        let outcome = bench.read("a.obj", format!("v 0 0 0 {numbers}\np 1\n{more}")).unwrap();
        let model = outcome.model().unwrap();
        model.color(&model.corners[0]).map(|color| color.to_array())
    };
    assert_eq!(color(bench(), "1 0 1", ""), Some([1.0, 0.0, 1.0]));
    assert_eq!(color(bench(), "3.5 0.5 1 0.25", ""), Some([3.5, 0.5, 1.0]));
    assert_eq!(color(bench(), "255 51 0", ""), Some([1.0, 0.2, 0.0]));
    assert_eq!(color(bench(), "128 64 0", "bsphere 0 0 0 1\n"), Some([1.0, 0.5, 0.0]));
    assert_eq!(color(bench().option("white", 64), "128 64 0", ""), Some([2.0, 1.0, 0.0]));
    assert_eq!([color(bench(), "0.5", ""), color(bench(), "-1 -1 -1", "")], [None; 2]);
}

#[test]
fn objects_list_their_own_vertices_in_each_programs_order() {
    let objects = |text: &str| {
        let model = read(&text.replace("VVV\n", TRIANGLE));
        let listed = model.objects.iter().map(|o| format!("{} {:?}", o.name, o.positions));
        let of_faces: Vec<_> = model.faces.iter().map(|face| face.object).collect();
        format!("{}; {of_faces:?}", listed.collect::<Vec<_>>().join(", "))
    };
    let blender = "o a\nVVV\ng a_wood\nf 1 2 3\no b\nVVV\ng b_wood\nf 4 5 6\n";
    let max = "VVV\no a\ng a\nf 1 2 3\nVVV\no b\ng b\nf 4 5 6\n";
    let maya = "g default\nVVV\ng a\nf 1 2 3\ng default\nVVV\ng b\nf 4 5 6\n";
    assert_eq!([blender, max, maya].map(objects), ["a 0..3, b 3..6; [0, 1]"; 3]);
    let common = "VVV\nf 1 2 3\ng a b\nf 1 2 3\ng c\nf 1 2 3\ng a b\nf 1 2 3\n";
    assert_eq!(objects(common), " 0..0, a b 0..0, c 0..0; [0, 1, 2, 1]");
}

#[test]
fn smoothing_groups_share_normals_within_themselves() {
    let roof = |first: &str, second: &str| {
        let vertices = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\n";
        let model = read(&format!("{vertices}s {first}\nf 1 2 3\ns {second}\nf 2 1 4\n"));
        [0, 4].map(|ridge| model.normal(&model.corners[ridge]).map(|n| (n.x * 100.0).round()))
    };
    assert_eq!([roof("1", "1"), roof("on", "on")], [[Some(0.0); 2]; 2]);
    assert_eq!(roof("1", "2"), [Some(71.0), Some(-71.0)]);
    assert_eq!(roof("off", "0"), [None; 2]);
}

#[test]
fn weights_follow_their_vertex_number_unless_it_starts_again() {
    let bones = "f 1 2 3\nskel 2\nbone 0 hip -1 0 1 0 1 0 0 0\nbone 1 left arm 0 0 0 0 0 0 1 0\n";
    let skeleton = |weights: &str| read(&format!("{TRIANGLE}{bones}{weights}")).skeleton.unwrap();
    assert_eq!(skeleton("vw 3 0\nvw 1 1\nvw 2 -1\n").bone_of_position, [1, NONE, 0]);
    assert_eq!(skeleton("vw 1 0\nvw 2 0\nvw 1 1\n").bone_of_position, [0, 0, 1]);
    let [hip, arm] = &skeleton("").bones[..] else { panic!("expected two bones") };
    assert_eq!((hip.position.y, &arm.name[..], arm.parent), (-128.0, "left arm", Some(0)));
    assert_eq!(arm.rotation.to_array(), [0.0, -1.0, 0.0, 0.0]);
}

#[test]
fn no_scale_overflows() {
    let bench = crate::bench().option("units_per_metre", 1e9);
    let largest = bench.read("a.obj", format!("{}f 1 2 3\nv 1e17 0 0\n", crate::TRIANGLE));
    assert_eq!(largest.unwrap().model().unwrap().positions[3].x, 1e17 * 1e9);
    let error = crate::bench().option("units_per_metre", 1e30).read("a.obj", "").unwrap_err();
    assert!(error.to_string().ends_with("must be from 1e-6 to 1e9, not 1e30"), "{error}");
    let error = bench.option("white", 1e-30).read("a.obj", "").unwrap_err().to_string();
    assert!(error.ends_with("`white` must be at least 1e-18, not 1e-30"), "{error}");
}

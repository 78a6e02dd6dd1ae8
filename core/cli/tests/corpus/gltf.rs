//! Real glTF files, and real models through GLB.

use std::{fs, path::Path};

use psxmill_gltf::Gltf;
use psxmill_obj::Obj;
use psxmill_sdk::{Model, Vec3, testing::Bench};

use crate::{corpus, corpus_files, support::Sandbox};

const KAYKIT: &str =
    "real/KayKit-Game-Assets+KayKit-Prototype-Bits-1.0/addons/kaykit_prototype_bits/Assets";

fn read_obj(path: &Path) -> Option<Model> {
    Bench::of::<Obj>().read("model.obj", fs::read(path).unwrap()).ok()?.model().ok()
}

/// The position and UV at each corner of each triangle, and the way that the triangle faces.
fn triangles(mut model: Model) -> Vec<([Vec3; 6], Vec3)> {
    model.triangulate();
    let triangles = model.faces.iter().filter(|face| face.is_polygon()).map(|face| {
        let corners = model.corners_of(face);
        let values = std::array::from_fn(|i| match i {
            0..3 => model.position(&corners[i]),
            _ => model.uv(&corners[i - 3]).unwrap_or_default().extend(0.0),
        });
        (values, model.face_normal(face))
    });
    triangles.collect()
}

#[test]
fn every_gltf_converts_with_its_textures_and_no_warning() {
    for file in [corpus_files("real", "gltf"), corpus_files("real", "glb")].concat() {
        let project = Sandbox::new();
        project.copy_in(file.parent().unwrap(), "in");
        let source = format!("in/{}", file.file_name().unwrap().to_str().unwrap());
        let ran = project.ok(&["convert", &source, "out/model.obj"]);
        assert!(!ran.to_string().contains("warning"), "{source}: {ran}");
        assert!(!triangles(read_obj(&project.path("out/model.obj")).unwrap()).is_empty());
        let textured = fs::read(&file).unwrap().windows(16).any(|text| text == b"baseColorTexture");
        assert_eq!(
            project.tree("out").keys().any(|name| name.ends_with(".png")),
            textured,
            "{source}"
        );
    }
}

#[test]
fn a_gltf_has_the_corners_of_the_obj_that_was_exported_with_it() {
    for name in ["Barrel_A", "Door_A", "Primitive_Stairs"] {
        let file =
            |extension| fs::read(corpus(&format!("{KAYKIT}/gltf/{name}.{extension}"))).unwrap();
        let bench = Bench::of::<Gltf>().file(&format!("{name}.bin"), file("bin"));
        let gltf = triangles(bench.read("model.gltf", file("gltf")).unwrap().model().unwrap());
        let obj = triangles(read_obj(&corpus(&format!("{KAYKIT}/obj/{name}.obj"))).unwrap());
        assert_eq!(gltf.len(), obj.len(), "{name}");
        let corners = |&(values, normal): &([Vec3; 6], Vec3)| {
            [0, 1, 2].map(|i| (values[i], values[i + 3], normal))
        };
        for (position, uv, normal) in gltf.iter().flat_map(corners) {
            let found = obj.iter().flat_map(corners).any(|other| {
                other.0.abs_diff_eq(position, 0.01)
                    && other.1.abs_diff_eq(uv, 1e-4)
                    && other.2.dot(normal) > 0.5
            });
            assert!(found, "{name}: {position} {uv}");
        }
    }
}

#[test]
fn every_obj_keeps_its_triangles_through_glb() {
    let files = corpus_files("real", "obj");
    let models: Vec<_> = files.iter().filter_map(|file| Some((file, read_obj(file)?))).collect();
    assert_eq!(models.len(), files.len() - 1, "one has a malformed number");
    for (file, model) in models {
        let written = Bench::of::<Gltf>().write("model.glb", model.clone()).unwrap();
        let back = Bench::of::<Gltf>().read("model.glb", written.main()).unwrap().model().unwrap();
        let [before, after] = [model, back].map(|model| {
            let keys =
                triangles(model).into_iter().map(|(values, _)| values.map(psxmill_sdk::mesh::bits));
            let mut keys: Vec<_> = keys.collect();
            keys.sort();
            keys
        });
        assert!(before == after, "{}", file.display());
    }
}

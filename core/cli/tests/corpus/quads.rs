//! `quad-merge` on triangulated meshes whose quads and greatest matchings are known.

use std::{collections::HashSet, fs};

use psxmill_obj::Obj;
use psxmill_quad_merge::QuadMerge;
use psxmill_sdk::{Model, testing::Bench};

use crate::corpus;

fn read(name: &str) -> Model {
    let file = fs::read(corpus(&format!("quads/{name}.obj"))).unwrap();
    Bench::of::<Obj>().read("mesh.obj", file).unwrap().model().unwrap()
}

/// With a normal for each face, rounded as exporters round them.
fn flat_shaded(mut model: Model) -> Model {
    let normal = |face| (model.face_normal(face) * 1e4).round() / 1e4;
    model.normals = model.faces.iter().map(normal).collect();
    model.corners.iter_mut().zip(0..).for_each(|(corner, i)| corner.normal = i / 3);
    model
}

/// The sorted positions of each quad.
fn quads(model: &Model) -> HashSet<Vec<u32>> {
    let quads = model.faces.iter().filter(|face| face.len == 4).map(|face| {
        let mut positions: Vec<u32> = model.corners_of(face).iter().map(|c| c.position).collect();
        positions.sort();
        positions
    });
    quads.collect()
}

fn merged(goal: &str, model: Model) -> HashSet<Vec<u32>> {
    let bench = Bench::of::<QuadMerge>().option("goal", goal);
    quads(&bench.step("mesh.obj", model).unwrap().model().unwrap())
}

#[test]
fn fewest_is_the_optimum_and_restore_finds_as_many_original_quads_as_blender_5() {
    let table = fs::read_to_string(corpus("quads/expected.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let optimum = rows[0].iter().position(|&column| column == "optimum_quads").unwrap();
    for shade in [|model| model, flat_shaded] {
        let (mut drawn, mut found) = (0, 0);
        for row in &rows[1..] {
            let triangles = shade(read(&format!("{}.tri", row[0])));
            assert_eq!(
                merged("fewest", triangles.clone()).len().to_string(),
                row[optimum],
                "{}",
                row[0]
            );
            let original = quads(&read(&format!("{}.orig", row[0])));
            drawn += original.len();
            found += merged("restore", triangles).intersection(&original).count();
        }
        println!("restore finds {found} of {drawn} quads");
        assert!(found as f64 / drawn as f64 >= 0.974, "{found} of {drawn}");
    }
}

//! The plugin through its ABI, on files written for these tests.

mod materials;
mod reading;
mod syntax;
mod writing;

use psxmill_obj::Obj;
use psxmill_sdk::{Model, testing::Bench};

const HUT: &str = include_str!("hut.obj");
const HUT_MTL: &str = include_str!("hut.mtl");
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

fn bench() -> Bench {
    Bench::of::<Obj>()
}

fn hut() -> Model {
    bench().file("hut.mtl", HUT_MTL).read("hut.obj", HUT).unwrap().model().unwrap()
}

fn read(text: &str) -> Model {
    bench().read("a.obj", text).unwrap().model().unwrap()
}

/// The position indices of each face.
fn outlines(model: &Model) -> Vec<Vec<u32>> {
    let outline = |face| model.corners_of(face).iter().map(|corner| corner.position).collect();
    model.faces.iter().map(outline).collect()
}

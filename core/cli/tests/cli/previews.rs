//! A texture's way from inside a GLB to a preview.

use std::collections::HashSet;

use psxmill_image::Images;
use psxmill_sdk::{Colors, Image, Rgba, testing::Bench};

use crate::support::Sandbox;

const SIGN: &str = "mtllib sign.mtl\nusemtl paint@unlit\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n\
                    vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

const PIPELINE: &str = r#"
[stage.models]
files = "*.glb"
steps = ["quad-merge", "transform"]
textures = "textures"
to = "build/{stem}.tmd"
transform.scale = [-1, 1, 1]

[stage.textures]
steps = ["palette", "vram"]
to = "build/{stem}.tim"
palette.colors = COLORS

[stage.previews]
from = "models"
steps = ["preview"]
to = "previews/{stem}.png"
preview.size = [80, 80]
preview.views = [[0, 0]]
"#;

#[test]
fn an_embedded_texture_is_shown_as_the_pipeline_finished_it() {
    let project =
        Sandbox::with(&[("sign.obj", SIGN), ("sign.mtl", "newmtl paint@unlit\nmap_Kd ramp.png\n")]);
    let ramp = (0..64).map(|i| [i % 8 * 33, i / 8 * 33, 255, 255]).collect();
    let png = Bench::of::<Images>().write("ramp.png", Image::direct([8, 8], Colors::Rgba(ramp)));
    project.write("ramp.png", png.unwrap().main());
    project.ok(&["convert", "sign.obj", "sign.glb"]);
    project.remove("ramp.png");

    // The picture's colour in the middle of each texel.
    let shown = |colors: &str| -> Vec<Rgba> {
        project.write("pipeline.toml", PIPELINE.replace("COLORS", colors));
        project.ok(&["build"]);
        let preview = Bench::of::<Images>().read("sign.png", project.read("previews/sign.png"));
        let pixels = preview.unwrap().image().unwrap().to_rgba(0);
        (0..64).map(|i| pixels[(8 + i / 8 * 9) * 80 + 8 + i % 8 * 9]).collect()
    };
    let mirrored: Vec<Rgba> = (0..64).map(|i| [(7 - i % 8) * 33, i / 8 * 33, 255, 255]).collect();
    assert_eq!(shown("256"), mirrored);
    assert_eq!(HashSet::<Rgba>::from_iter(shown("16")).len(), 16);
    assert!(project.exists("build/sign_ramp.tim"));
}

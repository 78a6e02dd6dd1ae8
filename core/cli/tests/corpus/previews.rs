//! Pictures of real models.

use psxmill_image::Images;
use psxmill_sdk::{Rgba, testing::Bench};

use crate::{corpus, corpus_files, support::Sandbox};

const BACKGROUND: Rgba = [58, 66, 82, 255];

/// Asserts that the large view is well filled, and that most of the model has a colour of its own.
fn assert_framed_and_textured(name: &str, png: &[u8]) {
    let image = Bench::of::<Images>().read(name, png).unwrap().image().unwrap();
    let pixels =
        image.to_rgba(0).into_iter().zip(0..).map(|(pixel, i)| (pixel, [i % 400, i / 400]));
    let drawn: Vec<(Rgba, [i32; 2])> =
        pixels.filter(|&(pixel, [x, _])| x < 300 && pixel != BACKGROUND).collect();
    let margins = [0, 1].map(|axis| {
        let places = drawn.iter().map(|(_, place)| place[axis]);
        [places.clone().min().unwrap(), 299 - places.max().unwrap()]
    });
    assert!(
        margins.iter().all(|[before, after]| (before - after).abs() <= 3),
        "{name}: {margins:?}"
    );
    assert!((14..=17).contains(&margins[0][0].min(margins[1][0])), "{name}: {margins:?}");
    let colored = drawn.iter().filter(|([r, g, b, _], _)| r != g || g != b).count();
    assert!(colored * 2 > drawn.len(), "{name} is grey");
}

#[test]
fn the_kaykit_set_needs_only_init_and_build() {
    let set = "real/KayKit-Game-Assets+KayKit-Prototype-Bits-1.0";
    let project = Sandbox::new();
    project.copy_in(&corpus(set), "");
    project.ok(&["init"]);
    let built = project.ok(&["build"]);
    assert!(!built.to_string().contains("wound the wrong way"), "{built}");
    let mut previews = project.tree("previews");
    previews.remove("vram-map.png");
    assert_eq!(previews.len(), corpus_files(set, "obj").len() + corpus_files(set, "gltf").len());
    previews.iter().for_each(|(name, png)| assert_framed_and_textured(name, png));
}

//! From OBJ to meshbin, with the engine finding sidecars and finishing textures.

use crate::support::Sandbox;

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
const FACE: &str = "f 1/1 2/2 3/3 4/4\n";

fn png([width, height]: [u32; 2], grey: u8) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, width, height).write_header().unwrap();
    writer.write_image_data(&vec![grey; (width * height) as usize]).unwrap();
    writer.finish().unwrap();
    file
}

fn half(file: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([file[at], file[at + 1]])
}

/// The top right UV of a square in version 0, which is the size of its texture.
fn size_in(file: &[u8]) -> [u16; 2] {
    [20, 18].map(|back| half(file, file.len() - back))
}

#[test]
fn a_meshbin_follows_its_sidecars_as_they_appear() {
    let sandbox = Sandbox::with(&[
        ("pipeline.toml", "[stage.models]\nfiles = '*.obj'\nto = 'build/{stem}.meshbin'\n"),
        ("sign.obj", &format!("mtllib paint.mtl\n{SQUARE}usemtl wood\n{FACE}")),
    ]);
    let build = || {
        let warnings = sandbox.ok(&["build", "--json"]).events().messages("warning");
        (size_in(&sandbox.read("build/sign.meshbin")), warnings)
    };
    let (size, warnings) = build();
    assert!(size == [128; 2] && warnings.contains("`paint.mtl` was not found"), "{warnings}");
    sandbox.write("paint.mtl", "newmtl wood\nmap_Kd Maps\\WOOD.png\n");
    let (size, warnings) = build();
    assert!(size == [128; 2] && warnings.contains("WOOD.png"), "{warnings}");
    sandbox.write("maps/wood.png", png([64, 32], 9));
    assert_eq!(build(), ([64, 32], String::new()));
}

#[test]
fn textures_give_their_finished_size_and_start_on_a_page() {
    let pipeline = "[stage.models]\nfiles = '*.obj'\ntextures = 'textures'\nto = 'build/{stem}.meshbin'\n\
        [stage.textures]\nsteps = ['palette', 'vram']\nto = 'build/{stem}.tim'\n";
    let sandbox = Sandbox::with(&[("pipeline.toml", pipeline)]);
    let textures = [("a", [512, 512]), ("b", [16, 200]), ("c", [24, 200]), ("d", [8, 200])];
    let (mut obj, mut mtl) = (format!("mtllib hut.mtl\n{SQUARE}"), String::new());
    for (name, size) in textures {
        obj += &format!("usemtl {name}\n{FACE}");
        mtl += &format!("newmtl {name}\nmap_Kd {name}.png\n");
        sandbox.write(format!("{name}.png"), png(size, 9));
    }
    sandbox.write("hut.obj", obj);
    sandbox.write("hut.mtl", mtl);
    let wrote = || sandbox.ok(&["build", "--json"]).events().paths("wrote").join(" ");
    wrote();
    let size = |stem: &str| size_in(&sandbox.read(format!("build/{stem}.meshbin")));
    assert_eq!(["hut", "hut_b", "hut_c"].map(size), [[256, 256], [16, 200], [24, 200]]);
    for (name, _) in textures {
        let tim = sandbox.read(format!("build/{name}.tim"));
        let pixels_at = 8 + usize::from(half(&tim, 8));
        assert_eq!(half(&tim, pixels_at + 4) % 64, 0, "the x of {name}");
    }

    sandbox.write("b.png", png([16, 200], 99));
    assert_eq!(wrote(), "build/b.tim");
    sandbox.write("b.png", png([20, 200], 99));
    assert!(wrote().contains("hut_b.meshbin"));
    assert_eq!(size("hut_b"), [20, 200]);
}

//! Every kind of packet, both ways.

use psxmill_sdk::{Blend, assert_snapshot};

use crate::*;

const POLYGONS: [&str; 20] = [
    // Lit: flat, Gouraud, and both with a colour for each corner.
    "04030020 ff800020 0000 0000 0100 0200",
    "05040028 ff800028 0000 0000 0100 0200 0300 0000",
    "06040030 ff800030 0000 0000 0100 0100 0200 0200",
    "08050038 ff800038 0000 0000 0100 0100 0200 0200 0300 0300",
    "06050420 ff000020 00ff0000 0000ff00 0000 0000 0100 0200",
    "08070428 ff000028 00ff0000 0000ff00 33333300 0000 0000 0100 0200 0300 0000",
    "06060430 ff000030 00ff0000 0000ff00 0000 0000 0100 0100 0200 0200",
    "08080438 ff000038 00ff0000 0000ff00 33333300 0000 0000 0100 0100 0200 0200 0300 0300",
    // Lit and textured.
    "07050024 0102 0078 0304 8a00 0506 0000 0000 0000 0100 0200",
    "0907002c 0102 0078 0304 8a00 0506 0000 0708 0000 0000 0000 0100 0200 0300 0000",
    "09060034 0102 0078 0304 8a00 0506 0000 0000 0000 0100 0100 0200 0200",
    "0c08003c 0102 0078 0304 8a00 0506 0000 0708 0000 0000 0000 0100 0100 0200 0200 0300 0300",
    // Unlit.
    "04030121 ff800021 0000 0100 0200 0000",
    "05030129 ff800029 0000 0100 0200 0300",
    "06050131 ff000031 00ff0000 0000ff00 0000 0100 0200 0000",
    "08060139 ff000039 00ff0000 0000ff00 33333300 0000 0100 0200 0300",
    // Unlit and textured.
    "07060125 0102 0078 0304 8a00 0506 0000 8040ff00 0000 0100 0200 0000",
    "0907012d 0102 0078 0304 8a00 0506 0000 0708 0000 8040ff00 0000 0100 0200 0300",
    "09080135 0102 0078 0304 8a00 0506 0000 80000000 00800000 00008000 0000 0100 0200 0000",
    "0c0a013d 0102 0078 0304 8a00 0506 0000 0708 0000 \
     80000000 00800000 00008000 ffffff00 0000 0100 0200 0300",
];

const LINES_AND_SPRITES: [&str; 8] = [
    "03020140 ff800040 0000 0300",
    "04030150 ff000050 00ff0000 0100 0200",
    "03020142 ff800042 0000 0300",
    "05030164 0100 8a00 1020 0078 3000 1800",
    "0402016c 0100 8a00 1020 0078",
    "04020174 0200 8a00 1020 0078",
    "0402017c 0300 8a00 1020 0078",
    "0402017e 0300 ca00 1020 0078",
];

/// Reads and writes the packets, also without the help of the headers that were read.
fn both_ways(packets: &[&str]) -> Model {
    let file = file_of(packets);
    let model = read(&file);
    assert_eq!(write(model.clone()), file);
    assert_eq!(write(Model { extras: Default::default(), ..model.clone() }), file);
    model
}

#[test]
fn polygons() {
    assert_snapshot!("polygons", format!("{:#}", both_ways(&POLYGONS)));
}

#[test]
fn lines_and_sprites() {
    assert_snapshot!("lines-and-sprites", format!("{:#}", both_ways(&LINES_AND_SPRITES)));
}

#[test]
fn blended_and_double_sided_faces() {
    let model = both_ways(&[
        "04030222 ff800022 0000 0000 0100 0200",
        "07050026 0102 0078 0304 aa00 0506 0000 0000 0000 0100 0200",
        "07050026 0102 0078 0304 ca00 0506 0000 0000 0000 0100 0200",
        "07060327 0102 0078 0304 ea00 0506 0000 80808000 0000 0100 0200 0000",
    ]);
    let looks: Vec<_> = model.materials.iter().map(|m| (m.blend, m.double_sided)).collect();
    use Blend::*;
    assert_eq!(looks, [(Average, true), (Add, false), (Subtract, false), (AddQuarter, true)]);
}

#[test]
fn equal_corner_colours_and_repeated_corners_stay() {
    both_ways(&[
        "06050420 ff000020 ff000000 ff000000 0000 0000 0100 0200",
        "06040030 ff800030 0000 0000 0000 0100 0000 0200",
        "05030129 ff800029 0000 0100 0200 0200",
    ]);
}

#[test]
fn unusual_headers_are_understood_and_kept() {
    let file = file_of(&[
        // Unlit by the mode alone, and by the flag alone.
        "04030021 ff800021 0100 0200 0300 0000",
        "04030120 ff800020 0100 0200 0300 0000",
        // Lit, as its length shows, and with blend bits that an opaque face ignores.
        "07050025 0102 0078 0304 ea00 0506 0000 0000 0100 0200 0300",
        // A free sprite of a size that has its own mode.
        "05030164 0100 8a00 1020 0078 0800 0800",
    ]);
    let model = read(&file);
    let lit = model.faces.iter().map(|face| model.corners_of(face)[0].normal == 0);
    assert_eq!(lit.collect::<Vec<_>>(), [false, false, true, false]);
    assert!(model.faces.iter().all(|face| model.corners_of(face)[0].position == 1));
    assert_eq!(write(model), file);
}

#[test]
fn no_cut_or_changed_file_panics() {
    let file = file_of(&[&POLYGONS[..], &LINES_AND_SPRITES].concat());
    let bench = bench().sidecar("m.tim", tim(8, [6, 6], [640, 0]));
    for len in 0..file.len() {
        let error = bench.read("m.tmd", &file[..len]).unwrap_err().to_string();
        assert!(error.contains("cut short"), "{error}");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut changed = file.clone();
        (0..2).for_each(|_| changed[random.usize(..file.len())] = random.u8(..));
        let written =
            bench.read("m.tmd", changed).and_then(|read| bench.write("m.tmd", read.model()?));
        assert!(written.err().is_none_or(|error| !error.to_string().contains("panic")));
    }
}

//! The map, read back pixel by pixel.

use psxmill_sdk::{
    Asset, Colors, Image, Owner, Place, Rgba, assert_snapshot,
    testing::{Bench, checksum},
};
use psxmill_vram_map::VramMap;

const GREEN: Rgba = [0, 200, 0, 255];
const BLUE: Rgba = [0, 0, 200, 255];
const RED: Rgba = [255, 40, 40, 255];

/// A 4-bit image of one colour that takes 32x64 halfwords.
fn placed(color: Rgba, pixels: [u16; 2], clut: [u16; 2], sets: &str) -> Asset {
    let mut image = Image::indexed([128, 64], Colors::Rgba(vec![color]), vec![0; 128 * 64]);
    image.layout.place = Some(Place { pixels, clut });
    image.extras.set("vram.buffers", Owner::Asset, &[[0u16, 0, 320, 240]]);
    image.extras.set("vram.sets", Owner::Asset, sets.as_bytes());
    image.into()
}

fn map(inputs: &[(&str, Asset)]) -> Image {
    Bench::of::<VramMap>().gather(inputs).unwrap().image().unwrap()
}

/// The colour that the `nth` map from the top shows for a halfword.
fn shown(map: &Image, nth: u32, [x, y]: [u32; 2]) -> Rgba {
    map.to_rgba(0)[((nth * 556 + 44 + y) * map.layout.size[0] + 32 + x) as usize]
}

#[test]
fn pixels_and_palettes_are_where_they_go() {
    let map = map(&[
        ("grass.png", placed(GREEN, [320, 0], [0, 511], "")),
        ("ui/sea.png", placed(BLUE, [640, 256], [16, 511], "")),
    ]);
    let probes = [[350, 62], [0, 511], [670, 318], [16, 511]];
    assert_eq!(probes.map(|at| shown(&map, 0, at)), [GREEN, GREEN, BLUE, BLUE]);
    assert!([[352, 62], [350, 64]].iter().all(|&at| shown(&map, 0, at) != GREEN));
    assert_snapshot!("two", format!("{map}{}", checksum(map.to_rgba(0).as_flattened())));
}

#[test]
fn only_images_that_are_loaded_together_clash() {
    let pair = |a, b| {
        let [a, b] = [(GREEN, a), (BLUE, b)].map(|(c, sets)| placed(c, [320, 0], [0, 511], sets));
        map(&[("a.png", a), ("b.png", b)])
    };
    let apart = pair("a\0", "b\0");
    assert_eq!([0, 1].map(|nth| shown(&apart, nth, [340, 40])), [GREEN, BLUE]);
    assert_eq!(shown(&pair("", "b\0"), 0, [340, 40]), RED);
}

#[test]
fn odd_images_are_drawn_as_far_as_they_can_be() {
    let empty = Image::indexed([0, 0], Colors::Rgba(vec![]), vec![]);
    let unplaced = Bench::of::<VramMap>().gather(&[("\u{1b}\n日本.png", empty.into())]).unwrap();
    assert_eq!(unplaced.warnings().len(), 1);
    let outside = map(&[("a.tim", placed(GREEN, [1010, 500], [65535, 65535], ""))]);
    assert_eq!(shown(&outside, 0, [1023, 511]), GREEN);
    assert_eq!(map(&[]).layout.size, [1072, 572]);
}

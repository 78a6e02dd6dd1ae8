use psxmill_sdk::assert_snapshot;

use crate::*;

#[test]
fn a_scene_with_materials() {
    assert_snapshot!("read", bench().file("hut.mtl", HUT_MTL).read("hut.obj", HUT).unwrap());
}

#[test]
fn y_is_up_and_a_metre_is_128() {
    assert_eq!(read(&format!("{TRIANGLE}f 1 2 3\n")).positions[2].to_array(), [0.0, -128.0, 0.0]);
}

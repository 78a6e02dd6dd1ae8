use psxmill_sdk::assert_snapshot;

use crate::*;

#[test]
fn a_scene_with_materials() {
    assert_snapshot!("write", bench().write("out/hut.obj", hut()).unwrap());
}

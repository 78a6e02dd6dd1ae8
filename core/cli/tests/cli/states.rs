//! Real emulators' save states of the demo, and the recipe in docs/save-states.md.

use psxmill_emulator_capture::Capture;
use psxmill_sdk::testing::Bench;

use crate::support::{Sandbox, checkout, files_below};

const STATES: [&str; 4] =
    ["demo-swanstation.state", "demo-beetle.state", "demo-rearmed.state", "demo-mednafen.mc0"];

fn state(name: &str) -> Vec<u8> {
    std::fs::read(checkout().join("plugins/emulator-capture/states/tests/real").join(name)).unwrap()
}

#[test]
fn every_emulators_state_gives_the_model_that_the_program_does() {
    let capture = |file: Vec<u8>| Bench::of::<Capture>().read("demo", file).unwrap().model();
    let demo = std::fs::read(checkout().join("watch-examples/capture/demo.exe")).unwrap();
    let expected = capture(demo).unwrap();
    assert_eq!((expected.faces.len(), expected.textures.len()), (30, 1));
    for name in STATES {
        assert!(capture(state(name)).unwrap() == expected, "{name}");
    }
}

#[test]
fn saving_over_a_slot_adds_to_the_series() {
    let project = Sandbox::new();
    let folder = project.root.with_file_name("emulator states");
    project.write(folder.join("Demo.state.png"), b"\x89PNG\r\n\x1a\n");
    project.write(folder.join("Demo.srm"), b"MC");
    let manual = std::fs::read_to_string(checkout().join("docs/save-states.md")).unwrap();
    let recipe = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let own_folder =
        recipe.replace("\"/home/me/.config/retroarch/states\"", &format!("{folder:?}"));
    project.write("pipeline.toml", own_folder);

    let (mut daemon, _) = project.watch(&[]);
    for name in &STATES[..2] {
        project.write(folder.join("Demo.state1"), state(name));
        daemon.until(|events| events.paths("wrote").iter().any(|path| path.ends_with(".glb")));
    }
    daemon.kill();

    let captures = project.tree("captures");
    assert_eq!(captures.len(), 2, "{:?}", captures.keys());
    for name in captures.keys() {
        let info = project.ok(&["info", &format!("captures/{name}")]).stdout;
        assert!(name.starts_with("Demo-state1-") && info.contains("64x64"), "{name}: {info}");
    }
    assert_eq!(files_below(&folder).len(), 3, "nothing is written among the states");
}

//! No file of the user's is ever overwritten or deleted.

use super::{PIPELINE, build, contents, trash, tricks};
use crate::support::{Sandbox, checkout};

#[test]
fn orphans_edits_and_strangers_go_to_the_trash() {
    let sources =
        [("in/gone.txt", "say orphan"), ("in/edited.txt", "say 1"), ("in/deleted.txt", "say 2")];
    for is_watched in [false, true] {
        let sandbox = tricks(
            &[&sources[..], &[("out/new.txt", "stranger"), ("out/mine.txt", "mine")]].concat(),
        );
        build(&sandbox, 0);
        let mut daemon = is_watched.then(|| sandbox.watch(&[]).0);
        sandbox.remove("in/gone.txt");
        sandbox.write("out/edited.txt", "9");
        sandbox.remove("out/deleted.txt");
        sandbox.write("in/new.txt", "say 3");
        let expected = ["deleted.txt=2", "edited.txt=1", "mine.txt=mine", "new.txt=3"];
        let events = match &mut daemon {
            Some(daemon) => daemon.until(|_| contents(&sandbox, "out") == expected),
            None => build(&sandbox, 0),
        };
        assert_eq!(contents(&sandbox, "out"), expected);
        assert_eq!(events.paths("removed"), ["out/edited.txt", "out/gone.txt", "out/new.txt"]);
        assert_eq!(trash(&sandbox), ["9", "orphan", "stranger"]);
    }
}

#[test]
fn no_source_or_sidecar_is_overwritten() {
    let cases = [
        ("in/{stem}.txt", "in/a.txt"),
        ("in/{stem}.inc", "in/b.txt"),
        ("notes/{stem}.note", "in/a.txt"),
    ];
    for (to, failing) in cases {
        let pipeline = PIPELINE.replace("out/{dir}/{stem}.txt", to)
            + "[stage.notes]\nfiles = 'notes/*.note'\nto = 'out/{stem}.note'";
        let files = [
            ("in/a.txt", "include b.inc"),
            ("in/b.txt", "say b"),
            ("in/b.inc", "say 1"),
            ("notes/a.note", "mine"),
        ];
        let sandbox = tricks(&[&files[..], &[("pipeline.toml", &pipeline)]].concat());
        let events = build(&sandbox, 1);
        assert!(events.paths("failed").contains(&failing), "{events:?}");
        assert!(events.messages("failed").contains("is read as a source"));
        files.iter().for_each(|(path, text)| assert_eq!(sandbox.text(path), *text));
        assert_eq!(trash(&sandbox), [""; 0]);
    }
}

#[test]
fn two_sources_with_one_output_are_an_error_until_one_goes() {
    let pipeline = PIPELINE.replace("{dir}/", "");
    let sandbox = tricks(&[("pipeline.toml", &pipeline), ("in/a/x.txt", "say a")]);
    build(&sandbox, 0);
    sandbox.write("in/b/X.txt", "say b");
    for _ in 0..2 {
        let events = build(&sandbox, 1);
        assert_eq!(events.paths("failed"), ["in/b/X.txt"]);
        assert!(events.messages("failed").contains("is also written for in/a/x.txt"));
        assert_eq!(contents(&sandbox, "out"), ["x.txt=a"]);
    }
    let (mut daemon, _) = sandbox.watch(&[]);
    sandbox.remove("in/a");
    daemon.until(|_| contents(&sandbox, "out") == ["X.txt=b"]);
}

#[test]
fn a_sidecar_that_differs_between_two_jobs_is_an_error() {
    let sandbox = tricks(&[("in/a.txt", "beside both.txt"), ("in/b.txt", "beside both.txt")]);
    assert!(build(&sandbox, 1).messages("failed").starts_with("out/both.txt is also written for"));
}

#[test]
fn an_output_with_the_same_bytes_is_not_touched() {
    let sandbox = tricks(&[("in/a.txt", "say 1")]);
    build(&sandbox, 0);
    let modified = || sandbox.path("out/a.txt").metadata().unwrap().modified().unwrap();
    let before = modified();
    sandbox.write("in/a.txt", "say 1\npad 0");
    let events = build(&sandbox, 0);
    assert_eq!((events.ran(), events.paths("wrote"), modified()), (1, vec![], before));
}

#[test]
fn keep_and_hash_make_a_series_from_a_folder_outside_the_project() {
    let sandbox = tricks(&[("../saves/slot.txt", "say 1")]);
    let saves = sandbox.path("../saves").canonicalize().unwrap();
    let files = format!("'{}/*.txt'", saves.to_str().unwrap().trim_start_matches(r"\\?\"));
    let pipeline = PIPELINE.replace("'in/**/*.txt'", &files).replace("{stem}", "{stem}-{hash}");
    sandbox.write("pipeline.toml", pipeline + "keep = true");
    let (mut daemon, _) = sandbox.watch(&[]);
    sandbox.write("../saves/slot.txt", "say 2");
    daemon.until(|_| sandbox.tree("out").len() == 2);
    drop(daemon);
    sandbox.remove("../saves/slot.txt");
    build(&sandbox, 0);
    sandbox.ok(&["clean"]);
    assert_eq!((sandbox.tree("out").len(), sandbox.tree("../saves").len()), (2, 0));
}

#[test]
fn clean_removes_only_its_own_and_spares_edits_and_the_trash() {
    let sandbox =
        tricks(&[("in/a/b.txt", "say 1"), ("in/c.txt", "say 2"), ("out/mine.txt", "mine")]);
    build(&sandbox, 0);
    sandbox.write("out/c.txt", "edited");
    sandbox.ok(&["clean"]);
    sandbox.ok(&["clean"]);
    assert_eq!(
        (contents(&sandbox, "out"), trash(&sandbox)),
        (vec!["mine.txt=mine".into()], vec!["edited".into()])
    );
    assert!(!sandbox.exists("out/a") && !sandbox.exists(".psxmill/state"));
}

#[test]
fn two_pipeline_files_in_one_folder_leave_each_other_alone() {
    let sandbox =
        tricks(&[("in/a.txt", "say 1"), ("other.toml", &PIPELINE.replace("out/", "other/"))]);
    build(&sandbox, 0);
    sandbox.ok(&["build", "-c", "other.toml"]);
    assert_eq!(build(&sandbox, 0).ran(), 0);
    assert!(sandbox.exists("out/a.txt") && sandbox.exists("other/a.txt"));
}

#[test]
fn convert_replaces_its_output_but_no_input_and_no_other_sidecar() {
    let cube = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl red\nf 1 2 3";
    let files =
        [("a.mtl", "newmtl red\nKd 1 0 0"), ("a.obj", cube), ("b.mtl", "mine"), ("b.obj", "old")];
    let sandbox = Sandbox::with(&files);
    assert!(
        sandbox
            .run(&["convert", "a.obj", "b.obj"])
            .stderr
            .contains("b.mtl exists with other content")
    );
    assert_eq!(sandbox.run(&["convert", "a.obj", "./a.obj", "--force"]).status, 1);
    assert_eq!(contents(&sandbox, ""), files.map(|(path, text)| format!("{path}={text}")));
    sandbox.ok(&["convert", "a.obj", "b.obj", "--force"]);
    sandbox.write("b.obj", "old");
    sandbox.ok(&["convert", "a.obj", "b.obj"]);
    assert!(sandbox.text("b.obj").contains("usemtl red"));
}

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";

#[test]
fn convert_overwrites_no_input_that_looks_like_an_output() {
    let files = ["a.obj", "a_low.obj", "a_low_low.obj"].map(|name| (name, TRIANGLE));
    for inputs in [&["a.obj", "a_low.obj"][..], &["*.obj"], &["."]] {
        let sandbox = Sandbox::with(&files);
        let ran = sandbox.run(&[&["convert"], inputs, &["{stem}_low.obj"]].concat());
        assert!(ran.status == 1 && ran.stderr.contains("a_low.obj is read as a source"), "{ran}");
        assert_eq!(sandbox.text("a_low.obj"), TRIANGLE);
    }
}

#[test]
fn what_a_held_job_reads_is_no_stranger() {
    // Each has a stranger in its output's place, so both wait, and the first is judged first.
    let files = [
        ("in/a.txt", "say a"),
        ("in/b.txt", "include a.inc"),
        ("in/a.inc", "say mine"),
        ("in/b.inc", "old"),
    ];
    let pipeline = PIPELINE.replace("out/{dir}/{stem}.txt", "in/{stem}.inc");
    let sandbox = tricks(&[&files[..], &[("pipeline.toml", &pipeline)]].concat());
    assert_eq!(build(&sandbox, 1).paths("failed"), ["in/a.txt"]);
    assert_eq!([sandbox.text("in/a.inc"), sandbox.text("in/b.inc")], ["say mine", "mine"]);
}

#[test]
fn the_pipeline_file_is_no_stranger() {
    let pipeline = PIPELINE.replace("out/{dir}/{stem}.txt", "{stem}.toml");
    let sandbox = tricks(&[("pipeline.toml", &pipeline), ("in/pipeline.txt", "say 1")]);
    build(&sandbox, 1);
    assert_eq!(sandbox.text("pipeline.toml"), pipeline);
}

#[test]
fn keep_holds_from_the_moment_it_is_set() {
    for command in ["build", "clean"] {
        let sandbox = tricks(&[("in/a.txt", "say 1")]);
        build(&sandbox, 0);
        sandbox.write("pipeline.toml", format!("{PIPELINE}keep = true"));
        sandbox.remove("in/a.txt");
        (0..2).for_each(|_| _ = sandbox.ok(&[command]));
        assert_eq!(contents(&sandbox, "out"), ["a.txt=1"], "{command}");
    }
}

#[test]
fn a_series_overwrites_nothing() {
    let pipeline = PIPELINE.replace("{stem}", "{hash}") + "keep = true";
    let sandbox =
        tricks(&[("pipeline.toml", &pipeline), ("in/a.txt", "include b"), ("in/b", "say 1")]);
    build(&sandbox, 0);
    sandbox.write("in/b", "say 2");
    build(&sandbox, 0);
    assert_eq!((sandbox.tree("out").len(), trash(&sandbox)), (1, vec!["1".into()]));
}

#[test]
fn a_source_that_is_named_like_an_output_is_told_of() {
    let pipeline = PIPELINE.replace("out/{dir}/{stem}", "in/{stem}_low");
    let files =
        [("pipeline.toml", &pipeline[..]), ("in/a.txt", "say 1"), ("in/b_low.txt", "say 2")];
    let sandbox = tricks(&files);
    for _ in 0..2 {
        assert_eq!(build(&sandbox, 0).paths("warning"), ["in/b_low.txt"]);
        sandbox.remove(".psxmill");
    }
    sandbox.write("pipeline.toml", pipeline + "exclude = 'in/b_low.txt'");
    assert_eq!(build(&sandbox, 0).paths("warning"), [""; 0]);
}

#[cfg(unix)]
#[test]
fn an_output_is_no_source_by_another_spelling() {
    for (files, to) in [("in/*.txt", "link"), ("link/*.txt", "in"), ("in/*.txt", "../project/in")] {
        let pipeline =
            PIPELINE.replace("in/**/*.txt", files).replace("out/{dir}/", &format!("{to}/x"));
        let sandbox = tricks(&[("pipeline.toml", &pipeline), ("in/a.txt", "say say 1")]);
        std::os::unix::fs::symlink("in", sandbox.path("link")).unwrap();
        let (mut daemon, _) = sandbox.watch(&[]);
        sandbox.write("in/b.txt", "say say 2");
        daemon.until(|_| sandbox.exists("in/xb.txt"));
        drop(daemon);
        build(&sandbox, 0);
        assert_eq!(
            Vec::from_iter(sandbox.tree("in").into_keys()),
            ["a.txt", "b.txt", "xa.txt", "xb.txt"]
        );
    }
}

#[test]
fn an_output_can_become_a_folder_and_back() {
    let sandbox = tricks(&[("in/a.txt", "say 1")]);
    for to in ["a.txt", "a.txt/a.txt", "a.txt", "a.txt/a.txt"] {
        sandbox.write("pipeline.toml", PIPELINE.replace("{dir}/{stem}.txt", to));
        build(&sandbox, 0);
        assert_eq!(contents(&sandbox, "out"), [format!("{to}=1")]);
    }
}

#[test]
fn a_texture_is_not_made_from_its_own_output() {
    let sandbox = Sandbox::new();
    sandbox.copy_in(&checkout().join("watch-examples/legacy"), "");
    let models = "[stage.models]\nfiles = '*.rsd'\ntextures = 'textures'\nto = '{stem}.tmd'";
    let textures = "[stage.textures]\nfiles = '*.png'\nsteps = 'vram'\nto = '{stem}.tim'";
    sandbox.write("pipeline.toml", format!("{models}\n{textures}"));
    build(&sandbox, 0);
    sandbox.remove("signpost.png");
    assert_eq!(build(&sandbox, 1).paths("removed"), ["signpost.tim"]);
}

#[test]
fn exclude_applies_to_what_flows_in() {
    let later = "[stage.later]\nfrom = 'tricks'\nexclude = 'out/b.*'\nsteps = 'trick'\nto = 'later/{stem}.txt'";
    let models = "[stage.models]\nfiles = '*.obj'\n[stage.copies]\nfrom = 'models'\nexclude = 'd.*'\nto = 'later/{stem}.glb'";
    let pipeline = format!("{PIPELINE}{later}\n{models}");
    let sources = [
        ("in/a.txt", "say say 1"),
        ("in/b.txt", "say say 2"),
        ("c.obj", TRIANGLE),
        ("d.obj", TRIANGLE),
    ];
    let sandbox = tricks(&[&sources[..], &[("pipeline.toml", &pipeline)]].concat());
    build(&sandbox, 0);
    assert_eq!(Vec::from_iter(sandbox.tree("later").into_keys()), ["a.txt", "c.glb"]);
}

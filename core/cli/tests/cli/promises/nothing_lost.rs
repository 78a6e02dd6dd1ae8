//! No file of the user's is ever overwritten or deleted.

use super::{PIPELINE, build, contents, trash, tricks};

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
    let sandbox = crate::support::Sandbox::with(&files);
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

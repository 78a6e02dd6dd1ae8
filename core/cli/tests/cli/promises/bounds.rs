//! Assets are data: they cannot make psxmill read, write or print what it should not.

use super::{PIPELINE, build, contents, tricks};
use crate::support::Sandbox;

#[test]
fn a_reference_cannot_leave_the_project_but_for_a_read_root() {
    let sandbox = tricks(&[
        ("../lib/secret.inc", "say secret"),
        ("in/climb.txt", "include ../../lib/secret.inc"),
    ]);
    let absolute = sandbox.path("../lib/secret.inc").canonicalize().unwrap();
    sandbox.write(
        "in/absolute.txt",
        format!("include {}", absolute.to_str().unwrap().trim_start_matches(r"\\?\")),
    );
    sandbox.write("in/read.txt", "read ../lib/secret.inc");
    let events = build(&sandbox, 1);
    assert_eq!(contents(&sandbox, "out"), ["absolute.txt=(missing)", "climb.txt=(missing)"]);
    assert_eq!(events.messages("warning").matches("secret.inc is outside the project").count(), 2);
    assert!(events.messages("failed").contains("../lib/secret.inc is outside the project"));

    sandbox.write("pipeline.toml", format!("read_roots = '../lib'\n{PIPELINE}"));
    build(&sandbox, 0);
    assert_eq!(
        contents(&sandbox, "out"),
        ["absolute.txt=secret", "climb.txt=secret", "read.txt=say secret"]
    );
    sandbox.write("pipeline.toml", PIPELINE);
    build(&sandbox, 1);
    assert_eq!(sandbox.text("out/climb.txt"), "(missing)");
}

#[cfg(unix)]
#[test]
fn nor_can_a_link() {
    let sandbox = tricks(&[
        ("../lib/secret.txt", "say secret"),
        ("in/a.txt", "include linked.inc\ninclude folder/secret.txt"),
    ]);
    for (target, link) in
        [("lib/secret.txt", "linked.inc"), ("lib/secret.txt", "b.txt"), ("lib", "folder")]
    {
        std::os::unix::fs::symlink(format!("../../{target}"), sandbox.path("in").join(link))
            .unwrap();
    }
    assert_eq!(
        build(&sandbox, 0).paths("warning"),
        ["in/a.txt", "in/a.txt", "in/b.txt", "in/folder"]
    );
    assert_eq!(contents(&sandbox, "out"), ["a.txt=(missing)(missing)"]);
}

#[test]
fn a_path_from_another_machine_is_found_beside_its_referrer() {
    let sandbox =
        tricks(&[("in/a.txt", "include C:\\Users\\me\\B.INC\ninclude /home/me/parts/c.inc")]);
    sandbox.write("in/b.inc", "say 1");
    sandbox.write("in/parts/c.inc", "say 2");
    assert_eq!(build(&sandbox, 0).paths("warning"), [""; 0]);
    assert_eq!(sandbox.text("out/a.txt"), "12");
}

#[test]
fn a_sidecar_cannot_leave_its_output_s_folder() {
    for name in ["../x", "a/../../x", "/x", "..\\x", "C:x"] {
        let sandbox = tricks(&[("in/a.txt", &format!("beside {name}"))]);
        assert!(
            build(&sandbox, 1).messages("failed").contains("is not a name in the output's folder")
        );
    }
}

#[test]
fn an_rsd_that_names_itself_is_refused_by_name() {
    let sandbox = Sandbox::with(&[("a.rsd", "@RSD940102\nPLY=A.RSD\n")]);
    let ran = sandbox.run(&["convert", "a.rsd", "a.obj"]);
    assert!(ran.status == 1 && ran.stderr.contains("names a.rsd"), "{ran}");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge.obj")).unwrap().set_len((1 << 30) + 1).unwrap();
    let ran = sandbox.run(&["convert", "huge.obj", "a.tmd"]);
    assert!(ran.status == 1 && ran.stderr.contains("the limit is 1073741824"), "{ran}");
}

#[test]
fn text_from_assets_cannot_command_the_terminal() {
    let obj =
        "mtllib \u{1b}[2J\u{7}.mtl\no \u{1b}]0;title\u{7}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    let sandbox = Sandbox::with(&[("a.obj", obj)]);
    for args in [&["info", "a.obj"][..], &["convert", "a.obj", "b.obj"]] {
        // Where colours are wanted, nothing downstream strips escapes.
        let output = sandbox
            .command(args)
            .env_remove("NO_COLOR")
            .env("CLICOLOR_FORCE", "1")
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("[2J") && !text.contains("\u{1b}[2J") && !text.contains('\u{7}'),
            "{text:?}"
        );
    }
}

#[test]
fn looking_at_a_file_loads_no_plugin_that_came_with_it() {
    let sandbox = tricks(&[("in/a.txt", "say 1")]);
    let convert = ["convert", "in/a.txt", "b.txt", "--steps", "trick"];
    assert!(sandbox.run(&convert).stderr.contains("there is no plugin `trick`"));
    sandbox.ok(&[&convert[..], &["-c", "pipeline.toml"]].concat());
}

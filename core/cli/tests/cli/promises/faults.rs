//! It stays up, and leaves no partial output, whatever plugins and the machine do.

use super::{PIPELINE, await_file, build, contents, trash, tricks};
use crate::support::Sandbox;

/// Each fault, and what its message has to say.
const FAULTS: [(&str, &str); 8] = [
    ("abort", "trick: the plugin crashed"),
    ("corrupt", "trick: the plugin made an invalid asset: position index 8 is out of range"),
    ("dawdle", "trick: it took longer than the stage's `timeout` of 2 s"),
    ("exit", "trick: the plugin crashed"),
    ("hang", "trick: it took longer than the stage's `timeout` of 2 s"),
    ("overflow", "trick: the plugin crashed"),
    ("panic", "trick: the plugin panicked at"),
    ("segfault", "trick: the plugin crashed"),
];

fn with_timeout() -> Sandbox {
    tricks(&[("pipeline.toml", &format!("{PIPELINE}timeout = 2"))])
}

#[test]
fn build_blames_each_fault_on_its_file_and_builds_the_rest() {
    let sandbox = with_timeout();
    for (fault, _) in FAULTS {
        sandbox.write(format!("in/{fault}.txt"), fault);
        sandbox.write(format!("in/{fault} next door.txt"), "say fine");
    }
    let ran = sandbox.run(&["build", "--json", "-j", "4"]);
    let events = ran.events();
    assert_eq!(ran.status, 1);
    assert_eq!(events.failing(), FAULTS.map(|(fault, _)| format!("in/{fault}.txt")));
    for (fault, message) in FAULTS {
        let failure =
            events.0.iter().find(|event| event["path"] == format!("in/{fault}.txt")).unwrap();
        assert!(failure["message"].as_str().unwrap().starts_with(message), "{failure}");
    }
    assert_eq!(
        contents(&sandbox, "out"),
        FAULTS.map(|(fault, _)| format!("{fault} next door.txt=fine"))
    );
}

#[test]
fn watch_outlives_a_crash_and_a_hang_and_retries_once_the_cause_changes() {
    let sandbox = with_timeout();
    let (mut daemon, _) = sandbox.watch(&[]);
    for fault in ["segfault", "hang"] {
        sandbox.write("in/part.inc", fault);
        sandbox.write(format!("in/{fault}.txt"), "include part.inc");
        daemon.after("failed", &format!("in/{fault}.txt"));
        sandbox.write("in/other.txt", format!("say {fault}"));
        let events = daemon.after("wrote", "out/other.txt");
        assert_eq!((events.ran(), events.paths("failed")), (1, vec![]), "the fault ran again");
        sandbox.write("in/part.inc", "say mended");
        daemon.after("wrote", &format!("out/{fault}.txt"));
        sandbox.remove(format!("in/{fault}.txt"));
    }
}

#[test]
fn a_failing_source_is_reported_on_every_run() {
    let sandbox =
        tricks(&[("in/bad.txt", "nonsense"), ("in/crash.txt", "abort"), ("in/good.txt", "say 1")]);
    for _ in 0..2 {
        assert_eq!(build(&sandbox, 1).failing(), ["in/bad.txt", "in/crash.txt"]);
    }
    assert_eq!(contents(&sandbox, "out"), ["good.txt=1"]);
}

#[test]
fn killing_the_supervisor_ends_even_a_worker_that_hangs() {
    let sandbox = tricks(&[]);
    let (mut daemon, _) = sandbox.watch(&[]);
    sandbox.write("in/a.txt", "touch started\nhang");
    await_file(&sandbox, "started");
    assert!(daemon.kill(), "the worker is still there");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_watch_cleanly() {
    let sandbox = tricks(&[]);
    let (mut daemon, _) = sandbox.watch(&[]);
    sandbox.write("in/a.txt", "beside half.txt\ntouch started\ndawdle");
    await_file(&sandbox, "started");
    crate::support::signal("INT", daemon.child.id());
    assert_eq!(daemon.child.wait().unwrap().code(), Some(0));
    assert!(
        !sandbox.exists("out") && sandbox.tree(".psxmill/state/pipeline.toml/staging").is_empty()
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_worker_that_is_killed_is_replaced() {
    let sandbox = tricks(&[]);
    let (mut daemon, _) = sandbox.watch(&[]);
    crate::support::signal("KILL", daemon.worker());
    sandbox.write("in/a.txt", "say 1");
    daemon.after("wrote", "out/a.txt");
}

/// A limit on the size of files fails writes half way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_output_whole() {
    let sandbox = tricks(&[("in/a.txt", "say old")]);
    build(&sandbox, 0);
    sandbox.write("in/a.txt", "pad 100000");
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$0\" build", crate::support::PROGRAM]);
    let output = limited.current_dir(&sandbox.root).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("out/a.txt cannot be written"));
    assert_eq!(contents(&sandbox, "out"), ["a.txt=old"]);
    build(&sandbox, 0);
    assert_eq!(sandbox.read("out/a.txt").len(), 100_000);
}

#[test]
fn a_folder_that_cannot_be_written_fails_only_its_outputs_until_it_can() {
    let sandbox = tricks(&[("in/a/x.txt", "say 1"), ("in/b/x.txt", "say 2"), ("out/a", "a file")]);
    let (mut daemon, first) = sandbox.watch(&[]);
    assert_eq!(
        (first.paths("failed"), first.paths("wrote")),
        (vec!["in/a/x.txt"], vec!["out/b/x.txt"])
    );
    sandbox.remove("out/a");
    daemon.after("wrote", "out/a/x.txt");
}

#[test]
fn a_damaged_or_deleted_state_costs_only_a_rebuild() {
    let sandbox = tricks(&[("in/a.txt", "say 1"), ("in/b.txt", "beside c.txt\nsay 2")]);
    build(&sandbox, 0);
    let (expected, journal) = (contents(&sandbox, "out"), ".psxmill/state/pipeline.toml/journal");
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        let mut bytes = sandbox.read(journal);
        let at = random.usize(..bytes.len());
        match round % 3 {
            0 => bytes.truncate(at),
            1 => bytes[at..].fill(0xff),
            _ => bytes[at] ^= 1,
        }
        sandbox.write(journal, bytes);
        assert_eq!(build(&sandbox, 0).paths("wrote"), [""; 0]);
        assert_eq!(build(&sandbox, 0).ran(), 0);
    }
    sandbox.remove(".psxmill");
    assert_eq!(build(&sandbox, 0).paths("wrote"), [""; 0]);
    assert_eq!((contents(&sandbox, "out"), trash(&sandbox)), (expected, vec![]));
}

#[cfg(unix)]
#[test]
fn state_that_is_deleted_under_watch_is_written_again() {
    let sandbox = tricks(&[("in/a.txt", "say 1")]);
    let (daemon, _) = sandbox.watch(&[]);
    std::fs::rename(sandbox.path(".psxmill"), sandbox.path("../gone")).unwrap();
    await_file(&sandbox, ".psxmill/state/pipeline.toml/journal");
    assert_eq!(build(&sandbox, 0).ran(), 0);
    drop(daemon);
    sandbox.remove("in/a.txt");
    assert_eq!(build(&sandbox, 0).paths("removed"), ["out/a.txt"]);
}

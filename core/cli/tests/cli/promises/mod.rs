//! The engine's promises, under the faults and the habits of real use. Same bytes and least work
//! have a model test of their own in the engine.

mod bounds;
mod faults;
mod nothing_lost;
mod reload;
mod saves;

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use crate::support::{Events, PROGRAM, Sandbox};

const PIPELINE: &str = "\
plugin_dirs = 'plugins'
[stage.tricks]
files = 'in/**/*.txt'
steps = 'trick'
to = 'out/{dir}/{stem}.txt'
";

/// A project whose sources are instructions to the `trick` plugin.
fn tricks(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(&[&[("pipeline.toml", PIPELINE)], files].concat());
    sandbox.copy_in(
        &Path::new(PROGRAM).with_file_name("deps").join(library()),
        Path::new("plugins").join(library()),
    );
    fs::create_dir_all(sandbox.path("in")).unwrap();
    sandbox
}

fn library() -> PathBuf {
    format!("{DLL_PREFIX}trick{DLL_SUFFIX}").into()
}

/// Builds, and checks the exit status.
#[track_caller]
fn build(sandbox: &Sandbox, status: i32) -> Events {
    let ran = sandbox.run(&["build", "--json"]);
    assert_eq!(ran.status, status, "{ran}");
    ran.events()
}

/// The files below `folder` as `path=content`.
fn contents(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let files = sandbox.tree(folder).into_iter();
    files.map(|(path, bytes)| format!("{path}={}", String::from_utf8_lossy(&bytes))).collect()
}

/// The sorted contents of the files in the trash.
fn trash(sandbox: &Sandbox) -> Vec<String> {
    let mut all: Vec<_> = sandbox
        .tree(".psxmill/trash")
        .into_values()
        .map(|bytes| String::from_utf8(bytes).unwrap())
        .collect();
    all.sort();
    all
}

/// Waits for a job to reach its `touch`.
fn await_file(sandbox: &Sandbox, path: &str) {
    let start = Instant::now();
    while !sandbox.exists(path) {
        assert!(start.elapsed() < Duration::from_secs(90), "{path} never came");
        thread::sleep(Duration::from_millis(2));
    }
}

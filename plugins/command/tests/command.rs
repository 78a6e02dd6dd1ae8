//! The step with real programs, which only Unix is sure to have.
#![cfg(unix)]

use std::fs;

use psxmill_command::Command;
use psxmill_sdk::{
    Asset, File, Result, assert_snapshot,
    testing::{Bench, Outcome},
};
use tempfile::TempDir;

/// A project with one file in it.
struct Project(TempDir);

impl Project {
    const SOURCE: &str = "-n $(touch hit); 'é'.txt";

    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(Self::SOURCE), "hello\n").unwrap();
        Self(folder)
    }

    fn bench(&self, run: &[&str]) -> Bench {
        Bench::of::<Command>().folder(self.0.path()).option("run", run)
    }

    fn source(&self) -> (&'static str, Asset) {
        (Self::SOURCE, File::OnDisk(self.0.path().join(Self::SOURCE)).into())
    }

    fn step(&self, bench: Bench) -> Result<Outcome> {
        bench.step(Self::SOURCE, self.source().1)
    }
}

/// The file name and content of the main result.
fn result(outcome: Result<Outcome>) -> (String, String) {
    let assets = outcome.unwrap().assets;
    let [(_, Asset::File(File::OnDisk(path)))] = &assets[..] else { panic!("got {assets:?}") };
    (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())
}

#[test]
fn a_file_name_is_neither_flag_nor_shell_code() {
    let project = Project::new();
    let copied = result(project.step(project.bench(&["cp", "{input}", "{output}"])));
    assert_eq!(copied, ("-n $(touch hit); 'é'.out".into(), "hello\n".into()));
    let by_stem = project.bench(&["cat", "{stem}.{ext}"]).option("stdout", true);
    assert_eq!(result(project.step(by_stem)).1, "hello\n");
    assert!(!project.0.path().join("hit").exists());
}

#[test]
fn a_gather_runs_once_on_every_file() {
    let project = Project::new();
    let bench = project.bench(&["cat", "{input}"]).option("stdout", true).option("gather", true);
    let outcome =
        bench.option("output", "{stem}.all").gather(&[project.source(), project.source()]);
    assert_eq!(result(outcome), ("stage.all".into(), "hello\nhello\n".into()));
}

#[test]
fn further_files_go_beside_the_output() {
    let project = Project::new();
    let script = r#"cd "$1"; mkdir sub; echo cue > a.cue; echo deep > sub/b.txt; echo bin > "$2""#;
    let run = |main| project.step(project.bench(&["sh", "-c", script, "sh", "{output_dir}", main]));
    let outcomes = format!("{}\n{}", run("{output}").unwrap(), run("own.bin").unwrap());
    assert_snapshot!("several-outputs", outcomes);
}

#[test]
fn failures_say_what_happened() {
    let project = Project::new();
    let failure = |bench| project.step(bench).unwrap_err().to_string();
    let sh = |script| project.bench(&["sh", "-c", script, "sh", "{output}", "{output_dir}"]);
    let failures = [
        failure(sh(r"seq 100; printf 'bad \033[2J\r\n' >&2; exit 3")),
        failure(sh(r#"echo done; touch "$2/other.bin""#)),
        failure(sh(r#"ln -s elsewhere "$1""#).option("output", "link")),
        failure(sh(r#"touch "$1"; ln -s elsewhere "$2/link""#)),
        failure(project.bench(&["no-such-program"])),
        failure(project.bench(&[])),
        failure(project.bench(&["{input}"])),
        failure(project.bench(&["tool", "--{stem}"])),
        failure(project.bench(&["tool"]).option("output", "../x")),
    ];
    assert_snapshot!("failures", failures.join("\n"));
}

#[test]
fn inputs_that_match_nothing_draw_a_warning() {
    let project = Project::new();
    let bench = project.bench(&["cp", "{input}", "{output}"]).file("tools/a.py", "");
    let outcome = project.step(bench.option("inputs", ["tools/*.py", "tool/*.py", "{stem}.cfg"]));
    assert_eq!(outcome.unwrap().warnings(), [r#""tool/*.py" in `inputs` matches no file"#]);
}

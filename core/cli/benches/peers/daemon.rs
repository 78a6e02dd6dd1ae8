//! `watch`: from a save to its output, and over a long day.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::Stdio,
    sync::mpsc,
    thread::sleep,
    time::{Duration, Instant},
};

use notify::{
    EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, ModifyKind, RenameMode},
};

use crate::{
    inputs,
    measure::{compare, in_turns, peer, process, state, usage},
    projects::meshes,
    support::Sandbox,
};

/// Saves two versions of a source by turns, and sees the output come.
struct Artist {
    source: PathBuf,
    output: PathBuf,
    /// Each version of the source, with the output that it has to give.
    versions: [(Vec<u8>, Vec<u8>); 2],
    arrivals: mpsc::Receiver<Instant>,
    _watcher: RecommendedWatcher,
}

impl Artist {
    fn new(sandbox: &Sandbox, output: &str, versions: [(Vec<u8>, Vec<u8>); 2]) -> Self {
        let (output, (sender, arrivals)) = (sandbox.path(output), mpsc::channel());
        let is_complete = |kind| {
            matches!(
                kind,
                EventKind::Access(AccessKind::Close(_))
                    | EventKind::Modify(ModifyKind::Name(RenameMode::To))
            )
        };
        let handler = move |event: notify::Result<notify::Event>| {
            let _ = is_complete(event.unwrap().kind).then(|| sender.send(Instant::now()));
        };
        let kinds = EventKindMask::ACCESS_CLOSE | EventKindMask::MODIFY_NAME;
        let mut watcher =
            RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(kinds))
                .unwrap();
        watcher.watch(output.parent().unwrap(), RecursiveMode::NonRecursive).unwrap();
        Self {
            source: sandbox.path("assets/0/0.obj"),
            output,
            versions,
            arrivals,
            _watcher: watcher,
        }
    }

    /// The time from just before the source is closed until the output is complete.
    fn save(&mut self, pause: Duration) -> f64 {
        self.versions.swap(0, 1);
        let (source, expected) = &self.versions[0];
        sleep(pause);
        let mut file = fs::File::create(&self.source).unwrap();
        file.write_all(source).unwrap();
        let start = Instant::now();
        drop(file);
        let arrival =
            self.arrivals.recv_timeout(Duration::from_secs(20)).expect("the save was missed");
        assert!(fs::read(&self.output).unwrap() == *expected);
        (arrival - start).as_secs_f64() * 1e3
    }
}

/// Two meshes of 500 faces, each with what a clean build makes of it.
fn versions() -> [(Vec<u8>, Vec<u8>); 2] {
    let (sandbox, mut random) = (meshes(0), inputs::random());
    [(); 2].map(|()| {
        sandbox.write("assets/a.obj", inputs::terrain(&mut random, 16, true));
        sandbox.ok(&["build", "--force"]);
        (sandbox.read("assets/a.obj"), sandbox.read("build/a.meshbin"))
    })
}

pub fn latency() {
    let (versions, [small, large, theirs]) = (versions(), [1, 10_000, 1].map(meshes));
    let daemons = [&small, &large].map(|sandbox| sandbox.watch(&[]).0);
    theirs.write("build/0/0.obj", "");
    let copier = "while read -r file; do cp \"assets/0/$file\" \"build/0/$file\"; done";
    let mut inotifywait =
        peer(&theirs, "inotifywait", &["-m", "-e", "close_write", "--format", "%f", "assets/0"]);
    let mut inotifywait = inotifywait
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("inotifywait is installed");
    BufReader::new(inotifywait.stderr.as_mut().unwrap())
        .lines()
        .map_while(Result::ok)
        .find(|line| line.contains("established"));
    let mut shell = peer(&theirs, "sh", &["-c", copier])
        .stdin(inotifywait.stdout.take().unwrap())
        .spawn()
        .unwrap();
    process(&mut peer(&theirs, "sync", &[]));

    let [mut one, mut many] =
        [&small, &large].map(|sandbox| Artist::new(sandbox, "build/0/0.meshbin", versions.clone()));
    let mut copy =
        Artist::new(&theirs, "build/0/0.obj", versions.map(|(source, _)| (source.clone(), source)));
    let pause = Duration::from_millis(10);
    let [one, many, copy] = in_turns(
        300,
        [&mut || one.save(pause), &mut || many.save(pause), &mut || copy.save(pause)],
    );
    let _ = (inotifywait.kill(), inotifywait.wait(), shell.wait());
    compare("save to output, median", one.median(), "inotifywait with cp", copy.median(), 2.0);
    compare(
        "save to output, 99th percentile",
        one.quantile(0.99),
        "inotifywait with cp",
        copy.quantile(0.99),
        1.0,
    );
    compare("the same among 10,000 files, median", many.median(), "one file", one.median(), 0.83);

    let processes = [daemons[1].child.id(), daemons[1].worker()];
    let total = || {
        processes
            .map(usage)
            .into_iter()
            .fold((0.0, 0.0), |sum, each| (sum.0 + each.0, sum.1 + each.1))
    };
    sleep(Duration::from_secs(1));
    let (_, before) = total();
    sleep(Duration::from_secs(5));
    let (memory, after) = total();
    state(
        "at rest with 10,000 files",
        format!("{memory:.1} MB (target: under 50), {:.2} ms of CPU in 5 s", after - before),
    );
}

pub fn endurance() {
    let sandbox = meshes(1);
    let (daemon, _) = sandbox.watch(&[]);
    let (mut artist, mut saves) = (Artist::new(&sandbox, "build/0/0.meshbin", versions()), 0);
    for total in [1000, 10_000, 50_000, 100_000] {
        (saves..total).for_each(|_| _ = artist.save(Duration::ZERO));
        saves = total;
        let journal = sandbox.read(".psxmill/state/pipeline.toml/journal").len() / 1000;
        state(
            &format!("after {saves} saves"),
            format!("{:.1} MB resident, {journal} KB of journal", usage(daemon.worker()).0),
        );
    }
}

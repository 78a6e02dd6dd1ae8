//! A seeded history of edits, renames, deletions, option changes, restarts and kills, over a
//! pipeline with sidecars, gathers and a look-up. After each, the outputs equal a clean build's,
//! and no job ran whose plugins were given what they had been given before.
//!
//! A long run: `STEPS=100000 KILLS=200 SEED=1 cargo test -p psxmill-engine --test model`

mod toys;

use std::{
    cell::RefCell,
    collections::BTreeMap,
    env, fs,
    io::Read,
    num::NonZero,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    rc::Rc,
    time::{Duration, Instant},
};

use fastrand::Rng;
use psxmill_engine::{Ending, Engine, Event, Project, Purpose, Removal, Run, plugins::Supply};

type Tree = BTreeMap<String, Vec<u8>>;

const FOLDERS: [&str; 4] = ["art", "art/a", "art/b", "art/a/ui"];
const STEMS: [&str; 3] = ["x", "y", "z"];

fn main() {
    if let Some(project) = env::var_os("BUILD_UNTIL_KILLED") {
        println!();
        open(project.as_ref(), 2, drop).settle();
        return;
    }
    if env::args().any(|arg| arg == "--list") {
        return;
    }
    let number =
        |name: &str, default: u64| env::var(name).map_or(default, |text| text.parse().unwrap());
    let (steps, kills, seed) = (number("STEPS", 600), number("KILLS", 12), number("SEED", 0));
    let mut history = History::new(seed);
    let (mut compared, mut killed) = (0, 0);
    for step in 0..steps {
        let kill = killed < (step + 1) * kills / steps;
        killed += u64::from(kill && history.kill_a_build());
        compared += u64::from(history.step(step));
    }
    assert!(compared > steps / 2, "only {compared} of {steps} steps left no source failing");
    println!(
        "{steps} steps, {compared} of them compared with a clean build, and {killed} builds killed"
    );
}

struct History {
    random: Rng,
    _scratch: tempfile::TempDir,
    project: PathBuf,
    reference: PathBuf,
    engine: Option<Engine>,
    events: Rc<RefCell<Vec<Event>>>,
    /// The doll's size, the tint, the tint of the override, and whether there is a `views` stage.
    options: [u8; 4],
    /// What the clean build after the last step gave its plugins, if it says what is up to date.
    last_log: Option<toys::Log>,
    /// Whether stored assets were deleted that the running engine may not have missed yet.
    lacks_assets: bool,
    /// What was done in this step, for the message of a failure.
    story: Vec<String>,
}

impl History {
    fn new(seed: u64) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let [project, reference] = ["project", "reference"].map(|name| {
            fs::create_dir(scratch.path().join(name)).unwrap();
            dunce::canonicalize(scratch.path().join(name)).unwrap()
        });
        let (engine, events, last_log, lacks_assets, story) = Default::default();
        let history = Self {
            random: Rng::with_seed(seed),
            _scratch: scratch,
            project,
            reference,
            engine,
            events,
            options: [1; 4],
            last_log,
            lacks_assets,
            story,
        };
        history.write_pipeline();
        history
    }

    /// Makes a few changes, builds, and says whether the result could be compared.
    fn step(&mut self, step: u64) -> bool {
        self.story = vec![format!("step {step}")];
        let touched: Vec<String> =
            (0..self.random.usize(1..4)).flat_map(|_| self.change()).collect();
        let events = self.events.clone();
        let threads = self.random.usize(1..4);
        if self.lacks_assets {
            self.last_log = None;
            self.lacks_assets = self.engine.is_some();
        }
        let listener = move |event| events.borrow_mut().push(event);
        let ending = if self.engine.is_none() && self.random.u8(..4) > 0 {
            let (project, run) = setup(&self.project, threads);
            Engine::build(project, run, listener).unwrap()
        } else {
            let engine = self.engine.get_or_insert_with(|| open(&self.project, threads, listener));
            touched.iter().for_each(|path| engine.look_at(path));
            engine.settle()
        };
        let (log, events) = (toys::take_log(&self.project), self.events.take());
        let (clean_ending, clean, clean_log) = self.clean_build();
        let story = format!("{:#?}\n{events:#?}", self.story);

        let is_whole = |ending| ending == Ending::Done { failing: 0 };
        assert_eq!(
            is_whole(ending),
            is_whole(clean_ending),
            "only one of the builds failed: {story}"
        );
        let strangers = events
            .iter()
            .filter(|event| matches!(event, Event::Removed { why: Removal::Stranger, .. }));
        assert_eq!(strangers.count(), 0, "it did not know its own output: {story}");
        let last_log =
            std::mem::replace(&mut self.last_log, is_whole(ending).then(|| clean_log.clone()));
        if !is_whole(ending) {
            return false;
        }
        let built = tree(&self.project, "out");
        let differing: Vec<_> = built
            .keys()
            .chain(clean.keys())
            .filter(|path| built.get(*path) != clean.get(*path))
            .collect();
        assert!(differing.is_empty(), "{differing:?} differ from a clean build's: {story}");
        for (job, given) in last_log.iter().flat_map(|_| &log) {
            assert_eq!(Some(given), clean_log.get(job), "`{job}` ran twice or too early: {story}");
            assert_ne!(
                Some(given),
                last_log.as_ref().unwrap().get(job),
                "`{job}` ran needlessly: {story}"
            );
        }
        true
    }

    /// Makes one change, and gives the paths that a watcher would hear of.
    fn change(&mut self) -> Vec<String> {
        let sources = tree(&self.project, "art");
        let is_broken = |bytes: &Vec<u8>| bytes.starts_with(b"broken");
        let broken =
            sources.iter().find(|(_, bytes)| is_broken(bytes)).map(|(path, _)| path.clone());
        let existing = self.random.choice(sources.keys()).cloned();
        let (action, touched) = match (self.random.u8(..100), existing) {
            (..50, _) if broken.is_some() => ("mend", self.save(broken.unwrap())),
            (..55, _) | (_, None) => {
                let extension = self.random.choice(["doll", "doll", "pic", "pic", "inc"]).unwrap();
                let path = format!("{}/{}.{extension}", self.folder(), self.stem());
                ("save", self.save(path))
            }
            (55..60, Some(path)) => ("save unchanged", self.put(path.clone(), &sources[&path])),
            (60..62, Some(path)) => ("break", self.put(path, b"broken")),
            (62..72, Some(path)) => ("delete", self.delete(path)),
            (72..79, Some(path)) => {
                let new = format!(
                    "{}/{}.{}",
                    self.folder(),
                    self.stem(),
                    path.rsplit('.').next().unwrap()
                );
                ("rename", [self.delete(path.clone()), self.put(new, &sources[&path])].concat())
            }
            (79..82, _) => {
                let (old, new) =
                    if self.random.bool() { ("art/a", "art/b") } else { ("art/b", "art/a") };
                self.delete(new.into());
                let _ = fs::rename(self.project.join(old), self.project.join(new));
                ("move a folder", vec![old.into(), new.into()])
            }
            (82..85, _) => {
                let note = format!("notes/{}", self.stem());
                ("note", if self.random.bool() { self.put(note, b"") } else { self.delete(note) })
            }
            (85..91, _) => {
                let had_views = self.options[3] > 0;
                self.options[self.random.usize(..4)] = self.random.u8(..3);
                if let (Some(log), false, 1..) = (&mut self.last_log, had_views, self.options[3]) {
                    // Nothing took the models so far, so they may not have been stored.
                    log.retain(|job, _| !job.starts_with("link"));
                }
                self.write_pipeline();
                self.engine = None;
                ("change an option", Vec::new())
            }
            (91..96, _) => {
                self.engine = None;
                ("restart", Vec::new())
            }
            (96..99, _) => {
                self.last_log = None;
                let output = self
                    .random
                    .choice(tree(&self.project, "out").into_keys())
                    .unwrap_or("out".into());
                (
                    "tamper",
                    if output == "out" || self.random.bool() {
                        self.delete(output)
                    } else {
                        self.put(output, b"edited")
                    },
                )
            }
            _ => {
                (self.last_log, self.lacks_assets) = (None, true);
                (
                    "lose the stored assets",
                    self.delete(".psxmill/state/pipeline.toml/assets".into()),
                )
            }
        };
        self.story.push(format!("{action} {touched:?}"));
        touched
    }

    /// Changes much, and kills the build of that at some moment. Says whether it was still at work.
    fn kill_a_build(&mut self) -> bool {
        (self.engine, self.last_log) = (None, None);
        let before = tree(&self.project, "out");
        self.options[..2].iter_mut().for_each(|option| *option += 3);
        self.write_pipeline();
        let (ending, after, _) = self.clean_build();
        let mut child = Command::new(env::current_exe().unwrap());
        let mut child =
            child.env("BUILD_UNTIL_KILLED", &self.project).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let deadline = Instant::now() + Duration::from_micros(self.random.u64(500..6000));
        std::thread::sleep(deadline - Instant::now());
        child.kill().unwrap();
        let was_at_work = !child.wait().unwrap().success();
        for (path, bytes) in
            tree(&self.project, "out").iter().filter(|_| ending == Ending::Done { failing: 0 })
        {
            assert!(
                [&before, &after].iter().any(|tree| tree.get(path) == Some(bytes)),
                "{path} is neither old nor new"
            );
        }
        self.options[..2].iter_mut().for_each(|option| *option -= 3);
        self.write_pipeline();
        was_at_work
    }

    fn clean_build(&self) -> (Ending, Tree, toys::Log) {
        fs::remove_dir_all(&self.reference).unwrap();
        for folder in ["art", "notes", "pipeline.toml"] {
            tree(&self.project, folder)
                .iter()
                .for_each(|(path, bytes)| write(&self.reference.join(path), bytes));
        }
        let ending = open(&self.reference, 1, drop).settle();
        (ending, tree(&self.reference, "out"), toys::take_log(&self.reference))
    }

    fn write_pipeline(&self) {
        let [size, green, special, views] = self.options;
        let views = if views > 0 {
            "[stage.views]\nfrom = 'models'\nsteps = 'view'\nto = 'out/{dir}/{stem}.shot'"
        } else {
            ""
        };
        let text = format!(
            "[stage.models]\nfiles = 'art/**/*.doll'\ntextures = 'textures'\nto = 'out/{{dir}}/{{stem}}.doll'\ndoll.size = {size}\n\
             [stage.textures]\nfiles = 'art/**/ui/*.pic'\nsteps = ['tint', 'shelf']\nto = 'out/{{dir}}/{{stem}}.pic'\ntint.green = {green}\n\
             [[stage.textures.override]]\nfiles = 'art/b/*'\ntint.green = {special}\n\
             [stage.disc]\nfrom = ['models', 'textures']\nsteps = 'list'\nto = 'out/disc.bin'\n{views}"
        );
        write(&self.project.join("pipeline.toml"), text.as_bytes());
    }

    fn save(&mut self, path: String) -> Vec<String> {
        let text = match path.rsplit('.').next() {
            Some("doll") => (0..self.random.usize(1..5)).map(|_| self.line() + "\n").collect(),
            _ => format!("{} {}", self.random.u8(1..3), self.random.u8(..3)),
        };
        self.put(path, text.as_bytes())
    }

    fn line(&mut self) -> String {
        let place = self.random.choice(["", "", "ui/", "../", "../a/UI/"]).unwrap();
        match self.random.u8(..8) {
            0 => format!("# {}", self.random.u8(..)),
            1 => format!("at {}", self.random.u8(..2)),
            2 => format!("embed {}", self.random.u8(1..3)),
            3 | 4 => format!("include {place}{}.INC", self.stem()),
            _ => format!("texture {place}{}.pic", self.stem()),
        }
    }

    fn folder(&mut self) -> &'static str {
        self.random.choice(FOLDERS).unwrap()
    }

    fn stem(&mut self) -> &'static str {
        self.random.choice(STEMS).unwrap()
    }

    fn put(&self, path: String, bytes: &[u8]) -> Vec<String> {
        // A watcher hears only of the topmost folder that is new.
        let new = psxmill_engine::path::ancestors(&path)
            .filter(|path| !self.project.join(path).exists())
            .last();
        let heard = new.unwrap_or(&path).to_owned();
        write(&self.project.join(&path), bytes);
        vec![heard]
    }

    fn delete(&self, path: String) -> Vec<String> {
        let _ = fs::remove_file(self.project.join(&path))
            .or_else(|_| fs::remove_dir_all(self.project.join(&path)));
        vec![path]
    }
}

fn open(project: &Path, threads: usize, listener: impl FnMut(Event) + 'static) -> Engine {
    let (project, run) = setup(project, threads);
    Engine::open(project, run, listener).unwrap()
}

fn setup(project: &Path, threads: usize) -> (Project, Run) {
    let supply = Supply { built_in: toys::ALL, ..Supply::default() };
    let project = Project::open(&project.join("pipeline.toml"), &supply, Purpose::Once).unwrap();
    (project, Run { threads: NonZero::new(threads), ..Run::default() })
}

/// The file at `path`, or all files below it.
fn tree(root: &Path, path: &str) -> Tree {
    match fs::read_dir(root.join(path)) {
        Ok(entries) => entries
            .flatten()
            .flat_map(|entry| tree(root, &format!("{path}/{}", entry.file_name().display())))
            .collect(),
        Err(_) => {
            fs::read(root.join(path)).map(|bytes| (path.to_owned(), bytes)).into_iter().collect()
        }
    }
}

fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

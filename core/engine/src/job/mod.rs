//! One job, on one of the pool's threads: checking whether it has to run, and running it.
//!
//! A job changes nothing but the blob store and the staging folder. The scheduler commits its outputs.

mod call;
mod check;
mod flow;
mod inspect;
mod recipe;
mod references;
mod sidecars;
mod stage;
mod textures;

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use foldhash::HashMap;
use parking_lot::Mutex;
use psxmill_sdk::{Layout, Level};
use tempfile::TempDir;

pub use self::{
    check::{Verdict, check, is_untouched},
    inspect::inspect,
    stage::{Staged, StagedContent},
};
use crate::{
    Project,
    config::{Node, NodeId, Stage},
    hash::{self, Hash},
    state::{Blobs, Fact, Flight, Item, JobName, Key, Reason, Record, Report, Trace},
};

/// What the pool's threads share.
pub struct Workshop {
    pub project: Project,
    pub blobs: Blobs,
    pub session: u64,
    pub flight: Option<Flight>,
    pub benches: Vec<Bench>,
    pub images: sidecars::ImageCache,
    pub is_stopping: Arc<AtomicBool>,
}

/// The task that a thread is running, and since when.
type Bench = Mutex<Option<(Arc<Task>, Instant)>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JobId {
    pub node: NodeId,
    /// Empty for a gather.
    pub key: Key,
}

/// A job with all that it needs from the scheduler.
pub struct Task {
    pub id: JobId,
    /// A gather's inputs; or one item, or in order of preference those that may stand in for a texture.
    pub inputs: Vec<(Key, Arc<Item>)>,
    /// The textures that its inputs need, by stage and key.
    pub textures: HashMap<(String, Key), Finished>,
    pub previous: Option<Arc<Record>>,
    /// For a texture, the last run that wrote it out. What that wrote cannot be its source.
    pub written: Option<Arc<Record>>,
    pub forced: Option<Reason>,
    /// Whether to read files whose stamps say that they are unchanged.
    pub doubts_stamps: bool,
    /// Whether it runs alone, under suspicion of a crash.
    pub alone: bool,
    pub cancelled: AtomicBool,
    /// What it has asked for so far, and the plugins that it is inside of.
    pub progress: Mutex<(Trace, Vec<String>)>,
}

/// How a texture came out of its stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finished {
    Ready { hash: Hash, layout: Layout },
    Missing,
    Failed,
}

/// What a run left.
pub enum Outcome {
    /// It ended, well or not.
    Ran(Box<Work>),
    /// It was cancelled, and is to be run again.
    Cancelled,
    /// Its source was not there.
    SourceGone,
}

pub struct Work {
    pub record: Record,
    /// Whether it ran to its end, so that `staged` is to be committed and become the record's outputs.
    pub is_whole: bool,
    pub staged: Vec<Staged>,
    pub notes: Vec<Report>,
    pub took: Duration,
    /// Whether an asset that it needed had gone from the blob store.
    pub found_state_lost: bool,
}

/// A job in progress.
struct Run<'a> {
    shop: &'a Workshop,
    task: &'a Task,
    stage: &'a Stage,
    node: &'a Node,
    reason: Reason,
    deadline: Instant,
    /// What its reports are about.
    subject: String,
    /// The files being decoded, outermost first.
    reading: Vec<String>,
    staged: Vec<Staged>,
    /// Where each is in `staged`, by folded path.
    staged_at: HashMap<String, usize>,
    reports: Vec<Report>,
    scratch: Vec<TempDir>,
    found_state_lost: bool,
}

/// Runs a job, for this reason.
pub fn run(shop: &Workshop, task: &Arc<Task>, reason: Reason) -> Outcome {
    if task.is_cancelled(shop) {
        return Outcome::Cancelled;
    }
    let (start, thread) = (Instant::now(), rayon::current_thread_index().unwrap_or(0));
    tracing::debug!(job = ?task.id.name(&shop.project), %reason, "running");
    let sit = |seated: bool| {
        if let Some(flight) = &shop.flight {
            flight.seat(thread, if seated { shop.seat_number(&task.id) } else { 0 });
        }
        *shop.benches[thread].lock() = seated.then(|| (task.clone(), start));
    };
    sit(true);
    let mut run = Run::new(shop, task, reason);
    let products = run.flow();
    sit(false);
    shop.flight.iter().filter(|_| task.alone).for_each(|flight| flight.last_words(None));

    let mut record = task.record(shop, run.reason.clone());
    let (notes, reports) =
        std::mem::take(&mut run.reports).into_iter().partition(|r| r.level == Level::Note);
    record.reports = reports;
    let is_whole = products.is_ok();
    match products {
        Ok(Some(products)) => {
            record.products = products;
            let failed_an_input = record.errors().next().is_some();
            record.failed_in = failed_an_input.then_some(shop.session);
        }
        Ok(None) => return Outcome::SourceGone,
        Err(_) if task.is_cancelled(shop) => return Outcome::Cancelled,
        Err(error) => {
            let timed_out = Instant::now() > run.deadline;
            let message = match error.to_string().split_once(": ") {
                Some((plugin, _)) if timed_out => overtime(plugin, run.stage),
                _ => error.to_string(),
            };
            record.fail(&run.subject, message, shop.session, task.previous.as_deref());
            record.products.retain(|(_, item)| item.blobs().all(|blob| shop.blobs.has(blob)));
            run.staged.clear();
        }
    }
    let Run { staged, found_state_lost, .. } = run;
    Outcome::Ran(Box::new(Work {
        record,
        is_whole,
        staged,
        notes,
        took: start.elapsed(),
        found_state_lost,
    }))
}

fn overtime(plugin: &str, stage: &Stage) -> String {
    format!(
        "{plugin}: it took longer than the stage's `timeout` of {} s",
        stage.timeout.as_secs_f64()
    )
}

impl Workshop {
    pub fn new(
        project: Project,
        threads: usize,
        session: u64,
        is_stopping: Arc<AtomicBool>,
    ) -> Self {
        let home = project.file.as_ref().map(|file| &file.home);
        Self {
            blobs: home.map_or(Blobs::Memory(Mutex::default()), |home| Blobs::Folder(home.blobs())),
            flight: home.map(Flight::open),
            benches: (0..threads).map(|_| Mutex::default()).collect(),
            images: Default::default(),
            is_stopping,
            session,
            project,
        }
    }

    /// What stands for a job in the flight recorder.
    pub fn seat_number(&self, id: &JobId) -> Hash {
        hash::of_value(&id.name(&self.project))
    }

    /// A conversion has none.
    pub fn staging(&self) -> Option<PathBuf> {
        self.project.file.as_ref().map(|file| file.home.staging())
    }
}

impl JobId {
    pub fn name(&self, project: &Project) -> JobName {
        let node = &project.pipeline.nodes[self.node];
        let stage = project.pipeline.stages[node.stage].name.clone();
        JobName { stage, number: node.number, key: self.key.clone() }
    }
}

impl Task {
    pub fn new(id: JobId, inputs: Vec<(Key, Arc<Item>)>) -> Self {
        let (textures, previous, forced, cancelled, progress) = Default::default();
        Self {
            id,
            inputs,
            textures,
            previous,
            written: None,
            forced,
            doubts_stamps: false,
            alone: false,
            cancelled,
            progress,
        }
    }

    /// Whether the user named its main outputs, which is not so for the textures that `convert` adds.
    pub fn is_asked_for(&self, stage: &Stage) -> bool {
        !stage.is_recipe() || self.inputs.iter().any(|(_, item)| item.is_input)
    }

    fn is_cancelled(&self, shop: &Workshop) -> bool {
        self.cancelled.load(Ordering::Relaxed) || shop.is_stopping.load(Ordering::Relaxed)
    }

    /// What the job's messages are about: its source, or else its stage.
    pub fn subject(&self, project: &Project) -> String {
        let gathers = project.pipeline.nodes[self.id.node].gathers;
        match self.inputs.first().map(|(_, item)| &item.name.source) {
            Some(source) if !gathers && !source.is_empty() => source.clone(),
            _ if project.file.is_none() => "convert".into(),
            _ => format!("[stage.{}]", project.pipeline.stage_of(self.id.node).name),
        }
    }

    /// The record of a job that hangs in a plugin.
    pub fn record_of_hang(&self, shop: &Workshop) -> Record {
        let stage = shop.project.pipeline.stage_of(self.id.node);
        self.record_of_fault(shop, |plugin| overtime(plugin, stage))
    }

    fn record_of_fault(&self, shop: &Workshop, message: impl Fn(&str) -> String) -> Record {
        let plugin = self.progress.lock().1.last().cloned().unwrap_or_else(|| "psxmill".into());
        let mut record = self.record(shop, Reason::Retry);
        record.fail(
            &self.subject(&shop.project),
            message(&plugin),
            shop.session,
            self.previous.as_deref(),
        );
        record
    }

    /// A record of what the job has read so far.
    fn record(&self, shop: &Workshop, reason: Reason) -> Record {
        let mut trace = self.progress.lock().0.clone();
        check::tidy(&mut trace.facts);
        // A conversion is never checked again, so its plugins need not be hashed.
        let is_kept = shop.project.file.is_some();
        let recipe = if is_kept { check::recipe(&shop.project, self, &trace) } else { 0 };
        let pipeline = &shop.project.pipeline;
        let has_products = flow::passes_on(pipeline, &pipeline.nodes[self.id.node]);
        Record {
            inputs: check::inputs(&shop.project, self),
            recipe,
            trace,
            has_products,
            reason,
            ..Record::default()
        }
    }
}

impl Finished {
    /// What a job that asked for its pixels, or only for its layout, depends on.
    pub fn hash(&self, pixels: bool) -> Hash {
        match self {
            Self::Ready { hash, .. } if pixels => *hash,
            Self::Ready { layout, .. } => hash::of_value(layout),
            Self::Missing => 0,
            Self::Failed => 1,
        }
    }
}

impl<'a> Run<'a> {
    fn new(shop: &'a Workshop, task: &'a Task, reason: Reason) -> Self {
        let pipeline = &shop.project.pipeline;
        let (node, stage) = (&pipeline.nodes[task.id.node], pipeline.stage_of(task.id.node));
        let (reading, staged, staged_at, reports, scratch) = Default::default();
        let (deadline, subject) = (Instant::now() + stage.timeout, task.subject(&shop.project));
        Self {
            shop,
            task,
            stage,
            node,
            reason,
            deadline,
            subject,
            reading,
            staged,
            staged_at,
            reports,
            scratch,
            found_state_lost: false,
        }
    }

    /// Adds to what the job has asked for.
    fn trace(&self, add: impl FnOnce(&mut Trace, &mut Vec<String>)) {
        let (trace, plugins) = &mut *self.task.progress.lock();
        add(trace, plugins);
    }

    fn fact(&self, fact: Fact) {
        self.trace(|trace, _| trace.facts.push(fact));
        self.leave_last_words();
    }

    /// A job that runs alone keeps the record of its crash ready, before every call that could end so.
    fn leave_last_words(&self) {
        if let Some(flight) = self.shop.flight.as_ref().filter(|_| self.task.alone) {
            let record = self
                .task
                .record_of_fault(self.shop, |plugin| format!("{plugin}: the plugin crashed"));
            flight.last_words(Some((&self.task.id.name(&self.shop.project), &record)));
        }
    }

    fn report(&mut self, level: Level, path: &str, message: String) {
        let report = Report { level, path: path.into(), message };
        // Several writers often have the same thing to say, one after the other.
        if !self.reports.iter().rev().take(16).any(|said| *said == report) {
            self.reports.push(report);
        }
    }

    fn warn(&mut self, message: String) {
        self.report(Level::Warning, &self.subject.clone(), message);
    }
}

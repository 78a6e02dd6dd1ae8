//! The scheduler. One thread owns all the state and makes every decision; the pool only runs jobs.

mod aliases;
mod board;
mod commit;
mod dispatch;
mod halt;
mod index;
mod ledger;
mod orphans;
mod reads;
mod reconcile;
mod routes;
mod run;
mod seal;
mod serve;

use std::{collections::BTreeSet, fs, num::NonZero, sync::Arc, time::Instant};

use crossbeam_channel::{Receiver, Sender};
use foldhash::{HashMap, HashSet};

pub(crate) use self::orphans::prune;
pub use self::run::{Ending, Run, Stopper};
use self::{
    aliases::Aliases,
    board::Board,
    dispatch::{Return, Ticket},
    halt::GRACE,
    ledger::Ledger,
};
use crate::{
    Event, Fault, Project,
    job::{JobId, Work, Workshop},
    state::{self, Journal, Lock, Mailbox, Report, Turn},
    watch::{Hints, Watcher},
};

pub(crate) enum Message {
    Returned(Vec<(Ticket, Return)>),
    Disk(notify::Result<notify::Event>),
    Stop,
}

/// A project being built.
pub struct Engine {
    shop: Arc<Workshop>,
    run: Run,
    pool: rayon::ThreadPool,
    inbox: Receiver<Message>,
    outbox: Sender<Message>,
    listener: Box<dyn FnMut(Event)>,
    lock: Option<Lock>,
    mailbox: Option<Mailbox>,
    watcher: Option<Watcher>,
    hints: Hints,

    board: Board,
    ledger: Ledger,
    aliases: Aliases,
    /// The files that the stages' globs match.
    sources: BTreeSet<String>,
    /// What has been warned of because it could not be found, looked at, taken or removed.
    troubles: HashSet<String>,
    /// Files that would be sources but for being named like outputs, which they may prove to be.
    lookalikes: Vec<String>,
    /// The number of the last change on disk, and that of each path's last, while jobs are busy.
    changes: (u64, HashMap<String, u64>),
    /// The jobs that read what others have written since, and how often there have been such since
    /// the user last changed anything.
    stirred: BTreeSet<JobId>,
    rounds: usize,
    /// During a forced build, the jobs that have had their turn.
    forced: Option<HashSet<JobId>>,

    running: usize,
    /// Jobs that wait to run alone, and whether one does.
    singles: Vec<Ticket>,
    is_running_alone: bool,
    /// Jobs whose outputs, or whose missing source, are decided on once nothing else runs.
    held: Vec<(Ticket, Option<Box<Work>>)>,
    /// Jobs that read a file while it was being saved, each with that file.
    deferred: Vec<(Ticket, String)>,
    /// Every job that was deferred since the engine was last idle.
    were_deferred: HashSet<JobId>,
    /// What jobs had to say that are being checked again first.
    untold: HashMap<JobId, Vec<Report>>,
    /// The jobs run, and the jobs settled, since the engine was last idle.
    ran: usize,
    done: usize,
    /// Whether anything was told since then.
    has_told: bool,
    is_starting: bool,
}

impl Engine {
    /// Brings the outputs up to date once. If a `watch` is running, that does the work.
    pub fn build(
        project: Project,
        run: Run,
        mut listener: impl FnMut(Event) + 'static,
    ) -> Result<Ending, Fault> {
        let turn = project
            .file
            .as_ref()
            .map(|file| Lock::take_or_ask(&file.home, run.force, || run.stopper.is_set()));
        let lock = match turn.transpose().map_err(state_fault)? {
            None => None,
            Some(Turn::Ours(lock)) => Some(lock),
            Some(Turn::Stopped) => return Ok(Ending::Stopped),
            Some(Turn::Served(events)) => {
                let failing = events.iter().find_map(|event| {
                    if let Event::Idle { failing, .. } = event { Some(*failing) } else { None }
                });
                events.into_iter().for_each(&mut listener);
                return Ok(Ending::Done { failing: failing.unwrap_or(0) });
            }
        };
        let pool = pool(&project, run.threads)?;
        let has_news = run.force || run.restart.is_restart || !project.catalog.rejected.is_empty();
        if lock.is_some() && !has_news && pool.install(|| seal::holds(&project)) {
            listener(Event::Idle { ran: 0, failing: 0 });
            return Ok(Ending::Done { failing: 0 });
        }
        let mut engine = Self::new(project, run, pool, lock, Box::new(listener));
        let ending = engine.settle();
        if matches!(ending, Ending::Done { .. }) {
            engine.seal();
        }
        // The process is about to end, and freeing every record would only delay that.
        engine.abandon();
        Ok(ending)
    }

    /// An engine that is told of changes through [`look_at`](Self::look_at), and works during
    /// [`settle`](Self::settle).
    pub fn open(
        project: Project,
        run: Run,
        listener: impl FnMut(Event) + 'static,
    ) -> Result<Self, Fault> {
        let lock = project
            .file
            .as_ref()
            .map(|file| Lock::try_take(&file.home))
            .transpose()
            .map_err(state_fault)?;
        let lock = lock
            .map(|lock| lock.ok_or(Fault("another psxmill is at work here".into())))
            .transpose()?;
        let pool = pool(&project, run.threads)?;
        Ok(Self::new(project, run, pool, lock, Box::new(listener)))
    }

    fn new(
        project: Project,
        mut run: Run,
        pool: rayon::ThreadPool,
        lock: Option<Lock>,
        listener: Box<dyn FnMut(Event)>,
    ) -> Self {
        let (mut ledger, mut records): (Ledger, _) = Default::default();
        if let Some(file) = &project.file {
            let _ = fs::remove_dir_all(file.home.staging());
            let (journal, stored) = Journal::open(file.home.journal());
            let kept = stored.newly_kept(&project.pipeline);
            (ledger, records) = Ledger::open(journal, stored);
            kept.into_iter().for_each(|owned| ledger.own(owned));
        }
        let mut aliases = Aliases::default();
        ledger.all_owned().for_each(|owned| aliases.add(&project.disk, &owned.path));
        let mut said = Vec::new();
        if let Some((name, record)) = run.restart.culprit.take() {
            let record = Arc::new(record);
            let old = records.insert(name.clone(), record.clone());
            ledger.replace(name, old.as_deref(), Some(&record));
            ledger.flush();
            said.extend(record.errors().cloned().map(Event::from));
        }
        for (library, why) in &project.catalog.rejected {
            said.push(Event::warning(project.disk.path_of(library), format!("not loaded: {why}")));
        }
        let shop = Arc::new(Workshop::new(
            project,
            pool.current_num_threads(),
            run.restart.session,
            run.stopper.flag.clone(),
        ));
        let mut engine = Self {
            board: Board::new(shop.clone(), records),
            forced: (run.force && !run.restart.is_restart).then(HashSet::default),
            inbox: run.stopper.inbox.clone(),
            outbox: run.stopper.outbox.clone(),
            mailbox: None,
            watcher: None,
            hints: Hints::default(),
            sources: BTreeSet::new(),
            troubles: HashSet::default(),
            lookalikes: Vec::new(),
            changes: Default::default(),
            stirred: BTreeSet::new(),
            rounds: 0,
            running: 0,
            singles: Vec::new(),
            is_running_alone: false,
            held: Vec::new(),
            deferred: Vec::new(),
            were_deferred: HashSet::default(),
            untold: HashMap::default(),
            ran: 0,
            done: 0,
            has_told: false,
            is_starting: true,
            shop,
            run,
            pool,
            listener,
            lock,
            ledger,
            aliases,
        };
        said.into_iter().for_each(|event| engine.tell(event));
        engine
    }

    /// Works until the outputs are as current as all that it has looked at.
    pub fn settle(&mut self) -> Ending {
        self.start();
        loop {
            self.dispatch();
            if self.running > 0 {
                if let Err(ending) = self.receive(None, |_, _| {}) {
                    return ending;
                }
            } else if !self.decide_held() && self.finish_wave() {
                self.rest(true);
                return Ending::Done { failing: self.board.failing.len() };
            }
        }
    }

    /// Waits for messages, at most until `wake`, and handles all that have come.
    fn receive(
        &mut self,
        wake: Option<Instant>,
        mut on_disk: impl FnMut(&mut Self, notify::Result<notify::Event>),
    ) -> Result<(), Ending> {
        // This does nothing unless this thread is the pool.
        while self.pool.yield_now() == Some(rayon::Yield::Executed) {}
        let next_check = (self.running > 0).then(|| Instant::now() + GRACE / 10);
        let first = match wake.into_iter().chain(next_check).min() {
            Some(deadline) => self.inbox.recv_deadline(deadline).ok(),
            None => self.inbox.recv().ok(),
        };
        // Bounded, so that a flood of events cannot keep jobs from being started.
        let messages: Vec<Message> =
            first.into_iter().chain(self.inbox.try_iter().take(4096)).collect();
        for message in messages {
            match message {
                Message::Returned(all) => {
                    all.into_iter().for_each(|(ticket, returned)| self.take_in(ticket, returned))
                }
                Message::Disk(event) => on_disk(self, event),
                Message::Stop => {}
            }
        }

        self.ledger.flush();
        if self.run.stopper.is_set() {
            return Err(self.wind_down(Ending::Stopped));
        }
        if self.running > 0 {
            self.tell(Event::Progress { done: self.done, total: self.done + self.board.busy() });
            if self.blame_hang() {
                return Err(self.wind_down(Ending::Restart));
            }
        }
        Ok(())
    }

    /// With every job settled, removes what none of them makes. Says whether they are still settled.
    fn finish_wave(&mut self) -> bool {
        if std::mem::take(&mut self.is_starting) {
            for (name, record) in std::mem::take(&mut self.board.dormant) {
                self.ledger.replace(name, Some(&record), None);
            }
            let unclaimed = self
                .ledger
                .all_owned()
                .filter(|owned| self.board.writers.at(&owned.path).next().is_none());
            let unclaimed: Vec<String> = unclaimed.map(|owned| owned.path.clone()).collect();
            self.ledger.maybe_orphans.extend(unclaimed);
        }
        self.remove_orphans();
        self.warn_of_lookalikes();
        self.wake_stirred();
        self.board.busy() == 0
    }

    /// Tidies the state, and may tell that the engine is idle.
    fn rest(&mut self, tell: bool) {
        self.save(false);
        self.shop.images.rest();
        (self.changes.1, self.rounds, self.forced, self.done) = Default::default();
        let (ran, failing) = (std::mem::take(&mut self.ran), self.board.failing.len());
        if tell {
            self.tell(Event::Idle { ran, failing });
        }
        self.has_told = false;
        self.were_deferred.clear();
    }

    fn save(&mut self, whole: bool) {
        let (board, project) = (&self.board, &self.shop.project);
        let records = || {
            let active =
                board.jobs().filter_map(|(id, job)| Some((id.name(project), job.record.clone()?)));
            active.chain(board.dormant.clone())
        };
        if let Err(error) = self.ledger.tidy(&self.shop.blobs, whole, records) {
            self.tell(Event::warning(
                state::FOLDER,
                format!("the state cannot be saved, so work will be repeated: {error}"),
            ));
        }
    }

    fn abandon(mut self) {
        self.lock = None;
        self.listener = Box::new(drop);
        if self.sources.len() > 1000 {
            std::mem::forget(self);
        }
    }

    fn tell(&mut self, event: Event) {
        self.mailbox.iter_mut().for_each(|mailbox| mailbox.overhear(&event));
        self.has_told |= !matches!(event, Event::Progress { .. });
        (self.listener)(event);
    }
}

fn pool(project: &Project, threads: Option<NonZero<usize>>) -> Result<rayon::ThreadPool, Fault> {
    let pool =
        rayon::ThreadPoolBuilder::new().thread_name(|i| format!("job-{i}")).stack_size(16 << 20);
    // Starting threads takes as long as converting one small file. Windows gives the main thread
    // too little stack to do without them.
    let is_one_file = matches!(&project.pipeline.stages[..], [only] if only.inputs.len() == 1 && only.files.is_empty());
    let pool = if is_one_file && cfg!(unix) && rayon::current_thread_index().is_none() {
        pool.num_threads(1).use_current_thread()
    } else {
        pool.num_threads(threads.map_or(0, NonZero::get))
    };
    pool.build().map_err(|error| Fault(format!("the threads cannot be started: {error}")))
}

fn state_fault(error: std::io::Error) -> Fault {
    Fault(format!("{} cannot be written: {error}", state::FOLDER))
}

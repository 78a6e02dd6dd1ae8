//! `watch`: the loop that turns events into looks at the disk, and answers `build`.

use std::{
    fs,
    time::{Duration, Instant},
};

use psxmill_sdk::Level;

use super::{Ending, Engine, Message, Run, pool, state_fault};
use crate::{
    Event, Fault, Project, path,
    state::{self, Home, Lock, Mailbox, Reason, Turn},
    watch::Watcher,
};

/// The least time between two looks at everything, when polling and when events come.
const POLL: Duration = Duration::from_millis(250);
const SAFETY_SCAN: Duration = Duration::from_secs(300);

/// What the loop keeps between turns.
struct Vigil {
    home: Home,
    next_scan: Instant,
    /// Whether the user did something since the engine was last idle, and so is owed word of the next.
    owes_idle: bool,
}

impl Engine {
    /// Builds, and then keeps the outputs current. With `poll`, it does not rely on events.
    pub fn watch(
        project: Project,
        run: Run,
        poll: bool,
        listener: impl FnMut(Event) + 'static,
    ) -> Result<Ending, Fault> {
        let Some(file) = &project.file else { return Self::build(project, run, listener) };
        let home = file.home.clone();
        let lock = match Lock::take_or_ask(&home, false, || run.stopper.is_set())
            .map_err(state_fault)?
        {
            Turn::Ours(lock) => lock,
            Turn::Stopped => return Ok(Ending::Stopped),
            Turn::Served(_) => {
                return Err(Fault(format!("another psxmill is already watching {}", file.path)));
            }
        };
        let _ = fs::write(home.last_good_pipeline(), &file.in_force);
        let pool = pool(&project, run.threads)?;
        let mut engine = Self::new(project, run, pool, Some(lock), Box::new(listener));
        engine.mailbox = Some(Mailbox::of(&home));
        if !poll {
            engine.listen();
        }
        let began = Instant::now();
        engine.start();
        let mut vigil = Vigil { home, next_scan: engine.next_scan(began), owes_idle: true };
        let mut turn = engine.look_around(&mut vigil);
        while turn.is_ok() {
            turn = engine.turn(&mut vigil);
        }
        Ok(turn.err().unwrap_or(Ending::Stopped))
    }

    fn turn(&mut self, vigil: &mut Vigil) -> Result<(), Ending> {
        self.dispatch();
        // A file that is half way through being saved is not missing, and its outputs no orphans.
        while self.running == 0
            && self.deferred.is_empty()
            && !self.hints.is_unsettled()
            && !self.is_at_rest(vigil)
        {
            if !self.decide_held() && self.finish_wave() {
                self.come_to_rest(vigil);
            }
            self.dispatch();
        }
        // A slow job does not put off the next look, but a queue of them does.
        let scan = (self.running <= self.pool.current_num_threads()).then_some(vigil.next_scan);
        let mut is_blind = false;
        self.receive(self.hints.next_due().into_iter().chain(scan).min(), |engine, event| {
            is_blind |= !engine.hear(event);
        })?;
        if let Some(why) = self.watcher.as_mut().and_then(Watcher::take_failure) {
            self.fall_back_on_polling(why);
            is_blind = true;
        } else if is_blind && self.watcher.is_some() {
            // Folders that were made while events were lost have no watch.
            self.listen();
        }
        if is_blind || scan.is_some_and(|due| due <= Instant::now()) {
            let began = Instant::now();
            self.look_around(vigil)?;
            self.look_everywhere();
            vigil.next_scan = self.next_scan(began);
        }
        for path in self.hints.take_due() {
            if self.concerns_setup(&path) {
                self.look_around(vigil)?;
            }
            if path::below(&path, state::FOLDER).is_none() {
                self.look_at(&path);
                vigil.owes_idle |= self.board.busy() > 0;
            }
        }
        self.resume_deferred();
        Ok(())
    }

    /// When to look at everything again: seldom enough that a large project costs little.
    fn next_scan(&self, last_began: Instant) -> Instant {
        let (least, factor) = if self.watcher.is_some() { (SAFETY_SCAN, 5000) } else { (POLL, 15) };
        Instant::now() + least.max(last_began.elapsed() * factor)
    }

    fn is_at_rest(&self, vigil: &Vigil) -> bool {
        let is_serving = self.mailbox.as_ref().is_some_and(Mailbox::is_serving);
        self.board.busy() == 0
            && self.done == 0
            && self.ledger.maybe_orphans.is_empty()
            && self.lookalikes.is_empty()
            && !vigil.owes_idle
            && !is_serving
    }

    fn come_to_rest(&mut self, vigil: &mut Vigil) {
        let idle = Event::Idle { ran: self.ran, failing: self.board.failing.len() };
        let has_news = std::mem::take(&mut vigil.owes_idle) || self.ran > 0 || self.has_told;
        self.rest(has_news);
        if let Some(mut mailbox) = self.mailbox.take() {
            if mailbox.is_serving() {
                mailbox.answer(self.failures().chain([idle]));
            }
            self.mailbox = Some(mailbox);
        }
    }

    /// Takes in an event, and says whether events are still complete.
    fn hear(&mut self, event: notify::Result<notify::Event>) -> bool {
        let shop = self.shop.clone();
        let Some(watcher) = &mut self.watcher else { return true };
        let Some(changes) = watcher.interpret(&shop.project.disk, event) else { return false };
        for (path, urgency) in changes {
            tracing::debug!(path, ?urgency, "event");
            if path::below(&path, state::FOLDER).is_some() {
                // Its own writing there is no news; a request is, and so is the loss of it all.
                if self.concerns_setup(&path) {
                    self.hints.add(path, urgency);
                }
            } else if !self.is_intact(&path) {
                if self.cares_about(&path) || self.concerns_setup(&path) {
                    self.hints.add(path, urgency);
                } else {
                    self.note(&path);
                }
            }
        }
        true
    }

    /// Whether `path` has to do with the pipeline file, a plugin, a request or the state.
    fn concerns_setup(&self, path: &str) -> bool {
        let project = &self.shop.project;
        let on_disk = project.disk.os(path);
        let is_mail = |mailbox: &Mailbox| {
            mailbox.folder.starts_with(&on_disk) || on_disk.parent() == Some(&mailbox.folder)
        };
        project.file.as_ref().is_some_and(|file| file.path == path)
            || project.catalog.may_concern(&on_disk)
            || self.mailbox.as_ref().is_some_and(is_mail)
    }

    /// Looks at all that is not an asset: the pipeline file, the plugins, the state and the requests.
    fn look_around(&mut self, vigil: &mut Vigil) -> Result<(), Ending> {
        let shop = self.shop.clone();
        let project = &shop.project;
        if !vigil.home.journal().exists() && project.root().exists() {
            self.lock = None;
            self.lock = Lock::try_take(&vigil.home).ok().flatten();
            if self.lock.is_none() {
                return Err(self.wind_down(Ending::Restart));
            }
            self.save(true);
            project
                .file
                .iter()
                .for_each(|file| drop(fs::write(vigil.home.last_good_pipeline(), &file.in_force)));
        }
        if let (Some(watcher), Some(mailbox), Some(file)) =
            (&mut self.watcher, &self.mailbox, &project.file)
        {
            watcher.cover_file(&project.disk, &file.path);
            project.catalog.folders().for_each(|folder| {
                watcher.cover_folder(&project.disk, &project.disk.path_of(folder));
            });
            if project.root().exists() && fs::create_dir_all(&mailbox.folder).is_ok() {
                watcher.cover_alone(&project.disk, &project.disk.path_of(&mailbox.folder));
            }
        }
        if project.is_outdated() {
            return Err(self.wind_down(Ending::Restart));
        }
        if let Some(force) = self.mailbox.as_mut().and_then(Mailbox::accept) {
            self.hints.clear();
            self.resume_deferred();
            self.look_everywhere();
            // A new run of `build` tries what failed again.
            let retried: Vec<_> = self.board.failing.iter().cloned().collect();
            retried
                .iter()
                .filter_map(|id| self.board.suspect(id).map(|job| job.forced = Some(Reason::Retry)))
                .for_each(drop);
            self.forced = force.then(Default::default);
        }
        Ok(())
    }

    /// Starts on events, afresh.
    fn listen(&mut self) {
        let outbox = self.outbox.clone();
        self.watcher = None;
        match Watcher::new(move |event| drop(outbox.send(Message::Disk(event)))) {
            Ok(watcher) => self.watcher = Some(watcher),
            Err(why) => self.fall_back_on_polling(why),
        }
    }

    fn fall_back_on_polling(&mut self, why: String) {
        self.watcher = None;
        let message = format!("file events cannot be had ({why}), so psxmill is polling");
        self.tell(Event::Report { level: Level::Warning, path: ".".into(), message });
    }
}

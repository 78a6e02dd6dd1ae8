//! Handing jobs to the pool, and taking in what comes back.

use std::sync::Arc;

use crossbeam_channel::Sender;

use super::{Engine, Message, board::Next, commit::Hitch, reads::Reads};
use crate::{
    Event,
    job::{self, JobId, Outcome, Task, Verdict, Work, Workshop},
    state::{Fact, Reason, Record, Report},
};

/// Most checks are a few `stat` calls, so they travel in batches.
const BATCH: usize = 64;
/// Enough tickets for a thread never to starve. More would only take memory.
const AHEAD: usize = 4 * BATCH;

/// A task on its way through the pool.
pub struct Ticket {
    pub task: Arc<Task>,
    /// The number of the last change on disk before it left.
    since: u64,
}

/// What came of a ticket.
pub enum Return {
    /// Nothing to do. A new record has newer stamps.
    Fresh(Option<Box<Record>>),
    Ran(Outcome),
}

impl Engine {
    /// Starts every job that can go.
    pub(super) fn dispatch(&mut self) {
        let mut batch = Vec::new();
        let most = AHEAD * self.pool.current_num_threads();
        // Topping up with less than a batch would send the checks one by one.
        let has_room = !self.is_running_alone && self.running + BATCH <= most;
        while let Some(next) =
            (has_room && self.running < most).then(|| self.board.next()).flatten()
        {
            let mut task = match next {
                Next::Check(task) => task,
                Next::Retired(id, record) => {
                    self.book(&id, record, None);
                    continue;
                }
            };
            let suspects = &self.run.restart.suspects;
            task.alone =
                !suspects.is_empty() && suspects.contains(&self.shop.seat_number(&task.id));
            if self.forced.as_mut().is_some_and(|forced| forced.insert(task.id.clone())) {
                task.forced = Some(Reason::Forced);
            }
            let ticket = Ticket { task: task.into(), since: self.changes.0 };
            self.board.take(&ticket.task);
            if ticket.task.alone {
                self.singles.push(ticket);
                continue;
            }
            batch.push(ticket);
            if batch.len() == BATCH {
                self.spawn(std::mem::take(&mut batch));
            }
        }
        self.spawn(batch);
        if let Some(single) = self.singles.pop_if(|_| self.running == 0) {
            self.is_running_alone = true;
            self.spawn(vec![single]);
        }
    }

    fn spawn(&mut self, batch: Vec<Ticket>) {
        if batch.is_empty() {
            return;
        }
        self.running += batch.len();
        let (shop, outbox) = (self.shop.clone(), self.outbox.clone());
        self.pool.spawn_fifo(move || {
            let (mut fresh, mut stale) = (Vec::new(), Vec::new());
            for ticket in batch {
                match job::check(&shop, &ticket.task) {
                    Verdict::Fresh(record) => fresh.push((ticket, Return::Fresh(record))),
                    Verdict::Stale(reason) => stale.push((ticket, reason)),
                }
            }
            if !fresh.is_empty() {
                let _ = outbox.send(Message::Returned(fresh));
            }
            // Each run is a task of its own, so that a slow one holds up no other.
            let mut stale = stale.into_iter();
            let first = stale.next();
            for (ticket, reason) in stale {
                let (shop, outbox) = (shop.clone(), outbox.clone());
                rayon::spawn_fifo(move || run(&shop, ticket, reason, &outbox));
            }
            first.into_iter().for_each(|(ticket, reason)| run(&shop, ticket, reason, &outbox));
        });
    }

    pub(super) fn take_in(&mut self, ticket: Ticket, returned: Return) {
        self.running -= 1;
        self.is_running_alone &= !ticket.task.alone;
        let id = &ticket.task.id.clone();
        match returned {
            Return::Fresh(restamped) => {
                if let Some(record) = restamped {
                    self.keep_record(id, *record);
                }
                self.end_turn(&ticket);
            }
            Return::Ran(Outcome::Ran(work)) => match self.half_saved_file(id, &work.record) {
                Some(file) => {
                    self.ledger.doubt_blobs(&work.record);
                    self.deferred.push((ticket, file));
                }
                None => self.conclude(ticket, work, None),
            },
            Return::Ran(Outcome::Cancelled) => self.check_again(&ticket),
            Return::Ran(Outcome::SourceGone) => self.held.push((ticket, None)),
        }
    }

    /// A file that a run read, and that is still being saved. A job waits for one only once, since
    /// some files are written to without end.
    fn half_saved_file(&mut self, id: &JobId, record: &Record) -> Option<String> {
        let read = record.trace.facts.iter().filter(|fact| matches!(fact, Fact::Content { .. }));
        let file = read.filter_map(Fact::path).find(|file| self.hints.is_open(file))?;
        self.were_deferred.insert(id.clone()).then(|| file.into())
    }

    /// Has the jobs run again whose files are now saved.
    pub(super) fn resume_deferred(&mut self) {
        let saved = self.deferred.extract_if(.., |(_, file)| !self.hints.is_open(file));
        for (ticket, _) in Vec::from_iter(saved) {
            self.check_again(&ticket);
        }
    }

    /// Settles what was held until nothing else ran, and says whether there was any.
    pub(super) fn decide_held(&mut self) -> bool {
        let mut held = std::mem::take(&mut self.held);
        if held.is_empty() {
            return false;
        }
        held.sort_by(|a, b| a.0.task.id.cmp(&b.0.task.id));
        let records = || held.iter().filter_map(|(_, work)| Some(&work.as_ref()?.record));
        let reads = records().next().is_some().then(|| self.reads(records()));
        for (ticket, work) in held {
            match work {
                Some(work) => self.conclude(ticket, work, reads.as_ref()),
                None => {
                    ticket.task.inputs.iter().for_each(|(_, item)| self.look_at(&item.name.source));
                    self.check_again(&ticket);
                }
            }
        }
        true
    }

    /// Commits a run and keeps its record.
    fn conclude(&mut self, ticket: Ticket, mut work: Box<Work>, reads: Option<&Reads>) {
        let (shop, task) = (self.shop.clone(), ticket.task.clone());
        self.ledger.doubt_blobs(&work.record);
        if !self.board.has_input(&task.id) {
            return self.check_again(&ticket);
        }
        let (subject, mut changed) = (task.subject(&shop.project), Vec::new());
        if work.is_whole {
            match self.commit(&task, &mut work.staged, reads) {
                Ok((outputs, new)) => (work.record.outputs, changed) = (outputs, new),
                Err(Hitch::Undecided) => return self.held.push((ticket, Some(work))),
                Err(Hitch::Overtaken) => return self.check_again(&ticket),
                Err(Hitch::Refused { path, message }) => {
                    work.record.trace.facts.push(Fact::Obstacle { path });
                    work.record.fail(&subject, message, shop.session, task.previous.as_deref());
                }
            }
        }
        let Work { record, notes, took, found_state_lost, .. } = *work;

        if !changed.is_empty() {
            self.tell(Event::Wrote { source: subject, outputs: changed.clone(), took });
        }
        let previous = task.previous.as_deref();
        let is_repeat = previous.is_some_and(|old| {
            old.failed_in == Some(shop.session) && old.reports == record.reports
        });
        // Running into the same obstacle again is no news. What is news waits for the job to settle,
        // since a half-saved file is about to be tried again.
        if !(is_repeat && record.reason == Reason::Retry) || task.forced.is_some() {
            self.ran += 1;
            self.untold.insert(task.id.clone(), [notes, record.reports.clone()].concat());
        }
        if found_state_lost && !is_repeat {
            self.board.suspect_all(None);
        }
        self.keep_record(&task.id, record);
        changed.iter().for_each(|output| self.changed_by_us(output));
        self.end_turn(&ticket);
    }

    pub(super) fn keep_record(&mut self, id: &JobId, record: Record) {
        let record = Arc::new(record);
        let old = self.board.set_record(id, Some(record.clone()));
        self.book(id, old, Some(&record));
    }

    fn book(&mut self, id: &JobId, old: Option<Arc<Record>>, new: Option<&Arc<Record>>) {
        self.ledger.replace(id.name(&self.shop.project), old.as_deref(), new);
        // A job that was refused an output's path may have it now.
        for output in old.iter().flat_map(|old| &old.outputs) {
            if !self.board.failing.is_empty()
                && self.board.writers.at(&output.path).next().is_none()
            {
                self.board.suspect_readers(&output.path);
            }
        }
        if new.is_none() {
            self.untold.remove(id);
        }
    }

    fn check_again(&mut self, ticket: &Ticket) {
        if let Some(job) = self.board.suspect(&ticket.task.id) {
            job.forced = job.forced.take().or(ticket.task.forced.clone());
        }
        self.board.give_back(&ticket.task.id);
    }

    fn end_turn(&mut self, ticket: &Ticket) {
        let id = &ticket.task.id;
        if let Some(record) = self.board.record(id).cloned() {
            if self.cover(&record) | self.is_overtaken(&record, ticket.since) {
                self.board.suspect(id);
            }
            if self.watcher.is_some() && record.failed_in.is_none() {
                record
                    .outputs
                    .iter()
                    .for_each(|output| self.ledger.stamp(&output.path, output.stamp));
            }
        }
        if self.board.give_back(id) {
            self.done += 1;
            if ticket.task.alone {
                self.run.restart.suspects.retain(|suspect| *suspect != self.shop.seat_number(id));
            }
            for report in self.untold.remove(id).unwrap_or_default() {
                self.tell(report.into());
                // What has been told must not be forgotten in a crash, and told again.
                self.ledger.flush();
            }
        }
    }

    /// The failures that stand.
    pub(super) fn failures(&self) -> impl Iterator<Item = Event> {
        let records = self.board.failing.iter().filter_map(|id| self.board.record(id));
        records.flat_map(|record| record.errors()).map(|report| report.clone().into())
    }
}

fn run(shop: &Workshop, ticket: Ticket, reason: Reason, outbox: &Sender<Message>) {
    let outcome = job::run(shop, &ticket.task, reason);
    let _ = outbox.send(Message::Returned(vec![(ticket, Return::Ran(outcome))]));
}

impl From<Report> for Event {
    fn from(Report { level, path, message }: Report) -> Self {
        Self::Report { level, path, message }
    }
}

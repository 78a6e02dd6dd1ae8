//! Ending a `build` early when nothing has changed, as most that a Makefile starts find.
//!
//! A build that leaves all current seals the journal with the hash of its setup and its sources.
//! While those are the same, the jobs are the same and agree with each other, so only the disk can
//! make one stale, and that is checked without the board.

use std::{collections::BTreeSet, env, sync::Arc};

use rayon::prelude::*;

use super::{Ending, Engine};
use crate::{
    Event,
    disk::Stamp,
    hash::{self, Hash},
    job,
    state::Record,
};

impl Engine {
    /// Does all of one `build`.
    pub(super) fn settle_and_seal(&mut self) -> Ending {
        let (sources, is_sealed) = self.scan_and_try_seal();
        if is_sealed {
            self.sources = sources;
        } else {
            self.take_stock(sources);
        }
        self.warn_of_idle_globs();
        if is_sealed {
            self.tell(Event::Idle { ran: 0, failing: 0 });
            return Ending::Done { failing: 0 };
        }
        let ending = self.work();
        // A failure or a trouble is for the next build to try and to tell again.
        let is_clear = ending == Ending::Done { failing: 0 } && self.troubles.is_empty();
        if is_clear && self.shop.project.file.is_some() {
            self.ledger.set_seal(self.seal_of(&self.sources));
        }
        ending
    }

    /// Finds the sources, and says whether all is as the last build sealed it.
    fn scan_and_try_seal(&mut self) -> (BTreeSet<String>, bool) {
        let Some(seal) = self.ledger.seal.filter(|_| self.forced.is_none()) else {
            return (self.scan_everywhere(), false);
        };
        let summoned = self.board.jobs().filter_map(|(_, job)| job.record.as_ref());
        let records: Vec<Arc<Record>> =
            self.board.dormant.values().chain(summoned).cloned().collect();
        let (shop, (sender, verdict)) = (self.shop.clone(), crossbeam_channel::bounded(1));
        self.pool.spawn(move || {
            let _ = sender.send(records.par_iter().all(|record| job::is_untouched(&shop, record)));
        });
        let sources = self.scan_everywhere();
        let is_same = self.lookalikes.is_empty() && seal == self.seal_of(&sources);
        (sources, verdict.recv() == Ok(true) && is_same)
    }

    fn seal_of(&self, sources: &BTreeSet<String>) -> Hash {
        let project = &self.shop.project;
        let program = env::current_exe().ok().and_then(|program| Stamp::exact(&program));
        let pipeline = project.file.as_ref().map(|file| &file.in_force);
        // The two folders that a path in the pipeline file can count from.
        let folders =
            [Some(project.root().into()), env::home_dir()].map(|f| f.map(crate::path::from_os));
        hash::of_value(&(program, project.catalog.stamp(), pipeline, folders, sources))
    }
}

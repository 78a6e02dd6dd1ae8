//! Ending a `build` early when nothing has changed, as most that a Makefile starts find.
//!
//! A build that leaves all current seals the journal with a hash of its setup and of the files that
//! its globs name. While those are the same, the jobs are the same and agree with each other, so
//! only the disk can make one stale. Checking that needs no engine, and no record is kept for it.

use std::{env, fs};

use rayon::prelude::*;

use super::Engine;
use crate::{
    Project,
    config::Pipeline,
    disk::{Stamp, Visitor},
    hash::{self, Hash},
    job, path,
    state::{Blobs, Encoded, Sealed},
};

/// Whether all is as the last build sealed it.
pub fn holds(project: &Project) -> bool {
    let Some(file) = &project.file else { return false };
    let log = fs::read(file.home.journal()).unwrap_or_default();
    let Some(Sealed { seal, records }) = Sealed::of(&log) else { return false };
    let blobs = Blobs::Folder(file.home.blobs());
    let is_untouched = |record: &Encoded| {
        record.decode().is_some_and(|record| job::is_untouched(&project.disk, &blobs, &record))
    };
    let has_same_files = || {
        let mut named = Named { pipeline: &project.pipeline, files: Vec::new() };
        project.pipeline.starts().iter().for_each(|start| project.disk.walk(start, &mut named));
        seal == seal_of(project, named.files.iter().collect())
    };
    // What was edited last is the likeliest to have been edited again.
    let (older, latest) = records.split_at(records.len().saturating_sub(32));
    latest.iter().all(is_untouched)
        && rayon::join(has_same_files, || older.par_iter().all(is_untouched)) == (true, true)
}

impl Engine {
    /// Seals the journal, unless there is anything that the next build has to try or tell again.
    pub(super) fn seal(&mut self) {
        let project = &self.shop.project;
        let Some(file) = &project.file else { return };
        if self.board.failing.is_empty() && self.troubles.is_empty() {
            let others = self.ledger.all_owned().map(|owned| &owned.path).chain([&file.path]);
            let named = others.filter(|path| project.pipeline.names(path)).chain(&self.sources);
            let seal = seal_of(project, named.collect());
            self.ledger.seal(seal);
        }
    }
}

fn seal_of(project: &Project, mut named: Vec<&String>) -> Hash {
    named.sort_unstable();
    named.dedup();
    let program = env::current_exe().ok().and_then(|program| Stamp::exact(&program));
    let pipeline = project.file.as_ref().map(|file| &file.in_force);
    // The two folders that a path in the pipeline file can count from.
    let folders = [Some(project.root().into()), env::home_dir()].map(|f| f.map(path::from_os));
    hash::of_value(&(program, project.catalog.stamp(), pipeline, folders, named))
}

/// The files that the stages' globs name, whether they are sources or outputs.
struct Named<'a> {
    pipeline: &'a Pipeline,
    files: Vec<String>,
}

impl Visitor for Named<'_> {
    fn enter(&mut self, folder: &str) -> bool {
        self.pipeline.may_lie_in(folder)
    }

    fn file(&mut self, path: String) {
        self.files.extend(self.pipeline.names(&path).then_some(path));
    }

    /// It breaks the seal, so that the engine tells of it.
    fn trouble(&mut self, path: &str, _message: String) {
        if self.pipeline.names(path) || self.enter(path) {
            self.files.push(format!("{path}/"));
        }
    }
}

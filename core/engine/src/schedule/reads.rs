//! The files that the pipeline reads, which no output may replace.

use std::path::PathBuf;

use foldhash::HashSet;

use super::Engine;
use crate::{
    disk::Disk,
    state::{Fact, Record},
};

/// Each by its path with no link in it, so that no other spelling slips past.
pub struct Reads(HashSet<PathBuf>);

impl Reads {
    pub fn has(&self, disk: &Disk, path: &str) -> bool {
        disk.real(path).is_some_and(|real| self.0.contains(&real))
    }
}

impl Engine {
    /// All that is known to be read or referred to, also by the runs in `held`, which have no
    /// record on the board yet.
    pub(super) fn reads<'a>(&'a self, held: impl Iterator<Item = &'a Record>) -> Reads {
        let project = &self.shop.project;
        let records = self.board.jobs().filter_map(|(_, job)| job.record.as_deref()).chain(held);
        let facts = records.flat_map(|record| &record.trace.facts);
        let files = facts.filter_map(|fact| match fact {
            Fact::Content { path, .. } | Fact::Entry { found: Some(path), .. } => Some(path),
            _ => None,
        });
        let named = project.pipeline.stages.iter().flat_map(|stage| &stage.inputs);
        let paths: HashSet<&String> = files
            .chain(&self.sources)
            .chain(named.map(|name| &name.source))
            .chain(project.file.as_ref().map(|file| &file.path))
            .collect();
        Reads(paths.into_iter().filter_map(|path| project.disk.real(path)).collect())
    }
}

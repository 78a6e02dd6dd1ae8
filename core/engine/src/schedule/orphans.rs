//! Taking away the outputs that no job makes any more.

use std::{fs, io};

use super::Engine;
use crate::{
    Event, Removal,
    config::{Pipeline, Stage},
    disk::Disk,
    job::Task,
    path, state,
};

impl Engine {
    /// Moves them to the trash, unless they are to be kept.
    pub(super) fn remove_orphans(&mut self) {
        for path in std::mem::take(&mut self.ledger.maybe_orphans) {
            if self.board.writers.at(&path).next().is_none() && self.ledger.owns(&path) {
                self.remove_orphan(&path);
            }
        }
    }

    /// Makes way for an output that differs from an own one only in letter case.
    pub(super) fn respell(&mut self, path: &str) {
        let Some(old) =
            self.ledger.owned(path).map(|(owned, _)| owned.path.clone()).filter(|old| old != path)
        else {
            return;
        };
        let disk = &self.shop.project.disk;
        if disk.same_file(&old, path) {
            let _ = fs::rename(disk.os(&old), disk.os(path));
        } else {
            self.remove_orphan(&old);
        }
    }

    /// Makes way for an output where the job's last run left a folder, or a file in a folder's place.
    pub(super) fn unnest(&mut self, task: &Task, path: &str) {
        let Some(previous) = task.previous.as_ref().filter(|_| !self.ledger.owns(path)) else {
            return;
        };
        let is_blocked = self.board.writers.under(path).any(|id| *id == task.id)
            || path::ancestors(path).skip(1).any(|folder| self.ledger.owns(folder));
        let is_within = |inner: &str, outer: &str| {
            path::below(inner, outer).is_some_and(|rest| !rest.is_empty())
        };
        for old in previous.outputs.iter().filter(|_| is_blocked) {
            if is_within(&old.path, path) || is_within(path, &old.path) {
                self.remove_orphan(&old.path);
            }
        }
    }

    fn remove_orphan(&mut self, path: &str) {
        let shop = self.shop.clone();
        let (disk, pipeline) = (&shop.project.disk, &shop.project.pipeline);
        let is_there = disk.os(path).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir());
        if is_there && self.ledger.owned(path).is_none_or(|(owned, _)| owned.keep) {
            return;
        }
        match if is_there { self.discard(path, Removal::Orphaned) } else { Ok(()) } {
            Ok(()) => {
                self.ledger.disown(path);
                if is_there {
                    self.changed_by_us(prune(disk, pipeline, path));
                }
            }
            Err(error) => self.tell(Event::warning(
                path,
                format!("nothing makes it any more, but it cannot be moved to the trash: {error}"),
            )),
        }
    }

    pub(super) fn discard(&mut self, path: &str, why: Removal) -> io::Result<()> {
        let trash = state::discard(&self.shop.project.disk, path)?;
        self.tell(Event::Removed { path: path.into(), trash, why });
        Ok(())
    }
}

/// Removes the folders above a removed output that it leaves empty, short of those that may hold
/// sources. Gives the highest path that has gone.
pub fn prune<'a>(disk: &Disk, pipeline: &Pipeline, output: &'a str) -> &'a str {
    let for_sources = |folder: &str| {
        let in_stage = |stage: &Stage| {
            stage.files.iter().any(|files| files.may_lie_in(folder))
                && !stage.exclude.iter().chain(&stage.outputs).any(|apart| {
                    !apart.prefix().is_empty() && path::below(folder, apart.prefix()).is_some()
                })
        };
        pipeline.stages.iter().any(in_stage)
    };
    let removed = path::ancestors(output).skip(1).take_while(|folder| {
        !folder.is_empty()
            && !path::is_outside(folder)
            && !for_sources(folder)
            && fs::remove_dir(disk.os(folder)).is_ok()
    });
    removed.last().unwrap_or(output)
}

//! Putting a job's outputs in place, and taking orphans away, without ever losing a file.

use std::{fs, io};

use super::{Engine, board::Status};
use crate::{
    Event, Removal,
    disk::{Disk, Stamp},
    hash::Hash,
    job::{JobId, Staged, StagedContent, Task},
    path,
    state::{self, Fact, Owned, Record, Written},
};

/// Why a job's outputs are not in place.
pub enum Hitch {
    /// It depends on what other jobs turn out to read or write.
    Undecided,
    /// Something is in the way at this path.
    Refused { path: String, message: String },
    /// A file that needed no writing has changed since.
    Overtaken,
}

/// What committing an output comes to.
#[derive(Clone, Copy)]
enum Action {
    /// The right bytes are there.
    Adopt(Stamp),
    /// The right bytes are there, in a file that the pipeline reads, and that stays the user's.
    Leave(Stamp),
    /// What is there, if anything, may go: it has this hash and is psxmill's own, or `convert` was told so.
    Replace(Option<Hash>),
    Displace(Removal),
}

impl Engine {
    /// Decides on all of a job's outputs, and then puts them in place. With `decide`, nothing else
    /// is running, so what the other jobs do is as known as it will be.
    pub(super) fn commit(
        &mut self,
        task: &Task,
        record: &Record,
        staged: &mut Vec<Staged>,
        decide: bool,
    ) -> Result<(Vec<Written>, Vec<String>), Hitch> {
        let action = |output| self.action(task, record, output, decide);
        let actions =
            staged.iter().map(action).collect::<Result<Vec<_>, _>>().map_err(|hitch| {
                // What keeps the main file from its place says more than what keeps a sidecar.
                let mut own =
                    staged.iter().filter(|output| output.is_main).filter_map(|o| action(o).err());
                own.find(|hitch| matches!(hitch, Hitch::Refused { .. })).unwrap_or(hitch)
            })?;
        let keep = self.shop.project.pipeline.stage_of(task.id.node).keep;
        for (output, action) in staged.iter().zip(&actions) {
            let before = if let Action::Replace(Some(hash)) = action { *hash } else { output.hash };
            if !matches!(action, Action::Leave(_)) {
                self.respell(&output.path);
                self.ledger.own(Owned {
                    path: output.path.clone(),
                    hashes: [output.hash, before],
                    keep,
                });
                self.ledger.maybe_orphans.insert(output.path.clone());
            }
        }
        self.ledger.flush();

        // Sidecars go first, so that whoever sees the main file finds them too.
        let mut order: Vec<usize> = (0..staged.len()).collect();
        order.sort_by_key(|&i| staged[i].is_main);
        let mut stamps = vec![Stamp::default(); staged.len()];
        for i in order {
            let output = &mut staged[i];
            stamps[i] = self.apply(output, actions[i]).map_err(|error| Hitch::Refused {
                message: format!("{} cannot be written: {}", output.path, state::plainly(&error)),
                path: output.path.clone(),
            })?;
            self.ledger.stamp(&output.path, stamps[i]);
        }
        let is_new = |action: &Action| matches!(action, Action::Replace(_) | Action::Displace(_));
        let changed = staged
            .iter()
            .zip(&actions)
            .filter(|(_, action)| is_new(action))
            .map(|(s, _)| s.path.clone())
            .collect();
        let written = staged.drain(..).zip(stamps).map(|(s, stamp)| Written {
            path: s.path,
            hash: s.hash,
            stamp,
            is_main: s.is_main,
        });
        Ok((written.collect(), changed))
    }

    fn action(
        &self,
        task: &Task,
        record: &Record,
        output: &Staged,
        decide: bool,
    ) -> Result<Action, Hitch> {
        let (disk, path) = (&self.shop.project.disk, &output.path);
        let refuse = |message: String| Hitch::Refused { path: path.clone(), message };
        self.check_rivals(task, output, decide)?;
        let owned = self
            .ledger
            .owned(path)
            .filter(|(owned, _)| owned.path == *path || disk.same_file(&owned.path, path));
        let Ok(metadata) = disk.os(path).symlink_metadata() else {
            return if matches!(output.content, StagedContent::New(_)) {
                Ok(Action::Replace(None))
            } else {
                Err(Hitch::Overtaken)
            };
        };
        if !metadata.is_file() && !metadata.is_symlink() {
            return Err(refuse(format!("{path} is a folder or a device, and is not replaced")));
        }
        let stamp = Stamp::of(&metadata);
        let there = match (owned, &output.content) {
            (Some((owned, known)), _) if *known == stamp => Some(owned.hashes[0]),
            (_, StagedContent::InPlace(seen)) if *seen == stamp => Some(output.hash),
            (None, StagedContent::New(_)) if !self.is_converting() || output.is_main => None,
            _ => disk.hash(path).ok().map(|(hash, _)| hash),
        };
        let is_right = there == Some(output.hash);
        let stamp = if metadata.is_symlink() {
            Stamp::exact(&disk.os(path)).unwrap_or(stamp)
        } else {
            stamp
        };
        if !is_right && matches!(output.content, StagedContent::InPlace(_)) {
            return Err(Hitch::Overtaken);
        }
        if let Some((owned, _)) = owned {
            return Ok(match there {
                _ if is_right => Action::Adopt(stamp),
                Some(hash) if owned.hashes.contains(&hash) => Action::Replace(there),
                _ => Action::Displace(Removal::Edited),
            });
        }
        match (self.is_read(disk, path, record), is_right) {
            (true, true) => Ok(Action::Leave(stamp)),
            (true, false) => {
                Err(refuse(format!("{path} is read as a source, and is not overwritten")))
            }
            // A job that has not run yet may turn out to read it.
            (false, _) if !decide && self.board.busy() > 1 => Err(Hitch::Undecided),
            (false, true) => Ok(Action::Adopt(stamp)),
            (false, false) if !self.is_converting() => Ok(Action::Displace(Removal::Stranger)),
            (false, false) => {
                let is_asked_for = output.is_main
                    && (self.shop.project.pipeline.stage_of(task.id.node).fed.is_none()
                        || task.inputs.iter().any(|(_, item)| item.is_input));
                if is_asked_for || self.run.force {
                    return Ok(Action::Replace(None));
                }
                Err(refuse(format!("{path} exists with other content; `--force` replaces it")))
            }
        }
    }

    /// Two jobs may share a file only if it is the same for both, and a sidecar for one.
    fn check_rivals(&self, task: &Task, output: &Staged, decide: bool) -> Result<(), Hitch> {
        let owned = self.ledger.owned(&output.path);
        if !output.is_main
            && owned.is_some_and(|(owned, _)| {
                owned.hashes[0] == output.hash && owned.path == output.path
            })
        {
            return Ok(());
        }
        let mut is_mine = false;
        for id in self.board.writers.at(&output.path) {
            let Some(job) = self.board.job(id) else { continue };
            let is_same_file =
                |theirs: &&Written| path::fold(&theirs.path) == path::fold(&output.path);
            let Some((record, theirs)) =
                job.record.as_ref().and_then(|r| Some((r, r.outputs.iter().find(is_same_file)?)))
            else {
                continue;
            };
            let both_main = theirs.is_main && output.is_main;
            is_mine |= *id == task.id;
            if *id == task.id
                || theirs.hash == output.hash && theirs.path == output.path && !both_main
            {
                continue;
            } else if !decide {
                return Err(Hitch::Undecided);
            } else if matches!(job.status, Status::Settled)
                && (both_main || record.failed_in.is_none())
            {
                let message = format!(
                    "{} is also written for {}; `{{dir}}` or `{{ext}}` in `to`, or another name, would tell them apart",
                    output.path,
                    self.source_of(id)
                );
                return Err(Hitch::Refused { path: output.path.clone(), message });
            }
        }
        // Its job from an earlier run may not have been called for yet.
        let may_be_claimed = owned.is_some() && !is_mine && !self.board.dormant.is_empty();
        if may_be_claimed && !decide { Err(Hitch::Undecided) } else { Ok(()) }
    }

    /// Whether the file at `path` is a source, or is read by this job or any other.
    fn is_read(&self, disk: &Disk, path: &str, record: &Record) -> bool {
        let reads = |record: &Record| {
            let files =
                record.trace.facts.iter().filter(|fact| matches!(fact, Fact::Content { .. }));
            files.filter_map(Fact::path).any(|file| {
                path::file_name(file).eq_ignore_ascii_case(path::file_name(path))
                    && disk.same_file(file, path)
            })
        };
        let real =
            dunce::canonicalize(disk.os(path)).map(|real| disk.path_of(&real)).unwrap_or_default();
        [path, &real].into_iter().any(|path| {
            let mut readers = self.board.readers.at(path).filter_map(|id| self.board.record(id));
            self.sources.contains(path) || readers.any(|record| reads(record))
        }) || reads(record)
    }

    fn source_of(&self, id: &JobId) -> String {
        let stage = &self.shop.project.pipeline.stage_of(id.node).name;
        let source = self.board.source_of(id).filter(|source| !source.is_empty());
        match source {
            Some(source) if self.is_converting() => source.into(),
            Some(source) => format!("{source} by stage `{stage}`"),
            None => format!("stage `{stage}`"),
        }
    }

    fn apply(&mut self, output: &mut Staged, action: Action) -> io::Result<Stamp> {
        match action {
            Action::Adopt(stamp) | Action::Leave(stamp) => return Ok(stamp),
            Action::Displace(why) => self.discard(&output.path, why)?,
            Action::Replace(_) => {}
        }
        let target = self.shop.project.disk.os(&output.path);
        if let StagedContent::New(temporary) = &mut output.content {
            state::relocate(temporary, &target)?;
            temporary.disable_cleanup(true);
        }
        Ok(Stamp::of(&fs::metadata(target)?))
    }

    /// Makes way for an output that differs from an own one only in letter case.
    fn respell(&mut self, path: &str) {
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

    /// Moves to the trash the outputs that no job makes any more.
    pub(super) fn remove_orphans(&mut self) {
        for path in std::mem::take(&mut self.ledger.maybe_orphans) {
            if self.board.writers.at(&path).next().is_none() && self.ledger.owns(&path) {
                self.remove_orphan(&path);
            }
        }
    }

    fn remove_orphan(&mut self, path: &str) {
        let shop = self.shop.clone();
        let (disk, pipeline) = (&shop.project.disk, &shop.project.pipeline);
        let is_there = disk.os(path).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir());
        if is_there && self.ledger.owned(path).is_some_and(|(owned, _)| owned.keep) {
            return;
        }
        match if is_there { self.discard(path, Removal::Orphaned) } else { Ok(()) } {
            Ok(()) => {
                self.ledger.disown(path);
                if is_there {
                    prune(disk, pipeline, path);
                    self.changed_by_us(path);
                }
            }
            Err(error) => self.tell(Event::warning(
                path,
                format!("nothing makes it any more, but it cannot be moved to the trash: {error}"),
            )),
        }
    }

    fn discard(&mut self, path: &str, why: Removal) -> io::Result<()> {
        let trash = state::discard(&self.shop.project.disk, path)?;
        self.tell(Event::Removed { path: path.into(), trash, why });
        Ok(())
    }

    fn is_converting(&self) -> bool {
        self.shop.project.file.is_none()
    }
}

/// Removes the folders above a removed output that it leaves empty, short of those that may hold sources.
pub fn prune(disk: &Disk, pipeline: &crate::config::Pipeline, output: &str) {
    let for_sources = |folder: &str| {
        let in_stage = |stage: &crate::config::Stage| {
            stage.files.iter().any(|files| files.may_lie_in(folder))
                && !stage.exclude.iter().any(|exclude| {
                    !exclude.prefix().is_empty() && path::below(folder, exclude.prefix()).is_some()
                })
        };
        pipeline.stages.iter().any(in_stage)
    };
    let mut folders = path::ancestors(output)
        .skip(1)
        .take_while(|folder| !folder.is_empty() && !path::is_outside(folder));
    folders.find(|folder| for_sources(folder) || fs::remove_dir(disk.os(folder)).is_err());
}

//! Putting a job's outputs in place, without ever losing a file.

use std::{fs, io};

use super::{Engine, board::Status, reads::Reads};
use crate::{
    Removal,
    disk::Stamp,
    hash::Hash,
    job::{JobId, Staged, StagedContent, Task},
    path,
    state::{self, Owned, Written},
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
    /// Decides on all of a job's outputs, and then puts them in place. It is given `reads` only when
    /// nothing else is running, so that what the other jobs do is as known as it will be.
    pub(super) fn commit(
        &mut self,
        task: &Task,
        staged: &mut Vec<Staged>,
        reads: Option<&Reads>,
    ) -> Result<(Vec<Written>, Vec<String>), Hitch> {
        staged.iter().for_each(|output| self.unnest(task, &output.path));
        let mut actions = vec![Action::Replace(None); staged.len()];
        // Sidecars go in first, so that whoever sees the main file finds them too. They are judged
        // last, since a fault of the main file says more.
        let mut order: Vec<usize> = (0..staged.len()).collect();
        order.sort_by_key(|&i| staged[i].is_main);
        for &i in order.iter().rev() {
            actions[i] = self.action(task, &staged[i], reads)?;
        }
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

        let mut stamps = vec![Stamp::default(); staged.len()];
        for i in order {
            let output = &mut staged[i];
            stamps[i] = self.apply(output, actions[i]).map_err(|error| Hitch::Refused {
                message: format!("{} cannot be written: {}", output.path, state::plainly(&error)),
                path: output.path.clone(),
            })?;
            self.ledger.stamp(&output.path, stamps[i]);
            self.aliases.add(&self.shop.project.disk, &output.path);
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

    fn action(&self, task: &Task, output: &Staged, reads: Option<&Reads>) -> Result<Action, Hitch> {
        let (disk, path) = (&self.shop.project.disk, &output.path);
        let stage = self.shop.project.pipeline.stage_of(task.id.node);
        let refuse = |message: String| Hitch::Refused { path: path.clone(), message };
        self.check_rivals(task, output, reads.is_some())?;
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
                Some(hash) if owned.hashes.contains(&hash) => match stage.is_series() {
                    true => Action::Displace(Removal::Superseded),
                    false => Action::Replace(there),
                },
                _ => Action::Displace(Removal::Edited),
            });
        }
        // A job that has not run yet may turn out to read it.
        let reads = reads.ok_or(Hitch::Undecided)?;
        match (reads.has(disk, path), is_right) {
            (true, true) => Ok(Action::Leave(stamp)),
            (true, false) => {
                Err(refuse(format!("{path} is read as a source, and is not overwritten")))
            }
            (false, true) => Ok(Action::Adopt(stamp)),
            (false, false) if !self.is_converting() => Ok(Action::Displace(Removal::Stranger)),
            (false, false) => {
                if output.is_main && task.is_asked_for(stage) || self.run.force {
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
                let template = if self.is_converting() { "the output" } else { "`to`" };
                let message = format!(
                    "{} is also written for {}; `{{dir}}` or `{{ext}}` in {template}, or another name, would tell them apart",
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

    fn is_converting(&self) -> bool {
        self.shop.project.file.is_none()
    }
}

//! The records, as a log of checksummed entries.
//!
//! An entry costs one `write` and no sync, so it can go ahead of every rename: a killed process
//! never leaves an output that the state does not know. A damaged entry ends the log.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{JobName, Owned, Record, in_folder};
use crate::{
    config::Pipeline,
    hash::{self, Hash},
    path,
};

/// The last byte is the format's version.
const MAGIC: &[u8; 8] = b"psxmill\x01";

#[derive(Serialize, Deserialize)]
pub enum Entry {
    Job(JobName, Arc<Record>),
    JobGone(JobName),
    Output(Owned),
    OutputGone(String),
    /// A build left everything current. Any later entry breaks it.
    Seal(Hash),
}

/// What a journal amounts to.
#[derive(Default)]
pub struct Stored {
    pub jobs: HashMap<JobName, Arc<Record>>,
    /// By folded path.
    pub outputs: HashMap<String, Owned>,
    pub seal: Option<Hash>,
}

pub struct Journal {
    path: PathBuf,
    /// Absent after a failed write, which may have left half an entry.
    file: Option<File>,
    unwritten: Vec<u8>,
    /// The bytes in the file, and how many of them were live when that was last known.
    len: usize,
    live: usize,
}

impl Stored {
    /// Reads the journal at `path` without touching it.
    pub fn read(path: &Path) -> Self {
        Self::replay(&fs::read(path).unwrap_or_default()).0
    }

    /// The outputs of stages that have been given `keep` since they were written, as they now stand.
    pub fn newly_kept(&self, pipeline: &Pipeline) -> Vec<Owned> {
        let keeps = |stage: &str| pipeline.stage_named(stage).is_some_and(|stage| stage.keep);
        let records = self.jobs.iter().filter(|(name, _)| keeps(&name.stage));
        let outputs = records.flat_map(|(_, record)| &record.outputs);
        let owned = outputs.filter_map(|output| self.outputs.get(&*path::fold(&output.path)));
        owned
            .filter(|owned| !owned.keep)
            .map(|owned| Owned { keep: true, ..owned.clone() })
            .collect()
    }

    /// Also gives the length of the sound part, and the number of entries in it.
    fn replay(log: &[u8]) -> (Self, usize, usize) {
        let mut stored = Self::default();
        let Some(mut rest) = log.strip_prefix(MAGIC) else { return (stored, 0, 0) };
        stored.jobs.reserve(log.len() / 256);
        stored.outputs.reserve(log.len() / 256);
        let mut entries = 0;
        while let Some((entry, after)) = split_entry(rest) {
            stored.seal = None;
            match entry {
                Entry::Job(name, record) => drop(stored.jobs.insert(name, record)),
                Entry::JobGone(name) => drop(stored.jobs.remove(&name)),
                Entry::Output(owned) => {
                    drop(stored.outputs.insert(path::fold(&owned.path).into(), owned))
                }
                Entry::OutputGone(output) => drop(stored.outputs.remove(&*path::fold(&output))),
                Entry::Seal(seal) => stored.seal = Some(seal),
            }
            (rest, entries) = (after, entries + 1);
        }
        (stored, log.len() - rest.len(), entries)
    }
}

impl Journal {
    pub fn open(path: PathBuf) -> (Self, Stored) {
        let log = fs::read(&path).unwrap_or_default();
        let (stored, len, entries) = Stored::replay(&log);
        let open = || {
            if len < log.len() {
                File::options().write(true).open(&path)?.set_len(len as u64)?;
            }
            File::options().append(true).create(true).open(&path)
        };
        let live = len / entries.max(1) * (stored.jobs.len() + stored.outputs.len());
        let unwritten = if len == 0 { MAGIC.to_vec() } else { Vec::new() };
        (Self { file: open().ok(), path, unwritten, len, live }, stored)
    }

    /// Adds an entry, which reaches the file with the next [`flush`](Self::flush).
    pub fn push(&mut self, entry: &Entry) {
        self.unwritten = frame(entry, std::mem::take(&mut self.unwritten));
    }

    pub fn flush(&mut self) {
        if !self.unwritten.is_empty() {
            self.file = self.file.take().filter(|mut file| file.write_all(&self.unwritten).is_ok());
            self.len += self.unwritten.len();
            self.unwritten.clear();
        }
    }

    /// Whether it is behind, or has grown well past what it says.
    pub fn wants_rewrite(&self) -> bool {
        self.file.is_none() || self.len > self.live + self.live / 4 + (1 << 18)
    }

    /// Replaces the whole log with these entries.
    pub fn rewrite(&mut self, entries: impl Iterator<Item = Entry>) -> io::Result<()> {
        let log = entries.fold(MAGIC.to_vec(), |log, entry| frame(&entry, log));
        let partial = self.path.with_extension("new");
        self.unwritten.clear();
        self.file = None;
        in_folder(self.path.parent().unwrap_or(&self.path), || fs::write(&partial, &log))?;
        fs::rename(&partial, &self.path)?;
        self.file = Some(File::options().append(true).open(&self.path)?);
        (self.len, self.live) = (log.len(), log.len());
        Ok(())
    }
}

/// Appends the entry's length, its checksum and itself.
fn frame(entry: &Entry, mut log: Vec<u8>) -> Vec<u8> {
    let start = log.len() + 8;
    log.resize(start, 0);
    let mut log = hash::encode(entry, log);
    let header = [(log.len() - start) as u32, hash::of_bytes(&log[start..]) as u32];
    log[start - 8..start].copy_from_slice(header.map(u32::to_le_bytes).as_flattened());
    log
}

fn split_entry(log: &[u8]) -> Option<(Entry, &[u8])> {
    let (len, log) = log.split_first_chunk()?;
    let (checksum, log) = log.split_first_chunk()?;
    let (entry, rest) = log.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    let is_sound = hash::of_bytes(entry) as u32 == u32::from_le_bytes(*checksum);
    Some((is_sound.then(|| postcard::from_bytes(entry).ok())??, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_or_damaged_log_keeps_what_came_before() {
        let output =
            |path: &str| Entry::Output(Owned { path: path.into(), hashes: [1, 2], keep: false });
        let first = frame(&output("a"), MAGIC.to_vec());
        let both = frame(&output("b"), first.clone());
        assert_eq!(Stored::replay(&both).0.outputs.len(), 2);
        for at in first.len()..both.len() {
            let mut damaged = both.clone();
            damaged[at] ^= 0x40;
            for log in [&both[..at], &damaged] {
                let (stored, sound, _) = Stored::replay(log);
                assert_eq!((stored.outputs.len(), sound), (1, first.len()));
            }
        }
    }
}

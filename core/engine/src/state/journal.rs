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

/// The start of an [`Entry`], with the same variants in the same order.
#[derive(Deserialize)]
enum Head<'a> {
    Job(&'a str, usize, &'a str),
    JobGone(&'a str, usize, &'a str),
    Output,
    OutputGone,
    Seal(Hash),
}

/// A journal that ends in a seal.
pub struct Sealed<'a> {
    pub seal: Hash,
    /// Each job's latest, in the order of the log.
    pub records: Vec<Encoded<'a>>,
}

/// A record that is still in the journal's bytes.
pub struct Encoded<'a>(&'a [u8]);

/// What a journal amounts to.
#[derive(Default)]
pub struct Stored {
    pub jobs: HashMap<JobName, Arc<Record>>,
    /// By folded path.
    pub outputs: HashMap<String, Owned>,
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

impl<'a> Sealed<'a> {
    pub fn of(log: &'a [u8]) -> Option<Self> {
        let (mut rest, mut seal) = (log.strip_prefix(MAGIC)?, None);
        let mut jobs = HashMap::with_capacity_and_hasher(log.len() / 256, Default::default());
        while !rest.is_empty() {
            let (entry, after) = split_frame(rest)?;
            (rest, seal) = (after, None);
            match postcard::take_from_bytes(entry).ok()? {
                (Head::Job(stage, number, key), record) => {
                    _ = jobs.insert((stage, number, key), record)
                }
                (Head::JobGone(stage, number, key), _) => _ = jobs.remove(&(stage, number, key)),
                (Head::Output | Head::OutputGone, _) => {}
                (Head::Seal(hash), _) => seal = Some(hash),
            }
        }

        let mut records: Vec<_> = jobs.into_values().map(Encoded).collect();
        records.sort_unstable_by_key(|record| record.0.as_ptr());
        Some(Self { seal: seal?, records })
    }
}

impl Encoded<'_> {
    pub fn decode(&self) -> Option<Record> {
        postcard::from_bytes(self.0).ok()
    }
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
        while let Some((entry, after)) = split_frame(rest)
            && let Ok(entry) = postcard::from_bytes(entry)
        {
            match entry {
                Entry::Job(name, record) => drop(stored.jobs.insert(name, record)),
                Entry::JobGone(name) => drop(stored.jobs.remove(&name)),
                Entry::Output(owned) => {
                    drop(stored.outputs.insert(path::fold(&owned.path).into(), owned))
                }
                Entry::OutputGone(output) => drop(stored.outputs.remove(&*path::fold(&output))),
                Entry::Seal(_) => {}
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

/// The first entry's bytes, if they are whole and sound, and what follows them.
fn split_frame(log: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, log) = log.split_first_chunk()?;
    let (checksum, log) = log.split_first_chunk()?;
    let (entry, rest) = log.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    let is_sound = hash::of_bytes(entry) as u32 == u32::from_le_bytes(*checksum);
    is_sound.then_some((entry, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seal_holds_only_as_the_last_entry_and_over_the_latest_records() {
        let name = |key: &str| JobName { stage: "s".into(), number: 1, key: key.into() };
        let job =
            |key, inputs| Entry::Job(name(key), Arc::new(Record { inputs, ..Record::default() }));
        let owned = Owned { path: "a".into(), hashes: [1, 2], keep: false };
        let entries = [
            job("a", 1),
            job("b", 2),
            Entry::Seal(7),
            job("a", 3),
            Entry::JobGone(name("b")),
            Entry::Output(owned),
            Entry::OutputGone("a".into()),
            Entry::Seal(8),
        ];
        let mut log = MAGIC.to_vec();
        let mut seals = Vec::new();
        for entry in entries {
            log = frame(&entry, log);
            seals.extend(Sealed::of(&log).map(|Sealed { seal, records }| {
                (seal, Vec::from_iter(records.iter().map(|r| r.decode().unwrap().inputs)))
            }));
        }
        assert_eq!(seals, [(7, vec![1, 2]), (8, vec![3])]);
    }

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

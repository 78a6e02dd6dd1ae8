//! The flight recorder: which jobs are running, in a form that outlives a crash.

use std::{
    fs::{self, File},
    io::{Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Home, JobName, Record};
use crate::hash::{self, Hash};

/// The worker's side. Nothing here fails: without a recorder a crash is merely unexplained.
pub struct Flight {
    /// For each thread, the hash of its job's name, or zero.
    seats: Option<Mutex<File>>,
    last_words: PathBuf,
}

/// What a supervisor tells each new worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restart {
    /// The same for all the workers of one run.
    pub(crate) session: u64,
    /// Whether another worker came before this one.
    pub is_restart: bool,
    /// The jobs that were running at a crash. They run again one at a time.
    pub(crate) suspects: Vec<Hash>,
    /// The job that crashed while it ran alone, with the record of its failure.
    pub(crate) culprit: Option<(JobName, Record)>,
}

impl Flight {
    pub fn open(home: &Home) -> Self {
        let (seats, last_words) = files(home);
        let _ = fs::remove_file(&last_words);
        Self { seats: File::create(seats).ok().map(Mutex::new), last_words }
    }

    /// Records that this thread runs the job with this hash; zero for none.
    pub fn seat(&self, thread: usize, job: Hash) {
        if let Some(mut seats) = self.seats.as_ref().map(Mutex::lock) {
            let _ = seats
                .seek(SeekFrom::Start(thread as u64 * 8))
                .and_then(|_| seats.write_all(&job.to_le_bytes()));
        }
    }

    /// Leaves the record that stands if the process dies now, or takes it back.
    pub fn last_words(&self, words: Option<(&JobName, &Record)>) {
        let _ = match words {
            Some(words) => fs::write(&self.last_words, hash::encode(&words, Vec::new())),
            None => fs::remove_file(&self.last_words),
        };
    }
}

impl Default for Restart {
    /// For the first worker of a run.
    fn default() -> Self {
        let session = hash::of_value(&(SystemTime::UNIX_EPOCH.elapsed().ok(), std::process::id()));
        Self { session, is_restart: false, suspects: Vec::new(), culprit: None }
    }
}

impl Restart {
    /// Prepares for the worker after one that asked to be restarted.
    pub fn after_reload(&mut self) {
        (self.is_restart, self.culprit) = (true, None);
    }

    /// Prepares for the worker after one that died in this way, and says whether that taught
    /// anything new. If it never does, restarting is a loop.
    pub fn after_crash(&mut self, pipeline_file: &Path, how: &str) -> bool {
        self.after_reload();
        let Ok(home) = Home::of(pipeline_file) else { return false };
        let take = |file: PathBuf| {
            fs::read(&file).inspect(|_| drop(fs::remove_file(file))).unwrap_or_default()
        };
        let (seats, last_words) = files(&home);
        self.culprit = postcard::from_bytes(&take(last_words)).ok();
        if let Some(report) =
            self.culprit.as_mut().and_then(|(_, record)| record.reports.last_mut())
        {
            report.message += &format!(" ({how})");
        }
        let known = self.suspects.len();
        for job in take(seats).as_chunks().0.iter().map(|seat| Hash::from_le_bytes(*seat)) {
            if job != 0 && !self.suspects.contains(&job) {
                self.suspects.push(job);
            }
        }
        self.culprit.is_some() || self.suspects.len() > known
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        hash::encode(self, Vec::new())
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

fn files(home: &Home) -> (PathBuf, PathBuf) {
    (home.folder().join("in-flight"), home.folder().join("last-words"))
}

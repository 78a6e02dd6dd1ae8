//! The books: which files are psxmill's own, which blobs are in use, and the journal of both.

use std::{collections::BTreeSet, io, sync::Arc};

use foldhash::HashMap;

use crate::{
    disk::Stamp,
    hash::Hash,
    path,
    state::{Blobs, Entry, JobName, Journal, Owned, Record, Stored},
};

#[derive(Default)]
pub struct Ledger {
    /// A conversion has none.
    journal: Option<Journal>,
    /// By folded path, each with its stamp if that is known.
    owned: HashMap<String, (Owned, Stamp)>,
    /// The outputs that may have lost their last job.
    pub maybe_orphans: BTreeSet<String>,
    blob_users: HashMap<Hash, usize>,
    unused_blobs: Vec<Hash>,
}

impl Ledger {
    /// Also gives the stored records.
    pub fn open(journal: Journal, stored: Stored) -> (Self, HashMap<JobName, Arc<Record>>) {
        let owned = stored
            .outputs
            .into_iter()
            .map(|(key, owned)| (key, (owned, Stamp::default())))
            .collect();
        let mut ledger = Self { journal: Some(journal), owned, ..Self::default() };
        stored
            .jobs
            .values()
            .flat_map(|record| record.blobs())
            .for_each(|blob| *ledger.blob_users.entry(blob).or_default() += 1);
        (ledger, stored.jobs)
    }

    pub fn owned(&self, path: &str) -> Option<&(Owned, Stamp)> {
        self.owned.get(&*path::fold(path))
    }

    pub fn owns(&self, path: &str) -> bool {
        self.owned(path).is_some_and(|(owned, _)| owned.path == path)
    }

    pub fn all_owned(&self) -> impl Iterator<Item = &Owned> {
        self.owned.values().map(|(owned, _)| owned)
    }

    /// Records a file as psxmill's own. [Flush](Self::flush) before it is put in place.
    pub fn own(&mut self, owned: Owned) {
        if self.owned(&owned.path).is_none_or(|(known, _)| *known != owned) {
            self.push(Entry::Output(owned.clone()));
            self.owned.insert(path::fold(&owned.path).into(), (owned, Stamp::default()));
        }
    }

    /// Notes the stamp of an own file that has the content it should.
    pub fn stamp(&mut self, path: &str, stamp: Stamp) {
        if let Some((_, known)) = self.owned.get_mut(&*path::fold(path)) {
            *known = stamp;
        }
    }

    pub fn disown(&mut self, path: &str) {
        if self.owned.remove(&*path::fold(path)).is_some() {
            self.push(Entry::OutputGone(path.into()));
        }
    }

    /// Books the change of a job's record.
    pub fn replace(&mut self, name: JobName, old: Option<&Record>, new: Option<&Arc<Record>>) {
        for blob in new.iter().flat_map(|record| record.blobs()) {
            *self.blob_users.entry(blob).or_default() += 1;
        }
        for blob in old.iter().flat_map(|record| record.blobs()) {
            let users = self.blob_users.entry(blob).or_default();
            *users = users.saturating_sub(1);
            self.unused_blobs.extend((*users == 0).then_some(blob));
        }
        self.maybe_orphans.extend(
            old.iter().flat_map(|record| &record.outputs).map(|output| output.path.clone()),
        );
        self.push(match new {
            Some(record) => Entry::Job(name, record.clone()),
            None => Entry::JobGone(name),
        });
    }

    /// Books blobs that a run stored, in case no record comes to use them.
    pub fn doubt_blobs(&mut self, record: &Record) {
        self.unused_blobs.extend(record.blobs());
    }

    pub fn seal(&mut self, seal: Hash) {
        self.push(Entry::Seal(seal));
        self.flush();
    }

    pub fn flush(&mut self) {
        self.journal.iter_mut().for_each(Journal::flush);
    }

    /// Removes what is no longer needed, while no job runs. `records` is asked for only if the
    /// journal is rewritten, which `whole` insists on.
    pub fn tidy<I>(
        &mut self,
        blobs: &Blobs,
        whole: bool,
        records: impl FnOnce() -> I,
    ) -> io::Result<()>
    where
        I: Iterator<Item = (JobName, Arc<Record>)>,
    {
        self.flush();
        for blob in std::mem::take(&mut self.unused_blobs) {
            if self.blob_users.get(&blob).is_none_or(|users| *users == 0) {
                self.blob_users.remove(&blob);
                blobs.remove(blob);
            }
        }
        let Some(journal) =
            self.journal.as_mut().filter(|journal| whole || journal.wants_rewrite())
        else {
            return Ok(());
        };
        blobs.sweep(|blob| self.blob_users.contains_key(&blob));
        let outputs = self.owned.values().map(|(owned, _)| Entry::Output(owned.clone()));
        journal.rewrite(outputs.chain(records().map(|(name, record)| Entry::Job(name, record))))
    }

    fn push(&mut self, entry: Entry) {
        self.journal.iter_mut().for_each(|journal| journal.push(&entry));
    }
}

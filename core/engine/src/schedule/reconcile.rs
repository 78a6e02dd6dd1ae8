//! The one step that compares the disk with the state. Start-up, an event, an overflow and a poll
//! all come here, each for no more of the tree than it must.

use std::collections::BTreeSet;

use psxmill_sdk::Level;

use super::{
    Engine,
    index::{self, listing_topic},
    ledger::Ledger,
    routes,
};
use crate::{
    Event, Project,
    disk::{Stamp, Visitor},
    job::JobId,
    path,
    state::{Fact, Record},
    watch::Watcher,
};

impl Engine {
    /// Takes the first look, unless that has been done.
    pub(super) fn start(&mut self) {
        if self.is_starting {
            self.look_everywhere();
            self.warn_of_idle_globs();
        }
    }

    fn warn_of_idle_globs(&mut self) {
        let shop = self.shop.clone();
        for stage in shop.project.pipeline.stages.iter() {
            let expects_files = !stage.files.is_empty()
                && stage.inputs.is_empty()
                && stage.from.is_empty()
                && stage.fed.is_none()
                && !self.run.restart.is_restart;
            if expects_files && !self.sources.iter().any(|source| stage.matches(source).is_some()) {
                let (level, path) = match &shop.project.file {
                    Some(file) => (Level::Warning, file.path.clone()),
                    None => (Level::Error, "convert".into()),
                };
                let but = if stage.exclude.is_empty() { "" } else { " but those in `exclude`" };
                let message = format!("no file matches {}{but}", stage.globs.join(" or "));
                self.troubles.insert(path.clone());
                self.tell(Event::Report { level, path, message });
            }
        }
    }

    /// Looks at the whole project, and has every job checked.
    pub(super) fn look_everywhere(&mut self) {
        let shop = self.shop.clone();
        shop.project.disk.forget();
        let found = self.scan(shop.project.pipeline.starts().into_iter());
        let gone = self.sources.iter().filter(|source| !found.contains(*source)).cloned().collect();
        self.board.suspect_all(None);
        self.update_sources(found, gone);
    }

    /// Looks at `path` and at everything below it.
    pub fn look_at(&mut self, path: &str) {
        if path.is_empty() {
            return self.look_everywhere();
        }
        let shop = self.shop.clone();
        if self.is_intact(path) {
            return;
        }
        self.rounds = 0;
        let patterns = || shop.project.pipeline.stages.iter().flat_map(|stage| &stage.files);
        let may_be_source =
            patterns().any(|files| files.matches(path).is_some() || files.may_lie_in(path));
        if may_be_source {
            if self.running > 0 {
                routes::of_source(&shop.project.pipeline, path)
                    .for_each(|offer| self.board.cancel(&offer));
            }
            let found = self.scan([path].into_iter());
            let [first, end] = index::below(path);
            let below = self.sources.range(first..end);
            let known = self.sources.get(path).into_iter().chain(below);
            let gone = known.filter(|source| !found.contains(*source)).cloned().collect();
            self.update_sources(found, gone);
        }
        for id in self.readers_of(path) {
            if let Some(job) = self.board.suspect(&id) {
                // Without a change time, a file that is restored with its old time and size looks untouched.
                job.doubts_stamps |= cfg!(not(unix));
            }
        }
        // psxmill's own writing is heard of too, and is no reason for another wave.
        let is_touched = |id: &&JobId| {
            let mut outputs = self.board.record(id).into_iter().flat_map(|record| &record.outputs);
            outputs.any(|output| {
                path::below(&output.path, path).is_some() && !self.is_intact(&output.path)
            })
        };
        for id in self.board.writers.under(path).filter(is_touched).cloned().collect::<Vec<_>>() {
            self.board.suspect(&id);
        }
    }

    /// Whether a change at `path` could matter.
    pub(super) fn cares_about(&self, path: &str) -> bool {
        let patterns = || self.shop.project.pipeline.stages.iter().flat_map(|stage| &stage.files);
        let may_hold_sources = || {
            patterns().any(|files| files.may_lie_in(path))
                && !self.shop.project.disk.os(path).is_file()
        };
        self.board.readers.under(path).chain(self.board.writers.under(path)).next().is_some()
            || patterns().any(|files| files.matches(path).is_some())
            || may_hold_sources()
            || self.shop.project.disk.is_listed(path)
    }

    /// Whether `path` is an output, just as it was written.
    pub(super) fn is_intact(&self, path: &str) -> bool {
        let owned = self.ledger.owned(path).filter(|(owned, _)| owned.path == path);
        owned.is_some_and(|(_, stamp)| {
            Stamp::exact(&self.shop.project.disk.os(path)) == Some(*stamp)
        })
    }

    /// A job may read what another writes, such as a disc image's files.
    pub(super) fn changed_by_us(&mut self, path: &str) {
        let readers = self.readers_of(path);
        self.stirred.extend(readers);
    }

    /// Has those jobs checked, now that all that was being written is written.
    pub(super) fn wake_stirred(&mut self) {
        const MOST_ROUNDS: usize = 20;
        let stirred = std::mem::take(&mut self.stirred);
        self.rounds += usize::from(!stirred.is_empty());
        match stirred.first() {
            Some(id) if self.rounds > MOST_ROUNDS => {
                let stage =
                    format!("[stage.{}]", self.shop.project.pipeline.stage_of(id.node).name);
                self.tell(Event::warning(
                    stage,
                    "it reads files that keep changing as a result; `from` puts stages in order",
                ));
            }
            _ => stirred.iter().for_each(|id| _ = self.board.suspect(id)),
        }
    }

    /// Takes note of a change at `path`, and gives the jobs whose records it touches.
    pub(super) fn readers_of(&mut self, path: &str) -> Vec<JobId> {
        let listings = self.note(path);
        let listers = listings
            .iter()
            .flat_map(|(folder, glob)| self.board.readers.at(&listing_topic(folder, glob)));
        self.board.readers.under(path).chain(listers).cloned().collect()
    }

    /// Takes note of a change at `path` for the jobs that are running, whose facts are not known
    /// yet, and gives the listings that it outdates.
    pub(super) fn note(&mut self, path: &str) -> Vec<(String, String)> {
        let listings = self.shop.project.disk.note(path);
        if self.board.busy() > 0 {
            self.changes.0 += 1;
            let topics = listings.iter().map(|(folder, glob)| listing_topic(folder, glob));
            let topics = topics.chain([path::fold(path).into()]);
            self.changes.1.extend(topics.map(|topic| (topic, self.changes.0)));
        }
        listings
    }

    /// Whether something that a job read has changed since the change numbered `since`.
    pub(super) fn is_overtaken(&self, record: &Record, since: u64) -> bool {
        let changed = |topic: &str| self.changes.1.get(topic).is_some_and(|&change| change > since);
        record.trace.facts.iter().any(|fact| match fact {
            Fact::Texture { stage, key, pixels, hash } => {
                self.board.finished(stage, key).hash(*pixels) != *hash
            }
            Fact::Listing { folder, glob, .. } => changed(&listing_topic(folder, glob)),
            _ if self.changes.0 == since => false,
            _ => fact.path().is_some_and(|path| path::ancestors(&path::fold(path)).any(changed)),
        })
    }

    /// Watches all that a record names, and says whether a change to it could have been missed so far.
    pub(super) fn cover(&mut self, record: &Record) -> bool {
        let (Some(watcher), disk) = (&mut self.watcher, &self.shop.project.disk) else {
            return false;
        };
        let mut missed = false;
        for fact in &record.trace.facts {
            missed |= match fact {
                Fact::Listing { folder, glob, .. } => {
                    let listing = disk.list(folder, glob).unwrap_or_default();
                    listing
                        .folders
                        .iter()
                        .fold(watcher.cover_folder(disk, folder), |new, folder| {
                            watcher.cover_folder(disk, folder) | new
                        })
                }
                Fact::Entry { found: Some(path), .. } => watcher.cover_file(disk, path),
                _ => fact.path().is_some_and(|path| watcher.cover_file(disk, path)),
            };
        }
        if missed {
            disk.forget();
        }
        record.outputs.iter().fold(missed, |missed, output| {
            watcher.cover_folder(disk, path::folder(&output.path))
                && Stamp::exact(&disk.os(&output.path)) != Some(output.stamp)
                || missed
        })
    }

    /// The sources at and below these paths.
    fn scan<'a>(&mut self, starts: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
        let (project, ledger) = (&self.shop.project, &self.ledger);
        let mut scan = Scan {
            project,
            ledger,
            watcher: self.watcher.as_mut(),
            found: Vec::new(),
            lookalikes: &mut self.lookalikes,
            troubles: Vec::new(),
        };
        for start in starts {
            // Even if nothing is there yet.
            if let Some(watcher) = scan.watcher.as_mut().filter(|_| path::is_outside(start)) {
                watcher.cover_folder(&project.disk, path::folder(start));
            }
            project.disk.walk(start, &mut scan);
        }
        let Scan { mut found, troubles, .. } = scan;
        let (mut folder, mut aliases) = (None, &[][..]);
        found.retain(|file| {
            if self.sources.contains(file) {
                return true;
            }
            if folder.as_deref() != Some(path::folder(file)) {
                aliases =
                    self.aliases.of(&project.disk, folder.insert(path::folder(file).to_owned()));
            }
            !aliases.iter().any(|alias| ledger.owns(&path::join(alias, path::file_name(file))))
        });
        for (path, message) in troubles {
            if self.troubles.insert(path.clone()) {
                self.tell(Event::warning(path, message));
            }
        }
        found.into_iter().collect()
    }

    /// With every job settled, tells of the files that are passed over for their names alone.
    pub(super) fn warn_of_lookalikes(&mut self) {
        for path in std::mem::take(&mut self.lookalikes) {
            let is_a_file = || self.shop.project.disk.os(&path).is_file();
            if !self.ledger.owns(&path) && is_a_file() && self.troubles.insert(path.clone()) {
                let message = "it is named like an output, so it is not taken as a source; rename it, or add it to `exclude`";
                self.tell(Event::warning(path, message));
            }
        }
    }

    fn update_sources(&mut self, found: BTreeSet<String>, gone: Vec<String>) {
        let shop = self.shop.clone();
        let pipeline = &shop.project.pipeline;
        for source in gone {
            routes::of_source(pipeline, &source).for_each(|offer| self.board.withdraw(offer));
            self.sources.remove(&source);
        }
        for source in found.iter().filter(|source| !self.sources.contains(*source)) {
            routes::of_source(pipeline, source).for_each(|offer| self.board.offer(offer, None));
        }
        if self.sources.is_empty() {
            self.sources = found;
        } else {
            self.sources.extend(found);
        }
    }
}

struct Scan<'a> {
    project: &'a Project,
    ledger: &'a Ledger,
    watcher: Option<&'a mut Watcher>,
    found: Vec<String>,
    lookalikes: &'a mut Vec<String>,
    troubles: Vec<(String, String)>,
}

impl Scan<'_> {
    fn is_matched(&self, path: &str) -> bool {
        self.project.pipeline.stages.iter().any(|stage| stage.matches(path).is_some())
    }
}

impl Visitor for Scan<'_> {
    fn enter(&mut self, folder: &str) -> bool {
        let enter = self.project.pipeline.may_lie_in(folder);
        // The watch comes before the listing, so that no file falls between them.
        if let Some(watcher) = self.watcher.as_mut().filter(|_| enter) {
            watcher.cover_folder(&self.project.disk, folder);
        }
        enter
    }

    fn file(&mut self, path: String) {
        let Project { pipeline, file, .. } = self.project;
        let is_matched = self.is_matched(&path);
        let is_named = is_matched || pipeline.names(&path);
        if !is_named
            || self.ledger.owns(&path)
            || file.as_ref().is_some_and(|file| file.path == path)
        {
            return;
        }
        if is_matched {
            self.found.push(path);
        } else if file.is_some() {
            self.lookalikes.push(path);
        }
    }

    fn trouble(&mut self, path: &str, message: String) {
        if self.is_matched(path)
            || self.project.pipeline.may_lie_in(path) && self.project.disk.os(path).is_dir()
        {
            self.troubles.push((path.into(), message));
        }
    }
}

//! One engine at a time. A `build` that finds a `watch` running has it do the work.
//!
//! They talk through files, which work on every system and mount: `build` leaves `ID.ask` or
//! `ID.force`, and `watch` answers with `ID.done` once the outputs are current.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
    thread,
    time::Duration,
};

use super::{Home, in_folder};
use crate::{Event, hash};

/// The right to change the outputs and the state. The system takes it back when its process ends.
pub struct Lock(#[allow(dead_code)] File);

/// How waiting for the lock ended.
pub enum Turn {
    Ours(Lock),
    /// A `watch` has the lock, and brought the outputs up to date with these events.
    Served(Vec<Event>),
    Stopped,
}

impl Lock {
    pub fn try_take(home: &Home) -> io::Result<Option<Self>> {
        let open = || {
            File::options().append(true).read(true).create(true).open(home.folder().join("lock"))
        };
        let file = in_folder(home.folder(), open)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some network mounts have no locks, and are better unguarded than unusable.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(Self(file))),
        }
    }

    /// Waits until the lock is free or its holder has done the work.
    pub fn take_or_ask(home: &Home, force: bool, stopped: impl Fn() -> bool) -> io::Result<Turn> {
        let folder = Mailbox::of(home).folder;
        let id =
            hash::of_value(&(std::process::id(), std::time::SystemTime::UNIX_EPOCH.elapsed().ok()));
        let [ask, done] = [if force { "force" } else { "ask" }, "done"]
            .map(|end| folder.join(format!("{id:x}.{end}")));
        let (mut pause, mut asked) = (Duration::from_micros(500), false);
        let turn = loop {
            if let Some(events) =
                fs::read(&done).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok())
            {
                break Turn::Served(events);
            } else if let Some(lock) = Self::try_take(home)? {
                break Turn::Ours(lock);
            } else if stopped() {
                break Turn::Stopped;
            } else if !ask.exists() && !done.exists() {
                in_folder(&folder, || fs::write(&ask, ""))?;
                asked = true;
            }
            thread::sleep(pause);
            pause = (pause * 5 / 4).min(Duration::from_millis(25));
        };
        if asked {
            let _ = (fs::remove_file(ask), fs::remove_file(done));
        }
        Ok(turn)
    }
}

/// The side of `watch`.
pub struct Mailbox {
    pub folder: PathBuf,
    /// The requests being served, and all that has happened since the first came.
    accepted: Vec<PathBuf>,
    events: Vec<Event>,
}

impl Mailbox {
    pub fn of(home: &Home) -> Self {
        Self { folder: home.folder().join("requests"), accepted: Vec::new(), events: Vec::new() }
    }

    /// Accepts the new requests. If there are any, says whether one forces a full build.
    pub fn accept(&mut self) -> Option<bool> {
        let mut force = None;
        for request in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|e| e.path())
        {
            let kind = request.extension().unwrap_or_default();
            if (kind == "ask" || kind == "force") && !self.accepted.contains(&request) {
                force = force.max(Some(kind == "force"));
                self.accepted.push(request);
            }
        }
        force
    }

    pub fn is_serving(&self) -> bool {
        !self.accepted.is_empty()
    }

    /// Keeps an event for those who wait. Failures are left to the answer, which has all that stand.
    pub fn overhear(&mut self, event: &Event) {
        use psxmill_sdk::Level::Error;
        let is_told_later = matches!(
            event,
            Event::Report { level: Error, .. } | Event::Progress { .. } | Event::Idle { .. }
        );
        if self.is_serving() && !is_told_later {
            self.events.push(event.clone());
        }
    }

    /// Answers every accepted request, ending with these events.
    pub fn answer(&mut self, last: impl Iterator<Item = Event>) {
        self.events.extend(last);
        let answer = hash::encode(&std::mem::take(&mut self.events), Vec::new());
        for request in self.accepted.drain(..) {
            let _ = fs::write(request.with_extension("done"), &answer);
            let _ = fs::remove_file(request);
        }
    }
}

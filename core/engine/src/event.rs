//! What the engine tells of its work. Paths are as in [`path`](crate::path), and not yet printable.

use std::time::Duration;

use psxmill_sdk::Level;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// A job changed these outputs.
    Wrote { source: String, outputs: Vec<String>, took: Duration },
    /// A file was moved to the trash.
    Removed { path: String, trash: String, why: Removal },
    /// A note, a warning, or with [`Level::Error`] a failure.
    Report { level: Level, path: String, message: String },
    /// How far the present wave of work has come.
    Progress { done: usize, total: usize },
    /// The outputs are as current as they can be made. `ran` counts the jobs run since the last time.
    Idle { ran: usize, failing: usize },
}

/// Why a file went to the trash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Removal {
    /// It is an output that nothing makes any more.
    Orphaned,
    /// It is an output that was changed by hand.
    Edited,
    /// It was in an output's place, and psxmill did not write it.
    Stranger,
    /// It belongs to a series, and a later output has its name.
    Superseded,
}

impl Event {
    pub(crate) fn warning(path: impl Into<String>, message: impl ToString) -> Self {
        Self::Report { level: Level::Warning, path: path.into(), message: message.to_string() }
    }
}

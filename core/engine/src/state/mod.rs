//! What is kept between runs, in `.psxmill/`. All of it but the trash is a cache.

mod blobs;
mod flight;
mod journal;
mod lock;
mod record;
mod trash;

use std::{
    io,
    path::{Path, PathBuf},
};

pub use self::{
    blobs::Blobs,
    flight::{Flight, Restart},
    journal::{Encoded, Entry, Journal, Sealed, Stored},
    lock::{Lock, Mailbox, Turn},
    record::*,
    trash::{discard, relocate},
};
use crate::project::folder_of;

/// psxmill's own folder in a project.
pub const FOLDER: &str = ".psxmill";

/// The state folder of one pipeline file. Two files in one folder would otherwise take each
/// other's outputs for orphans.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn of(pipeline_file: &Path) -> io::Result<Self> {
        let root = dunce::canonicalize(folder_of(pipeline_file))?;
        Ok(Self(
            root.join(FOLDER).join("state").join(pipeline_file.file_name().unwrap_or_default()),
        ))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    pub fn blobs(&self) -> PathBuf {
        self.0.join("assets")
    }

    /// Where outputs are written before they are renamed into place, and scratch folders are made.
    pub fn staging(&self) -> PathBuf {
        self.0.join("staging")
    }

    pub fn plugin_copies(&self) -> PathBuf {
        self.0.join("plugins")
    }

    pub fn last_good_pipeline(&self) -> PathBuf {
        self.0.join("last-good")
    }
}

/// Runs `create`, and once more after making `folder` if it was missing: anyone may delete a cache.
pub fn in_folder<T>(folder: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    create().or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => std::fs::create_dir_all(folder).and_then(|()| create()),
        _ => Err(error),
    })
}

/// An error without the name of the temporary file that it struck, which differs every time.
pub fn plainly(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" at path ").next().unwrap_or(&text).into()
}

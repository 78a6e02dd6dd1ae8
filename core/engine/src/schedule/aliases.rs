//! The other spellings of the outputs' folders. Through a link or `..`, a glob can reach an output
//! by another path than the one it was written to.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use crate::{disk::Disk, path};

#[derive(Default)]
pub struct Aliases {
    known: HashSet<String>,
    by_real_path: HashMap<PathBuf, Vec<String>>,
}

impl Aliases {
    /// Takes note of an output that is in place.
    pub fn add(&mut self, disk: &Disk, output: &str) {
        let folder = path::folder(output);
        if !self.known.contains(folder)
            && let Some(real) = disk.real(folder)
        {
            self.known.insert(folder.into());
            self.by_real_path.entry(real).or_default().push(folder.into());
        }
    }

    /// The paths by which outputs were written to `folder`.
    pub fn of(&self, disk: &Disk, folder: &str) -> &[String] {
        disk.real(folder).and_then(|real| self.by_real_path.get(&real)).map_or(&[], Vec::as_slice)
    }
}

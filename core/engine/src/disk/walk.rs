//! Walking a tree. Links are followed, but neither out of bounds nor in a circle.

use std::{fs, io, path::PathBuf};

use super::{Disk, refusal};
use crate::path;

/// What a walk reports to.
pub trait Visitor {
    /// Whether to look in `folder`. It is listed only after this returns.
    fn enter(&mut self, folder: &str) -> bool;

    fn file(&mut self, path: String);

    /// Something at `path` could not be looked at.
    fn trouble(&mut self, _path: &str, _message: String) {}
}

impl Disk {
    /// Visits whatever is at `path`: nothing, a file, or a folder and all below it.
    pub fn walk(&self, path: &str, visitor: &mut impl Visitor) {
        let Some(metadata) = self.entry(path) else { return };
        if metadata.is_file() {
            return visitor.file(path.into());
        }
        let above = path::ancestors(path).skip(1).filter_map(|f| self.real(f));
        self.visit(path.into(), metadata.file_type(), &mut above.collect(), visitor);
    }

    /// `above` has the real folders from which the walk followed a link.
    fn visit(
        &self,
        path: String,
        kind: fs::FileType,
        above: &mut Vec<PathBuf>,
        visitor: &mut impl Visitor,
    ) {
        if kind.is_file() {
            visitor.file(path);
        } else if kind.is_dir() {
            self.descend(&path, above, visitor);
        } else if kind.is_symlink() {
            let Some(real) = self.real(&path) else { return };
            let Some(here) = self.real(path::folder(&path)) else { return };
            above.push(here);
            if !self.may_read(&path) {
                visitor.trouble(&path, refusal("where this link leads"));
            } else if real.is_file() {
                visitor.file(path);
            } else if real.is_dir() && !above.iter().any(|folder| folder.starts_with(&real)) {
                self.descend(&path, above, visitor);
            }
            above.pop();
        }
    }

    fn descend(&self, folder: &str, above: &mut Vec<PathBuf>, visitor: &mut impl Visitor) {
        if !visitor.enter(folder) {
            return;
        }
        let entries = match fs::read_dir(self.os(folder)) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            Err(error) => return visitor.trouble(folder, format!("cannot be listed: {error}")),
        };
        let entries = entries.flatten().filter_map(|entry| {
            Some((path::join(folder, &path::from_os(entry.file_name())), entry.file_type().ok()?))
        });
        // Collected first, so that only one folder is open at a time.
        for (path, kind) in entries.collect::<Vec<_>>() {
            self.visit(path, kind, above, visitor);
        }
    }
}

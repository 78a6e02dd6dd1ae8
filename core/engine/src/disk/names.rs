//! The names in one folder, for references that do not spell them exactly.

use std::{collections::BTreeSet, fs, path::Path};

use crate::path;

/// Each name in folded case, then as it is.
pub struct Names(BTreeSet<(String, String)>);

impl Names {
    pub fn read(folder: &Path) -> Self {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        Self(entries.map(|entry| entry_for(&path::from_os(entry.file_name()))).collect())
    }

    pub fn set(&mut self, name: &str, exists: bool) {
        if exists {
            self.0.insert(entry_for(name));
        } else {
            self.0.remove(&entry_for(name));
        }
    }

    /// The name that `wanted` means: itself, or the first that differs only in case. If it was
    /// saved in an encoding that lost its accents, the one name that has accents in those places.
    pub fn find(&self, wanted: &str) -> Option<&str> {
        let exact = entry_for(wanted);
        let first = self.0.range((exact.0.clone(), String::new())..).next();
        let found = self.0.get(&exact).or(first.filter(|(folded, _)| *folded == exact.0));
        if found.is_some() || !wanted.contains(char::REPLACEMENT_CHARACTER) {
            return found.map(|(_, name)| &name[..]);
        }
        let wanted = outline(&exact.0);
        let mut alike = self.0.iter().filter(|(folded, _)| outline(folded) == wanted);
        alike.next().filter(|_| alike.next().is_none()).map(|(_, name)| &name[..])
    }
}

fn entry_for(name: &str) -> (String, String) {
    (path::fold(name).into(), name.into())
}

/// The ASCII characters of `name`, with a gap for each run of others.
fn outline(name: &str) -> Vec<Option<char>> {
    let mut outline: Vec<_> = name.chars().map(|c| c.is_ascii().then_some(c)).collect();
    outline.dedup_by(|a, b| a.is_none() && b.is_none());
    outline
}

//! How a job reaches files. Every answer is recorded as a fact, and none is out of bounds.

use std::path::{Path, PathBuf};

use psxmill_sdk::{Found, Result, bail, ensure, error};

use super::{Run, check};
use crate::{
    disk::{Disk, Stamp, refusal},
    hash::{self, Hash},
    path,
    state::{self, Fact, in_folder},
};

impl<'a> Run<'a> {
    pub(super) fn disk(&self) -> &'a Disk {
        &self.shop.project.disk
    }

    /// Follows a reference in the file at `referrer`.
    pub(super) fn find(&mut self, referrer: &str, reference: &str) -> Found {
        // With no referrer it comes from the pipeline file, and only there does `~` mean anything.
        let reference = if referrer.is_empty() {
            path::typed(reference)
        } else {
            reference.trim().replace('\\', "/")
        };
        // Blender spells "beside this file" with two slashes.
        let reference = reference.strip_prefix("//").unwrap_or(&reference);
        let folder = path::folder(referrer);
        let mut candidates = vec![self.disk().relative(&path::resolve(folder, reference))];
        if !referrer.is_empty() {
            // A file that came from another machine is often beside its referrer, or in a folder
            // of the old name that is inside or next to the referrer's.
            let name = path::file_name(reference);
            let last_two = path::join(path::file_name(path::folder(reference)), name);
            let nearby = [name, &last_two, &format!("../{last_two}")];
            let leaves_folder = path::is_absolute(reference) || reference.starts_with("../");
            let names_folder = !last_two.starts_with("../");
            let nearby = &nearby[..if leaves_folder && names_folder { nearby.len() } else { 1 }];
            for candidate in nearby.iter().map(|tail| path::resolve(folder, tail)) {
                candidates.extend((!candidates.contains(&candidate)).then_some(candidate));
            }
        }
        let mut refused = None;
        for (i, candidate) in candidates.iter().enumerate() {
            match self.locate(candidate) {
                Ok(Some(path)) => return Found { path, exists: true },
                // A guess at a folder is no reason to warn of the bounds.
                Err(_) if i < 2 => refused = refused.or(Some(candidate)),
                _ => {}
            }
        }
        let is_foreign = path::is_absolute(reference) && !self.disk().os(&candidates[0]).exists();
        if let Some(refused) = refused.filter(|_| !is_foreign) {
            self.warn(refusal(refused));
        }
        let would_be =
            candidates.get(usize::from(is_foreign && refused.is_some())).unwrap_or(&candidates[0]);
        Found { path: would_be.clone(), exists: false }
    }

    /// The file that `path` means, if there is one; an error if it is out of bounds.
    pub(super) fn locate(&mut self, path: &str) -> Result<Option<String>> {
        let disk = self.disk();
        if self.is_scratch(&disk.os(path)) {
            return Ok(disk.os(path).is_file().then(|| path.into()));
        }
        let found = (!path::is_outside(path) || disk.may_read(path)).then(|| disk.locate(path));
        if let Some(found) = &found {
            self.fact(Fact::Entry { path: path.into(), found: found.clone() });
        }
        match found {
            Some(found) if found.as_ref().is_none_or(|found| disk.may_read(found)) => Ok(found),
            _ => {
                self.fact(Fact::Refused { path: found.flatten().unwrap_or_else(|| path.into()) });
                bail!("{}", refusal(path))
            }
        }
    }

    /// The path of a file that a plugin wants to read.
    pub(super) fn existing(&mut self, path: &str) -> Result<String> {
        let path = self.disk().relative(&path::resolve("", &path.replace('\\', "/")));
        self.locate(&path)?.ok_or_else(|| error!("{path} was not found"))
    }

    /// The content of a file that is known to be in bounds, and its hash.
    pub(super) fn read(&mut self, path: &str) -> Result<(Vec<u8>, Hash)> {
        let (bytes, stamp) = self.disk().read(path).inspect_err(|_| self.obstacle(path))?;
        // The very bytes that the plugin gets, which may be more or fewer than the stamp says.
        let hash = hash::of_bytes(&bytes);
        let stamp = if stamp.len == bytes.len() as u64 { stamp } else { stamp.void() };
        self.content(path, hash, stamp);
        Ok((bytes, hash))
    }

    /// The hash of a file that is known to be in bounds, which another program will read.
    pub(super) fn track(&mut self, path: &str) -> Result<Hash> {
        let (hash, stamp) = self.disk().hash(path).inspect_err(|_| self.obstacle(path))?;
        self.content(path, hash, stamp);
        Ok(hash)
    }

    pub(super) fn list(&mut self, folder: &str, glob: &str) -> Result<Vec<String>> {
        let listing = self.disk().list(folder, glob).inspect_err(|_| self.obstacle(folder))?;
        let own = self.task.previous.as_ref().map_or(&[][..], |record| &record.outputs);
        let files = check::listed(&listing, own);
        self.fact(Fact::Listing {
            folder: folder.into(),
            glob: glob.into(),
            hash: hash::of_value(&files),
        });
        Ok(files.into_iter().map(String::from).collect())
    }

    pub(super) fn scratch(&mut self) -> Result<PathBuf> {
        let parent = self.shop.staging().unwrap_or_else(std::env::temp_dir);
        let folder =
            in_folder(&parent, || tempfile::Builder::new().prefix("psxmill-").tempdir_in(&parent));
        let folder = folder.map_err(|cause| {
            self.obstacle(state::FOLDER);
            error!("no scratch folder can be made: {}", state::plainly(&cause))
        })?;
        self.scratch.push(folder);
        Ok(self.scratch[self.scratch.len() - 1].path().into())
    }

    pub(super) fn is_scratch(&self, path: &Path) -> bool {
        self.scratch.iter().any(|folder| path.starts_with(folder))
    }

    /// Accepts a file that a plugin hands back by its path.
    pub(super) fn check_handed(&self, file: &Path) -> Result<()> {
        let is_input = |(_, item): &(_, std::sync::Arc<crate::state::Item>)| {
            self.disk().os(&item.name.source) == file
        };
        let allowed = self.is_scratch(file) || self.task.inputs.iter().any(is_input);
        ensure!(allowed, "{} is neither an input nor in a scratch folder", file.display());
        Ok(())
    }

    pub(super) fn obstacle(&self, path: &str) {
        self.fact(Fact::Obstacle { path: path.into() });
    }

    fn content(&self, path: &str, hash: Hash, stamp: Stamp) {
        if self.scratch.is_empty() || !self.is_scratch(&self.disk().os(path)) {
            self.fact(Fact::Content { path: path.into(), hash, stamp });
        }
    }
}

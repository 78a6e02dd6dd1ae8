//! The assets that pass from one job to another, stored by the hash of their content.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::in_folder;
use crate::hash::{self, Hash};

pub enum Blobs {
    Folder(PathBuf),
    /// For a conversion, which leaves nothing behind.
    Memory(Mutex<HashMap<Hash, Arc<Vec<u8>>>>),
}

impl Blobs {
    pub fn put(&self, bytes: Vec<u8>) -> io::Result<Hash> {
        let hash = hash::of_bytes(&bytes);
        match self {
            Self::Memory(blobs) => drop(blobs.lock().insert(hash, Arc::new(bytes))),
            Self::Folder(folder) => store(folder, hash, |file| file.write_all(&bytes))?,
        }
        Ok(hash)
    }

    /// Stores the content of a file without holding it all.
    pub fn put_file(&self, source: &Path) -> io::Result<Hash> {
        let Self::Folder(folder) = self else { return self.put(fs::read(source)?) };
        let hash = hash::of_stream(fs::File::open(source)?)?;
        store(folder, hash, |file| {
            io::copy(&mut fs::File::open(source)?, file.as_file_mut()).map(drop)
        })?;
        Ok(hash)
    }

    /// The blob, unless it is gone or damaged. A damaged one is removed, so that it is made again.
    pub fn get(&self, hash: Hash) -> Option<Arc<Vec<u8>>> {
        match self {
            Self::Memory(blobs) => blobs.lock().get(&hash).cloned(),
            Self::Folder(folder) => {
                let bytes = fs::read(file_of(folder, hash)).ok()?;
                self.sound(hash, hash::of_bytes(&bytes)).then(|| Arc::new(bytes))
            }
        }
    }

    /// Copies the blob to a new file, and says whether it was there to copy.
    pub fn copy_to(&self, hash: Hash, target: &Path) -> io::Result<bool> {
        match self {
            _ if !self.has(hash) => return Ok(false),
            Self::Memory(blobs) => fs::write(target, &*blobs.lock()[&hash])?,
            Self::Folder(folder) => drop(fs::copy(file_of(folder, hash), target)?),
        }
        Ok(self.sound(hash, hash::of_stream(fs::File::open(target)?)?))
    }

    pub fn has(&self, hash: Hash) -> bool {
        match self {
            Self::Memory(blobs) => blobs.lock().contains_key(&hash),
            Self::Folder(folder) => file_of(folder, hash).exists(),
        }
    }

    pub fn remove(&self, hash: Hash) {
        match self {
            Self::Memory(blobs) => drop(blobs.lock().remove(&hash)),
            Self::Folder(folder) => drop(fs::remove_file(file_of(folder, hash))),
        }
    }

    /// Removes every file but the blobs that are `wanted`: what killed runs left behind.
    pub fn sweep(&self, wanted: impl Fn(Hash) -> bool) {
        let Self::Folder(folder) = self else { return };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let hash = Hash::from_str_radix(&entry.file_name().to_string_lossy(), 16);
            if !hash.is_ok_and(&wanted) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn sound(&self, expected: Hash, found: Hash) -> bool {
        if expected != found {
            self.remove(expected);
        }
        expected == found
    }
}

fn store(
    folder: &Path,
    hash: Hash,
    write: impl FnOnce(&mut NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let target = file_of(folder, hash);
    if !target.exists() {
        let mut partial = in_folder(folder, || NamedTempFile::new_in(folder))?;
        write(&mut partial)?;
        partial.persist(target)?;
    }
    Ok(())
}

fn file_of(folder: &Path, hash: Hash) -> PathBuf {
    folder.join(format!("{hash:016x}"))
}

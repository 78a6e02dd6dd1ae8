//! Moving files: into their place, or into the trash, which nothing here ever empties.

use std::{fs, io, path::Path, time::SystemTime};

use super::{FOLDER, in_folder};
use crate::{disk::Disk, path};

/// Moves the file at `path` to the trash, and gives the path it has there.
pub fn discard(disk: &Disk, path: &str) -> io::Result<String> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let name = if path::is_outside(path) { path::file_name(path) } else { path };
    let is_free = |trash: &str| {
        let mut folders = path::ancestors(trash).skip(1).take(name.matches('/').count());
        disk.os(trash).symlink_metadata().is_err() && !folders.any(|f| disk.os(f).is_file())
    };
    let mut trash = format!("{FOLDER}/trash/{now}/{name}");
    for again in 2.. {
        if is_free(&trash) {
            break;
        }
        trash = format!("{FOLDER}/trash/{now}-{again}/{name}");
    }
    relocate(&disk.os(path), &disk.os(&trash))?;
    Ok(trash)
}

/// Moves a file so that it appears whole at `to`, whose folder is made if need be.
pub fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    match in_folder(folder, || rename(from, to)) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            // The name is always the same, so what a killed run leaves is replaced by the next.
            let beside = folder.join(".psxmill-partial");
            let copied =
                in_folder(folder, || fs::copy(from, &beside)).and_then(|_| rename(&beside, to));
            copied.inspect_err(|_| drop(fs::remove_file(&beside)))?;
            fs::remove_file(from)
        }
        result => result,
    }
}

/// On Windows a reader of the old file, often a virus scanner, blocks the rename for a moment.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let mut pauses = [5, 20, 75, 200].into_iter().filter(|_| cfg!(windows));
    loop {
        match (fs::rename(from, to), pauses.next()) {
            (Err(error), Some(pause)) if matches!(error.raw_os_error(), Some(5 | 32)) => {
                std::thread::sleep(std::time::Duration::from_millis(pause));
            }
            (result, _) => return result,
        }
    }
}

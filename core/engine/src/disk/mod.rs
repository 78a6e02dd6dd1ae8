//! The project on disk: reading within its bounds, and finding files as people spell them.

mod names;
mod stamp;
mod walk;

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;
use parking_lot::Mutex;
use psxmill_sdk::{Result, ensure, error, limits};

use self::names::Names;
pub use self::{stamp::Stamp, walk::Visitor};
use crate::{
    config::Pattern,
    hash::{self, Hash},
    path,
};

/// Whether a file can be opened in any letter case, so that opening it does not prove its spelling.
const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

pub struct Disk {
    /// The project's folder, with no link in it.
    root: PathBuf,
    /// What else may be read.
    read_roots: Vec<PathBuf>,
    /// The names in the folders where a reference was not found as it was spelled.
    folders: Mutex<HashMap<String, Names>>,
    /// Every glob that jobs have asked for, with its files while those are current.
    listings: Mutex<HashMap<ListingKey, Asked>>,
}

/// A folder, and a glob from it.
pub type ListingKey = (String, String);
type Asked = (Pattern, Option<Arc<Listing>>);

/// The files that a glob matches.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<String>,
    /// The folders that were looked in.
    pub folders: Vec<String>,
}

impl Disk {
    pub fn new(root: &Path) -> io::Result<Self> {
        let (folders, listings) = Default::default();
        Ok(Self { root: dunce::canonicalize(root)?, read_roots: Vec::new(), folders, listings })
    }

    /// Allows reading in and below these paths.
    pub fn allow(&mut self, paths: &[String]) {
        let paths: Vec<_> = paths.iter().map(|path| self.os(path)).collect();
        self.read_roots.extend(paths);
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The system's path for `path`.
    pub fn os(&self, path: &str) -> PathBuf {
        path::to_os(&self.root, path)
    }

    /// `path` from the project's folder, if it is inside it.
    pub fn relative(&self, path: &str) -> String {
        if !path::is_absolute(path) {
            return path.into();
        }
        let root = path::from_os(&self.root);
        let rest = path.strip_prefix(&root).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        rest.map_or(path, |rest| rest.trim_start_matches('/')).into()
    }

    /// The path that the system's `path` has here.
    pub fn path_of(&self, path: &Path) -> String {
        self.relative(&path::resolve("", &path::from_os(path)))
    }

    /// Whether `path`, with its links followed, is in the project or one of its read roots.
    /// One that does not exist is judged by its nearest folder that does.
    pub fn may_read(&self, path: &str) -> bool {
        let path = self.os(path);
        let real = path.ancestors().find_map(|path| dunce::canonicalize(path).ok());
        real.is_some_and(|real| {
            let mut roots =
                self.read_roots.iter().filter_map(|root| dunce::canonicalize(root).ok());
            real.starts_with(&self.root) || roots.any(|root| real.starts_with(root))
        })
    }

    /// Whether two paths lead to one file.
    pub fn same_file(&self, a: &str, b: &str) -> bool {
        self.real(a).is_some_and(|a| Some(a) == self.real(b))
    }

    /// Where `path` leads, with its links followed, if it exists.
    pub fn real(&self, path: &str) -> Option<PathBuf> {
        dunce::canonicalize(self.os(path)).ok()
    }

    pub fn read(&self, path: &str) -> Result<(Vec<u8>, Stamp)> {
        let (file, stamp) = self.open(path)?;
        let (len, most) = (stamp.len, limits::FILE_BYTES);
        ensure!(len <= most, "the file has {len} bytes, and the limit is {most}");
        let mut bytes = Vec::with_capacity(len as usize + 1);
        file.take(most).read_to_end(&mut bytes)?;
        Ok((bytes, stamp))
    }

    pub fn hash(&self, path: &str) -> Result<(Hash, Stamp)> {
        let (file, stamp) = self.open(path)?;
        Ok((hash::of_stream(file)?, stamp))
    }

    fn open(&self, path: &str) -> Result<(fs::File, Stamp)> {
        let path = self.os(path);
        // Opening a pipe would block, so look first.
        let metadata = fs::metadata(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => error!("there is no such file"),
            _ => error.into(),
        })?;
        ensure!(metadata.is_file(), "it is not a file");
        Ok((fs::File::open(path)?, Stamp::before_reading(&metadata)))
    }

    /// What has the name `path`. A file that was renamed to another letter case has it no longer.
    fn entry(&self, path: &str) -> Option<fs::Metadata> {
        let file = self.os(path);
        let metadata = file.symlink_metadata().ok()?;
        let is_respelled = IGNORES_CASE
            && !metadata.is_symlink()
            && !path::is_outside(path)
            && dunce::canonicalize(&file).is_ok_and(|real| real.file_name() != file.file_name());
        (!is_respelled).then_some(metadata)
    }

    /// The file that `path` means, in whatever letter case it has.
    pub fn locate(&self, path: &str) -> Option<String> {
        if !IGNORES_CASE && self.os(path).is_file() {
            return Some(path.into());
        }
        let spelled = self.spell(path);
        ((IGNORES_CASE || spelled != path) && self.os(&spelled).is_file()).then_some(spelled)
    }

    /// `path` with each name as the disk spells it, as far as they exist.
    pub fn spell(&self, path: &str) -> String {
        let (folder, name) = (path::folder(path), path::file_name(path));
        if path::ancestors(path).nth(1).is_none() {
            return path.into();
        }
        let is_spelled = !IGNORES_CASE && self.os(folder).is_dir();
        let folder = if is_spelled { folder.into() } else { self.spell(folder) };
        // Listing under the lock keeps an older listing from outliving `note`.
        let mut folders = self.folders.lock();
        let names = folders.entry(folder.clone()).or_insert_with(|| Names::read(&self.os(&folder)));
        path::join(&folder, names.find(name).unwrap_or(name))
    }

    /// The files that `glob` matches from `folder`, in order.
    pub fn list(&self, folder: &str, glob: &str) -> Result<Arc<Listing>> {
        let mut listings = self.listings.lock();
        let key = (folder.to_owned(), glob.to_owned());
        if let Some((_, Some(listing))) = listings.get(&key) {
            return Ok(listing.clone());
        }
        let pattern = Pattern::new(folder, &self.relative(&path::typed(glob)))
            .map_err(|e| error!("`{glob}`: {e}"))?;
        ensure!(self.may_read(pattern.prefix()), "{}", refusal(pattern.prefix()));
        let mut lister = Lister { pattern: &pattern, listing: Listing::default() };
        self.walk(start_of(&pattern), &mut lister);
        lister.listing.files.sort_unstable();
        let listing = Arc::new(lister.listing);
        listings.insert(key, (pattern, Some(listing.clone())));
        Ok(listing)
    }

    /// Takes note that something came or went at `path`, and gives the listings that this outdates.
    pub fn note(&self, path: &str) -> Vec<ListingKey> {
        let mut folders = self.folders.lock();
        if let Some(names) = folders.get_mut(path::folder(path)) {
            names.set(path::file_name(path), self.entry(path).is_some());
        }
        if !folders.is_empty() && !self.os(path).is_file() {
            folders.retain(|folder, _| path::below(folder, path).is_none());
        }
        drop(folders);
        let mut listings = self.listings.lock();
        let outdated = listings.iter_mut().filter(|(_, (pattern, _))| self.touches(pattern, path));
        let forget = |(key, (_, listing)): (&ListingKey, &mut (_, Option<_>))| {
            *listing = None;
            key.clone()
        };
        outdated.map(forget).collect()
    }

    /// Whether a change at `path` could change a listing that was asked for.
    pub fn is_listed(&self, path: &str) -> bool {
        self.listings.lock().values().any(|(pattern, _)| self.touches(pattern, path))
    }

    /// Forgets all that was remembered of the disk.
    pub fn forget(&self) {
        self.folders.lock().clear();
        self.listings.lock().values_mut().for_each(|(_, listing)| *listing = None);
    }

    fn touches(&self, pattern: &Pattern, path: &str) -> bool {
        pattern.matches(path).is_some() || pattern.may_lie_in(path) && !self.os(path).is_file()
    }
}

/// Where a walk for `pattern` starts. Inside the project even the fixed prefix may be in another case.
pub fn start_of(pattern: &Pattern) -> &str {
    if path::is_outside(pattern.prefix()) { pattern.prefix() } else { "" }
}

/// Why `path` was not read.
pub fn refusal(path: &str) -> String {
    format!("{path} is outside the project and was not read; `read_roots` can allow its folder")
}

struct Lister<'a> {
    pattern: &'a Pattern,
    listing: Listing,
}

impl Visitor for Lister<'_> {
    fn enter(&mut self, folder: &str) -> bool {
        let enter = self.pattern.may_lie_in(folder);
        self.listing.folders.extend(enter.then(|| folder.to_owned()));
        enter
    }

    fn file(&mut self, path: String) {
        self.listing.files.extend(self.pattern.matches(&path).is_some().then_some(path));
    }
}

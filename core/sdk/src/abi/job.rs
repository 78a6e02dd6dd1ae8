//! The plugin's side of a job: safe calls into the host.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    ptr::{null, null_mut},
};

use super::{
    copy,
    lend::{self, Lender},
    raw::{self, Slice, Str},
};
use crate::{Asset, Error, Image, Layout, Level, NONE, Name, Result, Texture};

/// A plugin's only way to the world. The host records what is asked of it, also when nothing is
/// found, and runs the job again when an answer would change.
///
/// Paths have forward slashes and start at the project's folder. Their letter case is ignored.
pub struct Job<'host> {
    raw: &'host raw::Job,
    name: Name,
}

/// Where a reference leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// The file's path, or the one it would have.
    pub path: String,
    /// Whether there is such a file that the job may read.
    pub exists: bool,
}

// Every `unsafe` block below calls the host with arguments that outlive the call, and reads
// results that the host keeps until the operation returns, which is the lifetime of the `Job`.
#[allow(clippy::undocumented_unsafe_blocks)]
impl<'host> Job<'host> {
    /// # Safety
    /// `raw` is a job that the host lends for `'host`.
    pub(super) unsafe fn new(raw: &'host raw::Job) -> Self {
        Self { raw, name: unsafe { copy::name(&raw.name) } }
    }

    /// The asset at hand. While a file is being read, `source` is that file, sidecar or not.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The path that a writer's file gets. For other operations it is the stage's first output,
    /// and empty if there is none.
    pub fn output(&self) -> String {
        unsafe { copy::text(self.raw.output) }
    }

    /// The project's folder on disk, for a plugin that starts programs in it.
    pub fn project_folder(&self) -> PathBuf {
        unsafe { copy::path(self.raw.project) }
    }

    /// Whether textures come from a `textures` stage, and so may differ from their source files.
    pub fn textures_are_finished(&self) -> bool {
        self.raw.textures_finished.is_set()
    }

    /// Follows a reference in the file being read, as people write them: in any letter case, with
    /// backslashes, or with a folder from another machine.
    pub fn find(&self, reference: &str) -> Found {
        self.find_from(&self.name.source, reference)
    }

    /// Follows a reference in the file at `referrer`. With `""`, it starts at the project's folder.
    pub fn find_from(&self, referrer: &str, reference: &str) -> Found {
        let (referrer, reference, mut path) =
            (Str::text(referrer), Str::text(reference), Str::EMPTY);
        let exists = unsafe { (self.raw.find)(self.raw, referrer, reference, &mut path) };
        Found { path: unsafe { copy::text(path) }, exists }
    }

    /// The content of a file.
    pub fn read(&self, path: &str) -> Result<&'host [u8]> {
        let mut bytes = Slice::EMPTY;
        self.check(unsafe { (self.raw.read)(self.raw, Str::text(path), &mut bytes) })?;
        Ok(unsafe { bytes.get() })
    }

    /// Depends on the content of a file that another program will read.
    pub fn track(&self, path: &str) -> Result<()> {
        self.check(unsafe { (self.raw.read)(self.raw, Str::text(path), null_mut()) })
    }

    /// The sorted paths of the files that `glob` matches from `folder`, which is taken literally.
    pub fn list(&self, folder: &str, glob: &str) -> Result<Vec<String>> {
        let (folder, glob, mut paths) = (Str::text(folder), Str::text(glob), Slice::EMPTY);
        self.check(unsafe { (self.raw.list)(self.raw, folder, glob, &mut paths) })?;
        Ok(unsafe { paths.get().iter().map(|&path| copy::text(path)).collect() })
    }

    /// The assets in a file, at least one, by whichever plugin reads its format.
    pub fn decode(&self, path: &str) -> Result<Vec<Asset>> {
        self.decode_raw(path, null())
    }

    /// The same for bytes that are no file of their own. `name` chooses the reader, with the content.
    pub fn decode_bytes(&self, name: &str, bytes: &[u8]) -> Result<Vec<Asset>> {
        self.decode_raw(name, &Slice::of(bytes))
    }

    fn decode_raw(&self, path: &str, bytes: *const raw::Bytes) -> Result<Vec<Asset>> {
        let mut assets = Slice::EMPTY;
        self.check(unsafe { (self.raw.decode)(self.raw, Str::text(path), bytes, &mut assets) })?;
        unsafe { assets.get().iter().map(|asset| copy::asset(asset)).collect() }
    }

    /// What a file called `name` beside the output would hold, by whichever plugin writes its
    /// extension. That plugin's own sidecars are written; this file is not.
    pub fn encode(&self, name: &str, asset: &Asset) -> Result<&'host [u8]> {
        let (mut lender, mut bytes) = (Lender::default(), Slice::EMPTY);
        let asset = lender.asset(asset);
        self.check(unsafe { (self.raw.encode)(self.raw, Str::text(name), &asset, &mut bytes) })?;
        Ok(unsafe { bytes.get() })
    }

    /// The size and place of a texture as the pipeline finished it. Unlike
    /// [`texture`](Self::texture), it does not make the job depend on the pixels.
    ///
    /// It is `None` for an unknown texture, and for a missing one, of which the host warns.
    pub fn layout(&self, texture: &Texture) -> Result<Option<Layout>> {
        let (mut lender, mut layout) = (Lender::default(), null());
        let texture = lender.texture(texture);
        self.check(unsafe { (self.raw.layout)(self.raw, &texture, &mut layout) })?;
        unsafe { layout.as_ref() }.map(copy::layout).transpose()
    }

    /// A texture as the pipeline finished it, with all its palettes; `None` as for [`layout`](Self::layout).
    pub fn texture(&self, texture: &Texture) -> Result<Option<Image>> {
        let (mut lender, mut image) = (Lender::default(), null());
        let texture = lender.texture(texture);
        self.check(unsafe { (self.raw.texture)(self.raw, &texture, &mut image) })?;
        (!image.is_null()).then(|| unsafe { copy::image(image) }).transpose()
    }

    /// A new empty folder, which lasts until the job's outputs are in place.
    pub fn scratch(&self) -> Result<PathBuf> {
        let mut path = Slice::EMPTY;
        self.check(unsafe { (self.raw.scratch)(self.raw, &mut path) })?;
        Ok(unsafe { copy::path(path) })
    }

    /// Passes on the operation's main result.
    ///
    /// A writer emits only if it gave the asset another depth or place, and then emits it as
    /// written: that is how models and later stages see it.
    pub fn emit(&self, asset: impl Into<Asset>) -> Result<()> {
        self.emit_raw(NONE, "", asset.into())
    }

    /// Passes on one more asset, whose stem is the main one's with `suffix` after it: `"_2"`.
    pub fn emit_extra(&self, suffix: &str, asset: impl Into<Asset>) -> Result<()> {
        self.emit_raw(NONE, suffix, asset.into())
    }

    /// In a gather, passes on an asset under the name of the input at this index.
    pub fn emit_for(&self, input: usize, asset: impl Into<Asset>) -> Result<()> {
        self.emit_raw(input as u32, "", asset.into())
    }

    fn emit_raw(&self, input: u32, suffix: &str, asset: Asset) -> Result<()> {
        let mut lender = Lender::default();
        let asset = lender.asset(&asset);
        self.check(unsafe { (self.raw.emit)(self.raw, input, Str::text(suffix), &asset) })
    }

    /// Gives a writer's file its content.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_beside("", bytes)
    }

    /// Writes a sidecar called `name` in or below the [output](Self::output)'s folder.
    pub fn write_beside(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.check(unsafe { (self.raw.write)(self.raw, Str::text(name), &lend::file(bytes, None)) })
    }

    /// The same, with a file in the [scratch](Self::scratch) folder as its content.
    pub fn move_beside(&self, name: &str, file: &Path) -> Result<()> {
        let file = lend::file(&[], Some(file));
        self.check(unsafe { (self.raw.write)(self.raw, Str::text(name), &file) })
    }

    /// Tells the user something that they would like to know.
    pub fn note(&self, message: impl Display) {
        self.report(Level::Note, NONE, &message);
    }

    /// Tells the user of something that is probably not what they meant.
    pub fn warn(&self, message: impl Display) {
        self.report(Level::Warning, NONE, &message);
    }

    /// In a gather, reports on the input at this index. An error fails that input and no other.
    pub fn report_for(&self, input: usize, level: Level, message: impl Display) {
        self.report(level, input as u32, &message);
    }

    pub(super) fn report(&self, level: Level, input: u32, message: &dyn Display) {
        let message = message.to_string();
        unsafe { (self.raw.report)(self.raw, level as u32, input, Str::text(&message)) }
    }

    /// Fails once the result is no longer wanted or the time is up. Long work asks now and then.
    pub fn check_cancelled(&self) -> Result<()> {
        let cancelled = unsafe { (self.raw.cancelled)(self.raw) };
        if cancelled { Err(Error::new("cancelled")) } else { Ok(()) }
    }

    fn check(&self, succeeded: bool) -> Result<()> {
        let error = || Error::new(unsafe { (self.raw.last_error)(self.raw).to_str() });
        if succeeded { Ok(()) } else { Err(error()) }
    }
}

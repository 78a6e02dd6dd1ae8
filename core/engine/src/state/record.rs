//! What is remembered of a job: all that it read, and all that it made.

use std::{fmt, sync::Arc};

use psxmill_sdk::{Layout, Level, Name, Usage};
use serde::{Deserialize, Serialize};

use crate::{disk::Stamp, hash::Hash, path};

/// What tells an asset from the others that reach a node. It stays the same through a stage.
pub type Key = Arc<str>;

/// A job, in terms that survive a change to the pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct JobName {
    pub stage: String,
    /// The node's number within the stage.
    pub number: usize,
    pub key: Key,
}

/// A job's last run. If that failed, the products and outputs are those of the last good one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The hash of the items that it was given.
    pub inputs: Hash,
    /// The hash of what the pipeline and the plugins made it do.
    pub recipe: Hash,
    pub trace: Trace,
    pub products: Vec<(Key, Arc<Item>)>,
    /// Products are stored only if another job wants them.
    pub has_products: bool,
    pub outputs: Vec<Written>,
    /// Its warnings and errors.
    pub reports: Vec<Report>,
    /// The run of psxmill in which it failed. A new run tries again.
    pub failed_in: Option<u64>,
    pub reason: Reason,
}

/// Everything that a job asked for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    pub plugins: Vec<String>,
    /// The extensions by which it chose plugins; `*` if it chose a reader by content.
    pub formats: Vec<String>,
    pub facts: Vec<Fact>,
}

/// A question that a job asked of the world, with the answer it got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// The file at `path` had this content.
    Content { path: String, hash: Hash, stamp: Stamp },
    /// `path` meant this file, in some letter case, or none.
    Entry { path: String, found: Option<String> },
    /// The paths that `glob` matched from `folder` had this hash.
    Listing { folder: String, glob: String, hash: Hash },
    /// The texture `key` came out of `stage` with pixels, or just a layout, of this hash.
    Texture { stage: String, key: Key, pixels: bool, hash: Hash },
    /// `path` was out of bounds.
    Refused { path: String },
    /// Something at `path` was in the way. Only trying again can tell whether it still is.
    Obstacle { path: String },
}

/// An asset on its way to a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: Name,
    /// The end of the stem, if it is one of several assets from its source.
    pub suffix: String,
    pub content: Content,
    /// For `{hash}`.
    pub source_hash: Hash,
    /// What models need of it.
    pub usage: Usage,
    /// How `convert` is to find its place in VRAM.
    pub placing: Placing,
    /// Whether it goes past the steps that `convert` adds: it has its place, or no model needs one.
    pub is_placed: bool,
    /// Whether it is an input of `convert`, in the stage that is added for textures.
    pub is_input: bool,
    /// The textures that other stages finish for it.
    pub needs: Vec<Need>,
}

/// How `convert` finds the place of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Placing {
    /// It keeps its own if it has one, and (0, 0) is none.
    #[default]
    Free,
    /// It keeps its own, even at (0, 0).
    Own,
    /// It gets the depth and place that its model states.
    Stated(Layout),
    /// There is no image to make, only room to keep clear.
    Taken(Layout),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// The file at the item's source path.
    Source(Role),
    /// An asset in the blob store, with its layout if it is an image.
    Asset { hash: Hash, layout: Option<Layout> },
    /// A file in the blob store, with the extension that it was made with.
    File { hash: Hash, extension: String },
}

/// Why a file is a source, which decides what it means if it is missing or unreadable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A glob matched it.
    Matched,
    /// It is in a folder that `files` names, and is passed over if nothing reads it.
    InFolder,
    /// It was given by name, or written by an earlier stage.
    Named,
    /// A model refers to it. It may not exist.
    Texture,
}

/// A texture that a model wants back from a stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    /// How the model refers to it: by its path, or by its name if it is embedded.
    pub id: String,
    pub stage: String,
    /// Its `dir` is that of the model.
    pub name: Name,
    pub content: Content,
    /// What this model needs of it, besides what all of its stage do.
    pub usage: Usage,
    pub placing: Placing,
}

/// An output as its job left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    pub path: String,
    pub hash: Hash,
    pub stamp: Stamp,
    /// Whether a template named it. Only a sidecar can be shared with other jobs.
    pub is_main: bool,
}

/// A file that psxmill wrote, and so may replace or remove.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owned {
    pub path: String,
    /// Its hash, and the one before: this is stored ahead of the rename, which may not have happened.
    pub hashes: [Hash; 2],
    pub keep: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub level: Level,
    pub path: String,
    pub message: String,
}

/// Why a job ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    #[default]
    New,
    Forced,
    Retry,
    Input,
    Recipe,
    Changed(String),
    Output(String),
    StateLost,
}

impl Item {
    pub fn new(name: Name, content: Content) -> Self {
        let (suffix, source_hash, usage, placing, is_placed, is_input, needs) = Default::default();
        Self { name, suffix, content, source_hash, usage, placing, is_placed, is_input, needs }
    }

    /// The blobs that it refers to.
    pub fn blobs(&self) -> impl Iterator<Item = Hash> {
        let contents = self.needs.iter().map(|need| &need.content).chain([&self.content]);
        contents.filter_map(|content| match content {
            Content::Asset { hash, .. } | Content::File { hash, .. } => Some(*hash),
            Content::Source(_) => None,
        })
    }
}

impl Placing {
    /// Of two that are asked of one image, the higher counts. Only equal ones rank the same.
    pub fn rank(&self) -> (u8, Hash) {
        match self {
            Self::Free => (0, 0),
            Self::Own => (1, 0),
            Self::Stated(layout) => (2, crate::hash::of_value(layout)),
            Self::Taken(layout) => (3, crate::hash::of_value(layout)),
        }
    }
}

impl Content {
    /// That of a stored image.
    pub fn layout(&self) -> Option<Layout> {
        if let Self::Asset { layout, .. } = self { *layout } else { None }
    }
}

/// The key of an image in a textures stage, where its folder and stem are all that count.
pub fn texture_key(name: &Name) -> Key {
    path::fold(&path::join(path::folder(&name.source), &name.stem)).into()
}

impl Record {
    pub fn blobs(&self) -> impl Iterator<Item = Hash> {
        self.products.iter().flat_map(|(_, item)| item.blobs())
    }

    pub fn errors(&self) -> impl Iterator<Item = &Report> {
        self.reports.iter().filter(|report| report.level == Level::Error)
    }

    /// Turns the record of a run into that of a failure, for which `last_good` stands in.
    pub fn fail(
        &mut self,
        path: &str,
        message: impl ToString,
        session: u64,
        last_good: Option<&Self>,
    ) {
        self.reports.push(Report {
            level: Level::Error,
            path: path.into(),
            message: message.to_string(),
        });
        self.failed_in = Some(session);
        self.products = last_good.map(|record| record.products.clone()).unwrap_or_default();
        self.outputs = last_good.map(|record| record.outputs.clone()).unwrap_or_default();
    }
}

impl Trace {
    pub fn absorb(&mut self, other: &Self) {
        other.plugins.iter().for_each(|plugin| note(&mut self.plugins, plugin));
        other.formats.iter().for_each(|format| note(&mut self.formats, format));
        self.facts.extend_from_slice(&other.facts);
    }
}

/// Adds `name` to a trace's plugins or formats.
pub fn note(names: &mut Vec<String>, name: &str) {
    if !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
}

impl Fact {
    /// The file that it is about, if it is about one.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Content { path, .. } | Self::Entry { path, .. } | Self::Obstacle { path } => {
                Some(path)
            }
            Self::Listing { .. } | Self::Texture { .. } | Self::Refused { .. } => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::New => f.write_str("it had not run before"),
            Self::Forced => f.write_str("it was forced to"),
            Self::Retry => f.write_str("it had failed"),
            Self::Input => f.write_str("what reaches it from an earlier job changed"),
            Self::Recipe => f.write_str("its stage, its options or a plugin changed"),
            Self::Changed(what) => write!(f, "{what} changed"),
            Self::Output(path) => write!(f, "{path} was changed or deleted"),
            Self::StateLost => f.write_str("its stored result was lost"),
        }
    }
}

//! The three kinds of asset that flow between plugins: files, models and images.

mod describe;
mod extra;
mod image;
mod material;
mod model;
mod packed;
mod validate;

use std::{fmt, ops::BitOr, path::PathBuf};

use serde::{Deserialize, Serialize};

pub use self::{extra::*, image::*, material::*, model::*};
use crate::{Result, error};

/// What a reader makes, a step changes and a writer saves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant)] // Assets are few and are moved rarely.
pub enum Asset {
    /// Bytes that are not looked into.
    File(File),
    /// Geometry with its materials.
    Model(Model),
    /// A picture or a texture.
    Image(Image),
}

/// The content of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum File {
    /// Held in memory.
    Bytes(#[serde(with = "packed")] Vec<u8>),
    /// Left on disk at this absolute path: an input of a step that asked for
    /// [paths](crate::Step::by_path), or an output in the job's [scratch](crate::Job::scratch) folder.
    OnDisk(PathBuf),
}

impl Asset {
    /// Which kind of asset this is.
    pub fn kind(&self) -> Kinds {
        match self {
            Self::File(_) => Kinds::FILE,
            Self::Model(_) => Kinds::MODEL,
            Self::Image(_) => Kinds::IMAGE,
        }
    }

    /// The model, or an error if this is another kind.
    pub fn into_model(self) -> Result<Model> {
        match self {
            Self::Model(model) => Ok(model),
            other => Err(error!("expected a model, found {}", other.kind())),
        }
    }

    /// The image, or an error if this is another kind.
    pub fn into_image(self) -> Result<Image> {
        match self {
            Self::Image(image) => Ok(image),
            other => Err(error!("expected an image, found {}", other.kind())),
        }
    }

    /// The file, or an error if this is another kind.
    pub fn into_file(self) -> Result<File> {
        match self {
            Self::File(file) => Ok(file),
            other => Err(error!("expected a file, found {}", other.kind())),
        }
    }
}

impl From<Model> for Asset {
    fn from(model: Model) -> Self {
        Self::Model(model)
    }
}

impl From<Image> for Asset {
    fn from(image: Image) -> Self {
        Self::Image(image)
    }
}

impl From<File> for Asset {
    fn from(file: File) -> Self {
        Self::File(file)
    }
}

/// A set of kinds of asset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Kinds(pub u32);

impl Kinds {
    /// No kind.
    pub const NONE: Self = Self(0);
    /// Files.
    pub const FILE: Self = Self(1);
    /// Models.
    pub const MODEL: Self = Self(2);
    /// Images.
    pub const IMAGE: Self = Self(4);
    /// Every kind.
    pub const ANY: Self = Self(7);

    /// The kinds in either set.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The kinds in both sets.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether the sets share a kind.
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

/// As a phrase: `a model or an image`.
impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let all = [(Self::MODEL, "a model"), (Self::IMAGE, "an image"), (Self::FILE, "a file")];
        let names: Vec<_> = all.iter().filter(|(kind, _)| self.meets(*kind)).map(|k| k.1).collect();
        if names.is_empty() { f.write_str("nothing") } else { f.write_str(&names.join(" or ")) }
    }
}

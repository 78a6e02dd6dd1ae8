//! The engine of psxmill. It knows no file format: it routes files through plugins, and keeps the
//! outputs equal to a clean build's with the least work.
//!
//! A [`Project`] is a checked pipeline with its plugins and its folder. An [`Engine`] runs one,
//! and tells what it does as [`Event`]s. `docs/architecture.md` has the map.

pub mod config;
mod conversion;
mod disk;
mod event;
mod hash;
mod inspect;
mod job;
pub mod path;
pub mod plugins;
mod project;
mod schedule;
mod state;
mod watch;

pub use self::{
    conversion::Conversion,
    event::{Event, Removal},
    inspect::{Explanation, Inspection},
    project::{Fault, Project, Purpose},
    schedule::{Ending, Engine, Run, Stopper},
    state::Restart,
};

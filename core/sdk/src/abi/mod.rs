//! The C boundary between the host and a plugin, and all of the SDK's `unsafe` code.
//!
//! Plugin authors need none of it. [`raw`] mirrors the C header; `lend` and `copy` take assets
//! across; [`export`] and `job` are the plugin's side, and [`host`] is the host's.

mod copy;
pub mod export;
pub mod host;
pub(crate) mod job;
mod lend;
pub mod raw;

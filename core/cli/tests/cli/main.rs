//! The real program, used as its users do.

#[path = "../support/mod.rs"]
mod support;

mod meshbin;

//! The real program, used as its users do.

mod images;
#[path = "../support/mod.rs"]
mod support;

mod capture;
mod meshbin;
mod previews;
mod states;
mod sony;

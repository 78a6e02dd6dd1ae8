//! The real program, used as its users do.

mod example;
mod images;
#[path = "../sampling/mod.rs"]
mod sampling;
#[path = "../support/mod.rs"]
mod support;

mod authoring;
mod capture;
mod commands;
mod meshbin;
mod previews;
mod promises;
mod sony;

//! What the model formats of Sony's Psy-Q tools have in common: TMD, and RSD with its sidecars.

mod identify;
mod link;
mod overlap;
mod records;

pub use self::{
    link::{Canvas, LightingChoice, Linked, Primitive},
    overlap::{check_overlaps, label},
    records::{Record, Records},
};

//! Choosing the colours that give the least squared RGB error, among those the console can show.
//!
//! Rounding a finished palette to five bits wastes entries, which fall together, so every stage
//! here judges a colour where it will really be: on the RGB555 lattice.

mod cloud;
mod kmeans;
mod nearest;
mod search;
mod split;

use psxmill_sdk::{Job, Result, console::widen, glam::Vec3A};

pub use self::{cloud::Cloud, nearest::Nearest};
use crate::texel::ROUNDED;

/// How hard to search for the palette.
#[derive(Clone, Copy, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// About a millisecond for a texture.
    Fast,
    /// A few tenths of a decibel better, and about fifty times slower.
    Best,
}

/// At most `len` lattice colours for `pixels`, of which `coarse` is the cloud.
pub fn palette(
    coarse: &Cloud,
    pixels: impl Iterator<Item = [u8; 3]>,
    len: usize,
    effort: Effort,
    job: &Job,
) -> Result<Vec<[u8; 3]>> {
    let mut colors = split::split(coarse, len);
    if colors.len() < coarse.len() {
        kmeans::settle(coarse, &mut colors);
        if effort == Effort::Best {
            search::improve(coarse, &Cloud::fine(pixels), &mut colors, job)?;
        }
    }
    let mut colors: Vec<_> = colors.iter().map(|c| c.to_array().map(|v| v as u8)).collect();
    colors.sort_by_key(|&[r, g, b]| (u32::from(r) + u32::from(g) + u32::from(b), [r, g, b]));
    colors.dedup();
    Ok(colors)
}

/// The nearest colour on the lattice.
#[inline]
fn snap(color: Vec3A) -> Vec3A {
    color.map(|channel| widen(ROUNDED[usize::from((channel + 0.5) as u8)]).into())
}

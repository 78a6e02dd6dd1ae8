//! A first palette: cut the cloud in two, again and again, wherever that saves the most error.

use std::ops::Range;

use psxmill_sdk::glam::{Vec3A, Vec4};

use super::{
    cloud::{Cloud, mean},
    snap,
};
use crate::texel::ROUNDED;

/// A point's place on the lattice, and its moment.
type Cell = ([u8; 3], Vec4);

/// A run of cells, and the best way to cut it.
struct Cluster {
    cells: Range<usize>,
    color: Vec3A,
    /// The error that the cut saves; negative if there is no cut.
    gain: f32,
    axis: usize,
    /// The last level on the cut's near side.
    level: u8,
}

/// `len` lattice colours, or one for each point if there are fewer.
pub fn split(cloud: &Cloud, len: usize) -> Vec<Vec3A> {
    if cloud.len() <= len {
        return cloud.points.iter().map(|point| snap(point.color)).collect();
    }
    let levels = |color: Vec3A| color.to_array().map(|c| ROUNDED[usize::from((c + 0.5) as u8)]);
    let mut cells: Vec<Cell> = cloud.points.iter().map(|p| (levels(p.color), p.moment())).collect();
    let mut clusters = vec![Cluster::of(&cells, 0..cells.len())];
    while clusters.len() < len {
        let better =
            |best: usize, i: usize| if clusters[i].gain > clusters[best].gain { i } else { best };
        let best = (0..clusters.len()).fold(0, better);
        let Cluster { cells: ref range, gain, axis, level, .. } = clusters[best];
        if gain < 0.0 {
            break;
        }
        let (Range { start, end }, mut middle) = (range.clone(), range.start);
        for i in start..end {
            let is_near = cells[i].0[axis] <= level;
            cells.swap(i, middle);
            middle += usize::from(is_near);
        }
        clusters[best] = Cluster::of(&cells, start..middle);
        clusters.push(Cluster::of(&cells, middle..end));
    }
    clusters.into_iter().map(|cluster| cluster.color).collect()
}

impl Cluster {
    fn of(all: &[Cell], cells: Range<usize>) -> Self {
        let (mut slices, mut occupied) = ([[Vec4::ZERO; 32]; 3], [0u32; 3]);
        let mut total = Vec4::ZERO;
        for &(levels, moment) in &all[cells.clone()] {
            total += moment;
            for (axis, level) in levels.into_iter().enumerate() {
                slices[axis][usize::from(level & 31)] += moment;
                occupied[axis] |= 1 << level;
            }
        }
        let color = snap(mean(total));
        let saved = |side: Vec4| {
            let mean = mean(side);
            side.w * (mean.distance_squared(color) - mean.distance_squared(snap(mean)))
        };
        let mut best = Self { cells, color, gain: -1.0, axis: 0, level: 0 };
        for (axis, (slices, occupied)) in slices.iter().zip(occupied).enumerate() {
            let mut near = Vec4::ZERO;
            for level in occupied.trailing_zeros()..occupied.ilog2() {
                near += slices[level as usize];
                let gain = (saved(near) + saved(total - near)).max(0.0);
                if gain > best.gain {
                    (best.gain, best.axis, best.level) = (gain, axis, level as u8);
                }
            }
        }
        best
    }
}

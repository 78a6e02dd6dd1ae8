//! Filling triangles into a grid of samples, and averaging the samples into pixels.

use psxmill_sdk::{Rgba, Vec3};

/// Samples along each side of a pixel.
pub const SAMPLES: usize = 2;
/// Corners are rounded to this fraction of a sample, so that neighbours neither part nor overlap.
const SUBSTEPS: i64 = 64;

/// What has been drawn at one place.
#[derive(Clone, Copy)]
pub struct Sample {
    pub color: [u8; 3],
    /// That of the nearest opaque face; 0 if there is none.
    pub nearness: f32,
    /// Whether a face was drawn here, even one that blends or has a hole.
    pub is_covered: bool,
}

impl Sample {
    /// Whether something this near is seen here. Of two faces in one plane, the later one is.
    #[inline]
    pub fn shows(&self, nearness: f32) -> bool {
        nearness >= self.nearness * (1.0 - 2e-6)
    }
}

pub struct Canvas {
    size: [usize; 2],
    samples: Vec<Sample>,
}

impl Canvas {
    /// An empty canvas for a view of this many pixels.
    pub fn new(pixels: [usize; 2], color: [u8; 3]) -> Self {
        let size = pixels.map(|side| side * SAMPLES);
        let empty = Sample { color, nearness: 0.0, is_covered: false };
        Self { size, samples: vec![empty; size[0] * size[1]] }
    }

    /// Visits each sample in a triangle of either winding, with the sum of its column and row,
    /// and the weight of each corner times that corner's nearness. These add up to its nearness.
    #[inline]
    pub fn fill(&mut self, corners: [Vec3; 3], mut visit: impl FnMut(&mut Sample, usize, Vec3)) {
        let snapped = corners.map(|corner| {
            [corner.x, corner.y].map(|at| ((at - 0.5) * SUBSTEPS as f32).round_ties_even() as i64)
        });
        let [columns, rows] = [0, 1].map(|axis| {
            let [a, b, c] = snapped.map(|corner| corner[axis]);
            let first = (a.min(b).min(c) + SUBSTEPS - 1).div_euclid(SUBSTEPS).max(0);
            let last = a.max(b).max(c).div_euclid(SUBSTEPS).min(self.size[axis] as i64 - 1);
            first..last + 1
        });
        if columns.is_empty() {
            return;
        }
        // The edge opposite each corner, as `x * across + y * down + offset`: that corner's weight.
        let edges = [0, 1, 2].map(|i| {
            let ([x0, y0], [x1, y1]) = (snapped[(i + 1) % 3], snapped[(i + 2) % 3]);
            [(y0 - y1) * SUBSTEPS, (x1 - x0) * SUBSTEPS, x0 * y1 - x1 * y0]
        });
        let area: i64 = edges.iter().map(|[_, _, offset]| offset).sum();
        if area == 0 {
            return;
        }
        let edges = edges.map(|edge| edge.map(|term| term * area.signum()));
        let scale = Vec3::from(corners.map(|corner| corner.z)) / area.abs() as f32;
        for y in rows {
            let (mut start, mut end) = (columns.start, columns.end);
            for [across, down, offset] in edges {
                // A sample on an edge belongs to the triangle on its right, or else below it.
                let value = y * down + offset - i64::from((across, down) < (0, 0));
                match across.signum() {
                    1 => start = start.max(-value.div_euclid(across)),
                    -1 => end = end.min(value.div_euclid(-across) + 1),
                    _ if value < 0 => end = start,
                    _ => {}
                }
            }
            let row = &mut self.samples[y as usize * self.size[0]..];
            for x in start..end {
                let weights =
                    edges.map(|[across, down, offset]| (x * across + y * down + offset) as f32);
                visit(&mut row[x as usize], (x + y) as usize, Vec3::from(weights) * scale);
            }
        }
    }

    pub fn into_pixels(self) -> Vec<Rgba> {
        let width = self.size[0];
        let mut pixels = Vec::with_capacity(self.samples.len() / SAMPLES.pow(2));
        for rows in self.samples.chunks(width * SAMPLES) {
            pixels.extend((0..width).step_by(SAMPLES).map(|x| {
                let mut sums = [0; 3];
                for i in 0..SAMPLES.pow(2) {
                    let color = rows[i / SAMPLES * width + x + i % SAMPLES].color;
                    sums = [0, 1, 2].map(|channel| sums[channel] + usize::from(color[channel]));
                }
                let [r, g, b] = sums.map(|sum| (sum / SAMPLES.pow(2)) as u8);
                [r, g, b, u8::MAX]
            }));
        }
        pixels
    }
}

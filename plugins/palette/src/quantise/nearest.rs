//! Finding a colour's nearest palette entry, exactly, among the few that can be nearest there.

use psxmill_sdk::glam::Vec3A;
use wide::f32x4;

use super::cloud::{Batch, LANES};
use crate::texel::{Kind, Texel};

/// The side of the cubes that colour space is cut into.
const SIDE: u8 = 16;
const CUBES: usize = 256 / SIDE as usize;

pub struct Nearest {
    /// Each colour with its index.
    entries: Vec<(Vec3A, u8)>,
    /// For each cube, its run of `contenders`; empty until a colour in it is looked up.
    runs: Vec<[u32; 2]>,
    contenders: Vec<Contenders>,
}

/// Four entries: their reds, greens and blues, and their indices as bits.
struct Contenders([f32x4; 4]);

impl Nearest {
    /// The colours' indices start at `first`.
    pub fn among(colors: &[[u8; 3]], first: usize) -> Self {
        let entry = |(color, i): (&[u8; 3], usize)| (Vec3A::from(color.map(f32::from)), i as u8);
        let entries = colors.iter().zip(first..).map(entry).collect();
        Self { entries, runs: vec![[0; 2]; CUBES.pow(3)], contenders: Vec::new() }
    }

    /// Sets the index of each texel of this kind.
    pub fn find_all(&mut self, texels: &[Texel], kind: Kind, indices: &mut [u8]) {
        let Some(&(_, first)) = self.entries.first() else { return };
        // With so few entries, trying them all on a batch of texels beats any shortcut.
        let batched = if self.entries.len() <= 16 { texels.len() / LANES * LANES } else { 0 };
        let colors: Vec<_> = self.entries.iter().map(|&(color, _)| color).collect();
        let batches = texels[..batched].as_chunks::<LANES>().0;
        for (texels, indices) in batches.iter().zip(indices.as_chunks_mut::<LANES>().0) {
            let matches = Batch::of_bytes(texels.map(|texel| texel.rgb)).nearest(&colors).unpack();
            for ((texel, index), (entry, _)) in texels.iter().zip(indices).zip(matches) {
                *index = if texel.kind == kind { first + entry as u8 } else { *index };
            }
        }
        for (texel, index) in texels.iter().zip(indices).skip(batched) {
            if texel.kind == kind {
                *index = self.find(texel.rgb);
            }
        }
    }

    #[inline]
    pub fn find(&mut self, color: [u8; 3]) -> u8 {
        let cube = color.iter().fold(0, |cube, channel| cube * CUBES + usize::from(channel / SIDE));
        if self.runs[cube][1] == 0 {
            self.runs[cube] = self.list_contenders(color);
        }
        let [start, end] = self.runs[cube].map(|i| i as usize);
        let [red, green, blue] = color.map(f32::from);
        let mut least = f32x4::splat(f32::MAX);
        for &Contenders([r, g, b, index]) in &self.contenders[start..end] {
            let (r, g, b) = (r - red, g - green, b - blue);
            // The index replaces the lowest eight bits, which whole distances below 2^16 do not use.
            let distance = r * r + g * g + b * b;
            least = least.fast_min(distance & f32x4::splat(f32::from_bits(!255)) | index);
        }
        least.to_array().map(f32::to_bits).into_iter().fold(u32::MAX, u32::min) as u8
    }

    /// Lists the entries that beat the one nearest to the cube's centre somewhere in the cube.
    #[cold]
    fn list_contenders(&mut self, color: [u8; 3]) -> [u32; 2] {
        let reach = f32::from(SIDE - 1) / 2.0;
        let centre = Vec3A::from(color.map(|channel| f32::from(channel / SIDE * SIDE))) + reach;
        let distances =
            self.entries.iter().map(|(color, _)| (color.distance_squared(centre), *color));
        let nearer = |a: (f32, Vec3A), b: (f32, Vec3A)| if b.0 < a.0 { b } else { a };
        let (least, best) = distances.fold((f32::MAX, centre), nearer);
        let contends = |(color, _): &&(Vec3A, u8)| {
            color.distance_squared(centre) - least
                <= 2.0 * reach * (*color - best).abs().element_sum()
        };
        let listed: Vec<_> = self.entries.iter().filter(contends).collect();
        let start = self.contenders.len() as u32;
        self.contenders.extend(listed.chunks(4).map(|four| {
            let four = [0, 1, 2, 3].map(|lane| four[lane.min(four.len() - 1)]);
            let [r, g, b] = [0, 1, 2].map(|channel| four.map(|(color, _)| color[channel]).into());
            Contenders([r, g, b, four.map(|&(_, index)| f32::from_bits(index.into())).into()])
        }));
        [start, self.contenders.len() as u32]
    }
}

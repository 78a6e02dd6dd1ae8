//! An image's colours as weighted points, and the search for each point's nearest palette entry.

use psxmill_sdk::{
    console::widen,
    glam::{Vec3A, Vec4},
};
use wide::{f32x8, i32x8};

use crate::texel::ROUNDED;

pub const LANES: usize = 8;

/// The mean colour and the number of the pixels in each occupied bin of colour space.
#[derive(Default)]
pub struct Cloud {
    pub points: Vec<Point>,
    /// The points' colours again, laid out for SIMD. The last batch is padded.
    pub batches: Vec<Batch>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub color: Vec3A,
    pub weight: f32,
}

/// The reds, greens and blues of several colours.
#[derive(Clone, Copy)]
pub struct Batch([f32x8; 3]);

/// Squared distances, each with the index of a palette entry in place of its lowest eight bits,
/// so that one minimum finds both.
#[derive(Clone, Copy)]
pub struct Matches(pub f32x8);

impl Cloud {
    /// One bin for each colour word.
    pub fn coarse(pixels: impl Iterator<Item = [u8; 3]>) -> Self {
        Self::binned::<5>(pixels, &ROUNDED)
    }

    /// Eight bins for each colour word, which shows how its pixels divide between two entries.
    pub fn fine(pixels: impl Iterator<Item = [u8; 3]>) -> Self {
        let half =
            |value: usize| 2 * ROUNDED[value] + u8::from(value as u8 >= widen(ROUNDED[value]));
        let mut cloud = Self::binned::<6>(pixels, &std::array::from_fn(half));
        // Batches of neighbours can be skipped whole.
        cloud.points.sort_by_key(|point| point.color.to_array().map(|channel| channel as u8 / 16));
        Self::of(cloud.points)
    }

    fn binned<const BITS: usize>(pixels: impl Iterator<Item = [u8; 3]>, bins: &[u8; 256]) -> Self {
        // For each bin, its index in `sums`, whose first element stands for none.
        let (mut slots, mut sums) = (vec![0u32; 1 << (3 * BITS)], vec![[0u64; 4]]);
        pixels.for_each(|[r, g, b]| {
            let bin = |channel: u8| usize::from(bins[usize::from(channel)]);
            let slot = &mut slots[(bin(r) << BITS | bin(g)) << BITS | bin(b)];
            if *slot == 0 {
                *slot = sums.len() as u32;
                sums.push([0; 4]);
            }
            let sum = &mut sums[*slot as usize];
            *sum =
                [sum[0] + u64::from(r), sum[1] + u64::from(g), sum[2] + u64::from(b), sum[3] + 1];
        });
        let point = |sum: &[u64; 4]| {
            let [r, g, b, weight] = sum.map(|n| n as f32);
            Point { color: Vec3A::new(r, g, b) / weight, weight }
        };
        Self::of(sums[1..].iter().map(point).collect())
    }

    fn of(points: Vec<Point>) -> Self {
        let batch = |points: &[Point]| Batch::of(|lane| points[lane.min(points.len() - 1)].color);
        Self { batches: points.chunks(LANES).map(batch).collect(), points }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }
}

impl Point {
    /// Its colour times its weight, and the weight: these add up to a cluster's [`mean`].
    #[inline]
    pub fn moment(self) -> Vec4 {
        self.color.extend(1.0) * self.weight
    }
}

#[inline]
pub fn mean(moment: Vec4) -> Vec3A {
    Vec3A::from_vec4(moment / moment.w)
}

impl Batch {
    #[inline]
    pub fn of_bytes(colors: [[u8; 3]; LANES]) -> Self {
        let packed = i32x8::from(colors.map(|[r, g, b]| i32::from_le_bytes([r, g, b, 0])));
        Self([0, 8, 16].map(|shift: u32| ((packed >> shift) & i32x8::splat(255)).round_float()))
    }

    fn of(color: impl Fn(usize) -> Vec3A) -> Self {
        let colors: [Vec3A; LANES] = std::array::from_fn(color);
        Self([0, 1, 2].map(|channel| colors.map(|color| color[channel]).into()))
    }

    /// The squared distance of each colour from `color`.
    #[inline]
    pub fn distances(&self, color: Vec3A) -> f32x8 {
        let [r, g, b] = self.0;
        let (r, g, b) = (r - color.x, g - color.y, b - color.z);
        r * r + g * g + b * b
    }

    /// For each colour, the nearest entry.
    #[inline]
    pub fn nearest(&self, palette: &[Vec3A]) -> Matches {
        Matches(self.matches(palette).fold(f32x8::splat(f32::MAX), f32x8::fast_min))
    }

    /// For each colour, the nearest entry and the next.
    #[inline]
    pub fn nearest_two(&self, palette: &[Vec3A]) -> [Matches; 2] {
        let keep = |[first, second]: [f32x8; 2], new: f32x8| {
            [first.fast_min(new), second.fast_min(first.fast_max(new))]
        };
        self.matches(palette).fold([f32x8::splat(1e6); 2], keep).map(Matches)
    }

    #[inline]
    fn matches(&self, palette: &[Vec3A]) -> impl Iterator<Item = f32x8> {
        let bits = |bits: u32| f32x8::splat(f32::from_bits(bits));
        palette.iter().zip(0..).map(move |(&color, i)| self.distances(color) & bits(!255) | bits(i))
    }
}

impl Matches {
    /// Each lane's entry and squared distance.
    #[inline]
    pub fn unpack(self) -> [(usize, f32); LANES] {
        let bits = self.0.to_array().map(f32::to_bits);
        bits.map(|bits| ((bits & 255) as usize, f32::from_bits(bits & !255)))
    }
}

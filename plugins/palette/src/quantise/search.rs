//! The slow search of `effort = "best"`, which gets a palette out of the dips where k-means stops.

use psxmill_sdk::{Job, Result, glam::Vec3A};

use super::{
    cloud::{Cloud, LANES, Matches},
    kmeans, snap,
};

/// How many distances each stage may measure. It bounds the time on any image.
const BUDGET: usize = 200_000_000;

pub fn improve(coarse: &Cloud, fine: &Cloud, palette: &mut Vec<Vec3A>, job: &Job) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(0);
    restart(coarse, palette, &mut random, job)?;
    exchange(coarse, fine, palette, &mut random, job)
}

/// Throws one entry somewhere else, lets k-means tidy up, and keeps the result if it is better
/// (Fränti's random swap). This finds the broad shape of a small palette.
fn restart(
    cloud: &Cloud,
    palette: &mut Vec<Vec3A>,
    random: &mut fastrand::Rng,
    job: &Job,
) -> Result<()> {
    const ROUNDS: usize = 4;
    let trials = (BUDGET / (cloud.len() * palette.len() * (ROUNDS + 2))).min(600);
    let mut least = kmeans::round(cloud, &mut palette.clone(), snap);
    for _ in 0..trials {
        job.check_cancelled()?;
        let mut trial = palette.clone();
        trial[random.usize(..palette.len())] = cloud.points[random.usize(..cloud.len())].color;
        for _ in 0..ROUNDS {
            kmeans::round(cloud, &mut trial, |mean| mean);
        }
        kmeans::round(cloud, &mut trial, snap);
        let error = kmeans::round(cloud, &mut trial, snap);
        if error < least {
            (least, *palette) = (error, trial);
        }
    }
    Ok(())
}

/// Offers lattice colours one by one, each in place of the entry that it replaces best (Schubert
/// and Rousseeuw's FasterPAM), until none is taken.
fn exchange(
    coarse: &Cloud,
    fine: &Cloud,
    palette: &mut [Vec3A],
    random: &mut fastrand::Rng,
    job: &Job,
) -> Result<()> {
    let mut offers_left = 4 * BUDGET / fine.len();
    let mut standing = Standing::new(fine, palette);
    loop {
        let step = |i: usize| Vec3A::from([i % 3, i / 3 % 3, i / 9].map(|n| n as f32 * 8.0 - 8.0));
        let around = palette.iter().flat_map(|&color| (0..27).map(move |i| color + step(i)));
        let mut offers: Vec<_> =
            around.chain(coarse.points.iter().map(|p| p.color)).map(snap).collect();
        offers.sort_by_key(|color| color.to_array().map(|channel| channel as u8));
        offers.dedup();
        random.shuffle(&mut offers);
        offers.truncate(offers_left);
        offers_left -= offers.len();
        let mut taken = false;
        for offer in offers {
            job.check_cancelled()?;
            if let Some(entry) = standing.entry_to_replace(offer) {
                let old = std::mem::replace(&mut palette[entry], offer);
                standing.update(palette, [old, offer]);
                taken = true;
            }
        }
        if !taken {
            return Ok(());
        }
    }
}

/// How a palette serves a cloud.
struct Standing<'a> {
    cloud: &'a Cloud,
    /// For each batch, the nearest entries and the next.
    matches: Vec<[Matches; 2]>,
    /// For each entry, the error that its loss would add.
    worth: Vec<f32>,
}

impl<'a> Standing<'a> {
    fn new(cloud: &'a Cloud, palette: &[Vec3A]) -> Self {
        let matches = cloud.batches.iter().map(|batch| batch.nearest_two(palette)).collect();
        let mut standing = Self { cloud, matches, worth: vec![0.0; palette.len()] };
        standing.value_entries();
        standing
    }

    fn entry_to_replace(&self, offer: Vec3A) -> Option<usize> {
        let (mut gain, mut worth) = (0.0, self.worth.clone());
        let batches = self.cloud.batches.iter().zip(self.cloud.points.chunks(LANES));
        for ((batch, points), [first, second]) in batches.zip(&self.matches) {
            let distances = batch.distances(offer);
            if distances.simd_lt(second.0).none() {
                continue;
            }
            let lanes = first.unpack().into_iter().zip(second.unpack()).zip(distances.to_array());
            for (point, (((entry, first), (_, second)), distance)) in points.iter().zip(lanes) {
                gain += point.weight * (first - distance).max(0.0);
                worth[entry] -= point.weight * (second - distance.max(first)).max(0.0);
            }
        }
        let (entry, loss) = worth.into_iter().enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        // The margin keeps rounding from trading equals for ever.
        (gain > loss + 1e-3 * self.worth[entry] + 1.0).then_some(entry)
    }

    /// Follows a change of palette in which these colours went or came.
    fn update(&mut self, palette: &[Vec3A], changed: [Vec3A; 2]) {
        for (batch, matches) in self.cloud.batches.iter().zip(&mut self.matches) {
            let reach = matches[1].0 * 1.001;
            if changed.iter().any(|&color| batch.distances(color).simd_le(reach).any()) {
                *matches = batch.nearest_two(palette);
            }
        }
        self.value_entries();
    }

    fn value_entries(&mut self) {
        self.worth.fill(0.0);
        for (points, [first, second]) in self.cloud.points.chunks(LANES).zip(&self.matches) {
            let lanes = first.unpack().into_iter().zip(second.unpack());
            for (point, ((entry, first), (_, second))) in points.iter().zip(lanes) {
                self.worth[entry] += point.weight * (second - first);
            }
        }
    }
}

//! Lloyd's k-means: move each entry to the mean of the points that are nearest to it.

use psxmill_sdk::glam::{Vec3A, Vec4};

use super::{
    cloud::{Cloud, LANES, mean},
    snap,
};

/// Improves a palette by a few rounds, and leaves it on the lattice.
pub fn settle(cloud: &Cloud, palette: &mut [Vec3A]) {
    // A small palette has far to go, in steps too short to reach the next lattice colour.
    if palette.len() <= 16 {
        for _ in 0..6 {
            round(cloud, palette, |mean| mean);
        }
    }
    for _ in 0..2 {
        round(cloud, palette, snap);
    }
}

/// Gives the error before the move. An entry that serves no point goes to the worst served one.
pub fn round(cloud: &Cloud, palette: &mut [Vec3A], place: impl Fn(Vec3A) -> Vec3A) -> f32 {
    let mut moments = vec![Vec4::ZERO; palette.len()];
    let mut errors = Vec::with_capacity(cloud.len());
    for (batch, points) in cloud.batches.iter().zip(cloud.points.chunks(LANES)) {
        for (point, (entry, distance)) in points.iter().zip(batch.nearest(palette).unpack()) {
            moments[entry] += point.moment();
            errors.push(distance * point.weight);
        }
    }
    let total = errors.iter().sum();
    for (color, moment) in palette.iter_mut().zip(moments) {
        if moment.w > 0.0 {
            *color = place(mean(moment));
            continue;
        }
        let gain = |i: usize| {
            let point = cloud.points[i];
            errors[i] - point.weight * point.color.distance_squared(place(point.color))
        };
        let worst = (0..errors.len()).map(|i| (i, gain(i))).max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((worst, _)) = worst {
            (*color, errors[worst]) = (place(cloud.points[worst].color), 0.0);
        }
    }
    total
}

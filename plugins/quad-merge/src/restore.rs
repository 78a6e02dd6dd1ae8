//! Finding the quads that the artist drew.
//!
//! Pairs are taken best first. A pair starts with a score for its shape, and gains as quads that
//! it lines up with are taken beside it, so that rows of quads grow out of the plainest places
//! into the doubtful ones. A pair too bent to merge takes part all the same: it may well be one
//! of the artist's quads, and then it keeps its row in step.

use psxmill_sdk::NONE;

use crate::pairs::{ONE, Pair, Pairs, Side, next};

// The weights were fitted to triangulated models whose quads are known.
/// What every pair starts from.
const START: i32 = 2000;
/// Lost for each corner as it goes from square to straight.
const SKEWED: i32 = 100;
/// Lost again for the worst corner.
const MOST_SKEWED: i32 = 120;
/// Lost as the fold goes from flat to a right angle.
const BENT: i32 = 720;
/// Lost by a pair that cannot merge.
const BARRED: i32 = 200;
/// Gained by triangles that follow each other in the file, as exporters write a quad's halves.
const CONSECUTIVE: i32 = 210;
/// Gained for each triangle above the usual six at an end of the fold, and lost for each below.
const CROWDED: i32 = 45;
/// Gained for each quad beside it.
const BESIDE: i32 = 180;
/// Lost for each edge that meets such a quad's edge at an angle, rather than continuing it.
const KINKED: i32 = 100;
/// Gained for each triangle that has no other pair left.
const LAST_CHANCE: i32 = 230;

/// For each triangle, the one that it merges with, or [`NONE`]. No two that are left could merge.
pub fn likeliest(pairs: &Pairs) -> Vec<u32> {
    let mut growth = Growth::new(pairs);
    while let Some(index) = growth.queue.pop() {
        growth.take(index);
    }

    // The halves of the pairs that cannot merge may still merge with what else is left.
    let mut mates = growth.mates;
    let mut left: Vec<&Pair> = Vec::new();
    for pair in &growth.barred {
        pair.triangles().into_iter().for_each(|triangle| mates[triangle] = NONE);
        left.extend(pair.outline().iter().filter_map(|&side| {
            pairs.all.get(pairs.folding[side as usize] as usize).filter(|pair| pair.mergeable)
        }));
    }
    left.sort_by_cached_key(|pair| -merit(pairs, pair));
    for [first, second] in left.into_iter().map(Pair::triangles) {
        if mates[first] == NONE && mates[second] == NONE {
            (mates[first], mates[second]) = (second as u32, first as u32);
        }
    }
    mates
}

/// The score of a pair before any is taken.
fn merit(pairs: &Pairs, pair: &Pair) -> i32 {
    let skews = pair.cosines.map(|cosine| i32::from(cosine).abs());
    let (skew, most_skew) = (skews.iter().sum::<i32>(), skews.into_iter().fold(0, i32::max));
    let bend = ONE - i32::from(pair.flatness);
    let [first, second] = pair.triangles().map(|triangle| pairs.faces[triangle]);
    let crowding = pair.ends.map(|end| match pairs.valences[end as usize] {
        0 => 0,
        valence => valence.min(8) as i32 - 6,
    });
    START - (SKEWED * skew + MOST_SKEWED * most_skew + BENT * bend) / ONE
        + CONSECUTIVE * i32::from(first.abs_diff(second) == 1)
        + CROWDED * (crowding[0] + crowding[1])
        - BARRED * i32::from(!pair.mergeable)
}

struct Growth<'a> {
    pairs: &'a Pairs,
    mates: Vec<u32>,
    /// The pairs that were taken though they cannot merge.
    barred: Vec<&'a Pair>,
    queue: Queue,
}

impl<'a> Growth<'a> {
    fn new(pairs: &'a Pairs) -> Self {
        let mut queue = Queue::new(pairs.all.len());
        for (pair, index) in pairs.all.iter().zip(0..) {
            if pairs.folding[pair.fold[0] as usize] != NONE {
                queue.set(index, merit(pairs, pair));
            }
        }
        Self { pairs, mates: vec![NONE; pairs.faces.len()], barred: Vec::new(), queue }
    }

    fn take(&mut self, index: u32) {
        let pair = &self.pairs.all[index as usize];
        let [first, second] = pair.triangles();
        (self.mates[first], self.mates[second]) = (second as u32, first as u32);
        self.barred.extend((!pair.mergeable).then_some(pair));
        for (i, side) in pair.outline().into_iter().enumerate() {
            self.queue.remove(self.pairs.folding[side as usize]);
            let beside = self.pairs.across[side as usize];
            if beside != NONE && self.mates[beside as usize / 3] == NONE {
                self.support(beside, [pair.cosines[(i + 1) % 4], pair.cosines[i]]);
            }
        }
    }

    /// Rescores the pairs that have `shared` in their outline, now that a quad lies across it
    /// whose corners at its start and end have these cosines.
    fn support(&mut self, shared: Side, cosines: [i8; 2]) {
        let options = [next(shared), next(next(shared))].map(|fold| {
            let index = self.pairs.folding[fold as usize];
            self.queue.has(index).then(|| (index, &self.pairs.all[index as usize]))
        });
        let last_chance = LAST_CHANCE * i32::from(options.iter().any(Option::is_none));
        for (index, pair) in options.into_iter().flatten() {
            let at = pair.outline().iter().position(|&side| side == shared).unwrap_or_default();
            // An edge runs straight on where the corners on its two sides add up to a half turn.
            let kink =
                |end: usize| i32::from(cosines[end]) + i32::from(pair.cosines[(at + end) % 4]);
            let kinks = kink(0).abs() + kink(1).abs();
            self.queue.adjust(index, BESIDE - KINKED * kinks / ONE + last_chance);
        }
    }
}

/// The open pairs, best first. Scores that are close count as equal, and then the pair that was
/// scored last comes first, which keeps the work in one place.
struct Queue {
    /// The score of each pair; 0 once it is removed.
    scores: Vec<u16>,
    /// The pairs of each rank. One that has been rescored or removed is skipped when it comes up.
    ranks: Vec<Vec<u32>>,
    /// No rank above this has any.
    top: usize,
}

impl Queue {
    const HIGHEST: i32 = 4095;
    const RANK_WIDTH: usize = 16;

    fn new(pairs: usize) -> Self {
        let ranks = vec![Vec::new(); Self::HIGHEST as usize / Self::RANK_WIDTH + 1];
        Self { scores: vec![0; pairs], ranks, top: 0 }
    }

    fn has(&self, pair: u32) -> bool {
        self.scores.get(pair as usize).is_some_and(|&score| score > 0)
    }

    fn set(&mut self, pair: u32, score: i32) {
        let score = score.clamp(Self::RANK_WIDTH as i32, Self::HIGHEST) as u16;
        self.scores[pair as usize] = score;
        let rank = usize::from(score) / Self::RANK_WIDTH;
        self.ranks[rank].push(pair);
        self.top = self.top.max(rank);
    }

    fn adjust(&mut self, pair: u32, change: i32) {
        self.set(pair, i32::from(self.scores[pair as usize]) + change);
    }

    fn remove(&mut self, pair: u32) {
        if let Some(score) = self.scores.get_mut(pair as usize) {
            *score = 0;
        }
    }

    /// Removes the best pair.
    fn pop(&mut self) -> Option<u32> {
        while self.top > 0 {
            match self.ranks[self.top].pop() {
                None => self.top -= 1,
                Some(pair) => {
                    if usize::from(self.scores[pair as usize]) / Self::RANK_WIDTH == self.top {
                        self.remove(pair);
                        return Some(pair);
                    }
                }
            }
        }
        None
    }
}

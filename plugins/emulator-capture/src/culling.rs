//! The back-face test: bending its answers, and remembering them for the faces that follow.

use foldhash::HashMap;

use crate::projections::{LIFETIME, Vertex};

/// Bounds the memory of a program that tests faces and never ends a frame.
const MOST_TESTS: usize = 1 << 20;

/// What a program is told of a triangle's winding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    #[default]
    Truth,
    Positive,
    /// The truth and its opposite. Neither is ever zero, so each face passes in one of the two.
    Front,
    Back,
}

impl Answer {
    pub fn bend(self, area: i32) -> i32 {
        let nonzero = if area == 0 { -1 } else { area };
        match self {
            Self::Truth => area,
            Self::Positive => area.saturating_abs().max(1),
            Self::Front => nonzero,
            Self::Back => nonzero.saturating_neg(),
        }
    }
}

/// What the program was told of a face that it went on to draw.
#[derive(Clone, Copy)]
pub struct Verdict {
    /// The answer was negative.
    pub negative: bool,
    /// The side that it took for the front is the one from which the corners run anticlockwise.
    pub reversed: bool,
    /// The true answer was another.
    pub overruled: bool,
}

#[derive(Clone, Default)]
pub struct Tests {
    /// Each with the frame in which it was made.
    verdicts: HashMap<(u64, bool), (Verdict, u32)>,
}

impl Tests {
    pub fn record(&mut self, corners: [&Vertex; 3], truth: i32, answer: i32, frame: u32) {
        if self.verdicts.len() < MOST_TESTS {
            let (negative, overruled) = (answer < 0, truth.signum() != answer.signum());
            let verdict = Verdict { negative, reversed: negative, overruled };
            self.verdicts.insert(key(corners), (verdict, frame));
        }
    }

    /// The test of a polygon whose corners are in the GPU's order. A program may test any three of
    /// them, in either direction.
    pub fn find(&self, corners: &[Vertex]) -> Option<Verdict> {
        let triangles = [[0, 1, 2], [1, 3, 2], [0, 1, 3], [0, 3, 2]].into_iter();
        let keys = triangles
            .filter_map(|[a, b, c]| Some(key([corners.get(a)?, corners.get(b)?, corners.get(c)?])));
        [false, true].into_iter().find_map(|backwards| {
            let tested = |(set, direction)| self.verdicts.get(&(set, direction != backwards));
            let &(verdict, _) = keys.clone().find_map(tested)?;
            Some(Verdict { reversed: verdict.reversed != backwards, ..verdict })
        })
    }

    pub fn expire(&mut self, frame: u32) {
        self.verdicts.retain(|_, &mut (_, made)| frame - made <= LIFETIME);
    }
}

/// Which vertices a triangle has, and which way round it runs.
fn key(corners: [&Vertex; 3]) -> (u64, bool) {
    let [a, b, c] = corners.map(|vertex| vertex.identity);
    (a.wrapping_add(b).wrapping_add(c), (a < b) ^ (b < c) ^ (c < a))
}

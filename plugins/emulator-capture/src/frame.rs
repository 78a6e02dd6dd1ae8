//! One of the program's frames: which of its polygons are faces in space, and which are not.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use psxmill_machine::Tag;
use psxmill_machine::gpu::{Corner, Primitive, Shape};
use psxmill_sdk::Image;

use crate::culling::Verdict;
use crate::projections::{Projections, Vertex};
use crate::sheets::Sheet;

#[derive(Clone, Default)]
pub struct Frame {
    /// The video frame in which it ended.
    pub time: u64,
    pub faces: Vec<Face>,
    pub tally: Tally,
    pub picture: Option<Image>,
}

#[derive(Clone)]
pub struct Face {
    pub primitive: Primitive,
    pub sheet: Option<Rc<Sheet>>,
    /// One for each corner, or none in a 2D capture.
    pub vertices: Vec<Vertex>,
    pub link: Link,
    /// Nothing for a face that was drawn whichever way it faced.
    pub verdict: Option<Verdict>,
}

/// How a face's vertices were found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// Its corners were followed from the GTE.
    Tracked,
    /// Its corners came from the GTE, but their tags got muddled, so their pixels decide.
    Recovered,
    /// Its corners are on pixels where the GTE put vertices.
    Matched,
    /// The same, but it has a sprite's shape.
    Doubtful,
}

/// Why a polygon or line is not a face.
#[derive(Clone, Copy)]
pub enum Rejection {
    /// Some corner did not come from the GTE.
    Flat,
    /// The CPU built it around too few projected points to have a place in space.
    Billboard,
}

/// What was drawn, apart from clearing the screen.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Lines count as polygons.
    pub polygons: usize,
    pub sprites: usize,
    pub billboards: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.polygons += other.polygons;
        self.sprites += other.sprites;
        self.billboards += other.billboards;
    }
}

/// Finds the vertices of a polygon or line, by the strongest evidence that there is.
pub fn link(corners: &[Corner], known: &Projections) -> Result<(Vec<Vertex>, Link), Rejection> {
    let find = |by: for<'a> fn(&'a Projections, &Corner) -> Option<&'a Vertex>| {
        corners.iter().map(|corner| by(known, corner).copied()).collect::<Option<Vec<_>>>()
    };
    let tagged = find(|known, corner| known.tagged(corner.tag));
    let tagged = match tagged {
        Some(vertices) if moved_together(corners, &vertices) => {
            return spanning(corners, vertices, Link::Tracked);
        }
        other => other,
    };
    let one_source = corners.iter().all(|corner| corner.tag == corners[0].tag);
    let matched = find(|known, corner| known.shown_at(corner.point));
    match (tagged, matched) {
        (Some(_), _) if one_source => Err(Rejection::Billboard),
        (Some(_), Some(vertices)) => spanning(corners, vertices, Link::Recovered),
        (Some(vertices), None) => spanning(corners, vertices, Link::Tracked),
        (None, Some(vertices)) => {
            let link = match corners.iter().all(|corner| corner.tag != Tag::NONE) {
                _ if is_screen_aligned(corners) => Link::Doubtful,
                true => Link::Recovered,
                false => Link::Matched,
            };
            spanning(corners, vertices, link)
        }
        (None, None) => Err(Rejection::Flat),
    }
}

fn moved_together(corners: &[Corner], vertices: &[Vertex]) -> bool {
    let shift = |n: usize| {
        let (to, from) = (corners[n].point, vertices[n].shown);
        (to.x - from.x, to.y - from.y)
    };
    (1..corners.len()).all(|n| shift(n) == shift(0))
}

/// The CPU may move corners, but not make two of them out of one vertex.
fn spanning(
    corners: &[Corner],
    vertices: Vec<Vertex>,
    link: Link,
) -> Result<(Vec<Vertex>, Link), Rejection> {
    let mut distinct = 0;
    for (n, vertex) in vertices.iter().enumerate() {
        let earlier = || vertices[..n].iter().zip(corners);
        if earlier().any(|(twin, at)| twin.tag == vertex.tag && at.point != corners[n].point) {
            return Err(Rejection::Billboard);
        }
        distinct += usize::from(earlier().all(|(other, _)| other.tag != vertex.tag));
    }
    // Vertices that share a pixel are told apart by the pass with jitter.
    let enough = distinct >= corners.len().min(3) || link == Link::Recovered;
    if enough { Ok((vertices, link)) } else { Err(Rejection::Billboard) }
}

/// Whether a polygon is an upright rectangle, or half of one.
fn is_screen_aligned(corners: &[Corner]) -> bool {
    let two_values = |axis: fn(&Corner) -> i16| {
        let values = || corners.iter().map(axis);
        let (low, high) = (values().min(), values().max());
        low != high && values().all(|value| Some(value) == low || Some(value) == high)
    };
    corners.len() > 2 && two_values(|corner| corner.point.x) && two_values(|corner| corner.point.y)
}

impl Frame {
    /// Drops the faces that match only by chance.
    ///
    /// Where values from a matrix were followed to the GPU, an untagged polygon on its pixels is a
    /// sprite. Rectangles are kept for review only if tracking has visibly failed.
    pub fn drop_litter(&mut self) {
        let is_certain = |face: &Face| matches!(face.link, Link::Tracked | Link::Recovered);
        if self.faces.iter().all(is_certain) {
            return;
        }
        let certain = self.faces.iter().filter(|face| is_certain(face));
        let followed: HashSet<_> =
            certain.flat_map(|face| &face.vertices).map(|vertex| vertex.transform).collect();
        self.faces.retain(|face| {
            is_certain(face) || face.vertices.iter().all(|v| !followed.contains(&v.transform))
        });
        if !followed.is_empty() && self.count(Link::Matched) == 0 {
            self.faces.retain(is_certain);
        }
    }

    /// Whether there is anything to see. A program's first frame often has a matrix of zeros.
    pub fn has_extent(&self) -> bool {
        self.faces.iter().any(|face| match &face.vertices[..] {
            [first, others @ ..] => others.iter().any(|other| other.in_view() != first.in_view()),
            [] => true,
        })
    }

    pub fn count(&self, link: Link) -> usize {
        self.faces.iter().filter(|face| face.link == link).count()
    }

    /// Adds the faces of the same frame with culling reversed. Those in both have two sides.
    pub fn merge(&mut self, back: Self) {
        let known = self.index();
        for face in back.faces {
            match known.get(&face.identity()) {
                Some(twins) => twins.iter().for_each(|&twin| self.faces[twin].verdict = None),
                None => {
                    self.faces.push(face);
                    self.tally.polygons += 1;
                }
            }
        }
    }

    /// Learns from the same frame with the program's own culling, in which a face that was drawn after a
    /// negative answer either has two sides or has its front on the negative side.
    ///
    /// Returns whether this frame, run with positive answers, has all that the other has.
    pub fn covers(&mut self, plain: &Self) -> bool {
        let known = self.index();
        for face in plain.faces.iter().filter(|face| face.verdict.is_some_and(|v| v.negative)) {
            let Some(twins) = known.get(&face.identity()) else { return false };
            twins.iter().for_each(|&twin| self.faces[twin].verdict = None);
        }
        self.faces.len() >= plain.faces.len()
    }

    fn index(&self) -> HashMap<[u64; 4], Vec<usize>> {
        let mut index = HashMap::<_, Vec<_>>::default();
        for (n, face) in self.faces.iter().enumerate() {
            index.entry(face.identity()).or_default().push(n);
        }
        index
    }
}

impl Face {
    pub fn is_rectangle(&self) -> bool {
        self.primitive.shape == Shape::Rectangle
    }

    fn identity(&self) -> [u64; 4] {
        std::array::from_fn(|n| self.vertices.get(n).map_or(0, |vertex| vertex.identity))
    }
}

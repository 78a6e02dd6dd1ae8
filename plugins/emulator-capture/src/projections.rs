//! The vertices that the GTE has projected, by tag and by screen position.

use psxmill_machine::{Point, Tag, Transform};
use psxmill_sdk::glam::DVec3;
use xxhash_rust::xxh3::xxh3_64_with_seed as hash;

use crate::camera::to_affine;

/// How many vertices are remembered: several times what a console can project for one picture.
const MEMORY: usize = 1 << 17;
/// Programs draw a frame or two after they project, so a pixel stays taken for that long.
pub const LIFETIME: u32 = 2;
/// The screen map covers this many pixels, and repeats beyond them.
const MAP: [usize; 2] = [1024, 512];
const JITTER_ATTEMPTS: u64 = 48;

#[derive(Clone, Copy)]
pub struct Vertex {
    /// Tags rise in the order of projection.
    pub tag: Tag,
    pub input: [i16; 3],
    pub transform: Transform,
    /// The same for every projection of this input through this transform.
    pub identity: u64,
    /// Where the GTE put it, and where the program was told.
    pub screen: Point,
    pub shown: Point,
    frame: u32,
}

#[derive(Clone)]
pub struct Projections {
    /// How many there have been.
    pub count: u64,
    /// The number of the frame that is being drawn.
    pub frame: u32,
    transform: Transform,
    transform_hash: u64,
    /// A ring, in the order of tags.
    vertices: Vec<Vertex>,
    map: Vec<Tag>,
}

impl Default for Projections {
    fn default() -> Self {
        Self {
            count: 0,
            frame: 0,
            transform: Transform::default(),
            transform_hash: 0,
            vertices: Vec::new(),
            map: vec![Tag::NONE; MAP[0] * MAP[1]],
        }
    }
}

impl Projections {
    pub fn aim(&mut self, transform: Transform) {
        if transform != self.transform {
            let rotation = hash(bytemuck::cast_slice(&transform.rotation), 0);
            self.transform_hash = hash(bytemuck::cast_slice(&transform.translation), rotation);
            self.transform = transform;
        }
    }

    /// With `jitter`, a vertex that lands on another's pixel is shown at a free one nearby.
    pub fn add(&mut self, input: [i16; 3], screen: Point, jitter: bool) -> Vertex {
        let identity = hash(bytemuck::cast_slice(&input), self.transform_hash);
        let is_free = |&point: &Point| self.occupant(point).is_none_or(|v| v.identity == identity);
        let shown = if jitter { detours(screen, identity).find(is_free) } else { None };
        let shown = shown.unwrap_or(screen);
        // The count wraps at a multiple of the ring's size, short of the two special tags.
        let serial = self.count as u32 % (1 << 31);
        let (tag, transform, frame) = (Tag(serial + 1), self.transform, self.frame);
        let vertex = Vertex { tag, input, transform, identity, screen, shown, frame };
        match self.vertices.get_mut(serial as usize % MEMORY) {
            Some(oldest) => *oldest = vertex,
            None => self.vertices.push(vertex),
        }
        self.map[cell(shown)] = tag;
        self.count += 1;
        vertex
    }

    pub fn tagged(&self, tag: Tag) -> Option<&Vertex> {
        self.vertices.get(tag.0.checked_sub(1)? as usize % MEMORY).filter(|found| found.tag == tag)
    }

    /// The recent vertex that was shown at `point`.
    pub fn shown_at(&self, point: Point) -> Option<&Vertex> {
        self.occupant(point).filter(|vertex| vertex.shown == point)
    }

    fn occupant(&self, point: Point) -> Option<&Vertex> {
        self.tagged(self.map[cell(point)]).filter(|vertex| self.frame - vertex.frame <= LIFETIME)
    }
}

impl Vertex {
    /// Where it is before the program's camera, with the fractions that the GTE drops.
    pub fn in_view(&self) -> DVec3 {
        to_affine(self.transform).transform_point3(self.input.map(f64::from).into())
    }

    /// Takes the jitter out of a position that came from this vertex.
    pub fn steady(&self, point: Point) -> Point {
        Point {
            x: point.x.wrapping_add(self.screen.x - self.shown.x),
            y: point.y.wrapping_add(self.screen.y - self.shown.y),
        }
    }
}

fn cell(point: Point) -> usize {
    point.y as usize % MAP[1] * MAP[0] + point.x as usize % MAP[0]
}

/// `start`, then pixels ever further from it. Each vertex has a path of its own, so that a crowd
/// does not search the same pixels, and a repeated vertex finds its earlier place.
fn detours(start: Point, identity: u64) -> impl Iterator<Item = Point> {
    let detour = move |attempt: u64| {
        let (reach, random) = (1 << (attempt / 6), hash(&attempt.to_le_bytes(), identity));
        let stray = |from: i16, random: u64| {
            (from + (random % (2 * reach + 1)) as i16 - reach as i16).clamp(-1024, 1023)
        };
        Point { x: stray(start.x, random), y: stray(start.y, random >> 32) }
    };
    std::iter::once(start).chain((0..JITTER_ATTEMPTS).map(detour))
}

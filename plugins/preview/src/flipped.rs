//! Finding the faces that are wound the wrong way.
//!
//! Faces that share edges make a shell, and within it they fall into two sets that are wound
//! against each other. In a closed shell the set that faces inward is the wrong one. In an open
//! shell, or a closed one that holds the rest of the model as a room does, it is the smaller one.

use psxmill_sdk::{
    Model, NONE, Vec3,
    mesh::{Pool, bits},
};

/// How a face is wound.
#[derive(Clone, Copy, PartialEq)]
pub enum Winding {
    Right,
    /// Against the faces round it.
    Flipped,
    /// Inward, like every face of its shell.
    InsideOut,
}

/// The winding of each face of a model in the unit sphere.
pub fn windings(model: &Model) -> Vec<Winding> {
    let neighbours = neighbours(model);
    let mut against: Vec<Option<bool>> = vec![None; model.faces.len()];
    let mut windings = vec![Winding::Right; model.faces.len()];
    let Some(bounds) = model.bounds() else { return windings };
    let mut members = Vec::new();
    for start in (0..model.faces.len()).filter(|&i| is_one_sided(model, i)) {
        if against[start].is_some() {
            continue;
        }
        against[start] = Some(false);
        members.clear();
        members.push(start);
        let mut shell = Shell::at(model.position(&model.corners_of(&model.faces[start])[0]));
        let mut visited = 0;
        while let Some(&face) = members.get(visited) {
            visited += 1;
            let is_against = against[face] == Some(true);
            shell.add(model, face, is_against);
            for &(other, disagrees) in &neighbours[model.faces[face].range()] {
                match against.get_mut(other as usize) {
                    None => shell.closed = false,
                    Some(Some(known)) => shell.two_sided &= *known == (is_against != disagrees),
                    Some(unknown) => {
                        *unknown = Some(is_against != disagrees);
                        members.push(other as usize);
                    }
                }
            }
        }
        let is_room = shell.bounds == bounds && members.len() < model.faces.len();
        let wrong = shell.wrong_set(is_room);
        let count = members.len();
        members.retain(|&face| against[face] == wrong);
        let winding = if members.len() == count { Winding::InsideOut } else { Winding::Flipped };
        members.iter().for_each(|&face| windings[face] = winding);
    }
    windings
}

fn is_one_sided(model: &Model, face: usize) -> bool {
    model.faces[face].is_polygon() && !model.material_of(&model.faces[face]).double_sided
}

/// For the edge that starts at each corner, the one other face on it, or [`NONE`], and whether
/// that face runs along it the same way.
fn neighbours(model: &Model) -> Vec<(u32, bool)> {
    let mut pool = Pool::with_capacity(model.positions.len());
    let points: Vec<u32> = model.positions.iter().map(|&p| pool.index(bits(p))).collect();
    let mut edges = Vec::with_capacity(model.corners.len());
    for face in (0..model.faces.len()).filter(|&i| is_one_sided(model, i)) {
        let range = model.faces[face].range();
        for corner in range.clone() {
            let next = if corner + 1 == range.end { range.start } else { corner + 1 };
            let [from, to] = [corner, next].map(|i| points[model.corners[i].position as usize]);
            let key = u64::from(from.min(to)) << 32 | u64::from(from.max(to));
            edges.extend((from != to).then_some((key, corner as u32, face as u32, from < to)));
        }
    }
    edges.sort_unstable_by_key(|edge| edge.0);
    let mut neighbours = vec![(NONE, false); model.corners.len()];
    for shared in edges.chunk_by(|a, b| a.0 == b.0) {
        if let &[(_, corner, face, rises), (_, other_corner, other, other_rises)] = shared {
            // A face that was drawn twice is not wound against itself.
            let [first, second] = [face, other].map(|i| &model.faces[i as usize]);
            let disagrees = rises == other_rises;
            if !disagrees || model.face_normal(first).dot(model.face_normal(second)) < 0.999 {
                neighbours[corner as usize] = (other, disagrees);
                neighbours[other_corner as usize] = (face, disagrees);
            }
        }
    }
    neighbours
}

struct Shell {
    /// Whether every edge has a face on each side.
    closed: bool,
    /// Whether its faces could all be made to agree, which those of a Möbius strip cannot.
    two_sided: bool,
    origin: Vec3,
    bounds: [Vec3; 2],
    /// The area of the faces that are wound like the first, and of those that are against it.
    areas: [f32; 2],
    /// Positive if the first face points outward.
    volume: f32,
}

impl Shell {
    fn at(origin: Vec3) -> Self {
        let bounds = [origin; 2];
        Self { closed: true, two_sided: true, origin, bounds, areas: [0.0; 2], volume: 0.0 }
    }

    fn add(&mut self, model: &Model, face: usize, against: bool) {
        let corners = model.corners_of(&model.faces[face]);
        let at = |i: usize| model.position(&corners[i]);
        for point in (0..corners.len()).map(at) {
            self.bounds = [self.bounds[0].min(point), self.bounds[1].max(point)];
        }
        let area: Vec3 = (2..corners.len()).map(|i| (at(i - 1) - at(0)).cross(at(i) - at(0))).sum();
        self.areas[usize::from(against)] += area.length();
        self.volume += area.dot(at(0) - self.origin) * if against { -1.0 } else { 1.0 };
    }

    /// Whether the flipped faces are those against the first, if that can be told.
    fn wrong_set(&self, is_room: bool) -> Option<bool> {
        let [with, against] = self.areas;
        let is_solid = self.closed && self.volume.abs() > (with + against).powf(1.5) * 1e-4;
        self.two_sided.then_some(if is_solid && !is_room {
            self.volume > 0.0
        } else {
            against <= with
        })
    }
}

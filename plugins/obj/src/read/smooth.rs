//! Smoothing groups, which give normals to the faces that state none.

use psxmill_sdk::{Model, NONE, Vec3, mesh::Pool};

use super::scan;

/// An `s` statement.
pub struct Run {
    first_face: usize,
    /// `None` for flat faces.
    group: Option<i64>,
}

impl Run {
    pub fn new(word: &[u8], so_far: &Model) -> Self {
        let group = if word.eq_ignore_ascii_case(b"on") { Some(1) } else { scan::integer(word) };
        Self { first_face: so_far.faces.len(), group: group.filter(|&group| group != 0) }
    }
}

/// Adds a normal for each position of each group: the mean of its faces', weighted by their angles.
pub fn add_normals(model: &mut Model, runs: &[Run]) {
    let first_added = model.normals.len();
    let mut added = Pool::default();
    for (i, run) in runs.iter().enumerate() {
        let Some(group) = run.group else { continue };
        let end = runs.get(i + 1).map_or(model.faces.len(), |next| next.first_face);
        for face in &model.faces[run.first_face..end] {
            if !face.is_polygon() || model.corners[face.first as usize].normal != NONE {
                continue;
            }
            let (normal, len) = (model.face_normal(face), face.len as usize);
            for i in 0..len {
                let at = |step: usize| model.position(&model.corners_of(face)[(i + step) % len]);
                let [back, on] = [len - 1, 1].map(|step| (at(step) - at(0)).normalize_or_zero());
                let corner = &mut model.corners[face.first as usize + i];
                let (index, new) = added.insert((corner.position, group));
                model.normals.extend(new.then_some(Vec3::ZERO));
                corner.normal = first_added as u32 + index;
                let angle = back.dot(on).clamp(-1.0, 1.0).acos();
                model.normals[corner.normal as usize] += normal * angle;
            }
        }
    }
    model.normals[first_added..].iter_mut().for_each(|sum| *sum = sum.normalize_or_zero());
}

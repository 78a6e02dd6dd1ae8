//! Giving faces the normals that lighting needs.

use glam::Vec3;

use super::{Pool, push};
use crate::{Face, Model, NONE, Shading, console::unit_normal};

impl Model {
    /// Gives a normal to every corner of the polygons whose index `wanted` accepts, and the same one
    /// to all corners of a flat face. New normals go at the end of the pool.
    pub fn fill_normals(&mut self, wanted: impl Fn(usize) -> bool) {
        let (mut added, first_added) = (Pool::default(), self.normals.len() as u32);
        for i in (0..self.faces.len()).filter(|&i| wanted(i)) {
            let face = self.faces[i];
            let corners = self.corners_of(&face);
            let lacks = face.is_polygon() && corners.iter().any(|corner| corner.normal == NONE);
            let flat = self.material_of(&face).shading == Shading::Flat;
            let normal = if lacks {
                self.face_normal(&face)
            } else if flat && self.normals_differ(&face) {
                let units = corners.iter().filter_map(|c| self.normal(c)?.try_normalize());
                units.sum::<Vec3>().normalize_or_zero()
            } else {
                continue;
            };
            let (index, new) = added.insert(unit_normal(normal));
            if new {
                push(&mut self.normals, normal);
            }
            for corner in self.corners[face.range()].iter_mut().filter(|c| flat || c.normal == NONE)
            {
                corner.normal = first_added + index;
            }
        }
    }

    /// Whether the corners of `face` have normals that the console can tell apart.
    #[inline]
    pub fn normals_differ(&self, face: &Face) -> bool {
        let [first, others @ ..] = self.corners_of(face) else { return false };
        let direction = |corner| self.normal(corner).map(unit_normal);
        others.iter().any(|c| c.normal != first.normal && direction(c) != direction(first))
    }
}

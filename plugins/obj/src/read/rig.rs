//! The statements that the Madnight engine's Blender add-on adds: bounds and a skeleton.

use psxmill_sdk::{Bone, Model, NONE, Quat, Result, Skeleton, Vec3, error, text};

use super::scan::Scanner;

#[derive(Default)]
pub struct Rig {
    stated_box: Option<[Vec3; 2]>,
    stated_sphere: Option<(Vec3, f32)>,
    /// The count after `skel`.
    bone_count: Option<i64>,
    bones: Vec<Bone>,
    /// Where the last `skel` or `bone` is.
    last_bone_at: usize,
    weights: Vec<Weight>,
}

/// A `vw` statement.
struct Weight {
    at: usize,
    vertex: i64,
    bone: u32,
}

impl Rig {
    pub fn is_stated(&self) -> bool {
        self.stated_box.is_some() || self.stated_sphere.is_some() || self.bone_count.is_some()
    }

    pub fn statement(&mut self, keyword: &[u8], scanner: &mut Scanner) -> Result<()> {
        match keyword {
            b"aabb" => {
                self.stated_box = Some([scanner.numbers()?.into(), scanner.numbers()?.into()])
            }
            b"bsphere" => self.stated_sphere = Some((scanner.numbers()?.into(), scanner.number()?)),
            b"skel" => {
                (self.last_bone_at, self.bone_count) = (scanner.at, Some(scanner.integer()?))
            }
            b"bone" => self.bone(scanner)?,
            // Without `skel`, it is another program's statement of the same name.
            _ if self.bone_count.is_none() => {}
            _ => {
                let (vertex, bone) =
                    (scanner.integer()?, self.bone_index(scanner)?.unwrap_or(NONE));
                self.weights.push(Weight { at: scanner.at, vertex, bone });
            }
        }
        Ok(())
    }

    /// `bone ID NAME PARENT X Y Z QW QX QY QZ`. Bones are numbered by their order, not their ID.
    fn bone(&mut self, scanner: &mut Scanner) -> Result<()> {
        self.last_bone_at = scanner.at;
        scanner.integer()?;
        let mut ahead = *scanner;
        let words = std::iter::from_fn(|| ahead.has_more().then(|| ahead.word())).count();
        let name: Vec<_> = (8..words).map(|_| text::decode(scanner.word())).collect();
        let parent = self.bone_index(scanner)?;
        let (position, [w, x, y, z]) = (scanner.numbers()?.into(), scanner.numbers()?);
        let rotation = Quat::from_xyzw(x, y, z, w);
        self.bones.push(Bone { name: name.join(" "), parent, position, rotation });
        Ok(())
    }

    fn bone_index(&self, scanner: &mut Scanner) -> Result<Option<u32>> {
        let (index, count) = (scanner.integer()?, self.bone_count.unwrap_or(0));
        if !(-1..count).contains(&index) {
            return Err(scanner.fail(error!("there is no bone {index}: `skel` states {count}")));
        }
        Ok(index.try_into().ok())
    }

    /// Puts it into the model, once `end` is at the end of the file.
    pub fn assign(self, model: &mut Model, end: Scanner) -> Result<()> {
        (model.stated_box, model.stated_sphere) = (self.stated_box, self.stated_sphere);
        let (stated, listed) = (self.bone_count.unwrap_or(0), self.bones.len());
        if stated != listed as i64 {
            let error = error!("`skel` states {stated} bones, and the file lists {listed}");
            return Err(end.moved_to(self.last_bone_at).fail(error));
        }
        if listed == 0 {
            return Ok(());
        }
        // The add-on numbers each object's vertices from 1 again, and lists every one.
        let len = model.positions.len();
        let starts_again = self.weights.iter().filter(|weight| weight.vertex == 1).count() > 1;
        let mut bone_of_position = vec![NONE; len];
        for (weight, in_order) in self.weights.iter().zip(1..) {
            let vertex = if starts_again { in_order } else { weight.vertex };
            if !(1..=len as i64).contains(&vertex) {
                return Err(end
                    .moved_to(weight.at)
                    .fail(error!("`vw` names vertex {vertex} of {len}")));
            }
            bone_of_position[vertex as usize - 1] = weight.bone;
        }
        model.skeleton = Some(Skeleton { bones: self.bones, bone_of_position });
        Ok(())
    }
}

//! The statements that the Madnight engine's Blender add-on adds: bounds and a skeleton.

use psxmill_sdk::{Bone, Model, NONE, Quat, Result, Skeleton, Vec3, ensure, error, text};

use super::scan::Scanner;

#[derive(Default)]
pub struct Rig {
    stated_box: Option<[Vec3; 2]>,
    stated_sphere: Option<(Vec3, f32)>,
    /// The count after `skel`.
    bone_count: Option<i64>,
    bones: Vec<Bone>,
    /// The vertex number and the bone of each `vw`.
    weights: Vec<(i64, u32)>,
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
            b"skel" => self.bone_count = Some(scanner.integer()?),
            b"bone" => self.bone(scanner)?,
            // Without `skel`, it is another program's statement of the same name.
            _ if self.bone_count.is_none() => {}
            _ => {
                let weight = (scanner.integer()?, self.bone_index(scanner)?.unwrap_or(NONE));
                self.weights.push(weight);
            }
        }
        Ok(())
    }

    /// `bone ID NAME PARENT X Y Z QW QX QY QZ`. Bones are numbered by their order, not their ID.
    fn bone(&mut self, scanner: &mut Scanner) -> Result<()> {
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

    pub fn assign(self, model: &mut Model) -> Result<()> {
        (model.stated_box, model.stated_sphere) = (self.stated_box, self.stated_sphere);
        let (stated, listed) = (self.bone_count.unwrap_or(0), self.bones.len());
        ensure!(
            stated == listed as i64,
            "`skel` states {stated} bones, and the file lists {listed}"
        );
        if listed == 0 {
            return Ok(());
        }
        // The add-on numbers each object's vertices from 1 again, and lists every one.
        let len = model.positions.len();
        let starts_again = self.weights.iter().filter(|(vertex, _)| *vertex == 1).count() > 1;
        let mut bone_of_position = vec![NONE; len];
        for (&(vertex, bone), in_order) in self.weights.iter().zip(1..) {
            let vertex = if starts_again { in_order } else { vertex };
            ensure!((1..=len as i64).contains(&vertex), "`vw` names vertex {vertex} of {len}");
            bone_of_position[vertex as usize - 1] = bone;
        }
        model.skeleton = Some(Skeleton { bones: self.bones, bone_of_position });
        Ok(())
    }
}

//! Moving colours from corners to positions, for formats that have one colour a position.

use std::collections::BTreeMap;

use glam::Vec3;

use super::{bits, push};
use crate::{Corner, Face, Model};

impl Model {
    /// Repeats each position once for every colour that `color_of` gives its corners, and gives
    /// the colour of each position. The copies follow their original, so the order stays.
    pub fn split_by_color(
        &mut self,
        color_of: impl Fn(&Self, &Face, &Corner) -> Option<Vec3>,
    ) -> Vec<Option<Vec3>> {
        let mut firsts = vec![None; self.positions.len()];
        let mut others: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for face in &self.faces {
            for (i, corner) in face.range().zip(self.corners_of(face)) {
                let color = color_of(self, face, corner);
                if *firsts[corner.position as usize].get_or_insert(color) != color {
                    others.entry((corner.position, color.map(bits))).or_default().push(i);
                }
            }
        }
        if others.is_empty() {
            return firsts.into_iter().map(Option::flatten).collect();
        }

        let (mut origins, mut colors, mut renumbered) = (Vec::new(), Vec::new(), Vec::new());
        let (mut others, mut moved) = (others.into_iter().peekable(), Vec::new());
        for (first, origin) in firsts.into_iter().zip(0..) {
            renumbered.push(push(&mut origins, origin));
            colors.push(first.flatten());
            while let Some(((_, color), corners)) = others.next_if(|((at, _), _)| *at == origin) {
                moved.push((push(&mut origins, origin), corners));
                colors.push(color.map(|bits| Vec3::from(bits.map(f32::from_bits))));
            }
        }
        super::edit::renumber(&mut self.corners, &renumbered, |corner| &mut corner.position);
        for (copy, corners) in moved {
            corners.into_iter().for_each(|i| self.corners[i].position = copy);
        }
        self.rearrange_positions(&origins);
        colors
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_is_repeated_beside_itself_for_each_of_its_colours() {
        let before = crate::testing::cube();
        let mut model = before.clone();
        model.objects[0].positions = 0..8;
        let color_of = |_: &Model, face: &Face, _: &Corner| (face.first == 0).then_some(Vec3::X);
        let colors = model.split_by_color(color_of);
        assert_eq!((model.positions.len(), &model.objects[0].positions), (12, &(0..12)));
        assert_eq!(model.positions[0], model.positions[1]);
        for (i, (old, new)) in before.corners.iter().zip(&model.corners).enumerate() {
            assert_eq!(before.position(old), model.position(new));
            assert_eq!(colors[new.position as usize], (i < 4).then_some(Vec3::X));
        }
    }
}

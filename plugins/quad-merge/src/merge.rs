//! Putting a quad in place of each chosen pair.

use psxmill_sdk::{
    Corner, Face, Model, Shading, Vec3,
    mesh::{NewFaces, Pool, bits},
};

use crate::pairs::Pairs;

/// Merges each triangle with its mate. The quad stands where the earlier of the two stood.
pub fn merge(model: &mut Model, pairs: &Pairs, mates: &[u32]) {
    let mut means = Means { first: model.normals.len() as u32, ..Means::default() };
    let mut fates = vec![Fate::Stays; model.faces.len()];
    for pair in &pairs.all {
        let [first, second] = pair.triangles();
        if mates[first] == second as u32 {
            let [ab, ba] = pair.fold;
            let mut halves = [(pairs.faces[first], [ab, ba]), (pairs.faces[second], [ba, ab])];
            halves.sort();
            let [(earlier, fold), (later, _)] = halves;
            fates[earlier as usize] =
                Fate::Joins { later, turns: fold.map(|side| (side % 3) as u8) };
            fates[later as usize] = Fate::Goes;
        }
    }
    let mut faces = NewFaces::like(model);
    for (index, (face, fate)) in model.faces.iter().zip(fates).enumerate() {
        match fate {
            Fate::Stays => faces.push(index, model.corners_of(face)),
            Fate::Joins { later, turns } => {
                let halves = [face, &model.faces[later as usize]];
                faces.push(index, &quad(model, halves, turns, &mut means));
            }
            Fate::Goes => {}
        }
    }
    model.replace_faces(faces);
    if !means.normals.is_empty() {
        model.normals.append(&mut means.normals);
        model.prune_normals();
    }
}

#[derive(Clone, Copy)]
enum Fate {
    Stays,
    /// It merges with a later face. `turns` has the corner of each at which the fold starts.
    Joins {
        later: u32,
        turns: [u8; 2],
    },
    Goes,
}

#[inline]
fn quad(model: &Model, faces: [&Face; 2], turns: [u8; 2], means: &mut Means) -> [Corner; 4] {
    let halves = [model.corners_of(faces[0]), model.corners_of(faces[1])];
    let turned = |half: usize| {
        let corner = |i: usize| halves[half][(usize::from(turns[half]) + i) % 3];
        [corner(0), corner(1), corner(2)]
    };
    let ([a, b, c], [other_b, other_a, d]) = (turned(0), turned(1));
    let mut quad = [a, d, b, c];
    let has_one_normal = |half: &&[Corner]| {
        half.iter().all(|c| c.normal == half[0].normal || model.normal(c) == model.normal(&half[0]))
    };
    if model.material_of(faces[0]).shading == Shading::Flat || halves.iter().all(has_one_normal) {
        // A flat face is lit by the normal of its first corner.
        let normal = means.between(model, &halves[0][0], &halves[1][0]);
        quad.iter_mut().for_each(|corner| corner.normal = normal);
    } else {
        quad[0].normal = means.between(model, &a, &other_a);
        quad[2].normal = means.between(model, &b, &other_b);
    }
    quad
}

/// Normals that are to be added to the model's, from index `first` on.
#[derive(Default)]
struct Means {
    first: u32,
    normals: Vec<Vec3>,
    known: Pool<[u32; 3]>,
}

impl Means {
    /// The index of the normal halfway between those of two corners, as long as the first's.
    fn between(&mut self, model: &Model, a: &Corner, b: &Corner) -> u32 {
        let differing = model.normal(a).zip(model.normal(b)).filter(|(a, b)| a != b);
        let Some((first, second)) = differing else { return a.normal };
        let direction = first.normalize_or_zero() + second.normalize_or_zero();
        let mean = direction.normalize_or_zero() * first.length();
        if !mean.is_finite() {
            return a.normal;
        }
        let (index, new) = self.known.insert(bits(mean));
        self.normals.extend(new.then_some(mean));
        self.first + index
    }
}

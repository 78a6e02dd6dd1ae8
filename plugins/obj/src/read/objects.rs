//! Objects, from `o` statements or else from `g`.

use std::ops::Range;

use psxmill_sdk::{Corner, Model, NONE, Object, mesh::Pool, text};

/// An `o` or `g` statement, with how much was listed before it.
#[derive(Default)]
pub struct Heading {
    name: Vec<u8>,
    faces: usize,
    positions: u32,
    normals: u32,
}

impl Heading {
    pub fn new(name: &[u8], so_far: &Model) -> Self {
        let (positions, normals) = (so_far.positions.len() as u32, so_far.normals.len() as u32);
        Self { name: name.into(), faces: so_far.faces.len(), positions, normals }
    }
}

/// Each `o` starts an object. In a file with none, each group that has faces is one.
pub fn assign(model: &mut Model, objects: Vec<Heading>, groups: Vec<Heading>) {
    let by_group = objects.is_empty();
    let mut headings = if by_group { groups } else { objects };
    if headings.first().is_none_or(|first| first.faces > 0) {
        headings.insert(0, Heading::default());
    }
    let (mut names, mut firsts) = (Pool::default(), Vec::new());
    for (i, heading) in headings.iter().enumerate() {
        let end = headings.get(i + 1).map_or(model.faces.len(), |next| next.faces);
        if by_group && end == heading.faces {
            continue;
        }
        let (object, new) =
            if by_group { names.insert(&heading.name) } else { (firsts.len() as u32, true) };
        firsts.extend(new.then_some(heading));
        if object > 0 {
            model.faces[heading.faces..end].iter_mut().for_each(|face| face.object = object);
        }
    }
    let marks = |mark: fn(&Heading) -> u32| firsts.iter().map(|first| mark(first)).collect();
    let positions = listed(model, marks(|h| h.positions), model.positions.len(), |c| c.position);
    let normals = listed(model, marks(|h| h.normals), model.normals.len(), |c| c.normal);
    let objects = firsts.iter().zip(positions).zip(normals).map(|((first, positions), normals)| {
        Object { name: text::decode(&first.name).into(), positions, normals }
    });
    model.objects = objects.collect();
}

/// The part of a pool that each object lists, given the pool's length at each heading.
///
/// Blender names an object before its vertices, and Maya and 3ds Max after them. If the faces fit
/// neither, the pool is common to all.
fn listed(
    model: &Model,
    marks: Vec<u32>,
    len: usize,
    index: fn(&Corner) -> u32,
) -> Vec<Range<u32>> {
    let between = |borders: &[u32]| -> Vec<Range<u32>> {
        let starts = std::iter::once(&0).chain(borders);
        starts.zip(borders.iter().chain(&[len as u32])).map(|(&start, &end)| start..end).collect()
    };
    let holds_its_faces = |ranges: &Vec<Range<u32>>| {
        ranges.len() == 1
            || model.faces.iter().all(|face| {
                let mut used = model.corners_of(face).iter().map(index);
                used.all(|i| i == NONE || ranges[face.object as usize].contains(&i))
            })
    };
    let Some(last) = marks.len().checked_sub(1) else { return Vec::new() };
    let layouts = [&marks[1..], &marks[..last]].map(between);
    layouts.into_iter().find(holds_its_faces).unwrap_or_else(|| vec![0..0; marks.len()])
}

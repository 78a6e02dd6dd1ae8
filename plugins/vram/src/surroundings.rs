//! Packing among images that are not the step's to place, of which `convert` tells it.

use std::collections::BTreeSet;

use psxmill_sdk::{Job, Result, console::Area};

use crate::{
    Entry, corner,
    pack::{self, Block},
    rect::{Rect, Space},
};

/// What the models' other textures take up, and what the images in the outputs' folders do.
pub fn areas(entries: &[Entry]) -> [Vec<Area>; 2] {
    let all = || entries.iter().map(|entry| &entry.surroundings);
    let taken: BTreeSet<Area> = all().flat_map(|all| &all.taken).copied().collect();
    let neighbours: BTreeSet<Area> = all().flat_map(|all| &all.neighbours).copied().collect();
    [taken, neighbours].map(Vec::from_iter)
}

/// Packs the blocks into `free`. As far as there is room, each goes back to its former place, and
/// the rest keep clear of the neighbours.
pub fn pack<'a>(
    blocks: &[Block<'a>],
    entries: &[Entry],
    free: &Space,
    neighbours: &[Area],
    job: &Job,
) -> Result<Vec<Block<'a>>> {
    let returned = to_former_places(blocks, entries, free);
    let mut clear = free.clone();
    neighbours.iter().for_each(|&area| clear.take(area.into()));
    let mut attempts = vec![(&returned[..], &clear)];
    attempts.extend((!neighbours.is_empty()).then_some((&returned[..], free)));
    let any_returned = returned.iter().zip(blocks).any(|(now, was)| now.at != was.at);
    attempts.extend(any_returned.then_some((blocks, free)));
    let mut packed = Vec::new();
    for (i, (blocks, space)) in attempts.into_iter().enumerate() {
        packed = pack::pack(blocks, space, || job.check_cancelled())?;
        if packed.iter().all(|block| block.at.is_some()) {
            if i > 0 && !neighbours.is_empty() {
                job.warn(
                    "the other images in the output's folder leave no room in VRAM, so these share \
                     places with them and cannot be loaded at the same time",
                );
            }
            break;
        }
    }
    Ok(packed)
}

/// The blocks, with their former places where those are still lawful and free.
fn to_former_places<'a>(blocks: &[Block<'a>], entries: &[Entry], free: &Space) -> Vec<Block<'a>> {
    let mut blocks = blocks.to_vec();
    for i in 0..blocks.len() {
        let Block { image, sets, shape, at: None } = blocks[i] else { continue };
        let Entry { options, surroundings, .. } = &entries[image];
        let Some(former) = surroundings.former.filter(|_| options.keep_places) else { continue };
        let rect = Rect { at: corner(former, &shape), size: shape.size };
        let mut loaded =
            blocks.iter().filter(|other| other.sets.meet(sets)).filter_map(Block::rect);
        if shape.allows(rect.at)
            && free.rooms().iter().any(|room| room.contains(&rect))
            && !loaded.any(|other| other.overlaps(&rect))
        {
            blocks[i].at = Some(rect.at);
        }
    }
    blocks
}

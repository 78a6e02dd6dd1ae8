//! Telling the user what is wrong with a place, or why there is none.

use std::cmp::Reverse;

use psxmill_sdk::{
    Job, Layout, Level, Usage,
    console::{Area, PAGE_STEP},
};

use crate::{
    Entry,
    pack::{Block, Sets},
    rect::{Rect, Space},
    shape::Shape,
};

/// How many images a message names.
const LISTED: usize = 5;

/// The rule that a block breaks where it is.
pub fn broken_rule(block: &Block, layout: &Layout) -> Option<String> {
    let rect = block.rect()?;
    let fault = if !Rect::VRAM.contains(&rect) {
        "leave VRAM"
    } else if block.shape.allows(rect.at) {
        return None;
    } else if block.shape.is_palette {
        "need an x that is a multiple of 16"
    } else if is_off_page(block, layout) {
        "need an x that is a multiple of 64 for the format of the models that use them"
    } else {
        "run past the end of the texture page that they start in"
    };
    Some(format!("its {} ({rect}) {fault}", noun(&block.shape)))
}

/// Whether pixels that models need on a page boundary are not on one.
pub fn is_off_page(block: &Block, layout: &Layout) -> bool {
    let needed = layout.usage.has(Usage::PAGE_ALIGNED) && layout.palettes > 0;
    needed && block.at.is_some_and(|[x, _]| x % PAGE_STEP[0] != 0)
}

/// Warns of each block whose given place is not its alone. `areas` are those to keep clear of, each
/// with what messages call it. An image that its model pins knows better than they do.
pub fn overlaps(blocks: &[Block], areas: &[(&str, &[Area])], entries: &[Entry], job: &Job) {
    let fixed: Vec<_> = blocks.iter().filter_map(|block| Some((block, block.rect()?))).collect();
    for (i, (block, rect)) in fixed.iter().enumerate() {
        let Entry { image, pin, .. } = &entries[block.image];
        let is_hit = |(_, rects): &&(&str, &[Area])| {
            pin.is_none() && rects.iter().any(|&other| rect.overlaps(&other.into()))
        };
        let neighbour = || {
            let (other, _) = fixed[..i].iter().find(|(other, other_rect)| {
                let theirs = &entries[other.image].image;
                let is_shared = || match block.shape.is_palette {
                    _ if rect != other_rect => false,
                    true => image.colors == theirs.colors,
                    false => pin.is_some() && image.is_indexed() && image.indices == theirs.indices,
                };
                rect.overlaps(other_rect) && block.sets.meet(other.sets) && !is_shared()
            })?;
            let (noun, name) = (noun(&other.shape), entries[other.image].name.key());
            let advice = match pin.and(entries[other.image].pin) {
                Some(_) => "`tim.like` keeps what their originals shared",
                None => "if they are never loaded together, say so in `vram.sets`",
            };
            Some(format!("the {noun} of {name}; {advice}"))
        };
        if let Some(other) =
            areas.iter().find(is_hit).map(|&(noun, _)| noun.into()).or_else(neighbour)
        {
            let message = format!("its {} ({rect}) overlap {other}", noun(&block.shape));
            job.report_for(block.image, Level::Warning, message);
        }
    }
}

/// Why a block would not fit even if it were the only one.
pub fn too_large(shape: &Shape, layout: &Layout, free: &Space) -> String {
    let (noun, [width, height]) = (noun(shape), shape.size);
    let room = free.rooms().iter().max_by_key(|room| room.size[0] * room.size[1]);
    let room = room.map_or("nothing".into(), Rect::to_string);
    format!(
        "at {}, its {noun} take {width}x{height} halfwords, and the largest free area is {room}; \
         make it smaller, or leave it out with `vram.skip`",
        size(layout)
    )
}

/// What a packing left out, and what takes the room.
pub fn full(blocks: &[Block], free: &Space, entries: &[Entry]) -> String {
    let left_out: Vec<&Block> = blocks.iter().filter(|block| block.at.is_none()).collect();
    let loaded_with = |set: &Sets| blocks.iter().filter(|b| b.sets.meet(set)).collect::<Vec<_>>();
    let area = |blocks: &[&Block]| blocks.iter().map(|b| u64::from(b.shape.area())).sum::<u64>();
    // The fullest of the sets that lost something; everything, if there are no sets.
    let suspects = blocks.iter().flat_map(|block| &block.sets.0);
    let suspects = suspects.collect::<std::collections::BTreeSet<_>>().into_iter();
    let suspects = suspects.map(|set| Sets([set.clone()].into()));
    let suspects = suspects.filter(|set| left_out.iter().any(|block| block.sets.meet(set)));
    let set = suspects.max_by_key(|set| area(&loaded_with(set))).unwrap_or_default();
    let mut loaded = loaded_with(&set);
    let (needed, free) = (area(&loaded), free.area());
    loaded.sort_by_key(|block| (Reverse(block.shape.area()), block.image));
    loaded.truncate(LISTED);
    let subject =
        set.0.first().map_or("The images need".into(), |set| format!("Set {set:?} needs"));
    let gaps = if needed <= free.into() { ", but not in pieces that they fit" } else { "" };
    format!(
        "VRAM has no room for {}. {subject} {needed} halfwords and {free} are free{gaps}. \
         The largest: {}. Use smaller images (`palette.max_size`) or fewer colours \
         (`palette.colors = 16`), or say in `vram.sets` which images are loaded together",
        list(&left_out, entries),
        list(&loaded, entries),
    )
}

fn list(blocks: &[&Block], entries: &[Entry]) -> String {
    let describe = |block: &&Block| match &entries[block.image] {
        Entry { name, .. } if block.shape.is_palette => format!("the palette of {}", name.key()),
        Entry { name, image, .. } => format!("{} ({})", name.key(), size(&image.layout)),
    };
    let named = blocks.iter().take(LISTED).map(describe).collect::<Vec<_>>().join(", ");
    match blocks.len().saturating_sub(LISTED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

fn size(layout: &Layout) -> String {
    format!("{}x{}, {}-bit", layout.size[0], layout.size[1], layout.depth.bits())
}

fn noun(shape: &Shape) -> &'static str {
    if shape.is_palette { "palette entries" } else { "pixels" }
}

//! `malloc` and its family.

use std::collections::BTreeMap;

use super::Outcome;
use crate::Machine;
use crate::memory::offsets;

/// The ROM keeps a word before each block, and programs size their heaps to suit.
const HEADER: u32 = 4;

#[derive(Clone)]
pub(super) struct Heap {
    start: u32,
    end: u32,
    /// The size of each block in use, by its address.
    blocks: BTreeMap<u32, u32>,
}

impl Heap {
    pub fn new(start: u32, size: u32) -> Self {
        Self { start: start & !3, end: start.saturating_add(size), blocks: BTreeMap::new() }
    }

    /// Returns the size of the block, if there was one.
    pub fn free(&mut self, address: u32) -> Option<u32> {
        self.blocks.remove(&address)
    }

    /// Takes the first gap that fits.
    pub fn allocate(&mut self, size: u32) -> Option<u32> {
        let size = size.max(1).checked_next_multiple_of(4)?;
        let mut address = self.start.checked_add(HEADER)?;
        for (&next, &next_size) in &self.blocks {
            if address.checked_add(size)? <= next - HEADER {
                break;
            }
            address = (next + next_size).checked_add(HEADER)?;
        }
        (address.checked_add(size)? <= self.end).then(|| {
            self.blocks.insert(address, size);
            address
        })
    }
}

impl Machine {
    /// A heap that another kernel set up cannot be served.
    pub(super) fn call_heap(&mut self, number: u8) -> Option<Outcome> {
        let [a, b] = self.arguments();
        let heap = self.kernel.heap.as_mut()?;
        let mut work = heap.blocks.len();
        let (old, size) = match number {
            0x33 => (0, Some(a)),
            0x34 => (a, None),
            0x37 => (0, Some(a.saturating_mul(b))),
            _ => (a, Some(b).filter(|&size| size > 0 || a == 0)),
        };
        let new = size.and_then(|size| heap.allocate(size));
        let kept = if new.is_some() || size.is_none() { heap.free(old) } else { None };
        if let (Some(new), Some(size)) = (new, size) {
            let touched = if number == 0x37 { size } else { kept.unwrap_or(0).min(size) };
            for offset in offsets(touched) {
                match kept {
                    Some(_) => self.bus.memory.copy_byte(new + offset, old + offset),
                    None => self.bus.memory.write_byte(new + offset, 0),
                }
            }
            work += offsets(touched).len();
        }
        self.spend(work);
        Some(Outcome::Return(new.unwrap_or(0)))
    }
}

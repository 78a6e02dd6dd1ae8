//! `qsort`, `lsearch` and `bsearch`, which stop at each comparison to let the program make it.

use super::{Outcome, Routine};
use crate::Machine;
use crate::memory::offsets;

/// A Shell sort, about to compare the element at `hole` with the one `gap` before it.
struct Sort {
    base: u32,
    count: u32,
    width: u32,
    compare: u32,
    gap: u32,
    /// The element that is being moved to its place.
    next: u32,
    hole: u32,
}

impl Sort {
    fn pair(&self) -> [u32; 2] {
        [self.hole.wrapping_sub(self.gap), self.hole]
            .map(|index| self.base.wrapping_add(index.wrapping_mul(self.width)))
    }
}

impl Machine {
    pub(super) fn sort(&mut self) -> Outcome {
        let [base, count, width, compare] = self.arguments();
        let gap = count / 2;
        self.go_on_sorting(Sort { base, count, width, compare, gap, next: gap, hole: gap })
    }

    pub(super) fn after_sort_compare(&mut self, order: i32) -> Outcome {
        let [base, count, width, compare, gap, next, hole] = self.pop_frame();
        let mut sort = Sort { base, count, width, compare, gap, next, hole };
        if order > 0 {
            let [a, b] = sort.pair();
            let held: Vec<u8> = self.bus.memory.bytes(a, width).collect();
            for offset in offsets(width) {
                self.bus.memory.copy_byte(a.wrapping_add(offset), b.wrapping_add(offset));
            }
            self.bus.memory.write_bytes(b, &held);
            self.spend(held.len());
            sort.hole = hole.wrapping_sub(gap);
        }
        if order <= 0 || sort.hole < gap {
            sort.next = next.wrapping_add(1);
            if sort.next >= count {
                sort.gap = if gap == 2 { 1 } else { gap / 2 - gap / 22 };
                sort.next = sort.gap;
            }
            sort.hole = sort.next;
        }
        self.go_on_sorting(sort)
    }

    fn go_on_sorting(&mut self, sort: Sort) -> Outcome {
        let Sort { base, count, width, compare, gap, next, hole } = sort;
        if gap == 0 {
            return Outcome::Return(0);
        }
        self.push_frame([base, count, width, compare, gap, next, hole]);
        self.call_back(compare, &sort.pair(), Routine::AfterSortCompare)
    }

    pub(super) fn search(&mut self, sorted: bool) -> Outcome {
        let [key, base, count, width, compare] = self.arguments();
        self.go_on_searching([key, base, count, width, compare, sorted.into()])
    }

    pub(super) fn after_search_compare(&mut self, order: i32) -> Outcome {
        let state @ [key, base, count, width, compare, sorted] = self.pop_frame();
        let (index, element) = probe(state);
        let (base, count) = match order {
            0 => return Outcome::Return(element),
            ..0 if sorted != 0 => (base, index),
            _ => (element.wrapping_add(width), count.saturating_sub(index + 1)),
        };
        self.go_on_searching([key, base, count, width, compare, sorted])
    }

    fn go_on_searching(&mut self, state: [u32; 6]) -> Outcome {
        let [key, _, count, _, compare, _] = state;
        if count == 0 {
            return Outcome::Return(0);
        }
        self.push_frame(state);
        self.call_back(compare, &[key, probe(state).1], Routine::AfterSearchCompare)
    }
}

/// The index and address of the element that a search looks at next.
fn probe([_, base, count, width, _, sorted]: [u32; 6]) -> (u32, u32) {
    let index = if sorted != 0 { count / 2 } else { 0 };
    (index, base.wrapping_add(index.wrapping_mul(width)))
}

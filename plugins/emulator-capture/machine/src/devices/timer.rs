//! The three counters, which catch up only when something depends on them.

use super::beam::Beam;
use crate::snapshot;

const GATED: u16 = 1 << 0;
const RESET_AT_TARGET: u16 = 1 << 3;
const IRQ_AT_TARGET: u16 = 1 << 4;
const IRQ_AT_MAX: u16 = 1 << 5;
const REPEAT: u16 = 1 << 6;
const TOGGLE: u16 = 1 << 7;
const NO_REQUEST: u16 = 1 << 10;
const REACHED_TARGET: u16 = 1 << 11;
const REACHED_MAX: u16 = 1 << 12;

#[derive(Clone, Default)]
pub struct Timer {
    index: usize,
    pub mode: u16,
    pub counter: u16,
    pub target: u16,
    /// A one-shot interrupt has been sent.
    spent: bool,
    /// The cycle at which `counter` was right.
    updated: u64,
}

impl Timer {
    pub fn new(index: usize) -> Self {
        Self { index, mode: NO_REQUEST, ..Self::default() }
    }

    /// Emulators agree on the request bit only while it toggles.
    pub fn restore(&mut self, saved: snapshot::Timer) {
        self.mode = saved.mode | if saved.mode & TOGGLE == 0 { NO_REQUEST } else { 0 };
        (self.counter, self.target) = (saved.counter, saved.target);
    }

    pub fn read(&mut self, register: u32) -> u32 {
        let mode = self.mode;
        match register % 16 {
            0 => self.counter.into(),
            4 => {
                self.mode &= !(REACHED_TARGET | REACHED_MAX);
                mode.into()
            }
            _ => self.target.into(),
        }
    }

    pub fn write(&mut self, register: u32, value: u16) {
        match register % 16 {
            0 => self.counter = value,
            4 => (self.mode, self.counter, self.spent) = (value & 0x3ff | NO_REQUEST, 0, false),
            8 => self.target = value,
            _ => {}
        }
    }

    pub fn interrupts(&self) -> bool {
        self.mode & (IRQ_AT_TARGET | IRQ_AT_MAX) != 0 && !self.spent && !self.stopped()
    }

    pub fn next_event(&self, beam: &Beam) -> Option<u64> {
        self.interrupts().then(|| {
            let (ticks, cycles) = self.rate(beam);
            let steps = self.steps_to(self.target).min(self.steps_to(u16::MAX));
            let tick = self.updated * ticks / cycles + steps.min(1 << 16);
            (tick * cycles).div_ceil(ticks)
        })
    }

    /// Counts up to `now`, and returns whether that raises the interrupt.
    pub fn run(&mut self, now: u64, beam: &Beam) -> bool {
        let (ticks, cycles) = self.rate(beam);
        let steps = now * ticks / cycles - self.updated * ticks / cycles;
        self.updated = now;
        if steps == 0 || self.stopped() {
            return false;
        }
        let mut fires = false;
        for (value, reached, enabled) in
            [(self.target, REACHED_TARGET, IRQ_AT_TARGET), (u16::MAX, REACHED_MAX, IRQ_AT_MAX)]
        {
            if steps >= self.steps_to(value) {
                self.mode |= reached;
                fires |= self.mode & enabled != 0;
            }
        }
        self.counter = match steps.checked_sub(self.steps_to_zero()) {
            Some(beyond) => (beyond % self.period()) as u16,
            None => self.counter + steps as u16,
        };
        if self.index == 0 && matches!(self.gate(), Some(1 | 2)) {
            self.counter = (now % beam.line_length() * ticks / cycles) as u16;
        }
        if !fires || self.spent {
            return false;
        }
        self.spent = self.mode & REPEAT == 0;
        if self.mode & TOGGLE != 0 {
            self.mode ^= NO_REQUEST;
            return self.mode & NO_REQUEST == 0;
        }
        true
    }

    pub fn vertical_blank(&mut self) {
        if matches!(self.gate(), Some(1 | 2)) {
            self.counter = 0;
        }
    }

    /// Pauses during blanking are not modelled, only resets and stops.
    fn gate(&self) -> Option<u16> {
        (self.mode & GATED != 0).then_some(self.mode >> 1 & 3)
    }

    fn stopped(&self) -> bool {
        self.index == 2 && matches!(self.gate(), Some(0 | 3))
    }

    /// So many ticks in so many CPU cycles.
    fn rate(&self, beam: &Beam) -> (u64, u64) {
        match (self.index, self.mode >> 8 & 3) {
            (0, 1 | 3) => beam.dot_rate(),
            (1, 1 | 3) => (1, beam.line_length()),
            (2, 2 | 3) => (1, 8),
            _ => (1, 1),
        }
    }

    fn period(&self) -> u64 {
        if self.mode & RESET_AT_TARGET != 0 { u64::from(self.target) + 1 } else { 1 << 16 }
    }

    /// A counter that is past its target runs to the top first.
    fn steps_to_zero(&self) -> u64 {
        let counter = u64::from(self.counter);
        (if counter < self.period() { self.period() } else { 1 << 16 }) - counter
    }

    fn steps_to(&self, value: u16) -> u64 {
        let ahead = u64::from(value.saturating_sub(self.counter));
        if ahead > 0 && ahead < self.steps_to_zero() {
            ahead
        } else if u64::from(value) < self.period() {
            self.steps_to_zero() + u64::from(value)
        } else {
            u64::MAX
        }
    }
}

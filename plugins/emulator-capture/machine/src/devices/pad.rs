//! The controller port, with a pad in the first slot and no memory cards.

use crate::word::bit;

/// What the player is holding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad {
    /// A set bit is a pressed button, in the order of [`Self::BUTTONS`].
    pub buttons: u16,
    /// Right X, right Y, left X and left Y, centred on 128. A digital pad has none.
    pub sticks: Option<[u8; 4]>,
}

impl Pad {
    pub const BUTTONS: [&str; 16] = [
        "select", "l3", "r3", "start", "up", "right", "down", "left", "l2", "r2", "l1", "r1",
        "triangle", "circle", "cross", "square",
    ];

    /// The pad's kind, then its data.
    pub(crate) fn report(self) -> Vec<u8> {
        let kind = if self.sticks.is_some() { 0x73 } else { 0x41 };
        let sticks = self.sticks.into_iter().flatten();
        [kind].into_iter().chain((!self.buttons).to_le_bytes()).chain(sticks).collect()
    }
}

const SELECT: u16 = 1 << 1;
const ACKNOWLEDGE: u16 = 1 << 4;
const RESET: u16 = 1 << 6;
const SECOND_SLOT: u16 = 1 << 13;

/// Cycles from the end of a byte to the pad's pulse that asks for the next, and its length.
const PULSE_DELAY: u64 = 340;
const PULSE_LENGTH: u64 = 100;

#[derive(Clone)]
pub(crate) struct PadPort {
    pub pad: Pad,
    mode: u16,
    control: u16,
    baud: u16,
    /// Bytes exchanged since the slot was selected, or none once the pad has stopped listening.
    position: Option<usize>,
    /// The answer to the last byte, and when it has arrived.
    received: Option<(u8, u64)>,
    pulse: Option<u64>,
    pulse_end: u64,
    interrupting: bool,
}

impl Default for PadPort {
    fn default() -> Self {
        Self {
            pad: Pad::default(),
            mode: 0x0d,
            control: 0,
            baud: 0x88,
            position: Some(0),
            received: None,
            pulse: None,
            pulse_end: 0,
            interrupting: false,
        }
    }
}

impl PadPort {
    pub fn read(&mut self, register: u32, now: u64) -> u32 {
        let arrived = self.received.is_some_and(|(_, time)| time <= now);
        match register % 16 {
            0 => self.received.take().map_or(0xff, |(byte, _)| byte.into()),
            4 => {
                let idle = arrived || self.received.is_none();
                1 | u32::from(arrived) << 1
                    | u32::from(idle) << 2
                    | u32::from(now < self.pulse_end) << 7
                    | u32::from(self.interrupting) << 9
            }
            8 => u32::from(self.mode) | u32::from(self.control) << 16,
            _ => u32::from(self.baud) << 16,
        }
    }

    pub fn write(&mut self, address: u32, value: u16, now: u64) {
        match address % 16 {
            0 => self.exchange(value as u8, now),
            8 => self.mode = value,
            10 => {
                if value & RESET != 0 {
                    self.received = None;
                }
                if value & SELECT == 0 || (value ^ self.control) & SECOND_SLOT != 0 {
                    (self.position, self.pulse) = (Some(0), None);
                }
                self.interrupting &= value & (ACKNOWLEDGE | RESET) == 0;
                self.control = value & !(ACKNOWLEDGE | RESET);
            }
            14 => self.baud = value,
            _ => {}
        }
    }

    fn exchange(&mut self, byte: u8, now: u64) {
        let mut answers = self.pad.report();
        answers.insert(0, 0xff);
        answers.insert(2, 0x5a);
        let position = self.position.filter(|_| self.control & (SELECT | SECOND_SLOT) == SELECT);
        let done = now + 8 * u64::from(self.baud);
        self.received =
            Some((position.and_then(|n| answers.get(n).copied()).unwrap_or(0xff), done));
        // The pad answers to its own address and to the command that reads it.
        let understood = |n: usize| [0x01, 0x42].get(n).is_none_or(|&expected| byte == expected);
        self.position = position.filter(|&n| understood(n) && n + 1 < answers.len()).map(|n| n + 1);
        self.pulse = self.position.map(|_| done + PULSE_DELAY);
    }

    /// A program that was saved while it waited for a byte gets one, as from an empty slot.
    pub fn finish_lost_exchange(&mut self) {
        self.received = Some((0xff, 0));
    }

    pub fn next_event(&self) -> Option<u64> {
        self.pulse
    }

    /// Returns whether the interrupt rises.
    pub fn run(&mut self, now: u64) -> bool {
        let Some(time) = self.pulse.take_if(|time| *time <= now) else { return false };
        self.pulse_end = time + PULSE_LENGTH;
        let rises = bit(self.control.into(), 12) && !self.interrupting;
        self.interrupting |= rises;
        rises
    }
}

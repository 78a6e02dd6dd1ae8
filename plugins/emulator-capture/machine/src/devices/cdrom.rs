//! A CD drive that is idle and healthy. It obeys every command, and no sector ever arrives.

use std::collections::VecDeque;

/// The status byte: the motor is on.
const IDLE: u8 = 0x02;
const COMPLETE: u8 = 2;
const ACKNOWLEDGED: u8 = 3;
const ERROR: u8 = 5;

/// Cycles before an answer, from its command or from the end of the answer before it.
const DELAY: u64 = 25_000;
const FIFO: usize = 16;

#[derive(Clone)]
pub struct Cdrom {
    /// The program has asked for sectors.
    pub was_read: bool,
    bank: u8,
    enabled: u8,
    flags: u8,
    mode: u8,
    parameters: Vec<u8>,
    response: VecDeque<u8>,
    /// Answers that are not delivered yet, each with its kind of interrupt.
    answers: VecDeque<(u8, Vec<u8>)>,
    due: u64,
}

impl Default for Cdrom {
    fn default() -> Self {
        Self {
            was_read: false,
            bank: 0,
            enabled: 0x1f,
            flags: 0,
            mode: 0,
            parameters: Vec::new(),
            response: VecDeque::new(),
            answers: VecDeque::new(),
            due: 0,
        }
    }
}

impl Cdrom {
    pub fn read(&mut self, port: u32) -> u8 {
        match port {
            0 => {
                self.bank
                    | u8::from(self.parameters.is_empty()) << 3
                    | u8::from(self.parameters.len() < FIFO) << 4
                    | u8::from(!self.response.is_empty()) << 5
            }
            1 => self.response.pop_front().unwrap_or(0),
            2 => 0,
            _ => 0xe0 | if self.bank & 1 == 0 { self.enabled } else { self.flags },
        }
    }

    pub fn write(&mut self, port: u32, value: u8, now: u64) {
        match (port, self.bank) {
            (0, _) => self.bank = value % 4,
            (1, 0) => {
                self.obey(value);
                self.due = now + DELAY;
            }
            (2, 0) if self.parameters.len() < FIFO => self.parameters.push(value),
            (2, 1) => self.enabled = value & 0x1f,
            (3, 1) => {
                if self.flags & value != 0 {
                    self.due = self.due.max(now + DELAY);
                }
                self.flags &= !value;
                if value & 0x40 != 0 {
                    self.parameters.clear();
                }
            }
            _ => {}
        }
    }

    fn obey(&mut self, command: u8) {
        let first = std::mem::take(&mut self.parameters).first().copied();
        self.was_read |= matches!(command, 0x06 | 0x1b);
        if let (0x0e, Some(mode)) = (command, first) {
            self.mode = mode;
        }
        let answer = match command {
            0x0f => (ACKNOWLEDGED, vec![IDLE, self.mode, 0, 0, 0]),
            // The position, on a disc of one track whose head is at the start.
            0x10 => (ACKNOWLEDGED, vec![0, 2, 0, 2, 0, 0, 8, 0]),
            0x11 => (ACKNOWLEDGED, vec![1, 1, 0, 0, 0, 0, 2, 0]),
            0x13 => (ACKNOWLEDGED, vec![IDLE, 1, 1]),
            0x14 => (ACKNOWLEDGED, vec![IDLE, 0, 2]),
            0x19 if first == Some(0x20) => (ACKNOWLEDGED, vec![0x94, 0x09, 0x19, 0xc0]),
            0x01..=0x16 | 0x19..=0x1e => (ACKNOWLEDGED, vec![IDLE]),
            _ => (ERROR, vec![IDLE | 1, 0x40]),
        };
        self.answers = VecDeque::from([answer]);
        match command {
            0x07..=0x0a | 0x12 | 0x15 | 0x16 | 0x1e => {
                self.answers.push_back((COMPLETE, vec![IDLE]))
            }
            0x1a => {
                self.answers.push_back((COMPLETE, [&[IDLE, 0, 0x20, 0], &b"SCEA"[..]].concat()))
            }
            _ => {}
        }
    }

    pub fn next_event(&self) -> Option<u64> {
        (self.flags == 0 && !self.answers.is_empty()).then_some(self.due)
    }

    /// Returns whether the interrupt rises.
    pub fn run(&mut self, now: u64) -> bool {
        if self.next_event().is_some_and(|due| due <= now)
            && let Some((kind, bytes)) = self.answers.pop_front()
        {
            (self.flags, self.response) = (kind, bytes.into());
            return self.flags & self.enabled != 0;
        }
        false
    }
}

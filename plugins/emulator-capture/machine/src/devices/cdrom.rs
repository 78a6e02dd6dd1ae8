//! A CD drive that is idle and healthy, and obeys every command.
//!
//! A program that is starting finds a blank disc, so that its search for a file ends at once. One
//! that is resumed gets no sector at all, because zeros would overwrite what it has loaded.

use std::collections::VecDeque;

use crate::CLOCK;

/// The status byte: the motor is on.
const IDLE: u8 = 0x02;
const READING: u8 = 0x20;
const DATA_READY: u8 = 1;
const COMPLETE: u8 = 2;
const ACKNOWLEDGED: u8 = 3;
const ERROR: u8 = 5;

/// Cycles before an answer, from its command or from the end of the answer before it.
const DELAY: u64 = 25_000;
const FIFO: usize = 16;

const SECTORS_PER_SECOND: u32 = 75;
/// Bits of the mode.
const WHOLE_SECTORS: u8 = 0x20;
const DOUBLE_SPEED: u8 = 0x80;

#[derive(Clone)]
pub struct Cdrom {
    /// The program has asked for sectors.
    pub was_read: bool,
    pub blank_disc: bool,
    /// The program has been given a sector of that disc.
    pub gave_sector: bool,
    bank: u8,
    enabled: u8,
    flags: u8,
    mode: u8,
    parameters: Vec<u8>,
    response: VecDeque<u8>,
    /// Answers that are not delivered yet, each with its kind of interrupt.
    answers: VecDeque<(u8, Vec<u8>)>,
    due: u64,
    /// The number of the next sector, counted from 00:00:00, and when it arrives during a read.
    position: u32,
    sector_due: Option<u64>,
    /// The number of the sector in the drive's buffer, and what is left to read of it.
    buffered: u32,
    data: VecDeque<u8>,
}

impl Default for Cdrom {
    fn default() -> Self {
        Self {
            was_read: false,
            blank_disc: false,
            gave_sector: false,
            bank: 0,
            enabled: 0x1f,
            flags: 0,
            mode: 0,
            parameters: Vec::new(),
            response: VecDeque::new(),
            answers: VecDeque::new(),
            due: 0,
            position: 0,
            sector_due: None,
            buffered: 0,
            data: VecDeque::new(),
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
                    | u8::from(!self.data.is_empty()) << 6
            }
            1 => self.response.pop_front().unwrap_or(0),
            2 => self.data.pop_front().unwrap_or(0),
            _ => 0xe0 | if self.bank & 1 == 0 { self.enabled } else { self.flags },
        }
    }

    /// The next word of the sector, for DMA.
    pub fn read_word(&mut self) -> Option<u32> {
        (!self.data.is_empty()).then(|| u32::from_le_bytes([2; 4].map(|port| self.read(port))))
    }

    pub fn write(&mut self, port: u32, value: u8, now: u64) {
        match (port, self.bank) {
            (0, _) => self.bank = value % 4,
            (1, 0) => {
                self.obey(value, now);
                self.due = now + DELAY;
            }
            (2, 0) if self.parameters.len() < FIFO => self.parameters.push(value),
            (2, 1) => self.enabled = value & 0x1f,
            (3, 0) if value & 0x80 == 0 => self.data.clear(),
            (3, 0) if self.gave_sector && self.data.is_empty() => self.data = self.sector().into(),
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

    /// Libraries check the address in a sector's header.
    fn sector(&self) -> Vec<u8> {
        if self.mode & WHOLE_SECTORS == 0 {
            return vec![0; 0x800];
        }
        let seconds = self.buffered / SECTORS_PER_SECOND;
        let [minute, second, sector] =
            [seconds / 60 % 100, seconds % 60, self.buffered % SECTORS_PER_SECOND]
                .map(|number| (number / 10 * 16 + number % 10) as u8);
        let mut bytes = vec![minute, second, sector, 2, 0, 0, 8, 0, 0, 0, 8, 0];
        bytes.resize(0x924, 0);
        bytes
    }

    fn sector_time(&self) -> u64 {
        CLOCK / u64::from(SECTORS_PER_SECOND) / if self.mode & DOUBLE_SPEED == 0 { 1 } else { 2 }
    }

    fn obey(&mut self, command: u8, now: u64) {
        let parameters = std::mem::take(&mut self.parameters);
        let first = parameters.first().copied();
        match (command, &parameters[..]) {
            (0x02, &[minute, second, sector]) => {
                let [minute, second, sector] = [minute, second, sector]
                    .map(|digits| u32::from(digits / 16 * 10 + digits % 16));
                self.position = (minute * 60 + second) * SECTORS_PER_SECOND + sector;
            }
            (0x06 | 0x1b, _) => {
                self.was_read = true;
                self.sector_due = self.blank_disc.then(|| now + self.sector_time());
            }
            // Playing, stopping, pausing, seeking and resetting all end a read.
            (0x03 | 0x08..=0x0a | 0x15 | 0x16 | 0x1c, _) => self.sector_due = None,
            (0x0e, &[mode, ..]) => self.mode = mode,
            _ => {}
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
        match self.flags {
            0 if self.answers.is_empty() => self.sector_due.map(|due| due.max(self.due)),
            0 => Some(self.due),
            _ => None,
        }
    }

    /// Returns whether the interrupt rises.
    pub fn run(&mut self, now: u64) -> bool {
        if self.next_event().is_none_or(|due| due > now) {
            return false;
        }
        let (kind, bytes) = self.answers.pop_front().unwrap_or_else(|| self.next_sector(now));
        (self.flags, self.response) = (kind, bytes.into());
        self.flags & self.enabled != 0
    }

    fn next_sector(&mut self, now: u64) -> (u8, Vec<u8>) {
        (self.buffered, self.position) = (self.position, self.position.wrapping_add(1));
        (self.gave_sector, self.sector_due) = (true, Some(now + self.sector_time()));
        (DATA_READY, vec![IDLE | READING])
    }
}

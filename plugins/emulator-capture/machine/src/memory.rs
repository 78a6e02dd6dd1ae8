//! Main memory, the scratchpad and the ROM.

use std::sync::Arc;

use crate::word::Word;

pub const RETAIL_RAM: usize = 2 << 20;
/// Also the size of the window in which a smaller memory repeats.
pub const DEVELOPMENT_RAM: usize = 8 << 20;
pub const ROM_SIZE: usize = 512 << 10;

const SCRATCHPAD: u32 = 0x1f80_0000;
const ROM: u32 = 0x1fc0_0000;

#[derive(Clone)]
pub(crate) struct Memory {
    /// Its length is a power of two.
    pub ram: Vec<Word>,
    pub scratchpad: [Word; 256],
    rom: Option<Arc<[u8]>>,
}

/// Drops the bits that choose a segment.
pub fn physical(address: u32) -> u32 {
    address & 0x1fff_ffff
}

pub fn is_ram(address: u32) -> bool {
    (physical(address) as usize) < DEVELOPMENT_RAM
}

pub fn is_rom(address: u32) -> bool {
    (physical(address).wrapping_sub(ROM) as usize) < ROM_SIZE
}

impl Memory {
    pub fn new(ram_size: usize, rom: Option<&[u8]>) -> Self {
        Self {
            ram: vec![Word::ZERO; ram_size / 4],
            scratchpad: [Word::ZERO; 256],
            rom: rom.map(Arc::from),
        }
    }

    /// Whether running at `address` needs the native kernel.
    pub fn is_missing_rom(&self, address: u32) -> bool {
        physical(address)
            .checked_sub(ROM)
            .is_some_and(|offset| offset as usize >= self.rom.as_ref().map_or(0, |rom| rom.len()))
    }

    /// The word of main memory that holds `address`, whose upper bits are ignored.
    #[inline(always)]
    pub fn ram_word(&mut self, address: u32) -> &mut Word {
        let index = (address as usize / 4) & self.ram.len().wrapping_sub(1);
        &mut self.ram[index]
    }

    /// The word that holds `address`, if that is in a memory. A missing ROM reads as zero.
    #[inline(always)]
    pub fn word(&self, address: u32) -> Option<Word> {
        let index = address as usize / 4;
        if is_ram(address) {
            Some(self.ram[index & self.ram.len().wrapping_sub(1)])
        } else if physical(address) & !0x3ff == SCRATCHPAD {
            Some(self.scratchpad[index % 256])
        } else {
            self.rom_word(address)
        }
    }

    #[cold]
    #[inline(never)]
    fn rom_word(&self, address: u32) -> Option<Word> {
        let offset = physical(address).wrapping_sub(ROM) as usize;
        let bytes = self.rom.as_ref().and_then(|rom| rom.as_chunks().0.get(offset / 4));
        (offset < ROM_SIZE).then(|| bytes.map_or(0, |bytes| u32::from_le_bytes(*bytes)).into())
    }

    /// Replaces the bits in `mask` of the word that holds `address`, and gives the whole word the
    /// new tag. Returns whether the address is in a writable memory.
    #[inline(always)]
    pub fn merge(&mut self, address: u32, word: Word, mask: u32) -> bool {
        let place = if is_ram(address) {
            self.ram_word(address)
        } else if physical(address) & !0x3ff == SCRATCHPAD {
            &mut self.scratchpad[address as usize / 4 % 256]
        } else {
            return false;
        };
        *place = word.derive(place.value() & !mask | word.value() & mask);
        true
    }
}

/// Access on a program's behalf. Outside the memories, reads give zero and writes are lost.
impl Memory {
    pub fn read(&self, address: u32) -> u32 {
        self.word(address).unwrap_or_default().value()
    }

    pub fn write(&mut self, address: u32, word: impl Into<Word>) {
        self.merge(address, word.into(), !0);
    }

    pub fn write_words(&mut self, address: u32, words: &[u32]) {
        for (index, &word) in (0..).zip(words) {
            self.write(address.wrapping_add(4 * index), word);
        }
    }

    pub fn read_byte(&self, address: u32) -> u8 {
        (self.read(address) >> (address % 4 * 8)) as u8
    }

    pub fn write_byte(&mut self, address: u32, byte: u8) {
        self.merge(address, (u32::from(byte) * 0x0101_0101).into(), 0xff << (address % 4 * 8));
    }

    /// At most a memory's worth of bytes, whatever `size` says.
    pub fn bytes(&self, address: u32, size: u32) -> impl Iterator<Item = u8> {
        offsets(size).map(move |offset| self.read_byte(address.wrapping_add(offset)))
    }

    /// The bytes before the next zero.
    pub fn string(&self, address: u32) -> Vec<u8> {
        self.bytes(address, u32::MAX).take_while(|&byte| byte != 0).collect()
    }

    pub fn write_bytes(&mut self, address: u32, bytes: &[u8]) {
        for (offset, &byte) in (0..).zip(bytes) {
            self.write_byte(address.wrapping_add(offset), byte);
        }
    }

    pub fn fill(&mut self, address: u32, size: u32, byte: u8) {
        offsets(size).for_each(|offset| self.write_byte(address.wrapping_add(offset), byte));
    }

    /// Copies one byte with its tag.
    pub fn copy_byte(&mut self, to: u32, from: u32) {
        let word = self.word(from).unwrap_or_default();
        let bytes = u32::from(self.read_byte(from)) * 0x0101_0101;
        self.merge(to, word.derive(bytes), 0xff << (to % 4 * 8));
    }
}

/// The offsets in a block that a program names, cut to the size of the largest memory.
pub fn offsets(size: u32) -> std::ops::Range<u32> {
    0..size.min(DEVELOPMENT_RAM as u32)
}

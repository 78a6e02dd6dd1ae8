//! The R3000A: its pipeline's visible delays, its exceptions and its instructions.

use crate::Observer;
use crate::bus::Bus;
use crate::gte::Gte;
use crate::memory::is_ram;
use crate::word::{Word, bit};

pub const V0: usize = 2;
pub const A0: usize = 4;
pub const S0: usize = 16;
pub const GP: usize = 28;
pub const SP: usize = 29;
pub const FP: usize = 30;
pub const RA: usize = 31;

// Registers of the system coprocessor.
pub const BAD_ADDRESS: usize = 8;
pub const STATUS: usize = 12;
pub const CAUSE: usize = 13;
pub const EPC: usize = 14;

const ISOLATE_CACHE: u32 = 1 << 16;
const VECTORS_IN_ROM: u32 = 1 << 22;
pub const ENABLE_GTE: u32 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    Interrupt = 0,
    LoadAddress = 4,
    StoreAddress = 5,
    FetchBus = 6,
    DataBus = 7,
    Syscall = 8,
    Break = 9,
    Reserved = 10,
    Coprocessor = 11,
    Overflow = 12,
}

impl Exception {
    pub fn is_in(self, cause: u32) -> bool {
        cause >> 2 & 31 == self as u32
    }

    pub fn describe(cause: u32) -> &'static str {
        [
            (Self::LoadAddress, "a load or jump to an unaligned address"),
            (Self::StoreAddress, "a store to an unaligned address"),
            (Self::FetchBus, "a jump to where there is no memory"),
            (Self::DataBus, "a load or store where there is no memory"),
            (Self::Break, "a break instruction"),
            (Self::Reserved, "an invalid instruction"),
            (Self::Coprocessor, "an instruction for a coprocessor that is off"),
            (Self::Overflow, "an arithmetic overflow"),
        ]
        .into_iter()
        .find(|(exception, _)| exception.is_in(cause))
        .map_or("an exception that nothing handles", |(_, text)| text)
    }
}

#[derive(Clone)]
pub struct Cpu {
    pub registers: [Word; 32],
    pub hi: Word,
    pub lo: Word,
    /// The next instruction to run, and the one after it.
    pub pc: u32,
    pub next_pc: u32,
    /// Whether `pc` is the delay slot of a branch, taken or not.
    pub in_delay_slot: bool,
    /// A register and the value that the instruction at `pc` does not see yet. Register 0 is none.
    pub load: (u8, Word),
    pub cop0: [u32; 32],
    pub gte: Gte,
}

/// The fields of an instruction.
#[derive(Clone, Copy)]
pub struct Instruction(pub u32);

impl Instruction {
    pub fn opcode(self) -> u32 {
        self.0 >> 26
    }
    pub fn rs(self) -> usize {
        self.0 as usize >> 21 & 31
    }
    fn rt(self) -> usize {
        self.0 as usize >> 16 & 31
    }
    fn rd(self) -> usize {
        self.0 as usize >> 11 & 31
    }
    fn shift(self) -> u32 {
        self.0 >> 6 & 31
    }
    fn unsigned(self) -> u32 {
        self.0 & 0xffff
    }
    pub fn offset(self) -> u32 {
        self.0 as i16 as u32
    }
}

impl Cpu {
    pub fn new() -> Self {
        let mut cop0 = [0; 32];
        cop0[STATUS] = VECTORS_IN_ROM;
        cop0[15] = 2;
        Self {
            registers: [Word::ZERO; 32],
            hi: Word::ZERO,
            lo: Word::ZERO,
            pc: 0xbfc0_0000,
            next_pc: 0xbfc0_0004,
            in_delay_slot: false,
            load: (0, Word::ZERO),
            cop0,
            gte: Gte::default(),
        }
    }

    pub fn get(&self, register: usize) -> u32 {
        self.registers[register].value()
    }

    pub fn set(&mut self, register: usize, value: u32) {
        self.registers[register] = value.into();
    }

    /// Goes on at `address` with no delay slot.
    pub fn jump(&mut self, address: u32) {
        (self.pc, self.next_pc, self.in_delay_slot) = (address, address.wrapping_add(4), false);
    }

    #[inline(always)]
    pub fn finish_load(&mut self) {
        let (register, word) = self.load;
        if register != 0 {
            self.registers[usize::from(register) % 32] = word;
            self.load.0 = 0;
        }
    }

    pub fn wants_interrupt(&mut self, bus: &Bus) -> bool {
        self.cop0[CAUSE] = self.cop0[CAUSE] & !0x400 | u32::from(bus.interrupts.pending()) << 10;
        bit(self.cop0[STATUS], 0) && self.cop0[STATUS] & self.cop0[CAUSE] & 0x700 != 0
    }

    pub fn at_gte_command(&self, bus: &Bus) -> bool {
        bus.memory.read(self.pc) >> 25 == 0x25
    }

    pub fn interrupt(&mut self) {
        self.raise(Exception::Interrupt, self.pc, self.in_delay_slot, 0);
    }

    /// What RFE does.
    pub fn pop_mode(&mut self) {
        self.cop0[STATUS] = self.cop0[STATUS] & !0xf | self.cop0[STATUS] >> 2 & 0xf;
    }

    #[cold]
    fn raise(&mut self, exception: Exception, pc: u32, in_delay_slot: bool, instruction: u32) {
        self.finish_load();
        let status = self.cop0[STATUS];
        self.cop0[STATUS] = status & !0x3f | status << 2 & 0x3f;
        self.cop0[EPC] = if in_delay_slot { pc.wrapping_sub(4) } else { pc };
        self.cop0[CAUSE] = self.cop0[CAUSE] & 0xff00
            | (exception as u32) << 2
            | (instruction >> 26 & 3) << 28
            | u32::from(in_delay_slot) << 31;
        self.jump(if status & VECTORS_IN_ROM != 0 { 0xbfc0_0180 } else { 0x8000_0080 });
    }

    /// Runs one instruction, then more until the bus's deadline or the edge of a missing ROM.
    pub fn run(&mut self, bus: &mut Bus, observer: &mut dyn Observer) {
        loop {
            let (pc, in_delay_slot) = (self.pc, self.in_delay_slot);
            let fetched = if is_ram(pc) && pc % 4 == 0 {
                Ok(bus.memory.ram_word(pc).value())
            } else if bus.memory.is_missing_rom(pc) {
                return;
            } else {
                self.fetch_elsewhere(bus)
            };
            bus.now += 1;
            self.jump(self.next_pc);
            if let Err(exception) =
                fetched.and_then(|word| self.execute(Instruction(word), bus, observer))
            {
                self.raise(exception, pc, in_delay_slot, fetched.unwrap_or(0));
            }
            self.registers[0] = Word::ZERO;
            if bus.now >= bus.deadline {
                return;
            }
        }
    }

    #[cold]
    fn fetch_elsewhere(&mut self, bus: &Bus) -> Result<u32, Exception> {
        let pc = self.aligned(self.pc, 4, Exception::LoadAddress)?;
        bus.memory.word(pc).map(Word::value).ok_or(Exception::FetchBus)
    }

    /// `self.pc` is already the following instruction.
    #[inline(always)]
    fn execute(
        &mut self,
        i: Instruction,
        bus: &mut Bus,
        observer: &mut dyn Observer,
    ) -> Result<(), Exception> {
        let (s, t) = (self.registers[i.rs()], self.registers[i.rt()]);
        let landed = usize::from(self.load.0);
        self.finish_load();
        let sum = s.value().wrapping_add(i.offset());
        let lane = sum % 4 * 8;
        let loaded = match i.opcode() {
            0x00 => return self.special(i, s, t, bus),
            0x01 => {
                if i.rt() & 0x1e == 0x10 {
                    self.link(RA);
                }
                return self.branch(i, (s.signed() < 0) != bit(i.0, 16));
            }
            0x02 => return self.leap(self.pc & 0xf000_0000 | i.0 << 6 >> 4),
            0x03 => {
                self.link(RA);
                return self.leap(self.pc & 0xf000_0000 | i.0 << 6 >> 4);
            }
            0x04 => return self.branch(i, s.value() == t.value()),
            0x05 => return self.branch(i, s.value() != t.value()),
            0x06 => return self.branch(i, s.signed() <= 0),
            0x07 => return self.branch(i, s.signed() > 0),
            0x08 => {
                s.signed().checked_add(i.offset() as i32).ok_or(Exception::Overflow)?;
                return self.put(i.rt(), s.derive(sum));
            }
            0x09 => return self.put(i.rt(), s.derive(sum)),
            0x0a => return self.put(i.rt(), u32::from(s.signed() < i.offset() as i32).into()),
            0x0b => return self.put(i.rt(), u32::from(s.value() < i.offset()).into()),
            0x0c => return self.put(i.rt(), s.derive(s.value() & i.unsigned())),
            0x0d => return self.put(i.rt(), s.derive(s.value() | i.unsigned())),
            0x0e => return self.put(i.rt(), s.derive(s.value() ^ i.unsigned())),
            0x0f => return self.put(i.rt(), (i.unsigned() << 16).into()),
            0x10..=0x13 | 0x30..=0x33 | 0x38..=0x3b => {
                match self.coprocessor(i, sum, t, bus, observer)? {
                    Some(word) => word,
                    None => return Ok(()),
                }
            }
            0x20 => bus.load(sum).map(|word| word.derive((word.value() >> lane) as i8 as u32))?,
            0x24 => bus.load(sum).map(|word| word.derive(word.value() >> lane & 0xff))?,
            0x21 | 0x25 => {
                let word = bus.load(self.aligned(sum, 2, Exception::LoadAddress)?)?;
                let half = word.value() >> lane;
                word.derive(if i.opcode() == 0x21 { half as i16 as u32 } else { half & 0xffff })
            }
            0x23 => bus.load(self.aligned(sum, 4, Exception::LoadAddress)?)?,
            // LWL and LWR merge with a load that is still under way.
            0x22 => {
                let (word, kept) = (bus.load(sum & !3)?, self.get(i.rt()) & 0xff_ffff >> lane);
                word.derive(kept | word.value() << (24 - lane))
            }
            0x26 => {
                let (word, kept) = (bus.load(sum & !3)?, self.get(i.rt()) & !(!0 >> lane));
                word.derive(kept | word.value() >> lane)
            }
            0x28 => return self.store(bus, sum, t, lane as i32, 0xff << lane, observer),
            0x29 => {
                self.aligned(sum, 2, Exception::StoreAddress)?;
                return self.store(bus, sum, t, lane as i32, 0xffff << lane, observer);
            }
            0x2b => {
                self.aligned(sum, 4, Exception::StoreAddress)?;
                return self.store(bus, sum, t, 0, !0, observer);
            }
            0x2a => {
                return self.store(bus, sum & !3, t, lane as i32 - 24, !0 >> (24 - lane), observer);
            }
            0x2e => return self.store(bus, sum, t, lane as i32, !0 << lane, observer),
            _ => return Err(Exception::Reserved),
        };
        // Of two loads in a row to one register, the first never shows.
        if landed == i.rt() {
            self.registers[i.rt()] = t;
        }
        self.load = (i.rt() as u8, loaded);
        Ok(())
    }

    #[inline(always)]
    fn special(
        &mut self,
        i: Instruction,
        s: Word,
        t: Word,
        bus: &mut Bus,
    ) -> Result<(), Exception> {
        let (a, b) = (s.value(), t.value());
        let result = match i.0 & 63 {
            0x00 => t.derive(b << i.shift()),
            0x02 => t.derive(b >> i.shift()),
            0x03 => t.derive((t.signed() >> i.shift()) as u32),
            0x04 => t.derive(b.wrapping_shl(a)),
            0x06 => t.derive(b.wrapping_shr(a)),
            0x07 => t.derive(t.signed().wrapping_shr(a) as u32),
            0x08 => return self.leap(a),
            0x09 => {
                self.link(i.rd());
                return self.leap(a);
            }
            0x0c => return Err(Exception::Syscall),
            0x0d => return Err(Exception::Break),
            0x10 => self.hi,
            0x12 => self.lo,
            0x11 => {
                self.hi = s;
                return Ok(());
            }
            0x13 => {
                self.lo = s;
                return Ok(());
            }
            function @ 0x18..=0x1b => {
                let (hi, lo) = multiply_or_divide(function, a, b);
                (self.hi, self.lo) = (s.combine(t, hi), s.combine(t, lo));
                bus.now += if function < 0x1a { 5 } else { 30 };
                return Ok(());
            }
            0x20 => {
                s.combine(t, s.signed().checked_add(t.signed()).ok_or(Exception::Overflow)? as u32)
            }
            0x21 => s.combine(t, a.wrapping_add(b)),
            0x22 => {
                s.combine(t, s.signed().checked_sub(t.signed()).ok_or(Exception::Overflow)? as u32)
            }
            0x23 => s.combine(t, a.wrapping_sub(b)),
            0x24 => s.combine(t, a & b),
            0x25 => s.combine(t, a | b),
            0x26 => s.combine(t, a ^ b),
            0x27 => s.combine(t, !(a | b)),
            0x2a => u32::from(s.signed() < t.signed()).into(),
            0x2b => u32::from(a < b).into(),
            _ => return Err(Exception::Reserved),
        };
        self.put(i.rd(), result)
    }

    /// Returns the value that the instruction loads into `rt`, if it does.
    #[inline(never)]
    fn coprocessor(
        &mut self,
        i: Instruction,
        address: u32,
        t: Word,
        bus: &mut Bus,
        observer: &mut dyn Observer,
    ) -> Result<Option<Word>, Exception> {
        let status = self.cop0[STATUS];
        if !bit(status, 28 + i.opcode() % 4) && (i.opcode() != 0x10 || bit(status, 1)) {
            return Err(Exception::Coprocessor);
        }
        match (i.opcode(), i.rs()) {
            (0x12, 0) => return Ok(Some(self.gte.data(i.rd()))),
            (0x12, 2) => return Ok(Some(self.gte.control(i.rd()).into())),
            (0x12, 4) => self.gte.set_data(i.rd(), t),
            (0x12, 6) => self.gte.set_control(i.rd(), t.value()),
            (0x12, 16..) => bus.now += self.gte.command(i.0, observer),
            (0x32, _) => {
                let word = bus.load(self.aligned(address, 4, Exception::LoadAddress)?)?;
                self.gte.set_data(i.rt(), word);
            }
            (0x3a, _) => {
                self.aligned(address, 4, Exception::StoreAddress)?;
                self.store(bus, address, self.gte.data(i.rt()), 0, !0, observer)?;
            }
            (0x10, 0) if matches!(i.rd(), 0..=2 | 4 | 10) => return Err(Exception::Reserved),
            (0x10, 0) => return Ok(Some(self.cop0[i.rd()].into())),
            (0x10, 4) => {
                let writable = match i.rd() {
                    CAUSE => 0x300,
                    3 | 5 | 7 | 9 | 11 | STATUS => !0,
                    _ => 0,
                };
                self.cop0[i.rd()] = self.cop0[i.rd()] & !writable | t.value() & writable;
                bus.deadline = 0;
            }
            (0x10, 16..) if i.0 & 63 == 0x10 => {
                self.pop_mode();
                bus.deadline = 0;
            }
            (0x10, 16..) if matches!(i.0 & 63, 1 | 2 | 6 | 8) => return Err(Exception::Reserved),
            // No coprocessor's condition is ever true.
            (0x10..=0x13, 8) => self.branch(i, !bit(i.0, 16))?,
            _ => {}
        }
        Ok(None)
    }

    #[inline(always)]
    fn put(&mut self, register: usize, word: Word) -> Result<(), Exception> {
        self.registers[register] = word;
        Ok(())
    }

    fn link(&mut self, register: usize) {
        self.set(register, self.next_pc);
    }

    #[inline(always)]
    fn leap(&mut self, target: u32) -> Result<(), Exception> {
        (self.next_pc, self.in_delay_slot) = (target, true);
        Ok(())
    }

    #[inline(always)]
    fn branch(&mut self, i: Instruction, taken: bool) -> Result<(), Exception> {
        self.leap(if taken { self.pc.wrapping_add(i.offset() << 2) } else { self.next_pc })
    }

    #[inline(always)]
    fn aligned(&mut self, address: u32, size: u32, exception: Exception) -> Result<u32, Exception> {
        if !address.is_multiple_of(size) {
            self.cop0[BAD_ADDRESS] = address;
            return Err(exception);
        }
        Ok(address)
    }

    /// Stores the bits in `mask` of `word` shifted left by `shift`, or right if that is negative.
    #[inline(always)]
    fn store(
        &self,
        bus: &mut Bus,
        address: u32,
        word: Word,
        shift: i32,
        mask: u32,
        observer: &mut dyn Observer,
    ) -> Result<(), Exception> {
        // Such stores only flush the instruction cache, which is not modelled.
        if self.cop0[STATUS] & ISOLATE_CACHE != 0 {
            return Ok(());
        }
        let value = if shift < 0 { word.value() >> -shift } else { word.value() << shift };
        bus.store(address, word.derive(value), mask, observer)
    }
}

/// Returns HI and LO.
fn multiply_or_divide(function: u32, a: u32, b: u32) -> (u32, u32) {
    let halves = |product: u64| ((product >> 32) as u32, product as u32);
    let (signed_a, signed_b) = (a as i32, b as i32);
    match function {
        0x18 => halves((i64::from(signed_a) * i64::from(signed_b)) as u64),
        0x19 => halves(u64::from(a) * u64::from(b)),
        0x1a if b == 0 && signed_a < 0 => (a, 1),
        _ if b == 0 => (a, u32::MAX),
        0x1a => (signed_a.wrapping_rem(signed_b) as u32, signed_a.wrapping_div(signed_b) as u32),
        _ => (a % b, a / b),
    }
}

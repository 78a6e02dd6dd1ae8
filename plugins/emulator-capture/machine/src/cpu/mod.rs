//! The R3000A: its pipeline's visible delays and its exceptions.

mod instructions;

pub use instructions::{Flow, Instruction};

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
    /// A break with a vector of its own.
    Watchpoint = 32 + 9,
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
    pub flow: Flow,
    /// A register and the value that the next instruction does not see yet. Register 0 is none.
    pub load: (u8, Word),
    pub cop0: [u32; 32],
    pub gte: Gte,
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
            flow: Flow::at(0xbfc0_0000),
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
        self.flow = Flow::at(address);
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
        bus.memory.read(self.flow.pc) >> 25 == 0x25
    }

    pub fn interrupt(&mut self) {
        self.raise(Exception::Interrupt, self.flow.pc, self.flow.in_delay_slot, 0);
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
            | (exception as u32 % 32) << 2
            | (instruction >> 26 & 3) << 28
            | u32::from(in_delay_slot) << 31;
        let vectors = if status & VECTORS_IN_ROM != 0 { 0xbfc0_0100 } else { 0x8000_0000 };
        self.jump(vectors + if exception == Exception::Watchpoint { 0x40 } else { 0x80 });
    }

    /// Runs one instruction, then more until the bus's deadline or the edge of a missing ROM.
    pub fn run(&mut self, bus: &mut Bus, observer: &mut dyn Observer) {
        // A local copy stays in the host's registers.
        let mut flow = self.flow;
        loop {
            let here = flow;
            let word = if is_ram(here.pc) && here.pc.is_multiple_of(4) {
                bus.memory.ram_word(here.pc).value()
            } else {
                self.flow = here;
                let Some(word) = self.fetch_elsewhere(bus) else { return };
                word
            };
            bus.now += 1;
            flow = Flow::at(here.next_pc);
            // A NOP fills most delay slots.
            if word == 0 {
                self.finish_load();
            } else if let Err(exception) = self.execute(Instruction(word), &mut flow, bus, observer)
            {
                self.registers[0] = Word::ZERO;
                return self.raise(exception, here.pc, here.in_delay_slot, word);
            }
            self.registers[0] = Word::ZERO;
            if bus.now >= bus.deadline {
                self.flow = flow;
                return;
            }
        }
    }

    /// Gives nothing if there is no instruction to run, because of an exception or a missing ROM.
    #[cold]
    fn fetch_elsewhere(&mut self, bus: &mut Bus) -> Option<u32> {
        if bus.memory.is_missing_rom(self.flow.pc) {
            return None;
        }
        let pc = self.aligned(self.flow.pc, 4, Exception::LoadAddress);
        let word = pc.and_then(|pc| bus.memory.word(pc).ok_or(Exception::FetchBus));
        if let Err(exception) = word {
            bus.now += 1;
            self.raise(exception, self.flow.pc, self.flow.in_delay_slot, 0);
        }
        word.ok().map(Word::value)
    }
}

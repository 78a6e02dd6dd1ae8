//! PCSX-Redux: one Protocol Buffers message.
//!
//! It does not store the drawing area, offset or texture window, so here, as in the emulator,
//! nothing reaches VRAM until the program next sets them.

use psxmill_machine::snapshot::{Cpu, Gte, Load, Snapshot, Timer};
use psxmill_sdk::{Result, binary::Cursor};

use crate::pcsx::{self, HardwarePage};
use crate::protobuf::Message;
use crate::{
    LARGE_RAM_SIZE, RAM_SIZE, ROM_SIZE, State, VRAM_PIXELS, check_version, each_timer, rom,
};

/// The first field of the first field.
pub const MAGIC: &[u8] = b"PCSX-Redux SaveState";
pub const MAGIC_OFFSET: usize = 4;
const FORMAT: &str = "PCSX-Redux";

pub fn read(file: &[u8]) -> Result<State> {
    let state = Message(Cursor::new(file));
    check_version(FORMAT, state.message(1)?.number(2)? as u32, 4..=4)?;
    let part = |field| state.bytes(field).map(Message);
    let (memory, registers, gpu, counters) = (part(3)?, part(4)?, part(5)?, part(10)?);

    // All 8 MiB are stored even when the setting is off and the first 2 MiB are mirrored.
    let ram = memory.bytes(1)?.bytes(LARGE_RAM_SIZE, "RAM")?;
    let large = ram[RAM_SIZE..].iter().any(|&byte| byte != 0);
    let page = HardwarePage(memory.bytes(4)?);
    let display = pcsx::display(gpu.number(1)? as u32, &gpu.bytes(2)?.read("the GPU's registers")?);
    let snapshot = Snapshot {
        ram: if large { ram } else { &ram[..RAM_SIZE] }.to_vec(),
        scratchpad: page.scratchpad()?,
        rom: rom(memory.bytes(2)?.bytes(ROM_SIZE, "the ROM")?),
        cpu: cpu(&registers)?,
        gte: Gte { data: registers.words(3)?, control: registers.words(4)? },
        interrupts: page.interrupts()?,
        dma: page.dma()?,
        timers: timers(&counters, registers.number(7)?)?,
        gpu: display.into_gpu(gpu.bytes(3)?.table(VRAM_PIXELS, "VRAM")?),
    };
    Ok(State { snapshot, warning: None })
}

fn cpu(registers: &Message) -> Result<Cpu> {
    // The recompiler can leave the low bits of the PC set.
    let pc = registers.number(5)? as u32 & !3;
    let mut cpu = pcsx::cpu(registers.words(1)?, registers.words(2)?, pc);

    // Two slots take turns, and the one that is not current holds what the last instruction left.
    let slot = registers.message(if registers.number(16)? == 0 { 15 } else { 14 })?;
    let field = |field| slot.number(field).map(|number| number as u32);
    let (register, value, target) = (field(1)?, field(2)?, field(3)?);
    let (loading, branching, kept_bits) = (field(4)? != 0, field(5)? != 0, field(6)?);
    if loading {
        let old = cpu.registers[register as usize % 32];
        cpu.load = Load::pending(register, (old & kept_bits) | value);
    }
    cpu.branch = branching.then_some(target);
    Ok(cpu)
}

fn timers(counters: &Message, now: u64) -> Result<[Timer; 3]> {
    each_timer(|i| {
        let counter = counters.nth_message(1, i)?;
        let (mode, target) = (counter.number(1)? as u16, counter.number(2)? as u16);
        let (rate, start) = (counter.number(3)? as u32, counter.number(8)?);
        Ok(pcsx::timer(mode, target, now.wrapping_sub(start) as u32, rate))
    })
}

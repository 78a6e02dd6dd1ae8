//! Says what a program is doing, for when it does not do what was hoped.

use std::collections::BTreeMap;
use std::fmt;

use crate::bus::Device;
use crate::cpu::Instruction;
use crate::kernel::Entry;
use crate::{Machine, Unobserved};

/// Enough steps to outlast an interrupt handler many times over.
const SAMPLE: usize = 100_000;

/// The loop in which a program spends its time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    address: u32,
    awaited: Option<Awaited>,
    /// Something that the program asked for and this machine does not have.
    lacking: Option<String>,
}

/// In rising order of how much it tells.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Awaited {
    Memory(u32),
    Call(String),
    Register(u32),
}

impl Machine {
    /// Watches a copy of the machine for a moment.
    pub fn wait(&self) -> Wait {
        let mut copy = self.clone();
        let mut seen = BTreeMap::<(Option<Awaited>, u32), usize>::new();
        for _ in 0..SAMPLE {
            *seen.entry(copy.next_step()).or_default() += 1;
            if copy.advance(1, &mut Unobserved).is_err() {
                break;
            }
        }
        let most = seen.values().copied().max().unwrap_or(0);
        let busy = seen.into_iter().filter(|&(_, count)| 2 * count > most);
        let (awaited, address) = busy.map(|(step, _)| step).next_back().unwrap_or_default();
        let unanswered = self.bus.cdrom.was_read && !self.has_read_blank_disc();
        let disc = unanswered.then(|| "sectors from a disc".to_owned());
        Wait { address, awaited, lacking: self.kernel.lacking.clone().or(disc) }
    }

    /// What the next instruction reads or calls, and where in the program that is.
    fn next_step(&self) -> (Option<Awaited>, u32) {
        let pc = self.cpu.flow.pc;
        if self.bus.memory.is_missing_rom(pc) {
            let call = self.identify(pc).filter(|entry| !matches!(entry, Entry::Routine(_)));
            return (call.map(|call| Awaited::Call(call.to_string())), self.caller());
        }
        let instruction = Instruction(self.bus.memory.read(pc));
        let address = self.cpu.get(instruction.rs()).wrapping_add(instruction.offset());
        let is_load = (0x20..=0x26).contains(&instruction.opcode());
        let awaited = match self.bus.memory.word(address) {
            _ if !is_load || instruction.rs() == crate::cpu::SP => None,
            Some(_) => Some(Awaited::Memory(address)),
            None => Some(Awaited::Register(address)),
        };
        (awaited, pc)
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it is looping at {:#010x}", self.address)?;
        match &self.awaited {
            Some(Awaited::Memory(address)) => write!(f, ", reading memory at {address:#010x}")?,
            Some(Awaited::Call(call)) => write!(f, ", in the kernel call {call}")?,
            Some(Awaited::Register(address)) => {
                let device = match Device::at(*address) {
                    Some(Device::PadPort) => "controller port",
                    Some(Device::Serial) => "serial port",
                    Some(Device::Interrupts) => "interrupt",
                    Some(Device::Dma) => "DMA",
                    Some(Device::Timer(_)) => "timer",
                    Some(Device::Cdrom) => "CD",
                    Some(Device::Gpu) => "GPU",
                    Some(Device::Mdec) => "MDEC",
                    Some(Device::Spu) => "SPU",
                    _ => "expansion",
                };
                write!(f, ", polling the {device} register {address:#010x}")?;
            }
            None => {}
        }
        match &self.lacking {
            Some(lacking) => write!(f, "; it asked for {lacking}, and there is no disc or card"),
            None => Ok(()),
        }
    }
}

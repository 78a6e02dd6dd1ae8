//! What PCSX ReARMed and PCSX-Redux both inherit from PCSX.

use psxmill_machine::snapshot::{Channel, Cpu, Dma, Interrupts, Timer};
use psxmill_sdk::{Result, binary::Cursor};

use crate::SCRATCHPAD_SIZE;
use crate::gpu::Settings;

/// The memory from 1F800000h: the scratchpad, then the last value in each I/O register.
pub struct HardwarePage<'a>(pub Cursor<'a>);

impl HardwarePage<'_> {
    pub fn scratchpad(&self) -> Result<Vec<u8>> {
        self.0.at(0).table(SCRATCHPAD_SIZE, "the scratchpad")
    }

    pub fn interrupts(&self) -> Result<Interrupts> {
        let [status, mask] = self.0.at(0x1070).read("the interrupt registers")?;
        Ok(Interrupts { status, mask })
    }

    /// A transfer moves all its data as it starts, and then stays busy for a while.
    pub fn dma(&self) -> Result<Dma> {
        let [channels @ .., [control, interrupt, ..]]: [[u32; 4]; 8] =
            self.0.at(0x1080).read("the DMA registers")?;
        let started = |i: usize| control >> (4 * i + 3) & 1 != 0;
        let channels = std::array::from_fn(|i| {
            let [address, blocks, control, _] = channels[i];
            Channel { address, blocks, control, drained: started(i) }
        });
        Ok(Dma { channels, control, interrupt })
    }
}

pub fn cpu(general: [u32; 34], system: [u32; 32], pc: u32) -> Cpu {
    let [registers @ .., lo, hi] = general;
    let [bad_address, status, cause, epc] = [8, 12, 13, 14].map(|number| system[number]);
    Cpu { registers, hi, lo, pc, branch: None, load: None, status, cause, epc, bad_address }
}

/// A timer keeps no count, only the time since it read zero and the cycles in a tick.
pub fn timer(mode: u16, target: u16, cycles: u32, rate: u32) -> Timer {
    Timer { mode, target, counter: (cycles / rate.max(1)) as u16 }
}

/// `last` holds the last word written for each GP1 command.
pub fn display(status: u32, last: &[u32; 256]) -> Settings {
    Settings {
        display_start: last[5],
        horizontal_range: last[6],
        vertical_range: last[7],
        ..Settings::from_status(status)
    }
}

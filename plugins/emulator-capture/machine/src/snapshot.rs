//! The state of a console between two instructions, in the hardware's own terms.
//!
//! This is plain data that names no emulator. It leaves out the CD drive, the SPU, the MDEC, the
//! serial ports and the beam's position: those resume idle.

/// Everything that a program needs to go on running and drawing.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// Main memory: 2 MiB, or the 8 MiB of a development board.
    pub ram: Vec<u8>,
    /// The 1 KiB of fast memory.
    pub scratchpad: Vec<u8>,
    /// The 512 KiB ROM that the kernel in `ram` was booted from, if it is known.
    pub rom: Option<Vec<u8>>,
    pub cpu: Cpu,
    pub gte: Gte,
    pub interrupts: Interrupts,
    pub dma: Dma,
    pub timers: [Timer; 3],
    pub gpu: Gpu,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cpu {
    pub registers: [u32; 32],
    pub hi: u32,
    pub lo: u32,
    /// The next instruction to run.
    pub pc: u32,
    /// Set when `pc` is a delay slot: the instruction that follows it, taken branch or not.
    pub branch: Option<u32>,
    /// A load whose result the instruction at `pc` does not see yet.
    pub load: Option<Load>,
    pub status: u32,
    pub cause: u32,
    pub epc: u32,
    pub bad_address: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    /// From 1 to 31.
    pub register: u8,
    pub value: u32,
}

impl Load {
    /// Emulators mark an empty slot with register 0 or with a number past 31.
    pub fn pending(register: u32, value: u32) -> Option<Self> {
        (1..32).contains(&register).then_some(Self { register: register as u8, value })
    }
}

/// Registers by number. Data registers 15, 28, 29 and 31 derive from others and may hold anything,
/// as may the unused half of a 16-bit register.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gte {
    pub data: [u32; 32],
    pub control: [u32; 32],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interrupts {
    pub status: u32,
    pub mask: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dma {
    pub channels: [Channel; 7],
    /// DPCR.
    pub control: u32,
    /// DICR, with its flags.
    pub interrupt: u32,
}

/// While `control` says busy, `address` and `blocks` describe what is left of the transfer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Channel {
    pub address: u32,
    pub blocks: u32,
    pub control: u32,
    /// Nothing is left to move: a busy channel has only to report that it is done.
    pub drained: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timer {
    pub mode: u16,
    pub counter: u16,
    pub target: u16,
}

/// The GPU, as the words that bring one fresh from reset to the same state.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Gpu {
    /// 1024 by 512 pixels, row by row.
    pub vram: Vec<u16>,
    /// For GP1: the display settings and the DMA direction.
    pub control: Vec<u32>,
    /// For GP0, after `control`: the drawing settings, then every word that was sent and has not
    /// taken effect. The last command may be incomplete; a busy DMA channel or the CPU has the rest.
    pub commands: Vec<u32>,
    /// If `commands` starts a read from VRAM, how many of its words the program already has.
    pub words_read: u32,
}

//! Turns a file into a machine that is ready to run.

use psxmill_machine::{Exe, Machine};
use psxmill_sdk::{Result, error};

pub const EXTENSIONS: &str = "exe ps-exe psexe psx";

pub struct Source {
    pub machine: Machine,
    /// The program was already running, so its next frames are partly made.
    pub resumed: bool,
    /// A reason to doubt the capture.
    pub warning: Option<String>,
}

pub fn recognise(file: &[u8]) -> bool {
    file.starts_with(Exe::MAGIC)
}

impl Source {
    pub fn open(file: &[u8], rom: Option<&[u8]>) -> Result<Self> {
        let exe = Exe::parse(file).map_err(|why| error!("this is not a usable PS-EXE: {why}"))?;
        Ok(Self { machine: Machine::boot(&exe, rom)?, resumed: false, warning: None })
    }
}

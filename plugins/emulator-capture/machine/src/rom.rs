//! Entry to a ROM that is not there.

use crate::kernel::Entry;
use crate::{Fault, Machine, Observer};

impl Machine {
    /// Runs the native version of the function at the program counter.
    pub(crate) fn enter_rom(&mut self, observer: &mut dyn Observer) -> Result<(), Fault> {
        self.cpu.finish_load();
        let pc = self.cpu.pc;
        let entry = self.identify(pc).ok_or(Fault::UnknownEntry { pc, caller: self.caller() })?;
        self.run_native(entry, observer)
    }

    /// The function that starts at an address in ROM.
    pub(crate) fn identify(&self, address: u32) -> Option<Entry> {
        Entry::at(address)
    }
}

//! Entry to a ROM that is not there.
//!
//! The kernel in a snapshot's RAM holds addresses in the ROM that booted it. Its jump tables say
//! which function each address is, and the native kernel stands in for that function.

use std::collections::BTreeMap;

use crate::cpu::{Cpu, Instruction};
use crate::kernel::Entry;
use crate::memory::{is_rom, physical};
use crate::snapshot::Snapshot;
use crate::{Fault, Machine, Observer, Unobserved};

/// The same in every kernel, unlike the B and C tables.
const A_TABLE: usize = 0x200;
const A_FUNCTIONS: u8 = 0xb5;
const B_FUNCTIONS: u8 = 0x5e;
const B_VECTOR: u32 = 0xb0;

/// Holds the address of the file control blocks.
const FILES: u32 = 0x140;
const STANDARD_OUTPUT_DEVICE: u32 = 0x2c + 0x1c;
const RETURN_ZERO: Entry = Entry::A(0x57);

/// The functions of a missing ROM, by physical address.
pub(crate) type Functions = BTreeMap<u32, Entry>;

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
        Entry::at(address).or_else(|| self.rom_functions.get(&physical(address)).copied())
    }

    /// The functions that the kernel in RAM has in ROM, and that a native one can stand in for.
    pub(crate) fn find_rom_functions(&mut self) -> Functions {
        let b_table = self.table_behind(B_VECTOR);
        let read = |base: u32, offset: u32| self.bus.memory.read(base.wrapping_add(offset));
        let slot = |table, number: u8| read(table, 4 * u32::from(number));

        let a = (0..A_FUNCTIONS).map(|number| (slot(A_TABLE as u32, number), Entry::A(number)));
        let b = (0..B_FUNCTIONS).filter(|&number| !needs_own_kernel(number));
        let b = b.filter_map(|number| Some((slot(b_table?, number), Entry::B(number))));
        // Text that a kernel prints from RAM ends up in the terminal's driver, which drops it.
        let terminal = read(read(FILES, 0), STANDARD_OUTPUT_DEVICE);
        let driver = (0x10..0x2c).step_by(4).map(|offset| (read(terminal, offset), RETURN_ZERO));

        // A ROM gives several numbers one address, and the lowest is the one that is documented.
        let all = a.chain(b).chain(driver).filter(|&(address, _)| is_rom(address));
        all.rev().map(|(address, entry)| (physical(address), entry)).collect()
    }

    /// Follows a call of function 0 as far as its first load, which is from the start of the table.
    fn table_behind(&mut self, vector: u32) -> Option<u32> {
        let mut cpu = Cpu::new();
        cpu.jump(vector);
        for _ in 0..16 {
            let instruction = Instruction(self.bus.memory.read(cpu.pc));
            match instruction.opcode() {
                0x23 => return Some(cpu.get(instruction.rs()).wrapping_add(instruction.offset())),
                0x10.. => return None,
                _ => cpu.run(&mut self.bus, &mut Unobserved),
            }
        }
        None
    }
}

/// Whether a B function uses variables that each kernel keeps in a place of its own: those for pads,
/// for leaving an exception, and the tables themselves. Every C function does.
fn needs_own_kernel(number: u8) -> bool {
    matches!(number, 0x12..=0x16 | 0x18 | 0x19 | 0x4a..=0x4c | 0x56 | 0x57 | 0x5b)
}

impl Snapshot {
    /// Whether `rom` holds the table that this kernel copied when it booted. No other ROM will do.
    pub fn was_booted_from(&self, rom: &[u8]) -> bool {
        let words = |bytes: &[u8]| -> Vec<u32> {
            bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
        };
        let table = self.ram.get(A_TABLE..A_TABLE + 4 * usize::from(A_FUNCTIONS));
        let table = words(table.unwrap_or_default());
        let slots: Vec<usize> = (0..table.len()).filter(|&slot| is_rom(table[slot])).collect();
        // The kernel fills in the 14 slots for files after it has copied the table.
        let allowed = 14.min(slots.len() / 2);
        words(rom).windows(A_FUNCTIONS.into()).any(|original| {
            slots.iter().filter(|&&slot| original[slot] != table[slot]).nth(allowed).is_none()
        })
    }
}

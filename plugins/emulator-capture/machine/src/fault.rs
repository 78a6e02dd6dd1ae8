//! The reasons why a program cannot go on.

use crate::Wait;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the program crashed at {pc:#010x}: {reason}")]
    Crash { pc: u32, reason: &'static str },
    #[error("the program ended with status {0}")]
    Exit(i32),
    #[error(
        "the program calls {call} from {caller:#010x}, which the native kernel does not have; \
         set `bios` to a ROM image"
    )]
    UnknownCall { call: String, caller: u32 },
    #[error(
        "the program enters the ROM at {pc:#010x} from {caller:#010x}, which is not a kernel call \
         that is known; set `bios` to the ROM image that it was started with"
    )]
    UnknownEntry { pc: u32, caller: u32 },
    #[error(
        "the state was saved in the middle of a function in the ROM (at {pc:#010x}) and does not \
         hold the ROM; save again a moment later, or set `bios` to the emulator's ROM image"
    )]
    SavedInRom { pc: u32 },
    #[error("the ROM did not boot within five seconds: {0}")]
    Boot(Wait),
}

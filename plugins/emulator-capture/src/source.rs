//! Turns a PS-EXE or a save state into a machine that is ready to run.

use psxmill_machine::{Exe, Machine};
use psxmill_sdk::{Result, bail, error};
use psxmill_states::{EMULATORS, State};

/// Numbered slots, such as `.state3` and `.mc3`, are told by their content.
pub const EXTENSIONS: &str = "exe ps-exe psexe psx sav state sstate mc0";

pub struct Source {
    pub machine: Machine,
    /// The program was already running, so its next frames are partly made.
    pub resumed: bool,
    /// Reasons to doubt the capture.
    pub warnings: Vec<String>,
}

pub fn recognise(file: &[u8]) -> bool {
    file.starts_with(Exe::MAGIC) || psxmill_states::recognises(file)
}

impl Source {
    pub fn open(file: &[u8], rom: Option<&[u8]>) -> Result<Self> {
        if file.starts_with(Exe::MAGIC) {
            let exe =
                Exe::parse(file).map_err(|why| error!("this is not a usable PS-EXE: {why}"))?;
            Ok(Self { machine: Machine::boot(&exe, rom)?, resumed: false, warnings: Vec::new() })
        } else if psxmill_states::recognises(file) {
            Self::resume(psxmill_states::read(file)?, rom)
        } else {
            bail!(
                "this does not start with \"PS-X EXE\" and is not a save state of {EMULATORS}; \
                 it may be from another console or emulator"
            )
        }
    }

    /// A ROM in the state comes before the user's, which must be the one that the state ran on.
    fn resume(State { mut snapshot, warning }: State, rom: Option<&[u8]>) -> Result<Self> {
        let mut warnings = Vec::from_iter(warning);
        match rom.filter(|_| snapshot.rom.is_none()) {
            Some(rom) if snapshot.was_booted_from(rom) => snapshot.rom = Some(rom.to_vec()),
            Some(_) => warnings.push(OTHER_ROM.into()),
            None => {}
        }
        match Machine::resume(&snapshot) {
            Ok(machine) => Ok(Self { machine, resumed: true, warnings }),
            Err(fault) => bail!("{}", [vec![fault.to_string()], warnings].concat().join("; ")),
        }
    }
}

const OTHER_ROM: &str = "`bios` is not the ROM that this state was made with, so it was not used";

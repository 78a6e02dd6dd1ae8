//! The sound processor's registers. Transfers succeed at once, and every voice has finished.

const ENDED: usize = 0x19c / 4;
/// Control is the upper half of its word, and so is status.
const CONTROL: usize = 0x1a8 / 4;
const STATUS: usize = 0x1ac / 4;
const VOICES_END: usize = 0x180 / 4;

#[derive(Clone)]
pub struct Spu {
    registers: [u32; 256],
}

impl Default for Spu {
    fn default() -> Self {
        Self { registers: [0; 256] }
    }
}

impl Spu {
    pub fn read(&self, register: u32) -> u32 {
        let index = register as usize / 4 % 256;
        let stored = self.registers[index];
        match index {
            // The low half is the voice's present envelope.
            ..VOICES_END if index % 4 == 3 => stored & !0xffff,
            ENDED => 0xff_ffff,
            STATUS => {
                let mode = self.registers[CONTROL] >> 16 & 0x3f;
                let requests = [0, 0, 0x180, 0x280][mode as usize >> 4];
                stored & 0xffff | (mode | requests) << 16
            }
            _ => stored,
        }
    }

    pub fn write(&mut self, register: u32, value: u32, mask: u32) {
        let stored = &mut self.registers[register as usize / 4 % 256];
        *stored = *stored & !mask | value & mask;
    }
}

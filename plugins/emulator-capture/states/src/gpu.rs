//! Turns GPU registers, which each emulator stores in its own way, into the commands that set them.

use psxmill_machine::snapshot::Gpu;

pub const WRITE_VRAM: u32 = 0xa0 << 24;
pub const READ_VRAM: u32 = 0xc0 << 24;

/// Each field is the parameter of the command that sets it.
#[derive(Default)]
pub struct Settings {
    pub display_off: u32,
    pub dma_direction: u32,
    pub display_start: u32,
    pub horizontal_range: u32,
    pub vertical_range: u32,
    pub display_mode: u32,
    pub draw_mode: u32,
    pub texture_window: u32,
    pub top_left: u32,
    pub bottom_right: u32,
    pub offset: u32,
    pub mask: u32,
}

impl Settings {
    /// The settings that GPUSTAT shows.
    pub fn from_status(status: u32) -> Self {
        Self {
            display_off: status >> 23 & 1,
            dma_direction: status >> 29 & 3,
            display_mode: (status >> 17 & 0x3f) | (status >> 16 & 1) << 6 | (status >> 14 & 1) << 7,
            draw_mode: (status & 0x7ff) | (status >> 15 & 1) << 11,
            mask: status >> 11 & 3,
            ..Self::default()
        }
    }

    /// An idle GPU with these settings.
    pub fn into_gpu(self, vram: Vec<u16>) -> Gpu {
        let control = [
            self.display_off,
            self.dma_direction,
            self.display_start,
            self.horizontal_range,
            self.vertical_range,
            self.display_mode,
        ];
        let drawing = [
            self.draw_mode,
            self.texture_window,
            self.top_left,
            self.bottom_right,
            self.offset,
            self.mask,
        ];
        Gpu {
            vram,
            control: numbered(3, control),
            commands: numbered(0xe1, drawing),
            words_read: 0,
        }
    }
}

fn numbered(first: u32, parameters: [u32; 6]) -> Vec<u32> {
    (first..).zip(parameters).map(|(command, value)| command << 24 | (value & 0xff_ffff)).collect()
}

/// Packs two coordinates of `bits` bits each, the first lowest.
pub fn pair(bits: u32, low: u32, high: u32) -> u32 {
    let mask = (1 << bits) - 1;
    (low & mask) | (high & mask) << bits
}

/// The words that start a transfer between the CPU and a rectangle of VRAM.
pub fn transfer(command: u32, [x, y, width, height]: [u32; 4]) -> [u32; 3] {
    [command, pair(16, x, y), pair(16, width, height)]
}

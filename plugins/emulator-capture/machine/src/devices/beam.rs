//! Where the television's beam is. A frame starts with its vertical blank.

use crate::gpu::Display;

#[derive(Clone)]
pub struct Beam {
    pub frames: u64,
    start: u64,
    pal: bool,
    /// Video cycles for each pixel.
    dot_length: u64,
}

impl Default for Beam {
    fn default() -> Self {
        Self { frames: 0, start: 0, pal: false, dot_length: 8 }
    }
}

impl Beam {
    /// In CPU cycles.
    pub fn line_length(&self) -> u64 {
        if self.pal { 2168 } else { 2153 }
    }

    /// So many pixels in so many CPU cycles.
    pub fn dot_rate(&self) -> (u64, u64) {
        (if self.pal { 3406 } else { 3413 }, self.dot_length * self.line_length())
    }

    pub fn next_blank(&self) -> u64 {
        self.start + self.line_length() * if self.pal { 314 } else { 263 }
    }

    /// The video standard changes only between frames.
    pub fn start_frame(&mut self, display: Display) {
        self.start = self.next_blank();
        self.frames += 1;
        self.pal = display.pal;
    }

    pub fn set_width(&mut self, display: Display) {
        self.dot_length = 2560u64.div_ceil(display.area.width.into());
    }

    /// The line of the picture that is being sent, unless the beam is in the vertical blank.
    pub fn line(&self, now: u64) -> Option<u64> {
        ((now - self.start) / self.line_length()).checked_sub(23)
    }
}

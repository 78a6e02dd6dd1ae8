//! glTF's colours are linear light. The console's go to the screen as they are, like sRGB.

use psxmill_sdk::Vec3;

pub fn from_linear(linear: Vec3) -> Vec3 {
    linear.map(|channel| match f64::from(channel) {
        low if low <= 0.003_130_8 => (low * 12.92).max(0.0) as f32,
        high => (high.powf(1.0 / 2.4) * 1.055 - 0.055) as f32,
    })
}

/// glTF has nothing brighter than white.
pub fn to_linear(color: Vec3) -> Vec3 {
    color.map(|channel| match f64::from(channel).clamp(0.0, 1.0) {
        low if low <= 0.040_45 => (low / 12.92) as f32,
        high => ((high + 0.055) / 1.055).powf(2.4) as f32,
    })
}

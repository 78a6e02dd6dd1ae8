//! Decimal numbers, eight digits at a time. Whatever is unusual is left to the caller.

/// How far the functions here may look ahead.
pub const WINDOW: usize = 48;
pub type Window = [u8; WINDOW];

const POWERS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
const FRACTIONS: [f64; 17] = [
    1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14,
    1e-15, 1e-16,
];

/// The value and the length of the run of up to eight digits at `at`.
#[inline(always)]
pub fn whole(window: &Window, at: usize) -> (u64, usize) {
    let bytes = window[at..].first_chunk().copied().unwrap_or_default();
    let digits = u64::from_le_bytes(bytes) ^ 0x3030_3030_3030_3030;
    let others = (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080;
    let len = others.trailing_zeros() / 8;
    let digits = digits.unbounded_shl(64 - 8 * len);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, len as usize)
}

/// The nearest `f32` to the plain decimal that starts `window`, and its length.
#[inline(always)]
pub fn decimal(window: &Window) -> Option<(f32, usize)> {
    let negative = window[0] == b'-';
    let mut at = usize::from(negative);
    let (mut mantissa, len) = whole(window, at);
    if len == 0 {
        return None;
    }
    at += len;
    let mut places = 0;
    if window[at] == b'.' {
        let (fraction, len) = whole(window, at + 1);
        (mantissa, places) = (mantissa * POWERS[len] + fraction, len);
        at += 1 + len;
    }
    let value = mantissa as i64 as f64 * FRACTIONS[places];
    // The product is within three units of its last place. That decides the 24 bits of an `f32`
    // unless it is that near to halfway between two of them.
    let near_halfway = (value.to_bits() as u32).wrapping_sub(0x0fff_fffc) & 0x1fff_ffff <= 8;
    let bits = (value as f32).to_bits() | u32::from(negative) << 31;
    (!near_halfway).then_some((f32::from_bits(bits), at))
}

//! Numbers without a loop over their digits: vector comparisons find where those of a line end,
//! and three multiplications convert eight digits.

use wide::u8x16;

use super::scan;

/// The bytes kept before a place, so that digits can be loaded as the word that they end.
const BEHIND: usize = 8;
/// The bytes that are searched at once.
const REACH: usize = 64;
/// Past this place, the next word may not be within reach.
const LAST_START: usize = REACH - 28;

type Window = [u8; BEHIND + REACH + 8];

/// A place in a file, with the stops after it: the bytes that are neither digits nor signs.
///
/// The byte at the place is the last stop that was passed. Every method gives `None` for what it
/// does not expect, and near either end of the file.
pub struct Numbers<'a, const SIGNED: bool> {
    text: &'a [u8],
    /// Where the window's reach starts in the text.
    base: usize,
    window: &'a Window,
    /// The place, from `base`.
    at: usize,
    /// A bit for each stop after the place.
    stops: u64,
}

impl<'a, const SIGNED: bool> Numbers<'a, SIGNED> {
    /// Starts at `base`, which is the blank after a keyword or a word.
    #[inline(always)]
    pub fn new(text: &'a [u8], base: usize) -> Option<Self> {
        let window: &Window = text.get(base.wrapping_sub(BEHIND)..)?.first_chunk()?;
        let is = |bytes: u8x16, byte: u8| bytes.simd_eq(u8x16::splat(byte));
        let stops = !find(window, |bytes, before| {
            let digits = at_most(bytes - u8x16::splat(b'0'), 9);
            if SIGNED {
                digits | is(bytes, b'-') & (is(before, b' ') | is(before, b'/'))
            } else {
                digits
            }
        });
        Some(Self { text, base, window, at: 0, stops: stops & !1 })
    }

    /// Where the place is in the file.
    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.base + self.at
    }

    /// Moves to the last space before the next word, and tells whether the line has one.
    #[inline(always)]
    pub fn has_word(&mut self) -> Option<bool> {
        loop {
            match self.stop() {
                b'\n' | b'\r' => return Some(false),
                b' ' if self.at > LAST_START => *self = Self::new(self.text, self.offset())?,
                b' ' if self.byte(self.at + 1) > b' ' => return Some(true),
                b' ' => self.pass(),
                _ => return None,
            }
        }
    }

    /// The byte at the place.
    #[inline(always)]
    pub fn stop(&self) -> u8 {
        self.byte(self.at)
    }

    /// Whether a minus sign follows the place.
    #[inline(always)]
    pub fn is_negative(&self) -> bool {
        self.byte(self.at + 1) == b'-'
    }

    /// Whether `stop` follows the place at once. If so, it moves there.
    #[inline(always)]
    pub fn take_stop(&mut self, stop: u8) -> bool {
        let found = self.byte(self.at + 1) == stop;
        if found {
            self.pass();
        }
        found
    }

    /// The value of up to eight digits between the place and the next stop, after `sign` bytes,
    /// and their count.
    #[inline(always)]
    pub fn whole(&mut self, sign: usize) -> Option<(u32, usize)> {
        const LAST_DIGITS: [u64; 8] = {
            let (mut masks, mut i) = ([0; 8], 0);
            while i < 8 {
                masks[i] = 0x0f0f_0f0f_0f0f_0f0f << (56 - 8 * i);
                i += 1;
            }
            masks
        };
        let first = self.at + 1 + sign;
        self.pass();
        let last_place = self.at.wrapping_sub(first + 1);
        let word = u64::from_le_bytes(*self.window.get(self.at..)?.first_chunk()?);
        let digits = word & LAST_DIGITS.get(last_place)?;
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, last_place + 1))
    }

    #[inline(always)]
    fn pass(&mut self) {
        self.at = self.stops.trailing_zeros() as usize;
        self.stops &= self.stops.wrapping_sub(1);
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.window.get(BEHIND + at).copied().unwrap_or_default()
    }
}

impl Numbers<'_, true> {
    /// The nearest `f32` to the next word, if that is a usable number.
    #[inline(always)]
    pub fn decimal(&mut self) -> Option<f32> {
        self.has_word()?.then_some(())?;
        let start = self.offset() + 1;
        if let Some(value) = self.short_decimal() {
            return Some(value);
        }
        let (value, end) = long_decimal(self.text, start)?;
        *self = Self::new(self.text, end)?;
        Some(value)
    }

    /// A number with no exponent, and up to eight digits on each side of its point.
    #[inline(always)]
    fn short_decimal(&mut self) -> Option<f32> {
        const FRACTIONS: [f64; 9] = [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8];
        let negative = self.is_negative();
        let mut value = f64::from(self.whole(negative.into())?.0);
        if self.stop() == b'.' {
            let (fraction, places) = self.whole(0)?;
            value += f64::from(fraction) * FRACTIONS[places];
        }
        // The sum is within three units of its last place. That decides the 24 bits of an `f32`
        // unless it is about as near to halfway between two of them.
        let near_halfway = (value.to_bits() as u32).wrapping_sub(0x0fff_fffc) & 0x1fff_ffff <= 8;
        let bits = (value as f32).to_bits() | u32::from(negative) << 31;
        (!near_halfway && self.stop() <= b' ').then_some(f32::from_bits(bits))
    }
}

/// The usable number at `start`, and where it ends.
#[inline(never)]
fn long_decimal(text: &[u8], start: usize) -> Option<(f32, usize)> {
    let (value, len) = fast_float2::parse_partial::<f32, _>(text.get(start..)?).ok()?;
    scan::is_usable(value).then_some((value, start + len))
}

/// A bit for each byte within reach that passes `test`, which also gets the bytes before them.
#[inline(always)]
fn find(window: &Window, test: impl Fn(u8x16, u8x16) -> u8x16) -> u64 {
    let sixteen =
        |at: usize| u8x16::from_array(window[at..].first_chunk().copied().unwrap_or_default());
    let mut found = 0;
    for at in [0, 16, 32, 48] {
        found |= u64::from(test(sixteen(BEHIND + at), sixteen(BEHIND + at - 1)).to_bitmask()) << at;
    }
    found
}

#[inline(always)]
fn at_most(bytes: u8x16, most: u8) -> u8x16 {
    bytes.min(u8x16::splat(most)).simd_eq(bytes)
}

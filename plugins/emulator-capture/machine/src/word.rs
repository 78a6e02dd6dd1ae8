//! Words that remember where they came from.

/// A label that an observer puts on a screen position as it leaves the GTE.
///
/// The label follows the value through registers, arithmetic, memory and DMA to the GPU. The program
/// cannot see it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tag(pub u32);

impl Tag {
    pub const NONE: Self = Self(0);
    /// The value was computed from values with different tags.
    pub const MIXED: Self = Self(u32::MAX);
}

/// A 32-bit value below its tag, so that a copy moves both at no extra cost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Word(u64);

impl Word {
    pub const ZERO: Self = Self(0);

    pub fn tagged(value: u32, tag: Tag) -> Self {
        Self(u64::from(tag.0) << 32 | u64::from(value))
    }

    pub fn value(self) -> u32 {
        self.0 as u32
    }

    pub fn signed(self) -> i32 {
        self.0 as i32
    }

    pub fn tag(self) -> Tag {
        Tag((self.0 >> 32) as u32)
    }

    /// A value computed from this word alone.
    pub fn derive(self, value: u32) -> Self {
        Self(self.0 & !0xffff_ffff | u64::from(value))
    }

    /// A value computed from this word and another.
    #[inline(always)]
    pub fn combine(self, other: Self, value: u32) -> Self {
        if (self.0 | other.0) >> 32 == 0 {
            return value.into();
        }
        let tag = match (self.tag(), other.tag()) {
            (tag, Tag::NONE) | (Tag::NONE, tag) => tag,
            (a, b) if a == b => a,
            _ => Tag::MIXED,
        };
        Self::tagged(value, tag)
    }
}

impl From<u32> for Word {
    fn from(value: u32) -> Self {
        Self(value.into())
    }
}

/// Sign-extends the low `bits` bits.
pub(crate) fn signed(value: u32, bits: u32) -> i32 {
    (value << (32 - bits)) as i32 >> (32 - bits)
}

/// Whether bit `n` is set.
pub(crate) fn bit(value: u32, n: u32) -> bool {
    value >> n & 1 != 0
}

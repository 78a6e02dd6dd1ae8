//! Packets: what a header says, and how the words after it are laid out.

use psxmill_sdk::binary::Append;

/// The extra in which each face keeps its packet's header and page word, for the bits of them that
/// a model has no word for.
pub const AS_READ: &str = "tmd.packet";

// The mode byte.
const POLYGON: u8 = 0x20;
const LINE: u8 = 0x40;
const SPRITE: u8 = 0x60;
const GOURAUD: u8 = 0x10;
const QUAD: u8 = 0x08;
const TEXTURED: u8 = 0x04;
const BLENDED: u8 = 0x02;
const NO_BRIGHTNESS: u8 = 0x01;
// The flag byte.
const UNLIT: u8 = 0x01;
const DOUBLE_SIDED: u8 = 0x02;
const GRADED: u8 = 0x04;

/// The sides of the sprites whose size is in their mode. The first kind states its size.
const SPRITE_SIDES: [u16; 4] = [0, 1, 8, 16];

/// The length of the GPU's packet, the length of the body, both in words, the flag and the mode.
pub type Header = [u8; 4];

/// What a header says.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Kind {
    /// 1 for a sprite, 2 for a line.
    pub corners: u8,
    pub lit: bool,
    /// A normal for each corner if it is lit; otherwise the same as `graded`.
    pub smooth: bool,
    /// A colour for each corner.
    pub graded: bool,
    pub textured: bool,
    pub blended: bool,
    pub double_sided: bool,
    /// For a sprite, an index into [`SPRITE_SIDES`].
    pub size_code: u8,
}

/// The values after a header, in zigzag order. The [`Kind`] says which count.
#[derive(Default)]
pub struct Body {
    pub uvs: [[u8; 2]; 4],
    pub clut: u16,
    pub page: u16,
    pub colors: [[u8; 3]; 4],
    pub vertices: [u16; 4],
    pub normals: [u16; 4],
    pub sprite_size: [u16; 2],
}

impl Kind {
    /// The kind of a packet, unless its mode is that of no primitive.
    pub fn of([_, words, flag, mode]: Header) -> Option<Self> {
        let has = |bit| mode & bit != 0;
        let plain = Self { blended: has(BLENDED), ..Self::default() };
        let graded = Self { smooth: has(GOURAUD), graded: has(GOURAUD), ..plain };
        match mode & 0xE0 {
            LINE => Some(Self { corners: 2, ..graded }),
            SPRITE => Some(Self { corners: 1, textured: true, size_code: mode >> 3 & 3, ..plain }),
            POLYGON => {
                let (corners, textured) = (3 + u8::from(has(QUAD)), has(TEXTURED));
                let double_sided = flag & DOUBLE_SIDED != 0;
                let unlit = Self { corners, textured, double_sided, ..graded };
                let lit = Self { lit: true, graded: flag & GRADED != 0 && !textured, ..unlit };
                // Some of Sony's files mark an unlit packet in its mode alone, though the manual
                // allows that bit on lit ones too.
                let marked = has(NO_BRIGHTNESS) && words == unlit.body_words();
                Some(if flag & UNLIT != 0 || marked { unlit } else { lit })
            }
            _ => None,
        }
    }

    /// The code for sprites of this size.
    pub fn size_code(size: [u16; 2]) -> u8 {
        SPRITE_SIDES.iter().position(|&side| size == [side; 2]).unwrap_or(0) as u8
    }

    /// The header that RSDLINK gives it.
    pub fn header(self) -> Header {
        let bit = |set: bool, bit: u8| if set { bit } else { 0 };
        let class = match self.corners {
            1 => SPRITE | self.size_code << 3,
            2 => LINE,
            n => POLYGON | bit(n == 4, QUAD) | bit(!self.lit, NO_BRIGHTNESS),
        };
        let mode = class
            | bit(self.smooth, GOURAUD)
            | bit(self.textured, TEXTURED)
            | bit(self.blended, BLENDED);
        let flag = bit(!self.lit, UNLIT)
            | bit(self.double_sided, DOUBLE_SIDED)
            | bit(self.lit && self.graded, GRADED);
        let colors = if self.smooth || self.graded { self.corners } else { 1 };
        let drawn = match self.corners {
            1 => 4 + u8::from(self.size_code == 0),
            n => n + self.uv_words() + colors,
        };
        [drawn, self.body_words(), flag, mode]
    }

    /// The length of the body in words.
    pub fn body_words(self) -> u8 {
        match self.corners {
            1 => 2 + u8::from(self.size_code == 0),
            n => self.uv_words() + self.color_words() + (n + self.normals()).div_ceil(2),
        }
    }

    fn uv_words(self) -> u8 {
        if self.textured { self.corners } else { 0 }
    }

    pub fn color_words(self) -> u8 {
        match (self.textured && (self.lit || self.corners == 1), self.graded) {
            (true, _) => 0,
            (false, true) => self.corners,
            (false, false) => 1,
        }
    }

    pub fn normals(self) -> u8 {
        match (self.lit, self.smooth) {
            (false, _) => 0,
            (true, true) => self.corners,
            (true, false) => 1,
        }
    }
}

impl Body {
    /// The body in `bytes`, which are at least as long as its `kind` needs.
    pub fn parse(kind: Kind, bytes: &[u8]) -> Self {
        let mut halves = bytes.as_chunks::<2>().0.iter();
        let mut half = || halves.next().map_or(0, |&half| u16::from_le_bytes(half));
        let mut body = Self::default();
        if kind.corners == 1 {
            (body.vertices[0], body.page) = (half(), half());
            (body.uvs[0], body.clut) = (half().to_le_bytes(), half());
            let side = SPRITE_SIDES[usize::from(kind.size_code)];
            body.sprite_size = if side == 0 { [half(), half()] } else { [side; 2] };
            return body;
        }
        let mut beside = [0; 4];
        for (uv, beside) in body.uvs.iter_mut().zip(&mut beside).take(kind.uv_words().into()) {
            (*uv, *beside) = (half().to_le_bytes(), half());
        }
        [body.clut, body.page, ..] = beside;
        for color in &mut body.colors[..kind.color_words().into()] {
            let [[r, g], [b, _]] = [half(), half()].map(u16::to_le_bytes);
            *color = [r, g, b];
        }
        for i in 0..usize::from(kind.corners) {
            body.normals[i] = if i < kind.normals().into() { half() } else { body.normals[0] };
            body.vertices[i] = half();
        }
        body
    }

    /// Appends the packet, whose `header` says `kind`.
    pub fn put(&self, kind: Kind, header: Header, file: &mut Vec<u8>) {
        file.put(header);
        if kind.corners == 1 {
            file.put([self.vertices[0], self.page, u16::from_le_bytes(self.uvs[0]), self.clut]);
            if kind.size_code == 0 {
                file.put(self.sprite_size);
            }
            return;
        }
        let beside = [self.clut, self.page, 0, 0];
        for (uv, beside) in self.uvs.into_iter().zip(beside).take(kind.uv_words().into()) {
            file.put([u16::from_le_bytes(uv), beside]);
        }
        let beside = [if kind.textured { 0 } else { header[3] }, 0, 0, 0];
        for ([r, g, b], beside) in
            self.colors.into_iter().zip(beside).take(kind.color_words().into())
        {
            file.put([r, g, b, beside]);
        }
        for i in 0..kind.corners {
            if i < kind.normals() {
                file.put(self.normals[usize::from(i)]);
            }
            file.put(self.vertices[usize::from(i)]);
        }
        if (kind.corners + kind.normals()) % 2 == 1 {
            file.put(0u16);
        }
    }
}

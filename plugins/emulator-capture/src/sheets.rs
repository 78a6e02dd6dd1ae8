//! Textures, as they were in VRAM when a polygon was drawn.

use std::rc::Rc;

use foldhash::HashMap;
use psxmill_machine::gpu::{Primitive, Texture, Vram};

/// All 256 by 256 texels of a texture page, through one palette and window.
pub struct Sheet {
    pub texels: Vec<[u16; 256]>,
    pub hash: u64,
}

#[derive(Clone, Default)]
pub struct Sheets {
    /// Each texture as it was last read, with VRAM's revision then.
    latest: HashMap<Texture, (Rc<Sheet>, u64)>,
    /// How many were decoded since the frame began.
    pub decoded: usize,
}

impl Sheets {
    /// Primitives get the same sheet for as long as its texels stay the same.
    pub fn read(
        &mut self,
        primitive: &Primitive,
        vram: &mut Vram,
        fresh: bool,
    ) -> Option<Rc<Sheet>> {
        let (texture, revision) = (primitive.texture?, vram.prepare_texels(primitive));
        let mut known = self.latest.get_mut(&texture);
        if let Some((sheet, read)) = &mut known
            && !(fresh && vram.has_changed(&texture, *read))
        {
            *read = revision;
            return Some(sheet.clone());
        }
        let texels = vram.texels(&texture);
        let hash = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&texels));
        let same = known.map(|(old, _)| old.clone()).filter(|old| old.hash == hash);
        let sheet = same.unwrap_or_else(|| Rc::new(Sheet { texels, hash }));
        self.latest.insert(texture, (sheet.clone(), revision));
        self.decoded += 1;
        Some(sheet)
    }

    /// Forgets textures that no captured frame holds, once there are many.
    pub fn start_frame(&mut self) {
        self.decoded = 0;
        if self.latest.len() > 256 {
            self.latest.retain(|_, (sheet, _)| Rc::strong_count(sheet) > 1);
        }
    }
}

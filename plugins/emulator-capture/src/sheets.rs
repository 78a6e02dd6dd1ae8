//! Textures, as they were in VRAM when a polygon was drawn.

use std::rc::Rc;

use foldhash::HashMap;
use psxmill_machine::gpu::{Primitive, Texture, Vram};

/// All 256 by 256 texels of a texture page, through one palette and window.
pub type Sheet = Rc<[[u16; 256]]>;

#[derive(Clone, Default)]
pub struct Sheets {
    /// Each texture as it was last read, with VRAM's revision then.
    latest: HashMap<Texture, (Sheet, u64)>,
    /// How many were decoded since the frame began.
    pub decoded: usize,
}

impl Sheets {
    /// Primitives get the same sheet for as long as its texels stay the same.
    pub fn read(&mut self, primitive: &Primitive, vram: &mut Vram, fresh: bool) -> Option<Sheet> {
        let (texture, revision) = (primitive.texture?, vram.prepare_texels(primitive));
        let known = self.latest.get(&texture);
        if let Some((sheet, _)) = known.filter(|(_, read)| *read == revision || !fresh) {
            return Some(sheet.clone());
        }
        let row = |v| std::array::from_fn(|u| vram.texel(&texture, [u as u8, v]));
        let sheet: Sheet = (0..=255).map(row).collect();
        let sheet =
            known.map(|(old, _)| old).filter(|&old| *old == sheet).cloned().unwrap_or(sheet);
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

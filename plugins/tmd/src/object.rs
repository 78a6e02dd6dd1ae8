//! An object's entry in the table at the start of the file, and the name that it goes by.

/// The size of an entry.
pub const ENTRY_BYTES: usize = 28;
/// Modelling programs keep an object's name and little else, so the scale field rides in it.
const SCALE_TAG: &str = "@scale";

/// Where an object's tables are.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub vertices: Table,
    pub normals: Table,
    pub packets: Table,
    /// The power of two that the coordinates have been multiplied by.
    pub scale: i32,
}

#[derive(Clone, Copy, Default)]
pub struct Table {
    /// Counted from the first entry; in a FIXP file, an address.
    pub offset: u32,
    pub len: u32,
}

impl Entry {
    pub fn from_words(words: [u32; 7]) -> Self {
        let [vertices, normals, packets] =
            [0, 2, 4].map(|i| Table { offset: words[i], len: words[i + 1] });
        Self { vertices, normals, packets, scale: words[6] as i32 }
    }

    pub fn to_words(self) -> [u32; 7] {
        let [v, n, p] = self.tables();
        [v.offset, v.len, n.offset, n.len, p.offset, p.len, self.scale as u32]
    }

    pub fn tables(&self) -> [Table; 3] {
        [self.vertices, self.normals, self.packets]
    }
}

/// The name of the object at `index` among `count`. Sorting the names keeps the objects' order.
pub fn name(stem: &str, index: usize, count: usize, scale: i32) -> String {
    // Blender cuts names at 63 bytes.
    let mut name = stem[..stem.floor_char_boundary(40)].to_owned();
    if count > 1 {
        name += &format!("_{index:0digits$}", digits = (count - 1).ilog10() as usize + 1);
    }
    if scale != 0 {
        name += &format!("{SCALE_TAG}{scale}");
    }
    name
}

/// The scale field in a [`name`], to which an exporter may have added.
pub fn scale_in(name: &str) -> i32 {
    let tagged = name.split_once(SCALE_TAG).map_or("", |(_, rest)| rest);
    let mut numbers = tagged.split(|c: char| !c.is_ascii_digit() && c != '-');
    numbers.next().and_then(|number| number.parse().ok()).unwrap_or(0)
}

//! RetroArch's two layers, in the forms for which there is no real state.

use crate::{raw, snapshot, zlib, zstd};

pub fn blocks(core: &[u8]) -> Vec<u8> {
    let size = (core.len() as u32).to_le_bytes();
    [b"RASTATE\x01RPLY\x03\0\0\0abc\0\0\0\0\0MEM ", &size[..], core, b"END \0\0\0\0"].concat()
}

pub fn rzip(version: u8, bytes: &[u8]) -> Vec<u8> {
    let total = (bytes.len() as u64).to_le_bytes();
    let mut file = [b"#RZIPv", &[version, b'#'][..], &(1u32 << 17).to_le_bytes(), &total].concat();
    for chunk in bytes.chunks(1 << 17).map(if version == 1 { zlib } else { zstd }) {
        file.extend((chunk.len() as u32).to_le_bytes().into_iter().chain(chunk));
    }
    file
}

#[test]
fn either_layer_may_be_missing() {
    let core = raw("transfers-beetle-quad.gz");
    for file in [blocks(&core), rzip(1, &core), rzip(1, &blocks(&core)), rzip(2, &blocks(&core))] {
        assert!(snapshot(&file) == snapshot(&core));
    }
}

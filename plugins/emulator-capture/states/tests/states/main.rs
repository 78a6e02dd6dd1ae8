//! Real states from `tests/real`, and the other layouts made by rewriting them.

mod duckstation;
mod real;
mod redux;
mod refusals;
mod retroarch;

use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::ZlibEncoder};
use psxmill_machine::snapshot::Snapshot;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/real/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A file as its core wrote it, without the gzip that it is kept in.
fn raw(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(&file(name)[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

fn snapshot(file: &[u8]) -> Snapshot {
    assert!(psxmill_states::recognises(file));
    psxmill_states::read(file).unwrap().snapshot
}

fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

fn put(bytes: &mut [u8], offset: usize, word: u32) {
    bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

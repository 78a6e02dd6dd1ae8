//! Content hashes. They are stored, so they must be the same in every run and on every machine.

use std::io::{self, Read};

use serde::Serialize;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

pub type Hash = u64;

pub fn of_bytes(bytes: &[u8]) -> Hash {
    xxh3_64(bytes)
}

pub fn of_value(value: &impl Serialize) -> Hash {
    of_bytes(&encode(value, Vec::with_capacity(256)))
}

/// The same as [`of_bytes`], without holding them all.
pub fn of_stream(mut stream: impl Read) -> io::Result<Hash> {
    let (mut hasher, mut chunk) = (Xxh3Default::new(), [0; 1 << 15]);
    loop {
        match stream.read(&mut chunk)? {
            0 => return Ok(hasher.digest()),
            len => hasher.update(&chunk[..len]),
        }
    }
}

/// Appends `value` in the one binary form that is both hashed and stored.
pub fn encode(value: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("every stored type knows its length")
}

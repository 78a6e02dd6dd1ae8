//! glTF, as JSON or GLB, with a buffer beside it.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| psxmill_fuzz::read(input, &["a.gltf", "a.bin"]));

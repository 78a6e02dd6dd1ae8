//! PNG, with the chunk that holds its place, palettes and STP bits.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| psxmill_fuzz::read(input, &["a.png"]));

//! An RSD with its MAT, GRP and PLY.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| psxmill_fuzz::read(
    input,
    &["a.rsd", "a.mat", "a.grp", "a.ply"]
));

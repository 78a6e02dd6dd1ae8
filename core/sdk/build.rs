//! Tells the build scripts of dependent crates where the sources and `include/psxmill.h` are, as
//! `DEP_PSXMILL_SDK_ROOT`.

fn main() {
    let root = std::env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it");
    println!("cargo::metadata=root={root}");
    println!("cargo::rerun-if-changed=build.rs");
}

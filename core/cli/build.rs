//! Lists the SDK's files for `new-plugin`, which carries them so that a plugin needs no registry.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let (sdk, mut entries) = (folder("DEP_PSXMILL_SDK_ROOT"), Vec::new());
    for part in ["Cargo.toml", "build.rs", "include", "src"] {
        println!("cargo::rerun-if-changed={}", sdk.join(part).display());
        list(&sdk, part, &mut entries)?;
    }
    entries.sort();
    fs::write(folder("OUT_DIR").join("sdk.rs"), format!("&[\n{}]", entries.concat()))
}

fn list(root: &Path, name: &str, entries: &mut Vec<String>) -> io::Result<()> {
    let path = root.join(name);
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            list(root, &format!("{name}/{}", entry?.file_name().display()), entries)?;
        }
    } else if path.extension().is_some_and(|ext| ext == "rs" || ext == "h" || ext == "toml") {
        entries.push(format!("({name:?}, include_str!({path:?})),\n"));
    }
    Ok(())
}

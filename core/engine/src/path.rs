//! Paths as text: with forward slashes, from the project's folder or else absolute.
//!
//! A byte that is not UTF-8 is held as a private-use character, so every file name survives.

use std::{
    borrow::Cow,
    ffi::OsStr,
    path::{Path, PathBuf},
};

pub use psxmill_sdk::paths::*;

/// A stray byte `b` is held as this plus `b`.
const ESCAPE: u32 = 0x10_FF00;

/// The text for a path or a file name from the system.
pub fn from_os(path: impl AsRef<OsStr>) -> String {
    let bytes = path.as_ref().as_encoded_bytes();
    let text = match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.to_owned(),
        _ => escape(bytes),
    };
    if cfg!(windows) { text.replace('\\', "/") } else { text }
}

fn escape(bytes: &[u8]) -> String {
    let escaped = |byte: &u8| char::from_u32(ESCAPE + u32::from(*byte));
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match escaped_byte(c) {
                None => text.push(c),
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(escaped)),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escaped));
    }
    text
}

fn escaped_byte(c: char) -> Option<u8> {
    u32::from(c).checked_sub(ESCAPE).map(|byte| byte as u8).filter(|byte| !byte.is_ascii())
}

/// The system's path for `path`, starting at `root` unless it is absolute.
pub fn to_os(root: &Path, path: &str) -> PathBuf {
    #[cfg(unix)]
    if !path.is_ascii() {
        let mut bytes = Vec::new();
        for c in path.chars() {
            match escaped_byte(c) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        return root.join(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&bytes));
    }
    if path.is_empty() { root.into() } else { root.join(path) }
}

/// A path as people type it in a pipeline file: with backslashes, or from `~`.
pub fn typed(path: &str) -> String {
    let path = path.replace('\\', "/");
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => join(&from_os(home), rest),
        _ => path,
    }
}

/// The form in which paths that differ only in letter case are equal.
pub fn fold(path: &str) -> Cow<'_, str> {
    if path.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        path.into()
    } else {
        // Letter by letter, so that a prefix folds to a prefix.
        path.chars().flat_map(char::to_lowercase).collect()
    }
}

/// Whether `path` is outside the project, by its spelling.
pub fn is_outside(path: &str) -> bool {
    is_absolute(path) || path == ".." || path.starts_with("../")
}

/// What is left of `path` below `folder`, in any letter case; empty if they are the same.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() {
        return (!is_outside(path)).then_some(path);
    }
    let mut rest = Some(path);
    for wanted in folder.trim_end_matches('/').split('/') {
        let (part, after) = rest?.split_once('/').map_or((rest?, None), |(a, b)| (a, Some(b)));
        if part != wanted && fold(part) != fold(wanted) {
            return None;
        }
        rest = after;
    }
    Some(rest.unwrap_or_default())
}

/// `path`, then each folder above it, up to the project's own or the top of its spelling.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |&path| match folder(path) {
        _ if path.is_empty() || file_name(path) == ".." => None,
        "" if is_absolute(path) => None,
        folder => Some(folder),
    })
}

/// Text from a file or its name, made safe for a terminal. Line breaks are spelled out too.
pub fn printable(text: &str) -> Cow<'_, str> {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let special = |c: char| c.is_control() || reorders(c) || escaped_byte(c).is_some();
    if !text.contains(special) {
        return text.into();
    }
    let spell = |c: char| match escaped_byte(c) {
        Some(byte) => format!("\\x{byte:02x}"),
        None if special(c) => c.escape_default().to_string(),
        None => c.to_string(),
    };
    text.chars().map(spell).collect::<String>().into()
}

/// The same for JSON, which has its own escapes but none for a stray byte.
pub fn lossy(text: &str) -> String {
    text.replace(|c| escaped_byte(c).is_some(), "\u{FFFD}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn every_file_name_survives() {
        use std::os::unix::ffi::OsStrExt;
        for name in [&b"caf\xe9.obj"[..], "café".as_bytes(), "\u{10FFE9}".as_bytes()] {
            let name = OsStr::from_bytes(name);
            assert_eq!(to_os(Path::new(""), &from_os(name)), name);
        }
        assert_eq!(printable(&from_os(OsStr::from_bytes(b"\xe9\x1b[2J"))), "\\xe9\\u{1b}[2J");
    }

    #[test]
    fn below_goes_by_whole_names_in_any_case() {
        assert_eq!(below("Assets/a/b.obj", "assets"), Some("a/b.obj"));
        assert_eq!(below("assets", "assets"), Some(""));
        assert_eq!(below("assets2/b.obj", "assets"), None);
        assert_eq!(below("assets", "assets/a"), None);
        assert_eq!(below("../b.obj", ""), None);
        assert_eq!(below("/saves/b", "/saves"), Some("b"));
    }
}

//! Text as people save it, and names as files can hold them.

use std::borrow::Cow;

/// The text in `bytes`: UTF-8, or what a byte order mark says. Stray bytes become U+FFFD, and
/// [`Job::find`](crate::Job::find) still matches a file name that has them.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// `name` with control characters replaced, so that it stays on its line of a text file.
pub fn one_line(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), "_")
}

/// `name` as part of a file name that every system accepts and that names no other folder.
pub fn file_safe(name: &str) -> String {
    let safe = one_line(name).replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_");
    match safe.trim_matches([' ', '.']) {
        "" => "_".into(),
        trimmed => trimmed.into(),
    }
}

/// A count with its noun: `1 face`, `2 faces`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `template` with each `{field}` that `value` knows filled in. Values are not searched for fields.
pub fn fill(template: &str, mut value: impl FnMut(&str) -> Option<String>) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(field, rest)| Some((value(field)?, rest))) {
            Some((value, rest)) => filled.extend([&value, rest]),
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

/// Hands out names that differ in more than letter case.
#[derive(Default)]
pub struct UniqueNames {
    /// Each name given out, in lower case, with the last number tried after it.
    taken: foldhash::HashMap<String, u32>,
}

impl UniqueNames {
    /// `wanted` if it is free, or else `wanted_2`, `wanted_3` and so on.
    pub fn claim(&mut self, wanted: &str) -> String {
        let key = wanted.to_lowercase();
        let mut name = wanted.to_owned();
        while self.taken.contains_key(&name.to_lowercase()) {
            let number = self.taken.entry(key.clone()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.taken.insert(name.to_lowercase(), 1);
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_are_obeyed_and_dropped() {
        assert_eq!(decode(b"\xEF\xBB\xBFv 1"), "v 1");
        assert_eq!(decode(b"\xFF\xFEv\0 \0\xE9\0"), "v é");
    }

    #[test]
    fn a_file_name_cannot_climb() {
        assert_eq!(file_safe("../a\\b\n"), "_a_b_");
        assert_eq!(file_safe(".."), "_");
    }

    #[test]
    fn names_differ_in_more_than_case() {
        let mut names = UniqueNames::default();
        let claimed = ["a", "a_2", "A", "a"].map(|name| names.claim(name));
        assert_eq!(claimed, ["a", "a_2", "A_3", "a_4"]);
    }
}

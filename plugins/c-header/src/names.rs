//! File names as C identifiers and comments.

use std::collections::{HashMap, HashSet};

/// `name` in lower-case ASCII letters, digits and single underscores. Other letters and digits are
/// spelt by number, so that names in any script stay apart.
pub fn identifier(name: &str) -> String {
    let spell = |c: char| match c {
        c if c.is_ascii_alphanumeric() => c.into(),
        c if c.is_alphanumeric() => format!("_u{:x}_", u32::from(c)),
        _ => "_".to_owned(),
    };
    let spelt: String = name.to_lowercase().chars().map(spell).collect();
    let words: Vec<&str> = spelt.split('_').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "unnamed".into() } else { words.join("_") }
}

/// `name` with nothing that could end a comment, join lines or make a trigraph.
pub fn comment(name: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || " !#$%&'()+,-./:;<=>@[]^_{}~".contains(c);
    name.replace(|c| !plain(c), "_")
}

/// Hands out identifiers. Each comes with suffixes, which must not run into another's either:
/// `a` with `_clut_x` is `a_clut` with `_x`.
#[derive(Default)]
pub struct Scope {
    taken: HashSet<String>,
    /// The last number tried after each wanted name.
    numbers: HashMap<String, u32>,
}

impl Scope {
    /// `wanted` if it is free, or else `wanted_2`, `wanted_3` and so on.
    pub fn claim(&mut self, wanted: &str, suffixes: &[&str]) -> String {
        let mut name = wanted.to_owned();
        loop {
            let family = suffixes.iter().map(|suffix| format!("{name}{suffix}").to_lowercase());
            if !family.clone().any(|member| self.taken.contains(&member)) {
                self.taken.extend(family);
                return name;
            }
            let number = self.numbers.entry(wanted.into()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
    }
}

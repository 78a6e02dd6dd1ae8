//! Limits that hardly any file comes near. The parser does not pay for them: the line to blame is
//! looked for afterwards.

use psxmill_sdk::{Result, error, limits};

use super::scan::{self, Scanner};

/// Refuses a file that lists more positions, UVs or normals than a model may have.
pub fn check_counts(text: &[u8], [positions, uvs, normals]: [usize; 3]) -> Result<()> {
    let pools =
        [(&b"v"[..], positions, "positions"), (b"vt", uvs, "UVs"), (b"vn", normals, "normals")];
    pools.into_iter().try_for_each(|(keyword, len, what)| {
        limits::count(len as u64, what).map(drop).map_err(|error| {
            let mut listed =
                statements(text).filter(|(word, _)| word.eq_ignore_ascii_case(keyword));
            match listed.nth(limits::ELEMENTS as usize) {
                Some((_, first_too_many)) => first_too_many.fail(error),
                None => error,
            }
        })
    })
}

/// Refuses a file with a length that overflows when it is multiplied by `scale`.
pub fn check_lengths(file: &[u8], scale: f32) -> Result<()> {
    if scan::is_usable(scale) {
        return Ok(());
    }
    for (keyword, mut scanner) in statements(&scan::narrow(file)) {
        let words =
            Vec::from_iter(std::iter::from_fn(|| scanner.has_more().then(|| scanner.word())));
        let lengths = match &keyword.to_ascii_lowercase()[..] {
            b"v" => 0..3,
            b"bsphere" => 0..4,
            b"aabb" => 0..6,
            // Its position lies between a name of any length and a rotation.
            b"bone" => words.len().saturating_sub(7)..words.len().saturating_sub(4),
            _ => continue,
        };
        let mut lengths = words.get(lengths).into_iter().flatten().flat_map(|w| scan::number(w));
        if let Some(length) = lengths.find(|length| !(length * scale).is_finite()) {
            return Err(scanner.fail(error!(
                "the coordinate {length:e} is past the limit of ±{:e} at a `units_per_metre` of {scale:e}",
                f32::MAX / scale
            )));
        }
    }
    Ok(())
}

/// Each statement's keyword, and the place after it.
fn statements(text: &[u8]) -> impl Iterator<Item = (&[u8], Scanner<'_>)> {
    let mut scanner = Scanner::new(text);
    std::iter::from_fn(move || {
        let statement = (scanner.keyword()?, scanner);
        scanner.skip_statement();
        Some(statement)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_position_too_many_is_named_by_its_line() {
        let most = limits::ELEMENTS as usize;
        let text = format!("# big\nvn\n{}", "v\n".repeat(most + 2));
        assert!(check_counts(text.as_bytes(), [most, 0, 1]).is_ok());
        assert_eq!(
            check_counts(text.as_bytes(), [most + 2, 0, 1]).unwrap_err().to_string(),
            "line 50000003: 50000002 positions is more than the limit of 50000000"
        );
    }
}

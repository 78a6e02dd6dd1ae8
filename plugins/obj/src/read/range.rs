//! Limits that hardly any file comes near. The parser does not pay for them: the line to blame is
//! looked for afterwards.

use psxmill_sdk::{Result, limits};

use super::scan::Scanner;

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

//! The statements of an MTL file that the console has a use for.

use psxmill_sdk::{Result, Vec2, Vec3, text};

use super::scan::{self, Scanner};

/// A `newmtl` statement and those after it.
#[derive(Default)]
pub struct Definition {
    pub name: Vec<u8>,
    pub color: Option<Vec3>,
    /// `d`.
    dissolve: Option<f32>,
    /// `Tr`.
    transparency: Option<f32>,
    pub map: Option<Map>,
}

/// A `map_Kd` statement.
pub struct Map {
    pub file: String,
    pub scale: Vec2,
    pub offset: Vec2,
}

impl Definition {
    /// Whether it is nearer to half transparent than to opaque. Exporters disagree on which of 0
    /// and 1 is opaque, so both are.
    pub fn is_translucent(&self) -> bool {
        let opacity = self.dissolve.or(self.transparency.map(|transparency| 1.0 - transparency));
        opacity.is_some_and(|opacity| opacity > 0.0 && opacity < 0.75)
    }
}

pub fn parse(file: &[u8]) -> Result<Vec<Definition>> {
    let text = scan::narrow(file);
    let mut scanner = Scanner::new(&text);
    let mut definitions: Vec<Definition> = Vec::new();
    while let Some(keyword) = scanner.keyword() {
        match (&keyword.to_ascii_lowercase()[..], definitions.last_mut()) {
            (b"newmtl", _) => {
                definitions.push(Definition { name: scanner.name().into(), ..Default::default() });
            }
            (b"kd", Some(last)) => last.color = color(&mut scanner)?,
            (b"d", Some(last)) => {
                take_word(&mut scanner, b"-halo");
                last.dissolve = Some(scanner.number()?);
            }
            (b"tr", Some(last)) => last.transparency = Some(scanner.number()?),
            (b"map_kd", Some(last)) => last.map = map(&mut scanner),
            // Not as words: a path that ends in a backslash does not continue its line.
            _ => _ = scanner.name(),
        }
        scanner.skip_statement();
    }
    Ok(definitions)
}

/// Three numbers, or one for a grey.
fn color(scanner: &mut Scanner) -> Result<Option<Vec3>> {
    if take_word(scanner, b"spectral") || take_word(scanner, b"xyz") {
        return Ok(None);
    }
    let red = scanner.number()?;
    let [green, blue] = if scanner.has_more() { scanner.numbers()? } else { [red; 2] };
    Ok(Some(Vec3::new(red, green, blue).max(Vec3::ZERO)))
}

/// Options, then a file name that may have spaces in it.
fn map(scanner: &mut Scanner) -> Option<Map> {
    let (mut scale, mut offset) = (Vec2::ONE, Vec2::ZERO);
    loop {
        let before = *scanner;
        match &scanner.word().to_ascii_lowercase()[..] {
            b"-s" => scale = option_numbers(scanner, scale),
            b"-o" => offset = option_numbers(scanner, offset),
            b"-t" | b"-mm" | b"-bm" | b"-boost" => _ = option_numbers(scanner, Vec2::ZERO),
            b"-blendu" | b"-blendv" | b"-cc" | b"-clamp" | b"-texres" | b"-imfchan" | b"-type"
            | b"-colorspace" => _ = scanner.word(),
            _ => {
                *scanner = before;
                let file = text::decode(scanner.name()).trim_matches('"').to_owned();
                // Blender writes a dot for an image that was never saved.
                return (!matches!(&file[..], "" | ".")).then_some(Map { file, scale, offset });
            }
        }
    }
}

/// The first two of an option's one to three numbers.
fn option_numbers(scanner: &mut Scanner, default: Vec2) -> Vec2 {
    let mut numbers = default.extend(0.0).to_array();
    for slot in &mut numbers {
        let mut ahead = *scanner;
        let Some(number) = scan::number(ahead.word()).filter(|&n| scan::is_usable(n)) else {
            break;
        };
        (*slot, *scanner) = (number, ahead);
    }
    Vec3::from(numbers).truncate()
}

/// Moves past the next word if it is `word`.
fn take_word(scanner: &mut Scanner, word: &[u8]) -> bool {
    let mut ahead = *scanner;
    let found = ahead.word().eq_ignore_ascii_case(word);
    if found {
        *scanner = ahead;
    }
    found
}

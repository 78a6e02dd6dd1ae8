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
    /// `Ke`.
    glow: Vec3,
    /// `map_Ke`.
    glow_map: Option<Map>,
    /// Whether its colour and map are those of its emission.
    pub only_glows: bool,
}

/// A `map_Kd` or `map_Ke` statement.
#[derive(Clone, Default)]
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

    /// Emission on black is the usual way to do without lights in an editor.
    fn adopt_glow(&mut self) {
        let glows = self.glow_map.is_some() || self.glow.max_element() > 0.0;
        if glows && self.map.is_none() && self.color == Some(Vec3::ZERO) {
            let color = Some(self.glow.max(Vec3::ZERO) / self.glow.max_element().max(1.0));
            (self.color, self.map, self.only_glows) = (color, self.glow_map.take(), true);
        }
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
            (b"ke", Some(last)) => last.glow = optional_numbers(&mut scanner, Vec3::ZERO),
            (b"map_ke", Some(last)) => last.glow_map = map(&mut scanner),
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
    definitions.iter_mut().for_each(Definition::adopt_glow);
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

/// A file name that may have spaces in it, with options before or after it.
fn map(scanner: &mut Scanner) -> Option<Map> {
    let mut map = Map { file: String::new(), scale: Vec2::ONE, offset: Vec2::ZERO };
    while take_option(scanner, &mut map) {}
    let mut name = scanner.name();
    let starts_option = |&at: &usize| {
        matches!(name[at..], [b' ' | b'\t', b'-', ..])
            && take_option(&mut Scanner::new(&name[at..]), &mut Map::default())
    };
    if let Some(at) = (0..name.len()).find(starts_option) {
        let (mut rest, mut with_options) = (Scanner::new(&name[at..]), map.clone());
        while take_option(&mut rest, &mut with_options) {}
        if !rest.has_more() {
            (name, map) = (name[..at].trim_ascii_end(), with_options);
        }
    }
    map.file = text::decode(name).trim_matches('"').to_owned();
    // Blender writes a dot for an image that was never saved.
    (!matches!(&map.file[..], "" | ".")).then_some(map)
}

/// Moves past an option and its values, if one is next.
fn take_option(scanner: &mut Scanner, map: &mut Map) -> bool {
    let mut ahead = *scanner;
    match &ahead.word().to_ascii_lowercase()[..] {
        b"-s" => map.scale = optional_numbers(&mut ahead, map.scale.extend(0.0)).truncate(),
        b"-o" => map.offset = optional_numbers(&mut ahead, map.offset.extend(0.0)).truncate(),
        b"-t" | b"-mm" | b"-bm" | b"-boost" => _ = optional_numbers(&mut ahead, Vec3::ZERO),
        b"-blendu" | b"-blendv" | b"-cc" | b"-clamp" | b"-texres" | b"-imfchan" | b"-type"
        | b"-colorspace" => _ = ahead.word(),
        _ => return false,
    }
    *scanner = ahead;
    true
}

/// Up to three numbers, each in place of its default.
fn optional_numbers(scanner: &mut Scanner, default: Vec3) -> Vec3 {
    let mut numbers = default.to_array();
    for slot in &mut numbers {
        let mut ahead = *scanner;
        let Some(number) = scan::number(ahead.word()).filter(|&n| scan::is_usable(n)) else {
            break;
        };
        (*slot, *scanner) = (number, ahead);
    }
    numbers.into()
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

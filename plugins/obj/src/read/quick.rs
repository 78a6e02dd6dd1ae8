//! The statements that make up nearly all of a file, `v`, `vt`, `vn` and `f`, as exporters write
//! them. A line that is unusual in any way, or wrong, is left whole to the general parser.
//!
//! Each function for a statement starts after its keyword, and gives the place of its line end.

use psxmill_sdk::{Corner, Face, Model, Vec2, Vec3, limits};

use super::{Document, digits::Numbers};

/// Takes the lines from `at` on that it can, and gives the place where it stopped. `material` is
/// the current one, if it has its index yet.
pub fn lines(text: &[u8], mut at: usize, document: &mut Document, material: Option<u32>) -> usize {
    let Document { model, colors, .. } = document;
    loop {
        let line_end = match (text.get(at..).unwrap_or_default(), material) {
            ([b'v', b' ', ..], _) => vertex(text, at + 1, model, colors),
            ([b'v', b't', ..], _) => uv(text, at + 2, model),
            ([b'v', b'n', ..], _) => normal(text, at + 2, model),
            ([b'f', b' ', b'-', ..], Some(material)) => face::<true>(text, at + 1, model, material),
            ([b'f', ..], Some(material)) => face::<false>(text, at + 1, model, material),
            ([b'\n' | b'\r', ..], _) => Some(at),
            _ => None,
        };
        match line_end {
            Some(end) => at = end + 1,
            None => return at,
        }
    }
}

#[inline(always)]
fn vertex(
    text: &[u8],
    at: usize,
    model: &mut Model,
    colors: &mut Vec<Option<Vec3>>,
) -> Option<usize> {
    let mut line = Numbers::new(text, at)?;
    let position = vector(&mut line)?;
    if line.has_word()? {
        let color = vector(&mut line)?;
        end(&mut line)?;
        colors.resize(model.positions.len(), None);
        colors.push(Some(color));
    }
    model.positions.push(position);
    Some(line.offset())
}

#[inline(always)]
fn uv(text: &[u8], at: usize, model: &mut Model) -> Option<usize> {
    let mut line = Numbers::new(text, at)?;
    let (u, v) = (line.decimal()?, line.decimal()?);
    if line.has_word()? {
        line.decimal()?;
        end(&mut line)?;
    }
    model.uvs.push(Vec2::new(u, 1.0 - v));
    Some(line.offset())
}

#[inline(always)]
fn normal(text: &[u8], at: usize, model: &mut Model) -> Option<usize> {
    let mut line = Numbers::new(text, at)?;
    let normal = vector(&mut line)?;
    end(&mut line)?;
    model.normals.push(normal);
    Some(line.offset())
}

/// A face whose numbers all count `BACK` from the latest entry, or none do.
#[inline(always)]
fn face<const BACK: bool>(
    text: &[u8],
    at: usize,
    model: &mut Model,
    material: u32,
) -> Option<usize> {
    const MOST_CORNERS: usize = limits::FACE_CORNERS as usize;
    let mut line = Numbers::<BACK>::new(text, at)?;
    let lens = [model.positions.len(), model.uvs.len(), model.normals.len()].map(|len| len as u32);
    let first = model.corners.len();
    let is_whole = loop {
        match line.has_word() {
            Some(true) => {}
            ended => break ended.is_some(),
        }
        let Some(corner) = corner(&mut line, lens) else { break false };
        model.corners.push(corner);
    };
    let len = model.corners.len() - first;
    if !(is_whole && (3..=MOST_CORNERS).contains(&len) && (first + len) as u64 <= limits::ELEMENTS)
    {
        model.corners.truncate(first);
        return None;
    }
    model.faces.push(Face { first: first as u32, len: len as u32, material, object: 0 });
    Some(line.offset())
}

/// `1`, `1/2`, `1//3` or `1/2/3`, each among the entries listed so far.
#[inline(always)]
fn corner<const BACK: bool>(
    line: &mut Numbers<BACK>,
    [positions, uvs, normals]: [u32; 3],
) -> Option<Corner> {
    let mut corner = Corner::at(index(line, positions)?);
    if line.stop() == b'/' {
        if !line.take_stop(b'/') {
            corner.uv = index(line, uvs)?;
        }
        if line.stop() == b'/' {
            corner.normal = index(line, normals)?;
        }
    }
    Some(corner)
}

#[inline(always)]
fn index<const BACK: bool>(line: &mut Numbers<BACK>, len: u32) -> Option<u32> {
    if BACK && !line.is_negative() {
        return None;
    }
    let (number, _) = line.whole(BACK.into())?;
    let index = if BACK { len.wrapping_sub(number) } else { number.wrapping_sub(1) };
    (index < len).then_some(index)
}

#[inline(always)]
fn vector(line: &mut Numbers<true>) -> Option<Vec3> {
    Some(Vec3::new(line.decimal()?, line.decimal()?, line.decimal()?))
}

#[inline(always)]
fn end(line: &mut Numbers<true>) -> Option<()> {
    (!line.has_word()?).then_some(())
}

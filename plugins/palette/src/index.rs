//! Turning texels into a palette and indices.

use psxmill_sdk::{Job, Result, console::Word};

use crate::{
    Palette,
    quantise::{self, Cloud, Nearest},
    texel::{Kind, Texel},
};

/// Each word in order of first appearance, if there are at most `most`. With `distinct`, shades
/// that round to one word do not count as one, since dithering could tell them apart.
pub fn exactly(texels: &[Texel], most: usize, distinct: bool) -> Option<(Vec<Word>, Vec<u8>)> {
    let mut firsts: Vec<Texel> = Vec::new();
    // One more than each word's entry.
    let mut entries = vec![0u16; 1 << 16];
    let mut indices = Vec::with_capacity(texels.len());
    for &texel in texels {
        let entry = &mut entries[usize::from(texel.word().0)];
        if *entry == 0 {
            firsts.push(texel);
            *entry = firsts.len() as u16;
        }
        if firsts.len() > most || distinct && firsts[usize::from(*entry - 1)] != texel {
            return None;
        }
        indices.push((*entry - 1) as u8);
    }
    Some((firsts.into_iter().map(Texel::word).collect(), indices))
}

/// The best palette that the options allow. A clear entry comes
/// first, then the solid ones, then the blended ones.
pub fn approximately(
    texels: &[Texel],
    width: usize,
    options: &Palette,
    job: &Job,
) -> Result<(Vec<Word>, Vec<u8>)> {
    let kinds = [Kind::Solid, Kind::Blended];
    let has = |kind| texels.iter().fold(false, |has, texel| has | (texel.kind == kind));
    let of_kind = |kind| texels.iter().filter(move |texel| texel.kind == kind).map(|t| t.rgb);
    let clouds =
        kinds.map(|kind| if has(kind) { Cloud::coarse(of_kind(kind)) } else { Cloud::default() });

    let mut palette = Vec::from_iter(has(Kind::Clear).then_some(Word::CLEAR));
    let shares = share_out(options.most() - palette.len(), &clouds);
    let mut finders = Vec::new();
    for ((kind, cloud), share) in kinds.into_iter().zip(&clouds).zip(shares) {
        let colors = quantise::palette(cloud, of_kind(kind), share, options.effort, job)?;
        finders.push(Nearest::among(&colors, palette.len()));
        palette.extend(colors.into_iter().map(|rgb| match (Texel { rgb, kind }).word() {
            word if options.translucent && kind == Kind::Solid => word.without_stp(),
            word => word,
        }));
    }
    let mut indices = vec![0; texels.len()];
    if options.dither {
        let find = |Texel { rgb, kind }| finders[kind as usize].find(rgb);
        dither(texels, &mut indices, width, &palette, find);
    } else {
        finders.iter_mut().zip(kinds).for_each(|(f, kind)| f.find_all(texels, kind, &mut indices));
    }
    Ok((palette, indices))
}

/// Divides the entries between two clouds, by how many words each has.
fn share_out(entries: usize, [first, second]: &[Cloud; 2]) -> [usize; 2] {
    let (a, b) = (first.len(), second.len());
    if a == 0 || b == 0 {
        return [a.min(entries), b.min(entries)];
    }
    let share = ((entries * a + (a + b) / 2) / (a + b)).clamp(1, entries - 1);
    [share, entries - share]
}

/// Floyd-Steinberg, back and forth. Error neither enters nor crosses a clear texel.
fn dither(
    texels: &[Texel],
    indices: &mut [u8],
    width: usize,
    palette: &[Word],
    mut find: impl FnMut(Texel) -> u8,
) {
    /// The most error that a channel passes on. More would speckle flat areas with far colours.
    const LIMIT: i32 = 48;
    let shown: Vec<_> = palette.iter().map(|word| word.to_rgba()).collect();
    // In sixteenths, with a spare column on each side.
    let [mut errors, mut below] = [(); 2].map(|()| vec![[0i32; 3]; width + 2]);
    for (y, (row, indices)) in texels.chunks(width).zip(indices.chunks_mut(width)).enumerate() {
        for step in 0..width {
            let x = if y % 2 == 0 { step } else { width - 1 - step };
            let (behind, here, ahead) =
                if y % 2 == 0 { (x, x + 1, x + 2) } else { (x + 2, x + 1, x) };
            let Texel { rgb, kind } = row[x];
            if kind == Kind::Clear {
                continue;
            }
            let wanted =
                |c: usize| (i32::from(rgb[c]) + ((errors[here][c] + 8) >> 4)).clamp(0, 255);
            let rgb = [0, 1, 2].map(|c| wanted(c) as u8);
            indices[x] = find(Texel { rgb, kind });
            for (c, &got) in shown[usize::from(indices[x])][..3].iter().enumerate() {
                let error = (i32::from(rgb[c]) - i32::from(got)).clamp(-LIMIT, LIMIT);
                errors[ahead][c] += 7 * error;
                below[behind][c] += 3 * error;
                below[here][c] += 5 * error;
                below[ahead][c] += error;
            }
        }
        std::mem::swap(&mut errors, &mut below);
        below.fill([0; 3]);
    }
}

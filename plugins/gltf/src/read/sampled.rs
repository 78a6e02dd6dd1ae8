//! Which parts of an image some faces can show.

use psxmill_sdk::{Face, Image, Model, UvKind, Vec2};

/// The share of a texel by which a UV on a border between texels may have been rounded across it.
const SLACK: f32 = 0.01;

/// The distinct alphas of the texels in the rectangle round each face's UVs.
pub fn alphas(image: &Image, model: &Model, faces: &[Face]) -> Vec<u8> {
    let [width, height] = image.layout.size.map(|side| side as usize);
    if width == 0 || height == 0 {
        return Vec::new();
    }
    // A rectangle is marked at its corners alone. The marks above and left of a texel then add up
    // to the number of rectangles that hold it, so the work does not grow with their area.
    let mut marks = vec![0_i32; (width + 1) * (height + 1)];
    for face in faces {
        let [min, max] = uv_bounds(model, face);
        let ([left, right], [top, bottom]) =
            (span(min.x, max.x, width), span(min.y, max.y, height));
        for (x, y, mark) in
            [(left, top, 1), (right, top, -1), (left, bottom, -1), (right, bottom, 1)]
        {
            marks[y * (width + 1) + x] += mark;
        }
    }
    let (mut seen, mut columns) = ([false; 256], vec![0; width]);
    for (marks, texels) in marks.chunks(width + 1).zip(image.to_rgba(0).chunks(width)) {
        let mut holders = 0;
        for ((column, mark), texel) in columns.iter_mut().zip(marks).zip(texels) {
            *column += mark;
            holders += *column;
            seen[usize::from(texel[3])] |= holders > 0;
        }
    }
    (0..=u8::MAX).filter(|&alpha| seen[usize::from(alpha)]).collect()
}

/// A sprite reaches past its one UV, and stated texels may be scaled, so those get the whole image.
fn uv_bounds(model: &Model, face: &Face) -> [Vec2; 2] {
    if face.len == 1 || model.material_of(face).uv_kind == UvKind::Texels {
        return [Vec2::ZERO, Vec2::ONE];
    }
    let uvs = model.corners_of(face).iter().map(|corner| model.uv(corner).unwrap_or_default());
    uvs.fold([Vec2::MAX, Vec2::MIN], |[min, max], uv| [min.min(uv), max.max(uv)])
}

/// The first texel of a range of UVs, and the one past its last. All, if it crosses a tile's border.
fn span(min: f32, max: f32, texels: usize) -> [usize; 2] {
    let (side, tile) = (texels as f32, min.midpoint(max).floor());
    let [start, end] = [(min - tile) * side + SLACK, (max - tile) * side - SLACK];
    if start < 0.0 || end > side {
        return [0, texels];
    }
    let first = (start as usize).min(texels - 1);
    [first, (end.ceil() as usize).max(first + 1)]
}

//! Checks that a TMD samples the texels that its source meant.
//!
//! It reads the source, the TIMs and the TMD itself, and shares only a vector library with the plugins.

mod console;
mod source;

use std::{fs, path::Path};

use psxmill_sdk::glam::{DVec2, DVec3};

use self::console::{Triangle, Vram};
pub use self::source::{Face, Source};

/// How far rounding can move a position, with a little to spare.
const ROUNDING: f64 = 0.9;

/// Loads every TIM in `tims` into VRAM, and samples each textured triangle of the TMD at its
/// corners and its centre. Gives the number of triangles, or what is wrong with one.
pub fn check(
    source: &Source,
    units: f64,
    tmd: &Path,
    tims: &[impl AsRef<Path>],
) -> Result<usize, String> {
    let vram = Vram::load(tims);
    let mut triangles = console::textured_triangles(&fs::read(tmd).unwrap());
    // One with no area draws nothing, and its positions cannot tell its corners apart.
    triangles.retain(|triangle| area(&triangle.positions) > 0.0);
    let to_console = DVec3::new(units, -units, -units);
    let scaled = |face: &Face| Face {
        corners: face.corners.iter().map(|&(at, uv)| (at * to_console, uv)).collect(),
        ..face.clone()
    };
    let faces: Vec<Face> = source.faces.iter().map(scaled).collect();

    // Faces mostly keep their order, so each search starts where the last one ended.
    let mut last = 0;
    for (i, triangle) in triangles.iter().enumerate() {
        let mut nearby = (last..faces.len()).chain((0..last).rev());
        last = nearby
            .find(|&face| samples(triangle, &faces[face], &vram))
            .ok_or_else(|| format!("triangle {i} matches no face of the source: {triangle:?}"))?;
    }

    let drawn: f64 = triangles.iter().map(|triangle| area(&triangle.positions)).sum();
    let outline = |face: &Face| face.corners.iter().map(|corner| corner.0).collect::<Vec<_>>();
    let meant: f64 = faces.iter().map(|face| area(&outline(face))).sum();
    if (drawn / meant - 1.0).abs() < 0.005 {
        Ok(triangles.len())
    } else {
        Err(format!("the textured area is {drawn}, and in the source {meant}"))
    }
}

/// Whether `triangle` lies on `face`, and fetches that face's texture within a texel of its UVs.
fn samples(triangle: &Triangle, face: &Face, vram: &Vram) -> bool {
    // One cut from a merged quad may reach over to the face's neighbour.
    if uv_on(face, triangle.positions.iter().sum::<DVec3>() / 3.0).is_none()
        && triangle.positions.iter().any(|&at| uv_on(face, at).is_none())
    {
        return false;
    }
    let first = [0, 1, 2].map(|i| face.corners[i]);
    let [a, b, c] =
        triangle.positions.map(|at| uv_on(face, at).unwrap_or_else(|| project(first, at).0.1));
    let Some(texture) = vram.texture(&face.texture) else { return false };
    let to_page = |size: DVec2| (size * (256.0 / size.max_element()).min(1.0)).round();
    let size = face.size.map_or(texture.size(), to_page);
    let with_centre = |[a, b, c]: [DVec2; 3]| [a, b, c, (a + b + c) / 3.0];
    let meant =
        [a, b, c].map(|uv| if face.clamps { uv.clamp(DVec2::ZERO, DVec2::ONE) } else { uv });
    let meant = with_centre(meant).map(|uv| uv * size);
    let fetched = with_centre(triangle.uvs).map(|uv| vram.fetch(triangle, uv.floor(), texture));
    let Some(centre) = fetched[3] else { return false };
    if is_placeholder(face) {
        return fetched.iter().all(Option::is_some);
    }
    // One tile for the whole triangle, or it would be smeared across the texture.
    let tile = ((meant[3] - centre) / size).round() * size;
    meant.into_iter().zip(fetched).all(|(meant, fetched)| {
        let within = |texel: DVec2| (texel + 0.5 + tile - meant).abs().max_element() <= 1.5;
        fetched.is_some_and(within)
    })
}

/// The UV of the point of `face` that rounds to `at`.
fn uv_on(face: &Face, at: DVec3) -> Option<DVec2> {
    let corners = &face.corners;
    let distance = |point: &(DVec3, DVec2)| point.0.distance(at);
    let nearest = |points: &mut dyn Iterator<Item = (DVec3, DVec2)>| {
        let near = points.filter(|point| distance(point) < ROUNDING);
        near.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|point| point.1)
    };
    let mut fan = corners[1..].windows(2).flat_map(|edge| {
        let [a, b, c] = [corners[0], edge[0], edge[1]];
        let on_edges = [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let along = to.0 - from.0;
            let t = ((at - from.0).dot(along) / along.length_squared()).clamp(0.0, 1.0);
            (from.0.lerp(to.0, t), from.1.lerp(to.1, t))
        });
        let (point, is_inside) = project([a, b, c], at);
        on_edges.into_iter().chain(is_inside.then_some(point))
    });
    nearest(&mut corners.iter().copied()).or_else(|| nearest(&mut fan))
}

/// The nearest point in a triangle's plane with its UV, and whether it is in the triangle.
fn project([a, b, c]: [(DVec3, DVec2); 3], at: DVec3) -> ((DVec3, DVec2), bool) {
    let normal = (b.0 - a.0).cross(c.0 - a.0);
    let weight = |p: DVec3, q: DVec3| (p - at).cross(q - at).dot(normal) / normal.length_squared();
    let [u, v, w] = [weight(b.0, c.0), weight(c.0, a.0), weight(a.0, b.0)];
    ((a.0 * u + b.0 * v + c.0 * w, a.1 * u + b.1 * v + c.1 * w), u.min(v).min(w) >= 0.0)
}

/// UVs along one line over many tiles, which some editors give to faces that are not painted yet.
fn is_placeholder(face: &Face) -> bool {
    let uvs: Vec<DVec3> = face.corners.iter().map(|corner| corner.1.extend(0.0)).collect();
    area(&uvs) == 0.0 && uvs.iter().any(|uv| uv.distance(uvs[0]) > 16.0)
}

fn area(outline: &[DVec3]) -> f64 {
    let fan =
        outline[1..].windows(2).map(|edge| (edge[0] - outline[0]).cross(edge[1] - outline[0]));
    // A quad may be folded, and a larger face concave.
    if outline.len() > 4 { fan.sum::<DVec3>().length() } else { fan.map(DVec3::length).sum() }
}

//! Whether two sets of polygons are one surface that faces one way. It shares no code with the
//! plugins or the SDK.

use std::{array::from_fn, fs, path::Path};

pub type Point = [f64; 3];

/// Outlines in console space that run counter-clockwise from outside.
#[derive(Default)]
pub struct Surface(pub Vec<Polygon>);

pub struct Polygon {
    points: Vec<Point>,
    normal: Point,
    area: f64,
    perimeter: f64,
    /// How far its corners are from lying in one plane.
    warp: f64,
    bounds: [Point; 2],
}

impl Surface {
    /// The `f` statements of an OBJ file, with each position taken through `to_console`.
    pub fn of_obj(path: &Path, to_console: impl Fn(Point) -> Point) -> Self {
        // Dropping the zero bytes is enough to read ASCII that was saved as UTF-16.
        let bytes = fs::read(path).unwrap().into_iter().filter(|&byte| byte != 0);
        let text = bytes.map(char::from).collect::<String>().replace('\r', "").replace("\\\n", " ");
        let (mut positions, mut polygons) = (Vec::new(), Vec::new());
        for line in text.lines() {
            match &line.split_whitespace().collect::<Vec<_>>()[..] {
                ["v", numbers @ ..] => {
                    positions.push(to_console(from_fn(|i| numbers[i].parse().unwrap())))
                }
                ["f", corners @ ..] => {
                    let point = |corner: &&str| {
                        let number: isize = corner.split('/').next().unwrap().parse().unwrap();
                        positions[if number < 0 {
                            positions.len() as isize + number
                        } else {
                            number - 1
                        } as usize]
                    };
                    polygons.push(Polygon::new(corners.iter().map(point).collect()));
                }
                _ => {}
            }
        }
        Self(polygons)
    }

    /// The triangles that the GPU draws for a meshbin of version 0 or 3.
    pub fn of_meshbin(file: &[u8]) -> Self {
        let word = |at: usize| i32::from_le_bytes(from_fn(|i| file[at + i]));
        let (counts_at, start, vertex_len) =
            if file.starts_with(b"MESHBIN") { (9, 31, 15) } else { (0, 12, 18) };
        let records = &file[start + vertex_len * word(counts_at) as usize..];
        let mut polygons = Vec::new();
        for record in records.chunks(8).take(word(counts_at + 8) as usize) {
            // The GPU's front faces are clockwise, and version 3 has its triangles the other way.
            let triangles =
                match from_fn(|i| i16::from_le_bytes([record[2 * i], record[2 * i + 1]])) {
                    [a, -1, b, c] => vec![[a, b, c]],
                    [a, b, c, d] if c == d => vec![[a, c, b]],
                    [a, b, c, d] => vec![[a, c, b], [b, c, d]],
                };
            let point =
                |vertex: i16| from_fn(|axis| word(start + 12 * vertex as usize + 4 * axis).into());
            polygons
                .extend(triangles.iter().map(|triangle| Polygon::new(triangle.map(point).into())));
        }
        Self(polygons)
    }

    /// The greatest size of a coordinate.
    pub fn reach(&self) -> f64 {
        self.0
            .iter()
            .flat_map(|polygon| polygon.points.as_flattened())
            .fold(0.0, |most, n| n.abs().max(most))
    }

    /// Why `other` is not this surface with its points moved by up to `slack`, if it is not.
    pub fn difference(&self, other: &Self, slack: f64) -> Option<String> {
        let area = |surface: &Self| surface.0.iter().map(|polygon| polygon.area).sum::<f64>();
        let all = self.0.iter().chain(&other.0);
        let leeway: f64 = all.map(|polygon| polygon.perimeter * (slack / 2.0 + polygon.warp)).sum();
        if (area(self) - area(other)).abs() > leeway {
            return Some(format!("the area is {}, not {}", area(other), area(self)));
        }
        let lost =
            self.stray_point(other, slack).map(|point| format!("{point:?} is lost or flipped"));
        lost.or_else(|| other.stray_point(self, slack).map(|point| format!("{point:?} is new")))
    }

    /// A point of this surface where `other` has nothing that faces the same way.
    fn stray_point(&self, other: &Self, slack: f64) -> Option<Point> {
        // Rounding can turn a sliver over.
        let is_sliver = |polygon: &Polygon| polygon.area <= polygon.perimeter * slack;
        self.0.iter().filter(|polygon| polygon.area > 1e-3).find_map(|polygon| {
            polygon.samples().find(|&point| {
                !other.0.iter().any(|near| {
                    near.is_within(point, slack + polygon.warp)
                        && (dot(polygon.normal, near.normal) > 0.0
                            || is_sliver(polygon)
                            || is_sliver(near))
                })
            })
        })
    }
}

impl Polygon {
    fn new(points: Vec<Point>) -> Self {
        let from_first = |point: Point| sub(point, points[0]);
        let doubled = edges(&points).map(|(a, b)| cross(from_first(a), from_first(b)));
        let doubled = doubled.fold([0.0; 3], |sum, part| from_fn(|i| sum[i] + part[i]));
        let normal = doubled.map(|n| n / length(doubled).max(1e-30));
        let warp =
            points.iter().map(|&point| dot(from_first(point), normal).abs()).fold(0.0, f64::max);
        let perimeter = edges(&points).map(|(a, b)| length(sub(a, b))).sum();
        let bounds = [f64::min, f64::max]
            .map(|end| from_fn(|i| points.iter().map(|p| p[i]).reduce(end).unwrap()));
        Self { normal, area: length(doubled) / 2.0, perimeter, warp, bounds, points }
    }

    /// A point inside each convex corner, and the middle.
    fn samples(&self) -> impl Iterator<Item = Point> {
        let (points, len) = (&self.points, self.points.len());
        let corners = (0..len).map(move |i| {
            from_fn(|axis| {
                0.6 * points[i][axis]
                    + 0.2 * (points[(i + 1) % len][axis] + points[(i + len - 1) % len][axis])
            })
        });
        let middle =
            from_fn(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / len as f64);
        corners.chain([middle]).filter(|&point| self.surrounds(point))
    }

    fn is_within(&self, point: Point, slack: f64) -> bool {
        let ([min, max], slack) = (self.bounds, slack + self.warp);
        let is_near_edge = |(a, b): (Point, Point)| {
            let (edge, to_point) = (sub(b, a), sub(point, a));
            let along = (dot(to_point, edge) / dot(edge, edge).max(1e-30)).clamp(0.0, 1.0);
            length(sub(to_point, edge.map(|n| n * along))) <= slack
        };
        (0..3).all(|i| point[i] >= min[i] - slack && point[i] <= max[i] + slack)
            && dot(sub(point, self.points[0]), self.normal).abs() <= slack
            && (self.surrounds(point) || edges(&self.points).any(is_near_edge))
    }

    /// Whether the outline winds round `point`, seen along the normal.
    fn surrounds(&self, point: Point) -> bool {
        let angles = edges(&self.points).map(|(a, b)| {
            let (a, b) = (sub(a, point), sub(b, point));
            let flat_dot = dot(a, b) - dot(a, self.normal) * dot(b, self.normal);
            dot(cross(a, b), self.normal).atan2(flat_dot)
        });
        angles.sum::<f64>() > std::f64::consts::PI
    }
}

fn edges(points: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    (0..points.len()).map(|i| (points[i], points[(i + 1) % points.len()]))
}

fn sub(a: Point, b: Point) -> Point {
    from_fn(|i| a[i] - b[i])
}

fn dot(a: Point, b: Point) -> f64 {
    (0..3).map(|i| a[i] * b[i]).sum()
}

fn cross(a: Point, b: Point) -> Point {
    from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

fn length(a: Point) -> f64 {
    dot(a, a).sqrt()
}

#[test]
fn the_check_sees_a_lost_flipped_moved_or_doubled_face() {
    let square =
        |x: f64| vec![[x, 0.0, 0.0], [x + 99.0, 0.0, 0.0], [x + 99.0, 99.0, 0.0], [x, 99.0, 0.0]];
    let beside = |others: Vec<Vec<Point>>| {
        Surface([vec![square(0.0)], others].concat().into_iter().map(Polygon::new).collect())
    };
    let differs = |others| beside(vec![square(200.0)]).difference(&beside(others), 1.0).is_some();
    let flipped = square(200.0).into_iter().rev().collect();
    assert!(!differs(vec![square(200.5)]));
    assert_eq!(
        [vec![], vec![flipped], vec![square(240.0)], vec![square(200.0); 2]].map(differs),
        [true; 4]
    );
}

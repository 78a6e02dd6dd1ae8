use psxmill_sdk::{
    Bone, Corner, Lighting, Material, Model, NONE, Object, Owner, Quat, Skeleton, Vec2, Vec3,
    assert_snapshot,
    mesh::push,
    testing::{Bench, cube},
};

use crate::{QuadMerge, fewest};

fn run(bench: Bench, model: Model) -> Model {
    bench.step("model.obj", model).unwrap().model().unwrap()
}

fn merged(model: Model) -> Model {
    run(Bench::of::<QuadMerge>(), model)
}

fn quads(model: &Model) -> usize {
    model.faces.iter().filter(|face| face.len == 4).count()
}

fn mesh(positions: &[[f32; 3]], faces: &[&[u32]]) -> Model {
    let mut model = Model::with_object("mesh");
    model.positions = positions.iter().copied().map(Vec3::from).collect();
    for face in faces {
        model.push_face(0, 0, &face.iter().copied().map(Corner::at).collect::<Vec<_>>());
    }
    model
}

/// The quad 0, 1, 2, 3 as two triangles that share nothing. Corners 0 and 3 meet, as do 2 and 4.
fn split_quad(last: [f32; 3]) -> Model {
    let [a, b, c] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0]];
    mesh(&[a, b, c, a, c, last], &[&[0, 1, 2], &[3, 4, 5]])
}

fn split_square() -> Model {
    split_quad([0.0, 1.0, 0.0])
}

/// A grid of quads, each cut along either diagonal, in shuffled order.
fn grid(side: u32, seed: u64, place: impl Fn(f32, f32) -> [f32; 3]) -> Model {
    let mut random = fastrand::Rng::with_seed(seed);
    let row = side + 1;
    let positions: Vec<_> =
        (0..row * row).map(|i| place((i % row) as f32, (i / row) as f32)).collect();
    let mut triangles = Vec::new();
    for i in (0..side * row).filter(|i| i % row < side) {
        let mut quad = [i, i + 1, i + row + 1, i + row];
        quad.rotate_left(random.usize(..4));
        triangles.extend([[quad[0], quad[1], quad[2]], [quad[0], quad[2], quad[3]]]);
    }
    random.shuffle(&mut triangles);
    mesh(&positions, &triangles.iter().map(|triangle| &triangle[..]).collect::<Vec<_>>())
}

#[test]
fn a_triangulated_cube_is_a_cube_again() {
    let mut triangles = cube();
    triangles.triangulate();
    let outcome = Bench::of::<QuadMerge>().step("cube.obj", triangles).unwrap();
    assert_snapshot!("cube", outcome);
}

#[test]
fn the_shared_edge_is_the_fold_and_no_triangle_changes() {
    let outlines = |model: &Model| {
        let mut all: Vec<Vec<u32>> = (model.faces.iter())
            .map(|face| model.corners_of(face).iter().map(|corner| corner.position).collect())
            .collect();
        for outline in &mut all {
            let least = (0..3).min_by_key(|&i| outline[i]).unwrap();
            outline.rotate_left(least);
        }
        all.sort();
        all
    };
    for goal in ["restore", "fewest"] {
        let before = grid(12, 1, |x, y| [x, y, (x * 0.9).sin() * (y * 1.3).cos() * 0.6]);
        let mut after = run(Bench::of::<QuadMerge>().option("goal", goal), before.clone());
        assert!(quads(&after) > 80);
        after.triangulate();
        assert_eq!(outlines(&after), outlines(&before));
    }
}

#[test]
fn rows_of_quads_are_followed_where_shape_alone_misleads() {
    // Past the middle the shear is so strong that the wrong pairs are the squarer ones.
    let sheared = grid(16, 2, |x, y| [x + y * y * 0.025, y, 0.0]);
    let model = merged(sheared);
    assert_eq!(quads(&model), 256);
    for face in &model.faces {
        let mut corners: Vec<u32> = model.corners_of(face).iter().map(|c| c.position).collect();
        corners.sort();
        assert_eq!(corners, [0, 1, 17, 18].map(|offset| corners[0] + offset));
    }
}

#[test]
fn only_flat_convex_pairs_merge() {
    let merges = |last| quads(&merged(split_quad(last))) == 1;
    assert!(merges([0.0, 1.0, 0.0]));
    assert!(merges([0.0, 1.0, 0.25]), "a dot product of 0.943");
    assert!(!merges([0.0, 1.0, 0.26]), "a dot product of 0.939");
    assert!(!merges([1.0, 2.0, 0.0]), "a straight corner");
    assert!(!merges([2.0, 3.0, 0.0]), "concave");
    assert!(!merges([2.0, 2.0, 0.0]), "no area");
    let with = |min_dot: f64, last| {
        quads(&run(Bench::of::<QuadMerge>().option("min_dot", min_dot), split_quad(last)))
    };
    assert_eq!([with(0.9, [0.0, 1.0, 0.26]), with(1.0, [0.0, 1.0, 0.0])], [1, 1]);
    assert!(Bench::of::<QuadMerge>().option("min_dot", 94).step("a.obj", cube()).is_err());
}

#[test]
fn an_edge_is_of_two_triangles_that_face_the_same_way() {
    let [a, b, c, d, up] = [[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.], [0., 0., 1.]];
    let count = |faces: &[&[u32]]| quads(&merged(mesh(&[a, b, c, d, up, a, b, c, d], faces)));
    assert_eq!(count(&[&[0, 1, 2], &[0, 3, 2]]), 0);
    assert_eq!(count(&[&[0, 1, 2], &[0, 2, 3], &[0, 2, 4]]), 0);
    assert_eq!(count(&[&[0, 1, 2], &[0, 2, 1], &[0, 0, 1], &[0, 1, 0]]), 0);
    assert_eq!(count(&[&[0, 1, 2], &[0, 2, 3], &[5, 7, 6], &[5, 8, 7]]), 2, "back to back");
}

#[test]
fn no_seam_is_crossed() {
    let with = |change: fn(&mut Model)| {
        let mut model = split_square();
        model.uvs = model.positions.iter().map(|position| position.truncate()).collect();
        model.colors = model.positions.clone();
        model.normals = vec![Vec3::Z; 6];
        for (corner, i) in model.corners.iter_mut().zip(0..) {
            *corner = Corner { position: i, normal: i, uv: i, color: i };
        }
        change(&mut model);
        quads(&merged(model))
    };
    assert_eq!(with(|_| {}), 1);
    let seams: [fn(&mut Model); 9] = [
        |model| model.uvs[4] += Vec2::splat(0.001),
        |model| model.corners[3].uv = NONE,
        |model| model.colors[0].x = 0.01,
        |model| model.normals[2] = Vec3::new(0.4, 0.0, 1.0),
        |model| model.faces[1].object = push(&mut model.objects, Object::named("other")),
        |model| {
            let unlit = Material { lighting: Lighting::Unlit, ..Material::default() };
            model.faces[1].material = push(&mut model.materials, unlit);
        },
        |model| model.extras.set("test.group", Owner::Face, &[1_u8, 2]),
        |model| model.extras.set("test.weight", Owner::Position, &[0_u8, 0, 0, 1, 0, 0]),
        |model| {
            let (position, rotation) = (Vec3::ZERO, Quat::IDENTITY);
            let bones = vec![Bone { name: "".into(), parent: None, position, rotation }; 2];
            model.skeleton = Some(Skeleton { bones, bone_of_position: vec![0, 0, 0, 1, 1, 1] });
        },
    ];
    assert_eq!(seams.map(with), [0; 9]);
}

#[test]
fn flat_shaded_halves_give_a_quad_with_one_normal() {
    let mut model = split_quad([0.0, 1.0, 0.2]);
    model.normals = model.faces.iter().map(|face| model.face_normal(face)).collect();
    model.corners.iter_mut().zip(0..).for_each(|(corner, i)| corner.normal = i / 3);
    let mean = (model.normals[0] + model.normals[1]).normalize();
    let model = merged(model);
    assert_eq!((quads(&model), model.normals.len()), (1, 1));
    assert!(model.corners.iter().all(|c| model.normal(c).unwrap().abs_diff_eq(mean, 1e-6)));
}

#[test]
fn other_faces_and_extras_stay() {
    let mut model = split_square();
    model.push_face(0, 0, &[0, 1].map(Corner::at));
    model.push_face(0, 0, &[1, 2, 5, 0].map(Corner::at));
    model.extras.set("test.group", Owner::Face, &[7_u8, 7, 8, 9]);
    let kept = run(Bench::of::<QuadMerge>().option("keep_authored", true), model.clone());
    assert_eq!(kept, model);
    let after = merged(model.clone());
    assert_eq!(after.corners[4..], model.corners[6..]);
    assert_eq!(after.extras.get::<u8>("test.group", Owner::Face), Some(vec![7, 8, 9]));
}

/// The size of the greatest matching among the nodes in `free`, by trying them all.
fn most_pairs(partners: &[[u32; 3]], free: u32) -> usize {
    let Some(first) = partners.get(free.trailing_zeros() as usize) else { return 0 };
    let rest = free & (free - 1);
    let choices = first.iter().filter(|&&other| other != NONE && rest >> other & 1 == 1);
    let paired = choices.map(|other| 1 + most_pairs(partners, rest ^ 1 << other));
    paired.fold(most_pairs(partners, rest), usize::max)
}

#[test]
fn fewest_finds_the_greatest_matching_of_any_graph() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let nodes = random.u32(2..=20);
        let mut ends: Vec<u32> = (0..nodes * 3).collect();
        random.shuffle(&mut ends);
        let mut partners = vec![[NONE; 3]; nodes as usize];
        let mut mates = vec![NONE; nodes as usize];
        for &[a, b] in ends[random.usize(..nodes as usize)..].as_chunks().0 {
            let [first, second] = [a, b].map(|end| end as usize / 3);
            if first != second {
                partners[first][a as usize % 3] = b / 3;
                partners[second][b as usize % 3] = a / 3;
                if mates[first] == NONE && mates[second] == NONE && random.u8(..4) > 0 {
                    (mates[first], mates[second]) = (b / 3, a / 3);
                }
            }
        }
        fewest::maximise(&partners, &mut mates, || Ok(())).unwrap();
        let matched: Vec<_> = (0..).zip(&mates).filter(|(_, mate)| **mate != NONE).collect();
        for &(node, &mate) in &matched {
            assert!(mates[mate as usize] == node && partners[mate as usize].contains(&node));
        }
        assert_eq!(matched.len() / 2, most_pairs(&partners, (1 << nodes) - 1), "{partners:?}");
    }
}

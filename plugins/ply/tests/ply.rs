use psxmill_ply::Ply;
use psxmill_sdk::{
    Corner, Model, NONE, Plugin, Vec3, assert_snapshot,
    testing::{Bench, cube},
};

/// A triangle with junk in its pads, a quad, a line and a sprite.
const EVERY_KIND: &str = "# made for a test
@PLY940102
5 3 4
# Vertices
0 0 0
 1.000000E+001  -0.0 0
0 20 0
10 20 -5e-1
0 0 0
0 0 -1
2 0 0
0 0 0
0 0 1 2 77 0 1 2 77
1 0 1 2 3 0 0 1 2
2 0 3 0 0 0 0 0 0
3 1 32 24 0 0 0 0 0
";

fn bench() -> Bench {
    Bench::of::<Ply>()
}

fn read(file: impl AsRef<[u8]>) -> Model {
    bench().read("m.ply", file).unwrap().model().unwrap()
}

#[test]
fn every_kind_of_face_both_ways() {
    let model = read(EVERY_KIND);
    let written = bench().option("weld", false).write("m.ply", model.clone()).unwrap();
    assert_snapshot!("every-kind", format!("{model:#}{written}"));
    assert_eq!(read(written.main()), model);
}

#[test]
fn text_is_read_however_it_was_saved() {
    let utf16 = format!("\u{feff}{EVERY_KIND}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        EVERY_KIND.replace('\n', "\r\n") + "\x1ajunk",
        EVERY_KIND.replace('\n', "\r"),
        EVERY_KIND.replace('\n', "  # note\n\n// more\n").replace(' ', "\t "),
        format!("\u{feff}{}", EVERY_KIND.trim_end().to_lowercase()),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(Ply::recognise(&file), Some(true));
        assert_eq!(read(file), read(EVERY_KIND));
    }
}

#[test]
fn the_pools_are_welded_apart() {
    let (cube, mut loose) = (cube(), Model::with_object("loose"));
    for face in &cube.faces {
        let corners = cube.corners_of(face).iter().map(|corner| {
            let i = loose.positions.len() as u32;
            loose.positions.push(cube.position(corner) + i as f32 * 1e-7);
            loose.normals.push(cube.normal(corner).unwrap() + i as f32 * 1e-6);
            Corner { normal: i, ..Corner::at(i) }
        });
        let corners: Vec<_> = corners.collect();
        loose.push_face(0, 0, &corners);
    }
    let pools = |bench: Bench| {
        let model = read(bench.write("m.ply", loose.clone()).unwrap().main());
        [model.positions.len(), model.normals.len(), model.faces.len()]
    };
    assert_eq!(pools(bench()), [8, 6, 6]);
    assert_eq!(pools(bench().option("weld", false)), [24, 24, 6]);
}

#[test]
fn a_tiny_model_is_not_welded_away() {
    let mut tiny = cube();
    tiny.positions.iter_mut().for_each(|position| *position *= 1e-9);
    assert_eq!(
        read(bench().write("m.ply", tiny.clone()).unwrap().main()).positions,
        tiny.positions
    );
}

#[test]
fn larger_faces_are_split_and_get_normals() {
    let mut model = Model::with_object("heptagon");
    let at = |i: u32| (i as f32 * std::f32::consts::TAU / 7.0).sin_cos();
    model.positions = (0..7).map(at).map(|(y, x)| Vec3::new(x, y, 0.0)).collect();
    model.push_face(0, 0, &[0, 1, 2, 3, 4, 5, 6].map(Corner::at));
    model.materials[0].color = Vec3::X;
    let written = bench().write("m.ply", model).unwrap();
    assert_eq!(written.warnings().len(), 1);
    let back = read(written.main());
    assert_eq!(back.faces.iter().map(|face| face.len).collect::<Vec<_>>(), [4, 4, 3]);
    assert_eq!(back.normals, [Vec3::Z]);
}

#[test]
fn a_file_may_have_no_normals() {
    let model = read("@PLY970401\n3 0 1\n0 0 0\n1 0 0\n0 1 0\n0 0 1 2 0 0 0 0 0");
    assert_eq!(model.corners.iter().map(|c| c.normal).collect::<Vec<_>>(), [NONE; 3]);
}

#[test]
fn bad_files_are_refused_with_the_line() {
    let changes = [
        ("@PLY", "@MAT"),
        ("5 3 4", "5 3"),
        ("5 3 4", "5 3 4000000000"),
        ("5 3 4", "6 3 4"),
        ("5 3 4", "5 3 5"),
        ("5 3 4", "5 3 3"),
        ("0 20 0", "0 20,5 0"),
        ("0 20 0", "0 nan 0"),
        ("2 0 3 0", "4 0 3 0"),
        ("2 0 3 0", "2 0 5 0"),
        ("77 0 1 2", "77 0 1 3"),
        (EVERY_KIND, "ply\nformat ascii 1.0\n"),
        (EVERY_KIND, ""),
    ];
    let error =
        |(from, to)| bench().read("m.ply", EVERY_KIND.replace(from, to)).unwrap_err().to_string();
    assert_snapshot!("refusals", changes.map(error).join("\n"));
}

#[test]
fn no_cut_or_changed_file_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let file = EVERY_KIND.as_bytes();
    let changed = (0..3000).map(|_| {
        let mut changed = file.to_vec();
        changed[random.usize(..file.len())] = *random.choice(b"019-.e \n#\xc3\0").unwrap();
        changed
    });
    for file in (0..file.len()).map(|len| file[..len].to_vec()).chain(changed) {
        let written =
            bench().read("m.ply", file).and_then(|read| bench().write("m.ply", read.model()?));
        assert!(written.err().is_none_or(|error| !error.to_string().contains("panic")));
    }
}

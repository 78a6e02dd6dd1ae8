use psxmill_rsd::Rsd;
use psxmill_sdk::{
    Colors, Corner, Image, Model, Place, Result, Texture, Vec2, Vec3, assert_snapshot,
    console::{Sampler, Word, from_zigzag},
    testing::{Bench, Outcome, cube, dump},
};

const RSD: &str = "# a comment first
@RSD940102
PLY=m.ply
MAT=M.MAT
GRP=m.grp
NTEX=2
TEX[0]=a.tim
TEX[1]=b.tim
";

/// Every type, flag and form of selector, as Sony's manual gives them.
const MAT: &str = "@MAT940801
11
0-99 0 F C 255 128 0
1 2 G G 255 0 0 0 255 0 0 0 255 51 51 51
2 8 F T 0 1 2 3 4 5 6 7 8 128 128 128
3 5 F D 1 1 2 3 4 5 6 7 8 128 64 255
4 d G H 1 1 2 3 4 5 6 7 8 128 0 0 0 128 0 0 0 128 255 255 255
5 14 F W 0 24 24 8 0 1 2 3 4 5 6 7 8
6 1D F S 0 24 24 8 0 1 2 3 4 5 6 7 8 64 64 64
7 1 F N 0 16 16 0 0 1 2 3 4 5 6 7 8 128 0 0 0 128 0 0 0 128 255 255 255
8,10 1 G G 255 0 0 0 255 0 0 0 255
9 0 G D 1 1 2 3 4 5 6 0 0 64 64 64
11-11 1 F T 0 16 32
";

const GRP: &str = "@GRP940102
2
front side 2 1
0-2
4, 6,8
odd\t1\t3
1,3,2
";

/// Eight quads, two triangles, a line and a sprite.
fn geometry() -> Model {
    let mut model = Model::with_object("m");
    model.positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::new(1.0, 1.0, 0.0)];
    model.normals = vec![Vec3::NEG_Z, Vec3::X, Vec3::Y, Vec3::Z];
    model.materials.push(psxmill_sdk::Material { sprite_size: [32, 24], ..Default::default() });
    let corners = [0, 1, 2, 3].map(|i| Corner { normal: i, ..Corner::at(i) });
    for len in [4, 4, 4, 4, 4, 4, 4, 4, 3, 3, 2, 1] {
        model.push_face(0, u32::from(len == 1), &from_zigzag(&corners[..len]).collect::<Vec<_>>());
    }
    model
}

fn tim(size: [u32; 2]) -> Image {
    let mut image =
        Image::direct(size, Colors::Words(vec![Word::BLACK; (size[0] * size[1]) as usize]));
    image.layout.place = Some(Place { pixels: [640, 0], clut: [0, 0] });
    image
}

fn bench() -> Bench {
    Bench::of::<Rsd>()
        .sidecar("rsd/m.ply", geometry())
        .sidecar("rsd/A.TIM", tim([8, 8]))
        .sidecar("TIM/b.tim", tim([4, 4]))
}

fn read(rsd: &str, mat: &str, grp: &str) -> Result<Outcome> {
    bench().file("rsd/m.mat", mat).file("rsd/m.grp", grp).read("rsd/m.rsd", rsd)
}

fn model() -> Model {
    read(RSD, MAT, GRP).unwrap().model().unwrap()
}

fn text<'a>(outcome: &'a Outcome, name: &str) -> &'a str {
    str::from_utf8(outcome.file(name).unwrap()).unwrap()
}

fn textured_cube(texture: Texture) -> Model {
    let mut model = cube();
    model.textures.push(texture);
    model.materials[0].texture = Some(0);
    model
}

#[test]
fn every_type_flag_and_selector_is_read() {
    assert_snapshot!("read", read(RSD, MAT, GRP).unwrap());
}

#[test]
fn the_whole_set_is_written() {
    let outcome = bench().write("out/M.RSD", model()).unwrap();
    let names: Vec<_> = outcome.files.iter().map(|(name, _)| &name[..]).collect();
    assert_eq!(names, ["M.RSD", "A.tim", "b.tim", "M.MAT", "M.GRP", "M.PLY"]);
    let texts = ["M.RSD", "M.MAT", "M.GRP"].map(|name| dump(name, outcome.file(name).unwrap()));
    assert_snapshot!("written", texts.concat());
    let again = read(RSD, text(&outcome, "M.MAT"), text(&outcome, "M.GRP")).unwrap();
    let again = bench().write("out/M.RSD", again.model().unwrap()).unwrap();
    assert_eq!(again.files, outcome.files);
}

#[test]
fn text_is_read_however_it_was_saved() {
    let habits: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n") + "\x1a",
        |text| format!("\u{feff}{}", text.trim_end().to_lowercase()),
        |text| text.replace('\n', " # note\n\n  ").replace('=', " = "),
        |text| text.replace("=m.ply", "=\"C:\\WORK\\M.PLY\"").replace(" 255 ", "\t255.0\t"),
    ];
    for saved in habits {
        assert_eq!(read(&saved(RSD), &saved(MAT), &saved(GRP)).unwrap().model().unwrap(), model());
    }
}

#[test]
fn faults_of_groups_and_gaps_in_materials_only_warn() {
    let sparse = "@MAT940801\n1\n0-9 0 F C 1 2 3";
    let outcomes = [
        read(&RSD.replace("m.grp", "lost.grp"), sparse, GRP),
        read(RSD, &sparse.replace("0-9", "0-11"), &GRP.replace("0-2", "2-0")),
    ];
    assert_snapshot!(
        "warnings",
        outcomes.map(|outcome| outcome.unwrap().warnings().join("\n")).join("\n")
    );
}

#[test]
fn bad_sets_are_refused_with_file_and_line() {
    let changes = [
        ("@RSD", "@PLY"),
        ("PLY=m.ply", ""),
        ("PLY=m.ply", "PLY m.ply"),
        ("m.ply", "lost.ply"),
        ("m.ply", "m.rsd"),
        ("M.MAT", "lost.mat"),
        ("TEX[1]", "TEX[0]"),
        ("TEX[1]", "TEX[one]"),
        ("TEX[1]", "TEX[2]"),
        ("\n11\n", "\n12\n"),
        ("\n11\n", "\n10\n"),
        ("\n11\n", "\n11000000000\n"),
        ("0-99", "all"),
        ("0 F C", "24 F C"),
        ("0 F C", "0 C"),
        ("0 F C", "0 F X"),
        ("255 128 0\n", "256 128 0\n"),
        (" 51 51 51", ""),
    ];
    let errors = changes.map(|(from, to)| {
        let (rsd, mat) = (RSD.replace(from, to), MAT.replace(from, to));
        let bench = bench().file("rsd/m.mat", mat).file("rsd/m.rsd", &rsd);
        bench.read("rsd/m.rsd", rsd).unwrap_err().to_string()
    });
    assert_snapshot!("refusals", errors.join("\n"));
}

#[test]
fn a_tmd_gets_its_textures_from_the_descriptor() {
    let mut tmd = textured_cube(Texture::unknown(Sampler::from_words(0x109, 0)));
    tmd.uvs.iter_mut().for_each(|uv| *uv = *uv * 3.0 + Vec2::new(64.0, 0.0));
    let bench = bench().sidecar("rsd/m.tmd", tmd);
    let model =
        bench.read("rsd/m.rsd", "@RSD940102\nPLY=M.TMD\nTEX[0]=b.tim").unwrap().model().unwrap();
    assert_eq!(model.textures[0].source, Texture::file("TIM/b.tim").source);
    assert_eq!(model.uvs, cube().uvs.iter().map(|uv| *uv * 3.0).collect::<Vec<_>>());

    let written = bench.option("model", "tmd").write("out/m.rsd", model).unwrap();
    assert_eq!(text(&written, "m.rsd"), "@RSD940102\nPLY=m.tmd\nNTEX=1\nTEX[0]=b.tim\n");
    assert_eq!(written.files.len(), 3);
}

#[test]
fn tiles_are_cut_and_objects_become_groups() {
    let mut model = textured_cube(Texture::file("rsd/A.TIM"));
    model.faces.truncate(2);
    model.uvs.iter_mut().for_each(|uv| uv.x *= 2.0);
    model.objects.push(psxmill_sdk::Object::named("# lid\n1"));
    model.faces[1].object = 1;
    let outcome = bench().write("out/m.rsd", model.clone()).unwrap();
    assert_snapshot!("tiled", [text(&outcome, "m.mat"), text(&outcome, "m.grp")].concat());
    assert!(bench().option("max_tiles", 1).write("out/m.rsd", model).is_err());
}

#[test]
fn a_texture_that_is_too_large_or_unplaced_names_the_textures_key() {
    let model = textured_cube(Texture::file("wood.png"));
    let with = |size| {
        let mut image = tim(size);
        image.layout.place = None;
        bench().sidecar("wood.png", image).write("m.rsd", model.clone())
    };
    assert!(with([257, 1]).unwrap_err().to_string().contains("`textures`"));
    assert!(with([256, 1]).unwrap().warnings()[0].contains("`textures`"));
}

#[test]
fn no_cut_or_changed_file_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut try_with = |which: usize, cut: Option<usize>| {
        let mut texts = [RSD, MAT, GRP].map(String::from);
        let at = cut.unwrap_or_else(|| random.usize(..texts[which].len()));
        let put = random.choice(["0", "9999999", "-", ",", " ", "\n", "#", "é", "=", "G"]).unwrap();
        match cut {
            Some(_) => texts[which].truncate(at),
            None => texts[which].replace_range(at..=at, put),
        }
        let [rsd, mat, grp] = &texts;
        let written = read(rsd, mat, grp).and_then(|read| bench().write("m.rsd", read.model()?));
        assert!(written.err().is_none_or(|error| !error.to_string().contains("panic")));
    };
    for (which, text) in [RSD, MAT, GRP].into_iter().enumerate() {
        (0..text.len()).for_each(|len| try_with(which, Some(len)));
        (0..400).for_each(|_| try_with(which, None));
    }
}

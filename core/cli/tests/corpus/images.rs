//! Real TIMs and pictures through `tim`, `image` and `palette`, judged by readers of this file's own.

use std::{collections::BTreeMap, fs, io::Cursor};

use crate::{corpus, corpus_files, support::Sandbox};

/// One image of a TIM file.
#[derive(Clone, Debug, PartialEq)]
struct Tim {
    mode: u16,
    clut: Option<Block>,
    pixels: Block,
}

#[derive(Clone, Debug, PartialEq)]
struct Block {
    rect: [u16; 4],
    halfwords: Vec<u16>,
}

/// The images in a file, and whether its flags and lengths are exact and nothing follows them.
fn parse(file: &[u8]) -> (Vec<Tim>, bool) {
    let all: Vec<u16> = file.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
    let (mut rest, mut images, mut exact) = (&all[..], Vec::new(), true);
    while let [0x10, 0, flags, reserved, after @ ..] = rest {
        (rest, exact) = (after, exact && *flags < 16 && *reserved == 0);
        let mut block = || {
            let ([low, high, x, y, w, h], after) =
                rest.split_first_chunk().map(|(a, b)| (*a, b)).unwrap();
            let halfwords;
            (halfwords, rest) = after.split_at(usize::from(w) * usize::from(h));
            exact &= usize::from(low) | usize::from(high) << 16 == 12 + 2 * halfwords.len();
            Block { rect: [x, y, w, h], halfwords: halfwords.into() }
        };
        images.push(Tim {
            mode: flags & 7,
            clut: (flags & 8 != 0).then(&mut block),
            pixels: block(),
        });
    }
    (images, exact && rest.is_empty())
}

impl Tim {
    fn first_in(file: &[u8]) -> Self {
        parse(file).0.swap_remove(0)
    }

    /// Each pixel's index, or its word at 16 bits.
    fn values(&self) -> Vec<u16> {
        let bits = 4 << self.mode;
        let split =
            |&word: &u16| (0..16).step_by(bits).map(move |at| word >> at & u16::MAX >> (16 - bits));
        self.pixels.halfwords.iter().flat_map(split).collect()
    }

    fn words(&self) -> Vec<u16> {
        let look_up = |index| self.clut.as_ref().unwrap().halfwords[usize::from(index)];
        self.values().into_iter().map(|v| if self.mode < 2 { look_up(v) } else { v }).collect()
    }
}

fn shown(word: u16) -> [u8; 4] {
    let [r, g, b] = [0, 5, 10].map(|at| (word >> at & 31) as u8).map(|c| c << 3 | c >> 2);
    [r, g, b, if word == 0 { 0 } else { 255 }]
}

/// A PNG as a paint program holds it: plain RGBA.
struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

impl Picture {
    fn open(file: &[u8]) -> Self {
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(png::Transformations::ALPHA);
        let mut reader = decoder.read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        assert_eq!(frame.color_type, png::ColorType::Rgba);
        Self { size: [frame.width, frame.height], pixels: bytes.as_chunks().0.into() }
    }

    fn save(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().unwrap().write_image_data(self.pixels.as_flattened()).unwrap();
        file
    }
}

/// A project with every real TIM in `orig/` and unpacked into `edit/`, and their images by stem.
/// No TIM in the corpus is too broken to read.
fn unpacked() -> (Sandbox, BTreeMap<String, Vec<Tim>>) {
    let (sandbox, mut originals) = (Sandbox::new(), BTreeMap::new());
    for (i, path) in corpus_files("real", "tim").iter().enumerate() {
        let stem = format!("{}-{i}", path.file_stem().unwrap().to_string_lossy());
        let file = fs::read(path).unwrap();
        sandbox.write(format!("orig/{stem}.tim"), &file);
        originals.insert(stem, parse(&file).0);
    }
    sandbox.ok(&["convert", "orig/*.tim", "edit/{stem}.png"]);
    (sandbox, originals)
}

/// Each image with the stem that it is unpacked under.
fn named<'a>(stem: &'a str, images: &'a [Tim]) -> impl Iterator<Item = (String, &'a Tim)> {
    let name = move |n: usize| if n == 1 { stem.into() } else { format!("{stem}_{n}") };
    (1..).map(name).zip(images)
}

const REPACK: [&str; 5] =
    ["convert", "edit/*.png", "new/{stem}.tim", "--set", "tim.like=orig/{stem}.tim"];

#[test]
fn every_tim_keeps_every_word_palette_and_place_through_png() {
    let (sandbox, originals) = unpacked();
    sandbox.ok(&REPACK[..3]);
    let (mut images, mut with_palettes) = (0, 0);
    for (name, original) in originals.iter().flat_map(|(stem, images)| named(stem, images)) {
        let (written, exact) = parse(&sandbox.read(format!("new/{name}.tim")));
        assert!(exact && written == [original.clone()], "{name}");
        if original.mode < 3 && !original.pixels.halfwords.is_empty() {
            let picture = Picture::open(&sandbox.read(format!("edit/{name}.png")));
            assert!(
                picture.pixels.into_iter().eq(original.words().into_iter().map(shown)),
                "{name}"
            );
        }
        images += 1;
        with_palettes += usize::from(original.clut.as_ref().is_some_and(|clut| clut.rect[3] > 1));
    }
    assert_eq!((originals.len(), images, with_palettes), (165, 172, 2));
}

#[test]
fn like_restores_every_tim_from_plain_rgba() {
    let (sandbox, originals) = unpacked();
    for (name, file) in sandbox.tree("edit") {
        sandbox.write(format!("edit/{name}"), Picture::open(&file).save());
    }
    sandbox.ok(&REPACK);
    let mut identical = 0;
    for (stem, images) in originals {
        let [old, new] = ["orig", "new"].map(|folder| sandbox.read(format!("{folder}/{stem}.tim")));
        assert!(parse(&new) == (images, true), "{stem}");
        assert_eq!(old == new, parse(&old).1, "{stem}");
        identical += usize::from(old == new);
    }
    assert_eq!(identical, 159);
}

#[test]
fn like_keeps_all_that_a_repaint_left_alone() {
    const PAINT: [u8; 4] = [8, 255, 16, 255];
    let (sandbox, originals) = unpacked();
    let is_painted = |i: usize| i % 97 < 5;
    for (name, file) in sandbox.tree("edit") {
        let mut picture = Picture::open(&file);
        let pixels = picture.pixels.iter_mut().enumerate();
        pixels.filter(|(i, _)| is_painted(*i)).for_each(|(_, pixel)| *pixel = PAINT);
        sandbox.write(format!("edit/{name}"), picture.save());
    }
    let said = sandbox.ok(&REPACK).to_string();
    for (stem, images) in &originals {
        let (written, _) = parse(&sandbox.read(format!("new/{stem}.tim")));
        assert_eq!(written.len(), images.len(), "{stem}");
        for ((name, old), new) in named(stem, images).zip(written) {
            let shape = |tim: &Tim| (tim.mode, tim.pixels.rect, tim.clut.as_ref().map(|c| c.rect));
            assert_eq!(shape(old), shape(&new), "{name}");
            if old.mode == 3 {
                continue;
            }
            let [old, new] = [old, &new].map(|tim| tim.values().into_iter().zip(tim.words()));
            let (painted, kept): (Vec<_>, Vec<_>) =
                old.zip(new).enumerate().partition(|(i, _)| is_painted(*i));
            assert!(kept.iter().all(|(_, (old, new))| old == new), "{name}");
            let is_exact = painted.iter().all(|(_, (_, (_, word)))| shown(*word) == PAINT);
            let warned = said.contains(&format!("{name}.png: tim: the repaint adds 1 colour"));
            assert!(is_exact || warned, "{name}");
        }
    }
}

#[test]
fn the_img2tim_pairs_have_the_same_words() {
    let sandbox = Sandbox::new();
    for bits in [4, 8, 16] {
        let pair = corpus(&format!("real/ABelliqueux+nolibgs_hello_worlds/TIM/TIM{bits}"));
        sandbox.copy_in(&pair.with_extension("png"), "in.png");
        let theirs = Tim::first_in(&fs::read(pair.with_extension("tim")).unwrap());
        sandbox.ok(&["convert", "in.png", "plain.tim"]);
        sandbox.ok(&["convert", "in.png", "deep.tim", "--set", &format!("tim.bpp={bits}")]);
        let [plain, deep] =
            ["plain.tim", "deep.tim"].map(|name| Tim::first_in(&sandbox.read(name)));
        assert!(plain.words() == theirs.words() && deep.words() == theirs.words(), "{bits} bits");
        assert_eq!((deep.mode, &deep.pixels.rect[2..]), (theirs.mode, &theirs.pixels.rect[2..]));
    }
}

#[test]
fn every_picture_reads() {
    let sandbox = Sandbox::new();
    let paths = ["png", "jpg", "bmp"].map(|extension| corpus_files("real", extension)).concat();
    for (i, path) in paths.iter().enumerate() {
        sandbox.copy_in(path, format!("in/{i}-{}", path.file_name().unwrap().to_string_lossy()));
    }
    sandbox.ok(&["convert", "in/*", "out/{stem}.tim"]);
    assert_eq!(sandbox.tree("out").len(), paths.len());
}

#[test]
fn palettes_reach_their_quality_targets() {
    let sandbox = Sandbox::new();
    sandbox.copy_in(&corpus("textures"), "in");
    let targets =
        [("fast", 16, 31.44), ("fast", 256, 38.32), ("best", 16, 31.8), ("best", 256, 38.95)];
    for (effort, colors, target) in targets {
        let (out, colors) = (format!("{effort}{colors}"), format!("palette.colors={colors}"));
        let (to, effort) = (format!("{out}/{{stem}}.tim"), format!("palette.effort={effort}"));
        sandbox.ok(&[
            "convert", "in/*.png", &to, "--steps", "palette", "--set", &colors, "--set", &effort,
        ]);
        let psnr = |(name, file): (String, Vec<u8>)| {
            let source =
                Picture::open(&sandbox.read(format!("in/{}", name.replace(".tim", ".png"))));
            let pairs = Tim::first_in(&file).words().into_iter().map(shown).zip(&source.pixels);
            let gaps = pairs.flat_map(|(a, b)| [0, 1, 2].map(|c| f64::from(a[c].abs_diff(b[c]))));
            let error = gaps.map(|gap| gap * gap).sum::<f64>() / (3 * source.pixels.len()) as f64;
            10.0 * (255.0 * 255.0 / error).log10()
        };
        let all: Vec<f64> = sandbox.tree(&out).into_iter().map(psnr).collect();
        let mean = all.iter().sum::<f64>() / 12.0;
        println!("{effort} {colors}: {mean:.2} dB");
        assert!(all.len() == 12 && mean >= target, "{effort} {colors}: {mean:.3} dB");
    }
}

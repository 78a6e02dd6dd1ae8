//! A third-party plugin that does whatever each line of its input says, however ill-advised.

use std::{fs, hint::black_box, thread::sleep, time::Duration};

use psxmill_sdk::*;

/// Tests patch this in the library's file, to stand for a rebuild.
static FLAVOUR: &[u8] = b"flavour: vanilla";

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Trick {
    /// Ends every output.
    ending: String,
}

impl Plugin for Trick {
    const ABOUT: About =
        About::new("trick", "1.0.0", "Obeys its input").step(Step::taking(Kinds::FILE));

    fn step(&self, asset: Asset, job: &Job) -> Result<()> {
        let File::Bytes(bytes) = asset.into_file()? else { bail!("expected bytes") };
        let mut output = Vec::new();
        for line in text::decode(&bytes).lines() {
            output.extend(obey(line, job)?);
        }
        output.extend(self.ending.bytes());
        job.emit(File::Bytes(output))
    }
}

fn obey(line: &str, job: &Job) -> Result<Vec<u8>> {
    let (verb, object) = line.split_once(' ').unwrap_or((line, ""));
    let marker = job.project_folder().join(object);
    match verb {
        "say" => return Ok(object.into()),
        "taste" => return Ok(black_box(FLAVOUR).into()),
        "pad" => return Ok(vec![b'.'; object.parse()?]),
        "include" => {
            let found = job.find(object);
            let included =
                if found.exists { job.read(&found.path)? } else { return Ok(b"(missing)".into()) };
            let lines = text::decode(included)
                .lines()
                .map(|line| obey(line, job))
                .collect::<Result<Vec<_>>>()?;
            return Ok(lines.concat());
        }
        "read" => return Ok(job.read(object)?.into()),
        "beside" => job.write_beside(object, job.name().stem.as_bytes())?,
        "touch" => fs::write(marker, "")?,
        "await" => {
            while !marker.exists() {
                sleep(Duration::from_millis(2));
            }
        }
        "dawdle" => loop {
            job.check_cancelled()?;
            sleep(Duration::from_millis(2));
        },
        "panic" => panic!("as asked"),
        "segfault" => segfault(),
        "overflow" => _ = overflow(0),
        "abort" => std::process::abort(),
        "exit" => std::process::exit(0),
        "hang" => sleep(Duration::MAX),
        "corrupt" => {
            let mut model = testing::cube();
            model.corners[0].position = 8;
            job.emit(model)?;
        }
        _ => bail!("`{line}` is no trick"),
    }
    Ok(Vec::new())
}

#[allow(unsafe_code)]
fn segfault() {
    // SAFETY: none. The crash is what is being tested.
    unsafe { black_box(std::ptr::dangling_mut::<u64>()).write_volatile(0) }
}

fn overflow(depth: u64) -> u64 {
    let frame = black_box([depth; 512]);
    if depth == u64::MAX { 0 } else { overflow(depth + 1) + black_box(frame)[1] }
}

export!(Trick);

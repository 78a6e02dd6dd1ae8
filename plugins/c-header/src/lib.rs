//! The `c-header` step: tells C and C++ where images are in VRAM, or embeds files as arrays.

mod item;
mod names;

use std::fmt::Write;

use psxmill_sdk::{
    About, Asset, File, Input, Job, Kinds, Level, Plugin, Result, Step, ensure, paths,
};
use schemars::JsonSchema;
use serde::Deserialize;

use self::{
    item::Item,
    names::{Scope, identifier},
};

/// Writes a C header with each image's place in VRAM, or with files as arrays.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct CHeader {
    /// Take files, and embed each as a 4-byte-aligned array.
    embed: bool,
    /// Make one header for the whole stage, rather than one for each asset.
    gather: bool,
    /// What every identifier starts with: "tex" for images and "file" for files, unless given.
    prefix: Option<String>,
}

impl Default for CHeader {
    fn default() -> Self {
        Self { embed: false, gather: true, prefix: None }
    }
}

impl Plugin for CHeader {
    const ABOUT: About = About::new(
        "c-header",
        env!("CARGO_PKG_VERSION"),
        "Writes a C header with images' places in VRAM, or with files as arrays",
    )
    .step(Step::taking(Kinds::IMAGE.or(Kinds::FILE)).giving(Kinds::FILE).gathering());

    /// The prefix is what keeps a file's name from being a keyword or starting with a digit.
    fn check(&self) -> Result<()> {
        let prefix = self.prefix();
        ensure!(
            prefix.starts_with(|c: char| c.is_ascii_alphabetic())
                && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
            "`prefix` is {prefix:?}; expected a letter, then letters, digits or underscores"
        );
        Ok(())
    }

    fn signature(&self) -> Step {
        let takes = if self.embed { Kinds::FILE } else { Kinds::IMAGE };
        Step { takes, gathers: self.gather, ..Self::ABOUT.step }
    }

    fn step(&self, asset: Asset, job: &Job) -> Result<()> {
        let item = Item::new(job.name(), asset)?;
        item.warning.iter().for_each(|warning| job.warn(warning));
        let (name, mut body) = (self.identifier(&item.label), String::new());
        item.write(&name, &mut body)?;
        emit(&body, job)
    }

    fn gather(&self, inputs: Vec<Input<Self>>, job: &Job) -> Result<()> {
        let is_unplaced = |input: &Input<Self>| match &input.asset {
            Asset::Image(image) => image.layout.place.is_none(),
            _ => false,
        };
        if !inputs.is_empty() && inputs.iter().all(is_unplaced) {
            job.warn("no image has a place in VRAM; take them `from` a stage with the `vram` step");
        }
        let mut items = Vec::new();
        for (i, Input { name, options, asset }) in inputs.into_iter().enumerate() {
            match Item::new(&name, asset) {
                Ok(item) => items.push((i, options.identifier(&item.label), item)),
                Err(error) => job.report_for(i, Level::Error, error),
            }
        }

        // Of namesakes, one that needs no respelling keeps its name: `a_b` before `a-b`.
        let mut scope = Scope::default();
        let list = scope.claim(&self.identifier(&format!("each_{}", header_name(job))), &[""]);
        let mut claims: Vec<_> = items.iter_mut().collect();
        claims.sort_by_cached_key(|(.., item)| {
            identifier(&item.label) != item.label.replace(['/', '.'], "_")
        });
        for (i, name, item) in claims {
            let suffixes = item.macros.iter().map(|(suffix, _)| &suffix[..]);
            let suffixes: Vec<_> = suffixes.chain(item.bytes.as_ref().map(|_| "")).collect();
            let unique = scope.claim(name, &suffixes);
            if unique != *name {
                let message =
                    format!("the header calls it `{unique}`, as `{name}` clashes with another");
                job.report_for(*i, Level::Warning, message);
            }
            item.warning.iter().for_each(|warning| job.report_for(*i, Level::Warning, warning));
            *name = unique;
        }

        let mut body = String::new();
        items.iter().try_for_each(|(_, name, item)| item.write(name, &mut body))?;
        let (each, list) = (if self.embed { "array, size" } else { "prefix" }, list.to_uppercase());
        write!(body, "\n/* Expands to X({each}) for each of the above. */\n#define {list}(X)")?;
        for (_, name, _) in &items {
            let upper = name.to_uppercase();
            match self.embed {
                true => write!(body, " \\\n    X({name}, {upper}_SIZE)")?,
                false => write!(body, " \\\n    X({upper})")?,
            }
        }
        emit(&(body + "\n"), job)
    }
}

impl CHeader {
    fn prefix(&self) -> &str {
        self.prefix.as_deref().unwrap_or(if self.embed { "file" } else { "tex" })
    }

    fn identifier(&self, label: &str) -> String {
        format!("{}_{}", identifier(self.prefix()), identifier(label))
    }
}

/// The stem of the header's own file, or else of its stage.
fn header_name(job: &Job) -> String {
    match paths::stem(&job.output()) {
        "" => job.name().stem.clone(),
        stem => stem.into(),
    }
}

fn emit(body: &str, job: &Job) -> Result<()> {
    // Paths such as `a-b.h` and `a_b.h` are spelt alike, and one guard would hide the other.
    let path = job.name().key() + &job.output();
    let hash = xxhash_rust::xxh3::xxh3_64(path.as_bytes()) as u32;
    let guard = format!("PSXMILL_{}_{hash:08X}", identifier(&header_name(job)).to_uppercase());
    let header = format!(
        "/* Made by psxmill. Do not edit. */\n#ifndef {guard}\n#define {guard}\n{body}\n#endif\n"
    );
    job.emit(File::Bytes(header.into_bytes()))
}

psxmill_sdk::export!(CHeader as psxmill_c_header_entry);

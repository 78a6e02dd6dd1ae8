//! `init`: a commented pipeline file that suits the assets in its folder.

mod survey;

use std::{collections::BTreeSet, fmt::Write as _, fs, io::Write as _};

use psxmill_engine::{Fault, path};
use psxmill_sdk::text::plural;

use self::survey::{Model, Survey};
use crate::{Status, args::Global, output};

/// What the default frame buffers leave of VRAM, in halfwords, less some slack for the packing.
const FREE_VRAM: u32 = 230_000;
const DEFAULT_SCALE: f32 = 128.0;

pub fn init(global: &Global, force: bool) -> Result<Status, Fault> {
    let (file, name) = (global.pipeline_file(), path::from_os(global.pipeline_file()));
    if file.exists() && !force {
        return Err(Fault(format!("{name} exists already; `--force` replaces it")));
    }
    let survey = Survey::of(global)?;
    let text = pipeline(&survey).map_err(|error| Fault(error.to_string()))?;
    let text = super::schema::save_beside_pipeline(global, force)? + &text;
    fs::File::create(file)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| Fault(format!("{name}: {error}")))?;
    let found = match (survey.models.len() + survey.console_models.len(), survey.images.len()) {
        (0, 0) => "models and images that you save in assets/".into(),
        (models, images) => format!("{} and {}", plural(models, "model"), plural(images, "image")),
    };
    output::say(format_args!(
        "wrote {} for {found}; now run `psxmill watch`\n",
        path::printable(&name)
    ));
    Ok(Status::Success)
}

fn pipeline(survey: &Survey) -> Result<String, std::fmt::Error> {
    let mut text = String::from(
        "# `psxmill build` makes the outputs once, and `psxmill watch` keeps them current.\n\
         # `psxmill plugins NAME` lists the options of a plugin.\n",
    );
    if survey.models.is_empty() && !survey.console_models.is_empty() {
        unpacking(&mut text, survey)?;
        return Ok(text);
    }
    let has_models = !survey.models.is_empty() || survey.images.is_empty();
    if has_models {
        models(&mut text, survey)?;
    }
    textures(&mut text, survey, has_models)?;
    text += "\n# Each texture's page, palette word and place, for your C code.\n\
             [stage.header]\nfrom = \"textures\"\nsteps = [\"c-header\"]\nto = \"build/textures.h\"\n\n\
             # Pictures to check by eye.\n\
             [stage.vram-map]\nfrom = \"textures\"\nsteps = [\"vram-map\"]\nto = \"previews/vram-map.png\"\n";
    if has_models {
        let stem = stem_for(survey.models.iter().map(|model| &model.path));
        writeln!(
            text,
            "\n[stage.previews]\nfrom = \"models\"\nsteps = [\"preview\"]\nto = \"previews/{{dir}}/{stem}.png\""
        )?;
    }
    Ok(text)
}

fn models(text: &mut String, survey: &Survey) -> std::fmt::Result {
    let paths = || survey.models.iter().map(|model| &model.path);
    writeln!(
        text,
        "\n[stage.models]\nfiles = {}",
        glob(&survey.base, paths(), &["obj", "glb", "gltf"])
    )?;
    writeln!(text, "steps = [\"quad-merge\"]\ntextures = \"textures\"")?;
    writeln!(text, "# Other formats by their extension: .meshbin, .rsd, .ply, .obj, .glb")?;
    writeln!(text, "to = \"build/{{dir}}/{}.tmd\"", stem_for(paths()))?;

    let scalable: Vec<&Model> =
        survey.models.iter().filter(|model| model.scaled_by.is_some()).collect();
    let scale = common_scale(&scalable);
    let readers: BTreeSet<&str> =
        scalable.iter().filter_map(|model| model.scaled_by.as_deref()).collect();
    writeln!(
        text,
        "# Console units in one unit of the file. Coordinates are whole numbers up to 32767."
    )?;
    for reader in if readers.is_empty() { ["gltf", "obj"].into() } else { readers } {
        writeln!(text, "{reader}.units_per_metre = {scale}")?;
    }
    for model in scalable.iter().filter(|model| largest_scale(model) < scale) {
        writeln!(
            text,
            "\n# Too large for the common scale.\n[[stage.models.override]]\nfiles = {}",
            quoted(&literal(&model.path))
        )?;
        writeln!(
            text,
            "{}.units_per_metre = {}",
            model.scaled_by.as_deref().unwrap_or_default(),
            largest_scale(model)
        )?;
    }
    Ok(())
}

fn textures(text: &mut String, survey: &Survey, has_models: bool) -> std::fmt::Result {
    let (taken, left): (Vec<_>, Vec<_>) =
        survey.images.iter().partition(|image| image.is_texture || image.fits_a_page());
    writeln!(text, "\n[stage.textures]")?;
    if has_models {
        writeln!(text, "# Besides these, the stage gets every texture that the models use.")?;
    }
    writeln!(
        text,
        "files = {}",
        glob(&survey.base, survey.images.iter().map(|image| &image.path), &["png"])
    )?;
    if !left.is_empty() {
        writeln!(
            text,
            "# No model uses these, and they are larger than a texture page.\nexclude = ["
        )?;
        left.iter()
            .try_for_each(|image| writeln!(text, "    {},", quoted(&literal(&image.path))))?;
        writeln!(text, "]")?;
    }
    writeln!(text, "steps = [\"palette\", \"vram\"]\nto = \"build/{{dir}}/{{stem}}.tim\"")?;
    let sizes = taken
        .iter()
        .map(|image| (image.size, image.is_texture))
        .chain(survey.embedded.iter().map(|size| (*size, true)));
    let halfwords = |(side, bits): (u32, u32)| -> u32 {
        let texels =
            sizes.clone().map(|(size, scaled)| size.map(|n| if scaled { n.min(side) } else { n }));
        texels.map(|[width, height]| width * height * bits / 16).fold(0, u32::saturating_add)
    };
    let choices = [(256, 8), (128, 8), (128, 4), (64, 4)];
    let (side, bits) =
        choices.into_iter().find(|choice| halfwords(*choice) <= FREE_VRAM).unwrap_or(choices[3]);
    if (side, bits) != choices[0] {
        writeln!(
            text,
            "# So that all fit in VRAM at once. With `vram.sets`, levels can reuse the space instead."
        )?;
        writeln!(text, "palette.max_size = {side}")?;
    }
    if bits == 4 { writeln!(text, "palette.colors = 16") } else { Ok(()) }
}

/// For a folder of console files and nothing that makes them, the likely job is to take them apart.
fn unpacking(text: &mut String, survey: &Survey) -> std::fmt::Result {
    let (models, stem) = (survey.console_models.iter(), stem_for(survey.console_models.iter()));
    writeln!(text, "\n# The console's files, as OBJ and PNG for Blender.\n[stage.models]")?;
    writeln!(
        text,
        "files = {}\nto = \"build/{{dir}}/{stem}.obj\"",
        glob(&survey.base, models, &[])
    )?;
    writeln!(
        text,
        "\n[stage.previews]\nfrom = \"models\"\nsteps = [\"preview\"]\nto = \"previews/{{dir}}/{stem}.png\""
    )
}

/// The default, unless the typical model would be a speck or not fit.
fn common_scale(models: &[&Model]) -> f32 {
    let mut reaches: Vec<f32> =
        models.iter().map(|model| model.reach).filter(|reach| *reach > 0.0).collect();
    reaches.sort_by(f32::total_cmp);
    let Some(&typical) = reaches.get(reaches.len() / 2) else { return DEFAULT_SCALE };
    let factor = typical.clamp(64.0, 16_000.0) / typical;
    DEFAULT_SCALE * if factor > 1.0 { factor.log2().ceil() } else { factor.log2().floor() }.exp2()
}

fn largest_scale(model: &Model) -> f32 {
    DEFAULT_SCALE * (32767.0 / model.reach).log2().floor().exp2()
}

/// The part of a template that tells these sources apart within their folders.
fn stem_for<'a>(paths: impl Iterator<Item = &'a String>) -> &'static str {
    let mut seen = BTreeSet::new();
    let mut names =
        paths.map(|file| path::join(path::folder(file), path::stem(file)).to_lowercase());
    if names.all(|name| seen.insert(name)) { "{stem}" } else { "{stem}-{ext}" }
}

/// A quoted glob below `base` for the extensions of these files, and the `usual` ones.
fn glob<'a>(base: &str, files: impl Iterator<Item = &'a String>, usual: &[&str]) -> String {
    let found = files.map(|file| path::extension(file).to_lowercase());
    let extensions: BTreeSet<String> = found.chain(usual.iter().map(ToString::to_string)).collect();
    let list = Vec::from_iter(extensions).join(",");
    let list = if list.contains(',') { format!("{{{list}}}") } else { list };
    quoted(&path::join(&literal(base), &format!("**/*.{list}")))
}

/// A glob that matches only `path`.
fn literal(path: &str) -> String {
    let escaped = |c: char| match c {
        '*' | '?' | '[' | ']' | '{' | '}' => format!("[{c}]"),
        _ if c.is_control() || c == '\\' => "?".into(),
        _ => c.to_string(),
    };
    path.chars().map(escaped).collect()
}

/// A JSON string is a TOML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

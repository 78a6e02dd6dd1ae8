//! Finding the MTL files of a model, and the materials in them.

use foldhash::HashMap;
use psxmill_sdk::{
    Blend, Job, Lighting, Material, Model, Result, Texture, Vec2,
    mesh::{Pool, bits, push},
    paths,
    text::{self, one_line},
};

use super::mtl::{self, Definition, Map};

/// Gives the model a material for each of `names`, from the files that `statements` name.
pub fn assign(
    model: &mut Model,
    names: &[Vec<u8>],
    statements: &[String],
    job: &Job,
) -> Result<()> {
    let is_named = names.iter().any(|name| !name.is_empty());
    let (libraries, all_found) = find_libraries(statements, is_named, job);
    let mut definitions = Vec::new();
    for path in &libraries {
        let defined = mtl::parse(job.read(path)?).map_err(|error| error.within(path))?;
        definitions.extend(defined.into_iter().map(|definition| (definition, path)));
    }
    // In reverse, so that the first of two namesakes is the one that stays.
    let numbered = || definitions.iter().rev().map(|entry| (&entry.0.name[..], entry));
    let exact: HashMap<_, _> = numbered().collect();
    let loose: HashMap<_, _> = numbered().map(|(name, entry)| (loosely(name), entry)).collect();

    let (mut textures, mut maps, mut undefined) = (Pool::default(), Vec::new(), Vec::new());
    for name in names {
        let found = exact.get(&name[..]).or_else(|| loose.get(&loosely(name)));
        // Scanners and photogrammetry tools define one material and never select it.
        let only = definitions.first().filter(|_| !is_named && definitions.len() == 1);
        let found = found.copied().or(only);
        let mut material = Material { name: text::decode(name).into(), ..Material::default() };
        match found {
            Some((definition, library)) => {
                let path = |map: &Map| job.find_from(library, &map.file).path;
                material.texture = definition.map.as_ref().map(|map| textures.index(path(map)));
                describe(&mut material, definition);
            }
            None if matches!(&name[..], b"" | b"(null)") => {}
            None => undefined.push(one_line(&material.name)),
        }
        maps.push(found.and_then(|(definition, _)| definition.map.as_ref()));
        model.materials.push(material);
    }
    if let Some(first) = undefined.first().filter(|_| all_found && !libraries.is_empty()) {
        let others = undefined.len() - 1;
        let more = if others > 0 { format!(" (and {others} more)") } else { "".into() };
        job.warn(format_args!("material `{first}` is not in {}{more}", libraries.join(" or ")));
    }
    model.textures = textures.into_vec().into_iter().map(Texture::file).collect();
    place_maps(model, &maps);
    Ok(())
}

fn describe(material: &mut Material, definition: &Definition) {
    // Exporters write a grey `Kd` beside a texture that their own viewport shows undimmed.
    if let (Some(color), None) = (definition.color, material.texture) {
        material.color = color;
    }
    if definition.only_glows {
        material.lighting = Lighting::Unlit;
    }
    if definition.is_translucent() {
        material.blend = Blend::Average;
    }
}

/// A name without what differs when it is typed by hand or tidied by an exporter.
fn loosely(name: &[u8]) -> String {
    let name = text::decode(name).to_lowercase();
    name.split(|c: char| c.is_whitespace() || matches!(c, '_' | '"')).collect()
}

/// The paths of the MTL files that exist, and whether all that were named do.
///
/// The file with the model's own stem stands in for missing ones, as it does in Blender.
fn find_libraries(statements: &[String], is_needed: bool, job: &Job) -> (Vec<String>, bool) {
    let (mut found, mut missing) = (Pool::default(), Pool::default());
    for statement in statements.iter().filter(|statement| !statement.is_empty()) {
        let whole = job.find(statement);
        let names = if whole.exists { vec![statement.clone()] } else { split_names(statement) };
        for name in names {
            match job.find(&name) {
                library if library.exists => found.index(library.path),
                _ => missing.index(one_line(&name)),
            };
        }
    }
    let mut instead = String::new();
    if found.is_empty() && is_needed {
        let own = job.find(&format!("{}.mtl", paths::stem(&job.name().source)));
        if own.exists {
            instead = format!("; {} is used instead", paths::file_name(&own.path));
            found.index(own.path);
        }
    }
    let missing = missing.into_vec();
    for name in &missing {
        job.warn(format_args!("material library `{name}` was not found{instead}"));
    }
    (found.into_vec(), missing.is_empty())
}

/// The file names of a `mtllib` statement. Exporters do not quote spaces, so `.mtl` ends a name.
fn split_names(statement: &str) -> Vec<String> {
    let statement = statement.replace("\\ ", " ").replace('"', "");
    let words: Vec<_> = statement.split([' ', '\t']).collect();
    let names = words.split_inclusive(|word| paths::extension(word).eq_ignore_ascii_case("mtl"));
    names.map(|words| words.join(" ").trim().to_owned()).collect()
}

/// Applies the `-s` and `-o` options of each material's map to the UVs of its faces.
fn place_maps(model: &mut Model, maps: &[Option<&Map>]) {
    let moves = |map: &&Map| (map.scale, map.offset) != (Vec2::ONE, Vec2::ZERO);
    if !maps.iter().flatten().any(moves) {
        return;
    }
    let flip = |uv: Vec2| Vec2::new(uv.x, 1.0 - uv.y);
    let mut moved = HashMap::default();
    for face in &model.faces {
        let Some(map) = maps[face.material as usize].filter(moves) else { continue };
        for corner in &mut model.corners[face.range()] {
            let Some(&uv) = model.uvs.get(corner.uv as usize) else { continue };
            let uv = flip(flip(uv) * map.scale + map.offset);
            corner.uv = *moved.entry(bits(uv)).or_insert_with(|| push(&mut model.uvs, uv));
        }
    }
}

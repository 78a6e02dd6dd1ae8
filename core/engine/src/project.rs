//! Opening a project: its pipeline, its plugins and its folder.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

use psxmill_sdk::text;

use crate::{
    config::{
        At, Pipeline, Template,
        spec::{OptionSpec, Spec, StageSpec},
    },
    disk::Disk,
    path,
    plugins::{Catalog, Supply},
    state::Home,
};

/// All that jobs share, and that stays the same while the engine runs.
pub struct Project {
    pub pipeline: Pipeline,
    pub catalog: Catalog,
    pub(crate) disk: Disk,
    /// Absent for a conversion, which has no state.
    pub(crate) file: Option<PipelineFile>,
}

pub(crate) struct PipelineFile {
    /// Its path in the project.
    pub path: String,
    /// What was in it, even if an earlier text is in force.
    pub seen: Option<String>,
    pub in_force: String,
    pub home: Home,
}

/// Why there is no project to run.
#[derive(Debug)]
pub struct Fault(pub String);

/// What a project is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A run that ends by itself.
    Once,
    /// A run during which plugins may be rebuilt.
    Watch,
}

/// A small pipeline from the command line.
#[derive(Debug, Default)]
pub struct Conversion {
    /// Files, folders or globs.
    pub inputs: Vec<PathBuf>,
    /// A template.
    pub output: PathBuf,
    pub steps: Vec<String>,
    pub options: Vec<OptionSpec>,
    pub read_as: Option<String>,
    pub write_as: Option<String>,
}

impl Project {
    /// The project of the pipeline file at `file`.
    pub fn open(file: &Path, supply: &Supply, purpose: Purpose) -> Result<Self, Fault> {
        Self::of_text(file, read_pipeline(file)?, supply, purpose)
    }

    /// The project as it was when `watch` last started on it, for when its file has gone bad since.
    pub fn last_good(file: &Path, supply: &Supply) -> Result<Self, Fault> {
        let text = fs::read_to_string(Home::of(file)?.last_good_pipeline())?;
        let mut project = Self::of_text(file, text, supply, Purpose::Watch)?;
        project.file.iter_mut().for_each(|opened| opened.seen = read_pipeline(file).ok());
        Ok(project)
    }

    /// The plugins that the pipeline file at `file` would have, even if its stages are wrong.
    pub fn catalog_for(file: &Path, supply: &Supply) -> Result<Catalog, Fault> {
        let text = read_pipeline(file)?;
        let disk = Disk::new(folder_of(file))?;
        Ok(Catalog::load(supply, &plugin_dirs(&parse(file, &text)?, &disk), None))
    }

    fn of_text(
        file: &Path,
        text: String,
        supply: &Supply,
        purpose: Purpose,
    ) -> Result<Self, Fault> {
        let (mut disk, home) = (Disk::new(folder_of(file))?, Home::of(file)?);
        let spec = parse(file, &text)?;
        let copies = (purpose == Purpose::Watch).then(|| home.plugin_copies());
        let catalog = Catalog::load(supply, &plugin_dirs(&spec, &disk), copies.as_deref());
        let pipeline = Pipeline::plan(spec, &catalog, &|path| disk.relative(&path::typed(path)))
            .map_err(|problem| {
                with_rejections(problem.render(&path::from_os(file), &text), &catalog)
            })?;
        disk.allow(&pipeline.read_roots);
        let path = path::from_os(file.file_name().unwrap_or_default());
        let file = PipelineFile { path, seen: Some(text.clone()), in_force: text, home };
        Ok(Self { pipeline, catalog, disk, file: Some(file) })
    }

    /// The project of a conversion in `folder`.
    pub fn converting(
        conversion: Conversion,
        folder: &Path,
        catalog: Catalog,
    ) -> Result<Self, Fault> {
        let disk = Disk::new(folder)?;
        let output = disk.relative(&path::from_os(&conversion.output));
        let mut stage = StageSpec {
            name: path::stem(&output).replace(['{', '}'], "").into(),
            steps: conversion.steps.into_iter().map(At::from).collect(),
            to: vec![output.clone().into()],
            read_as: conversion.read_as.map(At::from),
            write_as: conversion.write_as.map(At::from),
            options: conversion.options,
            timeout: Some(f64::MAX.into()),
            ..StageSpec::default()
        };
        for input in &conversion.inputs {
            let path = disk.path_of(input);
            let is_glob = || !disk.os(&path).exists() && path.contains(['*', '?', '[', '{']);
            if disk.os(&path).is_dir() || is_glob() {
                stage.files.push(if path.is_empty() { ".".into() } else { path }.into());
            } else {
                stage.inputs.push(path);
            }
        }
        let textures = recipe_stage(&stage, &output, &catalog);
        stage.textures = textures.as_ref().map(|textures| textures.name.clone());
        let spec =
            Spec { stages: [stage].into_iter().chain(textures).collect(), ..Spec::default() };
        let pipeline = Pipeline::plan(spec, &catalog, &|path| path.into())
            .map_err(|problem| with_rejections(problem.render("", ""), &catalog))?;

        let stage = &pipeline.stages[0];
        let tells_apart =
            ["stem", "STEM", "dir", "ext", "hash"].map(|f| stage.settings.to[0].has_field(f));
        let gathers = stage.steps.iter().any(|(_, step)| step.gathers);
        if stage.inputs.len() > 1 && !gathers && !tells_apart.contains(&true) {
            let extension = path::extension(&output);
            return Err(Fault(format!(
                "several inputs need a template as output, such as 'out/{{stem}}.{extension}'"
            )));
        }
        Ok(Self::stateless(pipeline, catalog, disk))
    }

    /// A project whose one stage only reads `file`.
    pub(crate) fn for_inspection(
        file: &Path,
        folder: &Path,
        catalog: Catalog,
        read_as: Option<String>,
        options: Vec<OptionSpec>,
    ) -> Result<Self, Fault> {
        let disk = Disk::new(folder)?;
        let (inputs, read_as) = (vec![disk.path_of(file)], read_as.map(At::from));
        let stage = StageSpec {
            inputs,
            read_as,
            options,
            to: vec!["{stem}.{ext}".to_owned().into()],
            ..StageSpec::default()
        };
        let spec = Spec { stages: vec![stage], ..Spec::default() };
        let pipeline = Pipeline::plan(spec, &catalog, &|path| path.into())
            .map_err(|problem| Fault(problem.render("", "")))?;
        Ok(Self::stateless(pipeline, catalog, disk))
    }

    /// Besides the working folder, it may read in the parent of each input's folder.
    fn stateless(pipeline: Pipeline, catalog: Catalog, mut disk: Disk) -> Self {
        let stage = &pipeline.stages[0];
        let folders = stage.inputs.iter().map(|input| path::folder(&input.source));
        let folders = folders.chain(stage.files.iter().map(|pattern| pattern.base()));
        let mut parents: Vec<String> = folders.map(|folder| path::resolve(folder, "..")).collect();
        parents.dedup();
        disk.allow(&parents);
        disk.allow(&pipeline.read_roots);
        Self { pipeline, catalog, disk, file: None }
    }

    /// The project's folder.
    pub fn root(&self) -> &Path {
        self.disk.root()
    }

    /// Whether the pipeline file or a plugin has changed since the project was opened.
    pub(crate) fn is_outdated(&self) -> bool {
        let edited =
            |file: &PipelineFile| read_pipeline(&self.disk.os(&file.path)).ok() != file.seen;
        self.file.as_ref().is_some_and(edited) || self.catalog.is_outdated()
    }
}

/// The textures stage that the output's writer asks for, if the plugins for it are there.
fn recipe_stage(stage: &StageSpec, output: &str, catalog: &Catalog) -> Option<StageSpec> {
    let templates = Template::alternatives(output).ok()?;
    let named = stage.write_as.as_ref().map(|name| &name.value[..]);
    let (template, writer) = templates.iter().find_map(|template| {
        let writer = &catalog.writer(named, &template.extension().unwrap_or_default()).ok()?.about;
        catalog.writers_of(&writer.texture_extension).next().map(|_| (template, writer))
    })?;
    writer.texture_steps.iter().all(|step| catalog.named(step).is_ok()).then_some(())?;
    let dir = if template.has_field("dir") { "{dir}/" } else { "" };
    let to = path::join(&template.folder(), &format!("{dir}{{stem}}.{}", writer.texture_extension));
    Some(StageSpec {
        name: format!("{} textures", stage.name.value).into(),
        steps: writer.texture_steps.iter().cloned().map(At::from).collect(),
        to: vec![to.into()],
        options: stage.options.clone(),
        timeout: stage.timeout.clone(),
        by_recipe: true,
        ..StageSpec::default()
    })
}

fn read_pipeline(file: &Path) -> Result<String, Fault> {
    let bytes = fs::read(file).map_err(|error| {
        let file = path::from_os(file);
        Fault(match error.kind() {
            std::io::ErrorKind::NotFound => {
                format!("there is no {file}; `psxmill init` writes one")
            }
            _ => format!("{file}: {error}"),
        })
    })?;
    Ok(text::decode(&bytes).into())
}

fn parse(file: &Path, text: &str) -> Result<Spec, Fault> {
    Spec::parse(text).map_err(|problem| Fault(problem.render(&path::from_os(file), text)))
}

fn plugin_dirs(spec: &Spec, disk: &Disk) -> Vec<PathBuf> {
    let root = path::from_os(disk.root());
    let absolute = |dir: &At<String>| disk.os(&path::resolve(&root, &path::typed(&dir.value)));
    spec.plugin_dirs.iter().map(absolute).collect()
}

/// A library that did not load is the likely cause of a plugin that is unknown.
fn with_rejections(mut message: String, catalog: &Catalog) -> Fault {
    for (library, why) in &catalog.rejected {
        let note = format!("{} was not loaded: {why}", path::from_os(library));
        message += &format!("\nnote: {}", path::printable(&note));
    }
    Fault(message)
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}

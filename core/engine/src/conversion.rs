//! The small pipeline that a conversion from the command line stands for.

use std::path::{Path, PathBuf};

use crate::{
    config::{
        At, Pipeline, Template,
        spec::{OptionSpec, Spec, StageSpec},
    },
    disk::Disk,
    path,
    plugins::Catalog,
    project::{Fault, Project, with_rejections},
};

/// A small pipeline from the command line.
#[derive(Debug, Default)]
pub struct Conversion {
    /// Files, folders or globs.
    pub inputs: Vec<PathBuf>,
    /// A template.
    pub output: PathBuf,
    pub steps: Vec<String>,
    pub options: Vec<OptionSpec>,
    /// Further options for the steps that finish a model's textures, if there are such steps.
    pub texture_options: Vec<OptionSpec>,
    pub read_as: Option<String>,
    pub write_as: Option<String>,
}

impl Project {
    /// The project of a conversion in `folder`.
    pub fn converting(
        conversion: Conversion,
        folder: &Path,
        catalog: Catalog,
    ) -> Result<Self, Fault> {
        let disk = Disk::new(folder)?;
        let output = disk.relative(&path::from_os(&conversion.output));
        if disk.os(&output).is_dir() {
            return Err(Fault(Template::folder_advice(&path::from_os(&conversion.output))));
        }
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
        let mut textures = recipe_stage(&stage, &output, &catalog);
        if let Some(textures) = &mut textures {
            stage.textures = Some(textures.name.clone());
            // A step that the textures get anyway was meant for them, unless images are written too.
            if Template::alternatives(&output).is_ok_and(|templates| templates.len() == 1) {
                stage.steps.retain(|step| !textures.has_step(&step.value));
            }
            // An option that neither stage has a use for stays with the first, which refuses it.
            for option in std::mem::take(&mut stage.options) {
                let is_for_textures = !textures.ignores(&option, &catalog);
                if !(is_for_textures && stage.ignores(&option, &catalog)) {
                    stage.options.push(option.clone());
                }
                textures.options.extend(is_for_textures.then_some(option));
            }
            let mut further = conversion.texture_options;
            further.retain(|option| textures.has_step(&option.plugin.value));
            textures.options.append(&mut further);
        }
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
    let extension = &writer.texture_extension;
    let is_for_textures = |to: &&Template| {
        to.extension().as_ref() == Some(extension) && (to.has_field("stem") || to.has_field("STEM"))
    };
    let to = match templates.iter().find(is_for_textures) {
        Some(to) => to.text().into(),
        None => path::join(&template.folder(), &format!("{dir}{{stem}}.{extension}")),
    };
    Some(StageSpec {
        name: format!("{} textures", stage.name.value).into(),
        steps: writer.texture_steps.iter().cloned().map(At::from).collect(),
        to: vec![to.into()],
        timeout: stage.timeout.clone(),
        by_recipe: true,
        ..StageSpec::default()
    })
}

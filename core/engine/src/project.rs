//! Opening a project: its pipeline, its plugins and its folder.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

use psxmill_sdk::text;

use crate::{
    config::{At, Pipeline, spec::Spec},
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
pub(crate) fn with_rejections(mut message: String, catalog: &Catalog) -> Fault {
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

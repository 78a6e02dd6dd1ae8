//! Looking into a project without building it: at an asset, at the state, and cleaning up.

use std::{fs, path::Path};

use psxmill_sdk::{Asset, Level, Result};

use crate::{
    Event, Fault, Project, Removal,
    config::spec::OptionSpec,
    job, path,
    plugins::Catalog,
    schedule::prune,
    state::{self, Entry, Fact, Journal, Lock, Record, Stored},
};

/// What is in a file.
pub struct Inspection {
    /// The plugin that read it.
    pub reader: String,
    /// Each asset with its suffix.
    pub assets: Vec<(String, Asset)>,
    /// The paths of the models' textures, each with its layout if it could be read.
    pub textures: Vec<(String, Option<psxmill_sdk::Layout>)>,
    pub reports: Vec<Event>,
}

/// One job that has to do with a path.
pub struct Explanation {
    pub stage: String,
    /// The source or asset that it is for; empty for a gather.
    pub subject: String,
    pub plugins: Vec<String>,
    /// What it depends on, each as a phrase.
    pub depends_on: Vec<String>,
    pub outputs: Vec<String>,
    pub why_it_last_ran: String,
    pub reports: Vec<(Level, String)>,
}

impl Inspection {
    /// Decodes `file` as `convert` would from `folder`.
    pub fn of(
        file: &Path,
        folder: &Path,
        catalog: Catalog,
        read_as: Option<String>,
        options: Vec<OptionSpec>,
    ) -> Result<Result<Self>, Fault> {
        let project = Project::for_inspection(file, folder, catalog, read_as, options)?;
        Ok(job::inspect(project))
    }
}

impl Project {
    /// The jobs that make `path`, or use it, and those that lead up to them or follow from them.
    pub fn explain(&self, path: &Path) -> Vec<Explanation> {
        let Some(file) = &self.file else { return Vec::new() };
        let jobs = Stored::read(&file.home.journal()).jobs;
        let absolute = std::path::absolute(path).unwrap_or_default();
        let real_folder = absolute.parent().and_then(|folder| dunce::canonicalize(folder).ok());
        let real = real_folder.map(|folder| folder.join(absolute.file_name().unwrap_or_default()));
        let spellings = [Some(absolute), real]
            .map(|path| path.map(|path| path::fold(&self.disk.path_of(&path)).into_owned()));
        let is_it = |other: &str| spellings.iter().flatten().any(|path| *path == path::fold(other));
        let names_it = |record: &Record| {
            record
                .outputs
                .iter()
                .map(|output| &output.path[..])
                .chain(record.trace.facts.iter().filter_map(Fact::path))
                .any(is_it)
        };
        // An asset keeps its key through its stage, and has it at the end of its key in later ones.
        let lineage = |key: &str| {
            let source = key
                .split('\0')
                .find(|part| self.pipeline.stage_named(part).is_none())
                .unwrap_or_default();
            (!source.is_empty()).then(|| source.to_owned())
        };
        let lineages: Vec<_> = jobs
            .iter()
            .filter(|(_, record)| names_it(record))
            .filter_map(|(name, _)| lineage(&name.key))
            .collect();
        let is_ours = |key: &str| lineage(key).is_some_and(|source| lineages.contains(&source));
        let related = jobs.iter().filter(|(name, record)| {
            let mut textures = record.trace.facts.iter().filter_map(|fact| {
                if let Fact::Texture { key, .. } = fact { Some(key) } else { None }
            });
            names_it(record)
                || is_ours(&name.key)
                || textures.any(|key| is_ours(key))
                || name.key.is_empty() && record.products.iter().any(|(key, _)| is_ours(key))
        });
        let mut related: Vec<_> = related.collect();
        let position = |stage: &str, number| {
            self.pipeline.nodes.iter().position(|node| {
                node.number == number && self.pipeline.stages[node.stage].name == stage
            })
        };
        related.sort_by_key(|(name, _)| (position(&name.stage, name.number), &name.key));
        let explain = |(name, record): (&state::JobName, &std::sync::Arc<Record>)| Explanation {
            stage: name.stage.clone(),
            subject: lineage(&name.key).unwrap_or_default(),
            plugins: record.trace.plugins.clone(),
            depends_on: record.trace.facts.iter().map(describe).collect(),
            outputs: record.outputs.iter().map(|output| output.path.clone()).collect(),
            why_it_last_ran: record.reason.to_string(),
            reports: record
                .reports
                .iter()
                .map(|report| (report.level, report.message.clone()))
                .collect(),
        };
        related.into_iter().map(explain).collect()
    }

    /// Removes the outputs and the state, and gives the number of outputs. One that was edited by
    /// hand goes to the trash, and one that is to be kept stays.
    pub fn clean(&self, mut listener: impl FnMut(Event)) -> Result<usize, Fault> {
        let Some(file) = self.file.as_ref().filter(|file| file.home.folder().exists()) else {
            return Ok(0);
        };
        let lock = Lock::try_take(&file.home)?
            .ok_or(Fault("another psxmill is at work here; stop it first".into()))?;
        let mut stored = Stored::read(&file.home.journal());
        for owned in stored.newly_kept(&self.pipeline) {
            stored.outputs.insert(path::fold(&owned.path).into(), owned);
        }
        let mut outputs: Vec<_> = stored.outputs.into_values().collect();
        outputs.retain(|owned| {
            self.disk.os(&owned.path).symlink_metadata().is_ok_and(|there| !there.is_dir())
        });
        outputs.sort_by(|a, b| a.path.cmp(&b.path));
        let (mut staying, mut removed) = (Vec::new(), 0);
        for owned in outputs {
            let path = owned.path.clone();
            let remove = |listener: &mut dyn FnMut(Event)| match self.disk.hash(&path) {
                Ok((hash, _)) if owned.hashes.contains(&hash) => {
                    fs::remove_file(self.disk.os(&path))
                }
                _ => state::discard(&self.disk, &path).map(|trash| {
                    listener(Event::Removed { path: path.clone(), trash, why: Removal::Edited })
                }),
            };
            match (!owned.keep).then(|| remove(&mut listener)) {
                Some(Ok(())) => {
                    prune(&self.disk, &self.pipeline, &path);
                    removed += 1;
                    continue;
                }
                Some(Err(error)) => listener(Event::Report {
                    level: Level::Error,
                    path,
                    message: format!("it cannot be removed: {error}"),
                }),
                None => {}
            }
            staying.push(Entry::Output(owned));
        }
        drop(lock);
        fs::remove_dir_all(file.home.folder())?;
        // What stays is still psxmill's own, and must not be taken for a stranger's or a source.
        if !staying.is_empty() {
            Journal::open(file.home.journal()).0.rewrite(staying.into_iter())?;
        }
        file.home
            .folder()
            .ancestors()
            .skip(1)
            .take(2)
            .for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(removed)
    }
}

fn describe(fact: &Fact) -> String {
    match fact {
        Fact::Content { path, .. } => path.clone(),
        Fact::Entry { path, found: None } => format!("{path} (not found)"),
        Fact::Entry { found: Some(found), .. } => format!("{found} (that it exists)"),
        Fact::Listing { folder, glob, .. } => {
            format!("{} (which files match)", path::join(folder, glob))
        }
        Fact::Texture { stage, key, pixels: true, .. } => {
            format!("the texture {key} from stage `{stage}`")
        }
        Fact::Texture { stage, key, .. } => {
            format!("the size and place of the texture {key} from stage `{stage}`")
        }
        Fact::Refused { path } => format!("{path} (outside the project)"),
        Fact::Obstacle { path } => format!("{path} (in the way)"),
    }
}

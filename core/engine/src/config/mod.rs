//! The pipeline: from the text of its file to a checked graph of stages.

mod kinds;
mod nodes;
mod options;
mod pattern;
mod plan;
mod problem;
pub mod spec;
mod steps;
mod template;

use std::{borrow::Cow, collections::BTreeSet, time::Duration};

use psxmill_sdk::{Name, Step, Usage};

use self::spec::OptionSpec;
pub use self::{
    nodes::{Node, NodeId},
    options::Options,
    pattern::{Match, Pattern, is_hidden},
    problem::{At, Problem, nearest},
    template::Template,
};
use crate::{
    disk::start_of,
    path,
    state::{Content, Item, Role},
};

/// A pipeline whose every name, type and connection has been checked.
pub struct Pipeline {
    /// In the order of the file.
    pub stages: Vec<Stage>,
    /// The stages cut into the pieces that jobs run, each after all that it waits for.
    pub nodes: Vec<Node>,
    /// What the pipeline names outside the project, and so allows to be read.
    pub read_roots: Vec<String>,
}

pub struct Stage {
    pub name: String,
    /// The globs of `files` as they were written.
    pub globs: Vec<String>,
    pub files: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    /// The pipeline's own outputs among the files that its globs name.
    pub outputs: Vec<Pattern>,
    /// Sources that were given by name.
    pub inputs: Vec<Name>,
    pub from: Vec<usize>,
    /// Whether it takes the files that the stages in `from` wrote, rather than their assets.
    pub takes_files: bool,
    pub steps: Vec<(String, Step)>,
    pub textures: Option<usize>,
    /// What its models need of their textures, here and in later stages.
    pub usage: Usage,
    /// Set if other stages have it as their `textures`.
    pub fed: Option<Fed>,
    pub read_as: Option<String>,
    pub write_as: Option<String>,
    pub settings: Settings,
    pub overrides: Vec<Override>,
    pub keep: bool,
    pub timeout: Duration,
    /// Its first and last node.
    pub nodes: [NodeId; 2],
}

/// What is particular to a stage that finishes other stages' textures.
pub struct Fed {
    /// The most that a texture can be asked for.
    pub usage: Usage,
    /// The folders that a texture's `{dir}` counts from, in order of preference.
    pub bases: Vec<String>,
    /// For `convert`: textures that have a place stay as they are, and the others go beside their model.
    pub by_recipe: bool,
}

/// The part of a stage that an override can change.
#[derive(Clone)]
pub struct Settings {
    pub options: Options,
    pub to: Vec<Template>,
}

pub struct Override {
    files: Vec<Pattern>,
    options: Vec<OptionSpec>,
    pub to: Option<Vec<Template>>,
}

impl Pipeline {
    /// The stages that have `stage` in their `from`.
    pub fn consumers(&self, stage: usize) -> impl Iterator<Item = &Stage> {
        self.stages.iter().filter(move |consumer| consumer.from.contains(&stage))
    }

    /// Where the walks for sources start.
    pub fn starts(&self) -> BTreeSet<&str> {
        self.stages.iter().flat_map(|stage| &stage.files).map(start_of).collect()
    }

    /// Whether a source may lie somewhere below `folder`.
    pub fn may_lie_in(&self, folder: &str) -> bool {
        self.stages.iter().any(|stage| stage.may_lie_in(folder))
    }

    /// Whether any stage [names](Stage::names) the file at `path`.
    pub fn names(&self, path: &str) -> bool {
        self.stages.iter().any(|stage| stage.names(path).is_some())
    }

    pub fn stage_named(&self, name: &str) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.name == name)
    }

    /// Whether the images of `stage` get to the output `to` by way of the textures stage that
    /// `convert` adds, so that one which a model samples is written once.
    pub fn leaves_to_recipe(&self, stage: &Stage, to: &Template) -> bool {
        let recipe = stage.textures.map(|i| &self.stages[i]).filter(|stage| stage.is_recipe());
        recipe.is_some_and(|recipe| recipe.templates().any(|its| its.text() == to.text()))
    }

    pub fn stage_of(&self, node: NodeId) -> &Stage {
        &self.stages[self.nodes[node].stage]
    }
}

impl Stage {
    /// Whether it is the textures stage that `convert` adds for a writer.
    pub fn is_recipe(&self) -> bool {
        self.fed.as_ref().is_some_and(|fed| fed.by_recipe)
    }

    /// How the file at `path` is a source of the stage, if it is one.
    pub fn matches<'a>(&self, path: &'a str) -> Option<Match<'a>> {
        self.names(path)
            .filter(|_| self.outputs.iter().all(|pattern| pattern.matches(path).is_none()))
    }

    /// How the stage's globs match the file at `path`, even if it is named like an output.
    pub fn names<'a>(&self, path: &'a str) -> Option<Match<'a>> {
        self.files.iter().find_map(|pattern| pattern.matches(path)).filter(|_| !self.excludes(path))
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.exclude.iter().any(|pattern| pattern.matches(path).is_some())
    }

    /// Whether a file that it matches may lie somewhere below `folder`.
    pub fn may_lie_in(&self, folder: &str) -> bool {
        self.files.iter().any(|files| files.may_lie_in(folder))
            && !self.exclude.iter().chain(&self.outputs).any(|apart| apart.covers(folder))
    }

    /// The settings for the asset that comes from `source`.
    pub fn settings_for(&self, source: &str) -> Cow<'_, Settings> {
        let mut settings = Cow::Borrowed(&self.settings);
        let applies = |o: &&Override| o.files.iter().any(|files| files.matches(source).is_some());
        for found in self.overrides.iter().filter(applies) {
            let options = settings.options.with(&found.options);
            let to = found.to.as_ref().unwrap_or(&settings.to).clone();
            settings = Cow::Owned(Settings { options, to });
        }
        settings
    }

    /// Among images with one folder and stem, the lowest stands in for the others: one that the
    /// stage takes anyway, or else one that is not in the stage's output format already.
    pub(crate) fn rank(&self, item: &Item) -> u8 {
        let is_output_format = || self.templates().any(|to| to.has_extension(&item.name.ext));
        2 * u8::from(item.content == Content::Source(Role::Texture)) + u8::from(is_output_format())
    }

    /// Whether each save is meant to add to its outputs, and to replace none.
    pub fn is_series(&self) -> bool {
        self.keep && self.templates().any(|to| to.has_field("hash"))
    }

    /// Its own templates and those of its overrides.
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.settings.to.iter().chain(self.overrides.iter().flat_map(|o| o.to.iter().flatten()))
    }
}

impl Fed {
    /// The `{dir}` of a texture in `folder`.
    pub fn dir_of(&self, folder: &str) -> String {
        let below = self.bases.iter().find_map(|base| path::below(folder, base));
        // A texture from outside the project has no folder that the outputs could mirror.
        below.or(path::below(folder, "")).unwrap_or_default().into()
    }
}

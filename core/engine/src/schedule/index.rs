//! Which jobs care about which paths.

use std::{collections::BTreeMap, ops::Bound};

use foldhash::{HashMap, HashSet};

use crate::{job::JobId, path};

/// The jobs for each folded path, by folder and then by name: folders are few, and only they need
/// an order. A topic that is no path starts with a NUL.
#[derive(Default)]
pub struct Index(BTreeMap<Box<str>, Folder>);

type Folder = HashMap<Box<str>, Jobs>;

/// Nearly every path has one job, for which a set would take five times the memory.
enum Jobs {
    One(JobId),
    Many(HashSet<JobId>),
}

impl Jobs {
    fn insert(&mut self, job: &JobId) {
        match self {
            Self::One(only) if only == job => {}
            Self::One(only) => *self = Self::Many(HashSet::from_iter([only.clone(), job.clone()])),
            Self::Many(all) => _ = all.insert(job.clone()),
        }
    }

    /// Says whether it was the last.
    fn remove(&mut self, job: &JobId) -> bool {
        match self {
            Self::One(only) => only == job,
            Self::Many(all) => all.remove(job) && all.is_empty(),
        }
    }

    fn iter(&self) -> impl Iterator<Item = &JobId> {
        let (one, many) = match self {
            Self::One(only) => (Some(only), None),
            Self::Many(all) => (None, Some(all)),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }
}

impl Index {
    pub fn set(&mut self, topic: &str, job: &JobId, cares: bool) {
        let topic = path::fold(topic);
        let (folder, name) = (path::folder(&topic), path::file_name(&topic));
        let alone = || Jobs::One(job.clone());
        match self.0.get_mut(folder) {
            Some(names) if cares => {
                names.entry(name.into()).and_modify(|jobs| jobs.insert(job)).or_insert_with(alone);
            }
            Some(names) => {
                if names.get_mut(name).is_some_and(|jobs| jobs.remove(job)) {
                    names.remove(name);
                }
                if names.is_empty() {
                    self.0.remove(folder);
                }
            }
            None if cares => {
                self.0.insert(folder.into(), Folder::from_iter([(name.into(), alone())]));
            }
            None => {}
        }
    }

    /// The jobs that care about exactly `topic`.
    pub fn at(&self, topic: &str) -> impl Iterator<Item = &JobId> + use<'_> {
        let topic = path::fold(topic);
        let names = self.0.get(path::folder(&topic));
        names.and_then(|names| names.get(path::file_name(&topic))).into_iter().flat_map(Jobs::iter)
    }

    /// The jobs that care about `path` or anything below it.
    pub fn under(&self, path: &str) -> impl Iterator<Item = &JobId> + use<'_> {
        let folded = path::fold(path);
        let [first, end] = below(&folded);
        let deeper = self.0.range::<str, _>((Bound::Included(&*first), Bound::Excluded(&*end)));
        let folders = self.0.get(&*folded).into_iter().chain(deeper.map(|(_, names)| names));
        self.at(path).chain(folders.flat_map(Folder::values).flat_map(Jobs::iter))
    }
}

/// The paths below `folder` sort from the first of these up to the second.
pub fn below(folder: &str) -> [String; 2] {
    [format!("{folder}/"), format!("{folder}0")]
}

pub fn texture_topic(stage: &str, key: &str) -> String {
    format!("\0texture\0{stage}\0{key}")
}

pub fn listing_topic(folder: &str, glob: &str) -> String {
    format!("\0listing\0{folder}\0{glob}")
}

//! Which jobs care about which paths.

use std::collections::BTreeSet;

use crate::{job::JobId, path, state::Key};

/// Pairs of a folded path and a job. A topic that is no path starts with a NUL.
#[derive(Default)]
pub struct Index(BTreeSet<(Box<str>, JobId)>);

impl Index {
    pub fn set(&mut self, topic: &str, job: &JobId, cares: bool) {
        let pair = (path::fold(topic).into(), job.clone());
        if cares {
            self.0.insert(pair);
        } else {
            self.0.remove(&pair);
        }
    }

    /// The jobs that care about exactly `topic`.
    pub fn at(&self, topic: &str) -> impl Iterator<Item = &JobId> + use<'_> {
        let topic: Box<str> = path::fold(topic).into();
        self.from(topic.clone()).take_while(move |pair| pair.0 == topic).map(|pair| &pair.1)
    }

    /// The pairs for `path` and for everything below it.
    pub fn under(&self, path: &str) -> impl Iterator<Item = (&str, &JobId)> + use<'_> {
        let path: Box<str> = path::fold(path).into();
        let inside: Box<str> = format!("{path}/").into();
        let at = self.from(path.clone()).take_while(move |pair| pair.0 == path);
        let below = self.from(inside.clone()).take_while(move |pair| pair.0.starts_with(&*inside));
        at.chain(below).map(|(path, job)| (&**path, job))
    }

    fn from(&self, topic: Box<str>) -> impl Iterator<Item = &(Box<str>, JobId)> + use<'_> {
        self.0.range((topic, JobId { node: 0, key: Key::default() })..)
    }
}

pub fn texture_topic(stage: &str, key: &str) -> String {
    format!("\0texture\0{stage}\0{key}")
}

pub fn listing_topic(folder: &str, glob: &str) -> String {
    format!("\0listing\0{folder}\0{glob}")
}

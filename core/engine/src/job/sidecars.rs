//! Decoding the files that other files refer to. Images are cached, since many models share one.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use psxmill_sdk::{Asset, Kinds, Layout, Name, Result, error};

use super::{Run, call::Subject};
use crate::{
    disk::Stamp,
    hash::{self, Hash},
    state::{Fact, Trace},
};

/// Files of images, by the hash of their path and of the options that they were decoded with.
#[derive(Default)]
pub struct ImageCache(Mutex<(HashMap<Hash, Cached>, usize)>);

#[derive(Clone)]
struct Cached {
    stamp: Stamp,
    /// All that decoding the file asked for, which a job that skips that depends on all the same.
    trace: Arc<Trace>,
    decoded: Decoded,
}

/// What is in a file.
#[derive(Clone)]
pub struct Decoded {
    /// That of the first asset, if it is an image.
    pub layout: Option<Layout>,
    /// Empty if the caller wanted only the layout, and the rest was not at hand.
    pub assets: Arc<Vec<Asset>>,
}

impl ImageCache {
    const MOST_BYTES: usize = 128 << 20;
    const MOST_BYTES_AT_REST: usize = 8 << 20;
    const MOST_FILES: usize = 8192;

    fn insert(&self, key: Hash, cached: Cached) {
        let (files, bytes) = &mut *self.0.lock();
        for asset in cached.decoded.assets.iter() {
            if let Asset::Image(image) = asset {
                *bytes += image.colors.len() * 4 + image.indices.len();
            }
        }
        if *bytes > Self::MOST_BYTES || files.len() > Self::MOST_FILES {
            (*files, *bytes) = Default::default();
        }
        files.insert(key, cached);
    }

    /// Lets go of the pixels, unless they are few. Layouts stay.
    pub fn rest(&self) {
        let (files, bytes) = &mut *self.0.lock();
        if *bytes > Self::MOST_BYTES_AT_REST {
            files.values_mut().for_each(|cached| cached.decoded.assets = Arc::default());
            *bytes = 0;
        }
    }
}

impl Run<'_> {
    /// Decodes the file at `path`, which exists and is in bounds; `None` if no plugin finds one of
    /// the `wanted` kinds in it. With no kind wanted, only an image's layout is.
    pub(super) fn decode_file(
        &mut self,
        path: &str,
        wanted: Kinds,
        subject: Subject,
    ) -> Result<Option<Decoded>> {
        let key = hash::of_value(&(path, &subject.settings.options));
        let cached = self.shop.images.0.lock().0.get(&key).cloned();
        if let Some(Cached { stamp, trace, decoded }) = cached
            && (wanted == Kinds::NONE || !decoded.assets.is_empty())
            && !self.task.doubts_stamps
            && Stamp::exact(&self.disk().os(path)) == Some(stamp)
        {
            self.trace(|own, _| own.absorb(&trace));
            return Ok(Some(decoded));
        }

        let (facts, reports) = (self.task.progress.lock().0.facts.len(), self.reports.len());
        let (bytes, _) = self.read(path).map_err(|error| error.within(path))?;
        let wanted = if wanted == Kinds::NONE { Kinds::IMAGE } else { wanted };
        let Some(reader) = self.reader_of(path, &bytes).filter(|r| r.about.reads.meets(wanted))
        else {
            return Ok(None);
        };
        let assets = self.decode_bytes(path, &bytes, subject)?;
        let layout = if let Asset::Image(image) = &assets[0] { Some(image.layout) } else { None };
        let decoded = Decoded { layout, assets: Arc::new(assets) };
        if decoded.assets.iter().all(|asset| asset.kind() == Kinds::IMAGE) {
            // An image's quirks are told where it is a source, and not for each model that looks at it.
            self.reports.truncate(reports);
            let whole = &self.task.progress.lock().0;
            if let [fact @ Fact::Content { stamp, .. }] = &whole.facts[facts..] {
                let (plugins, formats) =
                    (vec![reader.about.name.clone()], formats_for(path, whole));
                let trace = Arc::new(Trace { plugins, formats, facts: vec![fact.clone()] });
                self.shop
                    .images
                    .insert(key, Cached { stamp: *stamp, trace, decoded: decoded.clone() });
            }
        }
        Ok(Some(decoded))
    }

    /// Decodes what a file called `name` holds. The name goes in front of any error.
    pub(super) fn decode_bytes(
        &mut self,
        name: &str,
        bytes: &[u8],
        subject: Subject,
    ) -> Result<Vec<Asset>> {
        let own_name = &Name { dir: subject.name.dir.clone(), ..Name::of(name) };
        let assets = match self.reader_of(name, bytes) {
            Some(reader) => self.decode(reader, name, bytes, Subject { name: own_name, ..subject }),
            None => Err(error!("no plugin reads this kind of file")),
        };
        let assets = assets.map_err(|error| error.within(name))?;
        Ok(assets.into_iter().map(|emitted| emitted.asset).collect())
    }
}

/// The part of a trace's formats that can have come from choosing a reader for `path`.
fn formats_for(path: &str, trace: &Trace) -> Vec<String> {
    let extension = crate::path::extension(path);
    let is_its = |format: &&String| *format == "*" || format.eq_ignore_ascii_case(extension);
    trace.formats.iter().filter(is_its).cloned().collect()
}

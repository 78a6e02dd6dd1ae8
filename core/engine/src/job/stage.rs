//! Staging outputs: writing them under a temporary name, unless the right bytes are there already.

use std::{fs, io::Write, path::PathBuf};

use psxmill_sdk::{Result, abi::host::Content, ensure, error};
use tempfile::{Builder, TempPath};

use super::{Run, check};
use crate::{
    disk::Stamp,
    hash::{self, Hash},
    path,
    state::in_folder,
};

/// An output that is ready to be renamed into place.
pub struct Staged {
    pub path: String,
    pub hash: Hash,
    pub is_main: bool,
    pub content: StagedContent,
    /// The scratch file that it was made from.
    pub(super) origin: Option<PathBuf>,
}

pub enum StagedContent {
    New(TempPath),
    /// The file in its place had the same bytes when it had this stamp.
    InPlace(Stamp),
}

impl Run<'_> {
    pub(super) fn stage_output(
        &mut self,
        path: String,
        content: Content,
        is_main: bool,
    ) -> Result<()> {
        let (hash, len, origin) = match content {
            Content::Bytes(bytes) => (hash::of_bytes(bytes), bytes.len() as u64, None),
            Content::OnDisk(file) => {
                self.check_handed(file)?;
                (
                    hash::of_stream(fs::File::open(file)?)?,
                    fs::metadata(file)?.len(),
                    Some(file.to_owned()),
                )
            }
        };
        let path = self.respelled(path, is_main);
        let folded = path::fold(&path);
        if let Some(&earlier) = self.staged_at.get(&*folded) {
            let earlier = &mut self.staged[earlier];
            let agree = earlier.hash == hash && !(earlier.is_main && is_main);
            ensure!(agree, "it would write {path} twice");
            earlier.is_main |= is_main;
            return Ok(());
        }
        let previous =
            self.task.previous.as_ref().and_then(|record| record.outputs.get(self.staged.len()));
        let in_place = match previous.filter(|old| old.path == path) {
            Some(old) if old.hash == hash => check::unchanged(self.disk(), &path, hash, old.stamp),
            Some(old) if Stamp::exact(&self.disk().os(&path)) == Some(old.stamp) => None,
            _ => check::unchanged(self.disk(), &path, hash, Stamp::void_of(len)),
        };
        let content = match in_place {
            Some(stamp) => StagedContent::InPlace(stamp),
            None => StagedContent::New(self.write_temporary(&path, content).map_err(|cause| {
                self.obstacle(&path);
                error!("{path} cannot be written: {}", crate::state::plainly(&cause))
            })?),
        };
        self.staged_at.insert(folded.into(), self.staged.len());
        self.staged.push(Staged { path, hash, is_main, content, origin });
        Ok(())
    }

    /// Takes back the sidecars that a step made beside a file which has since been decoded.
    pub(super) fn unstage_siblings(&mut self, file: &std::path::Path) {
        let Some(scratch) = self.scratch.iter().find(|scratch| file.starts_with(scratch)) else {
            return;
        };
        self.staged.retain(|staged| {
            !staged.origin.as_ref().is_some_and(|origin| origin.starts_with(scratch))
        });
        self.staged_at =
            self.staged.iter().zip(0..).map(|(s, i)| (path::fold(&s.path).into(), i)).collect();
    }

    fn write_temporary(&self, path: &str, content: Content) -> std::io::Result<TempPath> {
        let folder = self.shop.staging().unwrap_or_else(|| self.disk().os(path::folder(path)));
        let mut builder = Builder::new();
        builder.prefix(".psxmill-");
        let create = |temporary: &std::path::Path| match content {
            Content::OnDisk(file)
                if self.is_scratch(file) && fs::hard_link(file, temporary).is_ok() =>
            {
                Ok(None)
            }
            _ => fs::File::create_new(temporary).map(Some),
        };
        let (file, temporary) =
            in_folder(&folder, || builder.make_in(&folder, create))?.into_parts();
        match (file, content) {
            (Some(mut file), Content::Bytes(bytes)) => file.write_all(bytes)?,
            (Some(mut file), Content::OnDisk(source)) => {
                std::io::copy(&mut fs::File::open(source)?, &mut file)?;
            }
            (None, _) => {}
        }
        Ok(temporary)
    }
}

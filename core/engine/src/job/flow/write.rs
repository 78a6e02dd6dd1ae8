//! Writing an asset to each of its stage's templates that can hold it.

use psxmill_sdk::{Asset, File, Kinds, Result, abi::host::Content, bail};

use super::{Flow, Run, output_of};
use crate::{config::Settings, job::call::OwnFile, path};

impl Run<'_> {
    /// Leaves the asset as the first writer that changed it says it was written.
    pub(super) fn write(&mut self, flow: &mut Flow, settings: &Settings) -> Result<()> {
        let (mut written, mut as_written) = (settings.to.is_empty(), None);
        let pipeline = &self.shop.project.pipeline;
        for template in &settings.to {
            let output = output_of(template, &flow.item);
            let same_format = path::extension(&output).eq_ignore_ascii_case(&flow.extension);
            let writer = self.writer_of(self.stage.write_as.as_deref(), &output);
            match (&flow.asset, writer) {
                _ if flow.item.is_placed && same_format && !flow.item.is_input => {}
                (Asset::Image(_), _) if pipeline.leaves_to_recipe(self.stage, template) => {}
                (Asset::Image(image), _) if self.is_served_by(&output, &flow.item, image) => {}
                (asset, Ok(writer)) if writer.about.writes.meets(asset.kind()) => {
                    let in_memory = match asset {
                        Asset::File(File::OnDisk(file)) => {
                            Some(File::Bytes(self.read(&self.disk().path_of(file))?.0).into())
                        }
                        _ => None,
                    };
                    let asset = in_memory.as_ref().unwrap_or(asset);
                    let given = self.call(
                        writer,
                        flow.subject(settings, &output),
                        OwnFile::Output,
                        |plugin, call, host| plugin.write(call, host, asset),
                    )?;
                    as_written = as_written.or(given.assets.into_iter().next());
                }
                (Asset::File(File::OnDisk(_)), Ok(writer))
                    if !same_format && self.is_readable(&flow.extension, writer.about.writes) =>
                {
                    let only = &Settings { to: vec![template.clone()], ..settings.clone() };
                    for mut decoded in self.decode_made_file(flow, only)? {
                        self.write(&mut decoded, only)?;
                    }
                }
                (Asset::File(File::OnDisk(file)), _) => {
                    self.stage_output(output, Content::OnDisk(file), true)?
                }
                (Asset::File(File::Bytes(bytes)), _) => {
                    self.stage_output(output, Content::Bytes(bytes), true)?
                }
                (_, Ok(_)) => continue,
                (_, Err(no_writer)) => return Err(no_writer),
            }
            written = true;
        }
        if !written {
            let (kind, stem) = (flow.asset.kind(), &flow.item.name.stem);
            if flow.item.suffix.is_empty() {
                bail!(
                    "it gives {kind}, which no output can hold; name one for each kind, as in `{{stem}}.{{obj,png}}`"
                );
            }
            self.warn(format!("{stem} is {kind}, which no output can hold"));
        }
        if let Some(emitted) =
            as_written.filter(|emitted| emitted.asset.kind() == flow.asset.kind())
        {
            (flow.asset, flow.changed) = (emitted.asset, true);
        }
        Ok(())
    }

    fn is_readable(&self, extension: &str, wanted: Kinds) -> bool {
        self.shop
            .project
            .catalog
            .readers_of(&path::fold(extension))
            .any(|reader| reader.about.reads.meets(wanted))
    }
}

//! Decoding one file the way a job would, for `psxmill info`.

use std::sync::Arc;

use psxmill_sdk::{Asset, Result, TextureSource, error};

use super::{JobId, Run, Task, Workshop, call::Subject};
use crate::{
    Inspection, Project,
    state::{Key, Reason},
};

/// Decodes the first input of the project's first stage.
pub fn inspect(project: Project) -> Result<Inspection> {
    let shop = &Workshop::new(project, 1, 0, Arc::default());
    let task = &Arc::new(Task::new(JobId { node: 0, key: Key::default() }, Vec::new()));
    let mut run = Run::new(shop, task, Reason::New);
    let (stage, name) = (run.stage, &run.stage.inputs[0]);
    run.subject.clone_from(&name.source);
    let subject = Subject { name, settings: &stage.settings, output: "", needs: &[], inputs: &[] };

    let (bytes, _) = run.read(&name.source)?;
    let named =
        stage.read_as.as_deref().map(|name| shop.project.catalog.named(name)).transpose()?;
    let reader = named.or_else(|| run.reader_of(&name.source, &bytes));
    let reader = reader.ok_or_else(|| error!("no plugin reads this kind of file"))?;
    let assets = run.decode(reader, &name.source, &bytes, subject)?;
    let mut textures = Vec::new();
    for emitted in &assets {
        let Asset::Model(model) = &emitted.asset else { continue };
        for texture in &model.textures {
            let TextureSource::File(path) = &texture.source else { continue };
            let found = run
                .texture(texture, false, subject)
                .inspect_err(|error| run.warn(error.to_string()));
            textures.push((path.clone(), found.ok().flatten().map(|(layout, _)| layout)));
        }
    }
    textures.sort_by(|a, b| a.0.cmp(&b.0));
    textures.dedup();
    Ok(Inspection {
        reader: reader.about.name.clone(),
        assets: assets.into_iter().map(|emitted| (emitted.suffix, emitted.asset)).collect(),
        textures,
        reports: run.reports.into_iter().map(Into::into).collect(),
    })
}

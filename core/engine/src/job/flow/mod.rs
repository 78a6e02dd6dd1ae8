//! The way of assets through one node: loaded, passed through its steps, written and stored.

mod load;
mod write;

use std::sync::Arc;

use psxmill_sdk::{Asset, File, Kinds, Name, Result, Step, bail};

use super::{
    Run,
    call::{Emitted, OwnFile, Subject},
};
use crate::{
    config::{Node, Pipeline, Settings, Template},
    hash::{self, Hash},
    path,
    state::{Content, Item, Key, Need, Placing},
};

/// An asset inside a job.
pub struct Flow {
    key: Key,
    /// Its `content` says where the asset came from, until a plugin changes it.
    item: Item,
    asset: Asset,
    /// That of its source, or of the file that a step last made of it.
    extension: String,
    changed: bool,
}

type Products = Vec<(Key, Arc<Item>)>;

/// Whether another job needs the assets that come out of `node`.
pub fn passes_on(pipeline: &Pipeline, node: &Node) -> bool {
    let mut consumers = pipeline.consumers(node.stage);
    !node.is_last
        || pipeline.stages[node.stage].fed.is_some()
        || consumers.any(|stage| !stage.takes_files)
}

impl Run<'_> {
    /// Does the job, and gives what it passes on; `None` if its source is gone.
    pub(super) fn flow(&mut self) -> Result<Option<Products>> {
        if self.node.gathers {
            return self.gather().map(Some);
        }
        if let Some((key, item)) = self.task.inputs.first()
            && matches!(item.placing, Placing::Taken(_))
        {
            let item = Item { is_placed: true, ..Item::clone(item) };
            return Ok(Some(vec![(key.clone(), item.into())]));
        }
        let Some((key, item)) = self.choose_input()? else { return Ok(Some(Vec::new())) };
        if !item.name.source.is_empty() {
            self.subject.clone_from(&item.name.source);
        }
        let settings = &*self.stage.settings_for(&item.name.source);
        let Some(mut flows) = self.load(key, item, settings)? else { return Ok(None) };
        for (plugin, step) in &self.stage.steps[self.node.steps.clone()] {
            let mut next = Vec::new();
            for flow in flows {
                for flow in self.adapt(flow, *step, settings)? {
                    self.step(plugin, *step, flow, settings, &mut next)?;
                }
            }
            flows = next;
        }
        let passes_on = passes_on(&self.shop.project.pipeline, self.node);
        let mut products = Vec::new();
        for mut flow in flows {
            if self.node.is_last {
                self.write(&mut flow, settings)?;
            }
            products.extend(passes_on.then(|| self.product(flow)).transpose()?);
        }
        Ok(Some(products))
    }

    fn step(
        &mut self,
        plugin: &str,
        step: Step,
        flow: Flow,
        settings: &Settings,
        next: &mut Vec<Flow>,
    ) -> Result<()> {
        if !flow.is_for(plugin, step)? {
            next.push(flow);
            return Ok(());
        }
        let output = flow.first_output(settings);
        let given = self.call(
            self.shop.project.catalog.named(plugin)?,
            flow.subject(settings, &output),
            OwnFile::None,
            |plugin, call, host| plugin.step(call, host, &flow.asset),
        )?;
        next.extend(given.assets.into_iter().map(|emitted| flow.then(emitted)));
        Ok(())
    }

    fn gather(&mut self) -> Result<Products> {
        let (stage, task) = (self.stage, self.task);
        let (plugin, step) = &stage.steps[self.node.steps.start];
        let (mut flows, mut products) = (Vec::new(), Products::new());
        for (key, item) in &task.inputs {
            if item.is_placed {
                let is_image = !matches!(item.placing, Placing::Taken(_));
                products.extend(is_image.then(|| (key.clone(), item.clone())));
                continue;
            }
            let settings = &*stage.settings_for(&item.name.source);
            let within = |error: psxmill_sdk::Error| error.within(&item.name.source);
            for flow in self.load(key.clone(), item, settings).map_err(within)?.unwrap_or_default()
            {
                for flow in self.adapt(flow, *step, settings).map_err(within)? {
                    if flow.is_for(plugin, *step).map_err(within)? {
                        flows.push(flow);
                    } else {
                        products.push(self.product(flow)?);
                    }
                }
            }
        }
        if stage.is_recipe() {
            if flows.is_empty() {
                return Ok(products);
            }
            self.note_surroundings(flows.iter_mut().filter_map(|flow| match &mut flow.asset {
                Asset::Image(image) => Some((&flow.item, image)),
                _ => None,
            }));
        }
        flows.sort_by_cached_key(|flow| (flow.item.name.key(), flow.key.clone()));

        let name = Name { stem: stage.name.clone(), ..Name::default() };
        let needs: Vec<Need> =
            flows.iter().flat_map(|flow| flow.item.needs.iter().cloned()).collect();
        let source_hash =
            hash::of_value(&flows.iter().map(|flow| flow.item.source_hash).collect::<Vec<_>>());
        let content = Content::File { hash: 0, extension: String::new() };
        let own = Item { needs, source_hash, ..Item::new(name, content) };
        let output = &stage.settings.to.first().map(|to| output_of(to, &own)).unwrap_or_default();
        let items: Vec<&Item> = flows.iter().map(|flow| &flow.item).collect();
        let settings: Vec<_> =
            items.iter().map(|item| stage.settings_for(&item.name.source)).collect();
        let inputs = flows
            .iter()
            .zip(&settings)
            .map(|(flow, s)| (&flow.item.name, s.options.json(plugin), &flow.asset));
        let subject = Subject {
            name: &own.name,
            settings: &stage.settings,
            output,
            needs: &own.needs,
            inputs: &items,
        };
        let given = self.call(
            self.shop.project.catalog.named(plugin)?,
            subject,
            OwnFile::None,
            |plugin, call, host| plugin.gather(call, host, &inputs.collect::<Vec<_>>()),
        )?;

        for emitted in given.assets {
            let flow = match emitted.input.map(|i| &flows[i]) {
                Some(input) => input.then(emitted),
                None => Flow::after(&Key::default(), &own, "", emitted),
            };
            products.push(self.product(flow)?);
        }
        // The last good asset stands in for an input that failed.
        let failed: Vec<&Key> =
            given.failed.iter().filter_map(|&i| Some(&flows.get(i)?.key)).collect();
        products.retain(|(key, _)| !failed.contains(&key));
        let last_good = task.previous.iter().flat_map(|record| &record.products);
        products.extend(
            last_good
                .filter(|(key, item)| {
                    failed.contains(&key) && item.blobs().all(|b| self.shop.blobs.has(b))
                })
                .cloned(),
        );
        Ok(products)
    }

    /// Stores an asset for the next job.
    fn product(&mut self, flow: Flow) -> Result<(Key, Arc<Item>)> {
        let Flow { key, mut item, mut asset, extension, mut changed } = flow;
        match &mut asset {
            Asset::Model(model) if self.node.looks_up => {
                // Textures may be renamed.
                (item.needs, changed) = (self.needs_of(model, &item)?, true);
            }
            Asset::Model(_) => {}
            _ => item.needs.clear(),
        }
        if changed || matches!(item.content, Content::Source(_)) {
            item.content = self.store(asset, &extension)?;
        }
        Ok((key, Arc::new(item)))
    }

    /// `extension` is kept with a file.
    pub(super) fn store(&mut self, asset: Asset, extension: &str) -> Result<Content> {
        let blobs = &self.shop.blobs;
        let as_file = |hash| Content::File { hash, extension: extension.into() };
        let layout = if let Asset::Image(image) = &asset { Some(image.layout) } else { None };
        let stored = match asset {
            Asset::File(File::Bytes(bytes)) => blobs.put(bytes).map(as_file),
            Asset::File(File::OnDisk(file)) => blobs.put_file(&file).map(as_file),
            asset => blobs
                .put(hash::encode(&asset, Vec::new()))
                .map(|hash| Content::Asset { hash, layout }),
        };
        stored.or_else(|error| {
            self.obstacle(crate::state::FOLDER);
            bail!("its result cannot be stored: {}", crate::state::plainly(&error))
        })
    }

    pub(super) fn load_asset(&mut self, hash: Hash) -> Result<Asset> {
        let asset = self.shop.blobs.get(hash).and_then(|bytes| postcard::from_bytes(&bytes).ok());
        asset.map_or_else(|| self.state_lost(), Ok)
    }

    fn state_lost<T>(&mut self) -> Result<T> {
        self.found_state_lost = true;
        self.obstacle(crate::state::FOLDER);
        bail!("a stored asset that it needs is gone or damaged")
    }
}

impl Flow {
    /// An item as it enters a job.
    fn new(key: Key, item: Item, asset: Asset) -> Self {
        let extension = match &item.content {
            Content::File { extension, .. } => extension.clone(),
            _ => item.name.ext.clone(),
        };
        Self { key, item, asset, extension, changed: false }
    }

    /// What a plugin emitted when it was called about this.
    fn then(&self, emitted: Emitted) -> Self {
        Self::after(&self.key, &self.item, &self.extension, emitted)
    }

    /// What a plugin emitted when it was called about `item`.
    fn after(key: &Key, item: &Item, extension: &str, emitted: Emitted) -> Self {
        let Emitted { suffix, mut asset, .. } = emitted;
        let key = if suffix.is_empty() { key.clone() } else { format!("{key}\0{suffix}").into() };
        let (mut item, mut extension) = (item.clone(), extension.to_owned());
        item.name.stem += &suffix;
        item.suffix += &suffix;
        match &mut asset {
            Asset::Image(image) => image.layout.usage = image.layout.usage.or(item.usage),
            Asset::File(File::OnDisk(file)) => {
                extension = path::extension(&path::from_os(file)).into()
            }
            _ => {}
        }
        // What a gather makes has no source to take an extension from.
        if item.name.source.is_empty() {
            item.name.ext.clone_from(&extension);
        }
        Self { key, item, asset, extension, changed: true }
    }

    /// Whether a step acts on this asset. A source's extra assets go past one that cannot take them.
    fn is_for(&self, plugin: &str, step: Step) -> Result<bool> {
        let kind: Kinds = self.asset.kind();
        if !step.takes.meets(kind) && self.item.suffix.is_empty() {
            bail!("`{plugin}` takes {}, and this is {kind}", step.takes);
        }
        Ok(step.takes.meets(kind) && !self.item.is_placed)
    }

    fn first_output(&self, settings: &Settings) -> String {
        settings.to.first().map(|to| output_of(to, &self.item)).unwrap_or_default()
    }

    fn subject<'a>(&'a self, settings: &'a Settings, output: &'a str) -> Subject<'a> {
        Subject { name: &self.item.name, settings, output, needs: &self.item.needs, inputs: &[] }
    }
}

/// A template with no stem in it still tells a source's extra assets apart.
pub(super) fn output_of(template: &Template, item: &Item) -> String {
    let mut output = template.expand(&item.name, item.source_hash);
    if !item.suffix.is_empty() && !template.has_field("stem") && !template.has_field("STEM") {
        let end = output.len() - path::file_name(&output).len() + path::stem(&output).len();
        output.insert_str(end, &item.suffix);
    }
    output
}

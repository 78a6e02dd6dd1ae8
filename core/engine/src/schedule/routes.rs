//! Where sources and the results of jobs go next.

use std::sync::Arc;

use psxmill_sdk::Name;

use crate::{
    config::{NodeId, Pipeline, Stage},
    path,
    state::{Content, Item, Key, Record, Role, texture_key},
};

/// An item for a node.
pub struct Offer {
    pub node: NodeId,
    pub key: Key,
    pub item: Arc<Item>,
}

/// The offers that a file makes by being there.
pub fn of_source<'a>(pipeline: &'a Pipeline, file: &'a str) -> impl Iterator<Item = Offer> + 'a {
    pipeline.stages.iter().filter_map(move |stage| {
        let found = stage.matches(file)?;
        let role = if found.by_folder { Role::InFolder } else { Role::Matched };
        let name = Name { dir: found.dir.into(), ..Name::of(file) };
        Some(into(stage, || file.into(), Item::new(name, Content::Source(role))))
    })
}

/// The offers of the sources that were given by name.
pub fn of_inputs(stage: &Stage) -> impl Iterator<Item = Offer> {
    let item = |name: &Name| Item::new(name.clone(), Content::Source(Role::Named));
    stage.inputs.iter().map(move |name| into(stage, || name.source[..].into(), item(name)))
}

/// The offers that a job of node `from` makes with this record.
pub fn of_record(pipeline: &Pipeline, from: NodeId, record: &Record) -> Vec<Offer> {
    let (node, stage) = (&pipeline.nodes[from], pipeline.stage_of(from));
    let mut offers = Vec::new();
    if let Some(next) = node.next {
        for (key, item) in &record.products {
            offers.push(Offer { node: next, key: key.clone(), item: item.clone() });
            offers.extend(
                node.looks_up.then(|| requests(pipeline, stage, item)).into_iter().flatten(),
            );
        }
        // What a step leaves beside the output counts among the stage's files.
        if record.outputs.is_empty() {
            return offers;
        }
    }
    for consumer in pipeline.consumers(node.stage) {
        if consumer.takes_files {
            for output in record.outputs.iter().filter(|output| !consumer.excludes(&output.path)) {
                let below = stage
                    .templates()
                    .filter_map(|to| path::below(path::folder(&output.path), &to.folder()));
                let name = Name {
                    dir: below.min_by_key(|dir| dir.len()).unwrap_or_default().into(),
                    ..Name::of(&output.path)
                };
                let item = Item {
                    source_hash: output.hash,
                    ..Item::new(name, Content::Source(Role::Named))
                };
                offers.push(into(consumer, || output.path[..].into(), item));
            }
        } else if node.is_last {
            for (key, item) in
                record.products.iter().filter(|(_, item)| !consumer.excludes(&item.name.source))
            {
                offers.push(into(
                    consumer,
                    || format!("{}\0{key}", stage.name).into(),
                    Item::clone(item),
                ));
            }
        }
    }
    offers
}

/// What a model asks of its stage's `textures`. An image may ask to be written there.
fn requests<'a>(
    pipeline: &'a Pipeline,
    stage: &'a Stage,
    model: &'a Item,
) -> impl Iterator<Item = Offer> + 'a {
    let is_left = model.content.layout().is_some()
        && stage.templates().any(|to| pipeline.leaves_to_recipe(stage, to));
    let itself = stage.textures.filter(|_| is_left).map(|textures| {
        into(&pipeline.stages[textures], Key::default, Item { is_input: true, ..model.clone() })
    });
    itself.into_iter().chain(model.needs.iter().filter_map(|need| {
        let textures = &pipeline.stages[stage.textures?];
        let mut name = need.name.clone();
        if let Some(fed) = textures.fed.as_ref().filter(|fed| !fed.by_recipe) {
            name.dir = fed.dir_of(path::folder(&name.source));
        }
        let is_embedded = !matches!(need.content, Content::Source(_));
        let source_hash = if is_embedded { model.source_hash } else { 0 };
        let item = Item {
            usage: stage.usage.or(need.usage),
            placing: need.placing,
            source_hash,
            ..Item::new(name, need.content.clone())
        };
        Some(into(textures, Key::default, item))
    }))
}

fn into(stage: &Stage, key: impl FnOnce() -> Key, item: Item) -> Offer {
    let key = if stage.fed.is_some() { texture_key(&item.name) } else { key() };
    Offer { node: stage.nodes[0], key, item: Arc::new(item) }
}

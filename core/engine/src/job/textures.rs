//! Giving a plugin its textures: finished by their stage, or else as their files have them.

use std::sync::Arc;

use psxmill_sdk::{
    Asset, Blend, Image, Kinds, Layout, Model, Name, Result, Texture, TextureSource, Usage, bail,
    mesh::Pool,
};

use super::{Finished, Run, call::Subject};
use crate::{
    path,
    state::{Content, Fact, Item, Need, Role, texture_key},
};

/// A texture's layout, with its pixels if they were asked for.
type Answer = (Layout, Option<Arc<Image>>);

impl Run<'_> {
    pub(super) fn texture(
        &mut self,
        texture: &Texture,
        pixels: bool,
        subject: Subject,
    ) -> Result<Option<Answer>> {
        let id = id_of(texture);
        let need = subject.needs.iter().find(|need| Some(&need.id) == id);
        let answer = match (need, &texture.source) {
            (Some(need), _) => self.finished(need, pixels)?,
            (None, TextureSource::File(path)) => self.unfinished(path, pixels, subject)?,
            (None, TextureSource::Embedded(image)) => {
                Some((image.layout, pixels.then(|| Arc::new(Image::clone(image)))))
            }
            (None, TextureSource::Unknown) => return Ok(None),
        };
        if answer.is_none() {
            self.warn(format!(
                "the texture {} was not found, or is no image that a plugin reads",
                id.unwrap_or(&texture.name)
            ));
        }
        Ok(answer)
    }

    fn finished(&mut self, need: &Need, pixels: bool) -> Result<Option<Answer>> {
        let (stage, key) = (need.stage.clone(), texture_key(&need.name));
        let finished = self
            .task
            .textures
            .get(&(stage.clone(), key.clone()))
            .copied()
            .unwrap_or(Finished::Missing);
        self.fact(Fact::Texture { stage, key, pixels, hash: finished.hash(pixels) });
        match finished {
            Finished::Ready { layout, .. } if !pixels => Ok(Some((layout, None))),
            Finished::Ready { layout, hash } => {
                Ok(Some((layout, Some(Arc::new(self.load_asset(hash)?.into_image()?)))))
            }
            Finished::Missing => Ok(None),
            Finished::Failed => bail!("the texture {} failed", need.id),
        }
    }

    fn unfinished(&mut self, path: &str, pixels: bool, subject: Subject) -> Result<Option<Answer>> {
        let Ok(Some(path)) = self.locate(path) else { return Ok(None) };
        let wanted = if pixels { Kinds::IMAGE } else { Kinds::NONE };
        let Some(decoded) = self.decode_file(&path, wanted, subject)? else { return Ok(None) };
        let image = match decoded.assets.first() {
            Some(Asset::Image(image)) if pixels => Some(Arc::new(image.clone())),
            _ => None,
        };
        Ok(decoded.layout.map(|layout| (layout, image)))
    }

    /// The textures that the stage's `textures` is to finish for a model.
    pub(super) fn needs_of(&mut self, model: &Model, item: &Item) -> Result<Vec<Need>> {
        let Some(stage) = self.stage.textures.map(|i| &self.shop.project.pipeline.stages[i]) else {
            return Ok(vec![]);
        };
        let by_recipe = stage.fed.as_ref().is_some_and(|fed| fed.by_recipe);
        let mut is_used = vec![false; model.materials.len()];
        model.faces.iter().for_each(|face| is_used[face.material as usize] = true);
        let used = model.materials.iter().zip(is_used).filter(|(_, is_used)| *is_used);
        let (mut needs, mut ids) = (Vec::<Need>::new(), Pool::default());
        for (material, _) in used {
            let Some(texture) = material.texture.map(|i| &model.textures[i as usize]) else {
                continue;
            };
            let is_wanted = !(by_recipe && texture.stated_sampler.is_some());
            let Some(id) = id_of(texture).filter(|_| is_wanted).cloned() else { continue };
            let usage = if material.blend == Blend::Opaque { Usage::NONE } else { Usage::BLENDED };
            if let Some(need) = needs.get_mut(ids.index(id.clone()) as usize) {
                need.usage = need.usage.or(usage);
                continue;
            }
            let (name, content) = match &texture.source {
                TextureSource::Embedded(image) => {
                    let name = Name { stem: id.clone(), ..item.name.clone() };
                    (name, self.store(Asset::Image(Image::clone(image)))?)
                }
                _ => (
                    Name { dir: item.name.dir.clone(), ..Name::of(&id) },
                    Content::Source(Role::Texture),
                ),
            };
            needs.push(Need { id, stage: stage.name.clone(), name, content, usage });
        }
        Ok(needs)
    }

    /// Takes into a model the textures that lie in a scratch folder, which will not last.
    pub(super) fn embed_scratch_textures(
        &mut self,
        model: &mut Model,
        subject: Subject,
    ) -> Result<()> {
        for texture in &mut model.textures {
            let TextureSource::File(file) = &texture.source else { continue };
            if self.is_scratch(&self.disk().os(file))
                && let Some((_, Some(image))) = self.unfinished(file, true, subject)?
            {
                let Texture { name, source, .. } = Texture::embedded(
                    &subject.name.stem,
                    path::stem(file),
                    Arc::unwrap_or_clone(image),
                );
                (texture.name, texture.source) = (name, source);
            }
        }
        Ok(())
    }
}

/// What a [`Need`] knows a texture by.
fn id_of(texture: &Texture) -> Option<&String> {
    match &texture.source {
        TextureSource::File(path) => Some(path),
        TextureSource::Embedded(_) => Some(&texture.name),
        TextureSource::Unknown => None,
    }
}

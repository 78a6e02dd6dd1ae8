//! What the writers of models have in common: sizing textures up, and saving them beside a model.

use crate::{
    Job, Layout, Model, Result, Texture, TextureSource,
    console::Pin,
    paths,
    text::{UniqueNames, file_safe},
};

/// A texture's file beside the output.
#[derive(Clone)]
pub struct SavedTexture<'host> {
    /// The file's name.
    pub name: String,
    content: Content<'host>,
}

#[derive(Clone)]
enum Content<'host> {
    /// That of the file at this path.
    Source(String),
    Encoded(&'host [u8]),
    Missing,
}

impl SavedTexture<'_> {
    /// The layout of the image in the file, which its writer's options may have changed.
    pub fn layout(&self, job: &Job) -> Result<Option<Layout>> {
        let assets = match &self.content {
            Content::Source(path) => job.decode(path)?,
            Content::Encoded(bytes) => job.decode_bytes(&self.name, bytes)?,
            Content::Missing => return Ok(None),
        };
        assets.into_iter().next().map(|asset| Ok(asset.into_image()?.layout)).transpose()
    }
}

impl<'host> Job<'host> {
    /// The [layout](Job::layout) of each of the model's textures.
    pub fn layouts(&self, model: &Model) -> Result<Vec<Option<Layout>>> {
        model.textures.iter().map(|texture| self.layout(texture)).collect()
    }

    /// Puts each of the model's textures beside the output as a file with this extension, and
    /// gives the files' names. One that is there already, as its own source, is left alone.
    ///
    /// A missing texture keeps the name it was asked for by, and an unknown one has none.
    pub fn save_textures(&self, model: &Model, extension: &str) -> Result<Vec<Option<String>>> {
        let saved = self.save_texture_files(model, extension)?;
        Ok(saved.into_iter().map(|saved| Some(saved?.name)).collect())
    }

    /// The same, for a writer that has to know what the files hold.
    pub fn save_texture_files(
        &self,
        model: &Model,
        extension: &str,
    ) -> Result<Vec<Option<SavedTexture<'host>>>> {
        let mut names = UniqueNames::default();
        let mut saved: Vec<Option<SavedTexture>> = Vec::new();
        let mut firsts = foldhash::HashMap::default();
        for (i, texture) in model.textures.iter().enumerate() {
            let path = source_path(texture);
            let first = *firsts.entry((path, &texture.name, texture.palette)).or_insert(i);
            let file = match saved.get(first) {
                Some(file) => file.clone(),
                None => self.save_texture(texture, extension, &mut names)?,
            };
            saved.push(file);
        }
        Ok(saved)
    }

    fn save_texture(
        &self,
        texture: &Texture,
        extension: &str,
        names: &mut UniqueNames,
    ) -> Result<Option<SavedTexture<'host>>> {
        let palette =
            if texture.palette > 0 { format!("_p{}", texture.palette) } else { "".into() };
        let stem = names.claim(&file_safe(&format!("{}{palette}", texture.name)));
        let name = format!("{stem}.{extension}");
        let source = source_path(texture);
        let same_format = |path: &&str| paths::extension(path).eq_ignore_ascii_case(extension);
        if let Some(source) = source.filter(same_format).filter(|_| texture.palette == 0) {
            let found = self.find_from("", source);
            let in_place = paths::folder(&found.path) == paths::folder(&self.output());
            if found.exists && (in_place || !self.textures_are_finished()) {
                let name = if in_place {
                    paths::file_name(&found.path).into()
                } else {
                    self.write_beside(&name, self.read(&found.path)?)?;
                    name
                };
                return Ok(Some(SavedTexture { name, content: Content::Source(found.path) }));
            }
        }
        let Some(mut image) = self.texture(texture)? else {
            let name = source.map(|path| paths::file_name(path).into());
            return Ok(name.map(|name| SavedTexture { name, content: Content::Missing }));
        };
        if texture.palette > 0 {
            image = image.with_palette(texture.palette);
        }
        let is_for_it =
            |stated: &Layout| image.layout.place.is_none() && stated.size == image.layout.size;
        if let Some(stated) = texture.stated_layout().filter(is_for_it) {
            Pin::set(&mut image, &stated)?;
        }
        let bytes = self.encode(&name, &image.into())?;
        self.write_beside(&name, bytes)?;
        Ok(Some(SavedTexture { name, content: Content::Encoded(bytes) }))
    }
}

fn source_path(texture: &Texture) -> Option<&str> {
    match &texture.source {
        TextureSource::File(path) => Some(path),
        _ => None,
    }
}

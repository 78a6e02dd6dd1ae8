//! What the writers of models have in common: sizing textures up, and saving them beside a model.

use crate::{
    Job, Layout, Model, Result, Texture, TextureSource, paths,
    text::{UniqueNames, file_safe},
};

impl Job<'_> {
    /// The [layout](Job::layout) of each of the model's textures.
    pub fn layouts(&self, model: &Model) -> Result<Vec<Option<Layout>>> {
        model.textures.iter().map(|texture| self.layout(texture)).collect()
    }

    /// Puts each of the model's textures beside the output as a file with this extension, and
    /// gives the files' names. One that is there already, as its own source, is left alone.
    ///
    /// A missing texture keeps the name it was asked for by, and an unknown one has none.
    pub fn save_textures(&self, model: &Model, extension: &str) -> Result<Vec<Option<String>>> {
        let mut names = UniqueNames::default();
        let mut saved: Vec<Option<String>> = Vec::new();
        let mut firsts = foldhash::HashMap::default();
        for (i, texture) in model.textures.iter().enumerate() {
            let path = source_path(texture);
            let first = *firsts.entry((path, &texture.name, texture.palette)).or_insert(i);
            let name = match saved.get(first) {
                Some(name) => name.clone(),
                None => self.save_texture(texture, extension, &mut names)?,
            };
            saved.push(name);
        }
        Ok(saved)
    }

    fn save_texture(
        &self,
        texture: &Texture,
        extension: &str,
        names: &mut UniqueNames,
    ) -> Result<Option<String>> {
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
                if in_place {
                    return Ok(Some(paths::file_name(&found.path).into()));
                }
                self.write_beside(&name, self.read(&found.path)?)?;
                return Ok(Some(name));
            }
        }
        let Some(mut image) = self.texture(texture)? else {
            return Ok(source.map(|path| paths::file_name(path).into()));
        };
        if texture.palette > 0 {
            image = image.with_palette(texture.palette);
        }
        self.write_beside(&name, self.encode(&name, &image.into())?)?;
        Ok(Some(name))
    }
}

fn source_path(texture: &Texture) -> Option<&str> {
    match &texture.source {
        TextureSource::File(path) => Some(path),
        _ => None,
    }
}

//! The faces of a tidy OBJ file, read without the product's code.

use std::{collections::HashMap, fs, path::Path};

use psxmill_sdk::{Vec2, Vec3};

#[derive(Debug)]
pub struct Face {
    pub corners: Vec<Corner>,
    pub material: String,
    /// The file name in `map_Kd`.
    pub texture: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub position: Vec3,
    pub uv: Option<Vec2>,
    /// Its own, or else its material's.
    pub color: Vec3,
}

pub fn faces(path: &Path) -> Vec<Face> {
    let text = fs::read_to_string(path).unwrap();
    let library = fs::read_to_string(path.with_extension("mtl")).unwrap_or_default();
    let (mut vertices, mut uvs, mut faces) = (Vec::new(), Vec::new(), Vec::new());
    let (mut colors, mut textures, mut material) = (HashMap::new(), HashMap::new(), "");
    for (word, rest) in library.lines().chain(text.lines()).filter_map(|l| l.split_once(' ')) {
        let numbers = || rest.split(' ').map(|n| n.parse().unwrap()).collect::<Vec<f32>>();
        match word {
            "newmtl" | "usemtl" => material = rest,
            "Kd" => drop(colors.insert(material, Vec3::from_slice(&numbers()))),
            "map_Kd" => drop(textures.insert(material, rest.to_owned())),
            "v" => vertices.push(numbers()),
            "vt" => uvs.push(Vec2::from_slice(&numbers())),
            "f" => {
                let corner = |field: &str| {
                    let mut indices = field.split('/').map(|index| index.parse::<usize>().ok());
                    let vertex = &vertices[indices.next().flatten().unwrap() - 1];
                    let color = vertex.get(3..6).map(Vec3::from_slice);
                    Corner {
                        position: Vec3::from_slice(vertex),
                        uv: indices.next().flatten().map(|index| uvs[index - 1]),
                        color: color.or(colors.get(material).copied()).unwrap_or(Vec3::ONE),
                    }
                };
                let (corners, texture) =
                    (rest.split(' ').map(corner).collect(), textures.get(material));
                faces.push(Face { corners, material: material.into(), texture: texture.cloned() });
            }
            _ => {}
        }
    }
    faces
}

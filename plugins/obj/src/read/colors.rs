//! Vertex colours: their scale, and which faces keep them.

use psxmill_sdk::{Lighting, Model, NONE, Vec3};

/// Gives each corner the colour of its position. `from_add_on` is for a file from the Madnight
/// engine's Blender add-on, whose bytes have 128 as white.
pub fn assign(
    model: &mut Model,
    mut colors: Vec<Option<Vec3>>,
    white: Option<f32>,
    from_add_on: bool,
) {
    if colors.is_empty() {
        return;
    }
    // Exporters write -1 for a vertex that has no colour.
    colors.iter_mut().for_each(|color| *color = color.filter(|c| c.max_element() >= 0.0));
    let stated = || colors.iter().flatten();
    let are_bytes = || stated().any(|c| c.max_element() > 2.0) && stated().all(|c| *c == c.trunc());
    let byte_white = if from_add_on { 128.0 } else { 255.0 };
    let white = white.unwrap_or_else(|| if are_bytes() { byte_white } else { 1.0 });
    let scaled = |color: &Option<Vec3>| color.map_or(Vec3::ONE, |c| c.max(Vec3::ZERO) / white);
    model.colors = colors.iter().map(scaled).collect();

    for face in &model.faces {
        let material = &model.materials[face.material as usize];
        let corners = &mut model.corners[face.range()];
        // An editor colours all of an object's vertices or none, so a console model's plain faces
        // come back with their material's colour at every corner.
        let is_plain = material.lighting != Lighting::Unstated
            && corners.iter().all(|corner| {
                let color = model.colors.get(corner.position as usize);
                color.is_none_or(|color| color.abs_diff_eq(material.color, 0.5 / 255.0))
            });
        for corner in corners {
            let has_color = matches!(colors.get(corner.position as usize), Some(Some(_)));
            corner.color = if has_color && !is_plain { corner.position } else { NONE };
        }
    }
}

//! Turning primitives into faces. glTF repeats a vertex wherever any of its attributes changes,
//! so equal values are welded again: positions and normals within an object, the rest throughout.

use psxmill_sdk::{
    Corner, Model, NONE, Object, Result, Skeleton, Vec2, Vec3, bail, ensure,
    glam::{DAffine3, DMat3, DVec3},
    limits,
    mesh::{Pool, bits, push},
    text::one_line,
};

use super::{
    alpha,
    data::{Data, Elements},
    document::{Attributes, Primitive},
    materials::{Look, Materials},
    nodes::{Carrier, Placement},
};
use crate::color;

pub struct Geometry<'a> {
    data: &'a Data<'a>,
    materials: Materials<'a>,
    model: Model,
    bone_of_position: Vec<u32>,
    positions: Pool<([u32; 3], u32)>,
    normals: Pool<[u32; 3]>,
    uvs: Pool<[u32; 2]>,
    colors: Pool<[u32; 3]>,
    /// The corner that each vertex of the primitive at hand became.
    corners: Vec<Corner>,
    /// The vertices asked for so far, by primitives that share them or not.
    drawn: u64,
}

impl<'a> Geometry<'a> {
    pub fn new(data: &'a Data<'a>, materials: Materials<'a>) -> Self {
        let (model, bone_of_position, positions, normals, uvs, colors, corners) =
            Default::default();
        Self {
            data,
            materials,
            model,
            bone_of_position,
            positions,
            normals,
            uvs,
            colors,
            corners,
            drawn: 0,
        }
    }

    /// Adds an object.
    pub fn add(&mut self, placement: &Placement) -> Result<()> {
        let starts = [&self.model.positions, &self.model.normals].map(|pool| pool.len() as u32);
        let [positions, normals] = starts.map(|start| start..start);
        self.model.objects.push(Object { name: placement.name.into(), positions, normals });
        (self.positions, self.normals) = Default::default();
        for (i, primitive) in placement.mesh.primitives.iter().enumerate() {
            self.data.job.check_cancelled()?;
            self.primitive(placement, primitive).map_err(|error| {
                error.within(format_args!("primitive {i} of `{}`", one_line(placement.name)))
            })?;
        }
        Ok(())
    }

    /// The model, and what more there is to know of its materials.
    pub fn finish(self, skeleton: Option<Skeleton>) -> (Model, Materials<'a>) {
        let bone_of_position = self.bone_of_position;
        let skeleton = skeleton.map(|skeleton| Skeleton { bone_of_position, ..skeleton });
        (Model { skeleton, ..self.model }, self.materials)
    }

    fn primitive(&mut self, placement: &Placement, primitive: &Primitive) -> Result<()> {
        let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(()) };
        let look = self.materials.look(primitive.material, &mut self.model)?;
        let vertices = Vertices::new(self.data, positions, primitive, placement, look)?;
        let copies = placement.copies(self.data)?;
        let indices = primitive.indices.map(|index| self.data.accessor(index, 1)).transpose()?;
        let (count, listed) = (vertices.positions.count, indices.as_ref().map(|all| all.count));
        let drawn = listed.unwrap_or(count);
        indices.as_ref().unwrap_or(&vertices.positions).ensure_stored(drawn, "corners")?;
        self.drawn += drawn as u64 * copies.len() as u64;
        limits::count(self.drawn, "corners")?;
        if drawn == 0 || copies.len() == 0 {
            return Ok(());
        }

        let index = |i: usize| indices.as_ref().map_or(i as u32, |all| all.index(i));
        let indices: Vec<u32> = (0..drawn).map(index).collect();
        let highest = indices.iter().copied().max().unwrap_or_default();
        ensure!((highest as usize) < count, "it uses vertex {highest}, and has {count}");
        let used = distinct(&indices, highest);
        // Exporters write white for a mesh that was never painted.
        let colors = vertices.colors.as_ref();
        let colors = colors.filter(|all| used.iter().any(|&i| all.get(i as usize) != [1.0; 3]));
        let object = self.model.objects.len() - 1;
        for matrix in copies {
            let rigid = Frame::new(Carrier { matrix, ..placement.carrier });
            let mut mirrored = false;
            self.corners.clear();
            for &vertex in &used {
                let skinned = vertices.skinned(vertex as usize, &placement.joints)?;
                let frame = skinned.as_ref().unwrap_or(&rigid);
                let corner = self.corner(&vertices, colors, vertex as usize, frame)?;
                self.corners.push(corner);
                mirrored = frame.mirrors;
            }
            let corner = |vertex: u32| match used.get(vertex as usize) {
                Some(&same) if same == vertex => self.corners[vertex as usize],
                _ => self.corners[used.partition_point(|&other| other < vertex)],
            };
            outlines(primitive.mode.unwrap_or(4), &indices, |outline| {
                let mut corners = [Corner::at(0); 3];
                corners.iter_mut().zip(outline).for_each(|(slot, &vertex)| *slot = corner(vertex));
                if mirrored && outline.len() == 3 {
                    corners.swap(1, 2);
                }
                let material = match vertices.fade(outline) {
                    true => self.materials.faded(look.material, &mut self.model),
                    false => look.material,
                };
                self.model.push_face(object as u32, material, &corners[..outline.len()]);
            })?;
            // Strips, fans and loops make more corners than they list.
            limits::count(self.model.corners.len() as u64, "corners")?;
        }
        self.model.objects[object].positions.end = self.model.positions.len() as u32;
        self.model.objects[object].normals.end = self.model.normals.len() as u32;
        Ok(())
    }

    fn corner(
        &mut self,
        vertices: &Vertices,
        colors: Option<&Elements>,
        i: usize,
        frame: &Frame,
    ) -> Result<Corner> {
        let (model, look, Carrier { matrix, bone }) =
            (&mut self.model, &vertices.look, frame.carrier);
        let local = morphed(&vertices.positions, &vertices.position_targets, i);
        let position = matrix.transform_point3(local).as_vec3();
        ensure!(position.is_finite(), "the position of vertex {i} is not a finite number");
        let mut corner = Corner::at(weld(
            &mut self.positions,
            (bits(position), bone),
            &mut model.positions,
            || position,
        ));
        self.bone_of_position.resize(model.positions.len(), bone);

        let normal = vertices.normals.as_ref().map(|all| morphed(all, &vertices.normal_targets, i));
        if let Some(normal) = normal.and_then(|normal| (frame.normals * normal).try_normalize()) {
            let normal = normal.as_vec3();
            corner.normal = weld(&mut self.normals, bits(normal), &mut model.normals, || normal);
        }
        if let Some(uvs) = &vertices.uvs {
            let uv = look.uv_transform.transform_point2(Vec2::from(uvs.get(i)));
            ensure!(uv.is_finite(), "the UV of vertex {i} is not a finite number");
            corner.uv = weld(&mut self.uvs, bits(uv), &mut model.uvs, || uv);
        }
        if let Some(colors) = colors {
            let linear = Vec3::from(colors.get(i)) * look.factor;
            ensure!(linear.is_finite(), "the colour of vertex {i} is not a finite number");
            corner.color = weld(&mut self.colors, bits(linear), &mut model.colors, || {
                color::from_linear(linear)
            });
        }
        Ok(corner)
    }
}

/// The index in `pool` of the value with this key. `keys` covers the end of `pool`.
#[inline]
fn weld<K: std::hash::Hash + Eq, T>(
    keys: &mut Pool<K>,
    key: K,
    pool: &mut Vec<T>,
    value: impl FnOnce() -> T,
) -> u32 {
    let start = (pool.len() - keys.len()) as u32;
    let (index, new) = keys.insert(key);
    if new { push(pool, value()) } else { start + index }
}

/// The vertices that `indices` use, in order.
fn distinct(indices: &[u32], highest: u32) -> Vec<u32> {
    // Primitives may share one long array of vertices and each use a few.
    if highest as usize > indices.len() * 8 {
        let mut used = indices.to_vec();
        used.sort_unstable();
        used.dedup();
        return used;
    }
    let mut is_used = vec![false; highest as usize + 1];
    indices.iter().for_each(|&index| is_used[index as usize] = true);
    (0..=highest).filter(|&index| is_used[index as usize]).collect()
}

/// Gives `face` each point, line or triangle that `indices` draw in this mode.
fn outlines(mode: u32, indices: &[u32], mut face: impl FnMut(&[u32])) -> Result<()> {
    let count = indices.len();
    match mode {
        0 | 1 | 4 => {
            let size = (mode as usize + 1).min(3);
            ensure!(count.is_multiple_of(size), "it has {count} corners for faces of {size}");
            indices.chunks(size).for_each(face);
        }
        2 | 3 => {
            indices.windows(2).for_each(&mut face);
            if mode == 2 && count > 2 {
                face(&[indices[count - 1], indices[0]]);
            }
        }
        5 | 6 => {
            for i in 2..count {
                let odd = i % 2;
                let places = if mode == 5 { [i - 2, i - 1 + odd, i - odd] } else { [0, i - 1, i] };
                let [a, b, c] = places.map(|place| indices[place]);
                // Strips are joined by repeating a vertex.
                if a != b && b != c && c != a {
                    face(&[a, b, c]);
                }
            }
        }
        _ => bail!("its mode is {mode}, and must be 0 to 6"),
    }
    Ok(())
}

/// A carrier with what it does to normals and outlines.
struct Frame {
    carrier: Carrier,
    normals: DMat3,
    mirrors: bool,
}

impl Frame {
    fn new(carrier: Carrier) -> Self {
        // The cofactors, unlike the inverse, are there for a node that is scaled flat.
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = carrier.matrix.matrix3;
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let mirrors = carrier.matrix.matrix3.determinant() < 0.0;
        Self { carrier, normals: if mirrors { -cofactors } else { cofactors }, mirrors }
    }
}

/// Shape keys, each with its weight.
type Targets<'a> = Vec<(f32, Elements<'a>)>;

/// The attributes of a primitive, each of which covers all of its positions.
struct Vertices<'a> {
    look: Look,
    positions: Elements<'a>,
    normals: Option<Elements<'a>>,
    uvs: Option<Elements<'a>>,
    colors: Option<Elements<'a>>,
    position_targets: Targets<'a>,
    normal_targets: Targets<'a>,
    /// Sets of four joints and their weights.
    influences: Vec<(Elements<'a>, Elements<'a>)>,
}

impl<'a> Vertices<'a> {
    fn new(
        data: &'a Data,
        positions: usize,
        primitive: &Primitive,
        placement: &Placement,
        look: Look,
    ) -> Result<Self> {
        let positions = data.accessor(positions, 3)?;
        let count = positions.count;
        let from = |attributes: &Attributes, name: &str, width| {
            let Some(&index) = attributes.get(name) else { return Ok(None) };
            let all = data.accessor(index, width)?;
            ensure!(all.count >= count, "{name} has {} elements for {count} positions", all.count);
            Result::<_>::Ok(Some(all))
        };
        let own = |name: &str, width| from(&primitive.attributes, name, width);
        let targets = |name| {
            let mut targets = Vec::new();
            for (target, &weight) in primitive.targets.iter().zip(placement.weights) {
                if weight != 0.0 {
                    targets.extend(from(target, name, 3)?.map(|offsets| (weight, offsets)));
                }
            }
            Result::<_>::Ok(targets)
        };
        let mut influences = Vec::new();
        for set in (0..).take_while(|_| !placement.joints.is_empty()) {
            let pair = own(&format!("JOINTS_{set}"), 4)?.zip(own(&format!("WEIGHTS_{set}"), 4)?);
            let Some(pair) = pair else { break };
            influences.push(pair);
        }
        Ok(Self {
            look,
            positions,
            normals: own("NORMAL", 3)?,
            uvs: own(&format!("TEXCOORD_{}", look.uv_set), 2)?,
            colors: own("COLOR_0", 3)?.map(Elements::normalized),
            position_targets: targets("POSITION")?,
            normal_targets: targets("NORMAL")?,
            influences,
        })
    }

    /// Whether the mean alpha of these vertices makes a face of a solid material see-through.
    #[inline]
    fn fade(&self, outline: &[u32]) -> bool {
        let colors = self.colors.as_ref().filter(|colors| colors.width >= 4);
        let Some((opacity, colors)) = self.look.opacity.zip(colors) else { return false };
        let sum: f32 = outline.iter().map(|&i| colors.get::<4>(i as usize)[3]).sum();
        alpha::is_see_through(opacity * sum / outline.len() as f32)
    }

    /// The blend of the joints that carry vertex `i`, if any do. It follows the heaviest's bone.
    #[inline]
    fn skinned(&self, i: usize, joints: &[Carrier]) -> Result<Option<Frame>> {
        let (mut sum, mut total, mut heaviest) = (DAffine3::ZERO, 0.0, (0.0, NONE));
        for (indices, weights) in &self.influences {
            let pairs = indices.get::<4>(i).into_iter().zip(weights.get::<4>(i).map(f64::from));
            for (index, weight) in pairs.filter(|(_, weight)| *weight > 0.0) {
                let Some(joint) = joints.get(index as usize) else {
                    bail!("vertex {i} follows joint {index}, and its skin has {}", joints.len())
                };
                sum.matrix3 += joint.matrix.matrix3 * weight;
                sum.translation += joint.matrix.translation * weight;
                total += weight;
                heaviest = if weight > heaviest.0 { (weight, joint.bone) } else { heaviest };
            }
        }
        Ok((total > 0.0).then(|| {
            let matrix =
                DAffine3::from_mat3_translation(sum.matrix3 / total, sum.translation / total);
            Frame::new(Carrier { matrix, bone: heaviest.1 })
        }))
    }
}

#[inline]
fn morphed(base: &Elements, targets: &Targets, i: usize) -> DVec3 {
    let offset = |(weight, all): &(f32, Elements)| Vec3::from(all.get(i)) * *weight;
    targets.iter().map(offset).fold(Vec3::from(base.get(i)), |sum, offset| sum + offset).into()
}

//! The tree of nodes: where each mesh stands, and which nodes are bones.

use std::rc::Rc;

use psxmill_sdk::{
    Bone, NONE, Quat, Result, Skeleton, Vec3, ensure,
    glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Mat4},
    limits,
    mesh::push,
};

use super::{
    data::Data,
    document::{Document, Instances, Mesh, Node, pick},
};

/// A mesh as one node shows it.
pub struct Placement<'a> {
    pub name: &'a str,
    pub mesh: &'a Mesh,
    /// How much of each of its shape keys is mixed in.
    pub weights: &'a [f32],
    /// What carries the vertices that no joint does.
    pub carrier: Carrier,
    pub joints: Rc<[Carrier]>,
    pub instances: Option<&'a Instances>,
}

/// Something that takes vertices into the scene.
#[derive(Clone, Copy)]
pub struct Carrier {
    pub matrix: DAffine3,
    /// The bone that they follow, or [`NONE`].
    pub bone: u32,
}

impl Carrier {
    const STILL: Self = Self { matrix: DAffine3::IDENTITY, bone: NONE };
}

pub struct Tree<'a> {
    document: &'a Document<'a>,
    /// The nodes of the scene, each before its children.
    shown: Vec<usize>,
    carriers: Vec<Carrier>,
    /// Each bone's node and its parent bone.
    bones: Vec<(usize, u32)>,
}

impl<'a> Tree<'a> {
    pub fn new(document: &'a Document) -> Result<Self> {
        let nodes = &document.nodes;
        let mut parents = vec![None; nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                pick(nodes, child, "node")?;
                ensure!(parents[child].replace(parent).is_none(), "node {child} has two parents");
            }
        }
        let roots: Vec<usize> = (0..nodes.len()).filter(|&i| parents[i].is_none()).collect();
        let all = descend(nodes, &roots)?;
        ensure!(all.len() == nodes.len(), "a node is its own ancestor");
        let shown = match document.scene.or((!document.scenes.is_empty()).then_some(0)) {
            Some(scene) => descend(nodes, &pick(&document.scenes, scene, "scene")?.nodes)?,
            None => all.clone(),
        };

        let (mut carriers, mut bones) = (vec![Carrier::STILL; nodes.len()], Vec::new());
        let mut skins: Vec<usize> = shown.iter().filter_map(|&node| nodes[node].skin).collect();
        skins.sort();
        skins.dedup();
        for skin in skins {
            for &joint in &pick(&document.skins, skin, "skin")?.joints {
                if pick(&carriers, joint, "node")?.bone == NONE {
                    carriers[joint].bone = push(&mut bones, (joint, NONE));
                }
            }
        }
        for node in all {
            let parent = parents[node].map_or(Carrier::STILL, |parent| carriers[parent]);
            let carrier = &mut carriers[node];
            carrier.matrix = parent.matrix * local_matrix(&nodes[node]);
            match bones.get_mut(carrier.bone as usize) {
                Some((_, above)) => *above = parent.bone,
                None => carrier.bone = parent.bone,
            }
        }
        Ok(Self { document, shown, carriers, bones })
    }

    /// The meshes of the scene. A file with no nodes is a library, and all of its meshes are given.
    pub fn placements(&self, data: &Data) -> Result<Vec<Placement<'a>>> {
        let Document { nodes, meshes, skins, .. } = self.document;
        let loose = |mesh: &'a Mesh| Placement {
            name: mesh.name.as_deref().unwrap_or_default(),
            mesh,
            weights: &mesh.weights,
            carrier: Carrier::STILL,
            joints: Rc::new([]),
            instances: None,
        };
        if nodes.is_empty() {
            return Ok(meshes.iter().map(loose).collect());
        }
        let mut joints: Vec<Option<Rc<[Carrier]>>> = vec![None; skins.len()];
        let mut placements = Vec::new();
        for &index in &self.shown {
            let node = &nodes[index];
            let Some(mesh) = node.mesh else { continue };
            let plain = loose(pick(meshes, mesh, "mesh")?);
            if let Some(skin) = node.skin.filter(|&skin| joints[skin].is_none()) {
                joints[skin] = Some(self.joints(data, skin)?);
            }
            placements.push(Placement {
                name: node.name.as_deref().unwrap_or(plain.name),
                weights: node.weights.as_deref().unwrap_or(plain.weights),
                carrier: self.carriers[index],
                joints: node.skin.and_then(|skin| joints[skin].clone()).unwrap_or(plain.joints),
                instances: node.extensions.instances.as_ref(),
                mesh: plain.mesh,
            });
        }
        Ok(placements)
    }

    /// What takes a vertex from its bind pose to where each joint of a skin rests.
    fn joints(&self, data: &Data, index: usize) -> Result<Rc<[Carrier]>> {
        let skin = &self.document.skins[index];
        let binds = skin.inverse_bind_matrices.map(|i| data.accessor(i, 16)).transpose()?;
        let enough = binds.as_ref().is_none_or(|binds| binds.count >= skin.joints.len());
        ensure!(enough, "skin {index} has fewer inverse bind matrices than joints");
        let joint = |(i, &node): (usize, &usize)| {
            let bind =
                binds.as_ref().map_or(Mat4::IDENTITY, |all| Mat4::from_cols_array(&all.get(i)));
            let Carrier { matrix, bone } = self.carriers[node];
            Carrier { matrix: matrix * DAffine3::from_mat4(bind.as_dmat4()), bone }
        };
        Ok(skin.joints.iter().enumerate().map(joint).collect())
    }

    /// The joints as bones, which have no scale. It covers no positions yet.
    pub fn skeleton(&self) -> Option<Skeleton> {
        let bone = |&(node, parent): &(usize, u32)| Bone {
            name: self.document.nodes[node].name.clone().unwrap_or_default(),
            parent: (parent != NONE).then_some(parent),
            position: Vec3::ZERO,
            rotation: Quat::IDENTITY,
        };
        let pose = |&(node, _): &(usize, u32)| {
            let (_, turn, at) = self.carriers[node].matrix.to_scale_rotation_translation();
            (rotation(turn.into()).as_quat(), at.as_vec3())
        };
        let bones = self.bones.iter().map(bone).collect();
        let mut skeleton = Skeleton { bones, bone_of_position: Vec::new() };
        skeleton.set_poses(&self.bones.iter().map(pose).collect::<Vec<_>>());
        (!self.bones.is_empty()).then_some(skeleton)
    }
}

impl Placement<'_> {
    /// The matrix of each copy of the mesh that the node shows.
    pub fn copies<'a>(
        &self,
        data: &'a Data,
    ) -> Result<impl ExactSizeIterator<Item = DAffine3> + use<'a>> {
        let part = |name: &str, width| {
            let accessor = self.instances.and_then(|instances| instances.attributes.get(name));
            accessor.map(|&index| data.accessor(index, width)).transpose()
        };
        let parts = [part("TRANSLATION", 3)?, part("ROTATION", 4)?, part("SCALE", 3)?];
        let count = parts.iter().flatten().map(|part| part.count).min().unwrap_or(1);
        let fullest = parts.iter().flatten().max_by_key(|part| part.stored());
        fullest.map_or(Ok(()), |part| part.ensure_stored(count, "instances"))?;
        let (node, [moves, turns, scales]) = (self.carrier.matrix, parts);
        Ok((0..limits::count(count as u64, "instances")?).map(move |i| {
            node * DAffine3::from_scale_rotation_translation(
                scales.as_ref().map_or(DVec3::ONE, |all| Vec3::from(all.get(i)).into()),
                turns.as_ref().map_or(DQuat::IDENTITY, |all| rotation(all.get(i).map(f64::from))),
                moves.as_ref().map_or(DVec3::ZERO, |all| Vec3::from(all.get(i)).into()),
            )
        }))
    }
}

/// `roots` and the nodes below them, each once and before its children.
fn descend(nodes: &[Node], roots: &[usize]) -> Result<Vec<usize>> {
    let (mut order, mut seen) = (Vec::new(), vec![false; nodes.len()]);
    let mut pending: Vec<usize> = roots.iter().rev().copied().collect();
    while let Some(index) = pending.pop() {
        let node = pick(nodes, index, "node")?;
        if !std::mem::replace(&mut seen[index], true) {
            order.push(index);
            pending.extend(node.children.iter().rev());
        }
    }
    Ok(order)
}

fn local_matrix(node: &Node) -> DAffine3 {
    match node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(&matrix)),
        None => DAffine3::from_scale_rotation_translation(
            node.scale.map_or(DVec3::ONE, DVec3::from),
            rotation(node.rotation),
            node.translation.into(),
        ),
    }
}

/// No rotation, if these numbers are none.
fn rotation(xyzw: [f64; 4]) -> DQuat {
    DVec4::from(xyzw).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

//! Growing a matching to the greatest there is, by Edmonds' blossom algorithm with Gabow's labels.
//!
//! An alternating tree grows from every unmatched triangle at once. Where two meet, the path
//! between their roots is flipped and those two trees alone are felled. The rest stay standing,
//! so a part of the mesh that has no path is searched once.

use std::collections::VecDeque;

use psxmill_sdk::{NONE, Result};

/// Makes `mates` a maximum matching of the graph in which `partners` lists each node's neighbours.
pub fn maximise(
    partners: &[[u32; 3]],
    mates: &mut [u32],
    check_cancelled: impl Fn() -> Result<()>,
) -> Result<()> {
    let nodes = (0..).zip(partners).zip(&*mates);
    let nodes = nodes.map(|((i, &partners), &mate)| Node::unreached(i, partners, mate)).collect();
    let mut forest = Forest {
        nodes,
        labels: vec![Label::Unreached; mates.len()],
        bridges: vec![[0; 2]; mates.len()],
        passed: vec![0; mates.len()],
        queue: VecDeque::new(),
        walks: 0,
    };
    for root in (0..mates.len() as u32).filter(|&node| mates[node as usize] == NONE) {
        (forest[root].root, forest.labels[root as usize]) = (root, Label::Even);
        forest.queue.push_back(root);
    }
    let mut scanned = 0_u64;
    while let Some(node) = forest.queue.pop_front() {
        forest.scan(node);
        scanned += 1;
        if scanned.is_multiple_of(1 << 20) {
            check_cancelled()?;
        }
    }
    mates.iter_mut().zip(&forest.nodes).for_each(|(mate, node)| *mate = node.mate);
    Ok(())
}

/// How a node is reached from the root of its tree.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    Unreached,
    /// By an unmatched edge from its parent.
    Odd,
    /// Through its mate, or it is the root.
    Even,
    /// It was odd, and is even by way of the edge that closed a blossom round it.
    Bridged,
}

impl Label {
    fn is_even(self) -> bool {
        matches!(self, Self::Even | Self::Bridged)
    }
}

/// Half a cache line. On a large mesh, the search spends its time waiting for these.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Node {
    partners: [u32; 3],
    mate: u32,
    root: u32,
    /// The even node that it was reached from, if it is or was odd.
    parent: u32,
    /// Leads to the base of its outermost blossom, which leads to itself.
    blossom: u32,
    /// The next in a list of the tree's nodes, which starts at the root.
    next_in_tree: u32,
}

impl Node {
    fn unreached(blossom: u32, partners: [u32; 3], mate: u32) -> Self {
        Self { partners, mate, root: NONE, parent: NONE, blossom, next_in_tree: NONE }
    }
}

struct Forest {
    nodes: Vec<Node>,
    labels: Vec<Label>,
    /// The edge that made each bridged node even.
    bridges: Vec<[u32; 2]>,
    /// The last walk towards the root that passed each node.
    passed: Vec<u32>,
    /// The even nodes whose edges are still to be followed.
    queue: VecDeque<u32>,
    walks: u32,
}

impl Forest {
    fn scan(&mut self, node: u32) {
        if !self.labels[node as usize].is_even() {
            return;
        }
        for other in self[node].partners.into_iter().filter(|&other| other != NONE) {
            match self.labels[other as usize] {
                Label::Odd => {}
                Label::Unreached => self.grow(node, other),
                _ if self[other].root == self[node].root => self.close_blossom(node, other),
                _ => return self.augment(node, other),
            }
        }
    }

    fn grow(&mut self, from: u32, odd: u32) {
        let (root, even) = (self[from].root, self[odd].mate);
        for (node, label) in [(odd, Label::Odd), (even, Label::Even)] {
            let next_in_tree = std::mem::replace(&mut self[root].next_in_tree, node);
            self.labels[node as usize] = label;
            self[node] = Node { root, parent: from, next_in_tree, ..self[node] };
        }
        self.queue.push_back(even);
    }

    fn close_blossom(&mut self, first: u32, second: u32) {
        let ends = [first, second].map(|end| self.base(end));
        if ends[0] == ends[1] {
            return;
        }
        let top = self.common_base(ends);
        for mut base in ends {
            while base != top {
                let (odd, above) = (self[base].mate, self.base_above(base));
                (self[base].blossom, self[odd].blossom) = (top, top);
                self.labels[odd as usize] = Label::Bridged;
                self.bridges[odd as usize] = [first, second];
                self.queue.push_back(odd);
                base = above;
            }
        }
    }

    /// Climbs from both bases in turn, so that the work is in proportion to the new blossom.
    fn common_base(&mut self, [mut climber, mut other]: [u32; 2]) -> u32 {
        self.walks += 1;
        loop {
            if climber != NONE {
                if self.passed[climber as usize] == self.walks {
                    return climber;
                }
                self.passed[climber as usize] = self.walks;
                climber = self.base_above(climber);
            }
            std::mem::swap(&mut climber, &mut other);
        }
    }

    fn base(&mut self, mut node: u32) -> u32 {
        while self[node].blossom != node {
            let skip = self[self[node].blossom].blossom;
            (self[node].blossom, node) = (skip, skip);
        }
        node
    }

    /// The next base towards the root, or [`NONE`] from the root.
    fn base_above(&mut self, base: u32) -> u32 {
        match self[base].mate {
            NONE => NONE,
            odd => self.base(self[odd].parent),
        }
    }

    /// Matches two even nodes of different trees, and flips the paths from them to their roots.
    fn augment(&mut self, first: u32, second: u32) {
        let mut pending = vec![(first, second), (second, first)];
        while let Some((node, mate)) = pending.pop() {
            let old = std::mem::replace(&mut self[node].mate, mate);
            if old == NONE || self[old].mate != node {
                continue;
            }
            if self.labels[node as usize] == Label::Bridged {
                let [a, b] = self.bridges[node as usize];
                pending.extend([(a, b), (b, a)]);
            } else {
                self[old].mate = self[old].parent;
                pending.push((self[old].parent, old));
            }
        }
        self.fell([self[first].root, self[second].root]);
    }

    /// Frees the nodes of these trees, for the trees round them to grow into.
    fn fell(&mut self, roots: [u32; 2]) {
        for mut at in roots {
            while at != NONE {
                let node = self[at];
                self[at] = Node::unreached(at, node.partners, node.mate);
                self.labels[at as usize] = Label::Unreached;
                for other in node.partners {
                    let is_even =
                        self.labels.get(other as usize).is_some_and(|label| label.is_even());
                    if is_even && !roots.contains(&self[other].root) {
                        self.queue.push_back(other);
                    }
                }
                at = node.next_in_tree;
            }
        }
    }
}

impl std::ops::Index<u32> for Forest {
    type Output = Node;

    fn index(&self, node: u32) -> &Node {
        &self.nodes[node as usize]
    }
}

impl std::ops::IndexMut<u32> for Forest {
    fn index_mut(&mut self, node: u32) -> &mut Node {
        &mut self.nodes[node as usize]
    }
}

//! The machine: nodes, their cores and their speeds.

use super::Names;
use super::units::{Parsed, grouped};
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Adjacent cores. Cores are numbered across the platform, node after node.
pub type Cores = Range<u32>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub cores: u32,
    pub speed: f64,
}

/// Adjacent nodes that are alike, so that a uniform machine of any size is one entry.
#[derive(Clone, Debug)]
struct Group {
    first_node: u32,
    first_core: u32,
    node: Node,
}

#[derive(Clone, Debug)]
pub struct Platform {
    groups: Vec<Group>,
    nodes: u32,
    cores: u32,
    /// Empty unless the user named the nodes.
    pub names: Names,
}

impl Platform {
    pub const MAX_NODES: u32 = 2_000_000;
    pub const MAX_CORES: u32 = 100_000_000;

    /// Builds a platform from `(how many, of what)` pairs, in order.
    pub fn new(nodes: impl IntoIterator<Item = (u32, Node)>) -> Parsed<Platform> {
        let mut groups: Vec<Group> = Vec::new();
        let (mut node_count, mut core_count) = (0, 0);
        for (count, node) in nodes.into_iter().filter(|(count, node)| *count > 0 && node.cores > 0) {
            if groups.last().is_none_or(|group| group.node != node) {
                groups.push(Group { first_node: node_count, first_core: core_count, node });
            }
            node_count = node_count.saturating_add(count);
            core_count = core_count.saturating_add(count.saturating_mul(node.cores));
        }
        if !(1..=Self::MAX_NODES).contains(&node_count) || core_count > Self::MAX_CORES {
            let (nodes, cores) = (grouped(Self::MAX_NODES), grouped(Self::MAX_CORES));
            return Err(format!("1 to {nodes} nodes with at most {cores} cores in all"));
        }
        Ok(Platform { groups, nodes: node_count, cores: core_count, names: Names::default() })
    }

    pub fn node_count(&self) -> u32 {
        self.nodes
    }

    pub fn core_count(&self) -> u32 {
        self.cores
    }

    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes).map(NodeId)
    }

    /// Each kind of node, at least once.
    pub fn kinds(&self) -> impl Iterator<Item = Node> {
        self.groups.iter().map(|group| group.node)
    }

    /// The least and the greatest speed of any node.
    pub fn speeds(&self) -> (f64, f64) {
        self.kinds().fold((f64::MAX, 0.0), |(low, high), node| (low.min(node.speed), high.max(node.speed)))
    }

    /// The most cores that any node has.
    pub fn widest_node(&self) -> u32 {
        self.kinds().map(|node| node.cores).max().unwrap_or(1)
    }

    /// Work per second with every core busy.
    pub fn capacity(&self) -> f64 {
        let ends = self.groups.iter().skip(1).map(|group| group.first_core).chain([self.cores]);
        self.groups.iter().zip(ends).map(|(group, end)| f64::from(end - group.first_core) * group.node.speed).sum()
    }

    pub fn node(&self, node: NodeId) -> Node {
        self.group_of_node(node).node
    }

    pub fn cores_of(&self, node: NodeId) -> Cores {
        let group = self.group_of_node(node);
        let first = group.first_core + (node.0 - group.first_node) * group.node.cores;
        first..first + group.node.cores
    }

    pub fn node_of(&self, core: u32) -> NodeId {
        let group = &self.groups[self.group_of_core(core)];
        NodeId(group.first_node + (core - group.first_core) / group.node.cores)
    }

    /// The nodes under ascending ranges of cores, as ranges that do not overlap.
    pub fn nodes_under(&self, cores: &[Cores]) -> impl Iterator<Item = Range<u32>> {
        cores.iter().scan(0, |unseen, cores| {
            let first = self.node_of(cores.start).0.max(*unseen);
            *unseen = self.node_of(cores.end - 1).0 + 1;
            Some(first..*unseen)
        })
    }

    /// The speed of the slowest node under these cores.
    #[inline]
    pub fn slowest(&self, cores: &[Cores]) -> f64 {
        if let [only] = &self.groups[..] {
            return only.node.speed;
        }
        let groups = |cores: &Cores| &self.groups[self.group_of_core(cores.start)..=self.group_of_core(cores.end - 1)];
        cores.iter().flat_map(groups).map(|group| group.node.speed).fold(f64::MAX, f64::min)
    }

    fn group_of_node(&self, node: NodeId) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.first_node <= node.0) - 1]
    }

    fn group_of_core(&self, core: u32) -> usize {
        self.groups.partition_point(|group| group.first_core <= core) - 1
    }
}

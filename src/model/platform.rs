//! The machine: nodes, their cores and their speeds.

use super::site::Site;
use super::{Names, Time};
use crate::text::{Parsed, grouped, units};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

/// A node's number, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The service that dispatches jobs.
    pub const MANAGER: NodeId = NodeId(u32::MAX);
    /// The service that keeps checkpoints.
    pub const REPOSITORY: NodeId = NodeId(u32::MAX - 1);
    /// The links between nodes.
    pub const NETWORK: NodeId = NodeId(u32::MAX - 2);
    /// The local level, as the place that an attempt resumed from.
    pub const LOCAL: NodeId = NodeId(u32::MAX - 3);

    /// Whether this is one of the three above, and so no node of the platform.
    pub(crate) fn is_service(self) -> bool {
        self >= NodeId::NETWORK
    }

    /// For lists by node.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Adjacent cores. Cores are numbered across the platform, node after node.
pub type Cores = Range<u32>;

/// For `dedup_by`, on ranges in order: makes one of two that touch.
pub fn join_ranges(later: &mut Range<u32>, earlier: &mut Range<u32>) -> bool {
    let touch = later.start == earlier.end;
    if touch {
        earlier.end = later.end;
    }
    touch
}

/// One machine of the platform.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// At least 1.
    pub cores: u32,
    /// 0 for none.
    pub gpus: u32,
    /// Bytes; 0 where it is not stated, and so limits no job.
    pub memory: u64,
    /// Work per second.
    pub speed: f64,
    /// Transfers between sites use the wide network.
    pub site: u32,
    /// Nodes of one rack may fail together.
    pub rack: Option<u32>,
    /// A dedicated node never polls, leaves or carries synthetic load.
    pub dedicated: bool,
}

impl Node {
    /// With no GPUs or stated memory, in site 0 and no rack, and not dedicated.
    pub fn new(cores: u32, speed: f64) -> Node {
        Node { cores, gpus: 0, memory: 0, speed, site: 0, rack: None, dedicated: false }
    }
}

/// Bytes a second; `None` where transfers are free. Transfers do not slow each other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Network {
    /// Within a site.
    pub local: Option<f64>,
    /// Between sites.
    pub wide: Option<f64>,
}

/// Adjacent nodes that are alike, so that a uniform machine of any size is one entry.
#[derive(Clone, Debug)]
struct Group {
    first_node: u32,
    first_core: u32,
    node: Node,
}

/// Nodes in ascending order, by the name of something that they share. Copies of a platform share these lists.
pub type NodeGroups = Arc<BTreeMap<String, Vec<NodeId>>>;

/// The nodes, and the network between them.
#[derive(Clone, Debug)]
pub struct Platform {
    groups: Vec<Group>,
    nodes: u32,
    cores: u32,
    gpus: u32,
    speeds: (f64, f64),
    widest_node: u32,
    mean_slowness: f64,
    has_sites: bool,
    /// How fast data moves.
    pub network: Network,
    /// They may overlap. With none, a job's partition is ignored.
    pub partitions: NodeGroups,
    /// With none, a job's constraint is ignored.
    pub features: NodeGroups,
    /// Empty unless the user named the nodes.
    pub(crate) names: Names,
    /// All the nodes of its file, where it is only one partition of them.
    pub(crate) whole: Option<Arc<Platform>>,
    /// The rules of the Slurm that runs it, where they are known.
    pub(crate) site: Option<Arc<Site>>,
}

impl Platform {
    /// How many of the first jobs were running when its site's log begins. They have no wait to measure.
    pub(crate) fn already_running(&self) -> usize {
        self.site.as_ref().map_or(0, |site| site.running.len())
    }

    pub(crate) const MAX_NODES: u32 = 2_000_000;
    pub(crate) const MAX_CORES: u32 = 100_000_000;
    pub(crate) const MAX_NODE_GPUS: u32 = 1000;

    /// Builds a platform from `(how many, of what)` pairs, in order.
    pub fn new(nodes: impl IntoIterator<Item = (u32, Node)>) -> Parsed<Platform> {
        let mut groups: Vec<Group> = Vec::new();
        let mut node_count = 0;
        let mut core_count = 0;
        for (count, node) in nodes.into_iter().filter(|(count, node)| *count > 0 && node.cores > 0) {
            if groups.last().is_none_or(|group| group.node != node) {
                groups.push(Group { first_node: node_count, first_core: core_count, node });
            }
            node_count = node_count.saturating_add(count);
            core_count = core_count.saturating_add(count.saturating_mul(node.cores));
        }
        if !(1..=Self::MAX_NODES).contains(&node_count) || core_count > Self::MAX_CORES {
            let nodes = grouped(Self::MAX_NODES);
            let cores = grouped(Self::MAX_CORES);
            return Err(format!("1 to {nodes} nodes with at most {cores} cores in all"));
        }
        if groups.iter().any(|group| group.node.gpus > Self::MAX_NODE_GPUS) {
            return Err(format!("at most {} GPUs to a node", grouped(Self::MAX_NODE_GPUS)));
        }
        let kinds = || groups.iter().map(|group| group.node);
        let ends = groups.iter().skip(1).map(|group| group.first_node).chain([node_count]);
        let gpus = groups.iter().zip(ends.clone()).map(|(group, end)| (end - group.first_node) * group.node.gpus).sum();
        let slowness: f64 =
            groups.iter().zip(ends).map(|(group, end)| f64::from(end - group.first_node) / group.node.speed).sum();
        Ok(Platform {
            nodes: node_count,
            cores: core_count,
            gpus,
            speeds: kinds().fold((f64::MAX, 0.0), |(low, high), node| (low.min(node.speed), high.max(node.speed))),
            widest_node: kinds().map(|node| node.cores).max().unwrap_or(1),
            mean_slowness: slowness / f64::from(node_count),
            has_sites: kinds().any(|node| node.site != groups[0].node.site),
            network: Network::default(),
            partitions: NodeGroups::default(),
            features: NodeGroups::default(),
            names: Names::default(),
            whole: None,
            site: None,
            groups,
        })
    }

    /// The same platform with each node changed.
    pub fn with_nodes(&self, change: impl Fn(NodeId, Node) -> Node) -> Parsed<Platform> {
        let changed = Platform::new(self.node_ids().map(|id| (1, change(id, self.node(id)))))?;
        let partitions = self.partitions.clone();
        let features = self.features.clone();
        Ok(Platform {
            network: self.network,
            partitions,
            features,
            names: self.names.clone(),
            whole: self.whole.clone(),
            site: self.site.clone(),
            ..changed
        })
    }

    /// Looks nodes up by name, or by number where they have no names.
    pub(crate) fn finder(&self) -> impl Fn(&str) -> Option<NodeId> {
        let ids: HashMap<&str, NodeId> = self.names.iter().zip(self.node_ids()).collect();
        move |name| {
            if ids.is_empty() {
                units::count(units::number(name), 0, self.nodes - 1).ok().map(NodeId)
            } else {
                ids.get(name).copied()
            }
        }
    }

    /// The nodes of each rack.
    pub(crate) fn racks(&self) -> Vec<Vec<NodeId>> {
        let mut racks = Vec::new();
        for (node, rack) in self.node_ids().filter_map(|node| Some((node, self.node(node).rack? as usize))) {
            racks.resize(racks.len().max(rack + 1), Vec::new());
            racks[rack].push(node);
        }
        racks
    }

    /// At least 1.
    pub fn node_count(&self) -> u32 {
        self.nodes
    }

    /// Over all nodes.
    pub fn core_count(&self) -> u32 {
        self.cores
    }

    /// Over all nodes. With none, the GPUs that jobs ask for are ignored.
    pub fn gpu_count(&self) -> u32 {
        self.gpus
    }

    /// Whether any node's memory is stated.
    pub(crate) fn has_memory(&self) -> bool {
        self.groups.iter().any(|group| group.node.memory > 0)
    }

    /// In order.
    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes).map(NodeId)
    }

    /// The least and the greatest speed of any node.
    #[inline]
    pub fn speeds(&self) -> (f64, f64) {
        self.speeds
    }

    /// The mean over nodes of 1 / speed.
    pub(crate) fn mean_slowness(&self) -> f64 {
        self.mean_slowness
    }

    /// The most cores that any node has.
    pub fn widest_node(&self) -> u32 {
        self.widest_node
    }

    /// How long `bytes` take from one node to another.
    #[inline]
    pub fn transfer(&self, bytes: u64, from: NodeId, to: NodeId) -> Time {
        match self.network {
            _ if from == to => Time::ZERO,
            Network { wide, .. } if self.has_sites && self.node(from).site != self.node(to).site => {
                sending(bytes, wide)
            }
            Network { local, .. } => sending(bytes, local),
        }
    }

    /// How long `bytes` take between the two nodes that are furthest apart.
    pub(crate) fn longest_transfer(&self, bytes: u64) -> Time {
        sending(bytes, self.network.local).max(sending(bytes, self.network.wide.filter(|_| self.has_sites)))
    }

    /// How long `bytes` take to or from the user.
    pub(crate) fn staging(&self, bytes: u64) -> Time {
        sending(bytes, self.network.local)
    }

    /// Work per second with every core busy.
    pub(crate) fn capacity(&self) -> f64 {
        let ends = self.groups.iter().skip(1).map(|group| group.first_core).chain([self.cores]);
        self.groups.iter().zip(ends).map(|(group, end)| f64::from(end - group.first_core) * group.node.speed).sum()
    }

    /// What `node` is like.
    #[inline]
    pub fn node(&self, node: NodeId) -> Node {
        self.group_of_node(node).node
    }

    /// The numbers of `node`'s cores.
    pub fn cores_of(&self, node: NodeId) -> Cores {
        let group = self.group_of_node(node);
        let first = group.first_core + (node.0 - group.first_node) * group.node.cores;
        first..first + group.node.cores
    }

    /// The node that has `core`.
    pub fn node_of(&self, core: u32) -> NodeId {
        let group = &self.groups[self.group_of_core(core)];
        NodeId(group.first_node + (core - group.first_core) / group.node.cores)
    }

    /// The nodes under ascending ranges of cores, as ranges that do not overlap.
    pub(crate) fn nodes_under(&self, cores: &[Cores]) -> impl Iterator<Item = Range<u32>> {
        cores.iter().scan(0, |unseen, cores| {
            let first = self.node_of(cores.start).0.max(*unseen);
            *unseen = self.node_of(cores.end - 1).0 + 1;
            Some(first..*unseen)
        })
    }

    /// The same nodes, one at a time.
    pub fn each_node_under(&self, cores: &[Cores]) -> impl Iterator<Item = NodeId> {
        self.nodes_under(cores).flatten().map(NodeId)
    }

    /// The same, each with how many of the cores are its own.
    pub(crate) fn shares_of(&self, cores: &[Cores]) -> impl Iterator<Item = (NodeId, u32)> {
        let mut pieces = cores
            .iter()
            .flat_map(|range| {
                let piece = |start: u32| {
                    let node = (start < range.end).then(|| self.node_of(start))?;
                    Some((node, start..self.cores_of(node).end.min(range.end)))
                };
                std::iter::successors(piece(range.start), move |(_, last)| piece(last.end))
            })
            .peekable();
        std::iter::from_fn(move || {
            let (node, first) = pieces.next()?;
            let more = std::iter::from_fn(|| pieces.next_if(|(next, _)| *next == node));
            Some((node, more.fold(first.end - first.start, |sum, (_, piece)| sum + piece.end - piece.start)))
        })
    }

    /// The speed of the slowest node under these cores.
    #[inline]
    pub(crate) fn slowest(&self, cores: &[Cores]) -> f64 {
        if self.speeds.0 == self.speeds.1 {
            return self.speeds.0;
        }
        let groups = |cores: &Cores| &self.groups[self.group_of_core(cores.start)..=self.group_of_core(cores.end - 1)];
        cores.iter().flat_map(groups).map(|group| group.node.speed).fold(f64::MAX, f64::min)
    }

    #[inline]
    fn group_of_node(&self, node: NodeId) -> &Group {
        if self.groups.len() == self.nodes as usize {
            return &self.groups[node.index()];
        }
        &self.groups[self.groups.partition_point(|group| group.first_node <= node.0) - 1]
    }

    fn group_of_core(&self, core: u32) -> usize {
        self.groups.partition_point(|group| group.first_core <= core) - 1
    }
}

#[inline]
fn sending(bytes: u64, bandwidth: Option<f64>) -> Time {
    bandwidth.map_or(Time::ZERO, |rate| Time::from_micros((bytes as f64 * 1e6 / rate + 0.5) as i64))
}

//! Slurm's choice of nodes: the lightest first, and among those the tightest run of consecutive ones.

use super::need::Need;
use crate::cluster::{Block, ByNode, NodeSet, Shape, Share, Shares, spread};
use crate::model::{NodeId, Platform};
use std::cmp::Reverse;
use std::ops::Range;

/// The nodes on which one job has room, and the cores that it can have on each.
pub struct Room {
    pub nodes: NodeSet,
    /// Those of them that are empty.
    empty: NodeSet,
    /// Kept only to save allocating it.
    busy: NodeSet,
    /// By node: all its cores, and those that are free if it is not empty.
    sizes: Vec<u32>,
    free: Vec<u32>,
}

impl Room {
    /// Makes it the nodes on which `need` has room now, `among` some that suit it.
    #[inline]
    pub fn fill(&mut self, need: &Need, among: &NodeSet, by_node: &ByNode) {
        self.empty.set_to_both(among, &by_node.empty);
        self.nodes.set_to(&self.empty);
        if !need.takes_whole_nodes() {
            self.busy.set_to(among);
            self.busy.subtract(&self.empty);
            for (node, cores) in by_node.with_room(&need.shape, need.least, &self.busy) {
                self.nodes.insert(node);
                self.free[node.index()] = cores;
            }
        }
    }

    /// Makes it the empty nodes that `find` puts in a set.
    #[inline]
    pub fn fill_with_empty(&mut self, find: impl FnOnce(&mut NodeSet)) {
        find(&mut self.empty);
        self.nodes.set_to(&self.empty);
    }

    fn clear(&mut self) {
        self.nodes.clear();
        self.empty.clear();
    }

    #[inline]
    pub fn add(&mut self, (node, cores): Share) {
        self.nodes.insert(node);
        self.free[node.index()] = cores;
    }

    #[inline]
    pub fn add_empty(&mut self, nodes: Block) {
        self.nodes.insert_all(nodes);
        self.empty.insert_all(nodes);
    }

    #[inline]
    fn share(&self, node: NodeId) -> Share {
        (node, if self.empty.contains(node) { self.sizes[node.index()] } else { self.free[node.index()] })
    }

    #[inline]
    fn shares(&self, nodes: Range<u32>) -> impl Iterator<Item = Share> + Clone {
        nodes.map(|node| self.share(NodeId(node)))
    }
}

pub struct Selector {
    pub room: Room,
    /// By node, or empty.
    weights: Vec<u32>,
    /// The nodes whose weight is not that of the node before.
    weight_changes: NodeSet,
    /// These two are kept between choices only to save allocating them.
    runs: Vec<Run>,
    chosen: Vec<Range<u32>>,
}

/// Consecutive nodes of one weight.
struct Run {
    nodes: Range<u32>,
    weight: u32,
    cores: u32,
}

/// What a job still lacks.
struct Lack {
    /// `None` for a job on any number.
    nodes: Option<u32>,
    cores: u32,
}

impl Lack {
    fn is_met_by(&self, run: &Run) -> bool {
        self.nodes.map_or(run.cores >= self.cores, |nodes| run.nodes.len() as u32 >= nodes)
    }
}

impl Selector {
    pub fn new(weights: &[u32], platform: &Platform) -> Selector {
        let none = NodeSet::new(platform.node_count(), []);
        let sizes: Vec<u32> = platform.node_ids().map(|node| platform.node(node).cores).collect();
        let changes = (1..weights.len()).filter(|&node| weights[node] != weights[node - 1]);
        Selector {
            room: Room { nodes: none.clone(), empty: none.clone(), busy: none, free: sizes.clone(), sizes },
            weights: weights.into(),
            weight_changes: NodeSet::new(platform.node_count(), changes.map(|node| NodeId(node as u32))),
            runs: Vec::new(),
            chosen: Vec::new(),
        }
    }

    /// From `candidates`, each with the cores that the job can have there.
    pub fn choose(&mut self, need: &Need, candidates: impl Iterator<Item = Share>) -> Option<Shares> {
        self.room.clear();
        let count = candidates.map(|share| self.room.add(share)).count();
        (count >= need.shape.nodes.max(1) as usize).then(|| self.choose_in_room(need))?
    }

    /// The same from the nodes that have room now, `among` some that suit the job.
    pub fn choose_now(&mut self, need: &Need, among: &NodeSet, by_node: &ByNode) -> Option<Shares> {
        self.room.fill(need, among, by_node);
        self.room.nodes.shares_at_least(need.shape.nodes.max(1), among).then(|| self.choose_in_room(need))?
    }

    /// The same from its `room`, as that stands.
    pub fn choose_in_room(&mut self, need: &Need) -> Option<Shares> {
        if need.takes_least_loaded {
            let mut shares: Vec<Share> = self.room.nodes.iter().map(|node| self.room.share(node)).collect();
            shares.sort_by_key(|&(node, cores)| (self.weights.get(node.index()), Reverse(cores)));
            return spread(&need.shape, shares.iter().copied());
        }
        self.find_runs(need);
        self.take_runs(&need.shape);
        let room = &self.room;
        // The nodes of a job that is spread unevenly may have too few cores together.
        spread(&need.shape, self.chosen.iter().flat_map(|nodes| room.shares(nodes.clone())))
            .or_else(|| spread(&need.shape, room.nodes.iter().map(|node| room.share(node))))
    }

    /// Only the nodes of that choice. For a job that takes whole nodes, they are found without visiting each.
    pub fn nodes_in_room(&mut self, need: &Need) -> Option<Vec<Block>> {
        if !need.takes_whole_nodes()
            || need.shape.nodes == 0
            || need.takes_least_loaded
            || need.shape.cores != need.shape.nodes * need.least
        {
            return Some(Block::all_of(self.choose_in_room(need)?.iter().map(|&(node, _)| node)));
        }
        self.find_runs(need);
        self.take_runs(&need.shape);
        let mut blocks = Vec::with_capacity(2 * self.chosen.len());
        let mut lacking = need.shape.nodes;
        for run in &self.chosen {
            let taken = lacking.min(run.len() as u32);
            blocks.extend(Block::covering(run.start..run.start + taken));
            lacking -= taken;
            if lacking == 0 {
                return Some(blocks);
            }
        }
        None
    }

    fn find_runs(&mut self, need: &Need) {
        self.runs.clear();
        self.room.nodes.for_each_run(&self.weight_changes, |nodes| {
            let cores = match need.suitable.whole_size {
                Some(size) => size * nodes.len() as u32,
                None => self.room.shares(nodes.clone()).map(|(_, cores)| cores).sum(),
            };
            self.runs.push(Run { weight: self.weights.get(nodes.start as usize).copied().unwrap_or(0), cores, nodes });
        });
    }

    /// Takes the largest runs until one is enough for the rest, and then the smallest that is.
    fn take_runs(&mut self, shape: &Shape) {
        self.chosen.clear();
        let mut lack = Lack { nodes: (shape.nodes > 0).then_some(shape.nodes), cores: shape.cores };
        let largest_first = |run: &Run| (run.weight, Reverse(run.cores));
        if self.runs.iter().min_by_key(|run| largest_first(run)).is_some_and(|largest| !lack.is_met_by(largest)) {
            self.runs.sort_by_key(largest_first);
            while let Some(run) = self.runs.get(self.chosen.len()).filter(|run| !lack.is_met_by(run)) {
                self.chosen.push(run.nodes.clone());
                lack.nodes = lack.nodes.map(|nodes| nodes - run.nodes.len() as u32);
                lack.cores = lack.cores.saturating_sub(run.cores);
            }
        }
        let enough = self.runs[self.chosen.len()..].iter().filter(|run| lack.is_met_by(run));
        let Some(smallest) = enough.min_by_key(|run| (run.weight, run.cores)) else { return };
        // The last node is the fullest that has room.
        let on_last = shape.cores.checked_div(shape.nodes).unwrap_or(lack.cores);
        let with_room = || self.room.shares(smallest.nodes.clone()).filter(|&(_, cores)| cores >= on_last);
        let fullest = (lack.nodes <= Some(1)).then(|| with_room().min_by_key(|&(_, cores)| cores)).flatten();
        self.chosen.push(fullest.map_or(smallest.nodes.clone(), |(node, _)| node.0..node.0 + 1));
    }
}

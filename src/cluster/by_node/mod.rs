//! What is held on each node, for jobs that need particular nodes; and where such a job fits.

mod books;
mod heads;
mod reservation;

use super::levels::Levels;
use super::load::Load;
use super::node_set::{Block, NodeSet, members};
use super::spread::{evenly, spread, unevenly};
use super::{Shape, Shapes, Slot};
use crate::model::{JobId, NodeId, Platform, Time};
use reservation::Reservation;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

/// A node, and how many of its cores.
pub type Share = (NodeId, u32);
pub type Shares = SmallVec<[Share; 2]>;

/// Memory is searched in mebibytes.
const MEMORY_SHIFT: u32 = 20;

/// A running attempt's part of each of its nodes.
#[derive(Clone, Default)]
pub struct Holding {
    pub parts: SmallVec<[(NodeId, Load); 1]>,
    /// On all of them.
    pub gpus: u32,
    pub due: Time,
    pub is_main: bool,
    /// See [`ByNode::whole_nodes`].
    whole_nodes: OnceCell<Option<Vec<Block>>>,
}

/// Which cores a job may count on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Among {
    Idle,
    /// Those of extra copies too.
    Free,
}

pub struct ByNode {
    pub shapes: Shapes,
    /// By node. One that takes no work has no cores.
    capacity: Vec<Load>,
    cores: Vec<u32>,
    held: Vec<Load>,
    held_by_mains: Vec<Load>,
    /// What main copies leave of cores, GPUs and memory.
    free: [Levels; 3],
    /// By slot.
    holdings: Vec<Holding>,
    /// By queue, from the first time that its head is blocked.
    reservations: Vec<Option<Reservation>>,
    /// By shape: whether the open nodes could hold it, and as of how many openings and closings.
    could_fit: Vec<Cell<Option<(u64, bool)>>>,
    pub openings: u64,
    gpus_held: u32,
    has_exclusive_jobs: bool,
    /// The nodes that take work.
    pub open: NodeSet,
    /// Those of them on which no main copy runs.
    pub empty: NodeSet,
    /// The main copies, by when they are due. Kept from the first time that a policy asks.
    timetable: OnceCell<BTreeSet<(Time, Slot)>>,
}

impl ByNode {
    pub fn new(platform: &Platform, shapes: Shapes) -> ByNode {
        let nodes = platform.node_count();
        let all = || platform.node_ids().map(|node| platform.node(node));
        let levels = |asked: fn(&Shape) -> u64| Levels::new(nodes, shapes.all.iter().map(asked).max().unwrap_or(0));
        let mut by_node = ByNode {
            capacity: all()
                .map(|node| Load { cores: 0, gpus: node.gpus, memory: node.memory, is_exclusive: false })
                .collect(),
            cores: all().map(|node| node.cores).collect(),
            held: vec![Load::default(); nodes as usize],
            held_by_mains: vec![Load::default(); nodes as usize],
            free: [
                Levels::new(nodes, platform.widest_node().into()),
                levels(|shape| shape.gpus_each().into()),
                levels(|shape| shape.memory_each >> MEMORY_SHIFT),
            ],
            holdings: Vec::new(),
            reservations: (0..shapes.queues()).map(|_| None).collect(),
            could_fit: vec![Cell::new(None); shapes.all.len()],
            openings: 0,
            gpus_held: 0,
            has_exclusive_jobs: shapes.all.iter().any(|shape| shape.exclusive),
            open: NodeSet::new(nodes, []),
            empty: NodeSet::new(nodes, []),
            timetable: OnceCell::new(),
            shapes,
        };
        platform.node_ids().for_each(|node| by_node.set_open(node, true));
        by_node
    }

    /// Whether some idle cores may be of no use to `job`.
    pub fn is_choosy(&self, job: JobId) -> bool {
        let shape = self.shapes.of(job);
        shape.nodes > 0 || shape.pool != 0 || self.has_exclusive_jobs
    }

    #[inline]
    pub fn may_use(&self, shape: &Shape, node: NodeId) -> bool {
        self.shapes.pools[shape.pool].nodes.contains(node)
    }

    /// The cores that `shape` can have on `node` now.
    #[inline]
    pub fn usable(&self, shape: &Shape, node: NodeId, among: Among) -> u32 {
        let held = if among == Among::Idle { &self.held } else { &self.held_by_mains };
        if self.may_use(shape, node) { self.capacity[node.index()].usable(shape, &held[node.index()]) } else { 0 }
    }

    /// The same if `node` were empty.
    pub fn usable_if_empty(&self, shape: &Shape, node: NodeId) -> u32 {
        if self.may_use(shape, node) { self.capacity[node.index()].usable(shape, &Load::default()) } else { 0 }
    }

    /// Whether `job` can start now, if need be by evicting extra copies.
    pub fn fits(&self, job: JobId) -> bool {
        self.lowest_shares(self.shapes.of(job), Among::Free).is_some()
    }

    /// Whether `job` could start if all the nodes that take work were empty.
    pub fn could_fit(&self, job: JobId) -> bool {
        let shape = self.shapes.of(job);
        let known = &self.could_fit[self.shapes.number(job)];
        if let Some((_, answer)) = known.get().filter(|&(openings, _)| openings == self.openings) {
            return answer;
        }
        let usable = self.shapes.pools[shape.pool].nodes.iter().map(|node| (node, self.usable_if_empty(shape, node)));
        let answer = spread(shape, usable).is_some();
        known.set(Some((self.openings, answer)));
        answer
    }

    /// Where `shape` goes if it takes the lowest-numbered nodes that it can.
    pub fn lowest_shares(&self, shape: &Shape, among: Among) -> Option<Shares> {
        let pool = &self.shapes.pools[shape.pool];
        let [cores, gpus, memory] = &self.free;
        let gpus = gpus.about(shape.gpus_each().into());
        let memory = memory.about(shape.memory_each >> MEMORY_SHIFT);
        // `None` if too few nodes come near having `least` cores.
        let candidates = |least: u32| {
            let words = pool.nodes.within([cores.about(least.into()), gpus, memory]);
            let are_enough = shape.nodes <= 1 || words.clone().map(u64::count_ones).sum::<u32>() >= shape.nodes;
            are_enough.then(|| members(words).map(move |node| (node, self.usable(shape, node, among))))
        };
        let even =
            candidates(shape.cores.checked_div(shape.nodes).unwrap_or(1)).and_then(|usable| evenly(shape, usable));
        even.or_else(|| unevenly(shape, candidates(self.least_share(shape)?)?))
    }

    /// The nodes `among` which `shape` has at least `least` cores now, if need be by evicting extra copies.
    #[inline]
    pub fn with_room<'a>(
        &'a self,
        shape: &'a Shape,
        least: u32,
        among: &'a NodeSet,
    ) -> impl Iterator<Item = Share> + 'a {
        let near = self.near(shape, least);
        let usable =
            move |node: NodeId| (node, self.capacity[node.index()].usable(shape, &self.held_by_mains[node.index()]));
        members(among.within(near)).map(usable).filter(move |&(_, cores)| cores >= least)
    }

    /// Keeps those of `nodes` that may have room for `shape` now. Some that are kept may fall just short.
    #[inline]
    pub fn keep_likely(&self, shape: &Shape, least: u32, nodes: &mut NodeSet) {
        self.near(shape, least).into_iter().for_each(|near| nodes.intersect(near));
    }

    #[inline]
    fn near(&self, shape: &Shape, least: u32) -> [&NodeSet; 3] {
        let [cores, gpus, memory] = &self.free;
        [
            cores.about(least.into()),
            gpus.about(shape.gpus_each().into()),
            memory.about(shape.memory_each >> MEMORY_SHIFT),
        ]
    }

    /// What main copies hold, by node.
    pub fn all_held(&self) -> &[Load] {
        &self.held_by_mains
    }

    /// The cores that `shape` could have on `node`, beside what is `held` there.
    #[inline]
    pub fn usable_beside(&self, shape: &Shape, node: NodeId, held: &Load) -> u32 {
        self.capacity[node.index()].usable(shape, held)
    }

    /// The main copies, soonest due first.
    pub fn timetable(&self) -> impl Iterator<Item = (Slot, &Holding)> {
        let mains = || self.holdings.iter().enumerate().filter(|(_, holding)| holding.is_main);
        let timetable = self.timetable.get_or_init(|| mains().map(|(slot, holding)| (holding.due, slot)).collect());
        timetable.iter().map(|&(_, slot)| (slot, &self.holdings[slot]))
    }

    /// The nodes of a `holding` that has several, if it has all the cores of each.
    #[inline]
    pub fn whole_nodes<'h>(&self, holding: &'h Holding) -> Option<&'h [Block]> {
        let find = || {
            let is_whole = holding.parts.iter().all(|(node, part)| part.cores == self.cores[node.index()]);
            is_whole.then(|| Block::all_of(holding.parts.iter().map(|&(node, _)| node)))
        };
        if holding.parts.len() > 1 { holding.whole_nodes.get_or_init(find).as_deref() } else { None }
    }

    pub fn holding_in(&self, slot: Slot) -> &Holding {
        &self.holdings[slot]
    }

    /// Where `shape` goes if it takes nodes in the order of `candidates`.
    pub fn shares(&self, shape: &Shape, candidates: impl Iterator<Item = NodeId>, among: Among) -> Option<Shares> {
        let mut seen = Vec::new();
        let usable = candidates.map(|node| (node, self.usable(shape, node, among)));
        evenly(shape, usable.inspect(|&share| seen.push(share))).or_else(|| unevenly(shape, seen.into_iter()))
    }

    /// The fewest cores that `shape` can have on a node if it is spread unevenly; `None` if it never is.
    pub(super) fn least_share(&self, shape: &Shape) -> Option<u32> {
        let widest = self.shapes.pools[shape.pool].widest_node();
        let least = shape.cores.saturating_sub(widest.saturating_mul(shape.nodes.checked_sub(1)?)).max(1);
        (least < shape.cores.div_ceil(shape.nodes)).then_some(least)
    }

    /// The GPUs that attempts hold on `node`.
    pub fn gpus_held_on(&self, node: NodeId) -> u32 {
        self.held[node.index()].gpus
    }

    /// The same on all nodes.
    pub fn gpus_held(&self) -> u32 {
        self.gpus_held
    }

    /// Each node of the attempt in `slot`, with the cores and the GPUs that it holds there.
    pub fn parts(&self, slot: Slot) -> impl Iterator<Item = (NodeId, u32, u32)> {
        self.holdings[slot].parts.iter().map(|(node, part)| (*node, part.cores, part.gpus))
    }
}

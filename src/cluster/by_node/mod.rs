//! What is held on each node, for jobs that need particular nodes; and where such a job fits.

use super::levels::{Block, Levels, NodeSet, members};
use super::reservation::Reservation;
use super::spread::{evenly, spread, unevenly};
use super::{Amounts, Booking, Shape, Shapes, Slot};
use crate::model::{JobId, NodeId, Platform, Time};
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

/// A node, and how many of its cores.
pub type Share = (NodeId, u32);
pub type Shares = SmallVec<[Share; 2]>;

/// Memory is searched in mebibytes.
const MEMORY_SHIFT: u32 = 20;

/// What a node has, or what is held on it.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub cores: u32,
    gpus: u32,
    memory: u64,
    /// Whether a job has the node to itself.
    is_exclusive: bool,
}

impl Load {
    #[inline]
    pub fn change(&mut self, part: &Load, begins: bool) {
        *self = match begins {
            true => Load {
                cores: self.cores + part.cores,
                gpus: self.gpus + part.gpus,
                memory: self.memory + part.memory,
                ..*self
            },
            false => Load {
                cores: self.cores - part.cores,
                gpus: self.gpus - part.gpus,
                memory: self.memory - part.memory,
                ..*self
            },
        };
        self.is_exclusive ^= part.is_exclusive;
    }

    /// The cores that `shape` can use on a node of this capacity, beside what is `held` there.
    #[inline]
    pub fn usable(&self, shape: &Shape, held: &Load) -> u32 {
        let is_shared_wrongly = held.is_exclusive || (shape.exclusive && held.cores > 0);
        let has_gpus = shape.gpus == 0 || held.gpus + shape.gpus_each() <= self.gpus;
        let has_memory = self.memory == 0 || held.memory + shape.memory_each <= self.memory;
        if has_gpus && has_memory && !is_shared_wrongly { self.cores.saturating_sub(held.cores) } else { 0 }
    }

    fn amounts(&self) -> Amounts {
        [self.cores.into(), self.gpus.into(), self.memory]
    }
}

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

/// Where a job fits.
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

/// Keeping the books.
impl ByNode {
    /// What `shape` would hold on `shares`. The first nodes get any GPUs that do not divide evenly.
    fn holding(&self, shape: &Shape, shares: impl Iterator<Item = Share>) -> Holding {
        let nodes = shape.nodes.max(1);
        let part = |(index, (node, cores)): (u32, Share)| {
            let gpus = shape.gpus / nodes + u32::from(index < shape.gpus % nodes);
            let memory = if self.capacity[node.index()].memory > 0 { shape.memory_each } else { 0 };
            (node, Load { cores, gpus, memory, is_exclusive: shape.exclusive })
        };
        let parts: SmallVec<_> = (0..).zip(shares).map(part).collect();
        Holding {
            gpus: parts.iter().map(|(_, part): &(_, Load)| part.gpus).sum(),
            parts,
            due: Time::NEVER,
            is_main: false,
            whole_nodes: OnceCell::new(),
        }
    }

    #[inline(never)]
    pub(super) fn enter(&mut self, slot: Slot, booking: &Booking, platform: &Platform) {
        let holding = self.holding(self.shapes.of(booking.job), platform.shares_of(&booking.cores));
        holding.parts.iter().for_each(|(node, part)| self.held[node.index()].change(part, true));
        self.gpus_held += holding.gpus;
        self.holdings.resize_with(self.holdings.len().max(slot + 1), Holding::default);
        self.holdings[slot] = Holding { due: booking.due, ..holding };
        if !booking.extra {
            self.promote(slot);
        }
    }

    pub(super) fn promote(&mut self, slot: Slot) {
        self.set_main(slot, true);
    }

    #[inline(never)]
    pub(super) fn release(&mut self, slot: Slot) {
        if self.holdings[slot].is_main {
            self.set_main(slot, false);
        }
        self.holdings[slot].parts.iter().for_each(|(node, part)| self.held[node.index()].change(part, false));
        self.gpus_held -= self.holdings[slot].gpus;
    }

    pub(super) fn set_open(&mut self, node: NodeId, is_open: bool) {
        let before = self.free_on(node);
        self.capacity[node.index()].cores = if is_open { self.cores[node.index()] } else { 0 };
        self.relevel(node, before);
        if is_open {
            self.open.insert(node)
        } else {
            self.open.remove(node)
        }
        self.openings += 1;
        self.reservations.iter_mut().flatten().for_each(Reservation::forget_head);
    }

    fn set_main(&mut self, slot: Slot, is_main: bool) {
        let mut holding = std::mem::take(&mut self.holdings[slot]);
        holding.is_main = is_main;
        if let Some(timetable) = self.timetable.get_mut() {
            _ = if is_main { timetable.insert((holding.due, slot)) } else { timetable.remove(&(holding.due, slot)) };
        }
        for (node, part) in &holding.parts {
            let before = self.free_on(*node);
            self.held_by_mains[node.index()].change(part, is_main);
            self.relevel(*node, before);
        }
        for reservation in self.reservations.iter_mut().flatten() {
            reservation.follow(slot, &holding, &self.shapes, &self.capacity);
        }
        self.holdings[slot] = holding;
    }

    /// What main copies leave, as it is searched.
    #[inline]
    fn free_on(&self, node: NodeId) -> Amounts {
        let capacity = &self.capacity[node.index()];
        let held = &self.held_by_mains[node.index()];
        if capacity.cores <= held.cores || held.is_exclusive {
            return [0; 3];
        }
        let memory = if capacity.memory == 0 { u64::MAX } else { capacity.memory - held.memory };
        [(capacity.cores - held.cores).into(), (capacity.gpus - held.gpus).into(), memory >> MEMORY_SHIFT]
    }

    #[inline]
    fn relevel(&mut self, node: NodeId, before: Amounts) {
        let after = self.free_on(node);
        (0..3).for_each(|resource| self.free[resource].change(node, before[resource], after[resource]));
        let is_empty = after[0] == u64::from(self.cores[node.index()]);
        if is_empty { self.empty.insert(node) } else { self.empty.remove(node) }
    }
}

/// Keeping nodes for the job at the head of a queue.
impl ByNode {
    /// The earliest time from `now` at which estimates say that `head` fits. Nodes that take no work stay so.
    pub fn reserve(&mut self, head: JobId, now: Time) -> Time {
        let shape = *self.shapes.of(head);
        let may_be_uneven = self.least_share(&shape).is_some();
        let reservation = self.reservations[shape.queue]
            .get_or_insert_with(|| Reservation::new(shape.queue, &self.holdings, &self.shapes, &self.capacity));
        reservation.set_head(shape, may_be_uneven, &self.shapes, &self.capacity);
        reservation.start(now, &self.holdings, &self.shapes, &self.capacity)
    }

    /// Whether the head last reserved for in `queue` still fits at its time, if `job` holds `shares` until then.
    pub fn leaves_room(&mut self, queue: usize, job: JobId, shares: &[Share]) -> bool {
        let mut ascending = Shares::from_slice(shares);
        ascending.sort_unstable();
        let holding = self.holding(self.shapes.of(job), ascending.into_iter());
        self.reservations[queue]
            .as_mut()
            .is_none_or(|reservation| reservation.survives(&holding, &self.shapes, &self.capacity))
    }

    /// The same for a job that would evict extra copies, so that its nodes are not yet known.
    pub fn leaves_cores(&self, queue: usize, job: JobId) -> bool {
        self.reservations[queue].as_ref().is_none_or(|reservation| reservation.can_spare(self.shapes.of(job)))
    }

    /// What is free now on the open nodes of a `queue` that has a reservation, and what comes free when.
    /// Memory counts only if every one of them states it.
    pub fn outlook(&self, queue: usize) -> (Amounts, Vec<(Time, Amounts)>) {
        let nodes = &self.shapes.pools[self.shapes.queue_pools[queue]].nodes;
        let counts = |node: NodeId| nodes.contains(node) && self.capacity[node.index()].cores > 0;
        let add = |sum: Amounts, more: Amounts| std::array::from_fn(|index| sum[index].saturating_add(more[index]));
        let free = |node: NodeId| {
            let capacity = self.capacity[node.index()].amounts();
            let held = self.held_by_mains[node.index()].amounts();
            [
                capacity[0] - held[0],
                capacity[1] - held[1],
                if capacity[2] == 0 { u64::MAX } else { capacity[2] - held[2] },
            ]
        };
        let release = |(due, slot): (Time, Slot)| {
            let parts = self.holdings[slot].parts.iter().filter(|(node, _)| counts(*node));
            (due, parts.map(|(_, part)| part.amounts()).fold([0; 3], add))
        };
        let releases = self.reservations[queue].iter().flat_map(Reservation::running).map(release);
        (nodes.iter().filter(|&node| counts(node)).map(free).fold([0; 3], add), releases.collect())
    }
}

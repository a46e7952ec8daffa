//! Which cores are idle, which are held and by whom, and which nodes take work.

use super::{BitSet, Held, Slot};
use crate::model::{Cores, NodeId, Platform};

/// Why a node takes no new work.
#[derive(Clone, Copy, Debug)]
pub enum Closure {
    Down = 1,
    Drained = 2,
    /// Its local load is above what the scheduler admits.
    Loaded = 4,
    /// It is kept for running jobs that lose a node.
    Spare = 8,
}

pub struct Occupancy<'a> {
    platform: &'a Platform,
    /// The unused cores of open nodes.
    pub idle: BitSet,
    /// The unused cores of closed nodes.
    parked: BitSet,
    /// All the cores of closed nodes.
    closed: BitSet,
    /// A node's reasons to be closed, as bits.
    closures: Vec<u8>,
    /// The first core of each held range, and by that core the range's slot.
    firsts: BitSet,
    holders: Vec<u32>,
}

impl<'a> Occupancy<'a> {
    pub fn new(platform: &'a Platform) -> Self {
        let cores = platform.core_count();
        Occupancy {
            platform,
            idle: BitSet::full(cores),
            parked: BitSet::empty(cores),
            closed: BitSet::empty(cores),
            closures: vec![0; platform.node_count() as usize],
            firsts: BitSet::empty(cores),
            holders: vec![0; cores as usize],
        }
    }

    #[inline]
    pub fn open_cores(&self) -> u32 {
        self.platform.core_count() - self.closed.len()
    }

    #[inline]
    pub fn unused_cores(&self) -> u32 {
        self.idle.len() + self.parked.len()
    }

    pub fn is_open(&self, node: NodeId) -> bool {
        self.closures[node.index()] == 0
    }

    pub fn unused_on(&self, node: NodeId) -> u32 {
        if self.is_open(node) { &self.idle } else { &self.parked }.count(self.platform.cores_of(node))
    }

    /// How many of `cores` are on open nodes.
    pub fn open_among(&self, cores: &[Cores]) -> u32 {
        cores.iter().map(|range| range.end - range.start - self.closed.count(range.clone())).sum()
    }

    /// Holds the lowest `count` idle cores, and appends them to `cores`.
    #[inline(always)]
    pub fn take_lowest(&mut self, mut count: u32, slot: Slot, cores: &mut Held) {
        while count > 0
            && let Some(range) = self.idle.take_first(count)
        {
            count -= range.end - range.start;
            self.mark(range.start, slot);
            cores.push(range);
        }
    }

    pub fn hold(&mut self, cores: &[Cores], slot: Slot) {
        for range in cores {
            self.idle.remove(range.clone());
            self.mark(range.start, slot);
        }
    }

    #[inline(always)]
    pub fn release(&mut self, cores: &[Cores]) {
        for range in cores {
            self.firsts.take(range.start);
            self.idle.insert(range.clone());
        }
        // Otherwise no closed node has an attempt on it.
        if self.closed.len() > self.parked.len() {
            self.park(cores);
        }
    }

    #[inline(always)]
    fn mark(&mut self, first: u32, slot: Slot) {
        self.firsts.add(first);
        self.holders[first as usize] = slot as u32;
    }

    pub fn prefetch(&self, core: u32) {
        prefetch_index::prefetch_index(&self.holders, core as usize);
    }

    #[cold]
    fn park(&mut self, cores: &[Cores]) {
        for run in cores.iter().flat_map(|range| self.closed.runs(range.clone())) {
            self.idle.remove(run.clone());
            self.parked.insert(run);
        }
    }

    /// Returns whether the node opened or closed.
    pub fn set(&mut self, node: NodeId, closure: Closure, applies: bool) -> bool {
        let was_open = self.is_open(node);
        let closures = &mut self.closures[node.index()];
        *closures = if applies { *closures | closure as u8 } else { *closures & !(closure as u8) };
        if was_open == self.is_open(node) {
            return false;
        }
        let cores = self.platform.cores_of(node);
        let (from, to) = if was_open { (&mut self.idle, &mut self.parked) } else { (&mut self.parked, &mut self.idle) };
        while let Some(run) = from.first_run(cores.clone()) {
            from.remove(run.clone());
            to.insert(run);
        }
        if was_open {
            self.closed.insert(cores)
        } else {
            self.closed.remove(cores)
        }
        true
    }

    /// The attempts on `node`. One that holds several ranges there comes several times.
    pub fn occupants(&self, node: NodeId) -> impl Iterator<Item = Slot> {
        let cores = self.platform.cores_of(node);
        let first_is_held = !self.idle.contains(cores.start) && !self.parked.contains(cores.start);
        let first = first_is_held.then(|| self.firsts.previous(cores.start)).flatten();
        first
            .into_iter()
            .chain(self.firsts.runs(cores.start + 1..cores.end).flatten())
            .map(|core| self.holders[core as usize] as Slot)
    }
}

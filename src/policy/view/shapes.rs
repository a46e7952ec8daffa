//! Jobs that state how many nodes they need. For them, a count of free cores is not enough.

use super::View;
use crate::model::{Cores, JobId, NodeId, Platform, Time};
use std::collections::BTreeMap;

/// Free cores by node.
pub struct Shelf<'a> {
    platform: &'a Platform,
    free: Vec<u32>,
    /// How many nodes have each number of free cores.
    counts: BTreeMap<u32, u32>,
}

impl<'a> Shelf<'a> {
    pub fn new(platform: &'a Platform, free: impl Fn(NodeId) -> u32) -> Shelf<'a> {
        let mut shelf = Shelf { platform, free: platform.node_ids().map(free).collect(), counts: Default::default() };
        shelf
            .free
            .chunk_by(|a, b| a == b)
            .for_each(|alike| *shelf.counts.entry(alike[0]).or_default() += alike.len() as u32);
        shelf
    }

    /// Whether the `nodes` freest nodes each have a core, and `cores` in all.
    pub fn holds(&self, mut nodes: u32, cores: u32) -> bool {
        let mut found = 0;
        for (&free, &count) in self.counts.range(1..).rev() {
            found += count.min(nodes) * free;
            nodes -= count.min(nodes);
        }
        nodes == 0 && found >= cores
    }

    fn change(&mut self, cores: &[Cores], view: &View, sign: i32) {
        for range in cores {
            for node in self.platform.each_node_under(std::slice::from_ref(range)).filter(|&node| view.is_open(node)) {
                let (own, free) = (self.platform.cores_of(node), &mut self.free[node.index()]);
                *self.counts.entry(*free).or_default() -= 1;
                *free = free.saturating_add_signed(sign * (own.end.min(range.end) - own.start.max(range.start)) as i32);
                *self.counts.entry(*free).or_default() += 1;
            }
        }
    }
}

/// Keeps nodes for a blocked job that states how many it needs.
pub struct Guard<'a> {
    /// How long until estimates say that it fits.
    pub window: Time,
    shape: (u32, u32),
    then: Shelf<'a>,
}

impl Guard<'_> {
    /// Whether `job`, which fits now and takes `length`, can start without delaying the blocked
    /// one. If so, it is taken to start.
    pub fn admits(&mut self, job: JobId, length: Time, view: &View) -> bool {
        if length <= self.window {
            return true;
        }
        // Where it would evict extra copies, its cores are not yet known.
        let Some(cores) = view.cores_for(job) else { return false };
        self.then.change(&cores, view, -1);
        let is_harmless = self.then.holds(self.shape.0, self.shape.1);
        if !is_harmless {
            self.then.change(&cores, view, 1);
        }
        is_harmless
    }
}

impl<'a> View<'a> {
    /// How many nodes `job` must be on, where that restricts it.
    #[inline]
    pub fn shape(&self, job: JobId) -> Option<u32> {
        let job = self.workload.job(job);
        (job.nodes > 0 && job.cores > 1 && (self.platform.widest_node() > 1 || job.nodes < job.cores))
            .then_some(job.nodes)
    }

    /// Whether `job` can start now.
    #[inline]
    pub fn fits(&self, job: JobId) -> bool {
        self.width(job) <= self.free_cores() && self.shape(job).is_none_or(|nodes| self.fits_nodes(job, nodes))
    }

    /// Whether `job` could start if all the nodes that take work were empty.
    #[inline]
    pub fn could_fit(&self, job: JobId) -> bool {
        self.width(job) <= self.up_cores() && self.shape(job).is_none_or(|nodes| self.could_fit_nodes(job, nodes))
    }

    /// For a job that is blocked.
    pub(crate) fn guard(&self, job: JobId) -> Option<Guard<'a>> {
        let shape = (self.shape(job)?, self.width(job));
        let mut mains: Vec<_> =
            self.bookings.iter().filter(|booking| !booking.cores.is_empty() && !booking.extra).collect();
        mains.sort_unstable_by_key(|booking| booking.due);
        let (mut then, mut start) = (Shelf::new(self.platform, |node| self.free_on(node)), self.now);
        for booking in mains {
            if booking.due > start && then.holds(shape.0, shape.1) {
                break;
            }
            then.change(&booking.cores, self, 1);
            start = start.max(booking.due);
        }
        Some(Guard { window: start - self.now, shape, then })
    }

    #[inline(never)]
    fn fits_nodes(&self, job: JobId, nodes: u32) -> bool {
        self.shares(job, self.idle_nodes(), Self::idle_on).is_some()
            || (self.evictable > 0
                && Shelf::new(self.platform, |node| self.free_on(node)).holds(nodes, self.width(job)))
    }

    #[inline(never)]
    fn could_fit_nodes(&self, job: JobId, nodes: u32) -> bool {
        let (widest, width) = (self.platform.widest_node(), self.width(job));
        if self.platform.core_count() == widest * self.platform.node_count().min(u32::MAX / widest) {
            return nodes <= self.up_cores() / widest && width.div_ceil(nodes) <= widest;
        }
        Shelf::new(self.platform, |node| if self.is_open(node) { self.platform.node(node).cores } else { 0 })
            .holds(nodes, width)
    }

    /// The cores to take on each node: evenly, on the first `candidates` that have enough; or
    /// failing that, on those with the most.
    pub(super) fn shares(
        &self,
        job: JobId,
        candidates: impl Iterator<Item = NodeId>,
        free: impl Fn(&Self, NodeId) -> u32,
    ) -> Option<Vec<(NodeId, u32)>> {
        let (nodes, width) = (self.shape(job)?, self.width(job));
        let (mut chosen, mut others, mut left) = (Vec::new(), Vec::new(), width);
        for (node, free) in candidates.map(|node| (node, free(self, node))).filter(|&(_, free)| free > 0) {
            let share = left.div_ceil(nodes - chosen.len() as u32);
            others.push((node, free));
            if free >= share {
                chosen.push((node, share));
                left -= share;
            }
            if left == 0 {
                return Some(chosen);
            }
        }
        others.sort_by_key(|&(_, free)| std::cmp::Reverse(free));
        let (freest, mut left) = (others.get_mut(..nodes as usize)?, width);
        // From the one with the least, so that the others make up for it.
        for (index, (_, free)) in freest.iter_mut().enumerate().rev() {
            *free = (left / (index as u32 + 1)).min(*free);
            left -= *free;
        }
        (left == 0).then(|| freest.to_vec())
    }

    /// The idle cores that `job` would take now, in order.
    pub(super) fn cores_for(&self, job: JobId) -> Option<Vec<Cores>> {
        if self.shape(job).is_some() {
            return Some(self.idle_cores_of(&self.shares(job, self.nodes_for(job), Self::idle_on)?));
        }
        let mut cores = Vec::new();
        self.choose(job, &mut cores);
        (self.width(job) <= self.idle_cores()).then_some(cores)
    }

    pub(super) fn idle_cores_of(&self, shares: &[(NodeId, u32)]) -> Vec<Cores> {
        let mut cores = Vec::new();
        for &(node, mut needed) in shares {
            for run in self.cores.idle.runs(self.platform.cores_of(node)) {
                let taken = needed.min(run.end - run.start);
                cores.extend((taken > 0).then_some(run.start..run.start + taken));
                needed -= taken;
            }
        }
        cores.sort_unstable_by_key(|range| range.start);
        cores
    }
}

//! Starting jobs. Each start is checked, and one that cannot be made ends the replay with an error.

use super::View;
use crate::cluster::{Among, Booking, Share, Shares, Slot};
use crate::model::site::Fate;
use crate::model::{JobId, NodeId};

#[derive(Clone, Copy, Debug)]
pub enum Decision {
    Start(Slot),
    /// Its cores are already freed.
    Evict(Slot),
    /// The same for a main copy.
    Preempt(Slot, Fate),
}

/// A start that a scheduler asked for, and why it is impossible.
#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub job: JobId,
    pub reason: &'static str,
}

const NO_ROOM: &str = "it does not fit";

impl View<'_> {
    /// Starts `job` on the free cores of the lowest-numbered nodes, or of those that its placement chooses.
    /// It must be waiting, and [fit](Self::fits).
    #[inline]
    pub fn start(&mut self, job: JobId) {
        if !self.is_waiting(job) {
            return;
        }
        if self.width(job) > self.free_cores() {
            return self.refuse(job, NO_ROOM);
        }
        if self.cluster.by_node.is_some() {
            return self.start_by_node(job);
        }
        if self.width(job) > self.idle_cores() {
            self.make_room(job);
        }
        let slot =
            if self.places_by_risk() { self.take_safest(job) } else { self.cluster.take_lowest(self.width(job)) };
        self.book(slot, job, false);
    }

    /// Starts `job` on one node. It must be waiting, and [fit there](Self::fits_on).
    pub fn start_at(&mut self, job: JobId, node: NodeId) {
        if !self.is_waiting(job) {
            return;
        }
        if node.0 >= self.platform().node_count() || !self.fits_on(job, node) {
            return self.refuse(job, "it does not fit on the node chosen");
        }
        self.start_evicting(job, &[(node, self.width(job))]);
    }

    /// Starts `job`, which must be waiting, on the idle cores of `nodes`, taken in that order.
    /// Returns whether they were enough.
    pub fn start_on(&mut self, job: JobId, nodes: &[NodeId]) -> bool {
        self.is_waiting(job) && self.book_among(job, nodes, false)
    }

    /// Starts `job`, which must be waiting, on `shares` that are free. Gives its slot.
    pub(crate) fn start_with(&mut self, job: JobId, shares: &[Share]) -> Option<Slot> {
        if shares.iter().any(|&(node, cores)| self.usable(job, node, Among::Free) < cores) {
            self.refuse(job, NO_ROOM);
            return None;
        }
        self.is_waiting(job).then(|| self.start_evicting(job, shares))
    }

    /// Ends the main copy in `slot`, and frees its cores at once.
    pub(crate) fn preempt(&mut self, slot: Slot, fate: Fate) {
        self.release(slot);
        self.decisions.push(Decision::Preempt(slot, fate));
    }

    /// Evicts extra copies, the youngest first, until there are as many idle cores as `job` needs.
    #[inline(never)]
    pub fn make_room(&mut self, job: JobId) {
        while self.idle_cores() < self.width(job) && self.evict_youngest_for(job) {}
    }

    #[inline(never)]
    fn take_safest(&mut self, job: JobId) -> Slot {
        self.choose_cores(job);
        self.cluster.take(self.scratch.iter().cloned().collect())
    }

    #[inline(never)]
    fn start_by_node(&mut self, job: JobId) {
        let mut shares = self.idle_shares(job);
        // A job on any number of nodes evicts the youngest copies, and one on a stated number those in its way.
        while shares.is_none() && self.shape(job).is_none() && self.evict_youngest_for(job) {
            shares = self.idle_shares(job);
        }
        let by_node = self.cluster.by_node.as_ref();
        match shares.or_else(|| by_node.and_then(|by_node| by_node.lowest_shares(by_node.shapes.of(job), Among::Free)))
        {
            Some(shares) => _ = self.start_evicting(job, &shares),
            None => self.refuse(job, NO_ROOM),
        }
    }

    /// The `shares` must be free.
    fn start_evicting(&mut self, job: JobId, shares: &[Share]) -> Slot {
        for &(node, cores) in shares {
            while self.usable(job, node, Among::Idle) < cores
                && let Some(slot) = self.cluster.last_extra_on(node)
            {
                self.evict(slot);
            }
        }
        let slot = self.cluster.take(self.cluster.idle_cores_of(shares));
        self.book(slot, job, false);
        slot
    }

    /// Returns whether the idle cores of `nodes` were enough.
    fn book_among(&mut self, job: JobId, nodes: &[NodeId], extra: bool) -> bool {
        if nodes.iter().any(|node| node.0 >= self.platform().node_count()) {
            self.refuse(job, "the platform lacks a node chosen");
            return false;
        }
        let Some(mut shares) = self.shares_among(job, nodes) else { return false };
        shares.sort_unstable();
        if shares.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            self.refuse(job, "a node was chosen twice");
            return false;
        }
        let slot = self.cluster.take(self.cluster.idle_cores_of(&shares));
        self.book(slot, job, extra);
        true
    }

    fn shares_among(&self, job: JobId, nodes: &[NodeId]) -> Option<Shares> {
        if let Some(by_node) = &self.cluster.by_node {
            return by_node.shares(by_node.shapes.of(job), nodes.iter().copied(), Among::Idle);
        }
        let mut needed = self.width(job);
        let share = |&node: &NodeId| {
            let taken = needed.min(self.idle_on(node));
            needed -= taken;
            (taken > 0).then_some((node, taken))
        };
        let shares = nodes.iter().filter_map(share).collect();
        (needed == 0).then_some(shares)
    }

    /// Fills in and enters a booking that holds its cores.
    #[inline(always)]
    fn book(&mut self, slot: Slot, job: JobId, extra: bool) {
        self.book_at_width(slot, job, extra, self.width(job));
    }

    /// The same for one that may hold fewer cores than its job asked for.
    #[inline(always)]
    pub(super) fn book_at_width(&mut self, slot: Slot, job: JobId, extra: bool, width: u32) {
        let cores = &self.booking(slot).cores;
        let now = self.now();
        let speed = self.knowledge.at_width(self.knowledge.speed_on(job, cores), job, width);
        let (interval, estimate) = self.knowledge.estimate_on(job, cores, speed, || self.fewest_nodes(job));
        let booking = self.cluster.booking_mut(slot);
        booking.job = job;
        booking.width = width;
        booking.extra = extra;
        booking.speed = speed;
        booking.interval = interval;
        booking.due = now + estimate;
        if self.knowledge.risks.is_some() {
            self.weigh_risk(slot);
        }
        self.cluster.enter(slot);
        if !extra {
            self.waiting.take(job.0);
        }
        self.decisions.push(Decision::Start(slot));
    }

    #[inline(never)]
    fn weigh_risk(&mut self, slot: Slot) {
        self.revise_interval(slot);
        let Booking { job, width, .. } = *self.booking(slot);
        let class = self.places_by_risk().then(|| self.stake(job));
        let elapsed = self.elapsed();
        if let Some((stakes, class)) = self.stakes.as_mut().zip(class) {
            stakes.begin(slot, class, width, elapsed);
        }
    }

    /// Returns whether there was an extra copy on a node that `job` may use.
    fn evict_youngest_for(&mut self, job: JobId) -> bool {
        let may_use =
            |node| self.cluster.by_node.as_ref().is_none_or(|by_node| by_node.may_use(by_node.shapes.of(job), node));
        let youngest = self.cluster.youngest_extra(|extra| self.platform().each_node_under(&extra.cores).any(may_use));
        youngest.map(|slot| self.evict(slot)).is_some()
    }

    fn evict(&mut self, slot: Slot) {
        self.release(slot);
        self.decisions.push(Decision::Evict(slot));
    }

    #[inline]
    fn is_waiting(&mut self, job: JobId) -> bool {
        let is_waiting = job.index() < self.jobs().count() && self.waiting.contains(job.0);
        if !is_waiting {
            self.refuse(job, "it is not waiting to start");
        }
        is_waiting
    }

    #[cold]
    fn refuse(&mut self, job: JobId, reason: &'static str) {
        self.refusal.get_or_insert(Refusal { job, reason });
    }
}

/// The engine's side.
impl View<'_> {
    /// From now on a scheduler may start `job`, once.
    #[inline]
    pub(crate) fn admit(&mut self, job: JobId) {
        self.waiting.add(job.0);
    }

    /// `job`, which was admitted, has ended without starting.
    pub(crate) fn withdraw(&mut self, job: JobId) {
        self.waiting.take(job.0);
    }

    /// Hands over the decisions made since the last call, in order, for an empty list.
    #[inline]
    pub(crate) fn swap_decisions(&mut self, decisions: &mut Vec<Decision>) {
        std::mem::swap(&mut self.decisions, decisions);
    }

    /// Returns whether the idle cores of `nodes` were enough.
    pub(crate) fn start_extra(&mut self, job: JobId, nodes: &[NodeId]) -> bool {
        self.book_among(job, nodes, true)
    }

    /// Frees what an attempt holds. Its booking stands until the cluster retires it.
    #[inline(always)]
    pub(crate) fn release(&mut self, slot: Slot) {
        if self.stakes.is_some() {
            let width = self.booking(slot).width;
            let elapsed = self.elapsed();
            self.stakes.iter_mut().for_each(|stakes| stakes.end(slot, width, elapsed));
        }
        self.cluster.release(slot);
    }
}

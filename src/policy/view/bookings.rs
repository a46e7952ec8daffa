//! Attempts as the manager booked them: starting, evicting and freeing.

use super::View;
use super::forecast::Forecast;
use crate::model::{Cores, JobId, NodeId, Time};
use prefetch_index::prefetch_index;
use smallvec::SmallVec;

/// Names an attempt while it runs. Slots are reused.
pub type Slot = usize;

/// An attempt's cores. On a large platform, following a pointer to them would miss the cache.
pub type Held = SmallVec<[Cores; 2]>;

/// As many as one node usually has, with no allocation.
pub type Slots = SmallVec<[Slot; 8]>;

/// A running attempt, as the manager knows it.
#[derive(Clone, Debug, Default)]
pub struct Booking {
    /// Whose it is.
    pub job: JobId,
    /// Ascending. Empty in a vacant slot.
    pub cores: Held,
    /// How many cores it holds.
    pub width: u32,
    /// Its slowest node's, with no local load.
    pub speed: f64,
    /// Computing between checkpoints; [`Time::NEVER`] for none.
    pub interval: Time,
    /// When estimates say that it ends.
    pub due: Time,
    /// Whether it is an extra copy, which gives way to main copies.
    pub extra: bool,
    /// Its cores that will be free when it ends.
    counted: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Decision {
    Start(Slot),
    /// Its cores are already freed.
    Evict(Slot),
}

impl View<'_> {
    /// Starts `job` on the free cores of the lowest-numbered nodes, or of those that its placement chooses. It must fit.
    #[inline]
    pub fn start(&mut self, job: JobId) {
        if self.shape(job).is_some() {
            return self.start_shaped(job);
        }
        if self.evictable > 0 {
            self.make_room(job);
        }
        if self.stakes.is_some() {
            return self.start_by_risk(job);
        }
        let (slot, width) = (self.vacant_slot(), self.width(job));
        self.cores.take_lowest(width, slot, &mut self.bookings[slot].cores);
        self.book(slot, job, false);
    }

    /// Starts `job` on one node, whose free cores it must fit.
    pub fn start_at(&mut self, job: JobId, node: NodeId) {
        self.clear_on(node, self.width(job));
        self.book_on(job, &[(node, self.width(job))], false);
    }

    /// Starts `job` on the idle cores of `nodes`, taken in that order. Returns whether they were enough.
    pub fn start_on(&mut self, job: JobId, nodes: &[NodeId]) -> bool {
        self.spread(job, nodes).map(|shares| self.book_on(job, &shares, false)).is_some()
    }

    #[inline(never)]
    fn start_by_risk(&mut self, job: JobId) {
        let mut cores = Vec::new();
        self.choose(job, &mut cores);
        self.book_cores(job, cores, false);
    }

    #[inline(never)]
    fn start_shaped(&mut self, job: JobId) {
        let shares = self
            .shares(job, self.nodes_for(job), Self::idle_on)
            .or_else(|| self.shares(job, self.platform.node_ids(), Self::free_on))
            .unwrap_or_default();
        shares.iter().for_each(|&(node, cores)| self.clear_on(node, cores));
        self.book_on(job, &shares, false);
    }

    /// Evicts extra copies until `node` has `cores` idle.
    fn clear_on(&mut self, node: NodeId, cores: u32) {
        while self.idle_on(node) < cores
            && let Some(slot) = self.cores.occupants(node).filter(|&slot| self.bookings[slot].extra).last()
        {
            self.evict(slot);
        }
    }

    /// The idle cores to take on each of `nodes`, if they are enough.
    fn spread(&self, job: JobId, nodes: &[NodeId]) -> Option<Vec<(NodeId, u32)>> {
        if self.shape(job).is_some() {
            return self.shares(job, nodes.iter().copied(), Self::idle_on);
        }
        let mut needed = self.width(job);
        let share = |&node: &NodeId| {
            let taken = needed.min(self.idle_on(node));
            needed -= taken;
            (node, taken)
        };
        let shares = nodes.iter().map(share).collect();
        (needed == 0).then_some(shares)
    }

    /// Evicts extra copies, the youngest first, until `job` fits the idle cores.
    #[inline(never)]
    pub fn make_room(&mut self, job: JobId) {
        while self.idle_cores() < self.width(job)
            && let Some(&slot) = self.extras.iter().rfind(|&&slot| self.bookings[slot].counted > 0)
        {
            self.evict(slot);
        }
    }

    /// When main copies are due and the cores that they then free, soonest first. Overdue ones are due now.
    pub fn releases(&self) -> impl Iterator<Item = (Time, u32)> {
        let forecast = self.forecast.get_or_init(|| {
            let mut forecast = Forecast::default();
            for booking in self.bookings.iter().filter(|booking| !booking.extra && booking.counted > 0) {
                forecast.add(booking.due, booking.counted);
            }
            forecast
        });
        forecast.iter().map(|(due, cores)| (due.max(self.now), cores))
    }

    /// The main copies on `node`, each with the cores that it holds there.
    pub fn mains_on(&self, node: NodeId) -> impl Iterator<Item = (&Booking, u32)> {
        let here = self.platform.cores_of(node);
        let shared = move |range: &Cores| range.end.min(here.end).saturating_sub(range.start.max(here.start));
        let mains = self.occupants(node).into_iter().map(|slot| &self.bookings[slot]).filter(|booking| !booking.extra);
        mains.map(move |booking| (booking, booking.cores.iter().map(shared).sum()))
    }

    fn book_on(&mut self, job: JobId, shares: &[(NodeId, u32)], extra: bool) {
        self.book_cores(job, self.idle_cores_of(shares), extra);
    }

    fn book_cores(&mut self, job: JobId, cores: Vec<Cores>, extra: bool) {
        let slot = self.vacant_slot();
        self.cores.hold(&cores, slot);
        self.bookings[slot].cores = cores.into();
        self.book(slot, job, extra);
    }

    #[inline]
    fn vacant_slot(&mut self) -> Slot {
        self.vacant.pop().unwrap_or_else(|| {
            self.bookings.push(Booking::default());
            self.bookings.len() - 1
        })
    }

    /// Fills in a booking that holds its cores.
    #[inline(always)]
    fn book(&mut self, slot: Slot, job: JobId, extra: bool) {
        let (cores, width) = (&self.bookings[slot].cores, self.width(job));
        let speed = self.speed_on(job, cores);
        let (interval, estimate) = self.estimate_on(job, cores, speed);
        let booking = &mut self.bookings[slot];
        (booking.job, booking.width, booking.extra) = (job, width, extra);
        (booking.speed, booking.interval, booking.due) = (speed, interval, self.now + estimate);
        if extra {
            self.extras.push(slot);
        }
        if self.risks.is_some() {
            self.weigh(slot);
        }
        self.count(slot, width);
        self.touch_nodes(slot);
        self.decisions.push(Decision::Start(slot));
    }

    #[inline(never)]
    fn weigh(&mut self, slot: Slot) {
        self.revise_interval(slot);
        if self.stakes.is_some() {
            self.note_stake(slot, true);
        }
    }

    fn evict(&mut self, slot: Slot) {
        self.release(slot);
        self.decisions.push(Decision::Evict(slot));
    }

    /// Enters `cores` of a booking among those that a waiting job can count on, now or later.
    #[inline]
    pub(super) fn count(&mut self, slot: Slot, cores: u32) {
        let booking = &mut self.bookings[slot];
        booking.counted = cores;
        if booking.extra {
            self.evictable += cores;
        } else if let Some(forecast) = self.forecast.get_mut().filter(|_| cores > 0) {
            forecast.add(booking.due, cores);
        }
    }

    #[inline(always)]
    pub(super) fn uncount(&mut self, slot: Slot) -> u32 {
        let booking = &mut self.bookings[slot];
        let cores = std::mem::take(&mut booking.counted);
        if booking.extra {
            self.evictable -= cores;
        } else if let Some(forecast) = self.forecast.get_mut().filter(|_| cores > 0) {
            forecast.remove(booking.due, cores);
        }
        cores
    }

    #[cold]
    fn strike_extra(&mut self, slot: Slot) {
        self.extras.iter().rposition(|&extra| extra == slot).map(|index| self.extras.remove(index));
    }

    #[inline]
    fn touch_nodes(&mut self, slot: Slot) {
        if self.changes.are_kept() {
            self.changes.note_all(self.platform, &self.bookings[slot].cores);
        }
    }
}

/// The engine's side.
impl View<'_> {
    #[inline]
    pub(crate) fn booking(&self, slot: Slot) -> &Booking {
        &self.bookings[slot]
    }

    #[inline]
    pub(crate) fn running(&self) -> usize {
        self.bookings.len() - self.vacant.len()
    }

    /// Asks for the memory of the booking in `slot`, and for what the one in `fetched` leads to. Gives that one's job.
    #[inline]
    pub(crate) fn prefetch(&self, slot: Slot, fetched: Slot) -> JobId {
        (slot..slot + 2).for_each(|slot| prefetch_index(&self.bookings, slot));
        self.bookings[fetched].cores.iter().take(1).for_each(|cores| self.cores.prefetch(cores.start));
        self.bookings[fetched].job
    }

    pub(crate) fn slots(&self) -> Slots {
        (0..self.bookings.len()).filter(|&slot| !self.bookings[slot].cores.is_empty()).collect()
    }

    /// The attempts on `node`, each once.
    pub(crate) fn occupants(&self, node: NodeId) -> Slots {
        let mut slots = Slots::new();
        self.cores.occupants(node).for_each(|slot| slots.push(slot));
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// Hands over the decisions made since the last call, in order, for an empty list.
    #[inline]
    pub(crate) fn swap_decisions(&mut self, decisions: &mut Vec<Decision>) {
        std::mem::swap(&mut self.decisions, decisions);
    }

    /// Returns whether the idle cores of `nodes` were enough.
    pub(crate) fn start_extra(&mut self, job: JobId, nodes: &[NodeId]) -> bool {
        self.spread(job, nodes).map(|shares| self.book_on(job, &shares, true)).is_some()
    }

    /// Makes an extra copy the main one.
    pub(crate) fn promote(&mut self, slot: Slot) {
        let cores = self.uncount(slot);
        self.strike_extra(slot);
        self.bookings[slot].extra = false;
        self.count(slot, cores);
        self.touch_nodes(slot);
    }

    /// Frees an attempt's cores. Its booking stands until it is [retired](Self::retire).
    #[inline(always)]
    pub(crate) fn release(&mut self, slot: Slot) {
        self.uncount(slot);
        if self.bookings[slot].extra {
            self.strike_extra(slot);
        }
        if self.stakes.is_some() {
            self.note_stake(slot, false);
        }
        self.cores.release(&self.bookings[slot].cores);
        self.touch_nodes(slot);
    }

    #[inline]
    pub(crate) fn retire(&mut self, slot: Slot) {
        self.bookings[slot].cores.clear();
        self.vacant.push(slot);
    }
}

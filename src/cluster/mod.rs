//! Who holds what, as the manager knows it: cores, GPUs and memory, the nodes that take work, and when running
//! attempts are due to end.
//!
//! Most workloads need only a count of free cores. The books by node are kept only for those that need more.

mod bit_set;
mod by_node;
mod changes;
mod forecast;
mod levels;
mod load;
mod node_set;
mod occupancy;
mod shapes;
mod spread;

pub use bit_set::BitSet;
pub use by_node::{Among, ByNode, Holding, Share, Shares};
pub use load::Load;
pub use node_set::{Block, NodeSet};
pub use occupancy::Closure;
pub use shapes::{Amounts, Shape, Shapes};
pub use spread::spread;

use crate::model::{Cores, JobId, NodeId, Platform, Time, join_ranges};
use changes::Changes;
use forecast::Forecast;
use occupancy::Occupancy;
use prefetch_index::prefetch_index;
use smallvec::SmallVec;
use std::cell::OnceCell;

/// Names an attempt while it runs. Slots are reused.
pub type Slot = usize;

/// An attempt's cores. On a large platform, following a pointer to them would miss the cache.
pub type Held = SmallVec<[Cores; 2]>;

/// The first `needed` cores of `runs`.
pub fn first_cores(mut runs: impl Iterator<Item = Cores>, mut needed: u32) -> impl Iterator<Item = Cores> {
    std::iter::from_fn(move || {
        let run = if needed > 0 { runs.next()? } else { return None };
        let taken = needed.min(run.end - run.start);
        needed -= taken;
        Some(run.start..run.start + taken)
    })
}

/// `cores` in order, with neighbouring ranges made one.
pub fn joined(mut cores: Held) -> Held {
    cores.sort_by_key(|range| range.start);
    cores.dedup_by(join_ranges);
    cores
}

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
    /// Its cores on nodes that take work. Only those will be free when it ends.
    usable: u32,
}

pub struct Cluster<'a> {
    platform: &'a Platform,
    cores: Occupancy<'a>,
    bookings: Vec<Booking>,
    vacant: Vec<Slot>,
    /// Extra copies, oldest first, and the cores that they would give up.
    extras: Vec<Slot>,
    evictable: u32,
    /// The cores that main copies free, by when. Kept from the first time that a policy asks.
    forecast: OnceCell<Forecast>,
    pub changes: Changes,
    pub by_node: Option<Box<ByNode>>,
}

/// What is free.
impl<'a> Cluster<'a> {
    /// `shapes` is given where jobs need particular nodes.
    pub fn new(platform: &'a Platform, shapes: Option<Shapes>, notes_changes: bool) -> Cluster<'a> {
        Cluster {
            platform,
            cores: Occupancy::new(platform),
            bookings: Vec::new(),
            vacant: Vec::new(),
            extras: Vec::new(),
            evictable: 0,
            forecast: OnceCell::new(),
            changes: Changes::new(if notes_changes { platform.node_count() } else { 0 }),
            by_node: shapes.map(|shapes| Box::new(ByNode::new(platform, shapes))),
        }
    }

    /// The cores of open nodes that no attempt holds.
    #[inline]
    pub fn idle(&self) -> &BitSet {
        &self.cores.idle
    }

    /// Those, and the ones that extra copies would give up.
    #[inline]
    pub fn free_cores(&self) -> u32 {
        self.cores.idle.len() + self.evictable
    }

    #[inline]
    pub fn open_cores(&self) -> u32 {
        self.cores.open_cores()
    }

    /// Cores that no attempt holds, on open and closed nodes alike.
    #[inline]
    pub fn unused_cores(&self) -> u32 {
        self.cores.unused_cores()
    }

    pub fn is_open(&self, node: NodeId) -> bool {
        self.cores.is_open(node)
    }

    pub fn unused_on(&self, node: NodeId) -> u32 {
        self.cores.unused_on(node)
    }

    pub fn idle_on(&self, node: NodeId) -> u32 {
        if self.is_open(node) { self.unused_on(node) } else { 0 }
    }

    pub fn free_on(&self, node: NodeId) -> u32 {
        if self.extras.is_empty() || !self.is_open(node) {
            return self.idle_on(node);
        }
        self.platform.node(node).cores - self.mains_on(node).map(|(_, cores)| cores).sum::<u32>()
    }

    /// The nodes with an idle core, in order.
    pub fn idle_nodes(&self) -> impl Iterator<Item = NodeId> {
        let from = |core| Some(self.platform.node_of(self.cores.idle.next(core)?));
        std::iter::successors(from(0), move |&node| from(self.platform.cores_of(node).end))
    }

    /// The lowest idle cores of each share's node, in order.
    pub fn idle_cores_of(&self, shares: &[Share]) -> Held {
        let mut cores = Held::new();
        for &(node, needed) in shares {
            cores.extend(first_cores(self.cores.idle.runs(self.platform.cores_of(node)), needed));
        }
        joined(cores)
    }

    /// When main copies are due and the cores that they then free, soonest first.
    pub fn releases(&self) -> impl Iterator<Item = (Time, u32)> {
        let forecast = self.forecast.get_or_init(|| {
            let mut forecast = Forecast::default();
            for booking in self.bookings.iter().filter(|booking| !booking.extra && booking.usable > 0) {
                forecast.add(booking.due, booking.usable);
            }
            forecast
        });
        forecast.iter()
    }
}

/// Who runs.
impl Cluster<'_> {
    #[inline]
    pub fn booking(&self, slot: Slot) -> &Booking {
        &self.bookings[slot]
    }

    #[inline]
    pub fn running(&self) -> usize {
        self.bookings.len() - self.vacant.len()
    }

    pub fn slots(&self) -> Slots {
        (0..self.bookings.len()).filter(|&slot| !self.bookings[slot].cores.is_empty()).collect()
    }

    /// The attempts on `node`, each once.
    pub fn occupants(&self, node: NodeId) -> Slots {
        let mut slots = Slots::new();
        self.cores.occupants(node).for_each(|slot| slots.push(slot));
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// The main copies on `node`, each with the cores that it holds there.
    pub fn mains_on(&self, node: NodeId) -> impl Iterator<Item = (&Booking, u32)> {
        let here = self.platform.cores_of(node);
        let shared = move |range: &Cores| range.end.min(here.end).saturating_sub(range.start.max(here.start));
        let mains = self.occupants(node).into_iter().map(|slot| &self.bookings[slot]).filter(|booking| !booking.extra);
        mains.map(move |booking| (booking, booking.cores.iter().map(shared).sum()))
    }

    /// The youngest extra copy that `is_in_the_way`, of those whose eviction would free a core.
    pub fn youngest_extra(&self, is_in_the_way: impl Fn(&Booking) -> bool) -> Option<Slot> {
        self.extras.iter().copied().rfind(|&slot| self.bookings[slot].usable > 0 && is_in_the_way(&self.bookings[slot]))
    }

    /// The extra copy on `node`'s highest cores.
    pub fn last_extra_on(&self, node: NodeId) -> Option<Slot> {
        self.cores.occupants(node).filter(|&slot| self.bookings[slot].extra).last()
    }

    /// Asks for the memory of the booking in `slot`, and for what the one in `fetched` leads to. Gives that one's job.
    #[inline]
    pub fn prefetch(&self, slot: Slot, fetched: Slot) -> JobId {
        (slot..slot + 2).for_each(|slot| prefetch_index(&self.bookings, slot));
        self.bookings[fetched].cores.iter().take(1).for_each(|cores| self.cores.prefetch(cores.start));
        self.bookings[fetched].job
    }
}

/// An attempt takes its cores, is entered once its terms are known, releases them, and is retired.
impl Cluster<'_> {
    /// There must be that many idle.
    #[inline]
    pub fn take_lowest(&mut self, count: u32) -> Slot {
        let slot = self.vacant_slot();
        self.cores.take_lowest(count, slot, &mut self.bookings[slot].cores);
        slot
    }

    /// They must be idle, and in order.
    pub fn take(&mut self, cores: Held) -> Slot {
        let slot = self.vacant_slot();
        self.cores.hold(&cores, slot);
        self.bookings[slot].cores = cores;
        slot
    }

    /// For filling in its terms before it is entered, and for changing its interval.
    #[inline]
    pub fn booking_mut(&mut self, slot: Slot) -> &mut Booking {
        &mut self.bookings[slot]
    }

    #[inline(always)]
    pub fn enter(&mut self, slot: Slot) {
        if self.bookings[slot].extra {
            self.extras.push(slot);
        }
        self.count(slot, self.bookings[slot].width);
        if let Some(by_node) = &mut self.by_node {
            by_node.enter(slot, &self.bookings[slot], self.platform);
        }
        self.note_nodes(slot);
    }

    /// Makes an extra copy the main one.
    pub fn promote(&mut self, slot: Slot) {
        let cores = self.uncount(slot);
        self.remove_extra(slot);
        self.bookings[slot].extra = false;
        self.count(slot, cores);
        if let Some(by_node) = &mut self.by_node {
            by_node.promote(slot);
        }
        self.note_nodes(slot);
    }

    /// Frees an attempt's cores. Its booking stands until it is [retired](Self::retire).
    #[inline(always)]
    pub fn release(&mut self, slot: Slot) {
        self.uncount(slot);
        if self.bookings[slot].extra {
            self.remove_extra(slot);
        }
        if let Some(by_node) = &mut self.by_node {
            by_node.release(slot);
        }
        self.cores.release(&self.bookings[slot].cores);
        self.note_nodes(slot);
    }

    #[inline]
    pub fn retire(&mut self, slot: Slot) {
        self.bookings[slot].cores.clear();
        self.vacant.push(slot);
    }

    /// Returns whether the node opened or closed.
    pub fn set_closed(&mut self, node: NodeId, closure: Closure, applies: bool) -> bool {
        if !self.cores.set(node, closure, applies) {
            return false;
        }
        self.changes.note(node);
        if let Some(by_node) = &mut self.by_node {
            by_node.set_open(node, self.cores.is_open(node));
        }
        let is_empty = self.cores.unused_on(node) == self.platform.node(node).cores;
        for slot in if is_empty { Slots::new() } else { self.occupants(node) } {
            self.uncount(slot);
            self.count(slot, self.cores.open_among(&self.bookings[slot].cores));
        }
        true
    }

    #[inline]
    fn vacant_slot(&mut self) -> Slot {
        self.vacant.pop().unwrap_or_else(|| {
            self.bookings.push(Booking::default());
            self.bookings.len() - 1
        })
    }

    /// Enters `cores` of a booking among those that a waiting job can count on, now or later.
    #[inline]
    fn count(&mut self, slot: Slot, cores: u32) {
        let booking = &mut self.bookings[slot];
        booking.usable = cores;
        if booking.extra {
            self.evictable += cores;
        } else if let Some(forecast) = self.forecast.get_mut().filter(|_| cores > 0) {
            forecast.add(booking.due, cores);
        }
    }

    #[inline(always)]
    fn uncount(&mut self, slot: Slot) -> u32 {
        let booking = &mut self.bookings[slot];
        let cores = std::mem::take(&mut booking.usable);
        if booking.extra {
            self.evictable -= cores;
        } else if let Some(forecast) = self.forecast.get_mut().filter(|_| cores > 0) {
            forecast.remove(booking.due, cores);
        }
        cores
    }

    #[cold]
    fn remove_extra(&mut self, slot: Slot) {
        self.extras.iter().rposition(|&extra| extra == slot).map(|index| self.extras.remove(index));
    }

    #[inline]
    fn note_nodes(&mut self, slot: Slot) {
        if self.changes.are_kept() {
            self.changes.note_all(self.platform, &self.bookings[slot].cores);
        }
    }
}

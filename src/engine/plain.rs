//! The common case, kept short: an attempt from scratch, at one speed, with no data and no copies.
//!
//! Such an attempt is only its start and its lengths. If anything but a simple loss disturbs it, it is
//! unfolded into the attempt that it would have been.

use super::Engine;
use super::jobs::MAX_FRUITLESS_ATTEMPTS;
use super::store::Lineage;
use crate::cluster::{Slot, Slots};
use crate::model::{NodeId, Status, Time};
use prefetch_index::prefetch_index;

/// How many jobs ahead of the one that starts are fetched into the cache.
const AHEAD: usize = 16;

#[derive(Clone, Copy)]
pub struct Plain {
    start: Time,
    computing: Time,
    writing: Time,
    commits: i64,
    /// Among its job's attempts. On a large platform, reading the job's record would miss the cache.
    number: u32,
}

impl Engine<'_> {
    /// Returns whether the attempt was plain.
    #[inline]
    pub(super) fn launch_plain(&mut self, slot: Slot) -> bool {
        let booking = self.view.booking(slot);
        if !self.rules.allows_plain
            || self.view.knowledge.saved(booking.job) > Time::ZERO
            || self.nodes.has_silent()
            || !self.nodes.is_alive(NodeId::REPOSITORY)
        {
            return false;
        }
        // Jobs mostly start in order, and the processor does not look past the end of a page.
        prefetch_index(self.workload.jobs(), booking.job.index() + AHEAD);
        prefetch_index(&self.outcome.jobs, booking.job.index() + AHEAD);
        let number = self.outcome.jobs[booking.job.index()].note_attempt(self.now);
        let computing = self.workload.job(booking.job).runtime.at_speed(booking.speed);
        let commits = computing.breaks(booking.interval);
        let writing =
            if commits > 0 { self.view.knowledge.costs(booking.job).blocking(0..commits) } else { Time::ZERO };
        self.running.plain[slot] = Some(Plain { start: self.now, computing, writing, commits, number });
        self.running.events.set(slot, self.now + computing + writing);
        self.end_wait(booking.job, number > 1);
        true
    }

    /// Returns whether the attempt was plain.
    #[inline]
    pub(super) fn complete_plain(&mut self, slot: Slot) -> bool {
        let Some(Plain { computing, writing, commits, number, .. }) = self.running.plain[slot].take() else {
            return false;
        };
        let job = self.view.booking(slot).job;
        self.charge(slot, |ledger| &mut ledger.useful, computing);
        if commits > 0 {
            self.charge(slot, |ledger| &mut ledger.checkpoint, writing);
            self.outcome.counts.checkpoints = self.outcome.counts.checkpoints.saturating_add(commits as u64);
        }
        self.view.release(slot);
        self.vacate(slot);
        if number == 1 {
            self.record_end(job, Status::Completed);
        } else {
            self.end_job(job, Status::Completed, &Lineage::default());
        }
        true
    }

    /// Returns whether the attempt was plain and would never have saved. All that it computed is then lost.
    pub(super) fn interrupt_plain(&mut self, slot: Slot) -> bool {
        let job = self.view.booking(slot).job;
        let is_simple = |plain: &mut Plain| {
            plain.commits == 0 && plain.number < MAX_FRUITLESS_ATTEMPTS && !self.rules.is_clairvoyant
        };
        let Some(Plain { start, .. }) = self.running.plain[slot].take_if(is_simple) else { return false };
        self.charge(slot, |ledger| &mut ledger.lost, self.now - start);
        self.count_interruption(job);
        self.running.events.cancel(slot);
        self.view.release(slot);
        self.vacate(slot);
        self.requeue(job);
        true
    }

    /// On a large platform, asks for the memory of an attempt that will end soon after the one in
    /// `slot` did. What that memory leads to is asked for at the next call, when it has come.
    #[inline]
    pub(super) fn prefetch(&mut self, slot: Slot) {
        if let Some(soon) = self.running.events.upcoming(slot) {
            (soon..soon + 2).for_each(|slot| prefetch_index(&self.running.plain, slot));
            let job = self.view.cluster.prefetch(soon, std::mem::replace(&mut self.running.prefetched, soon));
            prefetch_index(&self.outcome.jobs, job.index());
        }
    }

    /// The attempts on `node`, ready to be disturbed.
    pub(super) fn attempts_on(&mut self, node: NodeId) -> Slots {
        self.unfolded(self.view.cluster.occupants(node))
    }

    pub(super) fn all_attempts(&mut self) -> Slots {
        self.unfolded(self.view.cluster.slots())
    }

    fn unfolded(&mut self, slots: Slots) -> Slots {
        slots.iter().for_each(|&slot| self.unfold(slot));
        slots
    }

    pub(super) fn unfold(&mut self, slot: Slot) {
        if let Some(Plain { start, number, .. }) = self.running.plain[slot].take() {
            self.begin(slot, number, start, self.task(slot));
        }
    }
}

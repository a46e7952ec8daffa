//! A job that loses a node goes on in its place: with a spare, or with fewer nodes until it can grow again.

use super::Engine;
use super::spares::Spares;
use crate::cluster::{Held, Slot};
use crate::model::{JobId, Time};
use crate::policy::{Decision, Flag, Policies, View, scheduler};
use std::collections::BTreeSet;

pub struct Replacement {
    pub spares: Spares,
    /// False under a scheduler that binds each job to one node.
    allows_shrinking: bool,
    /// The jobs that wait outside the scheduler's queue, each with the cores that it held.
    waiting: Vec<(JobId, Held)>,
    /// The attempts that have fewer cores than their jobs asked for.
    shrunk: BTreeSet<Slot>,
    /// Whether jobs wait and none runs, so that spares would serve nobody.
    is_at_standstill: bool,
}

impl Replacement {
    /// `None` with no spares and no elastic job.
    pub fn new(policies: &Policies, view: &mut View) -> Option<Box<Replacement>> {
        let jobs = view.jobs();
        let spares = policies.scheduler.get(&scheduler::SPARES);
        let allows_shrinking = !policies.any(Flag::OneNode);
        let has_elastic = allows_shrinking && !jobs.is_plain() && jobs.ids().any(|job| view.is_elastic(job));
        (jobs.count() > 0 && (spares > 0 || has_elastic)).then(|| {
            Box::new(Replacement {
                spares: Spares::new(spares, view),
                allows_shrinking,
                waiting: Vec::new(),
                shrunk: BTreeSet::new(),
                is_at_standstill: false,
            })
        })
    }

    /// `job` has started, or never will.
    pub fn forget(&mut self, job: JobId) {
        self.spares.drop_claim(job);
        self.waiting.retain(|&(waiting, _)| waiting != job);
    }

    fn can_shrink(&self, job: JobId, view: &View) -> bool {
        self.allows_shrinking && view.is_elastic(job)
    }

    fn review_spares(&mut self, view: &mut View) {
        self.spares.review(self.is_at_standstill || !self.shrunk.is_empty(), view);
    }

    /// Starts `job` on what is left of the cores that it `held`, and others. Returns whether it could.
    fn restart(&mut self, job: JobId, held: &Held, view: &mut View) -> bool {
        let mut allocation = view.allocation(job, view.still_idle(job, held));
        while allocation.lacking > 0
            && let Some(spare) = self.spares.take(job, view)
        {
            view.add_node(&mut allocation, spare);
        }
        let can_shrink = self.can_shrink(job, view);
        if can_shrink {
            view.add_idle_nodes(&mut allocation);
        }
        let can_start = allocation.lacking == 0 || (can_shrink && view.has_min_nodes(&allocation));
        if can_start {
            view.start_allocated(allocation);
        }
        can_start
    }
}

impl Engine<'_> {
    /// `job` is ready for its first start, and the nodes that take work could not hold it. Returns whether it
    /// will start on fewer, without the scheduler.
    pub(super) fn offer_fewer_nodes(&mut self, job: JobId) -> bool {
        let Some(replacement) = &mut self.replacement else { return false };
        replacement.spares.claim(job, &self.view);
        self.keep_place(job, Held::new(), false)
    }

    /// Returns whether `job`, which `held` these cores, will be started again without the scheduler.
    pub(super) fn keep_place(&mut self, job: JobId, held: Held, has_lost_node: bool) -> bool {
        let can_go_on = |replacement: &&mut Box<Replacement>| {
            replacement.can_shrink(job, &self.view) || (has_lost_node && replacement.spares.are_wanted())
        };
        let Some(replacement) = self.replacement.as_mut().filter(can_go_on) else { return false };
        replacement.waiting.push((job, held));
        self.census.eligible += 1;
        self.view.admit(job);
        true
    }

    /// A scheduling pass, before which jobs that have kept their places go on.
    #[inline(never)]
    pub(super) fn pass_with_replacements(&mut self, decisions: &mut Vec<Decision>) {
        self.restart_in_place(decisions);
        self.review_spares();
        self.schedule(decisions);
        let is_at_standstill = self.view.cluster.running() == 0 && self.census.eligible > 0;
        let Some(replacement) = &mut self.replacement else { return };
        replacement.is_at_standstill =
            is_at_standstill && (replacement.is_at_standstill || self.view.wake == Time::NEVER);
        let has_more_to_offer = replacement.is_at_standstill && !replacement.spares.is_empty();
        self.review_spares();
        if has_more_to_offer {
            return self.pass_with_replacements(decisions);
        }
        self.await_growth();
    }

    fn review_spares(&mut self) {
        self.replacement.iter_mut().for_each(|replacement| replacement.review_spares(&mut self.view));
    }

    fn restart_in_place(&mut self, decisions: &mut Vec<Decision>) {
        let Some(replacement) = &mut self.replacement else { return };
        for (job, held) in std::mem::take(&mut replacement.waiting) {
            if replacement.restart(job, &held, &mut self.view) {
                continue;
            }
            replacement.spares.claim(job, &self.view);
            // A scheduler would only pass it over.
            if replacement.can_shrink(job, &self.view) && !self.view.could_fit(job) {
                replacement.waiting.push((job, held));
            } else {
                self.scheduler.enqueue(job, &self.view);
            }
        }
        self.carry_out(decisions);
    }

    /// Keeps count of the attempts that have shrunk, and of the cores that they lack, as one `begins` or ends.
    pub(super) fn note_width(&mut self, slot: Slot, begins: bool) {
        let booking = self.view.booking(slot);
        let lacking = u64::from(self.view.width(booking.job) - booking.width);
        let Some(replacement) = self.replacement.as_mut().filter(|_| lacking > 0) else { return };
        if begins {
            replacement.shrunk.insert(slot);
            self.census.stalled_cores += lacking;
        } else {
            replacement.shrunk.remove(&slot);
            self.census.stalled_cores -= lacking;
        }
    }

    /// Gives an event at its next checkpoint to each attempt that should then grow.
    fn await_growth(&mut self) {
        let shrunk = self.replacement.iter().flat_map(|replacement| &replacement.shrunk).copied();
        let growing: Vec<Slot> =
            shrunk.filter(|&slot| !self.running.attempts[slot].grows && self.should_grow(slot)).collect();
        for slot in growing {
            self.enter_commits(slot);
            self.running.attempts[slot].grows = true;
            self.set_event(slot);
        }
    }

    /// Whether the idle nodes would win back the cost of a restart, before the job is next expected to fail or to end.
    fn should_grow(&self, slot: Slot) -> bool {
        let booking = self.view.booking(slot);
        let has_copies = self.census.histories.get(&booking.job).is_some_and(|history| history.copies.len() > 1);
        if self.view.idle_cores() == 0 || has_copies || self.running.attempts[slot].stop.is_some() {
            return false;
        }
        let mut allocation = self.view.allocation(booking.job, booking.cores.clone());
        self.view.add_idle_nodes(&mut allocation);
        let grown = self.view.width(booking.job) - allocation.lacking;
        let gain = 1.0 - f64::from(booking.width) / f64::from(grown);
        let to_failure = self.view.knowledge.appraise(booking, |attempt, _| attempt.mtbf());
        let to_end = (booking.due > self.now).then(|| (booking.due - self.now).secs());
        let horizon = to_failure.into_iter().chain(to_end).fold(Time::LIMIT.secs(), f64::min);
        gain * horizon > self.running.attempts[slot].progress.costs().of_growing().secs()
    }

    /// The attempt has just committed a checkpoint. Returns whether it has ended, for its job to grow.
    pub(super) fn grow(&mut self, slot: Slot) -> bool {
        let job = self.view.booking(slot).job;
        let attempt = &mut self.running.attempts[slot];
        let is_saved =
            attempt.progress.last_commit(self.now).is_some_and(|commit| commit.work <= self.view.knowledge.saved(job));
        let grows = std::mem::take(&mut attempt.grows) && is_saved && self.management.is_up() && self.should_grow(slot);
        if grows {
            self.end_to_grow(slot);
        }
        grows
    }
}

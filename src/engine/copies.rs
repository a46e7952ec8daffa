//! Extra copies of running jobs. They take only cores that main copies leave idle.

use super::Engine;
use crate::cluster::Slot;
use crate::model::{JobId, NodeId, Time};
use crate::policy::replication::Copies;
use crate::policy::{Decision, Replicator};
use std::collections::{BTreeMap, BTreeSet};

pub struct Replication {
    policy: Box<dyn Replicator>,
    /// The running jobs that are to get more copies.
    plans: BTreeMap<JobId, Plan>,
    /// Those of them that want one now, and when the others next do.
    wanting: BTreeSet<JobId>,
    reminders: BTreeSet<(Time, JobId)>,
}

struct Plan {
    copies: Copies,
    started: u32,
    reminder: Time,
}

impl Replication {
    pub fn new(policy: Box<dyn Replicator>) -> Replication {
        Replication { policy, plans: BTreeMap::new(), wanting: BTreeSet::new(), reminders: BTreeSet::new() }
    }

    pub fn next_reminder(&self) -> Time {
        self.reminders.first().map_or(Time::NEVER, |&(time, _)| time)
    }

    /// Sets when `job`, with `started` extra copies so far, wants the next.
    fn plan(&mut self, job: JobId, copies: Copies, started: u32, now: Time) {
        self.forget(job);
        if started < copies.count {
            self.plans.insert(job, Plan { copies, started, reminder: now + copies.gap });
            if copies.gap == Time::ZERO {
                self.wanting.insert(job)
            } else {
                self.reminders.insert((now + copies.gap, job))
            };
        }
    }

    fn forget(&mut self, job: JobId) {
        if let Some(plan) = self.plans.remove(&job) {
            self.wanting.remove(&job);
            self.reminders.remove(&(plan.reminder, job));
        }
    }
}

impl Engine<'_> {
    /// Returns whether a job has come to want a copy.
    pub(super) fn remind(&mut self) -> bool {
        let Some(replication) = &mut self.replication else { return false };
        let is_due = replication.next_reminder() <= self.now;
        while replication.next_reminder() <= self.now {
            replication.wanting.extend(replication.reminders.pop_first().map(|(_, job)| job));
        }
        is_due
    }

    /// An attempt has been launched.
    pub(super) fn note_copy(&mut self, slot: Slot) {
        let job = self.view.booking(slot).job;
        let Some(replication) = self.replication.as_mut().filter(|_| self.workload.needs(job).replicate) else {
            return;
        };
        let (copies, started) = match replication.plans.get(&job) {
            Some(plan) => (plan.copies, plan.started + 1),
            None => (
                self.view
                    .knowledge
                    .appraise(self.view.booking(slot), |main, expected| replication.policy.copies(main, expected)),
                0,
            ),
        };
        replication.plan(job, copies, started, self.now);
        self.running.attempts[slot].copy = started;
        self.outcome.counts.copies += u64::from(started > 0);
        self.history(job).copies.push(slot);
    }

    /// Every job gets its first extra copy before any gets a second.
    #[inline(never)]
    pub(super) fn start_copies(&mut self, decisions: &mut Vec<Decision>) {
        let mut unable = BTreeSet::new();
        let mut after = None;
        while self.view.idle_cores() > 0
            && let Some(Replication { wanting, .. }) = &self.replication
        {
            let from = |first: JobId| wanting.range(first..).find(|job| !unable.contains(*job)).copied();
            let Some(job) = after.and_then(|JobId(last)| from(JobId(last + 1))).or_else(|| from(JobId(0))) else {
                return;
            };
            after = Some(job);
            // The copy starts from the furthest checkpoint so far.
            self.history(job).copies.clone().into_iter().for_each(|twin| self.enter_commits(twin));
            if self.nodes_for_copy(job).is_some_and(|nodes| self.view.start_extra(job, &nodes)) {
                self.carry_out(decisions);
            } else {
                unable.insert(job);
            }
        }
    }

    /// The best idle nodes, by the scheduler's ranking, on which no other copy of `job` runs.
    fn nodes_for_copy(&mut self, job: JobId) -> Option<Vec<NodeId>> {
        let width = Some(self.view.width(job)).filter(|&width| width <= self.view.idle_cores())?;
        let taken: BTreeSet<NodeId> =
            self.census.histories.get(&job)?.copies.iter().flat_map(|&slot| self.nodes_of(slot)).collect();
        let scheduler = &mut self.scheduler;
        let view = &self.view;
        let enough = if self.rules.ranks_nodes || view.is_choosy(job) { usize::MAX } else { width as usize };
        let mut ranked: Vec<_> = view
            .idle_nodes()
            .filter(|node| !taken.contains(node))
            .take(enough)
            .filter_map(|node| Some((scheduler.rank(job, node, view)?, node)))
            .collect();
        let by_rank = |a: &(f64, NodeId), b: &(f64, NodeId)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if ranked.len() > width as usize && !view.is_choosy(job) {
            ranked.select_nth_unstable_by(width as usize, by_rank);
            ranked.truncate(width as usize);
        }
        ranked.sort_unstable_by(by_rank);
        Some(ranked.into_iter().map(|(_, node)| node).collect())
    }

    /// The attempt in `slot` has reached its end. Gives the copy that wins, the first started of
    /// those that finish now, and cancels the others.
    pub(super) fn decide_among_copies(&mut self, slot: Slot) -> Slot {
        let job = self.view.booking(slot).job;
        self.replication.iter_mut().for_each(|replication| replication.forget(job));
        let copies = self.census.histories.get(&job).map(|history| history.copies.clone()).unwrap_or_default();
        // A copy may end with a write that overlapped the last of its computing.
        for &copy in &copies {
            if self.turn_is_due(copy) {
                self.end_turn(copy, true);
            }
        }
        let finishes = |&copy: &Slot| {
            let attempt = &self.running.attempts[copy];
            attempt.stop.is_none() && attempt.turn.is_none() && attempt.progress.end() == Some(self.now)
        };
        let winner = copies.iter().copied().find(finishes).unwrap_or(slot);
        self.running.events.cancel(winner);
        copies.into_iter().filter(|&copy| copy != winner).for_each(|copy| self.cancel(copy));
        winner
    }

    /// A copy of `job` has failed. Returns whether another runs on, which is then the main one.
    pub(super) fn promote_copy(&mut self, job: JobId) -> bool {
        let first = self.history(job).copies.first().copied();
        match first {
            Some(slot) if self.view.booking(slot).extra => self.view.cluster.promote(slot),
            Some(_) => {}
            None => self.replication.iter_mut().for_each(|replication| replication.forget(job)),
        }
        first.is_some()
    }
}

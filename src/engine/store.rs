//! Checkpoints: where they land, what they weigh, and which one an attempt resumes from.
//!
//! Commits are entered here only when something depends on them: when their attempt stops, when a
//! place that keeps them goes down or comes up, and when they change the bytes stored.

use super::Engine;
use crate::cluster::{Slot, Slots};
use crate::model::{JobId, NodeId, Time};

/// The computing that a checkpoint rests on.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    pub computing: Time,
    /// The parts done by attempts that were or may yet be cancelled or preempted, by attempt number.
    parts: Vec<(u32, Time)>,
}

impl Lineage {
    pub fn share_of(&self, attempts: &[u32]) -> Time {
        self.parts.iter().filter(|(number, _)| attempts.contains(number)).fold(Time::ZERO, |sum, &(_, part)| sum + part)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub work: Time,
    pub lineage: Lineage,
    /// Its size with the increments' base, as a multiple of the job's state.
    pub chain: f64,
    attempt: u32,
}

impl Checkpoint {
    /// Between equals, the one from the earlier attempt stays, in whatever order they are entered.
    fn replaces(&self, other: &Checkpoint) -> bool {
        (self.work, other.attempt) >= (other.work, self.attempt) || other.attempt == 0
    }
}

/// One job's furthest checkpoints. With no work in it, there is none.
#[derive(Default)]
pub struct Store {
    repository: Checkpoint,
    replica: Checkpoint,
    holders: Vec<NodeId>,
    pub bytes: u128,
}

impl Store {
    pub fn furthest(&self) -> Time {
        self.repository.work.max(self.replica.work)
    }
}

impl Engine<'_> {
    /// The furthest checkpoint of `job` that is in reach, and where it is read from.
    pub(super) fn recover(&self, job: JobId) -> Option<(NodeId, Checkpoint)> {
        let history = self.census.histories.get(&job)?;
        let Store { repository, replica, holders, .. } = &history.store;
        let rate = |node| self.view.faults().rate(node);
        let safest = holders
            .iter()
            .copied()
            .filter(|&node| self.nodes.is_alive(node))
            .min_by(|&a, &b| rate(a).total_cmp(&rate(b)));
        let central = self.has_repository().then_some((NodeId::REPOSITORY, repository));
        // The last of equals is the maximum, so the repository wins a tie.
        let best =
            safest.map(|node| (node, replica)).into_iter().chain(central).max_by_key(|(_, checkpoint)| checkpoint.work);
        let (source, checkpoint) = best.filter(|(_, checkpoint)| checkpoint.work > Time::ZERO)?;
        let mut checkpoint = checkpoint.clone();
        let is_running = |number| history.copies.iter().any(|&slot| self.running.attempts[slot].number == number);
        checkpoint.lineage.parts.retain(|&(number, _)| {
            is_running(number) || history.cancelled.has(number) || history.preempted.has(number)
        });
        Some((source, checkpoint))
    }

    /// Enters the attempt's commits up to now. They land wherever is up.
    pub(super) fn enter_commits(&mut self, slot: Slot) {
        self.slow_down(slot, false);
        let attempt = &mut self.running.attempts[slot];
        let Some(commit) = attempt
            .progress
            .last_commit(self.now)
            .filter(|commit| attempt.stop.is_none() && commit.number > attempt.entered)
        else {
            return;
        };
        let count = (commit.number - std::mem::replace(&mut attempt.entered, commit.number)) as u64;
        let central = self.has_repository();
        let holders = self.holders(slot).collect::<Vec<_>>();
        if !central && holders.is_empty() {
            return;
        }
        let job = self.view.booking(slot).job;
        let attempt = &mut self.running.attempts[slot];
        attempt.checkpoints += count;
        let history = self.census.histories.entry(job).or_default();
        let mut lineage = attempt.lineage.clone();
        lineage.computing += commit.computing;
        lineage.parts.push((attempt.number, commit.computing));
        let checkpoint = Checkpoint {
            work: commit.work,
            lineage,
            chain: self.rules.checkpointing.chain(commit.number),
            attempt: attempt.number,
        };

        let store = &mut history.store;
        let places = usize::from(central) + holders.len();
        if !holders.is_empty() && checkpoint.replaces(&store.replica) {
            store.replica = checkpoint.clone();
            store.holders = holders;
        }
        if central && checkpoint.replaces(&store.repository) {
            store.repository = checkpoint;
        }
        let state = self.view.knowledge.state_bytes(job) as f64;
        let bytes = if self.rules.storage.purge {
            (state * (store.repository.chain + store.replica.chain * store.holders.len() as f64)).round() as u128
        } else {
            store.bytes + (state * self.rules.checkpointing.size(commit.number) * places as f64).round() as u128
        };
        self.meter.stored_bytes = self.meter.stored_bytes + bytes - std::mem::replace(&mut store.bytes, bytes);
        self.view.knowledge.save(job, store.furthest());
    }

    /// Whether each of the job's commits needs an event, and not only the first after a change.
    #[inline]
    pub(super) fn watches_every_commit(&self, job: JobId) -> bool {
        let grows = !self.rules.storage.purge || self.rules.checkpointing.incremental.is_some();
        // Each copy of a job has its own holders, and the replicas move to whichever copy leads.
        let moves = self.replication.is_some() && self.rules.storage.copies > 0;
        self.workload.needs(job).points.is_some() || ((grows || moves) && self.view.knowledge.state_bytes(job) > 0)
    }

    /// A place that keeps these attempts' checkpoints is about to go down or come up.
    pub(super) fn settle_checkpoints(&mut self, slots: Slots) {
        for slot in slots {
            self.enter_commits(slot);
            if self.running.attempts[slot].stop.is_none()
                && self.view.knowledge.state_bytes(self.view.booking(slot).job) > 0
            {
                self.running.attempts[slot].watches = true;
                self.set_event(slot);
            }
        }
    }

    pub(super) fn settle_replicas_on(&mut self, holder: NodeId) {
        for node in self.rules.storage.nodes_replicated_on(holder, self.platform.node_count()) {
            let attempts = self.attempts_on(node);
            self.settle_checkpoints(attempts);
        }
    }

    /// Whether a commit now would land anywhere.
    #[inline]
    pub(super) fn can_store(&self, slot: Slot) -> bool {
        self.has_repository() || self.holders(slot).next().is_some()
    }

    /// A bound's is never down, or it would have to foresee that too.
    #[inline]
    fn has_repository(&self) -> bool {
        self.rules.is_clairvoyant || self.nodes.is_alive(NodeId::REPOSITORY)
    }

    fn holders(&self, slot: Slot) -> impl Iterator<Item = NodeId> {
        let last = self.platform.node_of(self.view.booking(slot).cores.last().map_or(0, |cores| cores.end - 1));
        self.rules.storage.holders(last, self.platform.node_count()).filter(|&node| self.nodes.is_alive(node))
    }
}

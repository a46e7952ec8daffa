//! Checkpoints: where they land, what they weigh, and which one an attempt resumes from.
//!
//! Commits are entered here only when something depends on them: when their attempt stops, when a
//! place that keeps them goes down or comes up, and when they change the bytes stored.

use super::Engine;
use super::ledgers::Usage;
use super::progress::Commit;
use crate::cluster::{Slot, Slots};
use crate::model::{JobId, NodeId, Time};

/// The computing that a checkpoint rests on.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    pub computing: Usage,
    /// The parts done by attempts that were or may yet be cancelled or preempted, by attempt number.
    parts: Vec<(u32, Usage)>,
}

impl Lineage {
    pub fn share_of(&self, attempts: &[u32]) -> Usage {
        self.parts
            .iter()
            .filter(|(number, _)| attempts.contains(number))
            .fold(Usage::default(), |sum, &(_, part)| sum + part)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub work: Time,
    pub lineage: Lineage,
    /// Its size with the increments' base, as a multiple of the job's state.
    pub chain: f64,
    /// On the local level: how many have gone there since one went to the repository.
    pub since_repository: i64,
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
    pub local: Checkpoint,
    pub bytes: u128,
}

impl Store {
    pub fn furthest(&self) -> Time {
        self.repository.work.max(self.replica.work).max(self.local.work)
    }
}

impl Engine<'_> {
    /// The furthest checkpoint of `job` that is in reach, and where it is read from.
    pub(super) fn recover(&self, job: JobId) -> Option<(NodeId, Checkpoint)> {
        let history = self.census.histories.get(&job)?;
        let Store { repository, replica, holders, local, .. } = &history.store;
        let rate = |node| self.view.faults().rate(node);
        let safest = holders
            .iter()
            .copied()
            .filter(|&node| self.nodes.is_alive(node))
            .min_by(|&a, &b| rate(a).total_cmp(&rate(b)));
        let central = self.has_repository().then_some((NodeId::REPOSITORY, repository));
        // The last of equals is the maximum, so the repository wins a tie.
        let in_reach = [(NodeId::LOCAL, local)].into_iter().chain(safest.map(|node| (node, replica))).chain(central);
        let best = in_reach.max_by_key(|(_, checkpoint)| checkpoint.work);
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
        let new = std::mem::replace(&mut attempt.entered, commit.number)..commit.number;
        let costs = attempt.progress.costs();
        let in_repository = costs.count_in_repository(new.clone());
        let last_in_repository = commit.number - costs.since_repository(commit.number);
        attempt.checkpoints += (new.end - new.start - in_repository) as u64;
        if in_repository > 0 {
            let last = attempt.progress.commit(last_in_repository);
            self.store_in_repository(slot, last, in_repository as u64);
        }
        if last_in_repository < commit.number {
            self.store_locally(slot, commit);
        }
    }

    fn checkpoint(&self, slot: Slot, commit: Commit) -> Checkpoint {
        let attempt = &self.running.attempts[slot];
        let costs = attempt.progress.costs();
        let mut lineage = attempt.lineage.clone();
        let computing = self.usage(slot, commit.computing);
        lineage.computing += computing;
        lineage.parts.push((attempt.number, computing));
        Checkpoint {
            work: commit.work,
            lineage,
            chain: self.rules.checkpointing.sizes(commit.number, costs).1,
            since_repository: costs.since_repository(commit.number),
            attempt: attempt.number,
        }
    }

    fn store_locally(&mut self, slot: Slot, commit: Commit) {
        let job = self.view.booking(slot).job;
        let checkpoint = self.checkpoint(slot, commit);
        let store = &mut self.census.histories.entry(job).or_default().store;
        if checkpoint.replaces(&store.local) {
            store.local = checkpoint;
        }
        self.view.knowledge.save(job, store.furthest());
    }

    /// Stores `commit`, the last of `count` new checkpoints, in the repository and on any replicas.
    fn store_in_repository(&mut self, slot: Slot, commit: Commit, count: u64) {
        let central = self.has_repository();
        let holders = self.holders(slot).collect::<Vec<_>>();
        if !central && holders.is_empty() {
            return;
        }
        let job = self.view.booking(slot).job;
        let checkpoint = self.checkpoint(slot, commit);
        let attempt = &mut self.running.attempts[slot];
        attempt.checkpoints += count;
        let (size, _) = self.rules.checkpointing.sizes(commit.number, attempt.progress.costs());

        let store = &mut self.census.histories.entry(job).or_default().store;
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
            store.bytes + (state * size * places as f64).round() as u128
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

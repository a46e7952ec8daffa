//! An attempt's life: it is launched, and completes, fails or is cancelled.

use super::Engine;
use super::pacing::Pending;
use super::plain::Plain;
use super::progress::{Progress, Spent, Task};
use super::sharing::{FileSystem, Turn};
use super::store::Lineage;
use super::timers::Timers;
use crate::cluster::Slot;
use crate::model::site::Fate;
use crate::model::{AttemptRecord, Cause, Ending, JobId, NodeId, Status, Time};
use std::collections::BTreeSet;

/// The attempts that hold cores, by slot.
pub struct Running {
    pub attempts: Vec<Attempt>,
    /// In place of an attempt, for those on the short path.
    pub plain: Vec<Option<Plain>>,
    /// Each has one pending.
    pub events: Timers,
    /// When those with a time limit reach it.
    pub time_limits: Timers,
    /// The slot that was last prefetched.
    pub prefetched: Slot,
    /// Those that have stopped, unknown to the manager.
    pub stopped: BTreeSet<Slot>,
    /// Where they share a bandwidth for checkpoints.
    pub files: Option<FileSystem>,
}

impl Running {
    pub fn new(files: Option<FileSystem>) -> Running {
        Running {
            attempts: Vec::new(),
            plain: Vec::new(),
            events: Timers::new(),
            time_limits: Timers::new(),
            prefetched: 0,
            stopped: BTreeSet::new(),
            files,
        }
    }
}

#[derive(Clone, Default)]
pub struct Attempt {
    /// Among its job's, from 1; and among its job's copies, from 0.
    pub number: u32,
    pub copy: u32,
    pub start: Time,
    pub progress: Progress,
    /// Where it read a checkpoint from, the work in it, and the computing behind that.
    resumed: Option<(NodeId, Time)>,
    pub lineage: Lineage,
    /// Its commits that have been entered in the store, and those of them that landed.
    pub entered: i64,
    pub checkpoints: u64,
    /// Whether its next commit needs an event.
    pub watches: bool,
    /// Whether its job may take more nodes at its next commit.
    pub grows: bool,
    pub pending: Pending,
    /// When its interval is next set anew.
    pub review: Option<Time>,
    /// Its progress at each earlier pace, for a clairvoyant policy.
    pub paces: Vec<Progress>,
    pub turn: Option<Turn>,
    /// How much others slowed the checkpoint that it was writing when it stopped.
    pub slowed: Time,
    /// Set once a node has taken it down. It keeps its cores until the manager knows.
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy)]
pub struct Stop {
    time: Time,
    node: NodeId,
    cause: Cause,
}

impl Engine<'_> {
    #[inline(never)]
    pub(super) fn launch(&mut self, slot: Slot) {
        let job = self.view.booking(slot).job;
        let is_extra = self.view.booking(slot).extra;
        let mut task = self.task(slot);
        let number = self.outcome.jobs[job.index()].note_attempt(self.now);
        let recovered = if number > 1 { self.recover(job) } else { None };
        if let Some((source, checkpoint)) = &recovered {
            let local = self.rules.checkpointing.local.filter(|_| *source == NodeId::LOCAL);
            task.done = checkpoint.work;
            task.restart = local.map_or(task.costs.restart.times(checkpoint.chain), |local| local.restart);
            task.restarts_locally = local.is_some();
            task.costs = task.costs.after_local(checkpoint.since_repository);
        }
        if !self.workload.is_plain() {
            (task.wait, task.output) = self.view.knowledge.fetch(self.view.cluster.booking(slot));
        }
        if self.rules.executors.poll.is_some() && self.nodes_of(slot).any(|node| !self.platform.node(node).dedicated) {
            task.wait += self.rules.executors.until_poll(self.now);
        }
        self.begin(slot, number, self.now, task);
        let watches =
            task.interval < Time::NEVER && (self.view.knowledge.state_bytes(job) > 0 || self.watches_every_commit(job));
        let attempt = &mut self.running.attempts[slot];
        attempt.watches = watches;
        attempt.review = self.rules.reviews.then(|| self.now + task.wait + task.restart + task.interval);
        if let Some((source, checkpoint)) = recovered {
            attempt.resumed = Some((source, checkpoint.work));
            attempt.lineage = checkpoint.lineage;
        }
        self.set_event(slot);
        let limit = self.workload.needs(job).time_limit;
        if limit < Time::NEVER {
            self.running.time_limits.set(slot, self.now + limit);
        }

        if !is_extra {
            self.end_wait(job, number > 1);
        }
        if let Some(replacement) = &mut self.replacement {
            replacement.forget(job);
            self.note_width(slot, true);
        }
        if self.replication.is_some() {
            self.note_copy(slot);
        }
        if self.nodes.has_silent() {
            let dead = self.nodes_of(slot).find(|&node| !self.nodes.is_alive(node));
            dead.into_iter().for_each(|node| self.strike(slot, node, Cause::Failure));
        }
    }

    /// What the attempt has to do if it starts from scratch and waits for nothing.
    pub(super) fn task(&self, slot: Slot) -> Task {
        let booking = self.view.booking(slot);
        Task {
            work: self.workload.job(booking.job).runtime,
            interval: booking.interval,
            costs: self.view.knowledge.pattern(booking),
            ..Task::default()
        }
    }

    pub(super) fn begin(&mut self, slot: Slot, number: u32, start: Time, task: Task) {
        let points = self.workload.needs(self.view.booking(slot).job).points.as_deref();
        if slot >= self.running.attempts.len() {
            self.running.attempts.resize(slot + 1, Attempt::default());
        }
        self.running.attempts[slot] = Attempt {
            number,
            start,
            progress: Progress::new(start, task, self.view.knowledge.pace(self.view.booking(slot)), points),
            ..Attempt::default()
        };
    }

    pub(super) fn complete(&mut self, mut slot: Slot) {
        if self.replication.is_some() {
            slot = self.decide_among_copies(slot);
        }
        let job = self.view.booking(slot).job;
        let attempt = &self.running.attempts[slot];
        let spent = attempt.progress.whole();
        if spent.commits > attempt.entered && self.can_store(slot) {
            self.running.attempts[slot].checkpoints += (spent.commits - attempt.entered) as u64;
        }
        self.charge(slot, |ledger| &mut ledger.useful, spent.computing);
        if self.rules.learns {
            let cores = self.view.booking(slot).cores.clone();
            self.platform.each_node_under(&cores).for_each(|node| self.view.learn(node, false));
        }
        if let Some(run_times) = &mut self.view.knowledge.run_times {
            run_times.note(job, self.workload.job(job).runtime);
        }
        let is_plain = self.workload.is_plain();
        if !is_plain {
            self.view.knowledge.deliver(self.view.cluster.booking(slot), spent.sending);
        }
        self.view.release(slot);
        self.retire(slot, spent, Ending::Completed);
        let lineage = std::mem::take(&mut self.running.attempts[slot].lineage);
        self.end_job(job, Status::Completed, &lineage);
        if !is_plain {
            self.release_children(job);
        }
    }

    /// `node` takes the attempt down, whether or not the manager knows.
    pub(super) fn strike(&mut self, slot: Slot, node: NodeId, cause: Cause) {
        if self.running.attempts[slot].stop.is_none() {
            self.save_before_loss(slot);
            self.halt(slot);
            self.running.attempts[slot].stop = Some(Stop { time: self.now, node, cause });
            self.running.stopped.insert(slot);
            self.meter.stopped_cores += self.view.booking(slot).width;
        }
    }

    /// The manager finds that the attempt is lost. The job goes on in another copy, or is tried again.
    pub(super) fn interrupt(&mut self, slot: Slot, ending: Ending) {
        if self.rules.learns
            && let Some(Stop { node, cause: Cause::Failure, .. }) = self.running.attempts[slot].stop
        {
            self.view.learn(node, true);
        }
        self.save_before_loss(slot);
        self.view.release(slot);
        let held =
            (self.replacement.is_some() && ending == Ending::Failed).then(|| self.view.booking(slot).cores.clone());
        let job = self.cut_short(slot, ending);
        if !self.promote_copy(job) {
            self.retry(job, held);
        }
    }

    pub(super) fn end_to_grow(&mut self, slot: Slot) {
        self.view.release(slot);
        let held = self.view.booking(slot).cores.clone();
        let job = self.cut_short(slot, Ending::Grown);
        if !self.promote_copy(job) {
            self.start_again(job, Some(held));
        }
    }

    /// The attempt has reached its time limit.
    pub(super) fn time_out(&mut self, slot: Slot) {
        if self.running.stopped.contains(&slot) {
            return self.interrupt(slot, Ending::Failed);
        }
        self.view.release(slot);
        let job = self.cut_short(slot, Ending::TimedOut);
        if !self.promote_copy(job) {
            self.chain_or_fail(job);
        }
    }

    /// The scheduler has already freed its cores.
    pub(super) fn evict(&mut self, slot: Slot) {
        self.cut_short(slot, Ending::Evicted);
    }

    /// The scheduler has already freed its cores. Unless another copy runs on, its job meets its `fate`.
    #[inline(never)]
    pub(super) fn preempt(&mut self, slot: Slot, fate: Fate) {
        self.unfold(slot);
        let job = self.cut_short(slot, Ending::Preempted);
        match fate {
            _ if self.promote_copy(job) => {}
            Fate::Requeue => self.requeue(job),
            Fate::Cancel => self.fail(job),
        }
    }

    pub(super) fn cancel(&mut self, slot: Slot) {
        self.view.release(slot);
        self.cut_short(slot, Ending::Cancelled);
    }

    /// The run is over.
    pub(super) fn stop_everything(&mut self) {
        for slot in self.all_attempts() {
            self.view.release(slot);
            self.cut_short(slot, Ending::Stalled);
        }
    }

    /// Ends an attempt whose cores are freed. One that a node had already taken down ends as that.
    fn cut_short(&mut self, slot: Slot, ending: Ending) -> JobId {
        self.halt(slot);
        let job = self.view.booking(slot).job;
        let attempt = &self.running.attempts[slot];
        let ending =
            attempt.stop.map_or(ending, |stop| if stop.cause == Cause::Leave { Ending::Left } else { Ending::Failed });
        let spent = attempt.progress.spent(attempt.stop.map_or(self.now, |stop| stop.time));
        if self.running.stopped.remove(&slot) {
            self.meter.stopped_cores -= self.view.booking(slot).width;
        }

        let computing = self.usage(slot, spent.computing);
        let history = self.census.histories.entry(job).or_default();
        history.copies.retain(|&copy| copy != slot);
        if matches!(ending, Ending::Cancelled | Ending::Evicted) {
            history.cancelled.add(attempt.number, computing);
        } else if ending == Ending::Preempted {
            history.preempted.add(attempt.number, computing);
            self.outcome.counts.preemptions += 1;
        } else {
            history.failed += computing;
            if !matches!(ending, Ending::Stalled | Ending::TimedOut | Ending::Grown) {
                self.count_interruption(job);
            }
        }
        if matches!(ending, Ending::Preempted | Ending::TimedOut | Ending::ManagerFailed) {
            self.lose_local_level(job);
        }
        self.retire(slot, spent, ending);
        job
    }

    /// Books all of an attempt's time but its computing, whose fate the caller knows.
    fn retire(&mut self, slot: Slot, spent: Spent, ending: Ending) {
        self.running.time_limits.cancel(slot);
        self.note_width(slot, false);
        let transfer = spent.waiting + spent.sending;
        self.charge(slot, |ledger| &mut ledger.transfer, transfer);
        self.charge(slot, |ledger| &mut ledger.restart, spent.restarting);
        self.charge(slot, |ledger| &mut ledger.checkpoint, spent.writing);
        let booking = self.view.booking(slot);
        let attempt = &self.running.attempts[slot];
        let outcome = &mut self.outcome;
        outcome.counts.checkpoints = outcome.counts.checkpoints.saturating_add(attempt.checkpoints);
        if self.rules.keep_attempts {
            let Attempt { number, copy, start, resumed, checkpoints, .. } = *attempt;
            let job = booking.job;
            let cores = booking.cores.to_vec();
            let end = self.now;
            let stop = attempt.stop.map_or(self.now, |stop| stop.time);
            let began = start + spent.waiting + spent.restarting;
            let saved = (stop - spent.sending - attempt.slowed - attempt.progress.since_commit(stop)).max(began);
            outcome.attempts.push(AttemptRecord {
                began,
                saved,
                job,
                number,
                copy,
                cores,
                start,
                stop,
                end,
                ending,
                resumed,
                transfer,
                checkpoints,
            });
        }
        self.vacate(slot);
    }

    #[inline]
    pub(super) fn vacate(&mut self, slot: Slot) {
        self.view.cluster.retire(slot);
        self.note_activity();
        if self.view.cluster.running() == 0 {
            self.read_meter();
        }
    }

    pub(super) fn nodes_of(&self, slot: Slot) -> impl Iterator<Item = NodeId> {
        self.platform.each_node_under(&self.view.booking(slot).cores)
    }
}

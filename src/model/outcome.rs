//! What a replay leaves behind.

use super::{Bill, CoreTime, Cores, FaultIndex, JobId, NodeId, Outage, Time};
use std::collections::BTreeMap;

/// How a job ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// It ran to its end.
    Completed,
    /// It was given up.
    Failed,
    /// It can never fit the platform.
    Rejected,
    /// It was still waiting when the run ended.
    #[default]
    Unfinished,
}

/// What became of one job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobRecord {
    /// How it ended.
    pub status: Status,
    /// Extra copies included.
    pub attempts: u32,
    /// When its first attempt began, if it had one.
    pub start: Time,
    /// When it completed, if it did.
    pub finish: Time,
}

impl JobRecord {
    /// Counts an attempt that starts `now`, and gives its number.
    #[inline]
    pub(crate) fn note_attempt(&mut self, now: Time) -> u32 {
        if self.attempts == 0 {
            self.start = now;
        }
        self.attempts = self.attempts.saturating_add(1);
        self.attempts
    }

    pub(crate) fn started(&self) -> Option<Time> {
        (self.attempts > 0).then_some(self.start)
    }

    /// Its finish, if it completed.
    pub fn completed(&self) -> Option<Time> {
        (self.status == Status::Completed).then_some(self.finish)
    }
}

/// Where the platform's core time went. Each entry is counted where it is spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    /// Computing that ended up in a completed job.
    pub useful: CoreTime,
    /// Computing thrown away, and live cores held until a failure was noticed.
    pub lost: CoreTime,
    /// Writing checkpoints.
    pub checkpoint: CoreTime,
    /// Loading them.
    pub restart: CoreTime,
    /// Waiting for data or a poll.
    pub transfer: CoreTime,
    /// Copies that were cancelled.
    pub redundant: CoreTime,
    /// Computing that was thrown away when its job was preempted.
    pub preempted: CoreTime,
    /// Up and unused.
    pub idle: CoreTime,
    /// Down, noticed or not.
    pub down: CoreTime,
}

impl Ledger {
    pub(crate) fn waste(&self) -> CoreTime {
        self.lost + self.checkpoint + self.restart + self.transfer + self.redundant + self.preempted
    }

    /// Core time held by attempts.
    pub fn usage(&self) -> CoreTime {
        self.useful + self.waste()
    }

    /// Usage other than waiting for data.
    pub(crate) fn busy(&self) -> CoreTime {
        self.useful + self.lost + self.checkpoint + self.restart + self.redundant + self.preempted
    }

    /// Whether it adds up to `total`, with no saved work taken back from the wrong category.
    pub(crate) fn accounts_for(&self, total: CoreTime) -> bool {
        self.total() == total && self.lost.min(self.redundant).min(self.preempted) >= CoreTime::default()
    }

    /// Cores times makespan.
    pub fn total(&self) -> CoreTime {
        self.usage() + self.idle + self.down
    }
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Ending {
    /// Its job is done.
    Completed,
    /// One of its nodes failed.
    Failed,
    /// One of its nodes left.
    #[strum(serialize = "node-left")]
    Left,
    /// No manager was left.
    ManagerFailed,
    /// Another copy finished first.
    Cancelled,
    /// It was an extra copy, and a main copy needed its cores.
    Evicted,
    /// A job that may preempt it needed its nodes.
    Preempted,
    /// It had fewer nodes than its job asked for, and ended at a checkpoint so that the job could have more.
    Grown,
    /// It reached its time limit.
    TimedOut,
    /// The run ended while local load held it still.
    Stalled,
}

/// One try at a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttemptRecord {
    /// Whose it is.
    pub job: JobId,
    /// Among the job's attempts, from 1.
    pub number: u32,
    /// 0 for the main copy.
    pub copy: u32,
    /// Ascending.
    pub cores: Vec<Cores>,
    /// When it took its cores.
    pub start: Time,
    /// When it had its input and its checkpoint, and began to compute.
    pub began: Time,
    /// When it last finished writing a checkpoint, or else began.
    pub saved: Time,
    /// When it stopped working: its end, unless a failure went unnoticed.
    pub stop: Time,
    /// When its cores were freed.
    pub end: Time,
    /// How it ended.
    pub ending: Ending,
    /// Where it read a checkpoint from, and the work in it.
    pub resumed: Option<(NodeId, Time)>,
    /// How long it waited for data and polls.
    pub transfer: Time,
    /// How many it committed.
    pub checkpoints: u64,
}

/// What a replay counts beside its ledger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Attempts ended by a failure, or by a node leaving.
    pub interruptions: u64,
    /// Attempts that gave way to a job that may preempt them.
    pub preemptions: u64,
    /// Those committed.
    pub checkpoints: u64,
    /// The most bytes that checkpoints held at once.
    pub stored_peak: u128,
    /// Attempts started as extra copies.
    pub copies: u64,
    /// Times that a planner planned again.
    pub replans: u64,
    /// The durations of all transfers begun.
    pub network: CoreTime,
    /// Time with a core idle and every waiting job blocked by its parents.
    pub gridlock: Time,
    /// The count of eligible jobs, integrated over time.
    pub eligible: CoreTime,
    /// The same for the jobs that had started, and waited to start again.
    pub stalled: CoreTime,
    /// The same for the cores that jobs which had started went without.
    pub stalled_cores: CoreTime,
}

/// The part of an outcome that belongs to the jobs of one partition. Partitions may overlap, so its
/// ledgers have no idle or down time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PartitionRecord {
    /// As [`Request::partitions_on`](super::Request::partitions_on) gives it.
    pub name: String,
    /// Where its jobs' core time went.
    pub ledger: Ledger,
    /// The same for their GPUs.
    pub gpu_ledger: Ledger,
    /// Its attempts that a failure ended, or a node leaving.
    pub interruptions: u64,
}

/// All that one replay found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// In the workload's order.
    pub jobs: Vec<JobRecord>,
    /// By start; empty unless the scenario asks for them.
    pub attempts: Vec<AttemptRecord>,
    /// From the first submit to the end of the last attempt.
    pub makespan: Time,
    /// Where the core time went.
    pub ledger: Ledger,
    /// The same for the GPUs' time.
    pub gpu_ledger: Ledger,
    /// What the jobs of each partition did, where the platform has several.
    pub partitions: Vec<PartitionRecord>,
    /// Its energy, carbon and money.
    pub bill: Bill,
    /// Everything else that was counted.
    pub counts: Counts,
    /// When nodes were taken out, within the makespan. They are drains.
    pub quarantines: Vec<Outage>,
    /// The nodes whose defects were cured, and when.
    pub cures: BTreeMap<NodeId, Time>,
    /// Kept only where a policy learns from it.
    pub faults: FaultIndex,
}

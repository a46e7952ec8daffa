//! What a replay leaves behind.

use super::{CoreTime, Cores, FaultIndex, JobId, NodeId, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    Completed,
    Failed,
    Rejected,
    #[default]
    Unfinished,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Completed => "completed",
            Status::Failed => "failed",
            Status::Rejected => "rejected",
            Status::Unfinished => "unfinished",
        }
    }
}

/// What became of one job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobRecord {
    pub status: Status,
    pub attempts: u32,
    /// When its first attempt began, if it had one.
    pub start: Time,
    /// When it completed, if it did.
    pub finish: Time,
}

impl JobRecord {
    /// Counts an attempt that starts `now`, and gives its number.
    #[inline]
    pub fn note_attempt(&mut self, now: Time) -> u32 {
        if self.attempts == 0 {
            self.start = now;
        }
        self.attempts = self.attempts.saturating_add(1);
        self.attempts
    }

    pub fn started(&self) -> Option<Time> {
        (self.attempts > 0).then_some(self.start)
    }

    pub fn completed(&self) -> Option<Time> {
        (self.status == Status::Completed).then_some(self.finish)
    }
}

/// Where the platform's core time went. Each entry is counted where it is spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    pub useful: CoreTime,
    pub lost: CoreTime,
    pub checkpoint: CoreTime,
    pub restart: CoreTime,
    pub transfer: CoreTime,
    pub redundant: CoreTime,
    pub idle: CoreTime,
    pub down: CoreTime,
}

impl Ledger {
    pub fn waste(&self) -> CoreTime {
        self.lost + self.checkpoint + self.restart + self.transfer + self.redundant
    }

    /// Core time held by attempts.
    pub fn usage(&self) -> CoreTime {
        self.useful + self.waste()
    }

    /// Usage other than waiting for data.
    pub fn busy(&self) -> CoreTime {
        self.useful + self.lost + self.checkpoint + self.restart + self.redundant
    }

    pub fn total(&self) -> CoreTime {
        self.usage() + self.idle + self.down
    }
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Completed,
    /// One of its nodes failed.
    Failed,
    /// One of its nodes left.
    Left,
    ManagerFailed,
    /// Another copy finished first.
    Cancelled,
    /// It was an extra copy, and a main copy needed its cores.
    Evicted,
    /// The run ended while local load held it still.
    Stalled,
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Ending::Completed => "completed",
            Ending::Failed => "failed",
            Ending::Left => "node-left",
            Ending::ManagerFailed => "manager-failed",
            Ending::Cancelled => "cancelled",
            Ending::Evicted => "evicted",
            Ending::Stalled => "stalled",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttemptRecord {
    pub job: JobId,
    /// Among the job's attempts, from 1.
    pub number: u32,
    /// 0 for the main copy.
    pub copy: u32,
    pub cores: Vec<Cores>,
    pub start: Time,
    /// When it had its input and its checkpoint, and began to compute.
    pub began: Time,
    /// When it last finished writing a checkpoint, or else began.
    pub saved: Time,
    /// When it stopped working: its end, unless a failure went unnoticed.
    pub stop: Time,
    /// When its cores were freed.
    pub end: Time,
    pub ending: Ending,
    /// Where it read a checkpoint from, and the work in it.
    pub resumed: Option<(NodeId, Time)>,
    /// How long it waited for data and polls.
    pub transfer: Time,
    pub checkpoints: u64,
}

/// What a replay counts beside its ledger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub interruptions: u64,
    pub checkpoints: u64,
    pub stored_peak: u128,
    pub copies: u64,
    pub replans: u64,
    pub network: CoreTime,
    pub gridlock: Time,
    /// The count of eligible jobs, integrated over time.
    pub eligible: CoreTime,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// In the workload's order.
    pub jobs: Vec<JobRecord>,
    /// By start; empty unless the scenario asks for them.
    pub attempts: Vec<AttemptRecord>,
    /// From the first submit to the end of the last attempt.
    pub makespan: Time,
    pub ledger: Ledger,
    pub counts: Counts,
    /// Kept only where a policy learns from it.
    pub faults: FaultIndex,
}

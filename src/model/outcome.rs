//! What a replay leaves behind.

use super::{CoreTime, Time};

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

    pub fn total(&self) -> CoreTime {
        self.usage() + self.idle + self.down
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// In the workload's order.
    pub jobs: Vec<JobRecord>,
    /// From the first submit to the end of the last attempt.
    pub makespan: Time,
    pub ledger: Ledger,
    /// Attempts ended by a failure.
    pub interruptions: u64,
    /// Checkpoints committed.
    pub checkpoints: u64,
}

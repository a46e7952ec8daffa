//! Everything that one replay meets.

use super::{Outage, Platform, Time, Workload};

/// One trial's world. Every policy in the trial meets the same one.
pub struct Scenario<'a> {
    pub platform: &'a Platform,
    pub workload: &'a Workload,
    /// Sorted by start, and perhaps endless. Outages of one node may overlap.
    pub outages: Box<dyn Iterator<Item = Outage> + 'a>,
    pub patience: Patience,
    pub checkpointing: Checkpointing,
}

/// How long a replay waits for nodes, with nothing running and no job still to arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// Until the outages run out.
    Unlimited,
    Span(Time),
    Outages(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpointing {
    /// How long writing a checkpoint blocks its job.
    pub cost: Time,
    /// How long loading one takes.
    pub restart: Time,
    /// A node's mean time between failures, as policies are told it; `None` with no failures.
    pub mtbf: Option<Time>,
}

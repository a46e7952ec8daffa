//! Everything that one replay meets.

use super::{Checkpointing, FaultIndex, NodeId, Outage, Platform, Tariff, Time, Trial, Workload};
use std::iter;

/// One trial's world. Every policy in the trial meets the same one.
pub struct Scenario<'a> {
    /// The machine.
    pub platform: &'a Platform,
    /// The jobs.
    pub workload: &'a Workload,
    /// Sorted by start, and perhaps endless. Outages of one node may overlap.
    pub outages: Box<dyn Iterator<Item = Outage> + 'a>,
    /// The further failures of bad nodes, in the same order. A node that is cured has no more of them.
    pub defects: Box<dyn Iterator<Item = Outage> + 'a>,
    /// `None` where nothing cures a bad node.
    pub cure: Option<Cure>,
    /// Sorted by time, and perhaps endless.
    pub load: Box<dyn Iterator<Item = LoadChange> + 'a>,
    /// When to give up on jobs that wait.
    pub patience: Patience,
    /// What checkpoints cost.
    pub checkpointing: Checkpointing,
    /// By node: its failure rate over the rate that `checkpointing.mtbf` gives, as policies are told it. Empty where all are alike.
    pub relative_rates: &'a [f64],
    /// How soon failures are noticed, and work is fetched.
    pub executors: Executors,
    /// `None` where neither energy nor money is counted.
    pub tariff: Option<&'a Tariff>,
    /// Keys the policies' own random draws.
    pub trial: Trial,
    /// What the manager has learnt before the replay.
    pub faults: FaultIndex,
    /// For how long before the first submit the manager has watched its nodes.
    pub warmup: Time,
    /// The outages that it saw then, sorted by start.
    pub past: Box<dyn Iterator<Item = Outage> + 'a>,
    /// The replay is cut off here.
    pub until: Time,
    /// Whether the outcome lists every attempt.
    pub keep_attempts: bool,
}

impl<'a> Scenario<'a> {
    /// A world in which nothing fails and checkpoints are free.
    pub fn new(platform: &'a Platform, workload: &'a Workload) -> Self {
        Scenario {
            platform,
            workload,
            outages: Box::new(iter::empty()),
            defects: Box::new(iter::empty()),
            cure: None,
            load: Box::new(iter::empty()),
            patience: Patience::default(),
            checkpointing: Checkpointing::default(),
            relative_rates: &[],
            executors: Executors::default(),
            tariff: None,
            trial: Trial::default(),
            faults: FaultIndex::default(),
            warmup: Time::ZERO,
            past: Box::new(iter::empty()),
            until: Time::NEVER,
            keep_attempts: false,
        }
    }
}

/// What a long repair or quarantine does for a bad node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cure {
    /// How long it must be.
    pub after: Time,
    /// That it then cures the node.
    pub chance: f64,
}

/// The shares of a node that its local users leave, from `time` until its next change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoadChange {
    /// When the change comes.
    pub time: Time,
    /// [`NodeId::NETWORK`] for the links, whose bandwidth `cpu` then scales.
    pub node: NodeId,
    /// From 0 to 1.
    pub cpu: f64,
    /// From 0 to 1.
    pub memory: f64,
}

/// How long a replay waits on endless streams, with nothing running and no job still to arrive.
/// It gives up once all of these have passed. The default waits until the streams run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patience {
    /// An instant: the last that a finite trace among the outages states.
    pub until: Time,
    /// Time since anything last ran.
    pub span: Time,
    /// Outages since then.
    pub outages: u64,
    /// Changes of load since then.
    pub load_changes: u64,
}

impl Default for Patience {
    fn default() -> Patience {
        Patience { until: Time::NEVER, span: Time::ZERO, outages: 0, load_changes: u64::MAX }
    }
}

/// How the manager and the nodes keep in touch. Beats and polls fall on multiples of their interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Executors {
    /// `None` where a failure is noticed at once.
    pub heartbeat: Option<Heartbeat>,
    /// How often a node that is not dedicated fetches the work assigned to it.
    pub poll: Option<Time>,
}

/// How the manager finds that a node has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heartbeat {
    /// Between beats.
    pub interval: Time,
    /// From the last beat heard.
    pub timeout: Time,
}

impl Executors {
    /// When a machine that falls silent `now` is declared dead.
    pub(crate) fn noticed(&self, now: Time) -> Time {
        self.heartbeat.map_or(now, |beat| now.max(now.floor(beat.interval) + beat.timeout))
    }

    /// How long until the next poll; none if it is `now`.
    pub(crate) fn until_poll(&self, now: Time) -> Time {
        self.poll.map_or(Time::ZERO, |poll| (now - Time::TICK).floor(poll) + poll - now)
    }
}

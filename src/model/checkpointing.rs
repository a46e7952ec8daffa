//! What checkpoints cost.

use super::Time;
use std::ops::Range;

/// The `[checkpointing]` section.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Checkpointing {
    /// How long a full checkpoint blocks a job whose cost does not follow from its size.
    pub cost: Time,
    /// How long loading one takes; `None` for as long as writing it.
    pub restart: Option<Time>,
    /// Bytes a second. With it, a job that has a state size pays by that.
    pub bandwidth: Option<f64>,
    /// Bytes a second for all jobs together; no less than `bandwidth`.
    pub shared_bandwidth: Option<f64>,
    /// The state size of a job that states none.
    pub bytes_per_core: u64,
    /// `None` where every checkpoint is full.
    pub incremental: Option<Incremental>,
    /// The share of full speed at which a job computes while it writes.
    pub overlap: f64,
    /// A cheap level beside the repository, if there is one.
    pub local: Option<Local>,
    /// A node's mean time between failures, as policies are told it; `None` with no failures.
    pub mtbf: Option<Time>,
}

/// Checkpoints that a job keeps on its own nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Local {
    /// Writing one.
    pub cost: Time,
    /// Loading one.
    pub restart: Time,
    /// The share of single nodes' failures that they outlive.
    pub survives: f64,
    /// The share of all failures that are of a whole rack, as policies are told it. Those they never outlive.
    pub rack_share: f64,
}

/// An attempt's first checkpoint is full, and so is every `full_every`th after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Incremental {
    /// The size of the others, as a share of the state.
    pub share: f64,
    /// At least 1.
    pub full_every: u32,
}

/// What one job's checkpoints cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Costs {
    /// Writing a full one.
    pub full: Time,
    /// Writing any other.
    pub increment: Time,
    /// One in this many is full.
    pub full_every: i64,
    /// Loading a full checkpoint.
    pub restart: Time,
    /// The share of full speed at which the job computes while it writes.
    pub overlap: f64,
    /// The local level, if the job may use one.
    pub local: Option<Local>,
    /// As the attempt begins: how many checkpoints have come since the last full one.
    pub(crate) phase: i64,
    /// Whether those that are not full go to the local level. Otherwise they are increments.
    pub(crate) has_two_levels: bool,
}

impl Checkpointing {
    /// `overhead` is the share that storage adds to each write.
    pub(crate) fn costs(&self, state_bytes: u64, overhead: f64) -> Costs {
        let by_size = self.bandwidth.filter(|_| state_bytes > 0).map(|rate| Time::from_secs(state_bytes as f64 / rate));
        let plain = by_size.unwrap_or(self.cost);
        let full = plain.times(1.0 + overhead);
        let Incremental { share, full_every } = self.incremental.unwrap_or(Incremental { share: 1.0, full_every: 1 });
        Costs {
            full,
            increment: full.times(share),
            full_every: full_every.into(),
            restart: self.restart.unwrap_or(plain),
            overlap: self.overlap,
            local: self.local,
            phase: i64::from(full_every) - 1,
            has_two_levels: false,
        }
    }

    /// For a bound: every checkpoint is as cheap as a local one, and outlives every failure.
    pub(crate) fn at_best(self) -> Checkpointing {
        let Some(Local { cost, restart, .. }) = self.local else { return self };
        Checkpointing { cost, restart: Some(restart), bandwidth: None, local: None, ..self }
    }

    /// The size of checkpoint `number` of an attempt with these `costs`, and its size with those that it builds on.
    /// Both are multiples of the state.
    pub(crate) fn sizes(&self, number: i64, costs: &Costs) -> (f64, f64) {
        match self.incremental.filter(|_| !costs.is_full(number)) {
            Some(Incremental { share, .. }) => (share, 1.0 + share * costs.since_full(number) as f64),
            None => (1.0, 1.0),
        }
    }
}

/// An attempt's checkpoints are numbered from 1. The range `a..b` stands for those from `a + 1` to `b`.
impl Costs {
    /// With one checkpoint in `every` going to the repository, and the others to the local level.
    pub(crate) fn in_levels(self, every: u32) -> Costs {
        let Some(local) = self.local.filter(|_| every > 1) else { return self };
        Costs { increment: local.cost, full_every: every.into(), phase: 0, has_two_levels: true, ..self }
    }

    /// The same pattern, after `count` local checkpoints.
    pub(crate) fn after_local(self, count: i64) -> Costs {
        if self.has_two_levels { Costs { phase: count.min(self.full_every - 1), ..self } } else { self }
    }

    /// How many checkpoints have come since the last full one, up to `number`.
    pub(crate) fn since_full(&self, number: i64) -> i64 {
        if self.full_every <= 1 { 0 } else { (number + self.phase) % self.full_every }
    }

    fn is_full(&self, number: i64) -> bool {
        self.since_full(number) == 0
    }

    /// How many of those up to `number` have gone to the local level since one last went to the repository.
    pub(crate) fn since_repository(&self, number: i64) -> i64 {
        if self.has_two_levels { self.since_full(number) } else { 0 }
    }

    /// The first after `number` that goes to the repository.
    pub(crate) fn next_in_repository(&self, number: i64) -> i64 {
        number + if self.has_two_levels { self.full_every - self.since_full(number) } else { 1 }
    }

    pub(crate) fn count_in_repository(&self, numbers: Range<i64>) -> i64 {
        if self.has_two_levels { self.count_full(numbers) } else { numbers.end - numbers.start }
    }

    #[inline]
    fn count_full(&self, numbers: Range<i64>) -> i64 {
        (numbers.end + self.phase) / self.full_every - (numbers.start + self.phase) / self.full_every
    }

    /// Adds up what `each` makes of the time to write each of `numbers`.
    #[inline]
    pub(crate) fn sum(&self, numbers: Range<i64>, each: impl Fn(Time) -> Time) -> Time {
        let count = numbers.end - numbers.start;
        if self.full_every <= 1 {
            return each(self.full) * count;
        }
        let full = self.count_full(numbers);
        each(self.full) * full + each(self.increment) * (count - full)
    }

    /// The time to write checkpoint `number`.
    pub(crate) fn of(&self, number: i64) -> Time {
        if self.is_full(number) { self.full } else { self.increment }
    }

    /// The computing that is done during so much `writing`.
    #[inline]
    pub(crate) fn overlapped(&self, writing: Time) -> Time {
        if self.overlap == 0.0 { Time::ZERO } else { writing.times(self.overlap) }
    }

    /// One write cannot begin until the last has ended.
    #[inline]
    pub(crate) fn least_interval(&self) -> Time {
        self.overlapped(self.full.min(self.increment))
    }

    /// How long `numbers` hold the job up.
    #[inline]
    pub(crate) fn blocking(&self, numbers: Range<i64>) -> Time {
        self.sum(numbers, |cost| cost - self.overlapped(cost))
    }

    /// What it costs to start again just after a checkpoint.
    pub(crate) fn of_growing(&self) -> Time {
        match self.local.filter(|_| self.has_two_levels) {
            Some(local) => local.restart + self.overlapped(local.cost),
            None => self.restart + self.overlapped(self.full),
        }
    }

    /// How long one holds it up on average, in seconds.
    pub(crate) fn mean(&self) -> f64 {
        let count = self.full_every.max(1);
        self.blocking(0..count).secs() / count as f64
    }
}

//! What checkpoints cost.

use super::Time;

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
    /// A node's mean time between failures, as policies are told it; `None` with no failures.
    pub mtbf: Option<Time>,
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
    /// The first is full, and so is one in this many.
    pub full_every: i64,
    /// Loading a full checkpoint.
    pub restart: Time,
}

impl Checkpointing {
    /// `overhead` is the share that storage adds to each write.
    pub(crate) fn costs(&self, state_bytes: u64, overhead: f64) -> Costs {
        let by_size = self.bandwidth.filter(|_| state_bytes > 0).map(|rate| Time::from_secs(state_bytes as f64 / rate));
        let plain = by_size.unwrap_or(self.cost);
        let full = plain.times(1.0 + overhead);
        let Incremental { share, full_every } = self.pattern();
        Costs {
            full,
            increment: full.times(share),
            full_every: full_every.into(),
            restart: self.restart.unwrap_or(plain),
        }
    }

    /// The size of an attempt's checkpoint number `count`, from 1, with those that it builds on,
    /// as a multiple of the state.
    pub(crate) fn chain(&self, count: i64) -> f64 {
        let Incremental { share, full_every } = self.pattern();
        1.0 + share * ((count - 1) % i64::from(full_every)) as f64
    }

    /// The size of checkpoint number `count` alone.
    pub(crate) fn size(&self, count: i64) -> f64 {
        let Incremental { share, full_every } = self.pattern();
        if (count - 1) % i64::from(full_every) == 0 { 1.0 } else { share }
    }

    fn pattern(&self) -> Incremental {
        self.incremental.unwrap_or(Incremental { share: 1.0, full_every: 1 })
    }
}

impl Costs {
    /// Writing an attempt's first `count` checkpoints.
    #[inline]
    pub(crate) fn of_first(&self, count: i64) -> Time {
        if self.full_every <= 1 {
            return self.full * count;
        }
        let full = count / self.full_every + i64::from(count % self.full_every > 0);
        self.full * full + self.increment * (count - full)
    }

    /// In seconds.
    pub(crate) fn mean(&self) -> f64 {
        let count = self.full_every.max(1);
        self.of_first(count).secs() / count as f64
    }
}

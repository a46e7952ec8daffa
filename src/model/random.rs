//! Random streams that depend on nothing but their key.

use super::{NodeId, Time};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// One draw of everything that is random in an experiment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Trial {
    pub(crate) seed: u64,
    pub(crate) number: u32,
    /// 0, or the round of a warm-up: the same nodes at other times.
    pub(crate) rehearsal: u32,
}

/// What a stream is for. The numbers are part of the key: changing one changes results.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// Synthetic run times.
    Runtime = 1,
    /// Gaps between submits.
    Arrival = 2,
    /// Jobs' cores.
    Width = 3,
    /// A node's failures and repairs.
    Uptime = 4,
    /// Which of a log's nodes each node plays.
    Mapping = 5,
    /// Where in a log a run starts.
    Blocks = 6,
    /// Which nodes fail at all.
    Faulty = 7,
    /// Nodes leaving and joining.
    Presence = 8,
    /// Local load.
    Load = 9,
    /// A policy's own draws.
    Policy = 10,
    /// Sizes of data.
    Bytes = 11,
    /// A workflow's edges.
    Graph = 12,
    /// Noise on run times.
    Jitter = 13,
    /// Failures of whole racks.
    Rack = 14,
    /// Factors that make estimates of run times.
    Estimate = 15,
    /// Which blocks of a log a trial plays.
    Resampling = 16,
    /// Which nodes take the outages of a block that is played again.
    StandIns = 17,
    /// Whether local checkpoints outlive a failure.
    Survival = 18,
    /// The further failures of a bad node.
    Defect = 19,
    /// Whether a long repair cures one.
    Cure = 20,
}

impl Trial {
    /// Trial `number`, from 0, of an experiment with this `seed`.
    pub fn new(seed: u64, number: u32) -> Trial {
        Trial { seed, number, rehearsal: 0 }
    }

    /// The stream for `purpose`; `index` tells apart the nodes that each need their own.
    pub fn stream(self, purpose: Purpose, index: u32) -> Stream {
        self.keyed(purpose, purpose as u64, index.into())
    }

    /// Whether something that has this `chance` befalls `node` at `time`. It is the same for every policy.
    pub(crate) fn befalls(self, purpose: Purpose, node: NodeId, time: Time, chance: f64) -> bool {
        self.keyed(purpose, purpose as u64 | u64::from(node.0) << 32, time.micros() as u64).unit() < chance
    }

    fn keyed(self, purpose: Purpose, third: u64, fourth: u64) -> Stream {
        let mut key = [0; 32];
        // Which nodes are the bad ones is what a warm-up is there to learn.
        let rehearsal = if matches!(purpose, Purpose::Mapping | Purpose::Faulty) { 0 } else { self.rehearsal };
        let words = [self.seed, u64::from(self.number) | u64::from(rehearsal) << 32, third, fourth];
        for (bytes, word) in key.chunks_exact_mut(8).zip(words) {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
        Stream(ChaCha8Rng::from_seed(key))
    }
}

/// Random numbers that are the same on every platform.
#[derive(Clone, Debug)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// Uniform, strictly between 0 and 1.
    pub fn unit(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Uniform over `0..bound`.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(bound)) >> 64) as u64
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        -libm::log(self.unit())
    }

    /// Standard normal, by Box and Muller's transform.
    pub(crate) fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// Gamma with scale 1 and a shape of 1 or more, by Marsaglia and Tsang's method.
    pub(crate) fn gamma(&mut self, shape: f64) -> f64 {
        let d = shape - 1.0 / 3.0;
        loop {
            let x = self.normal();
            let root = 1.0 + x / (9.0 * d).sqrt();
            let v = root * root * root;
            if v > 0.0 && -self.exponential() < 0.5 * x * x + d - d * v + d * libm::log(v) {
                return d * v;
            }
        }
    }

    /// `count` different numbers below `bound`, in random order. Asking for more extends the list.
    pub fn choose(&mut self, count: u32, bound: u32) -> Vec<u32> {
        let mut all: Vec<u32> = (0..bound).collect();
        for taken in 0..count.min(bound) {
            let pick = taken + self.below((bound - taken).into()) as u32;
            all.swap(taken as usize, pick as usize);
        }
        all.truncate(count as usize);
        all
    }
}

//! One trial's world: synthetic jobs and failures, and recorded outages fitted to a platform.

mod distribution;
mod generator;
mod merge;
mod playback;
mod renewal;

pub use distribution::Distribution;
pub use generator::Bag;
pub use playback::{Mapping, Playback, Recording, Reliability};
pub use renewal::Renewal;

use crate::model::{Checkpointing, Outage, Patience, Platform, Scenario, Time, Trial, Workload};
use std::sync::Arc;

/// A cluster, its jobs and its failures, from which each trial's scenario is drawn.
#[derive(Clone, Debug)]
pub struct World {
    pub platform: Arc<Platform>,
    pub jobs: Jobs,
    pub failures: Failures,
    pub checkpointing: Checkpointing,
}

#[derive(Clone, Debug)]
pub enum Jobs {
    Recorded(Arc<Workload>),
    Generated(Bag),
}

#[derive(Clone, Debug)]
pub enum Failures {
    None,
    Recorded(Arc<Playback>),
    Generated(Renewal),
}

/// Synthetic outages a node, with nothing running, after which waiting jobs are unfinished.
const PATIENCE: u64 = 1000;

impl World {
    /// Whether trials differ.
    pub fn is_random(&self) -> bool {
        let jobs = matches!(&self.jobs, Jobs::Generated(bag) if bag.is_random());
        jobs || match &self.failures {
            Failures::None => false,
            Failures::Recorded(playback) => playback.is_random(),
            Failures::Generated(renewal) => renewal.is_random(),
        }
    }

    pub fn workload(&self, trial: Trial) -> Arc<Workload> {
        match &self.jobs {
            Jobs::Recorded(workload) => workload.clone(),
            Jobs::Generated(bag) => Arc::new(bag.generate(trial)),
        }
    }

    /// The scenario of `trial`, whose [`workload`](Self::workload) the caller holds.
    pub fn scenario<'a>(&'a self, workload: &'a Workload, trial: Trial) -> Scenario<'a> {
        let patience = match &self.failures {
            Failures::Recorded(playback) if playback.repeat => Patience::Span(playback.recording.period()),
            Failures::Generated(_) => Patience::Outages(PATIENCE * u64::from(self.platform.node_count())),
            _ => Patience::Unlimited,
        };
        let outages = self.outages(workload.first_submit(), trial);
        Scenario { platform: &self.platform, workload, outages, patience, checkpointing: self.checkpointing }
    }

    /// The outages that a replay beginning at `start` meets, sorted by their start.
    pub fn outages(&self, start: Time, trial: Trial) -> Box<dyn Iterator<Item = Outage> + '_> {
        let nodes = self.platform.node_count();
        match &self.failures {
            Failures::None => Box::new(std::iter::empty()),
            Failures::Recorded(playback) => Box::new(playback.outages(nodes, start, trial)),
            Failures::Generated(renewal) => Box::new(renewal.outages(nodes, start, trial)),
        }
    }
}

//! What a policy is told as it is built.

use super::StatedJobs;
use crate::model::{Checkpointing, Platform, Scenario, Trial};

/// The part of a scenario that a manager could know beforehand. It has no run time and no outage.
#[derive(Clone, Copy)]
pub struct Briefing<'a> {
    /// The machine.
    pub platform: &'a Platform,
    /// What was stated of each job.
    pub jobs: StatedJobs<'a>,
    /// What checkpoints cost.
    pub checkpointing: Checkpointing,
    /// Keys the policy's own random draws.
    pub trial: Trial,
    /// Whether some job needs particular nodes, so that it is not enough to count free cores.
    pub(crate) goes_by_node: bool,
}

impl<'a> Briefing<'a> {
    /// What policies are told of `scenario`.
    pub fn of(scenario: &Scenario<'a>) -> Briefing<'a> {
        let Scenario { platform, workload, checkpointing, trial, .. } = *scenario;
        let goes_by_node = workload.needs_particular_nodes(platform);
        Briefing { platform, jobs: StatedJobs::new(workload), checkpointing, trial, goes_by_node }
    }
}

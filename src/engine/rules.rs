//! What the scenario and the policies fix for a whole replay.

use crate::model::{Checkpointing, Executors, NodeId, Patience, Scenario, Time, Trial};
use crate::policy::{Briefing, Flag, Policies, Storage, scheduler};

pub struct Rules {
    pub checkpointing: Checkpointing,
    pub executors: Executors,
    pub patience: Patience,
    pub until: Time,
    pub keep_attempts: bool,
    pub storage: Storage,
    pub trial: Trial,
    /// Each rack's nodes; empty with no local level.
    pub racks: Vec<Vec<NodeId>>,
    /// The least shares of CPU and memory with which a node takes work.
    pub admission: (f64, f64),
    /// Whether a policy goes by how attempts have ended on each node.
    pub learns: bool,
    /// Whether intervals are set anew as attempts age.
    pub reviews: bool,
    /// Whether attempts save just before a failure.
    pub is_clairvoyant: bool,
    /// Whether the scheduler has a ranking of nodes other than their order.
    pub ranks_nodes: bool,
    /// Whether any attempt can take the [short path](super::plain).
    pub allows_plain: bool,
}

impl Rules {
    pub fn new(scenario: &Scenario, policies: &Policies, has_load: bool) -> Rules {
        let Scenario { checkpointing, executors, patience, until, keep_attempts, .. } = *scenario;
        let learns = policies.any(Flag::Learns);
        let reviews = policies.any(Flag::WeighsRisk);
        let needs_detail = checkpointing.bytes_per_core > 0
            || checkpointing.overlap > 0.0
            || checkpointing.local.is_some()
            || policies.scheduler.get(&scheduler::SPARES) > 0
            || keep_attempts
            || learns
            || reviews
            || has_load
            || policies.any(Flag::Replicates)
            || executors.poll.is_some();
        Rules {
            checkpointing,
            executors,
            patience,
            until,
            keep_attempts,
            storage: *policies.storage.build(&Briefing::of(scenario)),
            trial: scenario.trial,
            racks: checkpointing.local.map(|_| scenario.platform.racks()).unwrap_or_default(),
            admission: scheduler::admission(&policies.scheduler),
            learns,
            reviews,
            is_clairvoyant: policies.any(Flag::Foresees),
            ranks_nodes: policies.any(Flag::FollowsNodes),
            allows_plain: scenario.workload.is_plain() && !needs_detail,
        }
    }
}

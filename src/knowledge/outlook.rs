//! What is known of an attempt before it starts.

use super::Risks;
use crate::model::{Cores, Costs, FaultIndex, NodeId, Platform, Time};

/// Where an attempt is, or would be.
#[derive(Clone, Copy)]
pub enum Whereabouts<'a> {
    /// On these cores.
    Cores(&'a [Cores]),
    /// On this one node.
    Node(NodeId),
    /// This many nodes, not yet chosen.
    Count(u32),
}

/// What only some policies ask for is worked out when they do.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    /// The estimate of its computing, at its nodes' speed. It may run longer, and this is zero once its job has.
    pub computing: Time,
    /// What that would be if it ran as long as each of its user's recent jobs of the same estimate and width.
    /// Empty unless it has its nodes, and a policy has [`Flag::WeighsRisk`](crate::policy::Flag::WeighsRisk).
    pub likely: &'a [Time],
    /// What its checkpoints cost.
    pub costs: &'a Costs,
    /// Its nodes, as far as they are known.
    pub whereabouts: Whereabouts<'a>,
    /// The machine.
    pub platform: &'a Platform,
    /// Empty unless a policy has [`Flag::Learns`](crate::policy::Flag::Learns).
    pub faults: &'a FaultIndex,
    /// What [`hazard`](Self::hazard) goes by.
    pub risks: Option<&'a Risks<'a>>,
    /// The mean time between failures of one of its nodes, by their kinds.
    pub node_mtbf: Option<Time>,
}

impl Outlook<'_> {
    /// How long a checkpoint in the repository holds it up on average, in seconds.
    pub fn cost(&self) -> f64 {
        self.costs.mean()
    }

    /// How many nodes it holds.
    pub fn nodes(&self) -> u32 {
        match self.whereabouts {
            Whereabouts::Cores(cores) => self.platform.nodes_under(cores).map(|nodes| nodes.end - nodes.start).sum(),
            Whereabouts::Node(_) => 1,
            Whereabouts::Count(nodes) => nodes,
        }
    }

    /// The attempt's mean time between failures, in seconds; `None` where nothing fails.
    pub fn mtbf(&self) -> Option<f64> {
        Some(self.node_mtbf?.secs() / f64::from(self.nodes()))
    }

    /// The rate, in a second, at which failures will interrupt it once it has lasted `ahead`, by what
    /// has been learnt of its nodes. Needs [`Flag::WeighsRisk`](crate::policy::Flag::WeighsRisk); `None` where nothing fails.
    pub fn hazard(&self, ahead: Time) -> Option<f64> {
        let risks = self.risks?;
        Some(match self.whereabouts {
            Whereabouts::Cores(cores) => risks.hazard(self.platform.each_node_under(cores), ahead),
            Whereabouts::Node(node) => risks.hazard(std::iter::once(node), ahead),
            Whereabouts::Count(nodes) => risks.usual_hazard(nodes, self.node_mtbf?),
        })
    }

    /// By the fault index, the chance that one of its nodes fails it.
    pub fn failure_rate(&self) -> f64 {
        let either = |chance: f64, rate: f64| chance + (1.0 - chance) * rate;
        match self.whereabouts {
            Whereabouts::Cores(cores) => {
                self.platform.each_node_under(cores).map(|node| self.faults.rate(node)).fold(0.0, either)
            }
            Whereabouts::Node(node) => self.faults.rate(node),
            Whereabouts::Count(nodes) => 1.0 - libm::pow(1.0 - self.faults.threshold(), nodes.into()),
        }
    }

    /// Whether one of its nodes is at or above the mean failure rate.
    pub fn is_suspect(&self) -> bool {
        let suspect = |node| self.faults.against_threshold(node).is_ge();
        match self.whereabouts {
            Whereabouts::Cores(cores) => self.platform.each_node_under(cores).any(suspect),
            Whereabouts::Node(node) => suspect(node),
            Whereabouts::Count(_) => true,
        }
    }
}

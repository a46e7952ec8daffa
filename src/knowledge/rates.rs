//! How much more or less often than the platform's mean an attempt's nodes fail, by their kinds.

use super::Whereabouts;
use crate::cluster::Shapes;
use crate::model::{JobId, NodeId, Platform, Scenario};
use std::collections::HashMap;

pub struct RelativeRates<'a> {
    platform: &'a Platform,
    by_node: &'a [f64],
    /// The mean over the nodes that it may use. Empty where every job may use all.
    by_job: Vec<f64>,
}

impl<'a> RelativeRates<'a> {
    /// `None` where all nodes are alike.
    pub fn new(scenario: &Scenario<'a>, shapes: Option<&Shapes>) -> Option<Self> {
        let Scenario { platform, workload, relative_rates: by_node, .. } = *scenario;
        if by_node.len() != platform.node_count() as usize {
            return None;
        }
        let mut rates = RelativeRates { platform, by_node, by_job: Vec::new() };
        if let Some(shapes) = shapes {
            let mut known = HashMap::new();
            let of_job = |job| {
                let pool = shapes.of(job).pool;
                let gpus = shapes.of(job).gpus_each();
                let usable = || shapes.nodes_of(pool).filter(|&node| platform.node(node).gpus >= gpus);
                *known.entry((pool, gpus)).or_insert_with(|| rates.mean(usable()))
            };
            rates.by_job = workload.ids().map(of_job).collect();
        }
        Some(rates)
    }

    pub fn of(&self, job: JobId, whereabouts: Whereabouts) -> f64 {
        match whereabouts {
            Whereabouts::Cores(cores) => self.mean(self.platform.each_node_under(cores)),
            Whereabouts::Node(node) => self.by_node[node.index()],
            Whereabouts::Count(_) => self.by_job.get(job.index()).copied().unwrap_or(1.0),
        }
    }

    fn mean(&self, nodes: impl Iterator<Item = NodeId>) -> f64 {
        let (count, sum) = nodes.fold((0.0, 0.0), |(count, sum), node| (count + 1.0, sum + self.by_node[node.index()]));
        if sum > 0.0 { sum / count } else { 1.0 }
    }
}

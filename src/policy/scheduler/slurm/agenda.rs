//! The nodes that one pass of backfilling has kept for waiting jobs. Slurm keeps whole nodes.

use crate::cluster::{NodeSet, Share};
use crate::model::{NodeId, Time};
use std::ops::Range;

#[derive(Default)]
pub struct Agenda(Vec<Plan>);

struct Plan {
    span: Range<Time>,
    nodes: Vec<NodeId>,
}

impl Agenda {
    pub fn keep(&mut self, span: Range<Time>, shares: &[Share]) {
        self.0.push(Plan { span, nodes: shares.iter().map(|&(node, _)| node).collect() });
    }

    /// Drops the `nodes` that are kept at any time in `span`, or just as it ends.
    pub fn restrict(&self, nodes: &mut NodeSet, span: Range<Time>) {
        for plan in self.0.iter().filter(|plan| plan.span.start <= span.end && span.start < plan.span.end) {
            plan.nodes.iter().for_each(|&node| nodes.remove(node));
        }
    }

    /// The first time after `time` at which a node of `pool` comes free.
    pub fn next_release(&self, time: Time, pool: &NodeSet) -> Time {
        let later =
            self.0.iter().filter(|plan| plan.span.end > time && plan.nodes.iter().any(|&node| pool.contains(node)));
        later.map(|plan| plan.span.end).min().unwrap_or(Time::NEVER)
    }
}

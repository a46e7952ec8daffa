//! Nodes that are kept idle for running jobs that lose one.

use crate::cluster::Closure;
use crate::model::{JobId, NodeId};
use crate::policy::View;
use std::collections::BTreeSet;

pub struct Spares {
    wanted: usize,
    /// They are of a kind that this job, the one on most nodes, can use.
    model: JobId,
    nodes: BTreeSet<NodeId>,
    /// The waiting jobs that need them. While there are any, the spares are open to the scheduler.
    claims: BTreeSet<JobId>,
}

impl Spares {
    /// They begin as the highest-numbered nodes.
    pub fn new(wanted: u32, view: &mut View) -> Spares {
        let model = view.jobs().ids().max_by_key(|&job| (view.fewest_nodes(job), view.width(job))).unwrap_or_default();
        let mut spares = Spares { wanted: wanted as usize, model, nodes: BTreeSet::new(), claims: BTreeSet::new() };
        spares.fill((0..view.platform().node_count()).rev().map(NodeId).collect(), view);
        spares
    }

    pub fn are_wanted(&self) -> bool {
        self.wanted > 0
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Opens the lowest-numbered one that `job` can use.
    pub fn take(&mut self, job: JobId, view: &mut View) -> Option<NodeId> {
        let node = self.nodes.iter().copied().find(|&node| view.can_use(job, node))?;
        self.remove(node, view);
        Some(node)
    }

    pub fn remove(&mut self, node: NodeId, view: &mut View) {
        if self.nodes.remove(&node) {
            view.set_closed(node, Closure::Spare, false);
        }
    }

    /// `job` waits for nodes, of which spares could be some.
    pub fn claim(&mut self, job: JobId, view: &View) {
        self.claims.extend(view.share_nodes(job, self.model).then_some(job));
    }

    pub fn drop_claim(&mut self, job: JobId) {
        self.claims.remove(&job);
    }

    /// Keeps as many as are wanted, from the nodes that are empty; or none, if they `are_needed` or claimed.
    pub fn review(&mut self, are_needed: bool, view: &mut View) {
        if are_needed || !self.claims.is_empty() {
            std::mem::take(&mut self.nodes)
                .into_iter()
                .for_each(|node| _ = view.set_closed(node, Closure::Spare, false));
        } else if self.nodes.len() < self.wanted {
            let is_empty = |&node: &NodeId| view.idle_on(node) == view.platform().node(node).cores;
            let suitable = view.idle_nodes().filter(is_empty).filter(|&node| view.can_use(self.model, node));
            self.fill(suitable.take(self.wanted - self.nodes.len()).collect(), view);
        }
    }

    fn fill(&mut self, candidates: Vec<NodeId>, view: &mut View) {
        for node in candidates {
            if self.nodes.len() < self.wanted && view.can_use(self.model, node) {
                self.nodes.insert(node);
                view.set_closed(node, Closure::Spare, true);
            }
        }
    }
}

//! When a job loses the checkpoints on its own nodes.

use super::Engine;
use super::store::Checkpoint;
use crate::cluster::Slots;
use crate::model::{JobId, NodeId, Purpose};

impl Engine<'_> {
    /// `node` has just gone down, and its attempts have stopped.
    #[inline]
    pub(super) fn test_local_level(&mut self, node: NodeId) {
        let Some(local) = self.rules.checkpointing.local else { return };
        let rack = self.platform.node(node).rack.map(|rack| &self.rules.racks[rack as usize]);
        let lost: Slots = match rack.filter(|nodes| nodes.iter().all(|&node| !self.nodes.is_alive(node))) {
            Some(nodes) => nodes.iter().flat_map(|&node| self.view.cluster.occupants(node)).collect(),
            None if self.rules.trial.befalls(Purpose::Survival, node, self.now, local.survives) => return,
            None => self.view.cluster.occupants(node),
        };
        lost.into_iter().for_each(|slot| self.lose_local_level(self.view.booking(slot).job));
    }

    pub(super) fn lose_local_level(&mut self, job: JobId) {
        if let Some(history) = self.census.histories.get_mut(&job).filter(|_| self.rules.checkpointing.local.is_some())
        {
            history.store.local = Checkpoint::default();
            self.view.knowledge.save(job, history.store.furthest());
        }
    }
}

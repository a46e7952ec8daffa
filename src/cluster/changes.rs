//! The nodes that have changed since a scheduler last looked.

use crate::model::{Cores, NodeId, Platform};

pub struct Changes {
    nodes: Vec<NodeId>,
    /// By node; empty if no scheduler looks.
    is_listed: Vec<bool>,
}

impl Changes {
    /// With each of `nodes` listed, the lowest to be taken first.
    pub fn new(nodes: u32) -> Changes {
        Changes { nodes: (0..nodes).rev().map(NodeId).collect(), is_listed: vec![true; nodes as usize] }
    }

    #[inline]
    pub fn are_kept(&self) -> bool {
        !self.is_listed.is_empty()
    }

    pub fn note(&mut self, node: NodeId) {
        if self.is_listed.get_mut(node.index()).is_some_and(|listed| !std::mem::replace(listed, true)) {
            self.nodes.push(node);
        }
    }

    #[inline(never)]
    pub fn note_all(&mut self, platform: &Platform, cores: &[Cores]) {
        platform.each_node_under(cores).for_each(|node| self.note(node));
    }

    pub fn take(&mut self) -> Option<NodeId> {
        let node = self.nodes.pop()?;
        self.is_listed[node.index()] = false;
        Some(node)
    }
}

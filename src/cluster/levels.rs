//! The nodes by how much of one resource they have free.

use super::NodeSet;
use crate::model::NodeId;

/// Set k has the nodes with at least 2^(k - 1) free, and set 0 has every node.
pub struct Levels(Vec<NodeSet>);

impl Levels {
    /// For requests of up to `most`, with nothing free as yet.
    pub fn new(nodes: u32, most: u64) -> Levels {
        let mut sets = vec![NodeSet::new(nodes, []); level(most) + 1];
        sets[0] = NodeSet::new(nodes, (0..nodes).map(NodeId));
        Levels(sets)
    }

    #[inline]
    pub fn change(&mut self, node: NodeId, before: u64, after: u64) {
        let levels = level(before.min(after)) + 1..=level(before.max(after)).min(self.0.len() - 1);
        for level in levels {
            self.0[level].toggle(node);
        }
    }

    /// Every node with `amount` free, and some with over half as much.
    #[inline]
    pub fn about(&self, amount: u64) -> &NodeSet {
        &self.0[level(amount).min(self.0.len() - 1)]
    }
}

#[inline]
fn level(amount: u64) -> usize {
    (u64::BITS - amount.leading_zeros()) as usize
}

//! The nodes as they would be if some running jobs were gone, and whether one waiting job would then fit.

use super::need::Need;
use super::selection::Selector;
use crate::cluster::{ByNode, Holding, Load, NodeSet, Shares};
use crate::model::{NodeId, Platform};

/// It is kept between uses only to save allocating it.
pub struct Future {
    /// By node: what the jobs that are gone had held.
    freed: Vec<Load>,
    changed: Vec<NodeId>,
    /// The nodes that the job may take, and those of them on which it would have room.
    among: NodeSet,
    with_room: NodeSet,
    count: u32,
}

impl Future {
    pub fn new(platform: &Platform) -> Future {
        let none = NodeSet::new(platform.node_count(), []);
        let freed = vec![Load::default(); platform.node_count() as usize];
        Future { freed, changed: Vec::new(), among: none.clone(), with_room: none, count: 0 }
    }

    /// Starts again from the present.
    pub fn reset(&mut self, need: &Need, among: &NodeSet, by_node: &ByNode) {
        self.changed.drain(..).for_each(|node| self.freed[node.index()] = Load::default());
        self.among.set_to(among);
        self.with_room.clear();
        self.count = 0;
        for (node, _) in by_node.with_room(&need.shape, need.least, among) {
            self.with_room.insert(node);
            self.count += 1;
        }
    }

    #[inline]
    pub fn remove(&mut self, holding: &Holding, need: &Need, by_node: &ByNode) {
        for (node, part) in holding.parts.iter().filter(|&&(node, _)| self.among.contains(node)) {
            let freed = &mut self.freed[node.index()];
            freed.change(part, true);
            self.changed.push(*node);
            if !self.with_room.contains(*node) && usable(need, *node, freed, by_node) >= need.least {
                self.with_room.insert(*node);
                self.count += 1;
            }
        }
    }

    /// Where the job would go, if it would fit.
    #[inline]
    pub fn choose(&self, need: &Need, selector: &mut Selector, by_node: &ByNode) -> Option<Shares> {
        if self.count < need.nodes() {
            return None;
        }
        let share = |node: NodeId| (node, usable(need, node, &self.freed[node.index()], by_node));
        selector.choose(need, self.with_room.iter().map(share))
    }
}

fn usable(need: &Need, node: NodeId, freed: &Load, by_node: &ByNode) -> u32 {
    let mut held = by_node.all_held()[node.index()];
    held.change(freed, false);
    by_node.usable_beside(&need.shape, node, &held)
}

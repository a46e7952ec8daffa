//! Which nodes are empty after any number of releases, without going through them all for each waiting job.

use super::releases::Release;
use crate::cluster::NodeSet;

/// The list of releases is cut into so many stretches.
const STRETCHES: usize = 32;

pub struct Emptying {
    /// The releases in a stretch.
    stride: usize,
    /// The nodes that are empty before each stretch.
    before: Vec<NodeSet>,
}

impl Emptying {
    pub fn new(empty_now: &NodeSet, list: &[Release]) -> Emptying {
        let stride = list.len() / STRETCHES + 1;
        let mut before = vec![empty_now.clone()];
        let mut empty = empty_now.clone();
        for stretch in list.chunks_exact(stride) {
            add_emptied(&mut empty, stretch);
            before.push(empty.clone());
        }
        Emptying { stride, before }
    }

    /// Sets `nodes` to those that are empty after the releases `so_far`, with which the list begins.
    #[inline]
    pub fn after(&self, so_far: &[Release], nodes: &mut NodeSet) {
        let stretch = so_far.len() / self.stride;
        nodes.set_to(&self.before[stretch]);
        add_emptied(nodes, &so_far[stretch * self.stride..]);
    }

    /// With fewer releases than this, fewer than `count` of the nodes `among` are empty.
    pub fn least_releases(&self, count: u32, among: &NodeSet) -> usize {
        let too_few = self.before.partition_point(|empty| !empty.shares_at_least(count, among));
        too_few.checked_sub(1).map_or(0, |last| last * self.stride + 1)
    }
}

#[inline]
fn add_emptied(nodes: &mut NodeSet, releases: &[Release]) {
    releases.iter().filter(|release| release.left.is_none()).for_each(|release| nodes.insert_all(release.nodes));
}

//! Which nodes take a block's outages when a trial plays that block again.
//!
//! Played twice on the same node, one failure makes a bad node out of any, and a policy that avoids such nodes would
//! win on a machine that has none. So each node's outages go to a random one of those that failed as often in the
//! rest of the log. Nodes that fail throughout the log still stand out, by as much as the log bears out.

use super::resampling::BLOCKS;
use crate::model::{Cause, NodeId, Outage, Stream};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

/// For each node that has outages in a block, the one that takes them.
pub type Moves = HashMap<NodeId, NodeId>;

/// Nodes are the log's, numbered on past those that it names.
#[derive(Debug)]
pub struct StandIns {
    /// By kind, and then by failures in the whole log.
    ranked: Vec<NodeId>,
    blocks: Vec<Block>,
}

#[derive(Debug)]
struct Block {
    groups: Vec<Group>,
    /// The nodes with an outage in it.
    struck: HashSet<NodeId>,
}

/// Nodes of one kind, with as many failures in the other blocks.
#[derive(Debug)]
struct Group {
    /// Those with an outage in this block.
    struck: Vec<NodeId>,
    /// The rest are in this part of [`StandIns::ranked`], among nodes that are struck and belong elsewhere.
    others: Range<usize>,
}

impl StandIns {
    /// A node stands in only for those of its own entry in `kinds`; one with none takes no part.
    /// `stays` tells the outages of a block whose nodes must keep them.
    pub fn new(
        blocks: [&[Outage]; BLOCKS],
        kinds: &[Option<u32>],
        stays: impl Fn(&[Outage], usize) -> bool,
    ) -> StandIns {
        let kind = |node: NodeId| kinds.get(node.index()).copied().flatten();
        let failures = |outage: &Outage| usize::from(outage.cause != Cause::Drain);
        let mut totals = vec![0; kinds.len()];
        for outage in blocks.iter().copied().flatten().filter(|outage| kind(outage.node).is_some()) {
            totals[outage.node.index()] += failures(outage);
        }
        let rank = |node: &NodeId| (kind(*node), totals[node.index()]);
        let mut ranked: Vec<NodeId> =
            (0..kinds.len() as u32).map(NodeId).filter(|&node| kind(node).is_some()).collect();
        ranked.sort_by_key(rank);

        let block = |outages: &[Outage]| {
            let mut counts = BTreeMap::<NodeId, usize>::new();
            for outage in outages.iter().filter(|outage| kind(outage.node).is_some()) {
                *counts.entry(outage.node).or_default() += failures(outage);
            }
            let struck = counts.keys().copied().collect();
            for index in (0..outages.len()).filter(|&index| stays(outages, index)) {
                counts.remove(&outages[index].node);
            }
            let mut groups = BTreeMap::<_, Vec<NodeId>>::new();
            for (node, count) in counts {
                groups.entry((kind(node), totals[node.index()] - count)).or_default().push(node);
            }
            let group = |(key, struck)| {
                let others =
                    ranked.partition_point(|node| rank(node) < key)..ranked.partition_point(|node| rank(node) <= key);
                Group { struck, others }
            };
            Block { groups: groups.into_iter().map(group).collect(), struck }
        };
        let blocks = blocks.into_iter().map(block).collect();
        StandIns { ranked, blocks }
    }

    /// No two nodes get the same stand-in.
    pub fn draw(&self, block: usize, stream: &mut Stream) -> Moves {
        let block = &self.blocks[block];
        let mut moves = Moves::new();
        let mut taken = HashSet::new();
        for group in &block.groups {
            let others = &self.ranked[group.others.clone()];
            let mut pick = || {
                let index = stream.below((group.struck.len() + others.len()) as u64) as usize;
                match index.checked_sub(group.struck.len()) {
                    None => Some(group.struck[index]),
                    Some(index) => Some(others[index]).filter(|node| !block.struck.contains(node)),
                }
            };
            let picks = std::iter::repeat_with(&mut pick).flatten().filter(|&node| taken.insert(node));
            moves.extend(group.struck.iter().copied().zip(picks));
        }
        moves
    }

    /// Whether any outage of `block` can go to a node that `is_wanted`.
    pub fn can_reach(&self, block: usize, is_wanted: impl Fn(NodeId) -> bool) -> bool {
        let block = &self.blocks[block];
        let others = block.groups.iter().flat_map(|group| &self.ranked[group.others.clone()]);
        others.copied().any(|node| is_wanted(node) && !block.struck.contains(&node))
    }
}

//! Sets of nodes as bits, so that a search passes over 64 nodes at a time.

use crate::model::NodeId;
use std::ops::Range;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NodeSet(Vec<u64>);

/// Some of 64 neighbouring nodes. A few of these hold a small set better than a [`NodeSet`] does.
#[derive(Clone, Copy)]
pub struct Block {
    word: u32,
    bits: u64,
}

impl Block {
    #[inline]
    pub fn of(node: NodeId) -> Block {
        Block { word: node.0 / 64, bits: 1 << (node.0 % 64) }
    }

    /// Adds `node` if it is one of the 64. Returns whether it was.
    #[inline]
    pub fn join(&mut self, node: NodeId) -> bool {
        let is_near = self.word == node.0 / 64;
        self.bits |= u64::from(is_near) << (node.0 % 64);
        is_near
    }

    /// The fewest that hold `nodes`, if those come in order.
    pub fn all_of(nodes: impl Iterator<Item = NodeId>) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        for node in nodes {
            if !blocks.last_mut().is_some_and(|last| last.join(node)) {
                blocks.push(Block::of(node));
            }
        }
        blocks
    }

    /// Those that hold consecutive `nodes`.
    #[inline]
    pub fn covering(nodes: Range<u32>) -> impl Iterator<Item = Block> {
        (nodes.start / 64..nodes.end.div_ceil(64)).map(move |word| {
            let from = nodes.start.saturating_sub(word * 64);
            let to = (nodes.end - word * 64).min(64);
            Block { word, bits: (u64::MAX >> (64 - to)) & (u64::MAX << from) }
        })
    }

    /// Its lowest node.
    #[inline]
    pub fn first(self) -> NodeId {
        NodeId(self.word * 64 + self.bits.trailing_zeros())
    }
}

impl NodeSet {
    /// `members` among `nodes` in all.
    pub fn new(nodes: u32, members: impl IntoIterator<Item = NodeId>) -> NodeSet {
        let mut set = NodeSet(vec![0; (nodes as usize).div_ceil(64)]);
        members.into_iter().for_each(|node| set.0[node.index() / 64] |= 1 << (node.0 % 64));
        set
    }

    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.0[node.index() / 64] >> (node.0 % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, node: NodeId) {
        self.0[node.index() / 64] |= 1 << (node.0 % 64);
    }

    #[inline]
    pub fn remove(&mut self, node: NodeId) {
        self.0[node.index() / 64] &= !(1 << (node.0 % 64));
    }

    #[inline]
    pub fn toggle(&mut self, node: NodeId) {
        self.0[node.index() / 64] ^= 1 << (node.0 % 64);
    }

    #[inline]
    pub fn meets(&self, block: Block) -> bool {
        self.0[block.word as usize] & block.bits != 0
    }

    #[inline]
    pub fn has_all(&self, block: Block) -> bool {
        !self.0[block.word as usize] & block.bits == 0
    }

    #[inline]
    pub fn insert_all(&mut self, block: Block) {
        self.0[block.word as usize] |= block.bits;
    }

    #[inline]
    pub fn remove_all(&mut self, block: Block) {
        self.0[block.word as usize] &= !block.bits;
    }

    /// Unlike a clone, it needs no new memory.
    #[inline]
    pub fn set_to(&mut self, other: &NodeSet) {
        self.0.copy_from_slice(&other.0);
    }

    /// The same for the nodes that are in both.
    #[inline]
    pub fn set_to_both(&mut self, first: &NodeSet, second: &NodeSet) {
        self.0.iter_mut().zip(&first.0).zip(&second.0).for_each(|((ours, first), second)| *ours = first & second);
    }

    /// Adds the nodes of `other`.
    pub fn unite(&mut self, other: &NodeSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Whether at least `count` of its nodes are also in `other`.
    #[inline]
    pub fn shares_at_least(&self, count: u32, other: &NodeSet) -> bool {
        let common = || self.0.iter().zip(&other.0).map(|(ours, theirs)| ours & theirs);
        common().fold(0, |any, word| any | word) != 0
            && (count == 1 || common().map(u64::count_ones).sum::<u32>() >= count)
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Keeps the nodes that are also in `other`.
    #[inline]
    pub fn intersect(&mut self, other: &NodeSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours &= theirs);
    }

    /// Drops the nodes that are in `other`.
    #[inline]
    pub fn subtract(&mut self, other: &NodeSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours &= !theirs);
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = NodeId> + Clone {
        members(self.0.iter().copied())
    }

    /// Hands `each` the runs of consecutive members, in order. A run also ends before any of the `breaks`.
    #[inline]
    pub fn for_each_run(&self, breaks: &NodeSet, mut each: impl FnMut(Range<u32>)) {
        // The members that carry on the run of the node before.
        let joined = |index: usize| {
            let before = index.checked_sub(1).map_or(0, |before| self.0[before] >> 63);
            self.0.get(index).map_or(0, |word| word & (word << 1 | before) & !breaks.0[index])
        };
        let mut start = 0;
        for (index, &word) in self.0.iter().enumerate().filter(|&(_, &word)| word != 0) {
            let base = index as u32 * 64;
            let mut firsts = word & !joined(index);
            let mut lasts = word & !(joined(index) >> 1 | joined(index + 1) << 63);
            while firsts | lasts != 0 {
                if firsts.trailing_zeros() <= lasts.trailing_zeros() {
                    start = base + firsts.trailing_zeros();
                    firsts &= firsts - 1;
                }
                if lasts != 0 {
                    each(start..base + lasts.trailing_zeros() + 1);
                    lasts &= lasts - 1;
                }
            }
        }
    }

    /// The words of the nodes that are also in all of `others`.
    #[inline]
    pub fn within<'s>(&'s self, others: [&'s NodeSet; 3]) -> impl Iterator<Item = u64> + Clone {
        let [a, b, c] = others.map(|other| &other.0);
        self.0.iter().zip(a).zip(b).zip(c).map(|(((ours, a), b), c)| ours & a & b & c)
    }
}

/// The nodes whose bits are set in `words`, in order.
#[inline]
pub fn members(words: impl Iterator<Item = u64> + Clone) -> impl Iterator<Item = NodeId> + Clone {
    (0..).zip(words).filter(|&(_, word)| word != 0).flat_map(|(index, word): (u32, u64)| {
        let remainders = std::iter::successors(Some(word), |bits| Some(bits & (bits - 1)).filter(|&rest| rest != 0));
        remainders.map(move |bits| NodeId(index * 64 + bits.trailing_zeros()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    #[test]
    fn runs_are_those_found_node_by_node() {
        let mut dice = Trial::new(1, 0).stream(Purpose::Graph, 0);
        for nodes in 1..200 {
            let [members, breaks] =
                [9, 1].map(|tenths| NodeSet::new(nodes, (0..nodes).filter(|_| dice.below(10) < tenths).map(NodeId)));
            let mut expected: Vec<Range<u32>> = Vec::new();
            for node in members.iter() {
                match expected.last_mut().filter(|run| run.end == node.0 && !breaks.contains(node)) {
                    Some(run) => run.end += 1,
                    None => expected.push(node.0..node.0 + 1),
                }
            }
            let mut found = Vec::new();
            members.for_each_run(&breaks, |run| found.push(run));
            assert_eq!(found, expected);
        }
    }
}

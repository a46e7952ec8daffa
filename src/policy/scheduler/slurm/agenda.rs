//! The nodes that one pass of backfilling has kept for waiting jobs. Slurm keeps whole nodes.

use crate::cluster::{Block, NodeSet};
use crate::model::{NodeId, Time};
use std::ops::Range;

/// In order of their ends.
#[derive(Default)]
pub struct Agenda(Vec<Kept>);

struct Kept {
    span: Range<Time>,
    nodes: Vec<Block>,
}

impl Agenda {
    pub fn keep(&mut self, span: Range<Time>, nodes: Vec<Block>) {
        let place = self.0.partition_point(|kept| kept.span.end <= span.end);
        self.0.insert(place, Kept { span, nodes });
    }

    /// Drops the `nodes` that are kept at any time in `span`, or just as it ends.
    #[inline]
    pub fn restrict(&self, nodes: &mut NodeSet, span: Range<Time>) {
        for kept in self.during(span) {
            kept.nodes.iter().for_each(|&block| nodes.remove_all(block));
        }
    }

    /// When the first of `nodes` that is kept in `span` comes free.
    #[inline]
    pub fn next_release(&self, span: Range<Time>, nodes: &NodeSet) -> Time {
        let next = self.during(span).find(|kept| kept.nodes.iter().any(|&block| nodes.meets(block)));
        next.map_or(Time::NEVER, |kept| kept.span.end)
    }

    /// From when `node` is first kept.
    pub fn first_start(&self, node: NodeId) -> Time {
        let on_node = self.0.iter().filter(|kept| kept.nodes.iter().any(|block| block.meets(Block::of(node))));
        on_node.map(|kept| kept.span.start).min().unwrap_or(Time::NEVER)
    }

    #[inline]
    fn during(&self, span: Range<Time>) -> impl Iterator<Item = &Kept> {
        let later = &self.0[self.0.partition_point(|kept| kept.span.end <= span.start)..];
        later.iter().filter(move |kept| kept.span.start <= span.end)
    }
}

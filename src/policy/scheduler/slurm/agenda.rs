//! The nodes that one pass of backfilling has kept for waiting jobs. Slurm keeps whole nodes.

use crate::cluster::{Block, NodeSet};
use crate::model::Time;
use std::collections::BTreeMap;
use std::ops::Range;

pub struct Agenda {
    /// In order of their ends.
    kept: Vec<Kept>,
    /// The answers that [`kept_by`](Self::kept_by) has given, brought up to date as more is kept.
    by_time: BTreeMap<Time, NodeSet>,
    node_count: u32,
}

struct Kept {
    span: Range<Time>,
    nodes: Vec<Block>,
}

impl Agenda {
    pub fn new(node_count: u32) -> Agenda {
        Agenda { kept: Vec::new(), by_time: BTreeMap::new(), node_count }
    }

    /// `span` must end after the pass.
    pub fn keep(&mut self, span: Range<Time>, nodes: Vec<Block>) {
        for (_, kept_by) in self.by_time.range_mut(span.start..) {
            nodes.iter().for_each(|&block| kept_by.insert_all(block));
        }
        let place = self.kept.partition_point(|kept| kept.span.end <= span.end);
        self.kept.insert(place, Kept { span, nodes });
    }

    /// The nodes that a job cannot take now if it lasts until `time`.
    pub fn kept_by(&mut self, time: Time) -> &NodeSet {
        self.by_time.entry(time).or_insert_with(|| {
            let mut nodes = NodeSet::new(self.node_count, []);
            let begun = self.kept.iter().filter(|kept| kept.span.start <= time);
            begun.flat_map(|kept| &kept.nodes).for_each(|&block| nodes.insert_all(block));
            nodes
        })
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

    #[inline]
    fn during(&self, span: Range<Time>) -> impl Iterator<Item = &Kept> {
        let later = &self.kept[self.kept.partition_point(|kept| kept.span.end <= span.start)..];
        later.iter().filter(move |kept| kept.span.start <= span.end)
    }
}

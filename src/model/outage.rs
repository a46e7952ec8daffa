//! When nodes are down.

use super::{Names, NodeId, Time};
use std::ops::Range;

/// Sorts by start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outage {
    pub start: Time,
    /// [`Time::NEVER`] for one with no end.
    pub end: Time,
    pub node: NodeId,
}

impl Outage {
    /// Joins the outages of each node that overlap or touch, and sorts all by start.
    pub fn merge(mut outages: Vec<Outage>) -> Vec<Outage> {
        outages.sort_unstable_by_key(|outage| (outage.node, outage.start));
        outages.dedup_by(|later, earlier| {
            let joins = later.node == earlier.node && later.start <= earlier.end;
            if joins {
                earlier.end = earlier.end.max(later.end);
            }
            joins
        });
        outages.sort_unstable();
        outages
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceKind {
    /// Plain seconds on the workload's clock.
    Script,
    /// A machine's recorded life, in Unix time.
    DatedLog,
    /// A machine's recorded life, on a clock of its own.
    UndatedLog,
}

/// The outages in one file. Their nodes index `names`, not a platform.
#[derive(Clone, Debug)]
pub struct OutageTrace {
    pub kind: TraceKind,
    pub names: Names,
    /// Merged, and sorted by start.
    pub outages: Vec<Outage>,
    /// From the first time that the file states to the last.
    pub span: Range<Time>,
    /// How many nodes were watched, healthy ones included, where the file tells.
    pub size: Option<u32>,
}

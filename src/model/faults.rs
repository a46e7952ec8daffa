//! The fault index: how the attempts on each node have ended.

use super::NodeId;

/// Rates are fixed-point, so that their running sum never drifts and equal rates stay equal.
const ONE: u64 = 1 << 32;

/// Each node's share of attempts that failed there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FaultIndex {
    nodes: Vec<Record>,
    /// Over the nodes that have a history.
    sum: u64,
    known: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Record {
    ended: u32,
    failed: u32,
    rate: u64,
}

impl FaultIndex {
    /// An attempt on `node` has completed, or has `failed` because the node did.
    pub(crate) fn record(&mut self, node: NodeId, failed: bool) {
        if node.index() >= self.nodes.len() {
            self.nodes.resize(node.index() + 1, Record::default());
        }
        let record = &mut self.nodes[node.index()];
        self.known += u64::from(record.ended == 0);
        record.ended = record.ended.saturating_add(1);
        record.failed = record.failed.saturating_add(failed.into());
        self.sum -= record.rate;
        record.rate = u64::from(record.failed) * ONE / u64::from(record.ended);
        self.sum += record.rate;
    }

    /// Failed over ended attempts. A node with no history has the [`threshold`](Self::threshold).
    pub fn rate(&self, node: NodeId) -> f64 {
        self.history(node).map_or_else(|| self.threshold(), |record| f64::from(record.failed) / f64::from(record.ended))
    }

    /// The mean rate over nodes.
    pub fn threshold(&self) -> f64 {
        self.sum as f64 / (self.known.max(1) * ONE) as f64
    }

    /// How a node's rate stands to the threshold.
    #[inline]
    pub(crate) fn against_threshold(&self, node: NodeId) -> std::cmp::Ordering {
        self.history(node).map_or(self.sum, |record| record.rate * self.known).cmp(&self.sum)
    }

    fn history(&self, node: NodeId) -> Option<&Record> {
        self.nodes.get(node.index()).filter(|record| record.ended > 0)
    }
}

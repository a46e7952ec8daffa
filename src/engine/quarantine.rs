//! Nodes are taken out after repeated failures, going by those that the manager has noticed.

use super::Engine;
use crate::model::{Cause, NodeId, Outage, Time};
use crate::policy::Quarantine;
use std::collections::{HashMap, VecDeque};

pub struct Watch {
    rule: Quarantine,
    records: HashMap<NodeId, Record>,
    /// Those that are to be taken out at this instant.
    due: Vec<Outage>,
}

#[derive(Default)]
struct Record {
    /// The recent ones, oldest first.
    failures: VecDeque<Time>,
    /// Of its last quarantine.
    end: Option<Time>,
}

impl Watch {
    pub fn new(rule: Quarantine) -> Box<Watch> {
        Box::new(Watch { rule, records: HashMap::new(), due: Vec::new() })
    }

    /// A failure in quarantine does not count.
    pub fn note_failure(&mut self, node: NodeId, now: Time) {
        let record = self.records.entry(node).or_default();
        if record.end > Some(now) {
            return;
        }
        record.failures.retain(|&failure| now - failure <= self.rule.within);
        record.failures.push_back(now);
        if record.failures.len() >= self.rule.failures as usize {
            record.failures.pop_front();
            record.end = Some(now + self.rule.length);
            self.due.push(Outage { start: now, end: now + self.rule.length, node, cause: Cause::Drain });
        }
    }
}

impl Engine<'_> {
    pub(super) fn begin_quarantines(&mut self) {
        while let Some(quarantine) = self.nodes.watch.as_mut().and_then(|watch| watch.due.pop()) {
            self.outcome.quarantines.push(quarantine);
            self.health.take_out(quarantine).into_iter().for_each(|change| _ = self.apply(change));
        }
    }
}

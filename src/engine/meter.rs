//! The figures that grow with time between events.

use super::Engine;
use crate::model::{CoreTime, Time};

/// Up to now. The outcome has them up to the end of the last attempt.
#[derive(Default)]
pub struct Meter {
    idle: CoreTime,
    down: CoreTime,
    eligible: CoreTime,
    gridlock: Time,
}

impl Engine<'_> {
    /// Books `span`, in which nothing changes.
    #[inline]
    pub(super) fn measure(&mut self, span: Time) {
        let (mut idle, mut down, mut stalled) =
            (self.view.cluster.unused_cores() - self.nodes.gone_cores, self.nodes.gone_cores, self.dead_cores);
        for &node in &self.nodes.winding_down {
            let unused = self.view.cluster.unused_on(node);
            let out = if self.nodes.is_alive(node) { unused } else { self.platform.node(node).cores };
            (idle, down, stalled) = (idle - unused, down + out, stalled - (out - unused));
        }
        let meter = &mut self.meter;
        meter.idle += span.on(idle);
        meter.down += span.on(down);
        meter.eligible += span.on(self.census.eligible);
        if self.census.blocked > 0 && self.census.eligible == 0 && self.view.free_cores() > 0 {
            meter.gridlock += span;
        }
        if stalled > 0 {
            self.outcome.ledger.lost += span.on(stalled);
        }
        let peak = &mut self.outcome.counts.stored_peak;
        *peak = self.stored_bytes.max(*peak);
    }

    /// An attempt has ended, and no other runs: this may be the end of the makespan.
    pub(super) fn read_meter(&mut self) {
        let (meter, outcome) = (&self.meter, &mut self.outcome);
        (outcome.ledger.idle, outcome.ledger.down) = (meter.idle, meter.down);
        (outcome.counts.eligible, outcome.counts.gridlock) = (meter.eligible, meter.gridlock);
        outcome.makespan = self.now - self.workload.first_submit();
    }
}

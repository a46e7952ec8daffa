//! Which nodes are really down: outages as a sequence of failures and repairs.

use super::timers::Timers;
use crate::model::{NodeId, Outage, Time};

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Fails(NodeId),
    Repaired(NodeId),
}

pub struct Health<'a> {
    outages: Box<dyn Iterator<Item = Outage> + 'a>,
    upcoming: Option<Outage>,
    /// Set for each node that is down.
    repairs: Timers,
    starting: Vec<Outage>,
    /// How many outages have started.
    pub seen: u64,
}

impl<'a> Health<'a> {
    pub fn new(mut outages: Box<dyn Iterator<Item = Outage> + 'a>) -> Self {
        Health { upcoming: outages.next(), outages, repairs: Timers::new(), starting: Vec::new(), seen: 0 }
    }

    #[inline]
    pub fn next(&self) -> Time {
        self.upcoming.map_or(Time::NEVER, |outage| outage.start).min(self.repairs.next())
    }

    /// Appends the changes at `now`: repairs, then failures, then the repairs of outages of no length.
    pub fn changes(&mut self, now: Time, changes: &mut Vec<Change>) {
        while let Some(outage) = self.upcoming.filter(|outage| outage.start <= now) {
            self.upcoming = self.outages.next();
            self.seen += 1;
            // One that touches an outage in progress prolongs it, so this comes before repairs.
            if outage.end >= now && !self.prolongs(outage) {
                self.starting.push(outage);
            }
        }
        self.repair(now, changes);
        while let Some(outage) = self.starting.pop() {
            if !self.prolongs(outage) {
                self.repairs.set(outage.node.index(), outage.end);
                changes.push(Change::Fails(outage.node));
            }
        }
        self.repair(now, changes);
    }

    fn prolongs(&mut self, outage: Outage) -> bool {
        let node = outage.node.index();
        self.repairs.get(node).map(|end| self.repairs.set(node, end.max(outage.end))).is_some()
    }

    fn repair(&mut self, now: Time, changes: &mut Vec<Change>) {
        while let Some(node) = self.repairs.pop(now) {
            changes.push(Change::Repaired(NodeId(node as u32)));
        }
    }
}

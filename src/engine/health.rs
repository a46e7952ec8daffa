//! What is really down: outages as a sequence of beginnings and ends.

use super::timers::Timers;
use crate::model::{Cause, NodeId, Outage, Time};

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub node: NodeId,
    pub cause: Cause,
    pub begins: bool,
}

pub struct Health<'a> {
    outages: Box<dyn Iterator<Item = Outage> + 'a>,
    upcoming: Option<Outage>,
    /// For each cause, the end of each outage in progress.
    ends: [Timers; 3],
    next: Time,
    starting: Vec<Outage>,
    /// How many outages have started.
    pub seen: u64,
}

/// Services have the highest ids, and wrap round to the lowest timers.
const SERVICES: u32 = 3;

impl<'a> Health<'a> {
    pub fn new(mut outages: Box<dyn Iterator<Item = Outage> + 'a>) -> Self {
        let upcoming = outages.next();
        let next = upcoming.map_or(Time::NEVER, |outage| outage.start);
        Health { outages, upcoming, ends: Cause::ALL.map(|_| Timers::new()), next, starting: Vec::new(), seen: 0 }
    }

    #[inline]
    pub fn next(&self) -> Time {
        self.next
    }

    /// Appends the changes at `now`: ends, then beginnings, then the ends of outages of no length.
    pub fn changes(&mut self, now: Time, changes: &mut Vec<Change>) {
        while let Some(outage) = self.upcoming.filter(|outage| outage.start <= now) {
            self.upcoming = self.outages.next();
            self.seen += 1;
            // One that touches an outage in progress prolongs it, so this comes before the ends.
            if (outage.end > now || outage.start == now) && !self.prolongs(outage) {
                self.starting.push(outage);
            }
        }
        self.end(now, changes);
        self.starting.sort_unstable_by_key(|outage| std::cmp::Reverse((outage.node, outage.cause)));
        while let Some(outage) = self.starting.pop() {
            if !self.prolongs(outage) {
                self.ends[outage.cause as usize].set(timer(outage.node), outage.end);
                changes.push(Change { node: outage.node, cause: outage.cause, begins: true });
            }
        }
        self.end(now, changes);
        self.next = self
            .ends
            .iter()
            .map(Timers::next)
            .fold(self.upcoming.map_or(Time::NEVER, |outage| outage.start), Time::min);
    }

    fn prolongs(&mut self, outage: Outage) -> bool {
        let ends = &mut self.ends[outage.cause as usize];
        let timer = timer(outage.node);
        ends.get(timer).map(|end| ends.set(timer, end.max(outage.end))).is_some()
    }

    #[inline]
    fn end(&mut self, now: Time, changes: &mut Vec<Change>) {
        for (ends, cause) in self.ends.iter_mut().zip(Cause::ALL) {
            while let Some(timer) = ends.pop(now) {
                changes.push(Change { node: NodeId((timer as u32).wrapping_sub(SERVICES)), cause, begins: false });
            }
        }
    }
}

fn timer(node: NodeId) -> usize {
    node.0.wrapping_add(SERVICES) as usize
}

//! What is really down: outages as a sequence of beginnings and ends.

use super::timers::Timers;
use crate::model::{Cause, Cure, NodeId, Outage, Purpose, Scenario, Time, Trial};
use std::collections::BTreeMap;
use std::iter::Peekable;

type Outages<'a> = Peekable<Box<dyn Iterator<Item = Outage> + 'a>>;

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub node: NodeId,
    pub cause: Cause,
    pub begins: bool,
}

pub struct Health<'a> {
    outages: Outages<'a>,
    defects: Outages<'a>,
    cure: Option<Cure>,
    trial: Trial,
    /// When nodes were cured.
    pub cures: BTreeMap<NodeId, Time>,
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
    /// Takes the scenario's outages.
    pub fn new(scenario: &mut Scenario<'a>) -> Self {
        let take = |outages: &mut Box<dyn Iterator<Item = Outage> + 'a>| {
            std::mem::replace(outages, Box::new(std::iter::empty())).peekable()
        };
        let mut health = Health {
            outages: take(&mut scenario.outages),
            defects: take(&mut scenario.defects),
            cure: scenario.cure,
            trial: scenario.trial,
            cures: BTreeMap::new(),
            ends: Cause::ALL.map(|_| Timers::new()),
            next: Time::NEVER,
            starting: Vec::new(),
            seen: 0,
        };
        health.find_next();
        health
    }

    #[inline]
    pub fn next(&self) -> Time {
        self.next
    }

    /// Appends the changes at `now`: ends, then beginnings, then the ends of outages of no length.
    pub fn changes(&mut self, now: Time, changes: &mut Vec<Change>) {
        while let Some(outage) = self.take_begun(now) {
            if outage.cause == Cause::Failure {
                self.try_cure(outage);
            }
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
        self.find_next();
    }

    /// Adds a drain that begins now. Gives the change, unless its node is drained already.
    pub fn take_out(&mut self, drain: Outage) -> Option<Change> {
        self.try_cure(drain);
        let is_new = !self.prolongs(drain);
        if is_new {
            self.ends[drain.cause as usize].set(timer(drain.node), drain.end);
        }
        self.find_next();
        is_new.then_some(Change { node: drain.node, cause: drain.cause, begins: true })
    }

    #[inline]
    fn take_begun(&mut self, now: Time) -> Option<Outage> {
        loop {
            let ordinary = self.outages.next_if(|outage| outage.start <= now);
            let outage = ordinary.or_else(|| self.defects.next_if(|outage| outage.start <= now))?;
            self.seen += 1;
            if ordinary.is_some() || !self.cures.contains_key(&outage.node) {
                return Some(outage);
            }
        }
    }

    /// A long enough outage may cure a bad node. The cure counts from its start, as the node runs nothing until its end.
    #[inline]
    fn try_cure(&mut self, Outage { node, start, end, .. }: Outage) {
        let is_cured =
            |cure: Cure| end - start >= cure.after && self.trial.befalls(Purpose::Cure, node, start, cure.chance);
        if self.cure.is_some_and(is_cured) {
            self.cures.entry(node).or_insert(start);
        }
    }

    #[inline]
    fn find_next(&mut self) {
        let [outage, defect] =
            [&mut self.outages, &mut self.defects].map(|each| each.peek().map_or(Time::NEVER, |outage| outage.start));
        self.next = self.ends.iter().map(Timers::next).fold(outage.min(defect), Time::min);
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

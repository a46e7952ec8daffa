//! How likely each node is to fail, learnt from the failures that the manager has noticed.
//!
//! Nodes are sorted into classes by what is known of them now, and each class has the
//! failure rate that such nodes have shown so far. Where failures are independent and memoryless,
//! all classes come to the stated rate.

mod bursts;
mod classes;
mod trend;

use crate::cluster::BitSet;
use crate::model::{Cause, NodeId, Outage, Platform, Scenario, Time};
use bursts::Bursts;
use classes::{Class, Rates};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use trend::Trend;

/// After a failure, when the rest of its rack counts as troubled. Those that fail with it are no warning.
const TROUBLE: Range<Time> = Time::MINUTE..Time::DAY;

/// What has been learnt, which policies read through [`Outlook::hazard`](crate::policy::Outlook::hazard).
pub struct Risks<'a> {
    platform: &'a Platform,
    mtbf: Time,
    now: Time,
    /// Nodes that are down at this time did not fail then.
    start: Time,
    nodes: Vec<Life>,
    racks: Vec<Rack>,
    failures: u64,
    rates: Rates,
    bursts: Bursts,
    trend: Trend,
    /// The trend's factor, as of the last advance.
    lately: f64,
    /// By class: the cores of its nodes, once it has had any.
    cores: Vec<Option<BitSet>>,
    agenda: BinaryHeap<Reverse<(Time, Event)>>,
}

#[derive(Clone, Copy)]
struct Life {
    class: Class,
    is_up: bool,
    /// How many times as often as the mean node its kind fails.
    relative_rate: f64,
    failures: u32,
    repaired: Time,
    /// When it next changes class by age.
    due: Time,
}

struct Rack {
    nodes: Vec<NodeId>,
    trouble: Range<Time>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Older(NodeId),
    Rack(u32),
    /// Only in a warm-up.
    Repair(NodeId),
}

impl<'a> Risks<'a> {
    /// Watches from `now` on; `None` where nothing is said to fail.
    pub(crate) fn new(scenario: &Scenario<'a>, now: Time) -> Option<Self> {
        let Scenario { platform, checkpointing, relative_rates, .. } = *scenario;
        let mtbf = checkpointing.mtbf?;
        let mut cores = vec![None; Class::COUNT];
        let life = |node: NodeId| Life {
            class: Class::NEW,
            is_up: true,
            relative_rate: relative_rates.get(node.index()).copied().unwrap_or(1.0),
            failures: 0,
            repaired: now,
            due: Time::NEVER,
        };
        cores[Class::NEW.index()] = Some(BitSet::full(platform.core_count()));
        Some(Risks {
            platform,
            mtbf,
            now,
            start: now,
            nodes: platform.node_ids().map(life).collect(),
            racks: platform.racks().into_iter().map(|nodes| Rack { nodes, trouble: now..now }).collect(),
            failures: 0,
            rates: Rates::new(platform.node_count(), mtbf, now),
            bursts: Bursts::new(platform.node_count(), mtbf, checkpointing.cost),
            trend: Trend::new(now),
            lately: 1.0,
            cores,
            agenda: BinaryHeap::new(),
        })
    }

    /// The rate, in a second, at which failures of `nodes` will interrupt a job, once it has lasted `ahead`.
    pub(super) fn hazard(&self, nodes: impl Iterator<Item = NodeId>, ahead: Time) -> f64 {
        let age = Class::age_of(ahead, self.mtbf);
        let rates = nodes
            .map(|node| &self.nodes[node.index()])
            .map(|life| life.relative_rate * self.rates.of(life.class.at_least(age)));
        let (count, sum) = rates.fold((0, 0.0), |(count, sum), rate| (count + 1, sum + rate));
        sum * self.lately * self.bursts.share(count) / self.mtbf.secs()
    }

    /// The same for `count` nodes that are not yet known, of kinds with this `mtbf`.
    pub(super) fn usual_hazard(&self, count: u32, mtbf: Time) -> f64 {
        f64::from(count) * self.rates.overall() * self.bursts.share(count) / mtbf.secs()
    }

    /// The cores of the nodes that are up, by class. First comes the class that follows the `safest`
    /// cores; then the safer classes, nearest first; then the riskier ones.
    pub(crate) fn around(&self, mut safest: u32) -> impl Iterator<Item = &BitSet> {
        let ranked = self.rates.ranked();
        let cores = |class: &Class| self.cores[class.index()].as_ref();
        let holds = |class| safest.checked_sub(cores(class).map_or(0, BitSet::len)).map(|rest| safest = rest).is_none();
        let (safer, riskier) = ranked.split_at(ranked.iter().position(holds).map_or(ranked.len(), |own| own + 1));
        safer.iter().rev().chain(riskier).filter_map(cores)
    }

    /// Learns from the outages before `start`, by when all are taken to be over.
    pub(crate) fn learn_from_past(&mut self, past: impl Iterator<Item = Outage>, start: Time) {
        for outage in past.filter(|outage| outage.cause == Cause::Failure && !outage.node.is_service()) {
            self.catch_up(outage.start);
            // A log may begin before the warm-up does.
            if self.nodes[outage.node.index()].is_up && outage.end >= self.start {
                self.fail(outage.node, self.now);
                self.switch(outage.node, false);
                self.agenda.push(Reverse((outage.end.clamp(self.now, start), Event::Repair(outage.node))));
            }
        }
        self.advance(start);
        self.start = start;
    }

    /// Brings the rates up to `now`.
    pub(crate) fn advance(&mut self, now: Time) {
        self.catch_up(now);
        self.rates.estimate();
        self.lately = self.trend.factor(now);
    }

    pub(crate) fn fail(&mut self, node: NodeId, now: Time) {
        self.catch_up(now);
        if now > self.start {
            self.rates.count_failure(self.nodes[node.index()].class, now);
            self.bursts.count(node, now);
            self.trend.count(now);
            self.trouble(node);
        }
        self.failures += 1;
        let usual = self.failures as f64 / self.nodes.len() as f64;
        self.change(node, |life| {
            life.failures = life.failures.saturating_add(1);
            life.class = life.class.after_failure(life.failures, usual * life.relative_rate);
            life.repaired = now;
        });
        self.await_age(node);
    }

    pub(crate) fn set_up(&mut self, node: NodeId, is_up: bool, now: Time) {
        self.catch_up(now);
        self.switch(node, is_up);
    }

    fn catch_up(&mut self, now: Time) {
        while let Some(&Reverse((time, event))) = self.agenda.peek().filter(|next| next.0.0 <= now) {
            self.agenda.pop();
            self.now = time;
            match event {
                Event::Older(node) => self.grow_older(node),
                Event::Rack(rack) => self.review_rack(rack),
                Event::Repair(node) => self.switch(node, true),
            }
        }
        self.now = self.now.max(now);
    }

    fn switch(&mut self, node: NodeId, is_up: bool) {
        if self.nodes[node.index()].is_up != is_up {
            self.change(node, |life| life.is_up = is_up);
            // A node that has just failed does not age until it is back.
            let life = &mut self.nodes[node.index()];
            if life.class.is_fresh() {
                life.repaired = if is_up { self.now } else { Time::NEVER };
                self.await_age(node);
            }
        }
    }

    fn await_age(&mut self, node: NodeId) {
        let life = &mut self.nodes[node.index()];
        life.due = life.repaired + life.class.age_limit(self.mtbf);
        self.agenda.extend((life.due < Time::NEVER).then_some(Reverse((life.due, Event::Older(node)))));
    }

    fn grow_older(&mut self, node: NodeId) {
        let Life { class, repaired, due, .. } = self.nodes[node.index()];
        if due == self.now {
            let class = class.at_least(Class::age_of(due - repaired, self.mtbf));
            self.change(node, |life| life.class = class);
            self.await_age(node);
        }
    }

    fn trouble(&mut self, node: NodeId) {
        let Some(rack) = self.platform.node(node).rack else { return };
        let trouble = &mut self.racks[rack as usize].trouble;
        let now = self.now;
        if trouble.end <= now {
            trouble.start = now + TROUBLE.start;
            self.agenda.push(Reverse((trouble.start, Event::Rack(rack))));
        }
        trouble.end = now + TROUBLE.end;
    }

    fn review_rack(&mut self, rack: u32) {
        let Rack { nodes, trouble } = &mut self.racks[rack as usize];
        let nodes = std::mem::take(nodes);
        let is_troubled = trouble.contains(&self.now);
        self.agenda.extend(is_troubled.then_some(Reverse((trouble.end, Event::Rack(rack)))));
        nodes.iter().for_each(|&node| self.change(node, |life| life.class.is_troubled = is_troubled));
        self.racks[rack as usize].nodes = nodes;
    }

    /// Keeps the classes' counts and cores in step.
    fn change(&mut self, node: NodeId, change: impl FnOnce(&mut Life)) {
        let life = &mut self.nodes[node.index()];
        let cores = self.platform.cores_of(node);
        let before = *life;
        change(life);
        if before.is_up {
            self.rates.count_node(before.class, -1, before.relative_rate, self.now);
            self.cores[before.class.index()].iter_mut().for_each(|set| set.remove(cores.clone()));
        }
        if life.is_up {
            self.rates.count_node(life.class, 1, life.relative_rate, self.now);
            self.cores[life.class.index()]
                .get_or_insert_with(|| BitSet::empty(self.platform.core_count()))
                .insert(cores);
        }
    }
}

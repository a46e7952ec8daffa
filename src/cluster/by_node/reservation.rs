//! When the blocked job at the head of one queue will fit, by estimates.
//!
//! It keeps the nodes as they will be at that time, and follows each attempt that starts or ends.
//! So a scheduling pass costs only as much as has changed since the last.

use super::Holding;
use crate::cluster::{Load, Shape, Shapes, Slot};
use crate::model::{NodeId, Time};
use std::collections::{BTreeMap, BTreeSet};

pub struct Reservation {
    /// The pool of the queue's nodes.
    pool: usize,
    /// The main copies on them, by when they are due.
    running: BTreeSet<(Time, Slot)>,
    /// Those due by this time are taken to have ended.
    time: Time,
    /// By node, what the others hold.
    held: Vec<Load>,
    head: Option<Head>,
    /// Whether the head may now fit before `time`.
    may_be_sooner: bool,
}

/// The blocked job, and a count of what it can use at the reservation's time.
struct Head {
    shape: Shape,
    cores: u64,
    /// The nodes that have an even share of its cores, rounded up.
    ample_nodes: u32,
    /// How many nodes have each number of usable cores, if it may be spread unevenly.
    nodes_with: Option<BTreeMap<u32, u32>>,
}

impl Head {
    #[inline]
    fn count(&mut self, usable: u32, is_added: bool) {
        if usable == 0 {
            return;
        }
        let sign = if is_added { 1 } else { -1 };
        self.cores = self.cores.wrapping_add_signed(i64::from(sign) * i64::from(usable));
        if u64::from(usable) * u64::from(self.shape.nodes) >= self.shape.cores.into() {
            self.ample_nodes = self.ample_nodes.wrapping_add_signed(sign);
        }
        if let Some(nodes_with) = &mut self.nodes_with {
            let nodes = nodes_with.entry(usable).or_default();
            *nodes = nodes.wrapping_add_signed(sign);
        }
    }

    fn fits(&self) -> bool {
        let fits_unevenly = |nodes_with: &BTreeMap<u32, u32>| {
            self.shape.is_held_by(nodes_with.iter().rev().map(|(&cores, &nodes)| (cores, nodes)))
        };
        self.cores >= self.shape.cores.into()
            && (self.ample_nodes >= self.shape.nodes || self.nodes_with.as_ref().is_some_and(fits_unevenly))
    }
}

impl Reservation {
    pub fn new(queue: usize, holdings: &[Holding], shapes: &Shapes, capacity: &[Load]) -> Reservation {
        let mut reservation = Reservation {
            pool: shapes.queue_pools[queue],
            running: BTreeSet::new(),
            time: Time::ZERO - Time::NEVER,
            held: vec![Load::default(); capacity.len()],
            head: None,
            may_be_sooner: false,
        };
        for (slot, holding) in holdings.iter().enumerate().filter(|(_, holding)| holding.is_main) {
            reservation.follow(slot, holding, shapes, capacity);
        }
        reservation
    }

    pub fn running(&self) -> impl Iterator<Item = (Time, Slot)> {
        self.running.iter().copied()
    }

    /// A node has opened or closed, so the head's count is out of date.
    pub fn forget_head(&mut self) {
        self.head = None;
    }

    /// `holding` has become a main copy, or has ceased to be one.
    pub fn follow(&mut self, slot: Slot, holding: &Holding, shapes: &Shapes, capacity: &[Load]) {
        if !holding.parts.iter().any(|(node, _)| shapes.pools[self.pool].nodes.contains(*node)) {
            return;
        }
        if holding.is_main {
            self.running.insert((holding.due, slot));
        } else {
            self.running.remove(&(holding.due, slot));
            self.may_be_sooner |= holding.due >= self.time;
        }
        if holding.due > self.time {
            self.hold(holding, holding.is_main, shapes, capacity);
        }
    }

    pub fn set_head(&mut self, shape: Shape, may_be_uneven: bool, shapes: &Shapes, capacity: &[Load]) {
        if self.head.as_ref().is_some_and(|head| head.shape == shape) {
            return;
        }
        let mut head = Head { shape, cores: 0, ample_nodes: 0, nodes_with: may_be_uneven.then(BTreeMap::new) };
        let usable = |node: NodeId| capacity[node.index()].usable(&shape, &self.held[node.index()]);
        shapes.pools[shape.pool].nodes.iter().for_each(|node| head.count(usable(node), true));
        self.head = Some(head);
        self.may_be_sooner = true;
    }

    /// Moves to the earliest time from `now` at which the head fits, and gives it.
    pub fn start(&mut self, now: Time, holdings: &[Holding], shapes: &Shapes, capacity: &[Load]) -> Time {
        if std::mem::take(&mut self.may_be_sooner) {
            while self.fits() && self.time > now {
                let last_due = self.running.range(..=(self.time, Slot::MAX)).next_back().map(|&(due, _)| due);
                let before = last_due.filter(|&due| due > now).map_or(now, |due| due - Time::TICK);
                self.move_to(before, holdings, shapes, capacity);
            }
        }
        if self.time < now {
            self.move_to(now, holdings, shapes, capacity);
        }
        while !self.fits()
            && let Some(&(due, _)) = self.running.range((self.time, Slot::MAX)..).next()
        {
            self.move_to(due, holdings, shapes, capacity);
        }
        self.time
    }

    /// Whether the head still fits beside `holding`.
    pub fn survives(&mut self, holding: &Holding, shapes: &Shapes, capacity: &[Load]) -> bool {
        self.hold(holding, true, shapes, capacity);
        let fits = self.fits();
        self.hold(holding, false, shapes, capacity);
        fits
    }

    /// Whether the head still fits wherever `shape` goes.
    pub fn can_spare(&self, shape: &Shape) -> bool {
        let has_spare =
            |head: &Head| head.shape.nodes == 0 && head.cores >= u64::from(head.shape.cores) + u64::from(shape.cores);
        !shape.exclusive && self.head.as_ref().is_some_and(has_spare)
    }

    fn fits(&self) -> bool {
        self.head.as_ref().is_none_or(Head::fits)
    }

    fn move_to(&mut self, time: Time, holdings: &[Holding], shapes: &Shapes, capacity: &[Load]) {
        let running = std::mem::take(&mut self.running);
        for &(_, slot) in running.range((time.min(self.time), Slot::MAX)..=(time.max(self.time), Slot::MAX)) {
            self.hold(&holdings[slot], time < self.time, shapes, capacity);
        }
        self.running = running;
        self.time = time;
    }

    #[inline]
    fn hold(&mut self, holding: &Holding, begins: bool, shapes: &Shapes, capacity: &[Load]) {
        for (node, part) in &holding.parts {
            let capacity = &capacity[node.index()];
            let held = &mut self.held[node.index()];
            match self.head.as_mut().filter(|head| shapes.pools[head.shape.pool].nodes.contains(*node)) {
                Some(head) => {
                    head.count(capacity.usable(&head.shape, held), false);
                    held.change(part, begins);
                    head.count(capacity.usable(&head.shape, held), true);
                }
                None => held.change(part, begins),
            }
        }
    }
}

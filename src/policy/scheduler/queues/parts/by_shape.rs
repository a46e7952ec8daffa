//! Waiting jobs in order, where they need particular nodes.
//!
//! A pass goes through the jobs in order. The first in each partition that cannot start is its head, and with
//! backfilling gets a reservation. Jobs of one shape fit or do not together, so a pass costs the shapes that
//! wait and not the jobs.

use super::order::{Order, Place};
use super::totals::Totals;
use super::{Placer, Waiting};
use crate::cluster::{Amounts, ByNode};
use crate::model::{JobId, Time};
use crate::policy::View;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

pub struct ShapeQueue {
    order: Order,
    /// See [`Parts::depth`](super::Parts::depth).
    depth: u32,
    /// By shape.
    lines: Vec<Line>,
    /// The shapes that have a job waiting, and perhaps some that no longer do.
    waiting_shapes: Vec<usize>,
    /// By the number of their partitions' queue.
    partitions: Vec<Partition>,
    /// In a pass: the next job to try of each shape, and the shapes that fit only if they end soon enough.
    candidates: BinaryHeap<Reverse<(Place, usize)>>,
    held_back: Vec<usize>,
}

/// The waiting jobs of one shape.
#[derive(Default)]
struct Line {
    /// Each with the least time that it would take.
    jobs: BTreeMap<Place, Time>,
    by_time: BTreeMap<Time, BTreeSet<Place>>,
    /// In a pass: its entry among the candidates. Any other is out of date.
    candidate: Option<Place>,
    is_listed: bool,
}

impl Line {
    /// The first job after `place` that may take no longer than `limit`.
    fn next(&self, place: Place, limit: Time) -> Option<Place> {
        if limit == Time::NEVER {
            return self.jobs.range(place + 1..).next().map(|(&place, _)| place);
        }
        self.by_time.range(..=limit).filter_map(|(_, places)| places.range(place + 1..).next().copied()).min()
    }

    fn remove(&mut self, place: Place) {
        let Some(time) = self.jobs.remove(&place) else { return };
        if self.by_time.get_mut(&time).is_some_and(|places| places.remove(&place) && places.is_empty()) {
            self.by_time.remove(&time);
        }
    }
}

#[derive(Default)]
struct Partition {
    /// All its waiting jobs, where more than its head get reservations.
    places: BTreeSet<Place>,
    /// In a pass.
    head: Option<Place>,
    further: Option<Further>,
}

/// The reservations of the head and of the jobs behind it.
struct Further {
    totals: Totals,
    count: u32,
    /// The first job that has not been considered for one.
    next: Place,
}

impl ShapeQueue {
    pub fn new(order: Order, depth: u32) -> ShapeQueue {
        ShapeQueue {
            order,
            depth,
            lines: Vec::new(),
            waiting_shapes: Vec::new(),
            partitions: Vec::new(),
            candidates: BinaryHeap::new(),
            held_back: Vec::new(),
        }
    }

    pub fn reorder(&mut self, order: Order, view: &View) {
        let mut waiting = Vec::new();
        for &shape in &self.waiting_shapes {
            let line = &mut self.lines[shape];
            waiting.extend(std::mem::take(&mut line.jobs).into_keys().map(|place| self.order.job(place)));
            line.by_time.clear();
        }
        self.partitions.iter_mut().for_each(|partition| partition.places.clear());
        self.order = order;
        waiting.into_iter().for_each(|job| self.push(job, view));
    }
}

impl Waiting for ShapeQueue {
    fn push(&mut self, job: JobId, view: &View) {
        let Some(shapes) = view.shapes() else { return };
        self.lines.resize_with(shapes.all.len(), Line::default);
        self.partitions.resize_with(shapes.queues(), Partition::default);
        let place = self.order.place(job);
        let time = view.estimate_at_least(job);
        let line = &mut self.lines[shapes.number(job)];
        line.jobs.insert(place, time);
        if !std::mem::replace(&mut line.is_listed, true) {
            self.waiting_shapes.push(shapes.number(job));
        }
        if self.depth > 0 {
            line.by_time.entry(time).or_default().insert(place);
        }
        if self.depth > 1 {
            self.partitions[view.queue_of(job)].places.insert(place);
        }
    }

    fn clear(&mut self) {
        self.lines.clear();
        self.waiting_shapes.clear();
        self.partitions.clear();
    }

    fn pass(&mut self, view: &mut View, placer: &mut impl Placer) {
        self.begin_pass();
        while view.free_cores() > 0
            && let Some(Reverse((place, shape))) = self.candidates.pop()
        {
            let job = self.order.job(place);
            let queue = view.queue_of(job);
            let is_behind_head = self.partitions[queue].head.is_some();
            if self.lines[shape].candidate != Some(place) || (is_behind_head && self.depth == 0) {
                continue;
            }
            if !view.fits(job) {
                // A job that is too large for the nodes that are up is passed over.
                if !is_behind_head && view.could_fit(job) {
                    self.partitions[queue].head = Some(place);
                }
            } else if let Some(limit) = self.limit_passed(place, view) {
                self.partitions[queue].head.get_or_insert(place);
                // Where nodes go by a job's stake, the next of this shape may get others.
                let limit = if view.places_by_risk() { Time::NEVER } else { limit };
                self.propose(shape, self.lines[shape].next(place, limit));
                self.held_back.push(shape);
            } else {
                self.take(place, shape, view);
                placer.start(job, view);
                // Other jobs would now get other nodes, which may be in nobody's way.
                self.held_back.push(shape);
                while let Some(shape) = self.held_back.pop() {
                    self.propose(shape, self.lines[shape].next(place, Time::NEVER));
                }
            }
        }
    }
}

impl ShapeQueue {
    fn begin_pass(&mut self) {
        let mut candidates = std::mem::take(&mut self.candidates).into_vec();
        candidates.clear();
        self.waiting_shapes.retain(|&shape| {
            let line = &mut self.lines[shape];
            line.candidate = line.jobs.keys().next().copied();
            candidates.extend(line.candidate.map(|place| Reverse((place, shape))));
            line.is_listed = line.candidate.is_some();
            line.is_listed
        });
        self.candidates = candidates.into();
        self.held_back.clear();
        self.partitions.iter_mut().for_each(|partition| (partition.head, partition.further) = (None, None));
    }

    fn propose(&mut self, shape: usize, place: Option<Place>) {
        if std::mem::replace(&mut self.lines[shape].candidate, place) != place {
            self.candidates.extend(place.map(|place| Reverse((place, shape))));
        }
    }

    fn take(&mut self, place: Place, shape: usize, view: &mut View) {
        let job = self.order.job(place);
        self.lines[shape].remove(place);
        let partition = &mut self.partitions[view.queue_of(job)];
        partition.places.remove(&place);
        if let Some(further) = &mut partition.further {
            let length = view.estimate_now(job);
            further.totals.reserve(Time::ZERO, amounts(job, view), length);
        }
    }

    /// If the job at `place`, which fits, would delay a reservation: how long a job of its shape may take.
    fn limit_passed(&mut self, place: Place, view: &mut View) -> Option<Time> {
        if self.depth == 0 || self.partitions.iter().all(|partition| partition.head.is_none()) {
            return None;
        }
        let job = self.order.job(place);
        let now = view.now();
        let shares = view.idle_shares(job);
        let mut limit =
            self.reserve_ahead_of(place, view).map_or(Time::NEVER, |totals| totals.longest_now(amounts(job, view)));
        let by_node: &mut ByNode = view.cluster.by_node.as_mut()?;
        for (queue, partition) in self.partitions.iter().enumerate() {
            let Some(head) = partition.head else { continue };
            let window = by_node.reserve(self.order.job(head), now) - now;
            let leaves_room = match &shares {
                Some(shares) => by_node.leaves_room(queue, job, shares),
                None => by_node.leaves_cores(queue, job),
            };
            limit = if leaves_room { limit } else { limit.min(window) };
        }
        let is_too_long =
            limit < Time::NEVER && (view.estimate_at_least(job) > limit || view.estimate_now(job) > limit);
        is_too_long.then_some(limit)
    }

    /// Makes the further reservations of the jobs ahead of `place` in its partition, if there are to be any.
    fn reserve_ahead_of(&mut self, place: Place, view: &mut View) -> Option<&Totals> {
        let queue = view.queue_of(self.order.job(place));
        let now = view.now();
        let Partition { places, head, further } = &mut self.partitions[queue];
        let head = head.filter(|_| self.depth > 1)?;
        let by_node = view.cluster.by_node.as_mut()?;
        let window = by_node.reserve(self.order.job(head), now) - now;
        let further = further.get_or_insert_with(|| {
            let (free, mut releases) = by_node.outlook(queue);
            releases.iter_mut().for_each(|(due, _)| *due = (*due).max(now) - now);
            Further { totals: Totals::new(free, &releases), count: 0, next: head }
        });
        let ahead = places.range(further.next.min(place)..place).map(|&ahead| self.order.job(ahead));
        for job in ahead.filter(|&job| view.could_fit(job)).take((self.depth - further.count) as usize) {
            let after = if further.count == 0 { window } else { Time::ZERO };
            further.totals.reserve(after, amounts(job, view), view.estimate_later(job).max(Time::TICK));
            further.count += 1;
        }
        further.next = further.next.max(place);
        Some(&further.totals)
    }
}

fn amounts(job: JobId, view: &View) -> Amounts {
    view.shapes().map(|shapes| shapes.of(job).amounts()).unwrap_or_default()
}

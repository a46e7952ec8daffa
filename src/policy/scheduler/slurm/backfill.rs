//! Slurm's backfill scheduler. It goes down the queue, starts each job that delays none ahead of it, and keeps
//! nodes for each that must wait.
//!
//! What is kept matters only to a job that has room to start now, so it is worked out only once there is one.

use super::agenda::Agenda;
use super::controller::{Controller, Tried};
use super::queue::{Entry, Queue, Task};
use super::selection::Need;
use crate::cluster::{ByNode, NodeSet, Shares};
use crate::model::Time;
use crate::model::site::Backfill;
use crate::policy::View;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

/// Slurm looks for room after the jobs that end within this long, and then within twice as long each time.
const FIRST_STEP: Time = Time::from_micros(30_000_000);

#[derive(Default)]
pub struct Outcome {
    pub started: u32,
    /// Whether a job had room, and did not start only because of its place in the queue.
    pub order_matters: bool,
}

pub fn run(queue: &mut Queue, rules: &Backfill, controller: &mut Controller, view: &mut View) -> Outcome {
    let Some(by_node) = view.by_node() else { return Outcome::default() };
    let mut pass = Pass {
        rules,
        now: view.now(),
        agenda: Agenda::default(),
        unplanned: VecDeque::new(),
        among: by_node.open.clone(),
        quotas: Quotas::default(),
        outcome: Outcome::default(),
        controller,
    };
    for place in 0..queue.entries.len() {
        if pass.quotas.tried >= rules.most_tried || pass.outcome.started >= rules.most_started {
            pass.outcome.order_matters = true;
            break;
        }
        pass.consider(&mut queue.entries, place, view);
    }
    queue.tidy();
    pass.outcome
}

struct Pass<'a> {
    rules: &'a Backfill,
    controller: &'a mut Controller,
    now: Time,
    agenda: Agenda,
    /// The entries that must wait and are not in the agenda yet: each one's place, and how many of its tasks count.
    unplanned: VecDeque<(usize, usize)>,
    /// The nodes that the job in hand may take.
    among: NodeSet,
    quotas: Quotas,
    outcome: Outcome,
}

impl Pass<'_> {
    fn consider(&mut self, entries: &mut [Entry], place: usize, view: &mut View) {
        while let Some(&task) = entries[place].tasks.front() {
            let entry = &entries[place];
            if !self.controller.limits.allow(entry.class, &entry.need.resources) {
                return;
            }
            if self.outcome.started >= self.rules.most_started || !self.quotas.take(entry, self.rules, self.controller)
            {
                self.outcome.order_matters = true;
                return;
            }
            let tried = match self.has_room_after_planning(entries, place, task, view) {
                true => self.controller.try_start(task.job, &entry.need, &self.among, view),
                false => Tried::NoRoom,
            };
            match tried {
                Tried::Started => self.outcome.started += 1,
                Tried::OverLimit => return,
                Tried::NoRoom => return self.put_off(entry, place),
            }
            entries[place].tasks.pop_front();
        }
    }

    /// The first task has been counted against the quotas already.
    fn put_off(&mut self, entry: &Entry, place: usize) {
        let class = &self.controller.classes.all[entry.class];
        if entry.holds_others_up(self.controller, self.now) && self.controller.classes.qos(class).reserves {
            let most = entry.tasks.len().min(self.rules.most_of_array as usize);
            let further = (1..most).take_while(|_| self.quotas.take(entry, self.rules, self.controller)).count();
            self.unplanned.push_back((place, 1 + further));
        }
    }

    /// Whether `task` can start now, beside what is kept for every job ahead of it. If so, it may take `among`.
    fn has_room_after_planning(&mut self, entries: &[Entry], place: usize, task: Task, view: &View) -> bool {
        while self.has_room(&entries[place], task, view) {
            self.outcome.order_matters = true;
            let Some((ahead, tasks)) = self.unplanned.pop_front() else { return true };
            let ahead = &entries[ahead];
            // Where one task of an array has no place, the rest have none.
            _ = ahead.tasks.iter().take(tasks).try_for_each(|&task| self.plan(ahead, task, view));
        }
        false
    }

    fn has_room(&mut self, entry: &Entry, task: Task, view: &View) -> bool {
        let Some(by_node) = view.by_node() else { return false };
        self.allow(entry, self.now..self.now + task.time_limit, by_node);
        self.with_victims_gone(entry, view).is_some()
    }

    /// Sets `among` to the nodes that `entry` may hold for `span`.
    fn allow(&mut self, entry: &Entry, span: Range<Time>, by_node: &ByNode) {
        self.among.clone_from(by_node.shapes.pool(&entry.need.shape));
        self.among.intersect(&by_node.open);
        self.agenda.restrict(&mut self.among, span.clone());
        let reservation = &self.controller.classes.all[entry.class].reservation;
        self.controller.reservations.restrict(&mut self.among, reservation, span);
    }

    /// Where `entry` would go now: beside the running jobs, or else in place of those that it may preempt.
    fn with_victims_gone(&mut self, entry: &Entry, view: &View) -> Option<Shares> {
        let by_node = view.by_node()?;
        let controller = &mut *self.controller;
        controller.future.reset(&entry.need, &self.among, by_node);
        controller.future.choose(&entry.need, &mut controller.selector, by_node).or_else(|| {
            for slot in controller.candidates(entry.class, &self.among, view) {
                controller.future.remove(by_node.holding_in(slot), &entry.need, by_node);
            }
            controller.future.choose(&entry.need, &mut controller.selector, by_node)
        })
    }

    /// Keeps nodes for `task` from the first time that it will fit. `None` if that is beyond the window.
    fn plan(&mut self, entry: &Entry, task: Task, view: &View) -> Option<()> {
        let by_node = view.by_node()?;
        let pool = by_node.shapes.pool(&entry.need.shape);
        let resolution = self.rules.resolution;
        let mut from = self.now;
        while from <= self.now + self.rules.window {
            self.allow(entry, from..from + task.time_limit, by_node);
            let release = self.agenda.next_release(from, pool).min(self.controller.reservations.next_change(from));
            let Some((start, shares)) = self.first_room(entry, release, view) else {
                from = release;
                continue;
            };
            let start = start.max(from);
            if start > from {
                self.allow(entry, start..start + task.time_limit, by_node);
            }
            if start <= self.now + self.rules.window && shares.iter().all(|&(node, _)| self.among.contains(node)) {
                let kept_from = start.floor(resolution);
                self.agenda
                    .keep(kept_from..(start + task.time_limit).floor(resolution).max(kept_from + resolution), &shares);
                return Some(());
            }
            from = start;
        }
        None
    }

    /// When and where `entry` will fit in `among`, by the running jobs' time limits, if that is no later than `latest`.
    fn first_room(&mut self, entry: &Entry, latest: Time, view: &View) -> Option<(Time, Shares)> {
        let need: &Need = &entry.need;
        if self.among.count() < need.resources.nodes as u32 {
            return None;
        }
        if let Some(shares) = self.with_victims_gone(entry, view) {
            return Some((self.now, shares));
        }
        let by_node = view.by_node()?;
        let Controller { future, selector, preemption, .. } = &mut *self.controller;
        let is_victim = |slot| {
            preemption.has_victims(entry.class) && preemption.may_preempt(entry.class, view.booking(slot).job, self.now)
        };
        let mut running = by_node
            .timetable()
            .filter(|&(slot, _)| !is_victim(slot))
            .map(|(_, holding)| holding)
            .skip_while(|holding| !holding.parts.iter().any(|&(node, _)| self.among.contains(node)))
            .peekable();
        let first_end = running.peek()?.due.floor(FIRST_STEP) + FIRST_STEP;
        let mut step = FIRST_STEP;
        let mut last_end = self.now;
        while running.peek()?.due <= latest {
            while let Some(holding) = running.next_if(|holding| holding.due <= first_end + step) {
                if future.meets(holding) {
                    future.remove(holding, need, by_node);
                    last_end = holding.due;
                }
            }
            if let Some(shares) = future.choose(need, selector, by_node) {
                // A job that is past its limit is about to end.
                return Some((last_end.max(self.now + Time::SECOND), shares)).filter(|_| last_end <= latest);
            }
            step = step * 2;
        }
        None
    }
}

/// How many jobs one pass has tried, in all and of each kind that the rules limit.
#[derive(Default)]
struct Quotas {
    tried: u32,
    counts: HashMap<Quota, u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Quota {
    User(usize),
    Partition(usize),
    UserInPartition(usize, usize),
    Association(usize),
}

impl Quotas {
    /// Counts one of `entry`'s jobs, unless a quota is used up.
    fn take(&mut self, entry: &Entry, rules: &Backfill, controller: &Controller) -> bool {
        let class = &controller.classes.all[entry.class];
        let quotas = [
            (Quota::User(class.user), rules.most_of_user),
            (Quota::Partition(class.partition), rules.most_of_partition),
            (Quota::UserInPartition(class.user, class.partition), rules.most_of_user_in_partition),
            (Quota::Association(class.association), rules.most_of_association),
        ];
        let limited = || quotas.iter().filter(|&&(_, most)| most < u32::MAX);
        if self.tried >= rules.most_tried || limited().any(|(quota, most)| self.counts.get(quota) >= Some(most)) {
            return false;
        }
        limited().for_each(|&(quota, _)| *self.counts.entry(quota).or_default() += 1);
        self.tried += 1;
        true
    }
}

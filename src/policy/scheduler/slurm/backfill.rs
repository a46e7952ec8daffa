//! Slurm's backfill scheduler. It goes down the queue, starts each job that delays none ahead of it, and keeps
//! nodes for each that must wait.
//!
//! Planning is the dear part. It is put off until a job has room to start, and one ahead of it might take that room.

use super::controller::{Controller, Tried};
use super::planner::Planner;
use super::queue::{Entry, Queue, Task};
use crate::cluster::{NodeSet, Share};
use crate::model::site::Backfill;
use crate::model::{NodeId, Time};
use crate::policy::View;
use std::collections::{HashMap, VecDeque};

#[derive(Default)]
pub struct Outcome {
    pub started: u32,
    /// Whether a job had room, and did not start only because of its place in the queue.
    pub order_matters: bool,
}

pub fn run(queue: &mut Queue, rules: &Backfill, controller: &mut Controller, view: &mut View) -> Outcome {
    let Some(by_node) = view.by_node() else { return Outcome::default() };
    controller.forget_releases();
    let mut pass = Pass {
        rules,
        planner: Planner::new(rules, view),
        unplanned: (0..by_node.shapes.queues()).map(|_| VecDeque::new()).collect(),
        quotas: Quotas::default(),
        outcome: Outcome::default(),
        controller,
    };
    let mut place = 0;
    while place < queue.entries.len() {
        if pass.quotas.tried >= rules.most_tried || pass.outcome.started >= rules.most_started {
            pass.outcome.order_matters = true;
            break;
        }
        pass.consider(&mut queue.entries, place, view);
        place += 1;
    }
    queue.tidy(place);
    pass.outcome
}

struct Pass<'a> {
    rules: &'a Backfill,
    controller: &'a mut Controller,
    planner: Planner<'a>,
    /// By island: the entries that must wait, and have had no nodes kept for them yet.
    unplanned: Vec<VecDeque<Unplanned>>,
    quotas: Quotas,
    outcome: Outcome,
}

struct Unplanned {
    /// In the queue.
    place: usize,
    /// How many of its tasks get nodes, and the least of their time limits.
    tasks: usize,
    shortest: Time,
}

/// A node on which a job has room now, as the jobs ahead of it see it.
struct Contested {
    node: NodeId,
    /// The most cores that are free on it before that job would end.
    cores: u32,
}

impl Contested {
    /// `kept` has the nodes that are kept for others before the job `ahead` could end.
    fn is_open_to(&self, ahead: &Entry, kept: &NodeSet, controller: &Controller) -> bool {
        !kept.contains(self.node)
            && ahead.need.suitable.nodes.contains(self.node)
            && (ahead.need.least <= self.cores || controller.preemption.has_victims(ahead.class))
    }
}

impl Pass<'_> {
    fn consider(&mut self, entries: &mut [Box<Entry>], place: usize, view: &mut View) {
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
            if !self.has_room_after_planning(entries, entry, task, view) {
                return self.put_off(entry, place, view.now());
            }
            self.controller.forget_releases();
            if self.controller.preemption.has_victims(entry.class) {
                self.planner.shortages.clear();
            }
            match self.controller.try_start(task.job, &entry.need, &self.planner.among, view) {
                Tried::Started => self.outcome.started += 1,
                Tried::OverLimit => return,
                Tried::NoRoom => return self.put_off(entry, place, view.now()),
            }
            entries[place].tasks.pop_front();
        }
    }

    /// The first task has been counted against the quotas already.
    fn put_off(&mut self, entry: &Entry, place: usize, now: Time) {
        let class = &self.controller.classes.all[entry.class];
        if entry.holds_others_up(self.controller, now) && self.controller.classes.qos(class).reserves {
            let most = entry.tasks.len().min(self.rules.most_of_array as usize);
            let tasks = 1 + (1..most).take_while(|_| self.quotas.take(entry, self.rules, self.controller)).count();
            let shortest = entry.tasks.iter().take(tasks).map(|task| task.time_limit).min().unwrap_or_default();
            self.unplanned[entry.need.suitable.island].push_back(Unplanned { place, tasks, shortest });
        }
    }

    /// Whether `task` can start now, and delay no job that is ahead of it.
    fn has_room_after_planning(&mut self, entries: &[Box<Entry>], entry: &Entry, task: Task, view: &View) -> bool {
        let end = view.now() + task.time_limit;
        let island = entry.need.suitable.island;
        // A job that preempts may end up on other nodes than those found here.
        let may_preempt = self.controller.preemption.has_victims(entry.class);
        while let Some(shares) = self.planner.room_now(entry, task, self.controller, view) {
            self.outcome.order_matters = true;
            let nodes: Vec<_> = shares.iter().map(|share| contested(share, end, view)).collect();
            let unplanned = self.unplanned[island].len();
            // Only the entries up to the last that might take one of those nodes need planning.
            let mut rivals = unplanned;
            while self.are_still_free(&nodes, end) {
                let might_take = |ahead: &Unplanned| {
                    let entry = &entries[ahead.place];
                    let kept = self.planner.agenda.kept_by(view.now() + ahead.shortest);
                    may_preempt || nodes.iter().any(|node| node.is_open_to(entry, kept, self.controller))
                };
                let Some(last) = self.unplanned[island].range(..rivals).rposition(might_take) else { break };
                self.plan_next(island, entries, view);
                rivals = last;
            }
            if self.unplanned[island].len() == unplanned {
                return true;
            }
        }
        false
    }

    /// Whether none of the `nodes` is kept by the time `end`.
    fn are_still_free(&mut self, nodes: &[Contested], end: Time) -> bool {
        let kept = self.planner.agenda.kept_by(end);
        !nodes.iter().any(|contested| kept.contains(contested.node))
    }

    fn plan_next(&mut self, island: usize, entries: &[Box<Entry>], view: &View) {
        let Some(Unplanned { place, tasks, .. }) = self.unplanned[island].pop_front() else { return };
        let entry = &entries[place];
        // Where one task of an array has no place, the rest have none.
        _ = entry.tasks.iter().take(tasks).try_for_each(|&task| self.planner.plan(entry, task, self.controller, view));
    }
}

fn contested(&(node, _): &Share, end: Time, view: &View) -> Contested {
    let held: u32 = view.mains_on(node).filter(|(booking, _)| booking.due > end).map(|(_, cores)| cores).sum();
    Contested { node, cores: view.platform().node(node).cores - held }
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

use crate::cluster::Shapes;
use crate::model::{Graph, JobId, Time};
use crate::policy::{Briefing, PLACEMENT, Scheduler, Spec, View};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "icos",
    about: "Keeps the most jobs eligible: first the job that makes most others eligible, then the smallest set of eligible siblings. In trees, ties go to the level nearest the root and then leftmost; elsewhere first in, first out.",
    source: "Suresh and Poornaselvan",
    params: &[&PLACEMENT],
    flags: &[],
    build: |_, briefing| Box::new(Icos::new(briefing)),
};

/// Less goes first.
type Tie = (u32, u32);

#[derive(Clone, Copy, Default)]
struct Task {
    /// Of its parents: those not yet eligible, those not yet started, and those looked through.
    unready: u32,
    unstarted: u32,
    cursor: u32,
    /// The children for which it is the last parent to start.
    gain: u32,
    tie: Tie,
    waits: bool,
    has_started: bool,
}

/// Both heaps keep entries that have gone stale, and drop them when they come to the top.
struct Icos {
    tasks: Vec<Task>,
    is_forest: bool,
    tickets: u32,
    by_gain: BinaryHeap<(u32, Reverse<Tie>, JobId)>,
    /// The children whose parents are all eligible or started, by how many have yet to start.
    families: BinaryHeap<Reverse<(u32, Tie, JobId)>>,
    /// Jobs wider than the cores that were up, by width.
    passed_over: BTreeMap<u32, BinaryHeap<(u32, Reverse<Tie>, JobId)>>,
}

impl Icos {
    fn new(briefing: &Briefing) -> Icos {
        let jobs = briefing.jobs;
        let graph = briefing.jobs.graph();
        let is_forest = jobs.ids().all(|job| graph.children(job).len() <= 1);
        let levels = graph.paths_down(|_| Time::TICK, |_| Time::ZERO);
        let task = |job: JobId| {
            let parents = graph.parents(job).len() as u32;
            let children = graph.children(job);
            let only_parent_of = children.iter().filter(|child| graph.parents(child.job).len() == 1).count() as u32;
            let gain = if is_forest && children.is_empty() { u32::MAX } else { only_parent_of };
            Task {
                unready: parents,
                unstarted: parents,
                gain,
                tie: (levels[job.index()].micros() as u32, job.0),
                ..Task::default()
            }
        };
        Icos {
            tasks: jobs.ids().map(task).collect(),
            is_forest,
            tickets: 0,
            by_gain: BinaryHeap::new(),
            families: BinaryHeap::new(),
            passed_over: BTreeMap::new(),
        }
    }

    fn offer(&mut self, job: JobId) {
        let task = &mut self.tasks[job.index()];
        task.waits = true;
        self.by_gain.push((task.gain, Reverse(task.tie), job));
    }

    /// `member` is the parent of `child` that has just become eligible or started.
    fn offer_family(&mut self, child: JobId, member: JobId) {
        let task = self.tasks[child.index()];
        if task.unready == 0 && task.unstarted > 1 {
            let tie = self.tasks[if self.is_forest { child } else { member }.index()].tie;
            self.families.push(Reverse((task.unstarted, tie, child)));
        }
    }

    fn best(&mut self, graph: &Graph) -> Option<JobId> {
        while self.by_gain.peek().is_some_and(|&(_, _, job)| !self.tasks[job.index()].waits) {
            self.by_gain.pop();
        }
        let &(gain, _, first) = self.by_gain.peek()?;
        while gain == 0
            && let Some(&Reverse((_, _, child))) = self.families.peek()
        {
            let rest = &graph.parents(child)[self.tasks[child.index()].cursor as usize..];
            let skipped = rest.iter().take_while(|parent| !self.tasks[parent.job.index()].waits).count();
            self.tasks[child.index()].cursor += skipped as u32;
            match rest.get(skipped) {
                Some(parent) => return Some(parent.job),
                None => drop(self.families.pop()),
            }
        }
        Some(first)
    }

    fn note_start(&mut self, job: JobId, graph: &Graph) {
        if std::mem::replace(&mut self.tasks[job.index()].has_started, true) {
            return;
        }
        for child in graph.children(job) {
            self.tasks[child.job.index()].unstarted -= 1;
            self.offer_family(child.job, job);
            if self.tasks[child.job.index()].unstarted == 1
                && let Some(last) =
                    graph.parents(child.job).iter().find(|parent| !self.tasks[parent.job.index()].has_started)
            {
                self.tasks[last.job.index()].gain += 1;
                if self.tasks[last.job.index()].waits {
                    self.offer(last.job);
                }
            }
        }
    }
}

impl Scheduler for Icos {
    fn enqueue(&mut self, job: JobId, view: &View) {
        let task = &mut self.tasks[job.index()];
        if task.has_started {
            // It was the best once, and returns to that place.
            task.gain = u32::MAX;
            return self.offer(job);
        }
        if !self.is_forest {
            self.tickets += 1;
            task.tie = (0, self.tickets);
        }
        self.offer(job);
        for child in view.graph().children(job) {
            self.tasks[child.job.index()].unready -= 1;
            self.offer_family(child.job, job);
        }
    }

    fn pass(&mut self, view: &mut View) {
        let mut too_wide = Vec::new();
        // The partitions whose best job does not fit, and their jobs that have been set aside for the others'.
        let mut blocked = BTreeSet::new();
        let mut held_back = Vec::new();
        loop {
            // One of each width at a time, or every repair would bring them all back to be passed over again.
            let returning: Vec<_> =
                self.passed_over.range_mut(..=view.up_cores()).filter_map(|(_, jobs)| jobs.pop()).collect();
            returning.into_iter().for_each(|(_, _, job)| self.offer(job));
            let Some(job) = self.best(view.graph()) else { break };
            if !view.could_fit(job) {
                too_wide.push(job);
            } else if !blocked.contains(&view.queue_of(job)) && view.fits(job) {
                view.start(job);
                self.note_start(job, view.graph());
            } else {
                blocked.insert(view.queue_of(job));
                if blocked.len() == view.shapes().map_or(1, Shapes::queues) || view.free_cores() == 0 {
                    break;
                }
                held_back.push(job);
            }
            self.tasks[job.index()].waits = false;
        }
        held_back.into_iter().for_each(|job| self.offer(job));
        for job in too_wide {
            let task = self.tasks[job.index()];
            self.passed_over.entry(view.width(job)).or_default().push((task.gain, Reverse(task.tie), job));
        }
    }

    fn clear(&mut self, _: &View) {
        self.by_gain.drain().for_each(|(_, _, job)| self.tasks[job.index()].waits = false);
        self.families.clear();
        self.passed_over.clear();
    }
}

//! Where and when each job is meant to run.

use super::timeline::Timeline;
use crate::model::{JobId, NodeId, Time};
use crate::policy::{Briefing, View};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unknown,
    /// Submitted, and not on any node.
    Loose,
    Placed,
    Running,
    Ended,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub node: NodeId,
    pub start: Time,
    pub finish: Time,
    /// Orders jobs that start at one time, parents first.
    turn: u64,
    state: State,
    is_ready: bool,
    /// While a batch is ordered: its parents that have yet to be placed.
    unplaced_parents: u32,
}

impl Entry {
    /// A job of no length still needs its cores for an instant.
    fn span(&self) -> Range<Time> {
        self.start..self.finish.max(self.start + Time::TICK)
    }

    /// Where it stands in its node's line.
    pub fn key(&self) -> (Time, u64) {
        (self.start, self.turn)
    }
}

/// No job is placed to start before a parent is planned to finish, so the lines cannot deadlock.
pub struct Plan {
    entries: Vec<Entry>,
    /// By node: the placed jobs in order, and the cores that they and running jobs leave.
    lines: Vec<BTreeSet<((Time, u64), JobId)>>,
    timelines: Vec<Timeline>,
    loose: BTreeSet<JobId>,
    running: BTreeSet<JobId>,
    placed: usize,
    turns: u64,
    /// Jobs placed since data was last sent.
    unsent: Vec<JobId>,
    /// Nodes that may be able to start a job.
    to_dispatch: Vec<NodeId>,
}

impl Plan {
    pub fn new(briefing: &Briefing) -> Plan {
        let platform = briefing.platform;
        Plan {
            entries: vec![Entry::default(); briefing.jobs.count()],
            lines: vec![BTreeSet::new(); platform.node_count() as usize],
            timelines: platform.node_ids().map(|node| Timeline::new(platform.node(node).cores)).collect(),
            loose: BTreeSet::new(),
            running: BTreeSet::new(),
            placed: 0,
            turns: 0,
            unsent: Vec::new(),
            to_dispatch: Vec::new(),
        }
    }

    pub fn entry(&self, job: JobId) -> &Entry {
        &self.entries[job.index()]
    }

    /// The entry of a job that is placed or running.
    #[inline]
    pub fn ahead(&self, job: JobId) -> Option<&Entry> {
        Some(self.entry(job)).filter(|entry| matches!(entry.state, State::Placed | State::Running))
    }

    pub fn is_running(&self, job: JobId) -> bool {
        self.entry(job).state == State::Running
    }

    pub fn running(&self) -> impl Iterator<Item = JobId> {
        self.running.iter().copied()
    }

    pub fn line(&self, node: NodeId) -> impl DoubleEndedIterator<Item = JobId> + ExactSizeIterator {
        self.lines[node.index()].iter().map(|&(_, job)| job)
    }

    pub fn placed(&self) -> Vec<JobId> {
        self.lines.iter().flatten().map(|&(_, job)| job).collect()
    }

    pub fn timeline(&self, node: NodeId) -> &Timeline {
        &self.timelines[node.index()]
    }

    pub fn has_waiting(&self) -> bool {
        self.placed > 0 || !self.loose.is_empty()
    }

    /// The loose jobs that can be placed now, by `priority`, highest first, and parents before children.
    pub fn batch(&mut self, view: &View, priority: impl Fn(JobId) -> Time) -> Vec<JobId> {
        let graph = view.graph();
        let platform = view.platform();
        let widest = platform
            .node_ids()
            .filter(|&node| view.is_open(node))
            .map(|node| platform.node(node).cores)
            .max()
            .unwrap_or(0);
        let mut free = BinaryHeap::new();
        for &job in &self.loose {
            let is_unplaced = |job: JobId| matches!(self.entries[job.index()].state, State::Unknown | State::Loose);
            let unplaced = graph.parents(job).iter().filter(|parent| is_unplaced(parent.job)).count();
            self.entries[job.index()].unplaced_parents = unplaced as u32;
            free.extend((unplaced == 0).then(|| (priority(job), Reverse(job))));
        }
        let mut batch = Vec::new();
        while let Some((_, Reverse(job))) = free.pop() {
            let has_a_node = || platform.node_ids().any(|node| view.could_fit_on(job, node));
            if view.width(job) > widest || (view.is_choosy(job) && !has_a_node()) {
                continue;
            }
            batch.push(job);
            for child in graph.children(job) {
                let entry = &mut self.entries[child.job.index()];
                if entry.state == State::Loose {
                    entry.unplaced_parents -= 1;
                    free.extend((entry.unplaced_parents == 0).then(|| (priority(child.job), Reverse(child.job))));
                }
            }
        }
        batch
    }

    pub fn place(&mut self, job: JobId, node: NodeId, span: Range<Time>, view: &View) {
        self.turns += 1;
        let entry = &mut self.entries[job.index()];
        *entry = Entry { node, start: span.start, finish: span.end, turn: self.turns, state: State::Placed, ..*entry };
        self.loose.remove(&job);
        self.lines[node.index()].insert((entry.key(), job));
        self.timelines[node.index()].forget(view.now());
        self.timelines[node.index()].take(entry.span(), view.width(job));
        self.placed += 1;
        self.unsent.push(job);
        self.to_dispatch.push(node);
    }

    /// Takes `jobs` and their descendants off their nodes. Returns whether there were any.
    pub fn loosen(&mut self, mut jobs: Vec<JobId>, view: &View) -> bool {
        let any = !jobs.is_empty();
        while let Some(job) = jobs.pop() {
            if self.ahead(job).is_some() {
                self.shift(job, State::Loose, view);
                jobs.extend(view.graph().children(job).iter().map(|child| child.job));
            }
        }
        any
    }

    /// Returns whether the job is new.
    pub(super) fn submit(&mut self, job: JobId, view: &View) -> bool {
        let is_new = self.entry(job).state == State::Unknown;
        if is_new {
            self.shift(job, State::Loose, view);
        }
        is_new
    }

    pub(super) fn make_ready(&mut self, job: JobId) {
        self.entries[job.index()].is_ready = true;
        self.to_dispatch.push(self.entry(job).node);
    }

    pub(super) fn next_ready(&self, node: NodeId) -> Option<JobId> {
        self.line(node).next().filter(|&job| self.entry(job).is_ready)
    }

    /// Moves the job's claim on its node to when it really runs.
    pub(super) fn start(&mut self, job: JobId, view: &View) {
        let entry = &mut self.entries[job.index()];
        let planned = *entry;
        let node = entry.node;
        *entry = Entry {
            start: view.now(),
            finish: view.now() + view.expect_on(job, node),
            state: State::Running,
            ..planned
        };
        if entry.span() != planned.span() {
            self.timelines[node.index()].give(planned.span(), view.width(job));
            self.timelines[node.index()].take(entry.span(), view.width(job));
        }
        self.lines[node.index()].remove(&(planned.key(), job));
        self.placed -= 1;
        self.running.insert(job);
    }

    pub(super) fn end(&mut self, job: JobId, view: &View) {
        self.shift(job, State::Ended, view);
    }

    pub(super) fn clear(&mut self, view: &View) {
        let jobs: Vec<JobId> =
            self.placed().into_iter().chain(self.running()).chain(self.loose.iter().copied()).collect();
        jobs.into_iter().for_each(|job| self.end(job, view));
    }

    pub(super) fn send_data(&mut self, view: &mut View) {
        for job in self.unsent.drain(..) {
            view.send_data(job, self.entries[job.index()].node);
        }
    }

    pub(super) fn mark_for_dispatch(&mut self, node: NodeId) {
        self.to_dispatch.push(node);
    }

    pub(super) fn take_node_to_dispatch(&mut self) -> Option<NodeId> {
        self.to_dispatch.pop()
    }

    /// Takes the job out of whatever it is in, and makes it loose or ended.
    fn shift(&mut self, job: JobId, state: State, view: &View) {
        let entry = *self.entry(job);
        if self.ahead(job).is_some() {
            let Range { start, end } = entry.span();
            self.timelines[entry.node.index()].give(start.max(view.now())..end, view.width(job));
            self.to_dispatch.push(entry.node);
        }
        match entry.state {
            State::Loose => _ = self.loose.remove(&job),
            State::Placed => self.placed -= usize::from(self.lines[entry.node.index()].remove(&(entry.key(), job))),
            State::Running => _ = self.running.remove(&job),
            State::Unknown | State::Ended => {}
        }
        self.loose.extend((state == State::Loose).then_some(job));
        self.entries[job.index()].state = state;
    }
}

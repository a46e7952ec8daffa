//! Where one pass of backfilling finds room for a job: now, or later.

use super::agenda::Agenda;
use super::controller::Controller;
use super::queue::{Entry, Task};
use crate::cluster::{ByNode, NodeSet, Shares, Slot};
use crate::model::Time;
use crate::model::site::Backfill;
use crate::policy::View;
use std::ops::Range;

pub struct Planner<'a> {
    rules: &'a Backfill,
    now: Time,
    pub agenda: Agenda,
    /// The nodes that the job in hand may take.
    pub among: NodeSet,
    likely: NodeSet,
    /// The victims with which the controller's releases were listed; `None` once the list is out of date.
    listed_with: Option<Vec<Slot>>,
}

impl<'a> Planner<'a> {
    pub fn new(rules: &'a Backfill, now: Time, by_node: &ByNode) -> Self {
        let open = &by_node.open;
        Planner { rules, now, agenda: Agenda::default(), among: open.clone(), likely: open.clone(), listed_with: None }
    }

    /// A job has been started or preempted.
    pub fn forget_releases(&mut self) {
        self.listed_with = None;
    }

    /// Where `task` would start now, beside what has been kept so far. It may then take the nodes of `among`.
    pub fn room_now(&mut self, entry: &Entry, task: Task, controller: &mut Controller, view: &View) -> Option<Shares> {
        let by_node = view.by_node()?;
        let need = &entry.need;
        let may_preempt = controller.preemption.has_victims(entry.class);
        self.likely.set_to(&need.suitable);
        by_node.keep_likely(&need.shape, need.least, &mut self.likely);
        if !may_preempt && !self.likely.shares_at_least(need.nodes(), &by_node.open) {
            return None;
        }
        self.allow(entry, self.now..self.now + task.time_limit, controller, by_node);
        if may_preempt {
            self.list_releases(entry, controller, view);
            let room = controller.releases.first_room(need, &self.among, self.now, &mut controller.selector, by_node);
            return room.filter(|&(start, _)| start == self.now).map(|(_, shares)| shares);
        }
        let candidates = self
            .likely
            .shares_at_least(need.nodes(), &self.among)
            .then(|| by_node.with_room(&need.shape, need.least, &self.among))?;
        controller.selector.choose(need, candidates)
    }

    /// Keeps nodes for `task` from the first time that it will fit. `None` if that is beyond the window.
    pub fn plan(&mut self, entry: &Entry, task: Task, controller: &mut Controller, view: &View) -> Option<()> {
        let by_node = view.by_node()?;
        let need = &entry.need;
        let last_start = self.now + self.rules.window;
        self.list_releases(entry, controller, view);
        controller.releases.begin(need, by_node);
        let mut from = self.now;
        while from <= last_start {
            self.allow(entry, from..from + task.time_limit, controller, by_node);
            // From then on there are more nodes to choose from, so a later start is looked for again.
            let more_nodes =
                self.agenda.next_release(from, &need.suitable).min(controller.reservations.next_change(from));
            let latest = more_nodes.min(last_start);
            let Controller { releases, selector, .. } = controller;
            releases.advance(latest, need, by_node);
            let may_fit = releases.ready.shares_at_least(need.nodes(), &self.among);
            let room = may_fit.then(|| releases.first_room(need, &self.among, self.now, selector, by_node)).flatten();
            let Some((start, shares)) = room.filter(|&(start, _)| start <= latest) else {
                from = more_nodes;
                continue;
            };
            if start > from {
                from = start;
                self.allow(entry, from..from + task.time_limit, controller, by_node);
            }
            if shares.iter().all(|&(node, _)| self.among.contains(node)) {
                let step = self.rules.resolution;
                self.agenda
                    .keep(from.floor(step)..(from + task.time_limit).floor(step).max(from.floor(step) + step), &shares);
                return Some(());
            }
        }
        None
    }

    /// Sets `among` to the nodes that `entry` may hold for `span`.
    #[inline]
    fn allow(&mut self, entry: &Entry, span: Range<Time>, controller: &Controller, by_node: &ByNode) {
        self.among.set_to(&entry.need.suitable);
        self.among.intersect(&by_node.open);
        self.agenda.restrict(&mut self.among, span.clone());
        controller.reservations.restrict(&mut self.among, &controller.classes.all[entry.class].reservation, span);
    }

    fn list_releases(&mut self, entry: &Entry, controller: &mut Controller, view: &View) {
        let Some(by_node) = view.by_node() else { return };
        let mut victims = controller.candidates(entry.class, &by_node.open, view);
        victims.sort_unstable();
        if self.listed_with.as_ref() != Some(&victims) {
            controller.releases.list(by_node, &victims);
            self.listed_with = Some(victims);
        }
    }
}

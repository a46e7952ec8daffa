//! Where one pass of backfilling finds room for a job: now, or later.

use super::agenda::Agenda;
use super::controller::Controller;
use super::need::Need;
use super::queue::{Entry, Task};
use super::releases::Releases;
use super::reservations::Reservations;
use super::selection::Selector;
use crate::cluster::{ByNode, NodeSet, Shares};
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
}

impl<'a> Planner<'a> {
    pub fn new(rules: &'a Backfill, now: Time, by_node: &ByNode) -> Self {
        let open = &by_node.open;
        Planner { rules, now, agenda: Agenda::default(), among: open.clone(), likely: open.clone() }
    }

    /// Where `task` would start now, beside what has been kept so far. It may then take the nodes of `among`.
    pub fn room_now(&mut self, entry: &Entry, task: Task, controller: &mut Controller, view: &View) -> Option<Shares> {
        let by_node = view.by_node()?;
        let need = &entry.need;
        let may_preempt = controller.preemption.has_victims(entry.class);
        self.likely.set_to(&need.suitable.nodes);
        by_node.keep_likely(&need.shape, need.least, &mut self.likely);
        if !may_preempt && !self.likely.shares_at_least(need.nodes(), &by_node.open) {
            return None;
        }
        let reservation = &controller.classes.all[entry.class].reservation;
        self.allow(need, reservation, self.now..self.now + task.time_limit, &controller.reservations, by_node);
        if may_preempt {
            controller.list_releases(entry, view);
            let releases = controller.releases.get(&need.suitable.island)?;
            let selector = &mut controller.selector;
            let (_, shares) = releases.first_room(
                need,
                &self.among,
                self.now..=self.now,
                selector,
                by_node,
                Selector::choose_in_room,
            )?;
            return Some(shares);
        }
        self.likely
            .shares_at_least(need.nodes(), &self.among)
            .then(|| controller.selector.choose_now(need, &self.among, by_node))?
    }

    /// Keeps nodes for `task` from the first time that it will fit. `None` if that is beyond the window.
    pub fn plan(&mut self, entry: &Entry, task: Task, controller: &mut Controller, view: &View) -> Option<()> {
        let by_node = view.by_node()?;
        let need = &entry.need;
        let last_start = self.now + self.rules.window;
        controller.list_releases(entry, view);
        let Controller { releases, selector, reservations, classes, .. } = controller;
        let releases = releases.get_mut(&need.suitable.island)?;
        releases.begin(need, by_node);
        let reservation = &classes.all[entry.class].reservation;
        let mut from = self.now;
        while from <= last_start {
            self.allow(need, reservation, from..from + task.time_limit, reservations, by_node);
            // From then on there are more nodes to choose from, so a later start is looked for again.
            let more_nodes = self
                .agenda
                .next_release(from..from + task.time_limit, &need.suitable.nodes)
                .min(reservations.next_change(from));
            let latest = more_nodes.min(last_start);
            releases.advance(latest, need, by_node);
            let may_fit = releases.ready.shares_at_least(need.nodes(), &self.among);
            let room = may_fit.then(|| {
                releases.first_room(need, &self.among, self.now..=latest, selector, by_node, Selector::nodes_in_room)
            });
            let Some((start, nodes)) = room.flatten() else {
                from = more_nodes;
                continue;
            };
            if start > from {
                from = start;
                self.allow(need, reservation, from..from + task.time_limit, reservations, by_node);
            }
            if nodes.iter().all(|&block| self.among.has_all(block)) {
                let step = self.rules.resolution;
                self.agenda
                    .keep(from.floor(step)..(from + task.time_limit).floor(step).max(from.floor(step) + step), nodes);
                return Some(());
            }
        }
        None
    }

    /// Sets `among` to the nodes that a job in that `reservation`, or in none, may hold for `span`.
    #[inline]
    fn allow(&mut self, need: &Need, reservation: &str, span: Range<Time>, all: &Reservations, by_node: &ByNode) {
        self.among.set_to_both(&need.suitable.nodes, &by_node.open);
        self.agenda.restrict(&mut self.among, span.clone());
        all.restrict(&mut self.among, reservation, span);
    }
}

impl Controller {
    /// Brings the releases on `entry`'s island up to date.
    fn list_releases(&mut self, entry: &Entry, view: &View) {
        let Some(by_node) = view.by_node() else { return };
        let island = entry.need.suitable.island;
        let mut victims = self.candidates(entry.class, &by_node.open, view);
        victims.sort_unstable();
        let new = || Releases::new(self.needs.island(island, &by_node.shapes), view.platform());
        self.releases.entry(island).or_insert_with(new).list(by_node, victims);
    }

    /// Jobs have started or ended.
    pub fn forget_releases(&mut self) {
        self.releases.values_mut().for_each(Releases::forget);
    }
}

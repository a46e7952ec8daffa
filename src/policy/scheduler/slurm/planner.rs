//! Where one pass of backfilling finds room for a job: now, or later.

use super::agenda::Agenda;
use super::controller::Controller;
use super::need::Need;
use super::queue::{Entry, Task};
use super::releases::Releases;
use super::reservations::Reservations;
use super::selection::Selector;
use super::shortages::Shortages;
use crate::cluster::{ByNode, NodeSet, Shares};
use crate::model::Time;
use crate::model::site::Backfill;
use crate::policy::View;
use std::ops::Range;

pub struct Planner<'a> {
    rules: &'a Backfill,
    now: Time,
    pub agenda: Agenda,
    pub shortages: Shortages,
    /// The nodes that the job in hand may take.
    pub among: NodeSet,
    likely: NodeSet,
}

impl<'a> Planner<'a> {
    pub fn new(rules: &'a Backfill, view: &View) -> Self {
        let nodes = view.platform().node_count();
        Planner {
            rules,
            now: view.now(),
            agenda: Agenda::new(nodes),
            shortages: Shortages::default(),
            among: NodeSet::new(nodes, []),
            likely: NodeSet::new(nodes, []),
        }
    }

    /// Where `task` would start now, beside what has been kept so far. It may then take the nodes of `among`.
    pub fn room_now(&mut self, entry: &Entry, task: Task, controller: &mut Controller, view: &View) -> Option<Shares> {
        let by_node = view.by_node()?;
        let need = &entry.need;
        let may_preempt = controller.preemption.has_victims(entry.class);
        let reservation = &controller.classes.all[entry.class].reservation;
        let end = self.now + task.time_limit;
        self.among.set_to_both(&need.suitable.nodes, &by_node.open);
        self.among.subtract(self.agenda.kept_by(end));
        controller.reservations.restrict(&mut self.among, reservation, self.now..end);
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
        self.likely.set_to(&self.among);
        by_node.keep_likely(&need.shape, need.least, &mut self.likely);
        self.likely
            .shares_at_least(need.nodes(), &self.among)
            .then(|| controller.selector.choose_now(need, &self.among, by_node))?
    }

    /// Keeps nodes for `task` from the first time that it will fit. `None` if that is beyond the window.
    pub fn plan(&mut self, entry: &Entry, task: Task, controller: &mut Controller, view: &View) -> Option<()> {
        let by_node = view.by_node()?;
        let need = &entry.need;
        let last_start = self.now + self.rules.window;
        // Such jobs all see the same empty nodes, so where one finds too few, others like it will too.
        let mut shares_shortage = need.takes_whole_nodes()
            && !controller.preemption.has_victims(entry.class)
            && controller.classes.all[entry.class].reservation.is_empty();
        let mut from = self.shortages.end(need, task.time_limit).filter(|_| shares_shortage).unwrap_or(self.now);
        if from > last_start {
            return None;
        }
        controller.list_releases(entry, view);
        let Controller { releases, selector, reservations, classes, .. } = controller;
        let releases = releases.get_mut(&need.suitable.island)?;
        releases.begin(need, by_node);
        let reservation = &classes.all[entry.class].reservation;
        while from <= last_start {
            self.allow(need, reservation, from..from + task.time_limit, reservations, by_node);
            // From then on there are more nodes to choose from, so a later start is looked for again.
            let more_nodes = self
                .agenda
                .next_release(from..from + task.time_limit, &need.suitable.nodes)
                .min(reservations.next_change(from));
            let latest = more_nodes.min(last_start);
            releases.advance(latest, need, by_node);
            if !releases.ready.shares_at_least(need.nodes(), &self.among) {
                if shares_shortage {
                    self.shortages.extend(need, task.time_limit, more_nodes);
                }
                from = more_nodes;
                continue;
            }
            shares_shortage = false;
            let room =
                releases.first_room(need, &self.among, self.now..=latest, selector, by_node, Selector::nodes_in_room);
            let Some((start, nodes)) = room else {
                from = more_nodes;
                continue;
            };
            if start > from {
                from = start;
                self.allow(need, reservation, from..from + task.time_limit, reservations, by_node);
            }
            if nodes.iter().all(|&block| self.among.has_all(block)) {
                let step = self.rules.resolution;
                let begin = from.floor(step);
                let end = (from + task.time_limit).floor(step).max(begin + step);
                self.agenda.keep(begin..end, nodes);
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

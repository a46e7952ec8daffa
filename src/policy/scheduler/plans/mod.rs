//! Schedulers that plan a node and a time for every job that has been submitted, ready or not.
//! Each node then starts its jobs in the planned order, each as soon as it can.

pub mod abifts;
pub mod cpop;
pub mod heft;

mod list;
mod plan;
mod search;
mod timeline;

use super::{Scheduler, rank_by_time, surplus};
use crate::model::{JobId, NodeId, Time};
use crate::policy::{Briefing, View};
use plan::Plan;
use std::collections::BTreeSet;

trait Planner {
    /// Places the plan's [batch](Plan::batch), and may move jobs that are not running.
    fn plan(&mut self, plan: &mut Plan, view: &View);

    /// Whether `job` completing now calls for a new plan.
    fn is_late(&self, _job: JobId, _now: Time) -> bool {
        false
    }
}

struct Planned<P> {
    planner: P,
    plan: Plan,
    is_open: Vec<bool>,
    /// Whether there may be jobs to place, and whether a failure or an overrun is why.
    needs_plan: bool,
    is_replan: bool,
    /// When the data of a node's next job arrives.
    deliveries: BTreeSet<(Time, NodeId)>,
}

fn build(planner: impl Planner + 'static, briefing: &Briefing) -> Box<dyn Scheduler> {
    let is_open = vec![true; briefing.platform.node_count() as usize];
    Box::new(Planned {
        planner,
        plan: Plan::new(briefing),
        is_open,
        needs_plan: false,
        is_replan: false,
        deliveries: BTreeSet::new(),
    })
}

impl<P: Planner> Planned<P> {
    fn upset(&mut self) {
        self.needs_plan = true;
        self.is_replan = true;
    }

    fn dispatch(&mut self, node: NodeId, view: &mut View) {
        while let Some(job) = self.plan.next_ready(node) {
            let wait = view.data_wait(job, node);
            if wait > Time::ZERO {
                self.deliveries.insert((view.now() + wait, node));
            }
            if wait > Time::ZERO || !view.fits_on(job, node) {
                return;
            }
            self.plan.start(job, view);
            view.start_at(job, node);
        }
    }
}

impl<P: Planner> Scheduler for Planned<P> {
    fn announce(&mut self, job: JobId, view: &View) {
        self.needs_plan |= self.plan.submit(job, view);
    }

    fn enqueue(&mut self, job: JobId, view: &View) {
        if self.plan.is_running(job) {
            self.plan.loosen(vec![job], view);
            self.upset();
        }
        self.announce(job, view);
        self.plan.make_ready(job);
    }

    fn ended(&mut self, job: JobId, completed: bool, view: &View) {
        self.plan.end(job, view);
        if completed && self.planner.is_late(job, view.now()) && self.plan.has_waiting() {
            self.upset();
        }
    }

    fn pass(&mut self, view: &mut View) {
        let mut returned = 0;
        while let Some(node) = view.take_changed() {
            let was_open = std::mem::replace(&mut self.is_open[node.index()], view.is_open(node));
            if view.is_open(node) {
                returned += usize::from(!was_open);
                self.plan.mark_for_dispatch(node);
            } else if self.plan.loosen(self.plan.line(node).collect(), view) {
                self.upset();
            }
        }
        if returned > 0 && self.plan.has_waiting() {
            let lengths = view.platform().node_ids().map(|node| self.plan.line(node).len()).collect();
            let last = surplus(lengths, returned, view)
                .into_iter()
                .flat_map(|(node, count)| self.plan.line(node).rev().take(count))
                .collect();
            self.plan.loosen(last, view);
            self.upset();
        }
        if std::mem::take(&mut self.needs_plan) {
            self.planner.plan(&mut self.plan, view);
            self.plan.send_data(view);
            if std::mem::take(&mut self.is_replan) {
                view.note_replan();
            }
        }
        while let Some(&(_, node)) = self.deliveries.first().filter(|(time, _)| *time <= view.now()) {
            self.deliveries.pop_first();
            self.plan.mark_for_dispatch(node);
        }
        while let Some(node) = self.plan.take_node_to_dispatch() {
            self.dispatch(node, view);
        }
        if let Some(&(time, _)) = self.deliveries.first() {
            view.wake_at(time);
        }
    }

    fn clear(&mut self, view: &View) {
        self.plan.clear(view);
        self.deliveries.clear();
        self.needs_plan = false;
        self.is_replan = false;
    }

    fn rank(&mut self, job: JobId, node: NodeId, view: &View) -> Option<f64> {
        rank_by_time(job, node, view)
    }
}

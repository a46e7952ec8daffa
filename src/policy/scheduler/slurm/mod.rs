//! Slurm's scheduler. This file has when its passes run; the others each have one of its rules.
//!
//! Slurm's timers tick all the time. Here a tick counts only if something has changed since the last.

mod agenda;
mod backfill;
mod batches;
mod controller;
mod emptying;
mod future;
mod limits;
mod main_pass;
mod need;
mod planner;
mod preemption;
mod queue;
mod releases;
mod reservations;
mod selection;
mod shortages;

use crate::model::site::{Site, Withdrawn};
use crate::model::{JobId, Time};
use crate::policy::{Briefing, Scheduler, Spec, View};
use controller::Controller;
use queue::Queue;
use std::collections::VecDeque;
use std::sync::Arc;

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "slurm",
    about: "Slurm's main scheduler and its backfill, under a site's own priorities, limits, preemption and reservations.",
    source: "Slurm 22.05",
    params: &[],
    flags: &[],
    build: |_, briefing| Box::new(Slurm::new(briefing)),
};

struct Slurm {
    site: Arc<Site>,
    controller: Controller,
    queue: Queue,
    /// Jobs that have been requeued, each with when it may start again; soonest first.
    requeued: VecDeque<(Time, JobId)>,
    /// Those that were running when the window opened, and have yet to be put on their nodes.
    already_running: Vec<JobId>,
    /// How many of the site's withdrawn jobs have been submitted.
    withdrawn: usize,
    news: News,
    due: Due,
    /// The time that the timers count from.
    origin: Time,
    last_main_pass: Time,
    /// How often nodes had opened or closed by the last pass.
    openings: u64,
    /// Whether some waiting job has room to start, and is held back only by others that are ahead of it.
    order_matters: bool,
}

/// What has happened since the last pass.
#[derive(Default)]
struct News {
    submits: bool,
    /// A job has ended, or nodes have come or gone.
    room: bool,
    /// Anything else that may let a job start.
    other: bool,
}

/// When each kind of pass next has something new to act on.
struct Due {
    submits: Time,
    whole_queue: Time,
    backfill: Time,
    /// The end of a reservation, or of a job's exemption from preemption.
    review: Time,
}

impl Slurm {
    fn new(briefing: &Briefing) -> Slurm {
        let site = briefing.platform.site.clone().unwrap_or_default();
        let first_submit = briefing.jobs.first_submit();
        let origin = site.origin(first_submit);
        Slurm {
            controller: Controller::new(site.clone(), briefing, origin),
            queue: Queue::default(),
            requeued: VecDeque::new(),
            already_running: Vec::new(),
            withdrawn: 0,
            news: News::default(),
            due: Due { submits: Time::NEVER, whole_queue: Time::NEVER, backfill: Time::NEVER, review: Time::NEVER },
            origin,
            last_main_pass: first_submit - Time::LIMIT,
            openings: 0,
            order_matters: false,
            site,
        }
    }

    /// Brings the queue up to `view`'s time.
    fn catch_up(&mut self, view: &mut View) {
        let now = view.now();
        for job in std::mem::take(&mut self.already_running) {
            if !self.controller.start_on(job, &self.site.running[&job], view) {
                self.queue.push(job, &mut self.controller, view);
                self.news.submits = true;
            }
        }
        while let Some(&(_, job)) = self.requeued.front().filter(|&&(eligible, _)| eligible <= now) {
            self.requeued.pop_front();
            self.queue.push(job, &mut self.controller, view);
            self.news.other = true;
        }
        while let Some(withdrawn) = self.next_withdrawn().filter(|withdrawn| withdrawn.job.submit <= now).cloned() {
            let job = JobId((view.jobs().count() + self.withdrawn) as u32);
            self.queue.push_withdrawn(job, &withdrawn, &mut self.controller, view);
            self.withdrawn += 1;
            self.news.submits = true;
        }
        self.news.other |= self.queue.cancel_withdrawn(now);
        self.controller.fair_share.advance(now);
        self.news.other |= self.queue.update_priorities(&self.controller);
        self.news.other |= self.due.review <= now;
        self.news.room |= self.controller.end_grace_times(view);
        let openings = view.by_node().map_or(0, |by_node| by_node.openings);
        self.news.room |= std::mem::replace(&mut self.openings, openings) != openings;
    }

    fn next_withdrawn(&self) -> Option<&Withdrawn> {
        self.site.withdrawn.get(self.withdrawn)
    }

    /// The first tick, from `time` on, of a timer with this `interval`.
    fn tick(&self, time: Time, interval: Time) -> Time {
        self.origin + (time - self.origin + interval - Time::TICK).floor(interval)
    }

    /// The timers' next ticks from `time` on have something to act on.
    fn arm_timers(&mut self, time: Time) {
        let scheduling = &self.site.scheduling;
        self.due.whole_queue = self.due.whole_queue.min(self.tick(time, scheduling.interval));
        if let Some(backfill) = &scheduling.backfill {
            self.due.backfill = self.due.backfill.min(self.tick(time, backfill.interval));
        }
    }

    fn run_passes(&mut self, view: &mut View) {
        let now = view.now();
        let news = std::mem::take(&mut self.news);
        if news.submits {
            self.due.submits = self.last_main_pass + self.site.scheduling.submit_delay;
        }
        if news.submits || news.room || news.other {
            self.arm_timers(now);
        }
        let is_whole = self.due.whole_queue <= now;
        if is_whole || news.room || self.due.submits <= now {
            let depth = if is_whole { u32::MAX } else { self.site.scheduling.depth };
            let saw_all = main_pass::run(&mut self.queue, depth, &mut self.controller, view);
            self.last_main_pass = now;
            self.due.submits = Time::NEVER;
            if saw_all {
                self.due.whole_queue = Time::NEVER;
            }
        }
        if let Some(rules) = self.site.scheduling.backfill.filter(|_| self.due.backfill <= now) {
            let outcome = backfill::run(&mut self.queue, &rules, &mut self.controller, view);
            self.due.backfill = Time::NEVER;
            self.order_matters = outcome.order_matters;
            if outcome.started > 0 {
                self.arm_timers(now + Time::TICK);
            }
        }
    }

    /// When there will next be something to do, if nothing else happens.
    fn next_wake(&mut self, view: &View) -> Time {
        let now = view.now();
        let requeued = self.requeued.front().map_or(Time::NEVER, |&(eligible, _)| eligible);
        let withdrawn = self.next_withdrawn().map_or(Time::NEVER, |withdrawn| withdrawn.job.submit);
        let for_arrivals = requeued.min(withdrawn).min(self.controller.next_end_of_preemption());
        if self.queue.entries.is_empty() {
            self.due =
                Due { submits: Time::NEVER, whole_queue: Time::NEVER, backfill: Time::NEVER, review: Time::NEVER };
            return for_arrivals;
        }
        self.due.review = self.controller.next_review(now);
        let is_reordered = (self.order_matters || self.site.scheduling.backfill.is_none())
            && view.cluster.running() > 0
            && self.queue.can_change_order(&self.controller);
        let priorities = if is_reordered { self.controller.fair_share.next_update() } else { Time::NEVER };
        let Due { submits, whole_queue, backfill, review } = self.due;
        [submits, whole_queue, backfill, review, priorities, self.queue.next_cancellation()]
            .into_iter()
            .fold(for_arrivals, Time::min)
    }
}

impl Scheduler for Slurm {
    fn enqueue(&mut self, job: JobId, view: &View) {
        if self.controller.stop(job, view) {
            self.requeued.push_back((view.now() + self.site.scheduling.requeue_delay, job));
            self.news.room = true;
        } else if self.site.running.contains_key(&job) {
            self.already_running.push(job);
        } else {
            self.controller.fair_share.advance(view.now());
            self.queue.push(job, &mut self.controller, view);
            self.news.submits = true;
        }
    }

    fn pass(&mut self, view: &mut View) {
        self.catch_up(view);
        self.run_passes(view);
        let wake = self.next_wake(view);
        view.wake_at(wake);
    }

    fn clear(&mut self, _: &View) {
        self.queue = Queue::default();
        self.requeued.clear();
        self.already_running.clear();
    }

    fn ended(&mut self, job: JobId, _: bool, view: &View) {
        self.controller.stop(job, view);
        self.news.room = true;
    }
}

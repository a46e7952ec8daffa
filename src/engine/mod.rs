//! Replays one scenario under one combination of policies, on one thread and with no I/O.

mod health;
mod progress;
mod timers;

use crate::model::{CoreTime, JobId, JobRecord, NodeId, Outcome, Patience, Scenario, Status, Time, Workload};
use crate::policy::{Policies, Scheduler, Slot, View};
use health::{Change, Health};
use progress::{Course, Spent};
use timers::Timers;

/// A job has failed once this many attempts in a row have saved nothing.
const MAX_BARREN_ATTEMPTS: u8 = 100;

/// The ways in which a replay can go wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    #[error("the replay would last over 100,000 years")]
    TooLong,
    #[error("the ledger does not balance")]
    Unbalanced,
    #[error("the replay crashed")]
    Crashed,
}

pub fn replay(scenario: Scenario, policies: &Policies) -> Result<Outcome, ReplayError> {
    let mut engine = Engine::new(scenario, policies);
    engine.run()?;
    engine.close()
}

#[derive(Clone, Copy, Default)]
struct Attempt {
    start: Time,
    course: Course,
}

/// What a job carries from one attempt to the next.
#[derive(Clone, Copy, Default)]
struct Carried {
    /// The computing behind its checkpoint: useful if the job completes, and lost otherwise.
    pending: Time,
    barren: u8,
}

struct Engine<'a> {
    workload: &'a Workload,
    cores: u32,
    cost: Time,
    patience: Patience,
    now: Time,
    arrived: usize,
    /// Jobs that have arrived and not ended.
    open: usize,
    /// The time and the count of outages when a job last arrived or ran.
    last_active: (Time, u64),
    health: Health<'a>,
    view: View<'a>,
    scheduler: Box<dyn Scheduler>,
    attempts: Vec<Attempt>,
    ends: Timers,
    carried: Vec<Carried>,
    /// Up to now; the ledger has them up to the end of the last attempt.
    idle: CoreTime,
    down: CoreTime,
    outcome: Outcome,
}

impl<'a> Engine<'a> {
    fn new(scenario: Scenario<'a>, policies: &Policies) -> Self {
        let jobs = scenario.workload.jobs().len();
        Engine {
            workload: scenario.workload,
            cores: scenario.platform.core_count(),
            cost: scenario.checkpointing.cost,
            patience: scenario.patience,
            now: scenario.workload.first_submit(),
            arrived: 0,
            open: 0,
            last_active: (Time::ZERO, 0),
            view: View::new(&scenario, policies.checkpoint.build(&scenario)),
            scheduler: policies.scheduler.build(&scenario),
            health: Health::new(scenario.outages),
            attempts: Vec::new(),
            ends: Timers::new(),
            carried: vec![Carried::default(); jobs],
            idle: CoreTime::default(),
            down: CoreTime::default(),
            outcome: Outcome { jobs: vec![JobRecord::default(); jobs], ..Outcome::default() },
        }
    }

    /// At one instant: completions, repairs, failures, arrivals, a scheduling pass. An attempt
    /// that takes no time makes the instant repeat.
    fn run(&mut self) -> Result<(), ReplayError> {
        let mut changes = Vec::new();
        loop {
            self.view.set_now(self.now);
            let mut changed = self.ends.next().min(self.next_arrival()) <= self.now;
            while let Some(slot) = self.ends.pop(self.now) {
                self.complete(slot);
            }
            if self.health.next() <= self.now {
                self.health.changes(self.now, &mut changes);
                changed |= !changes.is_empty();
                for change in changes.drain(..) {
                    match change {
                        Change::Fails(node) => self.fail(node),
                        Change::Repaired(node) => self.view.open(node),
                    }
                }
            }
            while self.next_arrival() <= self.now {
                self.arrive();
            }
            if changed {
                self.scheduler.pass(&mut self.view);
            }
            while let Some(slot) = self.view.take_started() {
                self.launch(slot);
            }

            let next = self.ends.next().min(self.health.next()).min(self.next_arrival());
            let dormant = self.view.running() == 0 && self.arrived == self.workload.jobs().len();
            if dormant && (self.open == 0 || next >= Time::HORIZON || self.out_of_patience(next)) {
                return Ok(());
            }
            if next >= Time::HORIZON {
                return Err(ReplayError::TooLong);
            }
            self.idle += (next - self.now).on(self.view.free_cores());
            self.down += (next - self.now).on(self.cores - self.view.up_cores());
            self.now = next;
        }
    }

    fn next_arrival(&self) -> Time {
        self.workload.jobs().get(self.arrived).map_or(Time::NEVER, |job| job.submit)
    }

    fn out_of_patience(&self, next: Time) -> bool {
        let (since, seen) = self.last_active;
        match self.patience {
            Patience::Unlimited => false,
            Patience::Span(span) => next > since + span,
            Patience::Outages(count) => self.health.seen - seen >= count,
        }
    }

    fn arrive(&mut self) {
        let job = JobId(self.arrived as u32);
        self.arrived += 1;
        self.last_active = (self.now, self.health.seen);
        if self.workload.job(job).cores > self.cores {
            self.outcome.jobs[job.index()].status = Status::Rejected;
        } else {
            self.open += 1;
            self.scheduler.enqueue(job, &self.view);
        }
    }

    fn launch(&mut self, slot: Slot) {
        let booking = self.view.booking(slot);
        let job = booking.job;
        let computing = (self.workload.job(job).runtime - self.view.saved(job)).at_speed(booking.speed);
        let course = Course { restart: self.view.restart(job), computing, interval: booking.interval, cost: self.cost };
        if slot >= self.attempts.len() {
            self.attempts.resize(slot + 1, Attempt::default());
        }
        self.attempts[slot] = Attempt { start: self.now, course };
        self.ends.set(slot, self.now + course.whole().total());
        let record = &mut self.outcome.jobs[job.index()];
        if record.attempts == 0 {
            record.start = self.now;
        }
        record.attempts = record.attempts.saturating_add(1);
    }

    fn complete(&mut self, slot: Slot) {
        let spent = self.attempts[slot].course.whole();
        let (job, width) = self.end(slot, spent);
        self.outcome.ledger.useful += (self.carried[job.index()].pending + spent.computing).on(width);
        let record = &mut self.outcome.jobs[job.index()];
        (record.status, record.finish) = (Status::Completed, self.now);
        self.open -= 1;
    }

    fn fail(&mut self, node: NodeId) {
        while let Some(slot) = self.view.occupant(node) {
            self.interrupt(slot);
        }
        self.view.close(node);
    }

    fn interrupt(&mut self, slot: Slot) {
        let Attempt { start, course } = self.attempts[slot];
        let (spent, speed) = (course.after(self.now - start), self.view.booking(slot).speed);
        self.ends.cancel(slot);
        let (job, width) = self.end(slot, spent);
        self.outcome.interruptions += 1;

        let (kept, before) = (course.interval * spent.commits, self.view.saved(job));
        let saved = (before + kept.work_at(speed)).min(self.workload.job(job).runtime);
        self.view.save(job, saved);
        self.outcome.ledger.lost += (spent.computing - kept).on(width);
        let carried = &mut self.carried[job.index()];
        carried.pending += kept;
        carried.barren = if saved > before { 0 } else { carried.barren + 1 };
        if carried.barren < MAX_BARREN_ATTEMPTS {
            self.scheduler.enqueue(job, &self.view);
        } else {
            self.outcome.jobs[job.index()].status = Status::Failed;
            self.open -= 1;
        }
    }

    /// Books all of an attempt's time but its computing, whose fate the caller knows.
    #[inline]
    fn end(&mut self, slot: Slot, spent: Spent) -> (JobId, u32) {
        let (job, width) = (self.view.booking(slot).job, self.view.booking(slot).width);
        self.view.release(slot);
        let Outcome { ledger, checkpoints, makespan, .. } = &mut self.outcome;
        ledger.restart += spent.restarting.on(width);
        ledger.checkpoint += spent.writing.on(width);
        (ledger.idle, ledger.down) = (self.idle, self.down);
        *checkpoints = checkpoints.saturating_add(spent.commits as u64);
        *makespan = self.now - self.workload.first_submit();
        self.last_active = (self.now, self.health.seen);
        (job, width)
    }

    fn close(mut self) -> Result<Outcome, ReplayError> {
        let Outcome { jobs, ledger, makespan, .. } = &mut self.outcome;
        for ((record, carried), job) in jobs.iter().zip(&self.carried).zip(self.workload.jobs()) {
            if record.status != Status::Completed {
                ledger.lost += carried.pending.on(job.cores);
            }
        }
        let unfinished = jobs.iter().filter(|record| record.status == Status::Unfinished).count();
        if ledger.total() != makespan.on(self.cores) || unfinished != self.open {
            return Err(ReplayError::Unbalanced);
        }
        Ok(self.outcome)
    }
}

//! A job's life: it arrives, waits for its parents, is tried, and ends.

use super::Engine;
use super::ledgers::Usage;
use super::store::{Lineage, Store};
use crate::cluster::{Held, Slot};
use crate::model::{JobId, Status, Time, Workload};
use std::collections::BTreeMap;

/// A job has failed once this many attempts in a row have saved nothing. Copies that run
/// together count as one, or replication would make jobs fail sooner.
pub const MAX_FRUITLESS_ATTEMPTS: u32 = 100;

/// How many jobs are at each stage.
pub struct Census {
    pub arrived: usize,
    pub next_arrival: Time,
    /// Arrived, and not ended.
    pub open: usize,
    /// Of those: waiting for parents, and ready but not running.
    pub blocked: u32,
    pub eligible: u32,
    /// Of the eligible ones: those that had started.
    pub stalled: u32,
    /// The cores that jobs which had started are without.
    pub stalled_cores: u64,
    /// How many jobs were open when the narrowest of them was last found, and its width.
    narrowest: (usize, u32),
    /// Every job before this one has ended.
    ended: usize,
    /// Each job's parents that have yet to complete; empty with no edges.
    parents: Vec<u32>,
    /// Only for jobs that have more to them than one attempt that is going well.
    pub histories: BTreeMap<JobId, Box<History>>,
    /// The time, and the counts of outages and load changes, when a job last arrived or ran.
    pub last_active: (Time, u64, u64),
}

impl Census {
    pub fn new(workload: &Workload) -> Census {
        let graph = workload.graph();
        let parents = workload
            .ids()
            .take(if graph.edge_count() > 0 { usize::MAX } else { 0 })
            .map(|job| graph.parents(job).len() as u32);
        let next_arrival = workload.jobs().first().map_or(Time::NEVER, |job| job.submit);
        Census {
            arrived: 0,
            next_arrival,
            open: 0,
            blocked: 0,
            eligible: 0,
            stalled: 0,
            stalled_cores: 0,
            narrowest: (0, 0),
            ended: 0,
            parents: parents.collect(),
            histories: BTreeMap::new(),
            last_active: (Time::ZERO, 0, 0),
        }
    }

    #[inline]
    fn is_blocked(&self, job: JobId) -> bool {
        self.parents.get(job.index()).is_some_and(|&parents| parents > 0)
    }
}

/// What a job carries from one attempt to the next, and shares among its copies.
#[derive(Default)]
pub struct History {
    pub store: Store,
    /// The computing of attempts that failed, were cancelled and were preempted. Some may yet prove useful, so it is
    /// booked when the job ends.
    pub failed: Usage,
    pub cancelled: Computing,
    pub preempted: Computing,
    /// How often it has been queued again since the furthest checkpoint last moved, and where that was.
    pub fruitless: u32,
    furthest: Time,
    /// Its running attempts, the main copy first, if it may have extra copies.
    pub copies: Vec<Slot>,
}

/// What some of a job's attempts computed.
#[derive(Default)]
pub struct Computing {
    usage: Usage,
    /// Their numbers.
    attempts: Vec<u32>,
}

impl Computing {
    pub fn has(&self, attempt: u32) -> bool {
        self.attempts.contains(&attempt)
    }

    pub fn add(&mut self, attempt: u32, usage: Usage) {
        self.usage += usage;
        self.attempts.push(attempt);
    }
}

impl Engine<'_> {
    pub(super) fn history(&mut self, job: JobId) -> &mut History {
        self.census.histories.entry(job).or_default()
    }

    #[inline]
    pub(super) fn arrive(&mut self) {
        let job = JobId(self.census.arrived as u32);
        self.census.arrived += 1;
        self.census.next_arrival = self.workload.jobs().get(self.census.arrived).map_or(Time::NEVER, |job| job.submit);
        if !self.view.is_possible(job) {
            self.outcome.jobs[job.index()].status = Status::Rejected;
            self.fail_descendants(job);
        } else if !self.census.is_blocked(job) {
            self.census.open += 1;
            self.make_ready(job);
        } else if self.outcome.jobs[job.index()].status == Status::Unfinished {
            self.census.open += 1;
            self.census.blocked += 1;
            self.scheduler.announce(job, &self.view);
        }
    }

    /// `job` may now start for the first time.
    #[inline]
    fn make_ready(&mut self, job: JobId) {
        if self.replacement.is_none() || self.view.could_fit(job) || !self.offer_fewer_nodes(job) {
            self.enqueue(job);
        }
    }

    #[inline]
    fn enqueue(&mut self, job: JobId) {
        self.census.eligible += 1;
        self.view.admit(job);
        self.scheduler.enqueue(job, &self.view);
    }

    /// Puts a job that had started back in the queue.
    #[inline]
    pub(super) fn requeue(&mut self, job: JobId) {
        self.start_again(job, None);
    }

    #[inline]
    fn begin_stall(&mut self, job: JobId) {
        self.census.stalled += 1;
        self.census.stalled_cores += u64::from(self.view.width(job));
    }

    /// `job`, which `had_started` or not, is no longer eligible.
    #[inline]
    pub(super) fn end_wait(&mut self, job: JobId, had_started: bool) {
        self.census.eligible -= 1;
        if had_started {
            self.census.stalled -= 1;
            self.census.stalled_cores -= u64::from(self.view.width(job));
        }
    }

    /// The job's last running copy has failed. It `held` these cores, if it may keep its place.
    pub(super) fn retry(&mut self, job: JobId, held: Option<Held>) {
        // Plain attempts that saved nothing may have left no history.
        let unsaved = (self.rules.allows_plain && self.view.knowledge.saved(job) == Time::ZERO)
            .then(|| self.outcome.jobs[job.index()].attempts);
        let history = self.history(job);
        let before = std::mem::replace(&mut history.furthest, history.store.furthest());
        history.fruitless = if history.furthest > before { 0 } else { unsaved.unwrap_or(history.fruitless + 1) };
        if history.fruitless < MAX_FRUITLESS_ATTEMPTS { self.start_again(job, held) } else { self.fail(job) }
    }

    /// Starts `job` again on what is left of the cores that it `held` if it can, and otherwise through the queue.
    pub(super) fn start_again(&mut self, job: JobId, held: Option<Held>) {
        self.begin_stall(job);
        if !held.is_some_and(|held| self.keep_place(job, held, true)) {
            self.enqueue(job);
        }
    }

    /// The job's last running copy has reached its time limit. A chain goes on, as long as each link saves something.
    pub(super) fn chain_or_fail(&mut self, job: JobId) {
        let history = self.history(job);
        let before = std::mem::replace(&mut history.furthest, history.store.furthest());
        if history.furthest > before && self.workload.needs(job).is_chained {
            self.requeue(job)
        } else {
            self.fail(job)
        }
    }

    /// Gives up on a job that has no attempt running.
    pub(super) fn fail(&mut self, job: JobId) {
        self.end_job(job, Status::Failed, &Lineage::default());
        self.fail_descendants(job);
    }

    /// `lineage` is the computing of earlier attempts that the job's result rests on.
    pub(super) fn end_job(&mut self, job: JobId, status: Status, lineage: &Lineage) {
        self.record_end(job, status);
        if let Some(history) = self.census.histories.remove(&job) {
            self.book_history(job, &history, lineage);
        }
    }

    #[inline]
    pub(super) fn record_end(&mut self, job: JobId, status: Status) {
        let record = &mut self.outcome.jobs[job.index()];
        (record.status, record.finish) = (status, if status == Status::Completed { self.now } else { Time::ZERO });
        self.census.open -= 1;
        self.scheduler.ended(job, status == Status::Completed, &self.view);
    }

    pub(super) fn release_children(&mut self, job: JobId) {
        for child in self.workload.graph().children(job) {
            self.census.parents[child.job.index()] -= 1;
            if !self.census.is_blocked(child.job) && self.is_open(child.job) {
                self.census.blocked -= 1;
                self.make_ready(child.job);
            }
        }
    }

    /// The manager has lost all that it knew, and nothing is running.
    pub(super) fn fail_open_jobs(&mut self) {
        let known = std::mem::replace(&mut self.census.ended, self.census.arrived)..self.census.arrived;
        for job in known.map(|index| JobId(index as u32)) {
            if self.is_open(job) {
                if self.census.is_blocked(job) {
                    self.census.blocked -= 1;
                } else {
                    self.end_wait(job, self.outcome.jobs[job.index()].attempts > 0);
                    self.view.withdraw(job);
                    self.replacement.iter_mut().for_each(|replacement| replacement.forget(job));
                }
                self.end_job(job, Status::Failed, &Lineage::default());
                self.fail_descendants(job);
            }
        }
        self.scheduler.clear(&self.view);
    }

    /// The run is over: what unfinished jobs computed is lost, and their descendants have failed.
    pub(super) fn write_off_unfinished(&mut self) {
        for (job, history) in std::mem::take(&mut self.census.histories) {
            self.book_history(job, &history, &Lineage::default());
        }
        for job in self.workload.ids().take(self.census.parents.len()) {
            if self.census.is_blocked(job) && self.outcome.jobs[job.index()].status == Status::Unfinished {
                self.outcome.jobs[job.index()].status = Status::Failed;
            }
        }
    }

    /// With nothing running: whether every waiting job is wider than the cores that are up.
    pub(super) fn all_wait_for_repairs(&mut self) -> bool {
        if self.census.narrowest.0 != self.census.open {
            let widths = self.workload.ids().filter(|&job| self.is_open(job)).map(|job| self.view.width(job));
            self.census.narrowest = (self.census.open, widths.min().unwrap_or(0));
        }
        self.view.up_cores() < self.census.narrowest.1
    }

    fn is_open(&self, job: JobId) -> bool {
        job.index() < self.census.arrived && self.outcome.jobs[job.index()].status == Status::Unfinished
    }

    /// Those that have yet to arrive are marked now, and passed by when they do.
    #[cold]
    fn fail_descendants(&mut self, job: JobId) {
        let mut failed = vec![job];
        while let Some(job) = failed.pop() {
            for child in self.workload.graph().children(job).iter().map(|child| child.job) {
                if self.outcome.jobs[child.index()].status != Status::Unfinished {
                    continue;
                }
                if self.is_open(child) {
                    self.census.blocked -= 1;
                    self.end_job(child, Status::Failed, &Lineage::default());
                }
                self.outcome.jobs[child.index()].status = Status::Failed;
                failed.push(child);
            }
        }
    }

    fn book_history(&mut self, job: JobId, history: &History, lineage: &Lineage) {
        let from_cancelled = lineage.share_of(&history.cancelled.attempts);
        let from_preempted = lineage.share_of(&history.preempted.attempts);
        let from_failed = lineage.computing - from_cancelled - from_preempted;
        self.charge_job(job, |ledger| &mut ledger.useful, lineage.computing);
        self.charge_job(job, |ledger| &mut ledger.redundant, history.cancelled.usage - from_cancelled);
        self.charge_job(job, |ledger| &mut ledger.preempted, history.preempted.usage - from_preempted);
        self.charge_job(job, |ledger| &mut ledger.lost, history.failed - from_failed);
        self.meter.stored_bytes -= history.store.bytes;
    }
}

//! Replays one scenario under one combination of policies, on one thread and with no I/O.
//!
//! The engine holds what is true of the cluster, and its [`View`] what the manager knows. This file
//! has the order of events; the others each add one kind of event to the same `Engine`.

mod attempts;
mod copies;
mod health;
mod jobs;
mod ledgers;
mod limits;
mod manager;
mod meter;
mod nodes;
mod pacing;
mod plain;
mod progress;
mod sharing;
mod store;
mod timers;

use crate::cluster::Slot;
use crate::model::units::grouped;
use crate::model::{
    Checkpointing, Executors, JobId, JobRecord, LoadChange, NodeId, Outcome, Patience, Platform, Scenario, Status,
    Time, Workload,
};
use crate::policy::{Briefing, Decision, Flag, Policies, Refusal, Scheduler, Storage, View, scheduler};
use attempts::Attempt;
use copies::Replication;
use health::{Change, Health};
use jobs::{Census, History};
use limits::Effort;
use manager::Management;
use meter::Meter;
use nodes::Nodes;
use plain::Plain;
use sharing::FileSystem;
use std::collections::{BTreeMap, BTreeSet};
use timers::Timers;

/// The ways in which a replay can go wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    /// Time would pass its horizon.
    #[error("the replay would last over 100,000 years")]
    TooLong,
    /// Checkpoints that are events, as under a shared bandwidth, come too often.
    #[error("its checkpoints would take more than the limit of {} events", grouped(.limit))]
    TooManyCheckpoints {
        /// For a workload of this size.
        limit: u64,
    },
    /// Jobs advance so slowly that the outages and changes of load on the way are too many.
    #[error(
        "jobs that need about {needed} are far from done after {elapsed}, and would meet more than the limit of {} outages and changes of load",
        grouped(.limit)
    )]
    TooSlow {
        /// With nothing to disturb them.
        needed: Time,
        /// Since the first submit.
        elapsed: Time,
        /// For this scenario.
        limit: u64,
    },
    /// The scheduler asked for a start that cannot be made.
    #[error("the scheduler started the job {job} at {} s, but {reason}", .time.secs())]
    ImpossibleStart {
        /// Its name.
        job: String,
        /// On the workload's clock.
        time: Time,
        /// Why not.
        reason: &'static str,
    },
    /// A fault in the engine, which the closing check found.
    #[error("the jobs or the ledger do not balance")]
    Unbalanced,
    /// The engine or a policy panicked.
    #[error("the replay crashed")]
    Crashed,
}

/// Plays the scenario to its end. The same arguments always give the same outcome.
pub fn replay(scenario: Scenario, policies: &Policies) -> Result<Outcome, ReplayError> {
    let mut engine = Engine::new(scenario, policies);
    engine.run()?;
    engine.close()
}

/// A wait that the manager chose, such as for data, gets this many times the usual patience.
const CHOSEN_WAIT: u32 = 100;

struct Engine<'a> {
    platform: &'a Platform,
    workload: &'a Workload,
    checkpointing: Checkpointing,
    executors: Executors,
    patience: Patience,
    until: Time,
    keep_attempts: bool,

    view: View<'a>,
    scheduler: Box<dyn Scheduler>,
    storage: Storage,
    admission: (f64, f64),
    learns: bool,
    /// Whether intervals are set anew as attempts age, and whether they save just before a failure.
    reviews: bool,
    foresees: bool,
    /// Whether the scheduler has a ranking of nodes other than their order.
    ranks_nodes: bool,
    allows_plain: bool,

    now: Time,
    health: Health<'a>,
    load: Box<dyn Iterator<Item = LoadChange> + 'a>,
    next_load: Option<LoadChange>,
    loads_seen: u64,
    /// While set, changes of load wait to be caught up with.
    load_is_deferred: bool,
    /// The time, and the counts of outages and load changes, when a job last arrived or ran.
    last_active: (Time, u64, u64),

    census: Census,
    nodes: Nodes,
    management: Management,
    replication: Option<Replication>,
    /// By slot, each with one pending event.
    attempts: Vec<Attempt>,
    plain: Vec<Option<Plain>>,
    events: Timers,
    /// The slot that was last prefetched.
    prefetched: Slot,
    /// Attempts that have stopped, unknown to the manager.
    stopped: BTreeSet<Slot>,
    /// Only for jobs that have more to them than one attempt that is going well.
    histories: BTreeMap<JobId, Box<History>>,
    stored_bytes: u128,
    files: Option<FileSystem>,
    effort: Effort,
    meter: Meter,
    outcome: Outcome,
}

impl<'a> Engine<'a> {
    fn new(scenario: Scenario<'a>, policies: &Policies) -> Self {
        let Scenario { platform, workload, checkpointing, executors, patience, until, keep_attempts, .. } = scenario;
        let briefing = Briefing::of(&scenario);
        let storage = *policies.storage.build(&briefing);
        let (mut view, scheduler) = (View::new(&scenario, policies, &storage), policies.scheduler.build(&briefing));
        let management = Management::new(*policies.manager.build(&briefing));
        let replication =
            policies.any(Flag::Replicates).then(|| Replication::new(policies.replication.build(&briefing)));
        if let Some(risks) = &mut view.knowledge.risks {
            risks.rehearse(scenario.past, workload.first_submit());
        }
        let mut load = scenario.load;
        let partitions = ledgers::partitions(&view, platform);
        Engine {
            platform,
            workload,
            checkpointing,
            executors,
            patience,
            until,
            keep_attempts,
            view,
            scheduler,
            storage,
            admission: scheduler::admission(&policies.scheduler),
            ranks_nodes: policies.any(Flag::FollowsNodes),
            learns: policies.any(Flag::Learns),
            reviews: policies.any(Flag::WeighsRisk),
            foresees: policies.any(Flag::Foresees),
            now: workload.first_submit(),
            health: Health::new(scenario.outages),
            next_load: load.next(),
            load,
            loads_seen: 0,
            load_is_deferred: false,
            last_active: (Time::ZERO, 0, 0),
            census: Census::new(workload),
            nodes: Nodes::new(platform),
            management,
            replication,
            attempts: Vec::new(),
            plain: Vec::new(),
            allows_plain: false,
            events: Timers::new(),
            prefetched: 0,
            stopped: BTreeSet::new(),
            histories: BTreeMap::new(),
            stored_bytes: 0,
            files: FileSystem::new(&checkpointing).filter(|_| !policies.is_bound()),
            effort: Effort::default(),
            meter: Meter::default(),
            outcome: Outcome {
                jobs: vec![JobRecord::default(); workload.jobs().len()],
                partitions,
                ..Outcome::default()
            },
        }
    }

    /// At one instant: completions and commits, repairs, failures, changes of load, arrivals, a
    /// scheduling pass. An attempt that takes no time makes the instant repeat.
    fn run(&mut self) -> Result<(), ReplayError> {
        let (mut changes, mut decisions) = (Vec::new(), Vec::new());
        // Outages, changes of load and notices of failure are rare, so the time of the next is kept in `steady`.
        // `rare` is that, or the time of a pass that a policy has asked for if it comes sooner.
        let (mut steady, mut rare) = (self.next_outside(), self.next_outside());
        self.allows_plain = self.allows_plain();
        loop {
            self.view.knowledge.now = self.now;
            let (mut needs_pass, mut last) = (false, 0);
            while let Some(slot) = self.events.take(self.now) {
                last = slot;
                needs_pass |= self.complete_plain(slot) || self.attempt_event(slot);
            }
            if rare <= self.now {
                needs_pass |= self.other_events(&mut changes);
                steady = self.next_outside().min(self.next_notice());
            }
            if self.census.next_arrival <= self.now {
                while self.census.next_arrival <= self.now {
                    self.arrive();
                }
                self.note_activity();
                needs_pass = true;
            }
            if needs_pass && self.management.is_up() {
                self.pass(&mut decisions);
                if let Some(refusal) = self.view.refusal {
                    return Err(self.impossible(refusal));
                }
            }

            self.events.settle();
            self.prefetch(last);
            let next = self.events.next().min(self.census.next_arrival);
            if next == Time::NEVER && self.stopped.is_empty() && self.is_over() {
                return Ok(());
            }
            rare = steady.min(self.next_request());
            let next = next.min(rare);
            if next >= self.until.min(Time::HORIZON) {
                return if self.until < Time::HORIZON { Ok(()) } else { Err(ReplayError::TooLong) };
            }
            if self.effort.has_doubled() {
                self.check_effort()?;
            }
            self.measure(next - self.now);
            self.now = next;
        }
    }

    #[cold]
    fn impossible(&self, Refusal { job, reason }: Refusal) -> ReplayError {
        let is_known = job.index() < self.workload.jobs().len();
        let job = if is_known { self.workload.name(job) } else { format!("number {}", job.0) };
        ReplayError::ImpossibleStart { job, time: self.now, reason }
    }

    /// The next outage, repair or change of load.
    fn next_outside(&self) -> Time {
        self.health
            .next()
            .min(self.next_load.filter(|_| !self.load_is_deferred).map_or(Time::NEVER, |change| change.time))
    }

    /// When the manager next finds that a node, or the other manager, is dead.
    fn next_notice(&self) -> Time {
        self.nodes.notices.next().min(self.management.takeover)
    }

    /// When a policy next wants a pass.
    #[inline]
    fn next_request(&self) -> Time {
        self.view.wake.min(self.replication.as_ref().map_or(Time::NEVER, Replication::next_reminder))
    }

    /// Returns whether the manager has anything new to act on.
    #[inline(never)]
    fn other_events(&mut self, changes: &mut Vec<Change>) -> bool {
        let mut needs_pass = false;
        let had_jobs = self.view.cluster.running() > 0;
        let seen_before = self.health.seen + self.loads_seen;
        if self.health.next() <= self.now {
            self.health.changes(self.now, changes);
            for change in changes.drain(..) {
                needs_pass |= self.apply(change);
            }
        }
        while let Some(node) = self.nodes.notices.pop(self.now) {
            self.notice_failure(NodeId(node as u32));
            needs_pass = true;
        }
        // Waiting out the patience can take a century, whose load would matter to no job.
        let is_quiet =
            self.next_load.is_some() && self.view.cluster.running() == 0 && self.census.next_arrival == Time::NEVER;
        self.load_is_deferred =
            is_quiet && self.admission == (0.0, 0.0) && self.now > self.last_active.0 && self.all_wait_for_repairs();
        while let Some(change) =
            self.next_load.filter(|_| !self.load_is_deferred).filter(|change| change.time <= self.now)
        {
            (self.next_load, self.loads_seen) = (self.load.next(), self.loads_seen + 1);
            needs_pass |= self.change_load(change);
        }
        if had_jobs {
            self.effort.disturbances += self.health.seen + self.loads_seen - seen_before;
        }
        if self.view.wake <= self.now {
            self.view.wake = Time::NEVER;
            needs_pass = true;
        }
        needs_pass | self.management.take_over(self.now) | self.remind()
    }

    #[inline]
    fn pass(&mut self, decisions: &mut Vec<Decision>) {
        self.view.wake = Time::NEVER;
        self.view.knowledge.update_risks();
        self.scheduler.pass(&mut self.view);
        self.carry_out(decisions);
        if self.replication.is_some() {
            self.start_copies(decisions);
        }
    }

    #[inline(always)]
    fn carry_out(&mut self, decisions: &mut Vec<Decision>) {
        self.view.swap_decisions(decisions);
        for decision in decisions.drain(..) {
            match decision {
                Decision::Start(slot) => {
                    if slot >= self.plain.len() {
                        self.plain.resize(slot + 1, None);
                    }
                    if !self.launch_plain(slot) {
                        self.launch(slot);
                    }
                }
                Decision::Evict(slot) => self.evict(slot),
            }
        }
    }

    #[inline]
    fn note_activity(&mut self) {
        self.last_active = (self.now, self.health.seen, self.loads_seen);
    }

    /// With nothing moving and no job still to arrive: whether there is no point in waiting.
    #[cold]
    fn is_over(&self) -> bool {
        let (outside, alarm) = (self.next_outside(), self.next_notice().min(self.next_request()));
        let times = if alarm < Time::HORIZON { CHOSEN_WAIT } else { 1 };
        let (Patience { until, span, outages, load_changes }, (since, outages_then, loads_then)) =
            (self.patience, self.last_active);
        let next = self.health.next();
        let outages_over = next >= Time::HORIZON
            || (next > until
                && next > since + span * times.into()
                && self.health.seen - outages_then >= outages * u64::from(times));
        let load_over = self.next_load.is_none()
            || self.load_is_deferred
            || (self.loads_seen - loads_then) / u64::from(times) >= load_changes;
        self.census.open == 0
            || (outages_over && load_over && (alarm == Time::NEVER || outside < alarm.min(Time::HORIZON)))
    }

    fn close(mut self) -> Result<Outcome, ReplayError> {
        self.stop_everything();
        let unfinished = self.outcome.jobs[..self.census.arrived]
            .iter()
            .filter(|record| record.status == Status::Unfinished)
            .count();
        let is_balanced = unfinished == self.census.open;
        self.write_off_unfinished();
        let Engine { view, mut outcome, platform, .. } = self;
        outcome.counts.network = view.knowledge.network_time();
        outcome.counts.replans = view.replans;
        outcome.faults = view.knowledge.faults;
        outcome.attempts.sort_by_key(|attempt| (attempt.start, attempt.job, attempt.number));
        let totals = [platform.core_count(), platform.gpu_count()].map(|count| outcome.makespan.on(count));
        if is_balanced && [outcome.ledger.total(), outcome.gpu_ledger.total()] == totals {
            Ok(outcome)
        } else {
            Err(ReplayError::Unbalanced)
        }
    }
}

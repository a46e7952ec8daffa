//! Replays one scenario under one combination of policies, on one thread and with no I/O.
//!
//! The engine holds what is true of the cluster, and its [`View`] what the manager knows. This file
//! has the order of events; the others each add one kind of event to the same `Engine`.

mod attempts;
mod copies;
mod events;
mod health;
mod jobs;
mod ledgers;
mod limits;
mod local;
mod manager;
mod meter;
mod nodes;
mod pacing;
mod plain;
mod power_meter;
mod progress;
mod quarantine;
mod replacement;
mod rules;
mod sharing;
mod spares;
mod store;
mod timers;

use crate::model::{JobRecord, LoadChange, Outcome, Patience, Platform, Scenario, Status, Time, Workload};
use crate::policy::{Briefing, Decision, Flag, Policies, Refusal, Scheduler, View};
use crate::text::grouped;
use attempts::Running;
use copies::Replication;
use events::Event;
use health::Health;
use jobs::Census;
use limits::Effort;
use manager::Management;
use meter::Meter;
use nodes::Nodes;
use replacement::Replacement;
use rules::Rules;
use sharing::FileSystem;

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
    replay_watched(scenario, policies, &|_| {})
}

/// The same, where `watch` hears now and then what share of the jobs has ended.
pub(crate) fn replay_watched(
    scenario: Scenario,
    policies: &Policies,
    watch: &dyn Fn(f64),
) -> Result<Outcome, ReplayError> {
    let mut engine = Engine::new(scenario, policies);
    engine.run(watch)?;
    engine.close()
}

/// A wait that the manager chose, such as for data, gets this many times the usual patience.
const CHOSEN_WAIT: u32 = 100;

struct Engine<'a> {
    platform: &'a Platform,
    workload: &'a Workload,
    rules: Rules,
    view: View<'a>,
    scheduler: Box<dyn Scheduler>,
    management: Management,
    replication: Option<Replication>,
    replacement: Option<Box<Replacement>>,

    now: Time,
    health: Health<'a>,
    load: LocalLoad<'a>,
    census: Census,
    nodes: Nodes,
    running: Running,

    effort: Effort,
    meter: Meter<'a>,
    outcome: Outcome,
}

/// The changes of local load that are still to come.
struct LocalLoad<'a> {
    next: Option<LoadChange>,
    changes: Box<dyn Iterator<Item = LoadChange> + 'a>,
    seen: u64,
    /// While set, they wait to be caught up with.
    is_deferred: bool,
}

impl<'a> Engine<'a> {
    fn new(mut scenario: Scenario<'a>, policies: &Policies) -> Self {
        let Scenario { platform, workload, .. } = scenario;
        if policies.is_bound() {
            scenario.checkpointing = scenario.checkpointing.at_best();
        }
        let first_load = scenario.load.next();
        let health = Health::new(&mut scenario);
        let rules = Rules::new(&scenario, policies, first_load.is_some());
        let briefing = Briefing::of(&scenario);
        let mut view = View::new(&scenario, policies, &rules.storage);
        if let Some(risks) = &mut view.knowledge.risks {
            risks.learn_from_past(scenario.past, workload.first_submit());
        }
        let jobs = vec![JobRecord::default(); workload.jobs().len()];
        let outcome = Outcome { jobs, partitions: ledgers::partitions(&view, platform), ..Outcome::default() };
        Engine {
            platform,
            workload,
            replacement: Replacement::new(policies, &mut view),
            view,
            scheduler: policies.scheduler.build(&briefing),
            management: Management::new(*policies.manager.build(&briefing)),
            replication: policies
                .any(Flag::Replicates)
                .then(|| Replication::new(policies.replication.build(&briefing))),
            now: workload.first_submit(),
            health,
            load: LocalLoad { next: first_load, changes: scenario.load, seen: 0, is_deferred: false },
            census: Census::new(workload),
            nodes: Nodes::new(platform, *policies.health.build(&briefing)),
            running: Running::new(FileSystem::new(&rules.checkpointing).filter(|_| !policies.is_bound())),
            rules,
            effort: Effort::default(),
            meter: Meter::new(scenario.tariff, workload.first_submit()),
            outcome,
        }
    }

    /// At one instant: completions and commits, each [`Event`] in its order, arrivals, and a
    /// scheduling pass. An attempt that takes no time makes the instant repeat.
    fn run(&mut self, watch: &dyn Fn(f64)) -> Result<(), ReplayError> {
        let mut decisions = Vec::new();
        // When the next `Event` is due: of those that no pass can move, and of all.
        let mut next_fixed = self.next_due(|event| !event.follows_passes());
        let mut next_event = next_fixed;
        let mut instants = 0u8;
        loop {
            self.view.knowledge.now = self.now;
            let mut needs_pass = false;
            let mut last = 0;
            while let Some(slot) = self.running.events.take(self.now) {
                last = slot;
                needs_pass |= self.complete_plain(slot) || self.attempt_event(slot);
            }
            if next_event <= self.now {
                needs_pass |= self.handle_events();
                next_fixed = self.next_due(|event| !event.follows_passes());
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

            self.running.events.settle();
            self.prefetch(last);
            let next = self.running.events.next().min(self.census.next_arrival);
            if next == Time::NEVER && self.running.stopped.is_empty() && self.is_over() {
                return Ok(());
            }
            next_event = next_fixed.min(self.next_due(Event::follows_passes));
            let next = next.min(next_event);
            if next >= self.rules.until.min(Time::HORIZON) {
                return if self.rules.until < Time::HORIZON { Ok(()) } else { Err(ReplayError::TooLong) };
            }
            if self.effort.has_doubled() {
                self.check_effort()?;
            }
            instants = instants.wrapping_add(1);
            if instants == 0 {
                watch((self.census.arrived - self.census.open) as f64 / self.outcome.jobs.len() as f64);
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

    #[inline]
    fn pass(&mut self, decisions: &mut Vec<Decision>) {
        self.view.knowledge.update_risks();
        if self.replacement.is_some() { self.pass_with_replacements(decisions) } else { self.schedule(decisions) }
    }

    #[inline(always)]
    fn schedule(&mut self, decisions: &mut Vec<Decision>) {
        self.view.wake = Time::NEVER;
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
                    if slot >= self.running.plain.len() {
                        self.running.plain.resize(slot + 1, None);
                    }
                    if !self.launch_plain(slot) {
                        self.launch(slot);
                    }
                }
                Decision::Evict(slot) => self.evict(slot),
                Decision::Preempt(slot, fate) => self.preempt(slot, fate),
            }
        }
    }

    #[inline]
    fn note_activity(&mut self) {
        self.census.last_active = (self.now, self.health.seen, self.load.seen);
    }

    /// With nothing moving and no job still to arrive: whether there is no point in waiting.
    #[cold]
    fn is_over(&self) -> bool {
        let outside = self.next_due(Event::is_from_outside);
        let alarm = self.next_due(|event| !event.is_from_outside());
        let times = if alarm < Time::HORIZON { CHOSEN_WAIT } else { 1 };
        let Patience { until, span, outages, load_changes } = self.rules.patience;
        let (since, outages_then, loads_then) = self.census.last_active;
        let next = self.health.next();
        let outages_over = next >= Time::HORIZON
            || (next > until
                && next > since + span * times.into()
                && self.health.seen - outages_then >= outages * u64::from(times));
        let load_over = self.load.next.is_none()
            || self.load.is_deferred
            || (self.load.seen - loads_then) / u64::from(times) >= load_changes;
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
        let Engine { view, mut outcome, platform, workload, health, meter, .. } = self;
        let end = workload.first_submit() + outcome.makespan;
        outcome.quarantines.retain(|quarantine| quarantine.start < end);
        outcome.quarantines.iter_mut().for_each(|quarantine| quarantine.end = quarantine.end.min(end));
        outcome.cures = health.cures;
        outcome.bill = meter.bill(&outcome, platform);
        outcome.counts.network = view.knowledge.network_time();
        outcome.counts.replans = view.replans;
        outcome.faults = view.knowledge.faults;
        outcome.attempts.sort_unstable_by_key(|attempt| (attempt.start, attempt.job, attempt.number));
        let [of_cores, of_gpus] = [platform.core_count(), platform.gpu_count()].map(|count| outcome.makespan.on(count));
        if is_balanced && outcome.ledger.accounts_for(of_cores) && outcome.gpu_ledger.accounts_for(of_gpus) {
            Ok(outcome)
        } else {
            Err(ReplayError::Unbalanced)
        }
    }
}

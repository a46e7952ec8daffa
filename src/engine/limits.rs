//! Stops a replay that would need an absurd number of events.
//!
//! How many a run needs depends on how its policies fare, so it cannot be known beforehand. Each time that
//! the count doubles, it is projected to the run's end from the share of the work that is done.

use super::jobs::MAX_FRUITLESS_ATTEMPTS;
use super::{Engine, ReplayError};
use crate::model::{Status, Time};

/// Runs with fewer events are never judged.
const FIRST_CHECK: u64 = 1 << 20;

/// The limit on events for checkpoints, and what each job adds to it.
const CHECKPOINT_EVENTS: u64 = 100_000_000;
const CHECKPOINT_EVENTS_PER_JOB: u64 = 100;

/// A run is late once it has lasted this many times as long as its jobs need.
const LATE: f64 = 10.0;
/// A late run may meet this many times the outages and changes of load of a punctual one, within these bounds.
const DISTURBANCE_FACTOR: f64 = 1000.0;
const DISTURBANCES: (f64, f64) = (1e7, 1e9);

/// The events that the workload's size does not bound.
#[derive(Default)]
pub struct Effort {
    pub checkpoint_events: u64,
    /// Outages and changes of load that came while jobs ran.
    pub disturbances: u64,
    /// Their sum when it was last judged.
    judged: u64,
}

impl Effort {
    #[inline]
    pub fn has_doubled(&self) -> bool {
        self.checkpoint_events + self.disturbances >= FIRST_CHECK.max(2 * self.judged)
    }
}

impl Engine<'_> {
    #[cold]
    pub(super) fn check_effort(&mut self) -> Result<(), ReplayError> {
        let Effort { checkpoint_events, disturbances, .. } = self.effort;
        self.effort.judged = checkpoint_events + disturbances;
        let share_done = self.share_of_work_done();
        let would_pass = |count: u64, limit: u64| count >= FIRST_CHECK / 2 && count as f64 > limit as f64 * share_done;

        let limit = CHECKPOINT_EVENTS + CHECKPOINT_EVENTS_PER_JOB * self.workload.jobs().len() as u64;
        if would_pass(checkpoint_events, limit) {
            return Err(ReplayError::TooManyCheckpoints { limit });
        }

        let needed = self.time_needed();
        let elapsed = self.now - self.workload.first_submit();
        let lateness = elapsed.secs() / needed.secs();
        let limit = (DISTURBANCE_FACTOR * disturbances as f64 / lateness).clamp(DISTURBANCES.0, DISTURBANCES.1) as u64;
        if lateness > LATE && would_pass(disturbances, limit) {
            return Err(ReplayError::TooSlow { needed, elapsed, limit });
        }
        Ok(())
    }

    fn share_of_work_done(&self) -> f64 {
        let mut done = 0.0;
        let mut all = 0.0;
        for (job, record) in self.workload.ids().zip(&self.outcome.jobs) {
            let runtime = self.workload.job(job).runtime;
            let saved = self.view.knowledge.saved(job);
            // A job that keeps saving nothing is on its way to being given up, which ends it too.
            let fruitless = if saved == Time::ZERO {
                record.attempts
            } else {
                self.census.histories.get(&job).map_or(0, |history| history.fruitless)
            };
            let share_of_rest = if record.status == Status::Unfinished {
                f64::from(fruitless) / f64::from(MAX_FRUITLESS_ATTEMPTS)
            } else {
                1.0
            };
            done += saved.secs() + (runtime - saved).secs() * share_of_rest.min(1.0);
            all += runtime.secs();
        }
        for slot in self.view.cluster.slots().into_iter().filter(|&slot| self.running.plain[slot].is_none()) {
            let booking = self.view.booking(slot);
            let attempt = &self.running.attempts[slot];
            if !booking.extra && attempt.stop.is_none() {
                done += (attempt.progress.work_done(self.now) - self.view.knowledge.saved(booking.job))
                    .max(Time::ZERO)
                    .secs();
            }
        }
        done / all
    }

    /// About how long the workload takes when nothing disturbs it.
    fn time_needed(&self) -> Time {
        let arrivals = self.workload.last_submit() - self.workload.first_submit();
        let longest_chain = self.workload.critical_path().at_speed(self.platform.speeds().0);
        let all_work = Time::from_secs(self.workload.work().secs() / self.platform.capacity());
        (arrivals + longest_chain.max(all_work)).max(Time::SECOND)
    }
}

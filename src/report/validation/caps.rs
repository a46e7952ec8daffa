//! Users and accounts whose jobs seem to have been held to a limit that the replay does not know.

use super::Validation;
use super::groups::Group;
use crate::error::quoted;
use crate::model::{JobId, Time};
use crate::text::counted;
use std::collections::BTreeMap;

/// The ceiling is the level that is not passed during this share of the waiting. A limit may be raised for a while.
const USUALLY: f64 = 0.9;

/// Within this share of the ceiling, the next job might not have fitted under it.
const NEARLY: f64 = 0.9;

/// What a limit counts.
#[derive(Clone, Copy)]
enum Counting {
    Jobs,
    Cores,
}

struct Cap {
    counting: Counting,
    most: i64,
    was_never_passed: bool,
    /// The seconds that jobs waited at it, beside idle cores.
    waited: f64,
}

impl Validation<'_> {
    /// `by` is `user` or `account`.
    pub(super) fn describe_cap(&self, by: &str, group: &Group) -> Option<String> {
        let caps = [Counting::Cores, Counting::Jobs].into_iter().filter_map(|counting| self.cap(&group.jobs, counting));
        let Cap { counting, most, was_never_passed, .. } = caps.max_by(|a, b| a.waited.total_cmp(&b.waited))?;
        let (noun, setting) = match counting {
            Counting::Jobs => ("job", format!("GrpJobs = {most}")),
            Counting::Cores => ("core", format!("GrpTRES = \"cpu={most}\"")),
        };
        let [recorded, replayed] = self
            .sides()
            .map(|(_, side)| Time::from_secs(side.history.waits(&group.jobs).map_or(0.0, |waits| waits.mean)));
        Some(format!(
            "The {by} {} {} ran more than {} at once, while further jobs waited beside idle cores: for {recorded} on average, \
            against {replayed} in the replay. That looks like a limit, or jobs that waited for each other. \
            To replay a limit, set slurm.{by}.{}.{setting} in an experiment.",
            quoted(&group.name),
            if was_never_passed { "never" } else { "seldom" },
            counted(most, noun),
            toml::Value::from(group.name.as_str()),
        ))
    }

    /// `None` unless most of the jobs' recorded waiting was at one ceiling, which the replay goes well past.
    fn cap(&self, jobs: &[JobId], counting: Counting) -> Option<Cap> {
        let cores = |job| self.workload.job(job).cores;
        let amount = |job| if matches!(counting, Counting::Jobs) { 1 } else { cores(job) };
        let mean_width = jobs.iter().map(|&job| f64::from(cores(job))).sum::<f64>() / jobs.len() as f64;
        let running = self.recorded.history.running(jobs.iter().copied(), amount);
        let queue = self.recorded.history.queue(jobs);

        let mut waited_at = BTreeMap::<i64, f64>::new();
        for (span, level) in running.stretches() {
            if self.recorded.busy_cores.mean(&span) + mean_width <= self.platform.core_count().into() {
                *waited_at.entry(level).or_default() += queue.area(&span);
            }
        }
        let mut left = USUALLY * waited_at.values().sum::<f64>();
        let (&most, _) = waited_at.iter().find(|&(_, &waited)| {
            left -= waited;
            left <= 0.0
        })?;
        let waited = waited_at.range((NEARLY * most as f64).ceil() as i64..=most).map(|(_, waited)| waited).sum();
        let is_passed_in_replay =
            NEARLY * self.replayed.history.running(jobs.iter().copied(), amount).peak() as f64 > most as f64;
        let explains_most = 2.0 * waited > self.recorded.history.total_wait(jobs);
        let cap = Cap { counting, most, was_never_passed: running.peak() == most, waited };
        (most > 0 && explains_most && is_passed_in_replay).then_some(cap)
    }
}

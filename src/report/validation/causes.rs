//! What in the record may explain where the replay differs from it.

use super::groups::{Group, Grouping};
use super::{Side, Validation};
use crate::error::quoted;
use crate::experiment::Topic;
use crate::model::{JobId, Time};
use crate::policy::scheduler::SLURM;
use crate::text::{counted, grouped};

/// What accounts for less than this share of the gap in waits is not worth a line.
const NOTABLE: f64 = 0.05;

/// A machine with less than this share of its cores in use stands still.
const STILL: f64 = 0.02;

/// That is remarkable only where it uses at least this share on average.
const BUSY: f64 = 0.2;

impl Validation<'_> {
    /// A sentence or two for each, the most particular first. Empty where the replay is close.
    pub fn causes(&self) -> Vec<String> {
        if self.agreement.is_close() {
            return self.never_started().into_iter().collect();
        }
        let mut causes = Vec::new();
        if self.agreement.only_cancels() {
            causes.push(
                "The page sets each partition's waits side by side; to look for causes in one, give --partition."
                    .into(),
            );
        } else if self.gap(&self.jobs) > 0.0 {
            causes.extend(self.caps());
            causes.extend(
                [self.standstills(), self.unused_cores(), self.waits_beside_idle_cores()].into_iter().flatten(),
            );
        } else {
            causes.extend([self.missing_cores(), self.no_waits(), self.foreign_failures()].into_iter().flatten());
        }
        causes.extend(self.never_started());
        if !self.agreement.only_cancels() {
            causes.extend(self.groupings().iter().filter_map(|grouping| self.concentration(grouping)));
        }
        let cautions = self.plan.notes.lines().into_iter().filter(|&(topic, _)| topic == Topic::Caution);
        let relevant = cautions.filter(|(_, caution)| !caution.contains("about checkpoints"));
        causes.extend(relevant.map(|(_, caution)| format!("Caution: {caution}.")));
        causes.extend(self.unknown_rules());
        causes
    }

    /// How many seconds longer `jobs` waited in the record than in the replay.
    fn gap(&self, jobs: &[JobId]) -> f64 {
        self.recorded.history.total_wait(jobs) - self.replayed.history.total_wait(jobs)
    }

    /// Of users, or else of accounts.
    fn caps(&self) -> Vec<String> {
        let least_gap = NOTABLE * self.gap(&self.jobs);
        let of = |Grouping { by, mut groups }| {
            groups.retain(|group| self.gap(&group.jobs) >= least_gap);
            groups.sort_by(|a, b| self.gap(&b.jobs).total_cmp(&self.gap(&a.jobs)));
            groups.iter().filter_map(|group| self.describe_cap(by, group)).collect::<Vec<_>>()
        };
        let of_users = of(self.by_name("user", |request| &request.user));
        if of_users.is_empty() { of(self.by_name("account", |request| &request.account)) } else { of_users }
    }

    fn standstills(&self) -> Option<String> {
        let least = STILL * f64::from(self.platform.core_count());
        let still = |side: &Side| {
            let spans = side.busy_cores.stretches().filter(|&(_, cores)| (cores as f64) < least);
            let with_queue = spans.filter(|(span, _)| side.queue.area(span) > 0.0);
            with_queue.fold((Time::ZERO, 0.0), |(time, waited), (span, _)| {
                (time + (span.end - span.start), waited + side.queue.area(&span))
            })
        };
        let (time, waited) = still(&self.recorded);
        let share = (waited - still(&self.replayed).1) / self.gap(&self.jobs);
        let is_busy = self.utilisation(&self.recorded, &self.span) >= BUSY;
        (is_busy && share >= NOTABLE).then(|| {
            format!(
                "For {time} in all, the real machine ran next to nothing while jobs waited, which is {} of the gap. \
                That looks like outages or maintenance; give them with --failures.",
                percent(share)
            )
        })
    }

    fn unused_cores(&self) -> Option<String> {
        let peak = self.recorded.busy_cores.peak();
        ((peak as f64) < 0.9 * self.replayed.busy_cores.peak() as f64).then(|| {
            format!(
                "The real machine never had more than {} in use, of the platform's {}. The rest may not have been open to these jobs.",
                counted(peak, "core"),
                grouped(self.platform.core_count())
            )
        })
    }

    fn waits_beside_idle_cores(&self) -> Option<String> {
        let idle = |side: &Side, span| f64::from(self.platform.core_count()) - side.busy_cores.mean(&span);
        let needless = |side: &Side| {
            let had_room = |&job: &JobId| {
                // Twice its width, so that one instant of much room does not pass for room throughout.
                side.history
                    .waiting(job)
                    .is_some_and(|span| idle(side, span) >= 2.0 * f64::from(self.workload.job(job).cores))
            };
            side.history.total_wait(&self.jobs.iter().copied().filter(had_room).collect::<Vec<_>>())
        };
        let share = (needless(&self.recorded) - needless(&self.replayed)) / self.gap(&self.jobs);
        (share >= 0.5).then(|| {
            format!(
                "Jobs that waited with twice their width idle, on average, make up {} of the gap. Something that the log \
                does not show held them: limits, holds, dependencies, memory, or nodes that were down or set aside.",
                percent(share)
            )
        })
    }

    fn missing_cores(&self) -> Option<String> {
        let cores = i64::from(self.platform.core_count());
        let over = self.recorded.busy_cores.stretches().filter(|&(_, busy)| busy > cores);
        let time = over.fold(Time::ZERO, |time, (span, _)| time + (span.end - span.start));
        (time > (self.span.end - self.span.start).times(0.01)).then(|| {
            format!(
                "For {time} in all, the log's jobs held more than the platform's {}, and up to {}. \
                The real machine was larger, or let jobs share cores.",
                counted(cores, "core"),
                grouped(self.recorded.busy_cores.peak())
            )
        })
    }

    fn no_waits(&self) -> Option<String> {
        (self.recorded.waits.max == 0.0)
            .then(|| "No job waited at all in the log, so its submit times may be starts.".into())
    }

    fn foreign_failures(&self) -> Option<String> {
        let replayed = self.replayed.history.losses.as_ref()?;
        let recorded = self.recorded.history.losses.as_ref().and_then(|losses| losses.held).unwrap_or_default();
        let share = (replayed.held?.secs() - recorded.secs()) / self.workload.work().secs();
        (share >= 0.01).then(|| {
            format!(
                "Failures add {} more work in the replay than the log shows. They may be another machine's, or real jobs may \
                have resumed from checkpoints.",
                percent(share)
            )
        })
    }

    fn never_started(&self) -> Option<String> {
        let count = self.jobs.iter().filter(|&&job| self.replayed.history.wait(job).is_none()).count();
        (count > 0)
            .then(|| format!("{} never started in the replay, so its figures leave them out.", counted(count, "job")))
    }

    /// A group that has most of the gap, and far less than its share of the jobs.
    fn concentration(&self, Grouping { by, groups }: &Grouping) -> Option<String> {
        let all = self.gap(&self.jobs);
        let shares = |group: &Group| (self.gap(&group.jobs) / all, group.jobs.len() as f64 / self.jobs.len() as f64);
        let group = groups.iter().max_by(|a, b| shares(a).0.total_cmp(&shares(b).0))?;
        let (of_gap, of_jobs) = shares(group);
        (of_gap >= 0.5 && of_gap >= 2.0 * of_jobs).then(|| {
            format!(
                "The {by} {} has {} of the jobs, and {} of the gap.",
                quoted(&group.name),
                percent(of_jobs),
                percent(of_gap)
            )
        })
    }

    fn unknown_rules(&self) -> Option<String> {
        let is_slurm = self.plan.policies.iter().all(|policies| policies.scheduler.name() == SLURM);
        (!is_slurm).then(|| {
            "This replay knows none of the site's own priorities and limits. For a Slurm site, `gridreplay snapshot` saves them.".into()
        })
    }
}

fn percent(share: f64) -> String {
    format!("{}%", crate::text::rounded((100.0 * share.min(1.0) * 10.0).round() / 10.0))
}

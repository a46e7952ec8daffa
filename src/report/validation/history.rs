//! When each job started, on the real machine or in a replay, and what follows from that.

use crate::model::{CoreTime, Ending, JobId, Outcome, Spread, Time, Workload};
use crate::report::steps::Steps;
use crate::trace::JobsFile;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub struct History<'a> {
    workload: &'a Workload,
    /// By job: its first start.
    starts: Vec<Option<Time>>,
    /// When each ran, in order of job.
    attempts: Vec<(JobId, Range<Time>)>,
    /// `None` if the log does not say how jobs ended.
    pub losses: Option<Losses>,
}

/// Of the attempts that a node's failure ended.
pub struct Losses {
    pub interruptions: usize,
    /// The core time that they had held, if that is known.
    pub held: Option<CoreTime>,
}

impl<'a> History<'a> {
    pub fn recorded(log: &'a JobsFile) -> Self {
        let workload = &*log.workload;
        let losses = log.kills.as_ref().map(|kills| {
            // The kills are the whole log's, and the jobs may be a part of it.
            let killed: HashSet<&str> = kills.iter().map(|kill| kill.job.as_str()).collect();
            let names = workload.ids().map(|job| workload.name(job));
            let chosen: HashSet<String> = names.filter(|name| killed.contains(name.as_str())).collect();
            let kills = kills.iter().filter(|kill| chosen.contains(&kill.job) && kill.time >= workload.first_submit());
            Losses { interruptions: kills.clone().count(), held: kills.map(|kill| kill.held).sum() }
        });
        let start = |job| log.recorded_start(job);
        // An id may come again, but not with the same start.
        let reruns: HashMap<_, _> = log
            .reruns
            .iter()
            .filter_map(|rerun| Some(((rerun.attempts.first()?.start, rerun.job.clone()), &rerun.attempts)))
            .collect();
        let mut attempts = Vec::new();
        for (job, start) in workload.ids().filter_map(|job| Some((job, start(job)?))) {
            match reruns.get(&(start, workload.name(job))) {
                Some(spans) => attempts.extend(spans.iter().map(|span| (job, span.clone()))),
                None => attempts.push((job, start..start + workload.job(job).runtime)),
            }
        }
        History { workload, starts: workload.ids().map(start).collect(), attempts, losses }
    }

    /// The `outcome` must have its attempts.
    pub fn replayed(workload: &'a Workload, outcome: &Outcome) -> Self {
        let lost = outcome.attempts.iter().filter(|attempt| matches!(attempt.ending, Ending::Failed | Ending::Left));
        let held = lost.clone().map(|attempt| (attempt.end - attempt.start).on(workload.job(attempt.job).cores)).sum();
        let losses = Some(Losses { interruptions: lost.count(), held: Some(held) });
        let mut attempts: Vec<_> =
            outcome.attempts.iter().map(|attempt| (attempt.job, attempt.start..attempt.end)).collect();
        attempts.sort_by_key(|&(job, _)| job);
        History { workload, starts: outcome.jobs.iter().map(|record| record.started()).collect(), attempts, losses }
    }

    /// From its submit to its first start.
    pub fn waiting(&self, job: JobId) -> Option<Range<Time>> {
        Some(self.workload.job(job).submit..self.starts[job.index()]?)
    }

    pub fn wait(&self, job: JobId) -> Option<Time> {
        self.waiting(job).map(|span| span.end - span.start)
    }

    /// Over those of `jobs` that started.
    pub fn waits(&self, jobs: &[JobId]) -> Option<Spread> {
        Spread::of(&mut jobs.iter().filter_map(|&job| self.wait(job)).collect::<Vec<_>>())
    }

    /// In seconds.
    pub fn total_wait(&self, jobs: &[JobId]) -> f64 {
        jobs.iter().filter_map(|&job| self.wait(job)).map(Time::secs).sum()
    }

    /// How many of `jobs` wait.
    pub fn queue(&self, jobs: &[JobId]) -> Steps {
        Steps::new(jobs.iter().filter_map(|&job| Some((self.waiting(job)?, 1))))
    }

    /// What the running ones among `jobs` come to.
    pub fn running(&self, jobs: impl Iterator<Item = JobId>, amount: impl Fn(JobId) -> u32) -> Steps {
        let attempts_of = |job: JobId| {
            let first = self.attempts.partition_point(|&(other, _)| other < job);
            self.attempts[first..].iter().take_while(move |&&(other, _)| other == job)
        };
        Steps::new(jobs.flat_map(attempts_of).map(|(job, span)| (span.clone(), amount(*job).into())))
    }

    pub fn busy_cores(&self) -> Steps {
        self.running(self.workload.ids(), |job| self.workload.job(job).cores)
    }
}

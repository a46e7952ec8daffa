//! When each job started, on the real machine or in a replay, and what follows from that.

use crate::model::{CoreTime, Ending, JobId, Outcome, Spread, Time, Workload};
use crate::report::steps::Steps;
use crate::trace::JobsFile;
use std::collections::HashSet;
use std::ops::Range;

pub struct History<'a> {
    workload: &'a Workload,
    /// By job: its first start.
    starts: Vec<Option<Time>>,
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
        let start = |job| Some(workload.job(job).submit + log.record(job)?.wait?);
        History { workload, starts: workload.ids().map(start).collect(), losses }
    }

    /// The `outcome` must have its attempts.
    pub fn replayed(workload: &'a Workload, outcome: &Outcome) -> Self {
        let lost = outcome.attempts.iter().filter(|attempt| matches!(attempt.ending, Ending::Failed | Ending::Left));
        let held = lost.clone().map(|attempt| (attempt.end - attempt.start).on(workload.job(attempt.job).cores)).sum();
        let losses = Some(Losses { interruptions: lost.count(), held: Some(held) });
        History { workload, starts: outcome.jobs.iter().map(|record| record.started()).collect(), losses }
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

    /// What the running ones among `jobs` come to. Each counts once, for its run time from its first start.
    pub fn running(&self, jobs: impl Iterator<Item = JobId>, amount: impl Fn(JobId) -> u32) -> Steps {
        let span = |job: JobId| self.starts[job.index()].map(|start| start..start + self.workload.job(job).runtime);
        Steps::new(jobs.filter_map(|job| Some((span(job)?, amount(job).into()))))
    }

    pub fn busy_cores(&self) -> Steps {
        self.running(self.workload.ids(), |job| self.workload.job(job).cores)
    }
}

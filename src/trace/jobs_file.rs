//! A workload as a file gave it, with what its log recorded of each job.

use super::export_window::{self, Stay};
use super::{Account, Origin, TimeLimits};
use crate::model::site::Withdrawn;
use crate::model::{CoreTime, Job, JobId, Request, Time, Workload};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// How far past its limit a logged job may have run. Slurm checks limits every 30 s, and then waits 30 s for the job to stop.
const TIME_TO_KILL: Time = Time::MINUTE;

/// What a workload trace holds.
#[derive(Clone, Debug)]
pub struct JobsFile {
    /// The jobs that can be replayed.
    pub workload: Arc<Workload>,
    /// For messages; the first, where several files were joined.
    pub(crate) path: PathBuf,
    pub(crate) account: Account,
    /// What it says of its machine and its clock.
    pub origin: Origin,
    /// By row; empty if the file has none of this.
    pub(crate) records: Vec<Record>,
    /// Of the whole log, whichever jobs are chosen. `None` if it does not say how jobs ended.
    pub(crate) kills: Option<Arc<[Kill]>>,
    /// The jobs that stood in the queue and did no work.
    pub(crate) withdrawn: Arc<[Withdrawn]>,
    /// Of the whole log, whichever jobs are chosen.
    pub(crate) reruns: Arc<[Rerun]>,
}

/// A job that ran more than once.
#[derive(Clone, Debug)]
pub struct Rerun {
    pub job: String,
    /// In Unix time, from the first.
    pub attempts: Vec<Range<Time>>,
}

/// An attempt that ended because one of its nodes failed.
#[derive(Clone, Debug)]
pub struct Kill {
    pub job: String,
    /// Unix time.
    pub time: Time,
    /// Empty if it is not known.
    pub node_list: String,
    /// The core time that it had held, if that is known.
    pub held: Option<CoreTime>,
}

/// The time from the first submit until the log's export begins, and the work that was done in it.
#[derive(Clone, Copy, Default)]
pub struct LeadIn {
    pub span: Time,
    pub work: CoreTime,
}

/// What happened to a job on the real machine.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub wait: Option<Time>,
    pub partition: Arc<str>,
    /// Those of all its attempts.
    pub node_list: Arc<str>,
    /// Whether it stated no estimate. The workload then has the log's [`longest`] time in its place.
    pub lacks_estimate: bool,
    /// Outside a log, such a job is work of known length, and has no time limit.
    pub has_blank_estimate: bool,
    /// For how long from its start it certainly held its first attempt's nodes, where that is not its run time.
    pub held: Option<Time>,
}

impl Record {
    /// One for each attempt, from the first.
    pub fn node_lists(&self) -> impl Iterator<Item = &str> {
        self.node_list.splitn(if self.held.is_some() { usize::MAX } else { 1 }, ' ')
    }
}

/// The longest time that any of `jobs` asked for or took.
pub fn longest(jobs: &[Job]) -> Time {
    jobs.iter().map(|job| job.estimate.max(job.runtime)).max().unwrap_or_default()
}

impl JobsFile {
    pub(crate) fn new(workload: Arc<Workload>, origin: Origin) -> JobsFile {
        JobsFile {
            workload,
            path: PathBuf::new(),
            account: Account::default(),
            origin,
            records: Vec::new(),
            kills: None,
            withdrawn: Arc::default(),
            reruns: Arc::default(),
        }
    }

    pub(crate) fn record(&self, job: JobId) -> Option<&Record> {
        self.records.get(self.workload.row(job))
    }

    pub(crate) fn stated_estimate(&self, job: JobId) -> Option<Time> {
        self.record(job).is_none_or(|record| !record.lacks_estimate).then(|| self.workload.job(job).estimate)
    }

    pub(crate) fn without_estimates(&self) -> impl Iterator<Item = JobId> {
        self.workload.ids().filter(|&job| self.stated_estimate(job).is_none())
    }

    /// How long the job or its partition says that it may run.
    /// `None` too for a logged job that outlasts the limit only because its attempts were joined into one.
    pub(crate) fn time_limit(&self, id: JobId, limits: &TimeLimits) -> Option<Time> {
        let job = self.workload.job(id);
        let record = self.record(id);
        let is_stated = self.origin.states_estimates
            && record.is_none_or(|record| !record.lacks_estimate && !record.has_blank_estimate);
        let limit = if is_stated { job.estimate } else { *limits.get(&*record?.partition)? };
        let is_joined = record.is_some_and(|record| record.held.is_some()) && job.runtime > limit;
        // Only a batch system's own log says how jobs ended.
        let was_let_finish = self.kills.is_some() && job.runtime <= limit + TIME_TO_KILL;
        (!is_joined).then_some(if was_let_finish { limit.max(job.runtime) } else { limit })
    }

    /// The longest time that any job asked for or took.
    pub(crate) fn longest(&self) -> Time {
        longest(self.workload.jobs())
    }

    /// How many jobs ran longer than they stated.
    pub(crate) fn overruns(&self) -> usize {
        self.workload.jobs().iter().filter(|job| job.runtime > job.estimate).count()
    }

    /// The workload, in which a job that states no estimate has its partition's limit, where there is one.
    pub(crate) fn under_limits(&self, limits: &TimeLimits) -> Arc<Workload> {
        let limit = |job| limits.get(&*self.record(job).filter(|record| record.lacks_estimate)?.partition).copied();
        if self.workload.ids().all(|job| limit(job).is_none()) {
            return self.workload.clone();
        }
        Arc::new((*self.workload).clone().with_times(|id, job| job.estimate = limit(id).unwrap_or(job.estimate)))
    }

    /// The names of the jobs' partitions, sorted.
    pub(crate) fn partitions(&self) -> Vec<&str> {
        let names: BTreeSet<&str> = self
            .records
            .iter()
            .flat_map(|record| record.partition.split(','))
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .collect();
        names.into_iter().collect()
    }

    /// From the first submit to the last end that a log with dates shows.
    pub(crate) fn recorded_span(&self) -> Option<Range<Time>> {
        let end = |job| Some(self.recorded_start(job)? + self.workload.job(job).runtime);
        let last_end = self.workload.ids().filter_map(end).max().filter(|_| self.origin.epoch == Some(Time::ZERO))?;
        Some(self.workload.first_submit()..last_end)
    }

    /// Over the jobs that have one.
    pub(crate) fn mean_wait(&self) -> Option<Time> {
        let waits: Vec<f64> = self.records.iter().filter_map(|record| Some(record.wait?.secs())).collect();
        (!waits.is_empty()).then(|| Time::from_secs(waits.iter().sum::<f64>() / waits.len() as f64))
    }

    /// When the job first started on the real machine.
    pub(crate) fn recorded_start(&self, job: JobId) -> Option<Time> {
        Some(self.workload.job(job).submit + self.record(job)?.wait?)
    }

    /// When it ended there, if that is known exactly.
    fn exact_end(&self, job: JobId) -> Option<Time> {
        let is_exact = self.record(job)?.held.is_none();
        is_exact.then_some(self.recorded_start(job)? + self.workload.job(job).runtime)
    }

    pub(crate) fn lead_in(&self) -> LeadIn {
        let jobs = (0..).map(JobId).zip(self.workload.jobs());
        let stays = jobs
            .clone()
            .map(|(id, job)| Stay { submit: job.submit.secs(), end: self.exact_end(id).map_or(f64::NAN, Time::secs) });
        let is_dated = self.origin.epoch == Some(Time::ZERO);
        let Some(opening) = is_dated.then(|| export_window::opening(stays)).flatten().map(Time::from_secs) else {
            return LeadIn::default();
        };
        let done = |(id, job): (JobId, &Job)| {
            let start = self.recorded_start(id)?;
            Some((opening - start).clamp(Time::ZERO, job.runtime).on(job.cores))
        };
        LeadIn { span: opening - self.workload.first_submit(), work: jobs.filter_map(done).sum() }
    }

    /// The jobs that `keep` takes, asked in order of arrival, and the edges between them.
    pub(crate) fn select(&self, mut keep: impl FnMut(JobId) -> bool) -> JobsFile {
        let kept: Vec<JobId> = self.workload.ids().filter(|&job| keep(job)).collect();
        let records = kept.iter().filter_map(|&job| self.record(job).cloned()).collect();
        let workload = Arc::new(self.workload.draft_of(&kept).finish().unwrap_or_default());
        let path = self.path.clone();
        let account = self.account.clone();
        let kills = self.kills.clone();
        JobsFile {
            workload,
            path,
            account,
            origin: self.origin,
            records,
            kills,
            withdrawn: self.withdrawn.clone(),
            reruns: self.reruns.clone(),
        }
    }

    /// Whether any job's request passes `test`.
    pub(crate) fn any_asks(&self, test: impl Fn(&Request) -> bool) -> bool {
        self.workload.ids().filter_map(|job| self.workload.request(job)).any(|request| test(request))
    }
}

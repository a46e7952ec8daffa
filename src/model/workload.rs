//! The jobs, in order of arrival.

use super::{CoreTime, Names, Time};

/// A job's place in the order of arrival.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u32);

impl JobId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Job {
    pub submit: Time,
    /// At speed 1.
    pub runtime: Time,
    /// What schedulers take the run time to be. A workload raises it to the run time.
    pub estimate: Time,
    pub cores: u32,
    /// Higher goes first.
    pub priority: i64,
}

impl Job {
    /// A job whose estimate is exact.
    pub fn new(submit: Time, runtime: Time, cores: u32) -> Job {
        Job { submit, runtime, estimate: runtime, cores, priority: 0 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Workload {
    jobs: Vec<Job>,
    /// Each job's row in its file; empty where the file was in order.
    rows: Vec<u32>,
    /// In file order.
    names: Names,
}

impl Workload {
    pub const MAX_JOBS: u32 = 50_000_000;

    /// Takes jobs and their names in file order.
    pub fn new(mut jobs: Vec<Job>, names: Names) -> Workload {
        for job in &mut jobs {
            job.estimate = job.estimate.max(job.runtime);
            job.cores = job.cores.max(1);
        }
        let mut rows = Vec::new();
        if !jobs.is_sorted_by_key(|job| job.submit) {
            rows.extend(0..jobs.len() as u32);
            rows.sort_by_key(|&row| jobs[row as usize].submit);
            jobs = rows.iter().map(|&row| jobs[row as usize]).collect();
        }
        Workload { jobs, rows, names }
    }

    /// By submit time, then file order.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    #[inline]
    pub fn job(&self, job: JobId) -> &Job {
        &self.jobs[job.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = JobId> + use<> {
        (0..self.jobs.len() as u32).map(JobId)
    }

    pub fn name(&self, job: JobId) -> String {
        self.names.name(self.rows.get(job.index()).map_or(job.index(), |&row| row as usize))
    }

    pub fn first_submit(&self) -> Time {
        self.jobs.first().map_or(Time::ZERO, |job| job.submit)
    }

    pub fn last_submit(&self) -> Time {
        self.jobs.last().map_or(Time::ZERO, |job| job.submit)
    }

    /// All the computing that the jobs need, at speed 1.
    pub fn work(&self) -> CoreTime {
        self.jobs.iter().map(|job| job.runtime.on(job.cores)).sum()
    }
}

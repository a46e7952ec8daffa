//! The jobs as their owners stated them.

use crate::model::{Graph, JobId, Needs, NodeId, Platform, Request, Time, Workload};

/// A workload without its run times. This is all of it that a policy is given.
#[derive(Clone, Copy)]
pub struct StatedJobs<'a>(&'a Workload);

impl<'a> StatedJobs<'a> {
    pub(crate) fn new(workload: &'a Workload) -> Self {
        StatedJobs(workload)
    }

    /// How many there are.
    pub fn count(self) -> usize {
        self.0.jobs().len()
    }

    /// In order of arrival.
    pub fn ids(self) -> impl Iterator<Item = JobId> + use<> {
        self.0.ids()
    }

    /// When `job` arrives.
    pub fn submit(self, job: JobId) -> Time {
        self.0.job(job).submit
    }

    /// Its run time at speed 1, as it was stated beforehand. That may be too short.
    #[inline]
    pub fn estimate(self, job: JobId) -> Time {
        self.0.job(job).estimate
    }

    /// On all its nodes together.
    #[inline]
    pub fn cores(self, job: JobId) -> u32 {
        self.0.job(job).cores
    }

    /// Higher goes first.
    pub fn priority(self, job: JobId) -> i64 {
        self.0.job(job).priority
    }

    /// Its GPUs, memory and partition; `None` if no job states any.
    pub fn request(self, job: JobId) -> Option<&'a Request> {
        self.0.request(job).map(|request| &**request)
    }

    /// Its data, its deadline and the like.
    #[inline]
    pub fn needs(self, job: JobId) -> &'a Needs {
        self.0.needs(job)
    }

    /// Which jobs wait for which.
    #[inline]
    pub fn graph(self) -> &'a Graph {
        self.0.graph()
    }

    /// The id of the array that `job` is a task of.
    pub(crate) fn array(self, job: JobId) -> Option<u64> {
        self.0.array(job)
    }

    #[inline]
    pub(crate) fn is_plain(self) -> bool {
        self.0.is_plain()
    }

    pub(crate) fn first_submit(self) -> Time {
        self.0.first_submit()
    }

    #[inline]
    pub(crate) fn speed_on(self, job: JobId, node: NodeId, platform: &Platform) -> f64 {
        self.0.speed_on(job, node, platform)
    }

    #[inline]
    pub(crate) fn speeds(self, job: JobId, platform: &Platform) -> (f64, f64) {
        self.0.speeds(job, platform)
    }

    pub(crate) fn mean_estimate(self, job: JobId, platform: &Platform) -> Time {
        self.0.mean_estimate(job, platform)
    }

    pub(crate) fn b_levels(self, platform: &Platform) -> Vec<Time> {
        self.0.b_levels(platform)
    }
}

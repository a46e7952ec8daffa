//! How long each user's recent jobs ran, from which to guess when the next will end.

use super::StatedJobs;
use crate::model::{JobId, Time};
use std::collections::{HashMap, VecDeque};

/// How many jobs of one kind are remembered.
const RECENT: usize = 8;

/// Jobs are of one kind if they have the same user, estimate and width.
type Kind<'a> = (&'a str, Time, u32);

pub struct RunTimes<'a> {
    jobs: StatedJobs<'a>,
    /// Oldest first.
    recent: HashMap<Kind<'a>, VecDeque<Time>>,
}

impl<'a> RunTimes<'a> {
    pub fn new(jobs: StatedJobs<'a>) -> Self {
        RunTimes { jobs, recent: HashMap::new() }
    }

    /// `job` has completed. A kind whose estimates have always been exact is not worth remembering.
    pub fn note(&mut self, job: JobId, run_time: Time) {
        let kind = self.kind(job);
        if run_time != self.jobs.estimate(job) || self.recent.contains_key(&kind) {
            let recent = self.recent.entry(kind).or_default();
            recent.push_back(run_time);
            recent.drain(..recent.len().saturating_sub(RECENT));
        }
    }

    /// Those of the recent jobs of `job`'s kind.
    pub fn like(&self, job: JobId) -> impl Iterator<Item = Time> {
        self.recent.get(&self.kind(job)).into_iter().flatten().copied()
    }

    fn kind(&self, job: JobId) -> Kind<'a> {
        (self.jobs.request(job).map_or("", |request| &request.user), self.jobs.estimate(job), self.jobs.cores(job))
    }
}

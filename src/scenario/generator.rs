//! Synthetic jobs.

use super::Distribution;
use crate::model::{Job, Names, Purpose, Time, Trial, Workload};

/// Independent jobs with exact estimates, the first submitted at time 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bag {
    pub jobs: u32,
    pub runtime: Distribution,
    pub interarrival: Distribution,
    /// Widths are `cores`, twice that and so on up to `max_cores`, all equally likely.
    pub cores: u32,
    pub max_cores: u32,
}

impl Bag {
    pub fn is_random(&self) -> bool {
        self.runtime.is_random() || self.interarrival.is_random() || self.widths() > 1
    }

    pub fn mean_cores(&self) -> f64 {
        f64::from(self.cores) * ((1u64 << self.widths()) - 1) as f64 / f64::from(self.widths())
    }

    pub fn generate(&self, trial: Trial) -> Workload {
        let [mut runtimes, mut arrivals, mut widths] =
            [Purpose::Runtime, Purpose::Arrival, Purpose::Width].map(|purpose| trial.stream(purpose, 0));
        let mut submit = Time::ZERO;
        let jobs = (0..self.jobs).map(|_| {
            let runtime = self.runtime.sample(&mut runtimes).min(Time::LIMIT);
            let job = Job::new(submit, runtime, self.cores << widths.below(self.widths().into()));
            submit += self.interarrival.sample(&mut arrivals);
            job
        });
        Workload::new(jobs.collect(), Names::default())
    }

    fn widths(&self) -> u32 {
        (self.max_cores / self.cores.max(1)).max(1).ilog2() + 1
    }
}

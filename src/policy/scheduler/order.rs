//! The order of a queue. A job keeps one place for the whole run.

use crate::model::{JobId, Workload};
use crate::policy::{Kind, Param};
use std::cmp::Reverse;

pub const ORDER: Param = Param {
    name: "order",
    about: "The queue's order: by submit time, shortest estimate first, or highest priority first",
    kind: Kind::Word(&["submit", "shortest", "priority"]),
    default: "submit",
};

/// A job's position in a queue's order.
pub type Place = usize;

/// Both lists are empty for the order of arrival.
#[derive(Default)]
pub struct Order {
    jobs: Vec<JobId>,
    places: Vec<u32>,
}

impl Order {
    /// One of [`ORDER`]'s.
    pub fn named(name: &str, workload: &Workload) -> Order {
        match name {
            "shortest" => Order::by(workload, |job| workload.job(job).estimate),
            "priority" => Order::by(workload, |job| Reverse(workload.job(job).priority)),
            _ => Order::default(),
        }
    }

    /// Ties keep the order of arrival.
    fn by<K: Ord>(workload: &Workload, key: impl Fn(JobId) -> K) -> Order {
        let mut jobs: Vec<JobId> = workload.ids().collect();
        jobs.sort_by_cached_key(|&job| key(job));
        let mut places = vec![0; jobs.len()];
        for (place, job) in (0..).zip(&jobs) {
            places[job.index()] = place;
        }
        Order { jobs, places }
    }

    #[inline]
    pub fn place(&self, job: JobId) -> Place {
        self.places.get(job.index()).map_or(job.index(), |&place| place as Place)
    }

    #[inline]
    pub fn job(&self, place: Place) -> JobId {
        self.jobs.get(place).copied().unwrap_or(JobId(place as u32))
    }
}

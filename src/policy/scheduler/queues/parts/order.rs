//! The order of a queue. A job keeps one place for the whole run.

use crate::model::JobId;
use crate::policy::{Briefing, Param, StatedJobs, Word};
use std::cmp::Reverse;

pub const ORDER: Param<Word<OrderBy>> = Param {
    name: "order",
    about: "The queue's order: by submit time; shortest estimate, highest priority or highest b-level first; level by level from a workflow's entries; or last ready first",
    kind: Word(&[
        ("submit", OrderBy::Submit),
        ("shortest", OrderBy::Shortest),
        ("priority", OrderBy::Priority),
        ("b-level", OrderBy::BLevel),
        ("level", OrderBy::Level),
        ("stack", OrderBy::Stack),
    ]),
    default: "submit",
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum OrderBy {
    #[default]
    Submit,
    Shortest,
    Priority,
    BLevel,
    Level,
    Stack,
}

/// A job's position in a queue's order.
pub type Place = usize;

const UNPLACED: u32 = u32::MAX;

/// Both lists are empty for the order of arrival.
#[derive(Default)]
pub struct Order {
    jobs: Vec<JobId>,
    places: Vec<u32>,
    /// The front of a stack, whose places are handed out from the back.
    top: u32,
}

impl Order {
    pub fn new(by: OrderBy, briefing: &Briefing) -> Order {
        let stated = briefing.jobs;
        let count = briefing.jobs.count();
        match by {
            OrderBy::Shortest => Order::by(stated, |job| stated.estimate(job)),
            OrderBy::Priority => Order::by(stated, |job| Reverse(stated.priority(job))),
            OrderBy::BLevel => {
                let levels = stated.b_levels(briefing.platform);
                Order::by(stated, |job| Reverse(levels[job.index()]))
            }
            OrderBy::Level => {
                let depths = stated.graph().depths();
                Order::by(stated, |job| depths[job.index()])
            }
            OrderBy::Stack => Order { jobs: vec![JobId(0); count], places: vec![UNPLACED; count], top: count as u32 },
            OrderBy::Submit => Order::default(),
        }
    }

    /// Ties keep the order of arrival.
    fn by<K: Ord>(stated: StatedJobs, key: impl Fn(JobId) -> K) -> Order {
        let mut jobs: Vec<JobId> = stated.ids().collect();
        jobs.sort_by_cached_key(|&job| key(job));
        let mut places = vec![0; jobs.len()];
        for (place, job) in (0..).zip(&jobs) {
            places[job.index()] = place;
        }
        Order { jobs, places, top: 0 }
    }

    #[inline]
    pub fn place(&mut self, job: JobId) -> Place {
        let Some(place) = self.places.get_mut(job.index()) else { return job.index() };
        if *place == UNPLACED {
            self.top -= 1;
            *place = self.top;
            self.jobs[self.top as usize] = job;
        }
        *place as Place
    }

    #[inline]
    pub fn job(&self, place: Place) -> JobId {
        self.jobs.get(place).copied().unwrap_or(JobId(place as u32))
    }
}

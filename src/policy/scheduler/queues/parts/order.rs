//! The order of a queue.

use crate::knowledge::Classes;
use crate::model::JobId;
use crate::policy::{Briefing, Param, StatedJobs, Word};
use std::cmp::Reverse;
use std::rc::Rc;

pub const ORDER: Param<Word<OrderBy>> = Param {
    name: "order",
    about: "The queue's order: by submit time; shortest estimate, highest priority or highest b-level first; level by level from a workflow's entries; last ready first; or by fair share, the user with the least recent use for their shares first",
    kind: Word(&[
        ("submit", OrderBy::Submit),
        ("shortest", OrderBy::Shortest),
        ("priority", OrderBy::Priority),
        ("b-level", OrderBy::BLevel),
        ("level", OrderBy::Level),
        ("stack", OrderBy::Stack),
        ("fair-share", OrderBy::FairShare),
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
    FairShare,
}

/// A job's position in a queue's order.
pub type Place = usize;

const UNPLACED: u32 = u32::MAX;

pub enum Order {
    Fixed(FixedOrder),
    /// By the rank of each job's association, and then in order of arrival among so many `jobs`.
    ByRank {
        classes: Rc<Classes>,
        ranks: Vec<u32>,
        jobs: usize,
    },
}

impl Order {
    #[inline]
    pub fn place(&mut self, job: JobId) -> Place {
        match self {
            Order::Fixed(order) => order.place(job),
            Order::ByRank { classes, ranks, jobs } => ranks[classes.of(job).association] as usize * *jobs + job.index(),
        }
    }

    #[inline]
    pub fn job(&self, place: Place) -> JobId {
        match self {
            Order::Fixed(order) => order.job(place),
            Order::ByRank { jobs, .. } => JobId((place % jobs) as u32),
        }
    }
}

/// One in which a job keeps its place for the whole run. Both lists are empty for the order of arrival.
#[derive(Default)]
pub struct FixedOrder {
    jobs: Vec<JobId>,
    places: Vec<u32>,
    /// The front of a stack, whose places are handed out from the back.
    top: u32,
}

impl FixedOrder {
    pub fn new(by: OrderBy, briefing: &Briefing) -> FixedOrder {
        let stated = briefing.jobs;
        let count = briefing.jobs.count();
        match by {
            OrderBy::Shortest => FixedOrder::by(stated, |job| stated.estimate(job)),
            OrderBy::Priority => FixedOrder::by(stated, |job| Reverse(stated.priority(job))),
            OrderBy::BLevel => {
                let levels = stated.b_levels(briefing.platform);
                FixedOrder::by(stated, |job| Reverse(levels[job.index()]))
            }
            OrderBy::Level => {
                let depths = stated.graph().depths();
                FixedOrder::by(stated, |job| depths[job.index()])
            }
            OrderBy::Stack => {
                FixedOrder { jobs: vec![JobId(0); count], places: vec![UNPLACED; count], top: count as u32 }
            }
            OrderBy::Submit | OrderBy::FairShare => FixedOrder::default(),
        }
    }

    /// Ties keep the order of arrival.
    fn by<K: Ord>(stated: StatedJobs, key: impl Fn(JobId) -> K) -> FixedOrder {
        let mut jobs: Vec<JobId> = stated.ids().collect();
        jobs.sort_by_cached_key(|&job| key(job));
        let mut places = vec![0; jobs.len()];
        for (place, job) in (0..).zip(&jobs) {
            places[job.index()] = place;
        }
        FixedOrder { jobs, places, top: 0 }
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

//! A queue from which jobs start strictly in order, whether or not they need particular nodes.

use super::by_shape::ShapeQueue;
use super::order::OrderBy;
use super::queue::Queue;
use crate::model::JobId;
use crate::policy::{Briefing, View};

pub enum InOrder {
    ByCount(Queue),
    ByShape(ShapeQueue),
}

impl InOrder {
    pub fn new(order: OrderBy, briefing: &Briefing) -> InOrder {
        match briefing.goes_by_node {
            true => InOrder::ByShape(ShapeQueue::new(order, 0, briefing)),
            false => InOrder::ByCount(Queue::new(order, briefing)),
        }
    }

    #[inline]
    pub fn push(&mut self, job: JobId, view: &View) {
        match self {
            InOrder::ByCount(queue) => queue.push(job, view),
            InOrder::ByShape(queue) => queue.push(job, view),
        }
    }

    pub fn clear(&mut self) {
        match self {
            InOrder::ByCount(queue) => queue.clear(),
            InOrder::ByShape(queue) => queue.empty(),
        }
    }

    /// Has `start` start each partition's jobs until one does not fit.
    #[inline]
    pub fn start_from_head<'a>(&mut self, view: &mut View<'a>, start: impl FnMut(&mut View<'a>, JobId)) {
        match self {
            InOrder::ByCount(queue) => _ = queue.start_from_head(view, start),
            InOrder::ByShape(queue) => queue.start_jobs(view, start),
        }
    }
}

//! Which waiting jobs start, and where.

mod conservative;
mod easy;
mod fcfs;
mod front;
mod order;
mod profile;
mod queue;

use super::{Axis, View};
use crate::model::JobId;

pub const AXIS: Axis<dyn Scheduler> = Axis {
    name: "scheduler",
    about: "Which waiting jobs start, and where.",
    policies: &[&fcfs::SPEC, &easy::SPEC, &conservative::SPEC],
};

pub trait Scheduler {
    /// `job` waits to start: it has arrived, or a failure has interrupted it.
    fn enqueue(&mut self, job: JobId, view: &View);

    /// Starts waiting jobs through [`View::start`]. Called after each instant's events.
    fn pass(&mut self, view: &mut View);
}

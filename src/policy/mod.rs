//! The policies under comparison: a folder per axis, a file per policy.

pub mod checkpoint;
mod cores;
pub mod scheduler;
mod spec;
mod view;

pub use checkpoint::Checkpointer;
pub use scheduler::Scheduler;
pub use spec::{Args, Axis, Choice, Kind, Param, Spec, Value};
pub use view::{Booking, Slot, View};

/// One policy from each axis.
#[derive(Clone)]
pub struct Policies {
    pub scheduler: Choice<dyn Scheduler>,
    pub checkpoint: Choice<dyn Checkpointer>,
}

impl Policies {
    /// The axes' names, in the order of [`labels`](Self::labels).
    pub const AXES: [&str; 2] = [scheduler::AXIS.name, checkpoint::AXIS.name];

    pub fn labels(&self) -> [&str; 2] {
        [self.scheduler.label(), self.checkpoint.label()]
    }

    /// The labels with every parameter spelled out.
    pub fn in_full(&self) -> [String; 2] {
        [self.scheduler.in_full(), self.checkpoint.in_full()]
    }
}

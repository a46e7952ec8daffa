//! The experiment file, checked and expanded into an ordered plan of runs.

mod distribution;
mod document;
mod failures;
mod fields;
mod inputs;
mod notes;
mod plan;
mod platform;
mod policies;
mod recorded;
mod workload;

pub use document::Experiment;
pub use fields::{Cell, Resolved};
pub use inputs::{Input, relative};
pub use notes::{Notes, Topic};
pub use plan::{Overrides, Plan, Run, Setting};

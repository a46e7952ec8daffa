//! The experiment file, checked and expanded into an ordered plan of runs.

mod checkpointing;
mod distribution;
mod document;
mod estimates;
mod executors;
mod failures;
mod fields;
mod generator;
mod inputs;
mod notes;
mod plan;
mod platform;
mod policies;
mod reading;
mod recorded;
mod resources;
mod schema;
mod selection;
mod settings;
mod workload;

pub use document::Experiment;
pub(crate) use fields::Cell;
pub(crate) use inputs::{Input, relative};
pub(crate) use notes::Topic;
pub(crate) use plan::Combination;
pub use plan::{Overrides, Plan, Run};
pub use policies::Catalog;
pub(crate) use schema::json_schema;
pub use settings::Setting;

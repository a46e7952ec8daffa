//! Replays cluster workloads and failures through scheduling and fault-tolerance policies.
//!
//! Data goes one way: files, frames, model, replay, frames, files. An [`experiment::Experiment`]
//! becomes a [`experiment::Plan`], [`sweep::sweep`] replays its runs, and [`results::Results`]
//! writes them.
//!
//! | To | Use |
//! |---|---|
//! | Run an experiment, and keep its figures or write its folder | [`experiment`], [`sweep`], [`results`] |
//! | Add a policy of your own, as `examples/own_policy.rs` does | [`policy`], [`experiment::Catalog`] |
//! | Replay jobs and outages that your program makes | [`model`], [`engine::replay`] |
//! | Read a job log, or draw a trial's outages | [`trace`], [`scenario`] |
//!
//! ```
//! use gridreplay::experiment::{Experiment, Overrides, Plan};
//! use gridreplay::model::Metric;
//! use gridreplay::sweep::{Detail, sweep};
//!
//! let text = "platform.nodes = 2\nworkload = { jobs = 4, runtime = '1h' }";
//! let experiment = Experiment { name: "demo".into(), text: text.into(), folder: ".".into(), file: None };
//! let plan = Plan::new(experiment, Overrides::default())?;
//! let mut makespans = Vec::new();
//! sweep(&plan, 1, Detail::Runs, |run| Ok(makespans.push(Metric::MAKESPAN.of(&run.metrics))))?;
//! assert_eq!(makespans, [Some(7200.0)]);
//! # Ok::<(), gridreplay::error::Error>(())
//! ```

#![warn(missing_docs)]

mod cli;
mod cluster;
pub mod engine;
pub mod error;
pub mod experiment;
#[cfg(test)]
mod fair_share_test;
mod files;
mod knowledge;
pub mod model;
pub mod policy;
mod report;
pub mod results;
pub mod scenario;
mod study;
mod text;
pub mod trace;

pub use cli::main;
pub use study::sweep;

//! Evaluating a plan's combinations: sweeps, their journals and shards, and the way from those to a result folder.

mod journal;
mod journalled;
mod journals;
mod other_costs;
mod progress;
mod results;
mod search;
mod shard;
mod stopping;
pub mod sweep;
mod verify;
mod warmup;

pub use journals::unfinished;
pub use other_costs::runs_at_other_costs;
pub use progress::Done;
pub use results::{Results, Written, further_runs};
pub use search::Search;
pub use shard::Shard;
pub use verify::verify;

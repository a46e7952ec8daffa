//! Evaluating a plan's combinations: sweeps, their journals and shards, and the way from those to a result folder.

mod journal;
mod journalled;
mod journals;
mod other_costs;
mod results;
mod search;
mod shard;
mod stopping;
pub mod sweep;
mod verify;
mod warmup;

pub use journalled::Done;
pub use journals::unfinished;
pub use other_costs::tries_other_costs;
pub use results::{Results, Written};
pub use search::Search;
pub use shard::Shard;
pub use verify::verify;

//! Plain data, and the arithmetic that the engine and the policies share.

mod metrics;
mod names;
mod outage;
mod outcome;
mod platform;
mod random;
mod scenario;
mod time;
pub mod units;
mod workload;

pub use metrics::{METRICS, Metric, Metrics, Prefer};
pub use names::Names;
pub use outage::{Outage, OutageTrace, TraceKind};
pub use outcome::{JobRecord, Ledger, Outcome, Status};
pub use platform::{Cores, Node, NodeId, Platform};
pub use random::{Purpose, Stream, Trial};
pub use scenario::{Checkpointing, Patience, Scenario};
pub use time::{CoreTime, Time};
pub use workload::{Job, JobId, Workload};

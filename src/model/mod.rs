//! Plain data, and the arithmetic that the engine and the policies share.

mod checkpointing;
mod faults;
mod graph;
mod measures;
mod metrics;
mod names;
mod outage;
mod outcome;
mod platform;
mod random;
mod scenario;
mod time;
pub mod units;
mod wording;
mod workload;

pub use checkpointing::{Checkpointing, Costs, Incremental};
pub use faults::FaultIndex;
pub use graph::{Edge, Graph, Link};
pub use measures::{Metrics, WorkflowRecord};
pub use metrics::{Figures, METRICS, Metric, Prefer};
pub use names::Names;
pub use outage::{Cause, Outage, OutageTrace, TraceKind};
pub use outcome::{AttemptRecord, Counts, Ending, JobRecord, Ledger, Outcome, Status};
pub use platform::{Cores, Network, Node, NodeId, Platform};
pub use random::{Purpose, Stream, Trial};
pub use scenario::{Executors, Heartbeat, LoadChange, Patience, Scenario};
pub use time::{CoreTime, Time};
pub use wording::Unit;
pub use workload::{Draft, Job, JobId, Needs, Workload};

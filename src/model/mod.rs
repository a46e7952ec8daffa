//! Plain data, and the arithmetic that the engine and the policies share.

mod checkpointing;
mod faults;
mod graph;
mod measures;
mod metrics;
mod names;
mod outage;
mod outcome;
mod owners;
mod platform;
mod random;
mod request;
mod scenario;
pub(crate) mod site;
mod time;
mod workload;

pub use checkpointing::{Checkpointing, Costs, Incremental, Local};
pub use faults::FaultIndex;
pub use graph::{Edge, Graph, Link};
pub use measures::Metrics;
pub(crate) use measures::{Spread, WorkflowRecord};
pub(crate) use metrics::Scope;
pub use metrics::{Figures, METRICS, Metric, Prefer};
pub use names::Names;
pub use outage::{Cause, Outage};
pub(crate) use outage::{OutageTrace, TraceKind};
pub use outcome::{AttemptRecord, Counts, Ending, JobRecord, Ledger, Outcome, PartitionRecord, Status};
pub(crate) use owners::{Owner, OwnerKind, Service};
pub use platform::{Cores, Network, Node, NodeGroups, NodeId, Platform};
pub use random::{Purpose, Stream, Trial};
pub use request::Request;
pub use scenario::Patience;
pub use scenario::{Cure, Executors, Heartbeat, LoadChange, Scenario};
pub use time::{CoreTime, Time};
pub use workload::{Draft, Job, JobId, Needs, Workload};

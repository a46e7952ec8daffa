//! Why a job never started.

use crate::model::{JobId, Outcome, Platform, Status, Workload};

pub const TOO_WIDE: &str = "it needs more cores than the platform has";
pub const UNSUITED: &str = "the nodes that it may use lack the cores, GPUs, memory or features";
pub const NEVER_UP: &str = "the nodes that it needs were not up and free at once";
pub const NEVER_ALLOWED: &str = "a limit barred it, or the nodes that it needs were not up and free at once";

/// `None` for a job that did start.
pub fn never_started(job: JobId, platform: &Platform, workload: &Workload, outcome: &Outcome) -> Option<&'static str> {
    let record = &outcome.jobs[job.index()];
    let mut parents = workload.graph().parents(job).iter().map(|parent| outcome.jobs[parent.job.index()].status);
    Some(match record.status {
        _ if record.attempts > 0 => return None,
        Status::Rejected if workload.job(job).cores > platform.core_count() => TOO_WIDE,
        Status::Rejected => UNSUITED,
        Status::Failed if parents.any(|status| status != Status::Completed) => "a parent did not complete",
        Status::Failed => "the manager failed and lost it",
        _ if platform.site.is_some() => NEVER_ALLOWED,
        _ => NEVER_UP,
    })
}
